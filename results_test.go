package att_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/testkit/resultstest"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

func TestResultsFileDescribesStreams(t *testing.T) {
	const stream, code = "42_7_shader_engine_0_3.att", "42_gfx942_code_object_id_1.out"
	s := run("s")
	unmarked := s.Bytes()
	s.EnableMarkers(0)
	s.Load(0, 1, base, 1<<16)
	marked := s.Bytes()

	own := resultstest.Run{Agent: 7, Chip: "gfx942", Base: base, Symbol: "_Z4gemmv", Offset: entry, Dispatch: 3, Threads: 256}
	otherRun, otherKernel, otherSize := own, own, own
	otherRun.Agent, otherKernel.Offset, otherSize.Threads = 8, entry+0x1000, 64
	for name, c := range map[string]struct {
		files             fileSet
		described, launch bool
		kinds             []record.DiagnosticKind
	}{
		"database": {fileSet{"42_results.db": own.Database(t)}, true, true, nil},
		"JSON":     {fileSet{"42_results.json": own.JSON(t)}, true, true, nil},
		"markers":  {fileSet{"42_results.db": own.Database(t), stream: marked}, true, true, nil},
		"damaged database, sound JSON": {
			fileSet{"42_results.db": own.Database(t)[:700], "42_results.json": own.JSON(t)}, true, true, []record.DiagnosticKind{record.Unreadable},
		},
		"an earlier run's":             {fileSet{"42_results.db": otherRun.Database(t), stream: marked}, false, false, nil},
		"another process's":            {fileSet{"43_results.db": own.Database(t), stream: marked}, false, false, nil},
		"the number is another kernel": {fileSet{"42_results.db": otherKernel.Database(t)}, true, false, nil},
		"the number is another launch": {fileSet{"42_results.db": otherSize.Database(t)}, true, false, nil},
	} {
		dir := fileSet{stream: unmarked, code: object("_Z4gemmv", "s")}.with(c.files).write(t)
		got := read(t, att.Options{}, dir)
		assert.Equal(t, []string{"3/0 gemm() 2/2"}, got.waves, name)
		assert.Equal(t, c.kinds, got.kinds, name)
		d := open(t, att.Options{}, dir).Dispatches()[0]
		assert.Equal(t, c.described, d.GPU().ComputeUnits == resultstest.ComputeUnits, name)
		if assert.Equal(t, c.launch, len(d.Launches) == 1, name) && c.launch {
			assert.Equal(t, [3]uint32{10240, 1, 1}, d.Launches[0].Grid, name)
		}
	}

	got := read(t, att.Options{}, fileSet{stream: unmarked, "42_results.db": own.Database(t)}.write(t))
	assert.Contains(t, got.messages, "code object 1 is not among the inputs")
}

func TestHeaderNamesTheChip(t *testing.T) {
	for chip, want := range map[uint64]string{4: "", 5: "gfx942", 6: "gfx950"} {
		s := run("sv")
		s.Header = encode.Fields{"chip": chip}
		assert.Equal(t, want, open(t, att.Options{}, fileSet{streamName: s.Bytes()}.write(t)).Dispatches()[0].GPU().Chip)
	}
}

func xzCompressed(content []byte) []byte {
	var packed bytes.Buffer
	w, err := xz.NewWriter(&packed)
	if err == nil {
		_, err = w.Write(content)
		err = errors.Join(err, w.Close())
	}
	if err != nil {
		panic(err)
	}
	return packed.Bytes()
}

func TestOtherFilesAreNamed(t *testing.T) {
	run := resultstest.Run{Agent: 7}
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"42_results.db":       {run.Database(t), "it is a database"},
		"42_results.json.xz":  {xzCompressed(run.JSON(t)), "results.json"},
		"stats.csv":           {[]byte("\ufeff\"CodeObj\",\"Vaddr\"\r\n"), "totals for each instruction"},
		"42_kernel_stats.csv": {[]byte(`"Name","Calls"`), "kernel times"},
		"k.hsaco":             {object("k", "s"), "--code"},
		"c.7z":                {[]byte("7z\xbc\xaf\x27\x1c\x00\x04"), "unpack it"},
		"x.att.xz.xz":         {xzCompressed(xzCompressed(marked(1, "s"))), "compressed twice"},
	} {
		files := fileSet{name: c.content}
		dir := files.write(t)
		archive := filepath.Join(fileSet{"c.tar": files.tarred(t)}.write(t), "c.tar")
		for _, path := range []string{dir, filepath.Join(dir, name), archive} {
			err := failure(t, att.Options{}, path)
			require.ErrorContains(t, err, c.want, path)
			assert.ErrorContains(t, err, name)
			assert.NotContains(t, err.Error(), "not a thread trace")
		}
	}
	cut := fileSet{"c.tar.xz": xzCompressed(capture().tarred(t))[:40]}.write(t)
	assert.ErrorContains(t, failure(t, att.Options{}, filepath.Join(cut, "c.tar.xz")), "cannot decompress it")
	inner := fileSet{"inner.tar.xz": xzCompressed(capture().tarred(t))}
	assert.ErrorContains(t, failure(t, att.Options{}, inner.write(t)), "inner.tar.xz: it is an archive inside")
	assert.ErrorContains(t, failure(t, att.Options{}, filepath.Join(fileSet{"c.tar": inner.tarred(t)}.write(t), "c.tar")), "it is an archive inside")
}

func TestKernelFilterLeavesOutShaderData(t *testing.T) {
	s := run("s")
	s.EnableMarkers(0)
	s.Load(0, 1, base, 1<<16)
	s.Wave(record.Place{}).Data(200, 1) // after its wave's end
	s.Launch(240, encode.Launch{Address: base + 1<<20})
	other := s.Start(300, record.Place{})
	other.Data(320, 2)
	other.End(400)
	dir := capture().with(fileSet{"42_7_shader_engine_0_3.att": s.Bytes(), "42_gfx942_code_object_id_1.out": object("gemm", "s")}).write(t)
	var values []uint32
	require.NoError(t, open(t, att.Options{Kernel: regexp.MustCompile("gemm")}, dir).Walk(t.Context(), func(_ *att.Stream, b *record.Batch) error {
		for _, data := range b.ShaderData {
			values = append(values, data.Value)
		}
		return nil
	}))
	assert.Equal(t, []uint32{1}, values)
}
