package analysis_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/record"
)

// waiters has one wave, a workgroup of its own, for each stall.
func waiters(stalls ...int64) *capture {
	c := newCapture(9, 64, globalLoad, waitVM(0), vMov, sEnd)
	for i, stall := range stalls {
		c.start(1000, record.Place{SIMD: uint8(i % 4), Slot: uint8(i / 4)}).run(flat).wait(stall).run(valu).end()
	}
	return c
}

func TestSlowestWave(t *testing.T) {
	l := waiters(100, 104, 900, 96, 100).analyse(t).Waves.Waves[0]
	slowest := l.Slowest[0]
	assert.Equal(t, []int64{2, 800}, []int64{int64(slowest.SIMD), slowest.Excess})
	assert.Equal(t, analysis.ClassVectorMemory, slowest.Classes[0].Class)
	assert.InDelta(t, 800, slowest.Classes[0].Cycles, 0.5)
	assert.EqualValues(t, entry+8, slowest.Sites[0].PC)
	assert.Equal(t, []int64{4, 1}, []int64{l.Histogram[0].Detailed, l.Histogram[len(l.Histogram)-1].All})
}

func TestRampAndTail(t *testing.T) {
	c := newCapture(9, 64, sEnd)
	for cu, life := range [][2]int64{{1000, 1600}, {1040, 1600}, {1100, 1700}, {1200, 2000}} {
		c.Start(life[0], record.Place{CU: uint8(cu + 1)}).End(life[1])
	}
	r := analyse(t, c.save(t, t.TempDir(), "t", 1))
	k := r.Occupancy.Kernels[0]
	assert.Equal(t, []float64{0.1, 0.4}, []float64{k.RampShare, k.TailShare})
	assert.Len(t, r.Occupancy.Engines[0].Units, 4)
	assert.Equal(t, []string{"ramp"}, kindsOf(r.Summary.Dispatches[0].Kernels[0].Findings)[1:])
	assert.EqualValues(t, 4, r.Waves.Waves[0].All.Count, "waves that are not traced in detail have lifetimes too")
}

func TestMarkers(t *testing.T) {
	c := newCapture(9, 64, sEnd)
	c.object.Sections = append(c.object.Sections, elftest.Section{Name: ".sqtt_funcmap", Data: []byte("U:1:outer\nF:2:inner@a.hip:7\nP:3:tick\n")})
	for cu := range uint8(2) {
		w := c.Start(1000, record.Place{CU: cu + 1})
		for i, value := range []uint32{1<<2 | 2, 2<<2 | 2, 3 << 2, 1, 1} {
			w.Data(1100+100*int64(i), value)
		}
		w.End(2000)
	}
	markers := analyse(t, c.save(t, t.TempDir(), "t", 1)).Markers.Markers
	require.Len(t, markers, 3)
	assert.Equal(t, []string{"outer;inner;tick", "point", "a.hip:7"}, []string{markers[2].Path, markers[2].Kind, markers[1].Source})
	assert.Equal(t, []int64{800, 400, 400, 2}, []int64{markers[0].Cycles, markers[0].SelfCycles, markers[1].Cycles, markers[2].Hits})
}

func TestCounters(t *testing.T) {
	c := waiters(100)
	for i := range int64(300) {
		c.Counters(1000+i*200, 0, 0, [4]uint64{200, 400, 10, 7})
	}
	dir := c.save(t, t.TempDir(), "t", 1)
	assert.Nil(t, analyse(t, dir).Counters.Counters[0].Name)

	names := []string{"SQ_BUSY_CU_CYCLES", "SQ_VALU_MFMA_BUSY_CYCLES", "SQ_ACTIVE_INST_VALU", "SQ_INSTS_LDS"}
	r, err := analysis.Run(t.Context(), open(t, dir, att.Options{}), analysis.Options{Parts: analysis.PartCounters, Points: 4, CounterNames: names})
	require.NoError(t, err)
	counters := r.Counters.Counters
	assert.Equal(t, []*float64{nil, new(0.5), new(0.05), nil},
		[]*float64{counters[0].Utilization, counters[1].Utilization, counters[2].Utilization, counters[3].Utilization})
	assert.Equal(t, []int64{128 * 7, 128 * 7, 44 * 7}, counters[3].Series[0].Values)
	assert.Nil(t, r.Hotspots)
}

func TestDispatchesJoinAndProcessesStayApart(t *testing.T) {
	dir := t.TempDir()
	waiters(100).save(t, dir, "one", 1)
	waiters(200).save(t, dir, "one", 2)
	waiters(40).save(t, dir, "two", 1)
	r := analyse(t, dir)
	require.Len(t, r.Waits.Waits, 2)
	assert.Equal(t, []int64{300, 40}, []int64{r.Waits.Waits[0].Stall, r.Waits.Waits[1].Stall})
	assert.Equal(t, []int{2, 1}, []int{r.Waits.Kernels[0].Dispatches, r.Waits.Kernels[1].Dispatches})
	assert.Len(t, r.Occupancy.Kernels, 3)
}

func TestWithoutCodeWaitsAreUnknown(t *testing.T) {
	dir := waiters(400).save(t, t.TempDir(), "t", 1)
	require.NoError(t, os.Remove(filepath.Join(dir, "t_gfx942_code_object_id_1.out")))
	r := analyse(t, dir)
	checkInvariants(t, r)
	assert.Empty(t, r.Waits.Waits)
	assert.Equal(t, []int64{400, 4}, []int64{classCycles(r, analysis.ClassUnknown), classCycles(r, analysis.ClassVectorMemory)})
	assert.Contains(t, kindsOf(r.Summary.Dispatches[0].Kernels[0].Findings), "wait")
}

func compare(t *testing.T, before, after string) *analysis.Diff {
	t.Helper()
	diff, err := analysis.Compare(t.Context(), open(t, before, att.Options{}), open(t, after, att.Options{}))
	require.NoError(t, err)
	return diff
}

func TestDiffTellsChangeFromNoise(t *testing.T) {
	before := waiters(100, 140, 100, 140).save(t, t.TempDir(), "t", 1)
	within := compare(t, before, waiters(108, 148, 108, 148).save(t, t.TempDir(), "t", 1)).Kernels[0].MeanWave
	assert.InDelta(t, 8, within.Delta, 1e-9)
	assert.InDelta(t, 32.66, *within.Noise, 0.01) // 2 × √(2 × 533.3/4)
	assert.False(t, within.Changed())
	assert.True(t, compare(t, before, waiters(200, 240, 200, 240).save(t, t.TempDir(), "t", 1)).Kernels[0].MeanWave.Changed())
	assert.Nil(t, compare(t, before, waiters(200).save(t, t.TempDir(), "t", 1)).Kernels[0].MeanWave.Noise)
}

func TestDiffAlignsMovedCode(t *testing.T) {
	before := newCapture(9, 64, vMov, globalLoad, waitVM(0), branch(-5), sEnd)
	w := before.start(1000, record.Place{})
	w.loop(4, func(int) { w.run(valu, flat).wait(200) }).end()
	// The kernel is renamed, the loop moved, the load hoisted and a register changed.
	after := newCapture(9, 64, sMov, sMov, globalLoad, vMovOther, waitVM(0), branch(-5), sEnd)
	after.object.Symbols[0].Name = "renamed"
	w = after.start(1000, record.Place{}).run(salu, salu)
	w.loop(4, func(int) { w.run(flat, valu).wait(100) }).end()

	k := compare(t, before.save(t, t.TempDir(), "t", 1), after.save(t, t.TempDir(), "t", 1)).Kernels[0]
	assert.Equal(t, "renamed", k.KernelAfter)
	require.Len(t, k.Loops, 1)
	assert.InDelta(t, -100, k.Loops[0].IterationCycles.Delta, 1e-9)
	moved := map[uint64]uint64{}
	for _, inst := range k.Instructions {
		if inst.PCBefore != nil {
			moved[*inst.PCBefore-entry] = *inst.PCAfter - entry
		}
	}
	assert.Equal(t, map[uint64]uint64{0: 16, 4: 8, 12: 20, 16: 24, 20: 28}, moved)
	assert.InDelta(t, -400, k.Instructions[0].Delta, 1e-9)
}
