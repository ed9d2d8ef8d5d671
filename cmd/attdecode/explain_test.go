package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/corpus"
)

func decoded[T any](t *testing.T, args ...string) (result T) {
	t.Helper()
	o := invoke(t, append(args, "--json")...)
	require.Equal(t, exitOK, o.status, o.stderr)
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &result))
	return result
}

func firstLines(text string, n int) string {
	return strings.Join(strings.SplitN(text, "\n", n+1)[:n], "\n")
}

func TestTheSummaryLeadsWithTheExplanation(t *testing.T) {
	dir := saveDemo(t)
	explained := decoded[analysis.Explanation](t, "explain", dir).Kernels[0]
	assert.Equal(t, "late_prefetch", explained.Findings[0].Kind)
	assert.Equal(t, explained.Findings, decoded[analysis.Summary](t, dir).Dispatches[0].Kernels[0].Findings)
	assert.Regexp(t, `(?s)^Kernel.*Time.*Bound.*→ Issue that load`, firstLines(invoke(t, dir).stdout, 10))
	assert.Regexp(t, `(?s)Throughput.*SIMD budget.*Loops.*Critical path.*tiled_gemm.cl.*Findings`, invoke(t, "explain", dir, "-o", t.TempDir()).stdout)
}

func TestTheSummaryOfRealKernelsSaysWhatToDoInTenLines(t *testing.T) {
	for _, name := range strings.Fields(`splitk-gemm vector-add softmax fp4-1-original bf16-spills bf16-matrix-bound mla-decode
		paged-attention attention moe-gemm preshuffle-gemm-v2 rope topk`) {
		assert.Contains(t, firstLines(invoke(t, corpus.Kernel(t, name)).stdout, 10), "→ ", name)
	}
	assert.Contains(t, firstLines(invoke(t, corpus.Case(t, "gfx1201-gemm")).stdout, 1), "r_2_8_16")
}

func TestCompare(t *testing.T) {
	plain, tuned := plainAndTuned(t)
	r := decoded[analysis.Ranking](t, "compare", plain, tuned, plain)
	assert.Equal(t, []any{tuned, analysis.VerdictSlower, 0.0}, []any{r.Variants[0].Name, r.Variants[1].Verdict, *r.Noise})
	assert.Contains(t, invoke(t, "compare", plain, tuned, "-o", t.TempDir()).stdout, "late prefetch")
	assert.Equal(t, exitUsage, invoke(t, "compare", plain).status)
}

func TestTimeline(t *testing.T) {
	dir := saveDemo(t)
	loop := decoded[analysis.Loops](t, "loops", dir).Loops[0]
	usual := decoded[analysis.Timeline](t, "timeline", dir)
	assert.Equal(t, loop.HeaderPC, usual.Rows[0].PC)
	assert.Len(t, usual.Rows, int(loop.Instructions/loop.Iterations))
	assert.InEpsilon(t, loop.IterationCycles.Median, usual.To-usual.From, 0.2)
	longest := usual.Rows[0]
	for i, row := range usual.Rows[1:] {
		assert.Equal(t, usual.Rows[i].Time+usual.Rows[i].Cycles+row.Gap, row.Time)
		if row.Stall > longest.Stall {
			longest = row
		}
	}
	assert.Contains(t, longest.WaitedFor[0].Text, "global_load")
	assert.NotEmpty(t, longest.Others)

	chosen := decoded[analysis.Timeline](t, "timeline", dir, "--wave", "30", "--loop", hex(loop.EndPC), "--iteration", "2", "--top", "5")
	assert.Equal(t, []any{int64(30), 2, 5}, []any{chosen.WaveID, chosen.Iteration, len(chosen.Rows)})
	assert.Equal(t, chosen.Wave.Lifetime, decoded[analysis.Hotspots](t, "hotspots", dir, "--wave", "30").Kernels[0].WaveCycles, "the commands number waves alike")
	assert.EqualValues(t, 20_000, decoded[analysis.Timeline](t, "timeline", dir, "--time", "20000-21000").From)
	assert.Regexp(t, `s_cbranch_\w+ 0x`, invoke(t, "timeline", dir, "-o", t.TempDir()).stdout)

	for _, c := range [][2]string{{"--wave 9999", "numbered from 0"}, {"--loop 0x4", "no loop"}, {"--iteration 999", "iterations of the loop"}, {"--wave 0 --time 99999999-", "lives in the cycles"}} {
		o := invoke(t, append([]string{"timeline", dir}, strings.Fields(c[0])...)...)
		assert.Equal(t, exitNoResult, o.status, c[0])
		assert.Contains(t, o.stderr, c[1])
	}
}

func TestAnalysesTakeWavesAndCycles(t *testing.T) {
	dir := saveDemo(t)
	part := decoded[analysis.Explanation](t, "explain", dir, "--wave", "0-3", "--time", "10000-20000")
	assert.Equal(t, []any{int64(4), analysis.BoundUnknown}, []any{part.Kernels[0].Waves, part.Kernels[0].Bound})
	assert.InDelta(t, 40_000, part.Kernels[0].WaveCycles, 4*1000, "a wait that begins in the range is kept whole")
	assert.Contains(t, invoke(t, dir, "--wave", "0-3", "--time", "10000-").stdout, "--wave 0-3 --time 10000- ")
	assert.Contains(t, invoke(t, "loops", dir, "--wave", "9999").stderr, "none of the chosen waves")
}

func TestBriefAnswersAreSmall(t *testing.T) {
	dir := saveDemo(t)
	for _, command := range strings.Fields("summary explain hotspots annotate loops waits waves occupancy timeline memory registers") {
		o := invoke(t, command, "--brief", dir)
		assert.LessOrEqual(t, len(o.stdout), briefBytes+500, command)
		assert.True(t, json.Valid([]byte(o.stdout)), command)
		assert.Equal(t, exitOK, invoke(t, command, "--top", "1", dir).status, command)
	}
	whole := decoded[analysis.Hotspots](t, "hotspots", dir)
	brief := decoded[struct {
		Instructions []analysis.Instruction
		LeftOut      map[string]int `json:"left_out"`
	}](t, "hotspots", "--brief", dir)
	assert.Equal(t, whole.Instructions[:len(whole.Instructions)-brief.LeftOut["instructions"]], brief.Instructions)
	assert.Equal(t, whole.Instructions[0].PC, decoded[annotateResult](t, "annotate", "--top", "1", dir).Lines[0].PC)
	assert.LessOrEqual(t, len(invoke(t, "tokens", "--brief", dir).stdout), briefBytes)
	assert.Equal(t, 3, strings.Count(invoke(t, "tokens", "--top", "3", dir).stdout, "\n"))
}

func TestErrorsAreJSONToo(t *testing.T) {
	for _, args := range [][]string{{"hotspots", "--json", "absent"}, {"hotspots", "--nonsense", "--json"}} {
		o := invoke(t, args...)
		var f failure
		require.NoError(t, json.Unmarshal([]byte(o.stdout), &f))
		assert.Equal(t, o.status, f.Status)
		assert.Contains(t, o.stderr, f.Error)
	}
}

func TestHotspotsByOpcode(t *testing.T) {
	assert.Equal(t, "s_waitcnt", decoded[hotspotsResult](t, "hotspots", "--by", "opcode", saveDemo(t)).Groups[0].Name)
}
