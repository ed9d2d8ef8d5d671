package manifest

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sample() *Manifest {
	return &Manifest{
		Version:     Version,
		Rank:        new(0),
		Agents:      []Agent{{Handle: 257, Name: "gfx942", Counters: []Counter{{"SQ_BUSY_CU_CYCLES", 13, 15}}}},
		CodeObjects: []CodeObject{{ID: 3, Agent: 257, File: "7_gfx942_code_object_id_3.out", LoadAddress: 1<<63 + 1}},
		Traces: []Trace{{
			Dispatch: 9, Agent: 257, CodeObjects: []uint64{3},
			Dispatches: []Dispatch{{ID: 9, Kernel: "gemm<float>(float*)", Grid: [3]uint32{1024, 1, 1}, Arguments: "\x00\xff\x80"}},
			Streams:    []Stream{{Engine: 2, File: "7_257_shader_engine_2_9.att", Status: Full}},
		}},
	}
}

func encode(t testing.TB, m *Manifest) []byte {
	var out bytes.Buffer
	require.NoError(t, Write(&out, m))
	return out.Bytes()
}

func TestRoundTripWithByteOrderMark(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName("7"))
	require.NoError(t, os.WriteFile(path, append([]byte("\ufeff"), encode(t, sample())...), 0o644))
	got, err := ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, sample(), got)
	assert.True(t, IsFileName(path))
	assert.False(t, IsFileName("7_results.json"))
}

func TestLookups(t *testing.T) {
	m := sample()
	trace, stream := m.Stream("7_257_shader_engine_2_9.att")
	assert.Equal(t, Full, stream.Status)
	assert.Equal(t, "gfx942", m.Agent(trace.Agent).Name)
	assert.Equal(t, uint64(257), m.CodeObject(3).Agent)
	trace, _ = m.Stream("other.att")
	assert.Nil(t, trace)
	assert.Nil(t, m.Agent(1))
	assert.Nil(t, m.CodeObject(1))
}

func TestBadInput(t *testing.T) {
	for input, want := range map[string]string{
		``:   "damaged manifest",
		`{}`: "no format version",
		`{"version":1,"traces":[{"dispatches":[{"arguments":"0g"}]}]}`: "damaged manifest",
		`{"version":1,"agents":7}`:                                     "damaged manifest",
		`{"version":2,"agents":"layout"}`:                              "format version 2, and this build reads up to 1: update attkit",
		`{"version":1,"code_objects":[{"file":"../a"}]}`:               "not a plain file name",
		`{"version":1,"traces":[{"streams":[{"file":".."}]}]}`:         "not a plain file name",
	} {
		_, err := Read(strings.NewReader(input))
		assert.ErrorContains(t, err, want, input)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(encode(f, sample()))
	f.Add([]byte(`{"version":2}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		again, err := Read(bytes.NewReader(encode(t, m)))
		require.NoError(t, err)
		assert.Equal(t, m, again)
	})
}
