package export_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/arrow"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/table/arrowfile"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/exporttest"
)

// A folder has Arrow tables.
type folder struct {
	*testing.T
	dir string
}

func exportTables(t *testing.T, trace *att.Trace, selection export.Selection) folder {
	f := folder{t, t.TempDir()}
	_, err := arrow.Write(t.Context(), trace, f.dir, arrow.Options{Selection: selection})
	require.NoError(t, err)
	return f
}

func (f folder) table(name string) map[string][]any {
	content, err := arrowfile.Read(filepath.Join(f.dir, name+".arrow"))
	require.NoError(f, err)
	return content.Columns
}

func (f folder) addResult(trace *att.Trace, name string, result any) {
	_, err := arrow.WriteResult(f.Context(), trace, f.dir, name, result)
	require.NoError(f, err)
}

func number(value any) int64 {
	n, _ := value.(int64) // a null is 0
	return n
}

func rowsBy(column []any) map[any]int {
	rows := map[any]int{}
	for i, value := range column {
		rows[value] = i
	}
	return rows
}

func checkSums(t *testing.T, input string) {
	trace := exporttest.Open(t, att.Options{}, input)
	r, err := analysis.Run(t.Context(), trace, analysis.Options{Parts: analysis.PartExplain | analysis.PartLoops, Full: true})
	require.NoError(t, err)
	f := exportTables(t, trace, export.Selection{})
	f.addResult(trace, "loops", r.Loops)
	code, instructions, iterations, loops := f.table("code"), f.table("instructions"), f.table("iterations"), f.table("loops")

	var flops, bytes, matrixCycles int64
	for _, id := range instructions["code"] {
		if row := number(id) - 1; row >= 0 {
			flops, matrixCycles = flops+number(code["flops"][row]), matrixCycles+number(code["matrix_cycles"][row])
			if code["class"][row] == "vector_memory" {
				bytes += number(code["bytes"][row])
			}
		}
	}
	explained := map[string]float64{}
	for _, k := range r.Explanation.Kernels {
		for _, entry := range k.Throughput {
			explained[entry.Unit] += entry.PerCUCycle * float64(k.SIMDCycles) / gpu.SIMDsPerCU
		}
	}
	assert.InDelta(t, explained["flops"], flops, 1)
	if explained["bytes"] > 0 { // explain has none for a GPU whose cache it does not know
		assert.InDelta(t, explained["bytes"], bytes, 1)
	}
	for _, use := range r.Loops.Matrix {
		matrixCycles -= *use.MatrixCycles
	}
	assert.Zero(t, matrixCycles)

	type totals struct{ iterations, entries, cycles, instructions int64 }
	got, want := map[any]totals{}, map[any]totals{}
	for i, loop := range iterations["loop"] {
		sum := got[loop]
		if iterations["trip"][i] == int64(1) {
			sum.entries++
		}
		got[loop] = totals{sum.iterations + 1, sum.entries, sum.cycles + number(iterations["duration"][i]), sum.instructions + number(iterations["instructions"][i])}
	}
	for i, l := range r.Loops.Loops {
		header := loops["header_code"][i]
		sum := want[header]
		want[header] = totals{sum.iterations + l.Iterations, sum.entries + l.Entries, sum.cycles + l.Cycles, sum.instructions + l.Instructions}
		assert.Equal(t, header, code["loop"][number(header)-1])
	}
	assert.Equal(t, want, got)
}

func TestSumsOverTheDemo(t *testing.T) { checkSums(t, exporttest.Demo(t)) }

func TestSumsOverRealKernels(t *testing.T) {
	for _, name := range strings.Fields(`attention bf16-matrix-bound fp4-1-original fp4-3-larger-tile
		mla-decode moe-gemm paged-attention preshuffle-gemm-v2 rope splitk-gemm topk vector-add`) {
		t.Run(name, func(t *testing.T) { checkSums(t, corpus.Kernel(t, name)) })
	}
	for _, name := range []string{"gfx950-four-dispatches", "gfx950-triton-gemm-a", "gfx1201-wmma", "gfx1201-gemm", "gfx1100-barriers", "gfx1100-rgp-branch"} {
		t.Run(name, func(t *testing.T) { checkSums(t, corpus.Case(t, name)) })
	}
}

func TestTimeInNanoseconds(t *testing.T) {
	f := exportTables(t, exporttest.Open(t, att.Options{}, exporttest.Eventful(t)), export.Selection{})
	waves, instructions := f.table("waves"), f.table("instructions")
	rows := rowsBy(waves["wave"])
	for id, want := range map[int64][]any{0: {int64(0), int64(3000)}, 2: {int64(500), int64(3500)}} {
		assert.Equal(t, want, []any{waves["begin_ns"][rows[id]], waves["end_ns"][rows[id]]})
	}
	for i, wave := range instructions["wave"] {
		cycles := number(instructions["time"][i])
		assert.Equal(t, cycles-1000+max(0, cycles-2000)+500*(number(wave)/2), instructions["time_ns"][i])
	}
	assert.Equal(t, []any{int64(1000), int64(1500)}, f.table("counters")["time_ns"])
}

func TestNoNanosecondsWithoutAClock(t *testing.T) {
	f := exportTables(t, exporttest.Open(t, att.Options{}, corpus.Case(t, "gfx9-rocprofv2-small-waves")), export.Selection{})
	for table, column := range map[string]string{"instructions": "time_ns", "occupancy": "time_ns", "waves": "end_ns"} {
		values := f.table(table)[column]
		require.NotEmpty(t, values)
		assert.Equal(t, make([]any, len(values)), values)
	}
}

func TestRealTimeIsThatOfTheAnalyses(t *testing.T) {
	trace := exporttest.Open(t, att.Options{}, corpus.Kernel(t, "moe-gemm"))
	r, err := analysis.Run(t.Context(), trace, analysis.Options{Parts: analysis.PartWaves})
	require.NoError(t, err)
	times := exportTables(t, trace, export.Selection{}).table("occupancy")["time_ns"]
	assert.Equal(t, int64(0), times[0])
	assert.InEpsilon(t, 1000**r.Waves.Kernels[0].TimeUS, times[len(times)-1], 0.005)
}

// Two processes have the same dispatch numbers and addresses, which only the ids tell apart.
func TestAnalysesJoinTheRecords(t *testing.T) {
	inputs := []string{exporttest.Eventful(t), exporttest.Demo(t), exporttest.Demo(t)}
	for _, from := range []int64{0, 1500} {
		f := exportTables(t, exporttest.Open(t, att.Options{}, inputs...), export.Selection{Time: export.Range{From: from}})
		trace := exporttest.Open(t, att.Options{From: from}, inputs...)
		r, err := analysis.Run(t.Context(), trace, analysis.Options{Parts: analysis.AllParts})
		require.NoError(t, err)
		f.addResult(trace, "hotspots", r.Hotspots)
		f.addResult(trace, "waves", r.Waves)
		f.addResult(trace, "occupancy", r.Occupancy)
		code, kernels, waves, streams := f.table("code"), f.table("kernels"), f.table("waves"), f.table("streams")

		hits, hot := map[any]int64{}, f.table("hotspots_instructions")
		for _, id := range f.table("instructions")["code"] {
			hits[id]++
		}
		require.NotEmpty(t, hot["code"])
		for i, id := range hot["code"] {
			row, kernel := number(id)-1, number(hot["record_kernel"][i])-1
			assert.Equal(t, []any{hot["pc"][i], hot["hits"][i], hot["kernel"][i], code["process"][row]},
				[]any{code["pc"][row], hits[id], kernels["name"][kernel], kernels["process"][kernel]})
		}

		slowest, rows, seen := f.table("waves_lifetimes_slowest"), rowsBy(waves["wave"]), map[any]bool{}
		require.NotEmpty(t, slowest["wave"])
		for i, id := range slowest["wave"] {
			require.Contains(t, rows, id)
			row := rows[id]
			assert.Equal(t, []any{slowest["lifetime"][i], slowest["stream"][i]}, []any{number(waves["end"][row]) - number(waves["begin"][row]), waves["stream"][row]})
			seen[id] = true
		}
		assert.Len(t, seen, len(slowest["wave"]))

		engines := f.table("occupancy_engines")
		assert.Equal(t, []any{streams["stream"], streams["process"]}, []any{engines["stream"], engines["process"]})
		assert.ElementsMatch(t, kernels["kernel"], f.table("occupancy_kernels")["record_kernel"])
	}
}

func TestATimelineJoinsTheCodeOfItsOwnProcess(t *testing.T) {
	trace := exporttest.Open(t, att.Options{}, exporttest.Demo(t), exporttest.Demo(t))
	f := exportTables(t, trace, export.Selection{})
	last := int64(len(f.table("waves")["wave"]) - 1)
	timeline, err := analysis.TimelineOf(t.Context(), trace, analysis.TimelineOptions{Wave: &last})
	require.NoError(t, err)
	f.addResult(trace, "timeline", timeline)
	code, rows := f.table("code"), f.table("timeline_rows")
	require.NotEmpty(t, rows["code"])
	for i, id := range rows["code"] {
		assert.Equal(t, []any{rows["pc"][i], trace.Dispatches()[1].Process}, []any{code["pc"][number(id)-1], code["process"][number(id)-1]})
	}
}

// The kernel multiplies matrices of 1024 squared, and each of its lanes makes 4 by 4 sums.
func TestVectorFLOPsOfARealGEMM(t *testing.T) {
	trace := exporttest.Open(t, att.Options{Kernel: regexp.MustCompile("^r_")}, corpus.Case(t, "gfx1200-large-gemm"))
	f := exportTables(t, trace, export.Selection{})
	each, flops := f.table("code")["vector_flops"], int64(0)
	for _, id := range f.table("instructions")["code"] {
		flops += number(each[number(id)-1])
	}
	const lanes = 32
	assert.EqualValues(t, len(f.table("waves")["wave"])*lanes*4*4*1024*2, flops)
}
