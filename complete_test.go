package att_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export/viewer"
	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

const (
	firstStream, secondStream = "42_7_shader_engine_0_3.att", "42_7_shader_engine_1_3.att"
	codeObject                = "42_gfx942_code_object_id_1.out"
	viewerDirectory           = "ui_output_agent_7_dispatch_3"
)

// manyWaves is a stream in which waves run the code "svw" one after another, from some time on.
func manyWaves(time int64, markers bool) []byte {
	s := encode.New(9)
	if markers {
		s.EnableMarkers(0)
		s.Load(0, 1, base, 1<<16)
	}
	s.Launch(40, encode.Launch{Address: base + entry})
	for range 20 {
		w := s.Start(time, record.Place{})
		for _, category := range []record.Category{record.CategorySALU, record.CategoryVALU, record.CategoryImmed, record.CategoryMessage} {
			time += 20
			w.Issue(time, category)
		}
		w.End(time + 8)
		time += 100
	}
	return s.Bytes()
}

func twoEngines() fileSet {
	return fileSet{firstStream: manyWaves(100, true), secondStream: manyWaves(200, true), codeObject: object("_Z4gemmv", "svw")}
}

// viewerFiles returns a capture's viewer directory with the index that rocprofv3 would write.
func (f fileSet) viewerFiles(t *testing.T) fileSet {
	out := t.TempDir()
	_, err := viewer.Write(t.Context(), open(t, att.Options{}, f.write(t)), out, viewer.Options{})
	require.NoError(t, err)
	written := fileSet{}
	for name, content := range exporttest.Files(t, out) {
		written[name] = []byte(content)
	}
	var index map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(written[viewerDirectory+"/filenames.json"], &index))
	delete(index, "attkit")
	written[viewerDirectory+"/filenames.json"], err = json.Marshal(index)
	require.NoError(t, err)
	return written
}

func (f fileSet) without(names ...string) fileSet {
	rest := maps.Clone(f)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}

func severities(t *testing.T, paths ...string) (list []record.Severity) {
	trace := open(t, att.Options{}, paths...)
	require.NoError(t, trace.Walk(t.Context(), func(*att.Stream, *record.Batch) error { return nil }))
	for _, d := range trace.Diagnostics() {
		list = append(list, d.Severity)
	}
	return list
}

func TestStreamsAndViewerDirectoryCompleteEachOther(t *testing.T) {
	raw, decoded := twoEngines(), twoEngines().viewerFiles(t)
	want := read(t, att.Options{}, raw.write(t))
	require.Len(t, want.waves, 40)
	assert.Equal(t, want, read(t, att.Options{}, raw.with(decoded).write(t)))

	stream := raw[secondStream]
	for name, c := range map[string]struct {
		raw      fileSet
		severity record.Severity
		message  string
	}{
		"engine absent": {raw.without(firstStream), record.Note, "SE 0 has no stream"},
		"no code":       {raw.without(codeObject), record.Note, "are from the listing"},
		"wrong code":    {raw.with(fileSet{codeObject: object("other", "wwww")}), record.Warning, "serves in its place"},
		"no markers":    {fileSet{firstStream: manyWaves(100, false), secondStream: manyWaves(200, false)}, record.Note, "nothing places"},
		"cut stream":    {raw.with(fileSet{secondStream: stream[:8+len(stream)/64*32]}), record.Warning, "cut or damaged"},
		"empty stream":  {raw.with(fileSet{secondStream: nil}), record.Warning, "holds no trace"},
		"LFS pointer":   {raw.with(fileSet{secondStream: []byte("version https://git-lfs.github.com/spec/v1\n")}), record.Warning, "git lfs pull"},
	} {
		for _, host := range []string{"", "host/"} {
			dir := c.raw.under(host).with(decoded).write(t)
			got := read(t, att.Options{}, dir)
			assert.Equal(t, want.waves, got.waves, name)
			assert.Contains(t, got.messages, c.message, name)
			assert.Subset(t, []record.Severity{c.severity}, severities(t, dir), "%s: %s", name, got.messages)
			assert.Equal(t, got, read(t, att.Options{}, glob(t, dir, "*")...), name)
		}
	}
}

func TestUnplacedEnginesWithoutInstructionsKeepTheirKernel(t *testing.T) {
	quiet := encode.New(9)
	quiet.Launch(40, encode.Launch{Address: base + entry})
	quiet.Start(100, record.Place{CU: 5}).End(200)
	raw := fileSet{firstStream: manyWaves(100, false), secondStream: quiet.Bytes()}
	decoded := raw.with(fileSet{codeObject: twoEngines()[codeObject]}).viewerFiles(t)
	streams := exporttest.Streams(t, open(t, att.Options{}, raw.with(decoded).write(t)))
	require.Len(t, streams, 2)
	for _, s := range streams {
		assert.Equal(t, "gemm()", s.Source.Dispatch.KernelName(s.Kernels[s.Occupancy[0].Kernel]))
	}
}

func TestADirectoryDoesNotHideTheCutThatItWasMadeFrom(t *testing.T) {
	s := run("svw")
	s.EnableMarkers(0)
	s.Load(0, 1, base, 1<<16)
	s.Start(400, record.Place{Slot: 1}).Issue(420, record.CategorySALU)
	raw := capture().with(fileSet{firstStream: s.Bytes()})
	got := read(t, att.Options{}, raw.with(raw.viewerFiles(t)).write(t))
	assert.Equal(t, []record.DiagnosticKind{record.CutOff}, got.kinds)
	assert.Contains(t, got.messages, firstStream)
}

func TestADirectoryThatWasNotGivenOnlyLendsItsListing(t *testing.T) {
	dir := twoEngines().without(firstStream, codeObject).under("host/").with(twoEngines().viewerFiles(t)).write(t)
	got := read(t, att.Options{}, filepath.Join(dir, "host"))
	require.Len(t, got.waves, 20)
	assert.Equal(t, "3/1 gemm() 4/4", got.waves[0])
	assert.Contains(t, got.messages, "SE 0 has no stream, and is missing from the result")
}

func TestANamedDirectoryIsRead(t *testing.T) {
	dir := twoEngines().without(firstStream).with(twoEngines().viewerFiles(t)).write(t)
	assert.Len(t, read(t, att.Options{}, filepath.Join(dir, viewerDirectory)).waves, 40)
	assert.Len(t, read(t, att.Options{}, glob(t, dir, viewerDirectory, "*")...).waves, 40)
}

func TestTheDirectoryOfAnotherRecordingStaysApart(t *testing.T) {
	later := twoEngines().with(fileSet{firstStream: manyWaves(148, true), secondStream: manyWaves(248, true)})
	dir := later.with(twoEngines().viewerFiles(t)).write(t)
	got := read(t, att.Options{}, dir)
	assert.Len(t, got.waves, 80)
	assert.Contains(t, got.messages, "holds another recording")
	assert.Len(t, open(t, att.Options{}, dir).Dispatches(), 2)
}

func (f fileSet) withManifest(t *testing.T, more ...manifest.Trace) fileSet {
	m := manifest.Manifest{Traces: append(more, manifest.Trace{Dispatch: 3, Agent: 7, Streams: []manifest.Stream{
		{Engine: 0, File: firstStream, Bytes: uint64(len(f[firstStream]))}, {Engine: 1, File: secondStream, Bytes: uint64(len(f[secondStream]))},
	}})}
	var text bytes.Buffer
	require.NoError(t, manifest.Write(&text, &m))
	return f.with(fileSet{manifest.FileName("42"): text.Bytes()})
}

func TestStreamsAreCheckedAgainstTheManifest(t *testing.T) {
	whole := twoEngines().withManifest(t)
	dir := whole.without(secondStream).write(t)
	for _, paths := range [][]string{{dir}, glob(t, dir, "*.att")} {
		got := read(t, att.Options{}, paths...)
		assert.Len(t, got.waves, 20)
		assert.Contains(t, got.messages, secondStream+": the manifest lists this stream, but it is not in the folder")
		assert.Equal(t, []record.Severity{record.Error}, severities(t, paths...))
	}
	assert.Empty(t, read(t, att.Options{Engines: []int{0}}, dir).kinds, "it was not asked for")

	const other = "42_7_shader_engine_0_4.att"
	dir = twoEngines().withManifest(t, manifest.Trace{Dispatch: 4, Agent: 7, Streams: []manifest.Stream{{File: other}}}).write(t)
	assert.Contains(t, read(t, att.Options{}, dir).messages, other+": the manifest lists")
	assert.Empty(t, read(t, att.Options{}, filepath.Join(dir, firstStream)).kinds)

	shorter := whole.with(fileSet{secondStream: marked(1, "svw")})
	assert.Equal(t, []record.DiagnosticKind{record.CutOff}, read(t, att.Options{}, shorter.write(t)).kinds)
	assert.Empty(t, read(t, att.Options{}, whole.renamed(func(n string) string { return n + ".gz" }, gzipped).write(t)).kinds)
}

func TestAccounted(t *testing.T) {
	listed := twoEngines().withManifest(t).write(t)
	assert.True(t, open(t, att.Options{}, listed).Accounted())
	assert.True(t, open(t, att.Options{}, twoEngines().with(twoEngines().viewerFiles(t)).write(t)).Accounted())
	assert.False(t, open(t, att.Options{}, twoEngines().write(t)).Accounted())
	assert.False(t, open(t, att.Options{Engines: []int{1}}, listed).Accounted())
	assert.False(t, open(t, att.Options{}, filepath.Join(listed, firstStream)).Accounted())
}

// executed lists every instruction-traced wave with its kernel, addresses and source lines.
func executed(t *testing.T, path string) (waves []string) {
	for _, s := range exporttest.Streams(t, open(t, att.Options{}, path)) {
		d := s.Source.Dispatch
		lines := make([]int, len(s.Code))
		for i, code := range s.Code[1:] {
			if frames := d.Object(code.Address.CodeObject).Frames(code.Address.PC); len(frames) > 0 {
				lines[i+1] = frames[0].Line
			}
		}
		for _, w := range s.Waves {
			var addresses uint64
			sourced := false
			for _, inst := range w.Instructions {
				require.NotZero(t, inst.Code)
				addresses, sourced = 31*addresses+s.Code[inst.Code].Address.PC+uint64(inst.Time), sourced || lines[inst.Code] > 0
			}
			if len(w.Instructions) > 0 {
				assert.True(t, sourced)
				waves = append(waves, fmt.Sprint(s.Source.SE, d.KernelName(s.Kernels[w.Kernel]), w.Place, w.Begin, w.End, addresses))
			}
		}
	}
	return waves
}

func TestRealCapturesAreCompletedByTheirDirectories(t *testing.T) {
	whole := corpus.Case(t, "gfx950-triton-gemm-a")
	want := executed(t, whole)
	require.Len(t, want, 48)
	const stream, code = "49424_1026_shader_engine_0_20.att", "49424_gfx950_code_object_id_4.out"
	content, err := os.ReadFile(filepath.Join(whole, stream))
	require.NoError(t, err)
	for absent, added := range map[string]fileSet{
		stream: {}, code + " agent_info.csv": {}, stream + " " + code: {},
		stream + " cut":     {stream: content[:len(content)/2]},
		stream + " dropped": {stream: bytes.Join([][]byte{content[:1<<20], content[1<<20+4096:]}, nil)},
		stream + " zeroed":  {stream: bytes.Join([][]byte{content[:1<<16], make([]byte, 4096), content[1<<16+4096:]}, nil)},
	} {
		dir := added.write(t)
		for _, path := range glob(t, whole, "*") {
			if name := filepath.Base(path); !strings.Contains(absent, strings.TrimPrefix(name, "49424_")) && name != "published" {
				require.NoError(t, os.Symlink(path, filepath.Join(dir, name)))
			}
		}
		require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(whole, "published"))))
		assert.Equal(t, want, executed(t, dir), absent)
		assert.Equal(t, "gfx950", open(t, att.Options{}, dir).Dispatches()[0].GPU().Chip, absent)
	}
}

func TestAPublishedFolderHasAddressesAndSource(t *testing.T) {
	dir := corpus.Kernel(t, "fp4-whole-folder")
	got := executed(t, dir)
	assert.Len(t, got, 12)
	assert.Equal(t, executed(t, glob(t, dir, "ui_output_*")[0]), got)
	assert.Equal(t, []record.Severity{record.Note}, severities(t, dir))
}
