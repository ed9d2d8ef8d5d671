package analysis_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/record"
)

// A charge is a cause as {wait, cause} offsets; a cause of -1 is no instruction.
type charge struct {
	wait, cause int
	stall       int64
	shared      bool
}

func charges(r *analysis.Results) (all []charge) {
	for _, w := range r.Waits.Waits {
		for _, c := range w.Causes {
			found := charge{int(w.PC - entry), -1, c.Stall, c.Shared}
			if c.PC != nil {
				found.cause = int(*c.PC - entry)
			}
			all = append(all, found)
		}
	}
	return all
}

func classCycles(r *analysis.Results, class analysis.Class) int64 {
	return r.Hotspots.Classes[class].Cycles
}

func TestOrderedLoads(t *testing.T) {
	c := newCapture(9, 64, globalLoad, globalLoad, globalLoad, vMov, waitVM(1), waitVM(0), waitVM(0), sEnd)
	c.start(1000, record.Place{}).run(flat, flat, flat, valu).wait(400).wait(80).wait(4).end()
	r := c.analyse(t)
	assert.Equal(t, []charge{{28, 8, 400, false}, {32, 16, 80, false}, {36, -1, 4, false}}, charges(r))
	cause := r.Waits.Waits[0].Causes[0]
	assert.Equal(t, []float64{12, 3}, []float64{*cause.DistanceCycles, *cause.DistanceInstructions})
	assert.EqualValues(t, 12+480, classCycles(r, analysis.ClassVectorMemory))

	finding := r.Summary.Dispatches[0].Kernels[0].Findings[0]
	assert.Equal(t, []string{"vector_memory_wait", "waits"}, []string{finding.Kind, finding.Command})
	assert.Contains(t, finding.Evidence, "s_waitcnt vmcnt(1) at 0x101c")
}

func TestUnorderedScalarLoads(t *testing.T) {
	c := newCapture(9, 64, sLoad, sLoad, waitLGKM(1), dsRead, waitLGKM(0), dsRead, dsRead, waitLGKM(1), sEnd)
	c.start(1000, record.Place{}).run(smem, smem).wait(400).run(lds).wait(120).run(lds, lds).wait(40).end()
	r := c.analyse(t)
	assert.Equal(t, []charge{
		{16, 0, 200, true}, {16, 8, 200, true},
		// The first wait proved neither load finished, but showed how long they take.
		{28, 20, 120, true}, {28, 0, 0, true}, {28, 8, 0, true},
		{48, 32, 40, false},
	}, charges(r))
	assert.EqualValues(t, 8+400, classCycles(r, analysis.ClassScalarMemory))
	assert.EqualValues(t, 12+160, classCycles(r, analysis.ClassLDS))
}

func TestCombinedWaitsOfGFX12(t *testing.T) {
	load, store, dsLoad := words{0xee05007c, 0, 0}, words{0xee06807c, 0, 0}, words{0xd8d80000, 0}
	loadAndDS := func(loads, ds uint32) words { return words{0xbfc80000 | loads<<8 | ds} }
	c := newCapture(12, 32, load, load, dsLoad, dsLoad, store, loadAndDS(1, 2), loadAndDS(0, 1), words{0xbfc90001}, words{0xbfb00000})
	c.start(1000, record.Place{}).run(vmem, vmem, lds, lds, vmem).wait(300).wait(100).wait(50).end()
	assert.Equal(t, []charge{{52, 0, 300, false}, {56, 24, 100, true}, {56, 12, 0, true}, {60, 40, 50, false}}, charges(c.analyse(t)))
}

func TestWhoComesLast(t *testing.T) {
	c := newCapture(9, 192, globalLoad, waitVM(0), sBarrier, branch(-5), sEnd)
	for simd := range uint8(3) {
		w := c.start(1000, record.Place{SIMD: simd})
		w.loop(10, func(trip int) {
			w.run(flat).wait(map[bool]int64{false: 100, true: 500}[simd == 1]).barrier(1000 + 604*int64(trip) + 600)
		}).end()
	}
	b := c.analyse(t).Waits.Barriers[0]
	assert.Equal(t, []analysis.Latecomer{{Wave: 1, Meetings: 10}}, b.Last)
	assert.Equal(t, []analysis.ClassDelta{{Class: analysis.ClassVectorMemory, Cycles: 400}}, b.Classes)
	assert.InDelta(t, 400, b.Lateness, 1e-9)
	require.Len(t, b.Sites, 1)
	assert.Equal(t, "s_waitcnt vmcnt(0)", b.Sites[0].Text)
}

func TestWavesOfDifferentWorkgroupsDoNotMeet(t *testing.T) {
	c := newCapture(9, 128, vMov, sBarrier, sEnd)
	for slot := range uint8(2) {
		w := &runner{c.StartIn(1000, record.Place{Slot: slot}, int(slot)), 1000, 4}
		w.run(valu).barrier(1200).end()
	}
	assert.Zero(t, c.analyse(t).Waits.Barriers[0].Meetings)
}

func TestBarrierOfGFX11TakesTheGapAfterIt(t *testing.T) {
	barrier, wait := words{0xbfbd0000}, words{0xbf890000}
	c := newCapture(11, 32, vMov, barrier, vMov, barrier, wait, words{0xbfb00000})
	c.start(1000, record.Place{}).run(valu).wait(0).idle(300).run(valu).wait(0).wait(200).end()
	r := c.analyse(t)
	assert.EqualValues(t, 300+200+3, classCycles(r, analysis.ClassBarrier))
	assert.Zero(t, classCycles(r, analysis.ClassIdle))
	assert.EqualValues(t, 300, r.Hotspots.Instructions[2].Idle, "AMD's total stays where AMD has it")
	assert.Equal(t, []charge{{16, 12, 200, false}}, charges(r))
}
