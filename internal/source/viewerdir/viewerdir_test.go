package viewerdir_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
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

// sample is a synthetic RDNA directory in the newest layout, indented, with a byte
// order mark, and with its keys in an unusual order.
var sample = map[string]string{
	"filenames.json": "\ufeff" + `{"wave_filenames": {"1": {"2": {"3": {"0": ["w.json", 100, 200]}}}}, "gfxip": 11, "version": "3.1.0",
		"counter_names": null, "shaderdata_filenames": {"1": [["d.json", 0, 0]]}, "other_simd_filenames": {"1": [["o.json", 0, 0]]}}`,
	"code.json": `{"code": [["; _Z1kv", 0, 0, "k()", 2, 256, 0, 0, 0, 0], ["global_load_b32 v0, v[0:1], off", 0, 1, "C:/a.h:7 -> /s/k.hip:2", 2, 256, 0, 0, 0, 0],
		["label_1:", 0, 9, null, 2, 264, 0, 0, 0, 0], ["s_endpgm", 0, 2, null, 2, 264, 0, 0, 0, 0]], "sqtt_funcmap": [[2, 1, "F", "f", "k.hip:1", 0]]}`,
	"w.json": `{"wave": {"timeline": [[1, 10], [2, 0], [2, 40], [2, 50]], "info": {"a": "]\"}"}, "instructions": [` + "\r\n" +
		`[110, 3, 2, 6, 1], [120, 6, 0, 1, 0], [150, 11, 0, 50, 2]], "waitcnt": null, "cu": 132}}`,
	"occupancy.json": `{"1": [[100, 132, 2, 3, 1, 5, 1, 2, false, 0, 0], [104, 0, 0, 0, 1, 6], [200, 132, 2, 3, 0, 5], [300, 0, 0, 0, 0, 6]],
		"dispatches": {"0": "0 / 0x0", "5": "_Z1kv", "6": "_Z5otherv"}, "version": "3.1.0",
		"events": {"1": [{"kind": "dispatch", "time": 50, "kernel_id": 5, "vgprs": 24}, {"kind": "event", "time": 60, "type": 5}]}}`,
	"realtime.json":        `{"SE1": [[10, 18446744073709551615]], "metadata": {"frequency": 100000000}}`,
	"d.json":               `{"records": [[130, 6, 132, 2, 3, 1]]}`,
	"o.json":               `{"instructions": [[5, 140, 8]], "instructions_schema": ["category", "time", "duration"], "wgp": 132}`,
	"se1_perfcounter.json": `{"data": [[100, 1, 2, 3, 4, 5, 0], [164, 1, 2, 3, 4, 5, 0]]}`,
	"snapshots.json":       `{"/": {"s": {"k.hip": "source_0_k.hip"}}}`,
	"source_0_k.hip":       "one\ntwo\n",
}

// changed returns a folder with the sample, after replacing text in one file.
func changed(t *testing.T, file, old, replacement string) string {
	files := maps.Clone(sample)
	require.Contains(t, files[file], old)
	files[file] = strings.Replace(files[file], old, replacement, 1)
	return exporttest.Save(t, files)
}

func read(t *testing.T, path string) (*att.Trace, *exporttest.Stream) {
	trace := exporttest.Open(t, att.Options{}, path)
	return trace, exporttest.Streams(t, trace)[0]
}

func TestEveryKindOfRecord(t *testing.T) {
	trace, s := read(t, exporttest.Save(t, sample))
	place, d := record.Place{SA: 1, CU: 4, SIMD: 2, Slot: 3}, s.Source.Dispatch
	assert.Equal(t, []record.Wave{{
		Place: place, Kernel: 1, Workgroup: -1, Begin: 100, End: 200, First: true, Last: true, Complete: true,
		Instructions: []record.Instruction{
			{Time: 110, Category: record.CategoryVMEM, Stall: 2, Duration: 6, Code: 1}, {Time: 120, Category: record.CategoryVALU, Duration: 1},
			{Time: 150, Category: record.CategoryMessage, Duration: 50, Code: 2},
		},
		States: []record.Segment{{State: record.StateIdle, Duration: 10}, {State: record.StateExec, Duration: 90}},
	}}, s.Waves)
	assert.Equal(t, record.StreamInfo{Generation: 11, TracedSA: 1, TracedCU: 4, TracedSIMDs: 4, RealtimeHz: 1e8, CounterInterval: 64}, s.Info)
	assert.Equal(t, record.Occupancy{Time: 100, Place: place, Start: true, Kernel: 1, Queue: record.Queue{Engine: 1, Pipe: 2}, Workgroup: -1}, s.Occupancy[0])
	assert.Equal(t, []string{"k()", "other()"}, []string{d.KernelName(s.Kernels[1]), d.KernelName(s.Kernels[2])})
	assert.Equal(t, []record.Dispatch{{Time: 50, Kernel: 1, VGPRs: 24}}, s.Dispatches)
	assert.Equal(t, []record.Event{{Time: 60, Kind: record.EventCacheFlush}}, s.Events)
	assert.Equal(t, []record.Realtime{{Time: 10, Ticks: 1<<64 - 1}}, s.Realtime)
	assert.Equal(t, []record.ShaderData{{Time: 130, Value: 6, Place: place, Flags: 1}}, s.ShaderData)
	assert.Equal(t, []record.OtherSIMD{{Time: 140, Duration: 8, SA: 1, CU: 4, Category: record.CategoryLDS}}, s.OtherSIMD)
	assert.Len(t, s.Counters, 2)
	assert.Equal(t, "C:/a.h", d.Object(2).Frames(256)[0].File)
	assert.Equal(t, []string{"one", "two"}, trace.Sources().Lines("/s/k.hip"))
	assert.Equal(t, "k.hip:1", markers.Parse(d.Object(2).Section(markers.Section)).List()[0].Location)
	assert.ElementsMatch(t, []record.DiagnosticKind{record.Unstitched, record.ViewerDirectory, record.ViewerDirectory}, exporttest.Kinds(trace.Diagnostics()))

	other := exporttest.Streams(t, exporttest.Open(t, att.Options{Kernel: regexp.MustCompile("other")}, exporttest.Save(t, sample)))[0]
	assert.Empty(t, other.Waves)
	assert.Len(t, other.Occupancy, 2)
}

func TestArchivedAndCompressed(t *testing.T) {
	var archive bytes.Buffer
	z := zip.NewWriter(&archive)
	for name, content := range sample {
		entry, _ := z.Create("run/ui_output_agent_5_dispatch_9/" + name + ".gz")
		compressed := gzip.NewWriter(entry)
		_, _ = compressed.Write([]byte(content))
		require.NoError(t, compressed.Close())
	}
	require.NoError(t, z.Close())
	_, want := read(t, filepath.Join(exporttest.Save(t, sample), "filenames.json"))
	_, got := read(t, filepath.Join(exporttest.Save(t, map[string][]byte{"a.zip": archive.Bytes()}), "a.zip"))
	assert.Equal(t, want.Batch, got.Batch)
	assert.Equal(t, 9, got.Source.Dispatch.ID)
}

func TestDamageIsReportedAndTheRestKept(t *testing.T) {
	for _, c := range []struct {
		file, old, replacement, message string
		instructions                    int
	}{
		{"w.json", `, 0, 50, 2]], "waitcnt": null, "cu": 132}}`, "", "w.json cannot be read: it ends early", 2},
		{"w.json", "[120, 6,", "[1.5, 6,", "a whole number is missing", 1},
		{"w.json", "[120, 6,", "[99999999999999999, 6,", "is impossible", 1},
		{"w.json", sample["w.json"], "version https://git-lfs.github.com/spec/v1", "git lfs pull", 0},
		{"filenames.json", "w.json", "gone.json", `"gone.json" is not in the directory`, 0},
		{"occupancy.json", "[104, 0, 0,", "[104, 0, 7,", "there is no SIMD 7", 3},
		{"occupancy.json", "[200, 132, 2, 3, 0, 5], ", "", "ends before some instruction-traced waves do", 3},
		{"occupancy.json", `"type": 5`, `"type": 6`, "dropped trace packets", 3},
	} {
		trace, s := read(t, changed(t, c.file, c.old, c.replacement))
		first := trace.Diagnostics()[0]
		assert.Equal(t, record.Error, first.Severity, c.message)
		assert.Contains(t, first.Message, c.message)
		var instructions int
		for _, w := range s.Waves {
			instructions += len(w.Instructions)
			assert.False(t, w.Complete && c.file == "w.json")
		}
		assert.Equal(t, c.instructions, instructions, c.message)
	}
}

func TestRefusals(t *testing.T) {
	for replacement, message := range map[string]string{
		`"se_filenames": []`:                                      "rocprofv2's layout",
		`"version": "3.0.0", "thread_trace": false`:               "PC samples",
		`"version": "3.0.0", "gfxip": 13`:                         "generation 13",
		`"version": "3.0.0", "attkit": {"format_version": 99999}`: "later release",
		`"version": [`: "filenames.json cannot be read",
	} {
		_, err := att.Open(t.Context(), []string{changed(t, "filenames.json", `"version": "3.1.0"`, replacement)}, att.Options{})
		assert.ErrorContains(t, err, message)
	}
}

func TestEmptyDirectoryAmongOthersLosesNothing(t *testing.T) {
	empty := exporttest.Save(t, map[string]string{
		"filenames.json": `{"gfxip": 9, "version": "3.0.0", "wave_filenames": null}`, "occupancy.json": `{"dispatches": {"0": "0 / 0x0"}}`,
	})
	_, err := att.Open(t.Context(), []string{empty}, att.Options{})
	require.ErrorContains(t, err, "no waves and no occupancy")
	diagnostics := exporttest.Open(t, att.Options{}, empty, exporttest.Save(t, sample)).Diagnostics()
	require.Len(t, diagnostics, 1)
	assert.Equal(t, record.Warning, diagnostics[0].Severity)
}

func TestNamesCannotLeadOutside(t *testing.T) {
	outside := exporttest.Save(t, sample)
	relative := "../" + filepath.Base(outside) + "/"
	for _, prefix := range []string{filepath.ToSlash(outside) + "/", relative} {
		_, s := read(t, changed(t, "filenames.json", "w.json", prefix+"w.json"))
		assert.Empty(t, s.Waves)
		trace, _ := read(t, changed(t, "snapshots.json", "source_0", prefix+"source_0"))
		assert.Nil(t, trace.Sources().Lines("/s/k.hip"))
	}
	dir := exporttest.Save(t, sample)
	for _, name := range []string{"w.json", "source_0_k.hip"} {
		if os.Remove(filepath.Join(dir, name)) != nil || os.Symlink(relative+name, filepath.Join(dir, name)) != nil {
			t.Skip("this system has no links")
		}
	}
	trace, s := read(t, dir)
	assert.Empty(t, s.Waves)
	assert.Nil(t, trace.Sources().Lines("/s/k.hip"))
}

func TestDirectoryIsNotReadOnTopOfItsStreams(t *testing.T) {
	capture := exporttest.Eventful(t)
	_, err := viewer.Write(t.Context(), exporttest.Open(t, att.Options{}, capture), capture, viewer.Options{})
	require.NoError(t, err)
	isRaw := func(paths ...string) (raw []bool) {
		for _, s := range exporttest.Open(t, att.Options{Engines: []int{0}}, paths...).Streams() {
			raw = append(raw, strings.HasSuffix(s.Path, ".att"))
		}
		return raw
	}
	dir, elsewhere := filepath.Join(capture, "ui_output_agent_7_dispatch_3"), t.TempDir()
	assert.Equal(t, []bool{true}, isRaw(capture))
	assert.Equal(t, []bool{false}, isRaw(dir), "a directory that is named alone is read")
	require.NoError(t, os.CopyFS(filepath.Join(elsewhere, "copy", filepath.Base(dir)), os.DirFS(dir)))
	assert.Equal(t, []bool{true, false}, isRaw(capture, elsewhere))
	require.NoError(t, os.CopyFS(filepath.Join(capture, "ui_output_agent_7_dispatch_4"), os.DirFS(exporttest.Save(t, sample))))
	assert.Len(t, exporttest.Open(t, att.Options{}, capture).Dispatches(), 2, "a directory whose raw trace is gone is still read")
}

func TestManyShortWavesKeepTheirKernels(t *testing.T) {
	const waves = 300
	files := map[string]string{"w.json": `{"wave": {"cu": 0}}`}
	var index, occupancy []string
	for n := range waves {
		index = append(index, fmt.Sprintf(`"%d": ["w.json", %d, %d]`, n, 20*n+4, 20*n+16))
		occupancy = append(occupancy, fmt.Sprintf("[%d,0,0,0,1,1],[%d,0,0,0,0,1]", 20*n+4, 20*n+16))
	}
	files["filenames.json"] = `{"gfxip": 9, "version": "3.0.0", "wave_filenames": {"0": {"0": {"0": {` + strings.Join(index, ",") + "}}}}}"
	files["occupancy.json"] = `{"0": [` + strings.Join(occupancy, ",") + `], "dispatches": {"1": "4 / 0x100"}}`
	_, s := read(t, exporttest.Save(t, files))
	require.Len(t, s.Waves, waves)
	for _, w := range s.Waves {
		require.Equal(t, record.Address{CodeObject: 4, PC: 0x100}, s.Kernels[w.Kernel])
	}
}

// Published directories, packed and not, must give the waves of their raw traces.
func TestPublishedDirectories(t *testing.T) {
	for _, dir := range corpus.Glob(t, "*/published/ui_output_*") {
		published := exporttest.Open(t, att.Options{}, dir)
		raw := exporttest.Open(t, att.Options{Dispatches: []int{published.Dispatches()[0].ID}}, filepath.Join(dir, "..", ".."))
		assert.Equal(t, published.Dispatches()[0].CounterNames, raw.Dispatches()[0].CounterNames)
		want, got := wavesOf(t, raw), wavesOf(t, published)
		require.NotEmpty(t, got)
		assert.True(t, reflect.DeepEqual(want, got), dir)
	}
}

func wavesOf(t *testing.T, trace *att.Trace) (waves [][]any) {
	for _, s := range exporttest.Streams(t, trace) {
		for _, w := range s.Waves {
			for i, inst := range w.Instructions {
				w.Instructions[i].Code = record.CodeID(s.Code[inst.Code].Address.PC)
			}
			if len(w.Instructions) > 0 {
				waves = append(waves, []any{s.Source.SE, s.Source.Dispatch.KernelName(s.Kernels[w.Kernel]), w.Place, w.Begin, w.End, w.Complete, w.Instructions, w.States})
			}
		}
	}
	return waves
}

// FuzzDirectory replaces one file. Whatever opens must keep the promises of a batch.
func FuzzDirectory(f *testing.F) {
	for name, content := range sample {
		f.Add(name, content)
	}
	f.Add("occupancy.json", `{"1": [28840296449, 18446744073709551615], "dispatches": {"1": "4 / 0x1800"}}`)
	f.Add("filenames.json", `{"gfxip": 9, "version": "3", "attkit_quiet_waves": {"0": [{"begin": 1, "end": 9, "timeline": [[1, 8]]}]},
		"attkit": {"kernels": [[0, 0]], "engines": [{"se": 0}], "diagnostics": [{"se": 0, "kind": "damaged"}]}}`)
	f.Add("code.json", `{"code": [["s_nop 0", 0, 1, "a:1", 0, 4]], "attkit": {"frames": [[[0, 1]]], "functions": ["f"], "funcmaps": {"3": "U:1:a"}}}`)
	dir := exporttest.Save(f, sample)
	f.Fuzz(func(t *testing.T, name, content string) {
		if sample[name] == "" {
			return
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
		defer func() { require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(sample[name]), 0o666)) }()
		trace, err := att.Open(t.Context(), []string{dir}, att.Options{Jobs: 1})
		if err != nil {
			return
		}
		defer trace.Close()
		streams := make([]exporttest.Stream, len(trace.Streams()))
		// It is an error, and no fault, if nothing can be read.
		_ = trace.Walk(t.Context(), func(s *att.Stream, b *record.Batch) error {
			streams[s.Index].Add(t, b)
			for _, w := range b.Waves {
				s.Dispatch.KernelName(b.Kernels[w.Kernel])
				for _, inst := range w.Instructions {
					at := b.Code[inst.Code].Address
					require.True(t, inst.Code == 0 || s.Dispatch.Object(at.CodeObject).Text(at.PC) != "")
				}
			}
			return nil
		})
	})
}
