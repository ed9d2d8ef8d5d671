package rgp_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/source/rgp"
	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/internal/testkit/rgptest"
)

// The first two differ from the hashes in the objects' metadata, which RDF does not go by.
func sampleChunks() []rgptest.Chunk {
	return sample.Chunks([2]uint64{1, 2}, [2]uint64{7, 7}, [2]uint64{9, 9})
}

func TestRDF(t *testing.T) {
	for _, compressed := range []bool{false, true} {
		chunks := sampleChunks()
		for i := range chunks {
			chunks[i].Compressed = compressed
		}
		b := rgptest.RDF(chunks)
		require.True(t, rgp.Is(b))
		f, err := read(b)
		require.NoError(t, err)
		require.Len(t, f.Streams, 2)
		for i, s := range f.Streams {
			want := sample.Streams[i]
			assert.Equal(t, [2]int{want.SE, want.ComputeUnit}, [2]int{s.SE, s.ComputeUnit})
			if compressed {
				assert.EqualValues(t, len(want.Data), s.Unpacked)
			} else {
				assert.Equal(t, want.Data, b[s.Offset:][:s.Size])
			}
		}
		assert.Equal(t, []rgp.Object{
			{ID: 1, Image: sample.Objects[0], Addresses: []uint64{0x2000, 0x3000}},
			{ID: 2, Image: sample.Objects[1], Addresses: []uint64{0x7000}},
			{ID: 3, Image: sample.Objects[2]},
		}, f.Objects)
	}
}

func TestHIPObjectsArePlacedOnlyAtAPage(t *testing.T) {
	image := elftest.Object{Mach: elftest.GFX1100, Sections: []elftest.Section{elftest.Text(0x1100, make([]byte, 8))}}.Bytes()
	f, err := read(rgptest.RDF(rgptest.Capture{
		Objects: [][]byte{image, image},
		Loads: []rgptest.Load{
			{Hash: [2]uint64{1}, Address: 0x5000}, {Hash: [2]uint64{1}, Address: 0x5000},
			{Hash: [2]uint64{2}, Address: 0x9000}, {Hash: [2]uint64{2}, Address: 0x9100},
		},
	}.Chunks([2]uint64{1}, [2]uint64{2})))
	require.NoError(t, err)
	assert.Equal(t, []uint64{0x5000}, f.Objects[0].Addresses)
	assert.Empty(t, f.Objects[1].Addresses)
}

func TestBadRDFChunkCostsOnlyItself(t *testing.T) {
	chunks := sampleChunks()
	chunks[1].Compressed, chunks[4].Compressed = true, true
	whole := rgptest.RDF(chunks)
	const stream, object = 1, 4
	for want, edit := range map[string]struct {
		chunk, field int
		value        int64
	}{
		"compression 2":               {stream, 16, 5<<32 | 2},
		"version 6":                   {stream, 16, 6 << 32},
		"header lies outside":         {stream, 24, -1},
		"header has only 8 bytes":     {stream, 32, 8},
		"data lies outside":           {stream, 40, 1<<63 - 1},
		"limit of 16 GiB":             {stream, 56, 17 << 30},
		"claims to unpack to -1":      {stream, 56, -1},
		"512 MiB of code":             {object, 56, 1 << 30},
		"more than the 10 bytes":      {object, 56, 10},
		"and the index gives 1000000": {object, 56, 1_000_000},
	} {
		b := slices.Clone(whole)
		binary.LittleEndian.PutUint64(b[len(b)-64*(len(chunks)-edit.chunk)+edit.field:], uint64(edit.value))
		f, err := read(b)
		require.ErrorContains(t, err, want)
		assert.Equal(t, 4, len(f.Streams)+len(f.Objects), want)
	}
}

func TestRDFIndex(t *testing.T) {
	b := rgptest.RDF(sampleChunks())
	for n := 8; n < len(b); n++ {
		_, err := read(b[:n])
		require.ErrorContains(t, err, "cut off", "at %d", n)
	}
	f, _ := read(b[:len(b)-1])
	assert.Len(t, f.Streams, 2, "the whole entries still count")

	repeated := slices.Concat(b, slices.Repeat(b[len(b)-2*64:][:64], 1000))
	binary.LittleEndian.PutUint64(repeated[24:], binary.LittleEndian.Uint64(b[24:])+64*1000)
	_, err := read(repeated)
	require.ErrorContains(t, err, "overlaps")

	b[8] = 4
	_, err = read(b)
	assert.ErrorContains(t, err, "version 4")
}

func TestChip(t *testing.T) {
	for _, c := range []struct {
		asic  rgp.ASIC
		chip  string
		exact bool
	}{
		{rgp.ASIC{Name: "NAVI33", Major: 11, VGPRs: 1024}, "gfx1102", true},
		{rgp.ASIC{Name: "GFX1151", Major: 11, Minor: 5, VGPRs: 1536}, "gfx1151", true},
		{rgp.ASIC{Name: "Radeon 780M", Major: 11, Stepping: 3, VGPRs: 1024}, "gfx1103", true},
		{rgp.ASIC{Name: "Radeon RX 7600", Major: 11, VGPRs: 1024}, "gfx1102", false},
		{rgp.ASIC{Name: "Radeon 8060S", Major: 11, Minor: 5, VGPRs: 1536}, "gfx1151", false},
		{rgp.ASIC{Major: 12, VGPRs: 64}, "", false},
		{rgp.ASIC{}, "", false},
	} {
		chip, exact := c.asic.Chip()
		assert.Equal(t, c.chip, chip, c.asic)
		assert.Equal(t, c.exact, exact, c.asic)
	}
}
