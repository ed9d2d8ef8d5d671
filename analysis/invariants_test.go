package analysis_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/demo"
	"github.com/attkit/attkit/internal/testkit/asmtest"
	"github.com/attkit/attkit/internal/testkit/corpus"
)

// checkInvariants checks what must hold of any trace, damaged or not.
func checkInvariants(t *testing.T, r *analysis.Results) {
	t.Helper()
	share := func(values ...*float64) {
		for _, value := range values {
			assert.True(t, value == nil || *value >= 0 && *value <= 1, "a share is out of range")
		}
	}
	lifetimes := make([]int64, len(r.Hotspots.Kernels))
	for _, c := range r.Hotspots.Classes {
		lifetimes[c.KernelID] += c.Cycles
		assert.True(t, c.Exposed >= 0 && c.Exposed <= c.Cycles, "%+v", c)
	}
	for id, k := range r.Hotspots.Kernels {
		assert.Equal(t, k.WaveCycles, lifetimes[id], "the classes sum to the lifetime")
	}
	for _, inst := range r.Hotspots.Instructions {
		assert.True(t, inst.Exposed >= 0 && inst.Exposed <= inst.Cycles, "%+v", inst)
	}
	for _, w := range r.Waits.Waits {
		var charged int64
		for _, cause := range w.Causes {
			charged += cause.Stall
		}
		assert.Equal(t, w.Stall, charged, "the charges sum to the stall")
	}
	for _, l := range r.Loops.Loops {
		share(l.SIMDUtilization, l.WaveUtilization)
		if l.BrokenEntries == 0 {
			assert.InDelta(t, l.Iterations, l.Trips.Mean*float64(l.Entries), 0.01)
		}
		assert.LessOrEqual(t, l.Trips.Mean*float64(l.Trips.Count), float64(l.Iterations)+0.01)
	}
	for _, m := range r.Loops.Matrix {
		share(m.SIMDUtilization, m.WaveUtilization, m.MinWaveUtilization, m.MaxWaveUtilization)
		for _, simd := range m.SIMDs {
			share(simd.Utilization)
		}
	}
	for _, l := range r.Waves.Waves {
		for _, w := range l.Slowest {
			var excess float64
			for _, c := range w.Classes {
				excess += c.Cycles
			}
			assert.InDelta(t, w.Excess, excess, 0.01+1e-12*float64(w.Lifetime))
		}
	}
	for _, k := range r.Occupancy.Kernels {
		share(&k.RampShare, &k.TailShare, &k.Imbalance)
	}
	for i := 0; r.Explanation != nil && i < len(r.Explanation.Kernels); i++ {
		checkExplanation(t, &r.Explanation.Kernels[i])
	}
	_, err := json.Marshal(r) // fails for NaN
	require.NoError(t, err)
}

func TestResultsDoNotDependOnWorkersOrCompany(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, demo.Save(dir, false))
	run := func(jobs int, parts analysis.Parts) *analysis.Results {
		r, err := analysis.Run(t.Context(), open(t, dir, att.Options{Jobs: jobs}), analysis.Options{Parts: parts})
		require.NoError(t, err)
		return r
	}
	together := run(1, analysis.AllParts)
	checkInvariants(t, together)
	apart := &analysis.Results{
		Summary: run(4, analysis.PartSummary).Summary, Hotspots: run(4, analysis.PartHotspots).Hotspots,
		Loops: run(4, analysis.PartLoops).Loops, Waits: run(4, analysis.PartWaits).Waits,
		Occupancy: run(4, analysis.PartOccupancy).Occupancy, Waves: run(4, analysis.PartWaves).Waves,
		Counters: run(4, analysis.PartCounters).Counters, Markers: run(4, analysis.PartMarkers).Markers,
	}
	want, err := json.Marshal(together)
	require.NoError(t, err)
	got, err := json.Marshal(apart)
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(got))
}

// damage analyses a copy of a stream in which some bytes are replaced, and its end cut.
func damage(t *testing.T, stream []byte, dir, name string, random *rand.Rand) {
	t.Helper()
	damaged := append([]byte{}, stream[:len(stream)/2+random.IntN(len(stream)/2)]...)
	for range 1 + random.IntN(200) {
		damaged[len(damaged)/8+random.IntN(len(damaged)*7/8)] = byte(random.Uint32())
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), damaged, 0o600))
	trace := open(t, dir, att.Options{})
	r := analyseBothWays(t, dir)
	checkInvariants(t, r)
	analysis.Annotate(r.Hotspots, r.Loops)
	_, err := analysis.Compare(t.Context(), trace, trace)
	require.NoError(t, err)
}

func TestDamagedTraces(t *testing.T) {
	const name = "synthetic_1_shader_engine_0_1.att"
	dir := t.TempDir()
	require.NoError(t, demo.Save(dir, false))
	require.NoError(t, os.Remove(filepath.Join(dir, "synthetic_1_shader_engine_1_1.att")))
	stream, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		damage(t, stream, dir, name, random)
	}
}

// analyseBothWays also requires the assembly and Go loops to give the same results.
func analyseBothWays(t *testing.T, dir string) *analysis.Results {
	t.Helper()
	fast := analyse(t, dir)
	t.Run("assembly", func(t *testing.T) {
		asmtest.Need(t)
		var portable *analysis.Results
		asmtest.Without(func() { portable = analyse(t, dir) })
		require.True(t, bytes.Equal(marshal(t, portable), marshal(t, fast)), "the assembly's results differ from Go's")
	})
	return fast
}

func marshal(t *testing.T, value any) []byte {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return text
}

func TestResultsReadBackFromJSON(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, demo.Save(dir, false))
	require.NoError(t, os.Truncate(filepath.Join(dir, "synthetic_1_shader_engine_1_1.att"), 20_000))
	r := analyse(t, dir)
	require.NotEmpty(t, r.Summary.Diagnostics)
	var back analysis.Results
	require.NoError(t, json.Unmarshal(marshal(t, r), &back))
	assert.Equal(t, string(marshal(t, r)), string(marshal(t, &back)))
	assert.Equal(t, r.Hotspots.Group(analysis.ByLine), back.Hotspots.Group(analysis.ByLine))
	assert.Len(t, analysis.Annotate(back.Hotspots, back.Loops), len(r.Hotspots.Instructions))

	read := back.Summary.Diagnostics[0]
	assert.Zero(t, read.Dispatch.GPU())
	_, err := read.Stream.Open()
	assert.ErrorContains(t, err, "no open trace")
}

func TestTheSummaryAloneHasTheSameKernelIDs(t *testing.T) {
	dir := corpus.Case(t, "gfx950-four-dispatches")
	summary, err := analysis.Summarize(t.Context(), open(t, dir, att.Options{}))
	require.NoError(t, err)
	kernels := analyse(t, dir).Hotspots.Kernels
	require.Greater(t, len(kernels), 1)
	for _, d := range summary.Dispatches {
		for _, k := range d.Kernels {
			assert.Equal(t, []any{k.Name, k.PC}, []any{kernels[k.KernelID].Name, kernels[k.KernelID].PC})
		}
	}
}
