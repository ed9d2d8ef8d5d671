package analysis_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/record"
)

// nestedLoops has the instructions of 4 trips of an outer loop, each with 6 of an inner one.
func nestedLoops() (*capture, []record.Category) {
	c := newCapture(9, 64, sMov, sMov, vMov, dsRead, vMov, branch(-5), sLoad, branch(-9), sEnd)
	taken := map[bool]record.Category{true: jump, false: next}
	ran := []record.Category{salu}
	for outer := range 4 {
		ran = append(ran, salu)
		for inner := range 6 {
			ran = append(ran, valu, lds, valu, taken[inner < 5])
		}
		ran = append(ran, smem, taken[outer < 3])
	}
	return c, ran
}

func TestBrokenWavesAndIterationsAreLeftOut(t *testing.T) {
	const innerCycles, outerCycles = 16, 6*16 + 12
	for from := 1; from < 60; from++ {
		c, ran := nestedLoops()
		c.start(1000, record.Place{}).run(ran...).end()
		w := c.start(5000, record.Place{}).run(ran[:from]...).idle(3000)
		c.LosePackets(w.now - 4)
		w.run(ran[from+from%13:]...).end()
		r := analyse(t, c.save(t, t.TempDir(), "t", 1))

		require.Len(t, r.Loops.Loops, 2, "gap at %d", from)
		for i, want := range []struct{ trips, cycles int64 }{{4, outerCycles}, {6, innerCycles}} {
			l := r.Loops.Loops[i]
			assert.Equal(t, []int64{want.trips, want.trips}, []int64{l.Trips.Min, l.Trips.Max}, "gap at %d", from)
			assert.Equal(t, []int64{want.cycles, want.cycles}, []int64{l.IterationCycles.Min, l.IterationCycles.Max}, "gap at %d", from)
			assert.EqualValues(t, want.cycles, l.CyclesEach(), "gap at %d", from)
			assert.Positive(t, l.BrokenEntries)
		}
		assert.Greater(t, r.Loops.Loops[1].IterationCycles.Count, int64(24+15), "the broken wave's whole iterations count")

		life := int64(4*len(ran) + 8)
		lives := r.Waves.Waves[0]
		assert.Equal(t, []int64{life, life, 1}, []int64{lives.All.Max, lives.Detailed.Max, lives.Cut})
		assert.EqualValues(t, life, r.Summary.Dispatches[0].Kernels[0].MeanWaveCycles())
	}
}

func TestTripsAreUnknownIfEveryWaveIsBroken(t *testing.T) {
	c, ran := nestedLoops()
	w := c.start(1000, record.Place{}).run(ran[:40]...).idle(100)
	c.LosePackets(w.now - 4)
	w.run(ran[45:]...).end()
	outer := analyse(t, c.save(t, t.TempDir(), "t", 1)).Loops.Loops[0]
	assert.Zero(t, outer.Trips.Count)
	assert.Equal(t, []int64{1, 1}, []int64{outer.Entries, outer.BrokenEntries})
}
