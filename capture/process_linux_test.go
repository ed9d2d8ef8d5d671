package capture

import (
	"bytes"
	"encoding/binary"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/capture/internal/wire"
	"github.com/attkit/attkit/internal/manifest"
)

// recordedPeer plays back what a tool sent.
type recordedPeer struct{ io.Reader }

func (recordedPeer) Write(data []byte) (int, error)       { return len(data), nil }
func (recordedPeer) Close() error                         { return nil }
func (recordedPeer) CloseRead() error                     { return nil }
func (recordedPeer) writeWithFile([]byte, *os.File) error { return nil }

func describe(subject, handle uint64, numbers map[uint64]uint64) []byte {
	var data []byte
	for _, id := range attributes[subject] {
		data = append(binary.LittleEndian.AppendUint64(data, numbers[id]), make([]byte, wire.ValueSize-8)...)
	}
	return wire.Encode(wire.Values, []uint64{subject, handle}, data)
}

const testGPU = 20

var (
	pool       = describe(wire.SubjectPool, 30, map[uint64]uint64{poolAllocatable: 1})
	upToStream = slices.Concat(
		wire.Encode(wire.Hello, []uint64{wire.Version, 7, 3, 2, 1016, 2, 584, 4}, []byte("runtime")),
		describe(wire.SubjectAgent, 10, nil), pool,
		describe(wire.SubjectAgent, testGPU, map[uint64]uint64{
			agentDevice: 1, agentEngines: 2, agentCUs: 20, agentArrays: 1, agentName: binary.LittleEndian.Uint64([]byte("gfx942\x00\x00")),
		}), pool,
		wire.Encode(wire.CodeObject, []uint64{1, testGPU, 0x1000, 0x100, 0}, []byte("image")),
		wire.Encode(wire.Kernels, []uint64{1}, []byte("a.kd\x00b.kd\x00")),
		wire.Encode(wire.Plan, []uint64{testGPU}, nil),
		wire.Encode(wire.Lock, []uint64{testGPU, 2, 0, 0}, nil),
		wire.Encode(wire.Dispatch, []uint64{testGPU, 1, 2, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 1}, nil),
	)
	streams = slices.Concat(
		wire.Encode(wire.Stream, []uint64{testGPU, 0}, []byte("header, first engine")),
		wire.Encode(wire.Stream, []uint64{testGPU, 1}, []byte("header, second engine")),
	)
)

func end(status uint64) []byte {
	return wire.Encode(wire.End, []uint64{testGPU, wire.Complete, status}, []byte("an unknown layout"))
}

// play serves a recorded tool, and returns the result and the folder's files.
func play(t *testing.T, sent []byte) (*Result, []string) {
	root := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(root, "tmp"), 0o700))
	s := &Session{
		options: DefaultOptions(), log: slog.New(slog.DiscardHandler), cmd: exec.Command("app"),
		machine: newMachine([]string{"ATTCAPTURE_SYSROOT=" + root}), workspace: &workspace{dir: root},
	}
	s.options.Folder, s.options.Aqlprofile, s.options.EngineMask = filepath.Join(root, "out"), "aqlprofile", 3
	p := newProcess(s, recordedPeer{bytes.NewReader(sent)})
	s.processes = append(s.processes, p)
	p.serve()
	files, err := filepath.Glob(filepath.Join(root, "out", "*"))
	require.NoError(t, err)
	return s.result(), files
}

func TestAStreamThatIsCutOffLeavesNoFile(t *testing.T) {
	result, files := play(t, slices.Concat(upToStream, streams[:len(streams)-1]))
	require.Len(t, result.Traces, 1)
	assert.Equal(t, []string{"b"}, result.Traces[0].Kernels)
	assert.Len(t, result.Traces[0].Streams, 1, "the whole one is kept")
	assert.Len(t, files, 3, "with the code object and the manifest")
	assert.Contains(t, result.Problems[0].Cause, "lost or incomplete")
}

func TestAStatusThatNoEngineAccountsForAppliesToAll(t *testing.T) {
	for status, want := range map[uint64]string{0: "ok", statusFull: "full", statusFault: "fault"} {
		result, _ := play(t, slices.Concat(upToStream, streams, end(status)))
		for _, stream := range result.Traces[0].Streams {
			assert.Equal(t, want, stream.Status)
		}
	}
}

// Whatever arrives on the socket, the user gets a trace or a reason, and every
// file is whole and listed in a manifest that can be read.
func FuzzProcess(f *testing.F) {
	f.Add(slices.Concat(upToStream, streams, end(0)))
	f.Add(slices.Concat(upToStream, wire.Encode(wire.Note, []uint64{wire.NoteStuck, testGPU, 2}, nil)))
	f.Add(streams)
	f.Fuzz(func(t *testing.T, sent []byte) {
		result, files := play(t, sent)
		if len(result.Traces) == 0 {
			assert.NotEmpty(t, result.Problems)
			assert.Empty(t, files)
			return
		}
		i := slices.IndexFunc(files, manifest.IsFileName)
		require.GreaterOrEqual(t, i, 0)
		m, err := manifest.ReadFile(files[i])
		require.NoError(t, err)
		listed := 1 + len(m.CodeObjects)
		for _, trace := range result.Traces {
			for _, stream := range trace.Streams {
				info, err := os.Stat(stream.Path)
				require.NoError(t, err)
				assert.EqualValues(t, stream.Bytes, info.Size())
				listed++
			}
		}
		assert.Len(t, files, listed)
	})
}
