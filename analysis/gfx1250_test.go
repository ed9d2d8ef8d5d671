package analysis_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/gfx1250test"
)

func TestSyntheticGfx1250Kernel(t *testing.T) {
	const iterations = gfx1250test.Waves * gfx1250test.Trips
	r := analyse(t, gfx1250test.Write(t))
	checkInvariants(t, r)
	kernel := r.Hotspots.Kernels[0]
	assert.Equal(t, "gfx1250", kernel.GPU)
	assert.Zero(t, kernel.Unresolved)

	require.Len(t, r.Loops.Loops, 1)
	assert.EqualValues(t, iterations, r.Loops.Loops[0].Iterations)
	assert.Equal(t, new(int64(iterations*4*8)), r.Loops.Matrix[0].MatrixCycles)

	for i, want := range [][2]string{{"s_wait_tensorcnt", "tensor_load_to_lds"}, {"s_wait_asynccnt", "global_load_async_to_lds_b128"}} {
		wait := r.Waits.Waits[i]
		assert.Contains(t, wait.Text, want[0])
		require.Len(t, wait.Causes, 1)
		assert.Contains(t, wait.Causes[0].Text, want[1])
		assert.Equal(t, analysis.ClassVectorMemory, wait.Causes[0].Class)
		assert.Equal(t, iterations*gfx1250test.Stalls[want[0]], wait.Causes[0].Stall)
	}
	for _, wait := range r.Waits.Waits {
		assert.False(t, strings.HasPrefix(wait.Text, "s_wait_xcnt"), "it is charged to no load")
	}
	assert.Len(t, r.Waits.Barriers, 2)
}
