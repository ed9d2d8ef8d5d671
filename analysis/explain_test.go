package analysis_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/record"
)

func checkExplanation(t *testing.T, k *analysis.KernelExplanation) {
	t.Helper()
	var classes, sites, lines, budget int64
	for _, c := range k.CriticalPath.Classes {
		classes += c.Cycles
	}
	for _, s := range k.CriticalPath.Sites {
		sites += s.Cycles
	}
	for _, l := range k.CriticalPath.Lines {
		lines += l.Cycles
	}
	for _, row := range k.Budget {
		budget += row.Cycles
		assert.GreaterOrEqual(t, row.Cycles, int64(0), row.Use)
	}
	path := k.CriticalPath.Cycles
	assert.Equal(t, []int64{path, path, path, k.SIMDCycles}, []int64{classes, sites, lines, budget})
	for _, l := range k.Loops {
		if !slices.ContainsFunc(k.Notes, func(n analysis.Warning) bool { return n.Kind == "not_whole" }) {
			assert.LessOrEqual(t, l.FloorCycles, l.IterationCycles+1e-9, "no iteration beats its floor")
		}
	}
	for i, f := range k.Findings {
		assert.True(t, f.AtMost >= 0 && f.AtMost <= 1 && f.Change != "" && (i == 0 || f.AtMost <= k.Findings[i-1].AtMost), "%+v", f)
	}
}

func explain(t *testing.T, dir string) *analysis.KernelExplanation {
	t.Helper()
	e, err := analysis.Explain(t.Context(), open(t, dir, att.Options{}))
	require.NoError(t, err)
	checkExplanation(t, &e.Kernels[0])
	return &e.Kernels[0]
}

func kindsOf(findings []analysis.Finding) (kinds []string) {
	for _, f := range findings {
		kinds = append(kinds, f.Kind)
	}
	return kinds
}

func pathShare(k *analysis.KernelExplanation, class analysis.Class) float64 {
	for _, c := range k.CriticalPath.Classes {
		if c.Class == class {
			return float64(c.Cycles) / float64(k.CriticalPath.Cycles)
		}
	}
	return 0
}

func budgetOf(k *analysis.KernelExplanation) map[string]int64 {
	uses := map[string]int64{}
	for _, row := range k.Budget {
		uses[row.Use] = row.Cycles
	}
	return uses
}

func TestCriticalPathFollowsTheLastToArrive(t *testing.T) {
	c := newCapture(9, 128, globalLoad, waitVM(0), sBarrier, dsRead, waitLGKM(0), sEnd)
	c.start(1000, record.Place{}).run(flat).wait(100).barrier(1920).run(lds).wait(300).end()
	c.start(1004, record.Place{SIMD: 1}).run(flat).wait(900).barrier(1920).run(lds).wait(40).end()
	path := explain(t, c.saved(t)).CriticalPath
	assert.Equal(t, []int64{1, 1232}, []int64{path.Workgroups, path.Cycles})
	assert.Equal(t, []analysis.PathClass{{Class: analysis.ClassVectorMemory, Cycles: 904}, {Class: analysis.ClassLDS, Cycles: 304}, {Class: analysis.ClassBarrier, Cycles: 12}}, path.Classes[:3])
	assert.EqualValues(t, entry+8, path.Sites[0].PC)
}

func TestBudgetCountsEachCycleOnce(t *testing.T) {
	c := newCapture(9, 64, mfma32Cycles, vMov, globalLoad, waitVM(0), sEnd)
	c.start(1000, record.Place{}).run(valu, valu, flat).wait(400).end()
	c.start(1200, record.Place{Slot: 1}).run(valu).idle(40).run(valu, flat).wait(400).end()
	c.Start(1000, record.Place{CU: 1}).End(2000)
	k := explain(t, c.saved(t))
	uses := budgetOf(k)
	assert.EqualValues(t, 4*1000, k.SIMDCycles)
	// The matrix unit hides the first wave's vector instruction, and the first 20 cycles of its wait.
	assert.Equal(t, []int64{64, 4, 4, 580, 3340}, []int64{uses["matrix"], uses["vector_alu"], uses["other_issue"], uses["wait_vector_memory"], uses["no_wave"]})
}

func TestTimeAndThroughput(t *testing.T) {
	c := newCapture(9, 64, mfma32Cycles, branch(-3), sEnd).clocked(2000)
	w := c.start(1000, record.Place{})
	w.loop(100, func(int) { w.run(valu).idle(56) }).end()
	k := explain(t, c.saved(t))
	assert.InDelta(t, 2, *k.ClockGHz, 1e-3)
	assert.InDelta(t, 3.204, *k.TimeUS, 1e-3)
	matrix := k.Throughput[0]
	assert.Equal(t, []any{"f16", 2048.0}, []any{matrix.DataType, *matrix.PeakPerCUCycle})
	assert.InDelta(t, 1.0/8, *matrix.Share, 1e-3, "one SIMD of four, half of the time")
	assert.InDelta(t, 100*16384*32, *matrix.EstimatedTotal, 1, "one wave on each of 32 engines")
	assert.Equal(t, []any{"matrix", 32.0, 64.0}, []any{k.Loops[0].Pipe, k.Loops[0].FloorCycles, k.Loops[0].IterationCycles})
	assert.Nil(t, explain(t, waiters(100).saved(t)).TimeUS)
}

func TestMixedWaitIsChargedByTheEvidence(t *testing.T) {
	c := newCapture(9, 64, dsRead, waitLGKM(0), globalLoad, waitVM(0), globalLoad, dsRead, waitBoth, sEnd)
	c.start(1000, record.Place{}).run(lds).wait(60).run(flat).wait(700).run(flat, lds).wait(800).end()
	mixed := c.analyse(t).Waits.Waits[0]
	assert.Equal(t, []any{analysis.ClassVectorMemory, int64(770), analysis.ClassLDS, int64(30)},
		[]any{mixed.Causes[0].Class, mixed.Causes[0].Stall, mixed.Causes[1].Class, mixed.Causes[1].Stall})
}

func TestALongTraceIsSampledByWholeWorkgroups(t *testing.T) {
	defer analysis.SetSampledInstructions(20_000)()
	c := newCapture(9, 64, vMov, branch(-2), sEnd)
	for i := range int64(12) {
		w := c.start(1000+i*50_000, record.Place{})
		w.loop(5000, func(int) { w.run(valu) }).end()
	}
	dir := c.saved(t)
	sample := explain(t, dir)
	r, err := analysis.Run(t.Context(), open(t, dir, att.Options{}), analysis.Options{Parts: analysis.PartExplain, Full: true})
	require.NoError(t, err)
	full := &r.Explanation.Kernels[0]
	assert.Equal(t, []bool{true, false}, []bool{sample.Sampled, full.Sampled})
	assert.Less(t, sample.CriticalPath.Workgroups, int64(6))
	assert.Equal(t, full.CriticalPath.Cycles/12*sample.CriticalPath.Workgroups, sample.CriticalPath.Cycles)
	assert.InDelta(t, full.Budget[1].Share, sample.Budget[1].Share, 0.005)
	assert.Equal(t, "sampled", sample.Notes[0].Kind)
}

func TestRankAndFindingChanges(t *testing.T) {
	named := func(name string, c *capture) analysis.NamedTrace {
		return analysis.NamedTrace{Name: name, Trace: open(t, c.saved(t), att.Options{})}
	}
	lossy := prefetching(600)
	lossy.LosePackets(1200)
	r, err := analysis.Rank(t.Context(), []analysis.NamedTrace{
		named("lossy", lossy), named("late", prefetching(600)), named("rerun", prefetching(624)), named("other", inTurn(1, 100)),
	})
	require.NoError(t, err)
	var names []string
	for _, v := range r.Variants {
		names = append(names, v.Name+" "+string(v.Verdict))
	}
	assert.Equal(t, []string{"other same", "late slower", "rerun slower", "lossy unknown"}, names)
	assert.InDelta(t, 0.039, *r.Noise, 0.001)
	assert.Nil(t, r.Variants[3].Rank)

	changes := compare(t, prefetching(600).saved(t), prefetching(4).saved(t)).Kernels[0].Findings
	statuses := map[string]string{}
	for _, c := range changes {
		statuses[c.Kind] = c.Status
	}
	assert.Equal(t, map[string]string{"underfilled_grid": "remains", "late_prefetch": "cured", "idle": "new"}, statuses)
	for _, c := range compare(t, prefetching(4).saved(t), prefetching(600).saved(t)).Kernels[0].Findings {
		assert.NotEqual(t, "cured", c.Status, "%s, in a kernel that got slower", c.Kind)
	}
}

func TestRealKernelsGetTheirDiagnoses(t *testing.T) {
	for name, want := range map[string]struct {
		kind    string
		pc      uint64
		ceiling bool
	}{
		"splitk-gemm": {kind: "underfilled_grid"}, "vector-add": {kind: "memory_throughput", ceiling: true}, "softmax": {kind: "narrow_access"},
		"fp4-1-original": {kind: "late_prefetch", pc: 0x2178}, "bf16-spills": {kind: "scratch"}, "bf16-matrix-bound": {kind: "matrix_bound", ceiling: true},
		"mla-decode": {kind: "early_exit"}, "paged-attention": {kind: "early_exit"}, "attention": {kind: "uneven_work"},
		"moe-gemm": {kind: "late_prefetch", pc: 0x2078}, "preshuffle-gemm-v2": {kind: "underfilled_grid"}, "rope": {kind: "serial_scalar_loads"},
		"topk": {kind: "alu_bound"},
	} {
		k := explain(t, corpus.Kernel(t, name))
		at := slices.Index(kindsOf(k.Findings), want.kind)
		require.True(t, at >= 0 && at < 3, "%s: %v", name, kindsOf(k.Findings))
		assert.True(t, want.pc == 0 || *k.Findings[at].PC == want.pc, name)
		assert.Equal(t, want.ceiling, k.AtCeiling, name)
	}
	assert.True(t, explain(t, corpus.Case(t, "gfx1201-wmma")).AtCeiling)
}

func TestRealKernelsAgreeWithTheirAuthorsMeasurements(t *testing.T) {
	softmax := explain(t, corpus.Kernel(t, "softmax"))
	assert.InEpsilon(t, 178.2, *softmax.TimeUS, 0.02)
	assert.InEpsilon(t, 1.07e9, *softmax.Throughput[len(softmax.Throughput)-1].EstimatedTotal, 0.02)
	assert.InEpsilon(t, 67.2, *explain(t, corpus.Kernel(t, "moe-gemm")).TimeUS, 0.02)
	assert.InEpsilon(t, 372e12*92e-6, *explain(t, corpus.Kernel(t, "attention")).Throughput[0].EstimatedTotal, 0.08)

	original := analyse(t, corpus.Kernel(t, "fp4-1-original"))
	wait := original.Waits.Waits[0]
	assert.Equal(t, []any{uint64(0x2178), analysis.ClassVectorMemory}, []any{wait.PC, wait.Causes[0].Class})
	assert.Greater(t, float64(wait.Causes[0].Stall), 0.9*float64(wait.Stall))
	before := original.Explanation.Kernels[0]
	assert.Greater(t, before.Findings[0].AtMost, 1-explain(t, corpus.Kernel(t, "fp4-2-hoisted")).Cycles/before.Cycles)
}

func TestCriticalPathOfTheTritonGEMM(t *testing.T) {
	k := explain(t, corpus.Case(t, "gfx950-triton-gemm-a"))
	assert.EqualValues(t, 805_536, k.CriticalPath.Cycles)
	for class, want := range map[analysis.Class]float64{
		analysis.ClassVectorMemory: 0.310, analysis.ClassLDS: 0.294, analysis.ClassALU: 0.238,
		analysis.ClassMatrix: 0.113, analysis.ClassIdle: 0.042, analysis.ClassBarrier: 0.004,
	} {
		assert.InDelta(t, want, pathShare(k, class), 0.01, class)
	}
}
