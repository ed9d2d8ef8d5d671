package analysis_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/kerneltest"
)

func openKernel(t *testing.T, k kerneltest.Kernel) *att.Trace {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, k.Write(dir))
	return open(t, dir, att.Options{})
}

func allocatedBy(work func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestTenTimesTheLoopsAllocateAboutTenTimesAsMuch(t *testing.T) {
	corpus.SkipIfShort(t)
	for name, k := range map[string]kerneltest.Kernel{
		"in a row": {Arithmetic: 1},
		"nested":   {Depth: 10, Arithmetic: 1, Memory: true, Waves: 2},
	} {
		t.Run(name, func(t *testing.T) {
			var analysed, compared []float64
			for _, k.Loops = range []int{200, 2000} {
				trace := openKernel(t, k)
				analysed = append(analysed, allocatedBy(func() {
					r, err := analysis.Run(t.Context(), trace, analysis.Options{Parts: analysis.AllParts | analysis.PartExplain})
					require.NoError(t, err)
					require.Len(t, r.Loops.Loops, k.Loops)
					require.Len(t, r.Annotate(), len(r.Hotspots.Instructions))
				}))
				compared = append(compared, allocatedBy(func() {
					diff, err := analysis.Compare(t.Context(), trace, trace)
					require.NoError(t, err)
					require.Len(t, diff.Kernels[0].Loops, k.Loops)
					for _, l := range diff.Kernels[0].Loops {
						require.Equal(t, l.StartPCBefore, l.StartPCAfter)
					}
				}))
			}
			assert.Less(t, analysed[1]/analysed[0], 15.0)
			assert.Less(t, compared[1]/compared[0], 15.0)
		})
	}
}

func TestEachOfManyLoopsHasTheOthersBeforeAndAfterIt(t *testing.T) {
	const loops, loopCycles, between = 150, 16, 4
	r, err := analysis.Run(t.Context(), openKernel(t, kerneltest.Kernel{Loops: loops, Arithmetic: 1}), analysis.Options{Parts: analysis.PartLoops})
	require.NoError(t, err)
	require.Len(t, r.Loops.Loops, loops)
	for i, l := range r.Loops.Loops {
		before := int64(between + i*(loopCycles+between))
		assert.Equal(t, []int64{before, loopCycles, r.Loops.Kernels[0].WaveTime - before - loopCycles}, []int64{l.PrologueCycles, l.Cycles, l.EpilogueCycles})
	}
}
