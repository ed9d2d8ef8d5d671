package analysis_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/record"
)

// More gfx942 instructions.
var (
	globalStore, loadShort, loadWide = words{0xdc708000, 0x007f0000}, words{0xdc488000, 0x007f0000}, words{0xdc5c8000, 0x007f0000}
	scratchLoad, dsReadOther         = words{0xdc504000, 0}, words{0xd86c0000, 0x01000000}
	waitBoth, sSleep                 = words{0xbf8c0070}, words{0xbf8e0001}
)

func times(n int, code ...words) []words { return slices.Repeat(code, n) }

// busy gives the other compute units of a gfx942 engine one wave each, until a time.
func (c *capture) busy(until int64) *capture {
	for cu := range uint8(8) {
		c.Start(1000, record.Place{CU: cu + 1}).End(until)
	}
	return c
}

// alone runs one wave, on an engine that is otherwise as busy.
func alone(code []words, run func(*runner)) *capture {
	c := newCapture(9, 64, append(code, sEnd)...)
	w := c.start(1000, record.Place{})
	run(w)
	w.end()
	return c.busy(w.now + 4)
}

// fires checks that a finding is made of one trace and not of another, and returns it.
func fires(t *testing.T, kind string, with, without *capture) analysis.Finding {
	t.Helper()
	assert.NotContains(t, kindsOf(explain(t, without.saved(t)).Findings), kind)
	findings := explain(t, with.saved(t)).Findings
	require.Contains(t, kindsOf(findings), kind)
	return findings[slices.Index(kindsOf(findings), kind)]
}

// prefetching loads, waits and computes, ten times.
func prefetching(stall int64) *capture {
	c := newCapture(9, 64, globalLoad, waitVM(0), vMov, branch(-5), sEnd)
	w := c.start(1000, record.Place{})
	w.loop(10, func(int) { w.run(flat).wait(stall).run(valu).idle(max(0, 100-stall)) }).end()
	return c
}

func TestLatePrefetch(t *testing.T) {
	// These loads are two iterations ahead, and memory is slower than that.
	deep := alone([]words{globalLoad, waitVM(2), branch(-4)}, func(w *runner) { w.loop(20, func(int) { w.run(flat).wait(600) }) })
	f := fires(t, "late_prefetch", prefetching(600), deep)
	assert.EqualValues(t, entry+8, *f.PC)
	assert.InDelta(t, 600.0/612, f.AtMost, 0.005)
	assert.Equal(t, []string{"vector_memory_wait"}, kindsOf(explain(t, deep.saved(t)).Findings)[:1])
}

func TestEarlyExit(t *testing.T) {
	leaving := func(stores bool) *capture {
		first, category := vMov, valu
		if stores {
			first, category = globalStore, flat
		}
		c := newCapture(9, 64, slices.Concat([]words{first, branch(42)}, times(40, vMov), []words{globalStore, sEnd})...)
		c.start(1000, record.Place{}).run(category, jump).end()
		return c
	}
	assert.InDelta(t, 1, fires(t, "early_exit", leaving(false), leaving(true)).AtMost, 1e-9)
	assert.Equal(t, analysis.BoundUnknown, explain(t, leaving(false).saved(t)).Bound)

	some := leaving(false)
	some.start(1000, record.Place{SIMD: 1}).run(valu, next).run(slices.Repeat([]record.Category{valu}, 40)...).run(flat).end()
	k := explain(t, some.saved(t))
	assert.Equal(t, []int64{1, 1}, []int64{k.EarlyWaves, k.CriticalPath.Workgroups}, "the path is that of the wave that worked")
}

func TestUnderfilledGrid(t *testing.T) {
	assert.InDelta(t, 8.0/9, fires(t, "underfilled_grid", waiters(400), waiters(400).busy(1400)).AtMost, 1e-9)
	assert.NotContains(t, kindsOf(explain(t, inTurn(3, 400).saved(t)).Findings), "underfilled_grid", "a CU mask, since one unit ran them all")
}

func TestUnevenWork(t *testing.T) {
	withTrips := func(trips ...int) *capture {
		c := newCapture(9, 64, vMov, branch(-2), sEnd)
		for i, n := range trips {
			w := c.start(1000, record.Place{SIMD: uint8(i)})
			w.loop(n, func(int) { w.run(valu).idle(92) }).end()
		}
		return c
	}
	assert.InDelta(t, 0.6, fires(t, "uneven_work", withTrips(2, 2, 2, 10), withTrips(10, 10, 10, 10)).AtMost, 0.01)
}

func TestTail(t *testing.T) {
	rounds := func(second uint8) *capture {
		c := newCapture(9, 64, sEnd).busy(2000)
		for cu := range second {
			c.Start(2000, record.Place{CU: cu + 1, Slot: 1}).End(3000)
		}
		return c
	}
	assert.InDelta(t, 3.0/8, fires(t, "tail", rounds(2), rounds(8)).AtMost, 1e-9)
}

func TestSerialScalarLoads(t *testing.T) {
	rounds := func(second int64) *capture {
		return alone(times(2, sLoad, waitLGKM(0)), func(w *runner) { w.run(smem).wait(500).run(smem).wait(second) })
	}
	assert.InDelta(t, 0.5, fires(t, "serial_scalar_loads", rounds(500), rounds(20)).AtMost, 0.02)
}

func TestSerialLDSReads(t *testing.T) {
	reading := func(second words) *capture {
		return alone([]words{dsRead, waitLGKM(0), second, waitLGKM(0)}, func(w *runner) { w.run(lds).wait(60).run(lds).wait(60) })
	}
	assert.Contains(t, fires(t, "serial_lds_reads", reading(dsRead), reading(dsReadOther)).Evidence, "2 reads in turn go through v0")
}

func loading(n int, load words, stall int64) *capture {
	return alone(append(times(n, load), waitVM(0)), func(w *runner) { w.run(slices.Repeat([]record.Category{flat}, n)...).wait(stall) })
}

func TestNarrowAccess(t *testing.T) {
	assert.Greater(t, fires(t, "narrow_access", loading(16, loadShort, 4000), loading(16, globalLoad, 4000)).AtMost, 0.95)
}

func TestScratch(t *testing.T) {
	assert.Greater(t, fires(t, "scratch", loading(2, scratchLoad, 400), loading(2, globalLoad, 400)).AtMost, 0.95)
}

func TestMemoryThroughput(t *testing.T) {
	// 8 KiB in about 1,000 cycles at 2 GHz is 94% of a compute unit's share of 5.3 TB/s.
	saturated := loading(8, loadWide, 960).clocked(2000)
	assert.InDelta(t, 0.06, fires(t, "memory_throughput", saturated, loading(8, loadWide, 4000).clocked(2000)).AtMost, 0.01)
	assert.Equal(t, []any{analysis.BoundMemory, true, 1}, ceilingOf(explain(t, saturated.saved(t))))
}

func ceilingOf(k *analysis.KernelExplanation) []any {
	return []any{k.Bound, k.AtCeiling, len(k.Findings)}
}

func TestMatrixBound(t *testing.T) {
	every := func(cycles int64) *capture {
		return alone([]words{mfma32Cycles, branch(-3)}, func(w *runner) { w.loop(100, func(int) { w.run(valu).idle(cycles - 8) }) })
	}
	assert.InDelta(t, 1-32.0/36, fires(t, "matrix_bound", every(36), every(64)).AtMost, 0.005)
	assert.Equal(t, []any{analysis.BoundMatrix, true, 1}, ceilingOf(explain(t, every(36).saved(t))))
}

func TestALUBound(t *testing.T) {
	computing := func(stall int64) *capture {
		return alone(times(50, vMov), func(w *runner) {
			w.Ready(w.now)
			w.idle(stall).run(slices.Repeat([]record.Category{valu}, 50)...)
		})
	}
	assert.Contains(t, fires(t, "alu_bound", computing(4), computing(4000)).Evidence, "v_mov_b32, 50 times")
	assert.Equal(t, []string{"alu_stall"}, kindsOf(explain(t, computing(4000).saved(t)).Findings))
}

func TestTimeThatNoRuleExplainsKeepsItsSymptom(t *testing.T) {
	sleeping := func(cycles int64) *capture {
		return alone([]words{globalLoad, waitVM(0), sSleep}, func(w *runner) { w.run(flat).wait(400).wait(cycles) })
	}
	assert.InDelta(t, 0.5, fires(t, "sleep", sleeping(412), sleeping(4)).AtMost, 0.01)
}

func TestBankConflict(t *testing.T) {
	reading := func(address words) *capture {
		c := newCapture(9, 64, address, dsReadAtV1, waitLGKM(0), sEnd)
		c.launchWith(64, 8192, 0)
		c.start(1000, record.Place{}).run(valu, lds).wait(88).end()
		return c.busy(1100)
	}
	v1IsThreadTimes4 := words{0x24020082}
	f := fires(t, "bank_conflict", reading(v1IsThreadTimes128), reading(v1IsThreadTimes4))
	assert.EqualValues(t, entry+4, *f.PC)
	assert.Contains(t, f.Evidence, "takes 64 passes instead of 2")
	k := explain(t, reading(v1IsThreadTimes128).saved(t))
	assert.Equal(t, analysis.BoundLDS, k.Bound)
	pipe := k.Throughput[slices.IndexFunc(k.Throughput, func(r analysis.Throughput) bool { return r.Resource == "lds" })]
	assert.InDelta(t, 64*4/float64(k.SIMDCycles), *pipe.Share, 1e-9)
	assert.LessOrEqual(t, f.AtMost, *pipe.Share*62/64+1e-9, "no more than the extra passes take")
}

func TestUncoalesced(t *testing.T) {
	v1IsThreadTimes4, loadAtS0PlusV1 := words{0x24020082}, words{0xdc508000, 0x02000001}
	loading := func(address words) *capture {
		return alone([]words{address, loadAtS0PlusV1, waitVM(0)}, func(w *runner) { w.run(valu, flat).wait(4000) })
	}
	f := fires(t, "uncoalesced", loading(v1IsThreadTimes128), loading(v1IsThreadTimes4))
	assert.Contains(t, f.Evidence, "touches 64 lines where 2 would do")
	assert.InDelta(t, 62.0/64, f.AtMost, 0.01)
}

func TestLowOccupancy(t *testing.T) {
	rounds := func(vgprs uint32, n int64) *capture {
		c := newCapture(9, 64, globalLoad, waitVM(0), sEnd)
		c.launchWith(64, 0, vgprs/8-1)
		for round := range n {
			for simd := range uint8(4) {
				c.start(1000+1020*round, record.Place{SIMD: simd}).run(flat).wait(1000).end()
			}
		}
		return c
	}
	f := fires(t, "low_occupancy", rounds(264, 2), rounds(512, 2))
	assert.InDelta(t, 0.5, f.AtMost, 1e-9)
	assert.Equal(t, "Free 8 vector registers, without spilling, for 2 waves/SIMD.", f.Change)
	assert.NotContains(t, kindsOf(explain(t, rounds(264, 1).saved(t)).Findings), "low_occupancy", "no wave waited for a slot")
}
