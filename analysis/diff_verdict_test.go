package analysis_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/record"
)

// inTurn runs waves one after another, each stalling for some cycles.
func inTurn(waves int, stall int64) *capture {
	c := newCapture(9, 64, globalLoad, waitVM(0), vMov, sEnd)
	for i := range int64(waves) {
		c.start(1000+i*(stall+40), record.Place{}).run(flat).wait(stall).run(valu).end()
	}
	return c
}

// clocked gives a capture a shader clock.
func (c *capture) clocked(mhz int64) *capture {
	c.RealtimeFrequency(0, 100_000)
	c.Realtime(200, 1000)
	c.Realtime(200+100*mhz, 11_000)
	return c
}

func (c *capture) saved(t *testing.T) string { return c.save(t, t.TempDir(), "t", 1) }

func warningKinds(k *analysis.KernelDiff) (kinds []string) {
	for _, w := range k.Warnings {
		kinds = append(kinds, w.Kind)
	}
	return kinds
}

func TestVerdictFollowsTheDispatch(t *testing.T) {
	diff := compare(t, inTurn(4, 1000).saved(t), inTurn(2, 1500).saved(t))
	assert.Equal(t, analysis.VerdictFaster, diff.Verdict)
	assert.Equal(t, []string{"no_clock", "wave_misleads"}, warningKinds(&diff.Kernels[0]))
	assert.False(t, diff.Gate(0.05, analysis.GateOnDispatch).Failed)
	assert.Equal(t, []string{"synthetic"}, diff.Gate(0.05, analysis.GateOnWave).Kernels)

	assert.Equal(t, analysis.VerdictSame, compare(t, inTurn(2, 1000).saved(t), inTurn(2, 1012).saved(t)).Verdict)
	assert.Equal(t, analysis.VerdictSlower, compare(t, inTurn(2, 1000).saved(t), inTurn(2, 1100).saved(t)).Verdict)
}

func TestDiffWarnsWhenClocksDiffer(t *testing.T) {
	k := compare(t, inTurn(2, 1000).clocked(2000).saved(t), inTurn(2, 1000).clocked(1600).saved(t)).Kernels[0]
	assert.Equal(t, []string{"clocks_differ"}, warningKinds(&k))
	assert.InDelta(t, 0.25, *k.TimeUS.Relative, 1e-3)
	assert.InDelta(t, k.DispatchCycles.Before/2000, k.TimeUS.Before, 1e-3)
}

func TestGatePassesOnlyWhatItCouldJudge(t *testing.T) {
	const stream = "t_1_shader_engine_0_1.att"
	for name, c := range map[string]struct {
		after  func() string
		reason string
	}{
		"lost packets": {func() string {
			c := inTurn(2, 500)
			c.LosePackets(1200)
			return c.saved(t)
		}, "is not whole"},
		"a wave without its end": {func() string {
			c := inTurn(2, 500)
			c.Start(1200, record.Place{CU: 3})
			return c.saved(t)
		}, "is not whole|lacks the start or end"},
		"another GPU": {func() string {
			c := inTurn(2, 500)
			c.object.Mach = elftest.GFX950
			return c.saved(t)
		}, "different GPUs, gfx942 and gfx950"},
		"another engine": {func() string {
			dir := inTurn(2, 500).saved(t)
			require.NoError(t, os.Rename(filepath.Join(dir, stream), filepath.Join(dir, "t_1_shader_engine_2_1.att")))
			return dir
		}, "engines, 0 and 2"},
		"an unrelated kernel": {func() string {
			c := newCapture(9, 64, sMov, sLoad, sMov, sEnd)
			c.object.Symbols[0].Name = "other"
			c.start(1000, record.Place{}).run(salu, smem, salu).end()
			return c.saved(t)
		}, "only in the trace before"},
	} {
		diff := compare(t, inTurn(2, 1000).saved(t), c.after())
		assert.Equal(t, analysis.VerdictUnknown, diff.Verdict, name)
		for _, on := range []analysis.GateFigure{analysis.GateOnDispatch, analysis.GateOnWave} {
			gate := diff.Gate(0.05, on)
			require.True(t, gate.Failed, name)
			assert.Regexp(t, c.reason, gate.Unjudged[0].Reason, name)
		}
	}
}

func TestGateOnRealReruns(t *testing.T) {
	reruns := []string{"attention", "attention-rerun-1", "attention-rerun-2", "attention-rerun-3", "attention-rerun-4"}
	for _, before := range reruns {
		for _, after := range reruns {
			if before != after {
				diff := compare(t, corpus.Kernel(t, before), corpus.Kernel(t, after))
				assert.Equal(t, analysis.VerdictSame, diff.Verdict, before, after)
				assert.False(t, diff.Gate(0.02, analysis.GateOnDispatch).Failed, before, after)
			}
		}
	}
}

func TestGateRanksRealVariantsAsTheirAuthorsDo(t *testing.T) {
	steps := []string{"fp4-1-original", "fp4-2-hoisted", "fp4-3-larger-tile"}
	for i, slow := range steps {
		for _, fast := range steps[i+1:] {
			assert.Equal(t, analysis.VerdictFaster, compare(t, corpus.Kernel(t, slow), corpus.Kernel(t, fast)).Verdict)
			assert.Len(t, compare(t, corpus.Kernel(t, fast), corpus.Kernel(t, slow)).Gate(0.05, analysis.GateOnDispatch).Kernels, 1)
		}
	}
	assert.Empty(t, compare(t, corpus.Kernel(t, "attention"), corpus.Kernel(t, "topk")).Kernels)
	assert.Empty(t, compare(t, corpus.Case(t, "gfx1201-wmma"), corpus.Case(t, "gfx1201-barriers")).Kernels, "both are named by one address")
}
