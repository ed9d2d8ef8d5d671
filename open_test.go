package att_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/internal/testkit/rgptest"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

func gzipped(content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(content)
	w.Close()
	return out.Bytes()
}

func zstdCompressed(content []byte) []byte {
	w, _ := zstd.NewWriter(nil)
	return w.EncodeAll(content, nil)
}

func (f fileSet) renamed(rename func(string) string, change func([]byte) []byte) fileSet {
	out := fileSet{}
	for name, content := range f {
		out[rename(name)] = change(content)
	}
	return out
}

func (f fileSet) under(prefix string) fileSet {
	return f.renamed(func(name string) string { return prefix + name }, bytes.Clone)
}

func (f fileSet) with(more fileSet) fileSet {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func (f fileSet) tarred(t *testing.T, extra ...*tar.Header) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		require.NoError(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(f[name])), Mode: 0o644}))
		_, err := w.Write(f[name])
		require.NoError(t, err)
	}
	for _, header := range extra {
		require.NoError(t, w.WriteHeader(header))
	}
	w.Close()
	return out.Bytes()
}

func (f fileSet) zipped(t *testing.T) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, content := range f {
		entry, err := w.Create(name)
		require.NoError(t, err)
		_, err = entry.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.Bytes()
}

func TestInputsAsPeopleHaveThem(t *testing.T) {
	const stream, code = "42_7_shader_engine_0_3.att", "42_gfx942_code_object_id_1.out"
	fromMac := capture().with(fileSet{"._" + stream: []byte("\x00\x05\x16\x07"), "__MACOSX/" + stream: []byte("junk"), ".DS_Store": nil}).under("run/host/")
	linked := fileSet{"store/a": capture()[stream], "run/" + code: capture()[code]}.tarred(t,
		&tar.Header{Typeflag: tar.TypeSymlink, Name: "run/" + stream, Linkname: "../store/a"})
	for name, c := range map[string]struct {
		files fileSet
		path  string
	}{
		"folder":             {capture().under("a/b/"), "."},
		"single file":        {capture().with(fileSet{"42_7_shader_engine_1_3.att": marked(1, "svw")}), stream},
		"spaces and accents": {capture().under("mes traces/été ☀/"), "mes traces"},
		"macOS files":        {fromMac, "."},
		"gzipped files":      {capture().renamed(func(n string) string { return n + ".gz" }, gzipped), "."},
		"gzipped and plain":  {capture().with(fileSet{stream + ".gz": gzipped(capture()[stream])}), "."},
		"zstd files":         {capture().renamed(func(n string) string { return n + ".zst" }, zstdCompressed), "."},
		"tar":                {fileSet{"c.tar": fromMac.tarred(t)}, "c.tar"},
		"tar.gz":             {fileSet{"c.tgz": gzipped(fromMac.tarred(t))}, "c.tgz"},
		"xz files":           {capture().renamed(func(n string) string { return n + ".xz" }, xzCompressed), "."},
		"tar.xz":             {fileSet{"c.tar.xz": xzCompressed(fromMac.tarred(t))}, "c.tar.xz"},
		"tar.zst":            {fileSet{"c.tar.zst": zstdCompressed(fromMac.tarred(t))}, "c.tar.zst"},
		"zip":                {fileSet{"c.zip": fromMac.zipped(t)}, "c.zip"},
		"links in a tar":     {fileSet{"c.tar": linked}, "c.tar"},
		"names that climb":   {fileSet{"c.tar": capture().under("../../").tarred(t)}, "c.tar"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, temp := c.files.write(t), t.TempDir()
			t.Setenv("TMPDIR", temp)
			t.Run("read", func(t *testing.T) {
				assert.Equal(t, captured, read(t, att.Options{}, filepath.Join(dir, c.path)))
			})
			left, _ := os.ReadDir(temp)
			assert.Empty(t, left, "temporary files")
		})
	}
}

func TestSymbolicLinks(t *testing.T) {
	real, dir := capture().write(t), t.TempDir()
	for link, target := range map[string]string{"first": real, "again": real, "loop": dir, "dangling": "nowhere"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	assert.Equal(t, captured, read(t, att.Options{}, dir, real))

	dir = t.TempDir()
	for name := range capture() {
		require.NoError(t, os.Symlink(filepath.Join(real, name), filepath.Join(dir, name)))
	}
	assert.Equal(t, captured, read(t, att.Options{}, dir))
}

func TestStandardInput(t *testing.T) {
	assert.Equal(t, captured, read(t, att.Options{Stdin: bytes.NewReader(gzipped(capture().tarred(t)))}, "-"))

	code := filepath.Join(fileSet{"k.hsaco": object("k", "sv")}.write(t), "k.hsaco")
	options := att.Options{Stdin: bytes.NewReader(run("sv").Bytes()), Loads: []att.Load{{Path: code, Address: base}}}
	assert.Equal(t, digest{waves: []string{"1/0 k 3/3"}}, read(t, options, "-"))
}

func TestRenamedStream(t *testing.T) {
	for _, name := range []string{"mine.att", "mine.bin"} {
		dir := fileSet{name: marked(1, "sv"), "42_gfx942_code_object_id_1.out": object("k", "sv"), "notes.txt": []byte("nothing to see here")}.write(t)
		want := digest{waves: []string{"1/0 k 3/3"}}
		assert.Equal(t, want, read(t, att.Options{}, dir), name)
		assert.Equal(t, want, read(t, att.Options{}, filepath.Join(dir, name)), name)
	}
}

func severalProcesses(t *testing.T) string {
	return fileSet{
		"10_1_shader_engine_0_5.att": marked(1, "sv"), "10_1_shader_engine_10_5.att": marked(1, "sv"), "10_1_shader_engine_2_5.att": marked(1, "sv"),
		"10_2_shader_engine_0_6.att": marked(2, "v"), "11_1_shader_engine_0_5.att": marked(1, "vvw"),
		"10_gfx942_code_object_id_1.out": object("ten", "sv"), "10_gfx942_code_object_id_2.out": object("other_gpu", "v"),
		"11_gfx942_code_object_id_1.out": object("eleven", "vvw"), "10_gfx942_code_object_id_3.out": []byte("no wave touches this"),
	}.write(t)
}

func TestProcessesGPUsAndDispatchesStayApart(t *testing.T) {
	dir := severalProcesses(t)
	assert.Equal(t,
		digest{waves: []string{"5/0 ten 3/3", "5/2 ten 3/3", "5/10 ten 3/3", "6/0 other_gpu 2/2", "5/0 eleven 4/4"}},
		read(t, att.Options{}, dir))
	assert.Len(t, open(t, att.Options{}, dir).Dispatches(), 3)
}

func TestFilters(t *testing.T) {
	dir := severalProcesses(t)
	assert.Equal(t, []string{"5/2 ten 3/3"}, read(t, att.Options{Engines: []int{2}}, dir).waves)
	assert.Equal(t, []string{"6/0 other_gpu 2/2"}, read(t, att.Options{Dispatches: []int{6}}, dir).waves)
	assert.Equal(t, digest{waves: []string{"5/0 eleven 4/4"}}, read(t, att.Options{Kernel: regexp.MustCompile("^el")}, dir))
	assert.Equal(t, captured, read(t, att.Options{Kernel: regexp.MustCompile("_Z4gemm")}, capture().write(t)))
	assert.ErrorContains(t, failure(t, att.Options{Engines: []int{3}}, dir), "dispatches 5-6 and engines 0, 2, 10")
	assert.ErrorContains(t, failure(t, att.Options{Kernel: regexp.MustCompile("absent")}, dir), "eleven\n  other_gpu\n  ten")
}

func TestOneBadStreamCostsNoOther(t *testing.T) {
	future := encode.New(12)
	future.Header = encode.Fields{"version": 6}
	for want, bad := range map[string][]byte{
		"only zero bytes": make([]byte, 4096), "Git LFS pointer": []byte("version https://git-lfs.github.com/spec/v1\n"), "newer than": future.Bytes(),
		"is empty": nil, "cannot decompress": {0x1f, 0x8b, 1}, "not trace data": slices.Concat(marked(1, "s")[:8], bytes.Repeat([]byte{0xEA, 0x01}, 2048)),
	} {
		const name = "42_7_shader_engine_1_3.att"
		got := read(t, att.Options{}, capture().with(fileSet{name: bad}).write(t))
		assert.Equal(t, captured.waves, got.waves, want)
		assert.Regexp(t, "^[^\n]*"+name+": .*"+want+".*\n$", got.messages)
		assert.Regexp(t, name+": .*"+want, failure(t, att.Options{}, fileSet{name: bad}.write(t)), "alone, it is an error")
	}
}

func TestNothingToRead(t *testing.T) {
	assert.ErrorContains(t, failure(t, att.Options{}, fileSet{"notes.txt": []byte("hello, world")}.write(t)), "no thread trace is there")
	assert.ErrorContains(t, failure(t, att.Options{}, filepath.Join(t.TempDir(), "absent")), "absent: ")
}

func TestDamagedArchives(t *testing.T) {
	whole := capture().with(fileSet{"z": make([]byte, 1<<16)}).tarred(t)
	got := read(t, att.Options{Stdin: bytes.NewReader(whole[:len(whole)-8192])}, "-")
	assert.Equal(t, captured.waves, got.waves)
	assert.Contains(t, got.messages, "cannot unpack all of this archive")

	huge := fileSet{}.tarred(t, &tar.Header{Name: "x.att", Size: 1 << 40})
	assert.ErrorContains(t, failure(t, att.Options{Stdin: bytes.NewReader(huge)}, "-"), "more than 64 GiB")
}

func TestRocprofv2Names(t *testing.T) {
	dir := fileSet{
		"my_gemm_v2_se1.att": run("sv").Bytes(), "lib.so#offset=0&size=9.out": object("_Z4gemmv", "sv"),
		"my_gemm_v2_kernel.txt": []byte("my_gemm dispatch[9] GPU[1]: _Z4gemmv.kd\r\n\r\n0x7f0000000000 0x8000 12 lib.so#offset=0&size=9.out\r\n"),
	}.write(t)
	assert.Equal(t, digest{waves: []string{"2/1 gemm() 3/3"}}, read(t, att.Options{}, dir))

	require.NoError(t, os.Remove(filepath.Join(dir, "lib.so#offset=0&size=9.out")))
	got := read(t, att.Options{Kernel: regexp.MustCompile("gemm")}, dir)
	assert.Equal(t, []string{"2/1 12 / 0x1100 0/3"}, got.waves)
	assert.Equal(t, []record.DiagnosticKind{record.MissingCode}, got.kinds)
}

func TestRGPFile(t *testing.T) {
	s := encode.New(11)
	s.Launch(0, encode.Launch{Address: base})
	w := s.Start(100, record.Place{})
	w.Issue(110, record.CategoryVALU)
	w.End(120)
	hash := [2]uint64{1, 2}
	file := rgptest.Capture{
		Objects: [][]byte{rgptest.Shader(elftest.GFX1100, hash, 64, elftest.Pack(nil, uint32(0x7E000280), uint32(0xBFB00000)))},
		Loads:   []rgptest.Load{{Hash: hash, Address: base}},
		Streams: []rgptest.Stream{{SE: 0, Data: s.Bytes()}, {SE: 1, Data: s.Bytes()}},
	}.Bytes()
	want := digest{waves: []string{"1/0 _amdgpu_cs_main 2/2", "1/1 _amdgpu_cs_main 2/2"}}
	assert.Equal(t, want, read(t, att.Options{}, fileSet{"c.rgp": file}.write(t)))
	assert.Equal(t, want, read(t, att.Options{Stdin: bytes.NewReader(gzipped(file))}, "-"))

	got := read(t, att.Options{}, fileSet{"c.rgp": file[:len(file)-len(s.Bytes())-8]}.write(t))
	assert.Equal(t, want.waves[:1], got.waves)
	assert.Contains(t, got.kinds, record.Damaged)
}

func TestManifest(t *testing.T) {
	m := manifest.Manifest{
		Agents: []manifest.Agent{{Handle: 7, Name: "gfx942", Product: "a GPU", Counters: []manifest.Counter{{Name: "A", SIMDMask: 15}, {Name: "B", SIMDMask: 3}}}},
		Traces: []manifest.Trace{{
			Dispatch: 3, Agent: 7, CodeObjects: []uint64{1}, Dispatches: []manifest.Dispatch{{Kernel: "gemm()", Grid: [3]uint32{64, 1, 1}}},
			Streams: []manifest.Stream{{File: "42_7_shader_engine_0_3.att", Status: manifest.Full}},
		}},
		CodeObjects: []manifest.CodeObject{{ID: 1, File: "42_gfx942_code_object_id_1.out", LoadAddress: base, LoadSize: 1 << 16}},
	}
	var text bytes.Buffer
	require.NoError(t, manifest.Write(&text, &m))
	dir := capture().with(fileSet{"42_7_shader_engine_0_3.att": run("svw").Bytes(), manifest.FileName("42"): text.Bytes()}).write(t)
	got := read(t, att.Options{}, dir)
	assert.Equal(t, captured.waves, got.waves)
	assert.Equal(t, []record.DiagnosticKind{record.BufferFull}, got.kinds)
	d := open(t, att.Options{}, dir).Dispatches()[0]
	assert.Equal(t, "a GPU", d.GPU().Product)
	assert.Equal(t, []string{"A", "B:3"}, d.CounterNames)
	assert.Equal(t, []att.Launch{{Name: "gemm()", Grid: [3]uint32{64, 1, 1}}}, d.Launches)

	got = read(t, att.Options{}, capture().with(fileSet{manifest.FileName("42"): []byte("{")}).write(t))
	assert.Equal(t, captured.waves, got.waves)
	assert.Contains(t, got.messages, "decoded without it")
}

func TestStreamOpenGivesTheRawBytes(t *testing.T) {
	r, err := open(t, att.Options{}, fileSet{"x.att.gz": gzipped(marked(1, "s"))}.write(t)).Streams()[0].Open()
	require.NoError(t, err)
	defer r.Close()
	content, err := io.ReadAll(r)
	require.NoError(t, err)
	assert.Equal(t, marked(1, "s"), content)
}

func TestAgentInfoGivesTheClockOrADiagnostic(t *testing.T) {
	f := capture()
	f["42_agent_info.csv"] = []byte("Agent_Type,Name,Num_Xcc,Max_Engine_Clk_Fcompute\nGPU,gfx942,8,2100\n")
	gpu := open(t, att.Options{}, f.write(t)).Dispatches()[0].GPU()
	assert.Equal(t, []int{8, 2100}, []int{gpu.XCDs, gpu.MaxClockMHz})

	f["42_agent_info.csv"] = []byte("Agent_Type,Name\nGPU,\"gfx9")
	got := read(t, att.Options{}, f.write(t))
	assert.Equal(t, captured.waves, got.waves)
	assert.Regexp(t, `42_agent_info.csv: .*line 2.*copy the file again`, got.messages)
}
