package contract

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type storedKernel struct {
	Name         string
	Waves        int64
	WaveCycles   int64            `json:"wave_cycles"`
	Detailed     int64            `json:"detailed_waves"`
	Instructions int64            `json:"instructions"`
	Unresolved   int64            `json:"unresolved_instructions"`
	States       map[string]int64 `json:"state_cycles"`
}

// Release 199c831 wrote both archives, and gave these totals. They are never
// rewritten: users keep such files.
func TestFilesOfAnEarlierReleaseOpenWhole(t *testing.T) {
	const name = "synthetic_tiled_gemm"
	for archive, want := range map[string]struct {
		engines []int
		kernel  storedKernel
		notes   int
	}{
		// attdecode demo -o capture
		"capture.tar.gz": {[]int{0, 1}, storedKernel{
			name, 320, 43_140_080, 56, 99_344, 0, map[string]int64{"exec": 346_080, "wait": 5_356_328, "stall": 1_849_512, "idle": 2688},
		}, 0},
		// attdecode export --format viewer --se 0 --wave 0-1 -o viewer capture. Its note names that selection.
		"viewer.tar.gz": {[]int{0}, storedKernel{
			name, 160, 21_578_336, 2, 3548, 0, map[string]int64{"exec": 12_360, "wait": 202_020, "stall": 35_264, "idle": 96},
		}, 1},
	} {
		t.Run(archive, func(t *testing.T) {
			var summary struct {
				Dispatches []struct {
					GPU, Product, Launched string
					Engines                []int
					Kernels                []storedKernel
				}
				Diagnostics []struct{ Severity, Message string }
			}
			require.NoError(t, json.Unmarshal(output(t, command(t, "attdecode", "--json", stored(archive))), &summary))
			require.Len(t, summary.Dispatches, 1)
			d := summary.Dispatches[0]
			assert.Equal(t, []string{"gfx942", "synthetic trace, no real GPU", name}, []string{d.GPU, d.Product, d.Launched})
			assert.Equal(t, want.engines, d.Engines)
			assert.Equal(t, []storedKernel{want.kernel}, d.Kernels)
			assert.Len(t, summary.Diagnostics, want.notes)
			for _, diagnostic := range summary.Diagnostics {
				assert.Equal(t, "note", diagnostic.Severity, diagnostic.Message)
			}
		})
	}
}
