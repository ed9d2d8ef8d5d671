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
	"github.com/attkit/attkit/internal/assembly"
	"github.com/attkit/attkit/internal/demo"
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
		assert.InDelta(t, l.Iterations, l.Trips.Mean*float64(l.Entries), 0.01)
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

// analyseBothWays requires the assembly and Go loops to give the same results.
func analyseBothWays(t *testing.T, dir string) *analysis.Results {
	t.Helper()
	fast := analyse(t, dir)
	defer func(was bool) { assembly.Enabled = was }(assembly.Enabled)
	assembly.Enabled = false
	want, err := json.Marshal(analyse(t, dir))
	require.NoError(t, err)
	got, err := json.Marshal(fast)
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, got), "the assembly's results differ from Go's")
	return fast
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
