package att_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/source/rgp"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/internal/testkit/rgptest"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

var shaderHash = [2]uint64{1, 2}

// shaderRun is a capture of one wave on a gfx1102, whose code object says gfx1100 as Mesa's do.
func shaderRun() rgptest.Capture {
	s := encode.New(11)
	s.Launch(0, encode.Launch{Address: base})
	w := s.Start(100, record.Place{})
	w.Issue(110, record.CategoryVALU)
	w.End(120)
	return rgptest.Capture{
		Objects: [][]byte{rgptest.Shader(elftest.GFX1100, shaderHash, 64, elftest.Pack(nil, uint32(0x7E000280), uint32(0xBFB00000)))},
		Loads:   []rgptest.Load{{Hash: shaderHash, Address: base}},
		Streams: []rgptest.Stream{{Data: s.Bytes()}},
		ASIC:    &rgptest.ASIC{Name: "NAVI33", Level: 12, Version: [3]uint16{11, 0, 2}, VGPRs: 1024, Engines: 2, RealtimeHz: 25e6},
	}
}

func compressedRDF(chunks []rgptest.Chunk) []byte {
	for i := range chunks {
		chunks[i].Compressed = true
	}
	return rgptest.RDF(chunks)
}

func TestRGPFilesNameTheirChipAndClock(t *testing.T) {
	c := shaderRun()
	for _, file := range [][]byte{c.Bytes(), rgptest.RDF(c.Chunks(shaderHash)), compressedRDF(c.Chunks(shaderHash))} {
		dir := fileSet{"c.rgp": file}.write(t)
		assert.Equal(t, digest{waves: []string{"1/0 _amdgpu_cs_main 2/2"}}, read(t, att.Options{}, dir))
		trace := open(t, att.Options{}, dir)
		assert.Equal(t, "gfx1102", trace.Dispatches()[0].GPU().Chip)
		assert.Equal(t, 2, trace.Dispatches()[0].GPU().ShaderEngines)
		require.NoError(t, trace.Walk(t.Context(), func(_ *att.Stream, b *record.Batch) error {
			assert.EqualValues(t, 25e6, b.Info.RealtimeHz)
			return nil
		}))
	}
}

func TestRGPFilesAreNumbered(t *testing.T) {
	files := fileSet{}
	for se, name := range []string{"b.rgp", "a.rgp", "a/z.rgp"} {
		c := shaderRun()
		c.Streams[0].SE = se // so that none is a copy
		files[name] = c.Bytes()
	}
	dir := files.write(t)
	assert.Len(t, read(t, att.Options{}, dir).waves, 3)
	chosen := open(t, att.Options{Dispatches: []int{3}}, dir).Streams()
	require.Len(t, chosen, 1)
	assert.Contains(t, chosen[0].Path, "b.rgp")
}

func TestGfx9RGPFileIsNamed(t *testing.T) {
	c := rgptest.Capture{
		Streams: []rgptest.Stream{{Data: run("svw").Bytes()[8:]}},
		ASIC:    &rgptest.ASIC{Name: "VEGA10", Level: 5, Version: [3]uint16{9}},
	}
	for _, file := range [][]byte{c.Bytes(), rgptest.RDF(c.Chunks())} {
		err := failure(t, att.Options{}, fileSet{"c.rgp": file}.write(t))
		require.ErrorContains(t, err, "RGP file is from a gfx9")
		assert.NotContains(t, err.Error(), "not a thread trace")
	}
	c.Streams[0].Data = run("svw").Bytes()
	assert.Len(t, read(t, att.Options{}, fileSet{"c.rgp": c.Bytes()}.write(t)).waves, 1, "with a header it can be read")
}

func TestRealStreamsReadAlikeInRDF(t *testing.T) {
	for _, path := range corpus.Glob(t, "*/*.rgp") {
		b, err := os.ReadFile(path)
		require.NoError(t, err)
		f, err := rgp.Read(bytes.NewReader(b), int64(len(b)))
		require.NoError(t, err)
		c := rgptest.Capture{Objects: [][]byte{f.Objects[0].Image}, Loads: []rgptest.Load{{Hash: shaderHash, Address: f.Objects[0].Addresses[0]}}}
		for _, s := range f.Streams {
			c.Streams = append(c.Streams, rgptest.Stream{SE: s.SE, Data: b[s.Offset:][:s.Size]})
		}
		want, got := read(t, att.Options{}, path), read(t, att.Options{}, fileSet{"c.rgp": compressedRDF(c.Chunks(shaderHash))}.write(t))
		require.NotEmpty(t, want.waves)
		assert.Equal(t, want.waves, got.waves, path)
		assert.Equal(t, want.kinds, got.kinds, path)
	}
}
