package viewer_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export/viewer"
	"github.com/attkit/attkit/internal/markers"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/record"
)

func write(t *testing.T, filters att.Options, options viewer.Options, input string) string {
	t.Helper()
	out := t.TempDir()
	_, err := viewer.Write(t.Context(), exporttest.Open(t, filters, input), out, options)
	require.NoError(t, err)
	return out
}

// sameRecords checks that a directory gives back what the format can carry.
func sameRecords(t *testing.T, input string) {
	raw := exporttest.Open(t, att.Options{}, input)
	read := exporttest.Open(t, att.Options{}, write(t, att.Options{}, viewer.Options{}, input))
	want, got := exporttest.Streams(t, raw), exporttest.Streams(t, read)
	require.Len(t, got, len(want))
	for i, w := range want {
		g := got[i]
		from, to := w.Source.Dispatch, g.Source.Dispatch
		require.Equal(t, []any{from.Agent, from.ID, w.Source.SE, from.Launches, from.CounterNames}, []any{to.Agent, to.ID, g.Source.SE, to.Launches, to.CounterNames})
		if from.GPU().Chip != "" {
			require.Equal(t, from.GPU(), to.GPU())
		}
		renumber(t, w, g)
		for name, pair := range map[string][2]any{
			"info": {w.Info, g.Info}, "end": {w.Time, g.Time}, "waves": {w.Waves, g.Waves}, "occupancy": {w.Occupancy, g.Occupancy},
			"dispatches": {w.Dispatches, g.Dispatches}, "counters": {w.Counters, g.Counters}, "shader data": {w.ShaderData, g.ShaderData},
			"realtime": {w.Realtime, g.Realtime}, "other SIMD": {w.OtherSIMD, g.OtherSIMD}, "events": {w.Events, g.Events},
		} {
			assert.True(t, reflect.DeepEqual(pair[0], pair[1]), "%s of %s", name, w.Source.Path)
		}
	}
	findings := func(trace *att.Trace) (list []record.Diagnostic) {
		for _, d := range trace.Diagnostics() {
			list = append(list, d.Diagnostic)
		}
		return list
	}
	assert.Equal(t, findings(raw), findings(read))
}

// renumber gives the raw records the ids of those read back, and clears what the
// format has no place for.
func renumber(t *testing.T, raw, read *exporttest.Stream) {
	from, to := raw.Source.Dispatch, read.Source.Dispatch
	kernels, code := map[record.KernelID]record.KernelID{}, make([]record.CodeID, len(raw.Code))
	for id, address := range raw.Kernels {
		if i := slices.Index(read.Kernels, address); i >= 0 {
			kernels[record.KernelID(id)] = record.KernelID(i)
			require.Equal(t, from.KernelName(address), to.KernelName(address))
		}
	}
	byAddress := map[record.Address]record.CodeID{}
	for id, c := range read.Code {
		byAddress[c.Address] = record.CodeID(id)
	}
	for id, c := range raw.Code {
		if code[id] = byAddress[c.Address]; code[id] != 0 {
			a, b, parsed := from.Object(c.Address.CodeObject), to.Object(c.Address.CodeObject), read.Code[code[id]].Inst
			require.Equal(t, a.Text(c.Address.PC), b.Text(c.Address.PC))
			require.Equal(t, a.Frames(c.Address.PC), b.Frames(c.Address.PC))
			require.Equal(t, []any{c.Inst.Class, c.Inst.Traits, c.Inst.Waits()}, []any{parsed.Class, parsed.Traits, parsed.Waits()}, a.Text(c.Address.PC))
		}
	}
	for i := range raw.Waves {
		w := &raw.Waves[i]
		w.Kernel = kernels[w.Kernel]
		for j, inst := range w.Instructions {
			if w.Instructions[j].Code = code[inst.Code]; (inst.Code == 0) != (code[inst.Code] == 0) {
				t.Fatalf("%v is not in the listing", raw.Code[inst.Code].Address)
			}
		}
	}
	for i, e := range raw.Occupancy {
		raw.Occupancy[i] = record.Occupancy{Time: e.Time, Kernel: kernels[e.Kernel], Place: e.Place, Start: e.Start, Inferred: e.Inferred, Workgroup: -1}
	}
	for i := range raw.Dispatches {
		d := &raw.Dispatches[i]
		d.Kernel, d.InvalidatesScalarCache, d.InvalidatesVectorCache, d.RestoresContext = kernels[d.Kernel], false, false, false
	}
}

func TestRoundTripSynthetic(t *testing.T) {
	sameRecords(t, exporttest.Demo(t))
	sameRecords(t, exporttest.Eventful(t))
}

func TestRoundTripCorpus(t *testing.T) {
	for _, name := range corpus.ReadDigests(t).Cases() {
		dir := corpus.Case(t, name)
		t.Run(filepath.Base(dir), func(t *testing.T) { sameRecords(t, dir) })
	}
}

func TestLongTracesMergeStatesFromDisk(t *testing.T) {
	input := exporttest.Demo(t)
	want := exporttest.Files(t, write(t, att.Options{}, viewer.Options{}, input))
	for _, length := range []int{100, 5000} {
		viewer.SetRunLength(t, length)
		assert.True(t, reflect.DeepEqual(want, exporttest.Files(t, write(t, att.Options{}, viewer.Options{}, input))), "runs of %d", length)
	}
}

func TestWhatCouldNotBeReadBackIsNotWritten(t *testing.T) {
	const demoWaves = 56
	trace := exporttest.Open(t, att.Options{}, exporttest.Demo(t))
	export := func(waves, lines int) (string, error) {
		viewer.SetLimits(t, waves, lines)
		dir := filepath.Join(t.TempDir(), "out")
		_, err := viewer.Write(t.Context(), trace, dir, viewer.Options{})
		return dir, err
	}
	_, err := export(demoWaves, 10_000)
	require.NoError(t, err)
	for _, limits := range [][2]int{{demoWaves - 1, 10_000}, {demoWaves, 10}} {
		dir, err := export(limits[0], limits[1])
		assert.ErrorContains(t, err, "narrow the export")
		assert.NoDirExists(t, dir)
	}
}

func TestMarkersAndAwkwardNames(t *testing.T) {
	out := write(t, att.Options{}, viewer.Options{}, exporttest.Eventful(t))
	dir := filepath.Join(out, "ui_output_agent_7_dispatch_3")
	code := readJSON[map[string]any](t, dir, "code.json")
	assert.Equal(t, []any{1.0, 1.0, "F", "outer", "k.hip:3", 0.0}, code["sqtt_funcmap"].([]any)[0])
	assert.Equal(t, "; "+exporttest.AwkwardName, code["code"].([]any)[0].([]any)[0])
	assert.Equal(t, `; =cmd|"a,b"\x1b[31m\n<é>`, readCSV(t, filepath.Join(out, "stats_ui_output_agent_7_dispatch_3.csv"))[1][2])
	assert.Equal(t, []any{[]any{2.0, []any{[]any{1.0, 0.0}}}}, readWave(t, dir, "se0_sm0_sl0_wv0.json").Wave.Waitcnt)
	assert.Len(t, markers.Parse(exporttest.Open(t, att.Options{}, dir).Dispatches()[0].Object(1).Section(markers.Section)).List(), 3)
	for name, content := range exporttest.Files(t, out) {
		assert.NotContains(t, content, "\x1b", name)
	}
}

func TestSourcesTravelWithTheDirectory(t *testing.T) {
	input := exporttest.Demo(t)
	out := write(t, att.Options{}, viewer.Options{SourceDirs: []string{input}}, input)
	require.NoError(t, os.RemoveAll(input))
	trace := exporttest.Open(t, att.Options{}, out)
	s := exporttest.Streams(t, trace)[0]
	at := s.Code[len(s.Code)/2].Address
	file := s.Source.Dispatch.Object(at.CodeObject).Frames(at.PC)[0].File
	assert.Contains(t, strings.Join(trace.Sources().Lines(file), "\n"), "kernel")
}

func TestExportAgainKeepsOnlyWhatIsNotOurs(t *testing.T) {
	const name = "ui_output_agent_7_dispatch_3/"
	input, oneEngine := exporttest.Eventful(t), att.Options{Engines: []int{1}}
	others := map[string]string{"notes.txt": "a", name + "notes.txt": "b", name + "plots/code.json": "c", "ui_output_mine/code.json": "d"}
	out := exporttest.Save(t, others)
	for _, filters := range []att.Options{{}, oneEngine} {
		diagnostics, err := viewer.Write(t.Context(), exporttest.Open(t, filters, input), out, viewer.Options{})
		require.NoError(t, err)
		assert.Contains(t, diagnostics[len(diagnostics)-1].Message, "ui_output_mine")
	}
	want := exporttest.Files(t, write(t, oneEngine, viewer.Options{}, input))
	for name, content := range others {
		want[name] = content
	}
	assert.Equal(t, want, exporttest.Files(t, out))
}
