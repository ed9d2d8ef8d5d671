package rgp_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/source/rgp"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/internal/testkit/rgptest"
)

var sample = rgptest.Capture{
	Streams: []rgptest.Stream{{SE: 0, ComputeUnit: 3, Data: []byte("first stream")}, {SE: 5, Data: []byte("second stream")}},
	Objects: [][]byte{
		rgptest.Shader(elftest.GFX1100, [2]uint64{1, 1 << 63}, 64, make([]byte, 8)),
		rgptest.Shader(elftest.GFX1100, [2]uint64{1, 2}, 32, make([]byte, 16)),
		[]byte("junk"),
	},
	Loads: []rgptest.Load{
		{Hash: [2]uint64{1, 2}, Address: 0x2000},
		{Hash: [2]uint64{1, 2}, Address: 0x9000, Unload: true},
		{Hash: [2]uint64{1, 1 << 63}, Address: 0x1000},
		{Hash: [2]uint64{1, 2}, Address: 0x3000},
		{Hash: [2]uint64{1, 2}, Address: 0x2000},
		{Hash: [2]uint64{7, 7}, Address: 0x7000},
	},
}

func read(b []byte) (*rgp.File, error) { return rgp.Read(bytes.NewReader(b), int64(len(b))) }

func TestRead(t *testing.T) {
	b := sample.Bytes()
	require.True(t, rgp.Is(b))
	f, err := read(b)
	require.NoError(t, err)
	require.Len(t, f.Streams, 2)
	for i, s := range f.Streams {
		assert.Equal(t, sample.Streams[i], rgptest.Stream{SE: s.SE, ComputeUnit: s.ComputeUnit, Data: b[s.Offset:][:s.Size]})
	}
	require.Len(t, f.Objects, 3)
	for i, want := range [][]uint64{{0x1000}, {0x2000, 0x3000}, nil} {
		assert.EqualValues(t, i+1, f.Objects[i].ID)
		assert.Equal(t, want, f.Objects[i].Addresses)
		assert.True(t, bytes.HasPrefix(f.Objects[i].Image, sample.Objects[i]))
	}
}

func TestCutFileKeepsWhatIsSound(t *testing.T) {
	b := sample.Bytes()
	whole, err := read(b)
	require.NoError(t, err)
	first, last := whole.Streams[0], whole.Streams[1]
	for n := first.Offset + first.Size + 1; n < int64(len(b)); n++ {
		f, err := read(b[:n])
		require.ErrorContains(t, err, "cut off", "at %d", n)
		assert.Equal(t, whole.Objects, f.Objects)
		want := []rgp.Stream{first}
		if n >= last.Offset {
			want = append(want, rgp.Stream{SE: 5, Offset: last.Offset, Size: n - last.Offset, Cut: true})
		}
		assert.Equal(t, want, f.Streams)
	}
}

func TestDamagedChunkCostsOnlyItself(t *testing.T) {
	b := sample.Bytes()
	b[bytes.Index(b, []byte("first stream"))-1] = 0x7f
	f, err := read(b)
	require.ErrorContains(t, err, "shader engine 0 lies outside")
	require.Len(t, f.Streams, 1)
	assert.Equal(t, 5, f.Streams[0].SE)
}

func TestOtherFiles(t *testing.T) {
	assert.False(t, rgp.Is([]byte("B0")))
	_, err := read(make([]byte, 100))
	assert.ErrorContains(t, err, "not an RGP file")
}

func TestRealCaptures(t *testing.T) {
	for _, path := range corpus.Glob(t, "*/*.rgp") {
		b, err := os.ReadFile(path)
		require.NoError(t, err)
		f, err := read(b)
		require.NoError(t, err, path)
		require.Len(t, f.Streams, 6)
		for se, s := range f.Streams {
			assert.Equal(t, se, s.SE)
		}
		assert.Equal(t, []rgp.ASIC{{Name: "NAVI31", Major: 11, VGPRs: 1536, ShaderEngines: 6, WavesPerSIMD: 16, RealtimeHz: 100e6}}, f.ASICs)
		require.Len(t, f.Objects, 1)
		assert.Equal(t, []uint64{0x8000_0000_0000}, f.Objects[0].Addresses)
	}
}
