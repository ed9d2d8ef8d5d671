package live_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/analysis/internal/live"
	"github.com/attkit/attkit/internal/testkit/llvmtest"
	"github.com/attkit/attkit/isa"
)

func analyze(t *testing.T, text ...string) (f *live.Function, vector []int) {
	t.Helper()
	var rows []addresstable.ListingRow
	for i, line := range text {
		rows = append(rows, addresstable.ListingRow{PC: uint64(4 * i), Text: line})
	}
	listing, err := addresstable.FromListing("synthetic", "gfx942", rows, nil)
	require.NoError(t, err)
	f = live.Analyze(listing, isa.Mode{Target: isa.GFX942}, 0, listing.LoadSize())
	for i := range f.Instructions {
		vector = append(vector, f.Instructions[i].Live.Vector())
	}
	return f, vector
}

func TestAValueLivesThroughTheLoopThatReadsIt(t *testing.T) {
	f, counts := analyze(t,
		"v_mov_b32 v5, 1",
		"v_accvgpr_write_b32 a1, v5", // the loop starts
		"v_mov_b64 v[6:7], 0",
		"ds_write2_b32 v6, v7, a1",
		"s_cbranch_scc1 65532",
		"ds_write_b32 v0, v0",
		"s_endpgm")
	assert.Equal(t, []int{2, 3, 5, 5, 2, 1, 0}, counts)
	assert.True(t, f.Complete)
	assert.Equal(t, live.Count{VGPRs: 8, AGPRs: 2}, f.Named)
	at, most := f.Peak()
	assert.Equal(t, 2, at)
	assert.Equal(t, live.Count{VGPRs: 4, AGPRs: 1}, most)
	var names []string
	for _, v := range f.ValuesAt(3) {
		names = append(names, fmt.Sprint(v.Registers, v.First, v.Last, v.Written))
	}
	assert.Equal(t, []string{"v0 0 5 false", "v5 0 4 true", "a1 1 3 true", "v[6:7] 2 3 true"}, names)
}

func TestPartsOfARegisterDoNotKeepAnOldValueAlive(t *testing.T) {
	_, counts := analyze(t, "v_mov_b32 v4, 0", "s_nop 0", "ds_read_u16_d16 v4, v0", "ds_read_u16_d16_hi v4, v0", "v_writelane_b32 v9, s0, 0", "ds_write_b32 v4, v9", "s_endpgm")
	assert.Equal(t, []int{2, 1, 2, 2, 2, 2, 0}, counts)
}

func TestJumpsThroughRegisters(t *testing.T) {
	f, counts := analyze(t, "s_getpc_b64 s[0:1]", "s_add_u32 s0, s0, 16", "s_addc_u32 s1, s1, 0", "s_setpc_b64 s[0:1]", "s_endpgm", "ds_write_b32 v0, v0", "s_endpgm")
	assert.True(t, f.Complete)
	assert.Equal(t, []int{1, 1, 1, 1, 0, 1, 0}, counts)
	for _, hidden := range []string{"s_swappc_b64 s[30:31], s[4:5]", "s_setpc_b64 s[4:5]", "s_set_gpr_idx_on s2, gpr_idx(DST)", "s_branch 100"} {
		f, _ := analyze(t, hidden, "s_endpgm")
		assert.False(t, f.Complete, hidden)
	}
}

// pressureOfLLVM returns each kernel's most VGPRs, once LLVM has scheduled it and before it allocates registers.
func pressureOfLLVM(t *testing.T, gpu string) map[string]int {
	dir := t.TempDir()
	ir, mir := filepath.Join(dir, "k.ll"), filepath.Join(dir, "k.mir")
	llvmtest.OpenCL(t, "testdata/pressure.cl", gpu+" -S -emit-llvm", ir)
	llvmtest.Run(t, "llc", "-O2", "-mcpu="+gpu, "-stop-after=machine-scheduler", ir, "-o", mir)
	peaks, name := map[string]int{}, ""
	for line := range strings.Lines(llvmtest.Run(t, "llc", "-mtriple=amdgcn-amd-amdhsa", "-mcpu="+gpu, "-run-pass=amdgpu-print-rp", "-filetype=null", mir)) {
		var sgprs, vgprs int
		if rest, ok := strings.CutPrefix(line, "name: "); ok {
			name = strings.TrimSpace(rest)
		} else if n, _ := fmt.Sscan(line, &sgprs, &vgprs); n == 2 {
			peaks[name] = max(peaks[name], vgprs)
		}
	}
	return peaks
}

func TestPeaksAreCloseToThoseOfLLVM(t *testing.T) {
	for _, gpu := range []string{"gfx908", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"} {
		want, path := pressureOfLLVM(t, gpu), filepath.Join(t.TempDir(), "k.hsaco")
		llvmtest.OpenCL(t, "testdata/pressure.cl", gpu, path)
		object, err := addresstable.Open(path)
		require.NoError(t, err)
		require.Len(t, object.Kernels(), 4)
		for _, k := range object.Kernels() {
			f := live.Analyze(object, isa.Mode{Target: object.Target(), Wave64: k.WaveSize == 64}, k.Entry, k.End)
			_, most := f.Peak()
			t.Logf("%s %s: %d live, %d by LLVM, %d used", gpu, k.Name, most.VGPRs, want[k.Name], k.UsedVGPRs)
			assert.True(t, f.Complete)
			assert.InDelta(t, want[k.Name], most.VGPRs, 4, "%s %s", gpu, k.Name)
			assert.LessOrEqual(t, most.VGPRs, k.UsedVGPRs)
			assert.Equal(t, k.UsedVGPRs, f.Named.VGPRs, "%s %s", gpu, k.Name)
		}
	}
}
