package analysis_test

import (
	"cmp"
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

func TestEveryCapture(t *testing.T) {
	for _, dir := range corpus.Glob(t, "gfx*") {
		if filepath.Base(dir) == "gfx9-damaged" {
			continue // nothing in it can be decoded
		}
		t.Run(filepath.Base(dir), func(t *testing.T) {
			r := analyseBothWays(t, dir)
			checkInvariants(t, r)
			var summed, profiled int64
			for _, d := range r.Summary.Dispatches {
				for _, k := range d.Kernels {
					summed += k.DetailedCycles
				}
			}
			for _, k := range r.Hotspots.Kernels {
				profiled += k.WaveCycles
			}
			assert.Equal(t, summed, profiled, "the lifetimes are the decoder's")
			for _, m := range r.Loops.Matrix {
				for _, simd := range m.SIMDs {
					assert.Zero(t, simd.BacklogCycles, "the tables' cycles fit into the time that waves were resident")
				}
			}
			for _, k := range r.Occupancy.Kernels {
				if k.Resources != nil && len(k.GPU) > len("gfx12") && assert.NotNil(t, k.Limit, k.Kernel) {
					assert.LessOrEqual(t, k.MeanWavesPerSIMD, k.Limit.Waves)
				}
			}
			for _, k := range compare(t, dir, dir).Kernels {
				assert.Zero(t, k.MeanWave.Delta)
				for _, inst := range k.Instructions {
					assert.Equal(t, inst.PCBefore, inst.PCAfter)
					assert.Zero(t, inst.Delta)
				}
			}
		})
	}
}

// publishedTotals reads hits, latency and, where the file has them, stall and idle.
func publishedTotals(t *testing.T, path string) map[record.Address][]int64 {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	totals := map[record.Address][]int64{}
	add := func(n []int64) {
		if n[2] > 0 {
			totals[record.Address{CodeObject: uint64(n[0]), PC: uint64(n[1])}] = n[2:]
		}
	}
	if filepath.Ext(path) == ".json" {
		var listing struct{ Code [][]any }
		require.NoError(t, json.NewDecoder(file).Decode(&listing))
		for _, row := range listing.Code {
			var numbers []int64
			for _, cell := range row[4:] {
				numbers = append(numbers, int64(cell.(float64)))
			}
			add(numbers)
		}
		return totals
	}
	reader := csv.NewReader(file)
	reader.LazyQuotes = true
	rows, err := reader.ReadAll()
	require.NoError(t, err)
	for _, row := range rows[1:] {
		var numbers []int64
		for _, cell := range slices.Concat(row[:2], row[3:7]) {
			n, err := strconv.ParseInt(cell, 10, 64)
			require.NoError(t, err)
			numbers = append(numbers, n)
		}
		add(numbers)
	}
	return totals
}

func TestPublishedTotals(t *testing.T) {
	names := regexp.MustCompile(`^(.*)[/\\](?:published[/\\])?(?:stats_)?ui_output_agent_\d+_dispatch_(\d+)`)
	for _, path := range slices.Concat(corpus.Glob(t, "*/published/stats_*.csv"), corpus.Glob(t, "*/published/*/code.json"), corpus.Glob(t, "*/ui_*/code.json")) {
		match := names.FindStringSubmatch(path)
		dispatch, _ := strconv.Atoi(match[2])
		dir := match[1]
		if filepath.Base(dir) == "published" {
			dir = filepath.Dir(dir)
		}
		r, err := analysis.Run(t.Context(), open(t, dir, att.Options{Dispatches: []int{dispatch}}), analysis.Options{Parts: analysis.PartHotspots})
		require.NoError(t, err)
		want, got := publishedTotals(t, path), map[record.Address][]int64{}
		for _, inst := range r.Hotspots.Instructions {
			at := record.Address{CodeObject: inst.CodeObject, PC: inst.PC}
			got[at] = []int64{inst.Hits, inst.Latency, inst.Stall, inst.Idle}[:cmp.Or(len(want[at]), 4)]
		}
		assert.Equal(t, want, got, path)
		t.Log(len(want), "instructions in", path)
	}
}

func TestTritonGEMM(t *testing.T) {
	before := corpus.Case(t, "gfx950-triton-gemm-a")
	r := analyse(t, before)
	require.Len(t, r.Loops.Loops, 1)
	l := r.Loops.Loops[0]
	assert.Equal(t, []uint64{0x1f40, 0x25cc}, []uint64{l.StartPC, l.EndPC})
	assert.Equal(t, []int64{48, 31, 31, 31 * 48}, []int64{l.Entries, l.Trips.Min, l.Trips.Max, l.Iterations})
	assert.Equal(t, r.Loops.Kernels[0].WaveCycles, l.PrologueCycles+l.Cycles+l.EpilogueCycles)
	assert.InDelta(t, l.Cycles, l.IterationCycles.Mean*float64(l.Iterations), 0.01)
	assert.EqualValues(t, 49152, r.Loops.Matrix[0].MatrixInstructions)
	worst := slices.MaxFunc(r.Hotspots.Instructions, func(a, b analysis.Instruction) int { return cmp.Compare(a.Stall, b.Stall) })
	assert.Equal(t, []any{"s_barrier", uint64(0x215c), int64(741412)}, []any{worst.Text, worst.PC, worst.Stall})
	assert.EqualValues(t, 31*6, r.Waits.Barriers[0].Meetings)
	assert.Equal(t, []string{"lds"}, r.Occupancy.Kernels[0].Limit.Limiters)

	k := compare(t, before, corpus.Case(t, "gfx950-triton-gemm-b")).Kernels[0]
	assert.Equal(t, []float64{134088, 118950}, []float64{math.Round(k.MeanWave.Before), math.Round(k.MeanWave.After)})
	assert.Equal(t, []string{"s_barrier", "buffer_load_dwordx4"}, []string{k.Opcodes[0].Mnemonic, k.Opcodes[1].Mnemonic})
	assert.Negative(t, k.Opcodes[0].Stall.Delta)
	assert.Positive(t, k.Opcodes[1].Stall.Delta)
	assert.True(t, k.MeanWave.Changed() && k.Classes[0].Changed() && k.Classes[1].Changed())
}

// The hardware's own count of the matrix unit's cycles checks our table.
func TestMatrixCyclesEqualTheHardwareCounter(t *testing.T) {
	r := analyse(t, corpus.Case(t, "gfx950-counters-32se"))
	var counted int64
	for _, series := range r.Counters.Counters[1].Series {
		if slices.ContainsFunc(r.Loops.Matrix[0].SIMDs, func(s analysis.SIMDUse) bool { return s.SE == series.SE }) {
			counted += series.Total
		}
	}
	assert.Equal(t, &counted, r.Loops.Matrix[0].MatrixCycles)
}

// exposedByCycle follows the definition one cycle at a time, for one gfx9 stream.
func exposedByCycle(t *testing.T, trace *att.Trace) map[uint64]int64 {
	t.Helper()
	const matrix, vector, memory, scalar, none = 0, 1, 2, 3, 4
	pipeOf := func(inst *isa.Inst) int {
		if inst.Traits.Has(isa.Matrix) {
			return matrix
		}
		return cmp.Or(map[isa.Class]int{isa.ClassVALU: vector, isa.ClassVMEM: memory, isa.ClassLDS: memory, isa.ClassSALU: scalar, isa.ClassSMEM: scalar}[inst.Class], none)
	}
	waves, code := map[int]record.Wave{}, []record.Code(nil)
	require.NoError(t, trace.Walk(t.Context(), func(_ *att.Stream, b *record.Batch) error {
		for _, w := range b.Waves {
			w.Instructions = append(waves[w.ID].Instructions, w.Instructions...)
			waves[w.ID], code = w, b.Code
		}
		return nil
	}))
	busy := new([4][1 << 19][none]bool)
	for _, w := range waves {
		for _, inst := range w.Instructions {
			pipe, time := pipeOf(&code[inst.Code].Inst), inst.Time+inst.Stall
			for left, _ := code[inst.Code].Inst.MatrixCycles(); left > 0; time++ {
				if at := &busy[w.Place.SIMD][time][matrix]; !*at {
					*at, left = true, left-1
				}
			}
			for ; pipe != matrix && pipe != none && time < inst.End(); time++ {
				busy[w.Place.SIMD][time][pipe] = true
			}
		}
	}
	exposed := map[uint64]int64{}
	for _, w := range waves {
		time := w.Begin
		for _, inst := range w.Instructions {
			for pipe := pipeOf(&code[inst.Code].Inst); time < min(inst.End(), w.End); time++ {
				hiding := pipe
				if time < inst.Time+inst.Stall {
					hiding = min(max(pipe, vector)+1, none)
				}
				if !slices.Contains(busy[w.Place.SIMD][time][:hiding], true) {
					exposed[code[inst.Code].Address.PC]++
				}
			}
		}
	}
	return exposed
}

func TestExposedCyclesFollowTheirDefinition(t *testing.T) {
	trace := open(t, corpus.Case(t, "gfx950-triton-gemm-a"), att.Options{Engines: []int{0}})
	want := exposedByCycle(t, trace)
	r, err := analysis.Run(t.Context(), trace, analysis.Options{Parts: analysis.PartHotspots})
	require.NoError(t, err)
	require.NotEmpty(t, want)
	for _, inst := range r.Hotspots.Instructions {
		assert.Equal(t, want[inst.PC], inst.Exposed, "%#x %s", inst.PC, inst.Text)
	}
}

func TestDamagedRadeonCaptures(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, name := range []string{"gfx1100-gemm", "gfx1100-barriers", "gfx1201-barriers", "gfx1201-handwritten-a"} {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, os.DirFS(corpus.Case(t, name))))
		for _, path := range corpus.Glob(t, name+"/*_engine_0_*.att") {
			stream, err := os.ReadFile(path)
			require.NoError(t, err)
			for range 4 {
				damage(t, stream, dir, filepath.Base(path), random)
			}
		}
	}
}
