package analysis_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/exporttest"
)

func skewOf(t *testing.T, inputs ...string) []analysis.KernelSkew {
	t.Helper()
	skew, err := analysis.SkewOf(t.Context(), exporttest.Open(t, att.Options{}, inputs...))
	require.NoError(t, err)
	return skew.Kernels
}

func jobSkew(t *testing.T, ranks []exporttest.Rank) analysis.KernelSkew {
	t.Helper()
	return skewOf(t, exporttest.Job(t, ranks...))[0]
}

func skewWarnings(k analysis.KernelSkew) (kinds []string) {
	for _, w := range k.Warnings {
		kinds = append(kinds, w.Kind)
	}
	return kinds
}

func TestTheSlowRankAndItsWaitAreFound(t *testing.T) {
	ranks := exporttest.Ranks(8)
	ranks[5].Latency = 600
	k := jobSkew(t, ranks)
	assert.Equal(t, []any{analysis.VerdictSlower, 5, "", []string(nil)}, []any{k.Verdict, *k.Slowest.Rank, k.Slowest.OtherWork, skewWarnings(k)})
	assert.InDelta(t, 200.0/440, *k.Slowest.Excess, 0.001)
	assert.Equal(t, []analysis.ClassDelta{{Class: analysis.ClassVectorMemory, Cycles: 20 * 200}}, k.Classes)
	require.Len(t, k.Sites, 1)
	assert.Equal(t, []any{"s_waitcnt vmcnt(0)", 20 * 200.0}, []any{k.Sites[0].Text, k.Sites[0].Cycles})
	assert.Equal(t, *k.Slowest, k.Ranks[0])
}

func TestASlowClockIsNamed(t *testing.T) {
	ranks := exporttest.Ranks(8)
	ranks[2].MHz = 1600
	k := jobSkew(t, ranks)
	assert.Equal(t, []any{analysis.VerdictSlower, 2, []string{"clocks_differ"}}, []any{k.Verdict, *k.Slowest.Rank, skewWarnings(k)})
	assert.Empty(t, k.Classes)
}

func TestOtherWorkIsNamed(t *testing.T) {
	ranks := exporttest.Ranks(8)
	ranks[0].Trips, ranks[0].Grid = 40, 512
	k := jobSkew(t, ranks)
	assert.Equal(t, "a grid of 512×1×1, not 256×1×1; 161 instructions in a traced wave, not 81", k.Slowest.OtherWork)
	assert.Equal(t, []string{"other_work"}, skewWarnings(k))
}

func TestTheSlowestOfScatteredRanksIsNotBlamed(t *testing.T) {
	random, ranks := rand.New(rand.NewPCG(1, 2)), exporttest.Ranks(64)
	assert.Equal(t, analysis.VerdictSame, jobSkew(t, ranks).Verdict)
	for i := range ranks {
		ranks[i].Latency = 4 * int64(100+4*random.NormFloat64())
	}
	k := jobSkew(t, ranks)
	assert.Greater(t, *k.Slowest.Excess, 0.05)
	assert.Equal(t, analysis.VerdictUnknown, k.Verdict)
	assert.Empty(t, k.Sites)
}

func TestASlowMachinesRanksDoNotHideEachOther(t *testing.T) {
	ranks := exporttest.Ranks(16)
	for i := range 8 {
		ranks[i].Latency = 480
	}
	for _, r := range jobSkew(t, ranks).Ranks {
		assert.Equal(t, r.Host == "node0", r.Verdict == analysis.VerdictSlower, r.Name())
	}
}

func TestRanksThatCannotBeCompared(t *testing.T) {
	ranks := exporttest.Ranks(4)
	ranks[0].Lossy, ranks[0].Latency, ranks[1].Kernel = true, 4000, "copy"
	kernels := skewOf(t, exporttest.Job(t, ranks...))
	require.Len(t, kernels, 2)
	gemm, lone := kernels[0], kernels[1]
	assert.Equal(t, []any{analysis.VerdictSame, 1, 0}, []any{gemm.Verdict, gemm.Absent, *gemm.Ranks[2].Rank})
	assert.Contains(t, gemm.Ranks[2].Reason, "is not whole")
	assert.Equal(t, []any{analysis.VerdictUnknown, 3}, []any{lone.Verdict, lone.Absent})
	assert.Nil(t, lone.Slowest)
}

func TestACollectiveComesWithAWarning(t *testing.T) {
	ranks := exporttest.Ranks(2)
	ranks[0].Kernel, ranks[1].Kernel, ranks[1].Latency = "ncclDevKernel", "ncclDevKernel", 800
	assert.Equal(t, []string{"collective", "noise_assumed"}, skewWarnings(jobSkew(t, ranks)))
}

func TestRealRerunsShowNoSkew(t *testing.T) {
	k := skewOf(t, corpus.Kernel(t, "attention-rerun-1"), corpus.Kernel(t, "attention-rerun-2"), corpus.Kernel(t, "attention-rerun-3"))[0]
	assert.Equal(t, analysis.VerdictSame, k.Verdict)
	for _, r := range k.Ranks {
		assert.Empty(t, r.OtherWork)
	}
}
