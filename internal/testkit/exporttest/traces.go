// Package exporttest helps to test exports: it has synthetic traces, a trace's
// records in a form that can be compared, and the real programs that read our files.
package exporttest

import (
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/demo"
	"github.com/attkit/attkit/internal/markers"
	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

// Open opens a trace until the test ends.
func Open(t testing.TB, options att.Options, paths ...string) *att.Trace {
	t.Helper()
	trace, err := att.Open(t.Context(), paths, options)
	require.NoError(t, err)
	t.Cleanup(func() { trace.Close() })
	return trace
}

// Demo returns a folder with the synthetic trace of `attdecode demo`.
func Demo(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, demo.Save(dir, false))
	return dir
}

// AwkwardName is the kernel of [Eventful]. It would harm a careless reader.
const AwkwardName = "=cmd|\"a,b\"\x1b[31m\n<é>"

// Eventful returns a folder with a small synthetic gfx942 trace that has what no
// real capture has: markers, lost packets, a wave with no end, and an awkward name.
//
// On each of two engines, wave 0 runs from cycle 1000 to 3000, with a load at 1100
// and a wait for it until 1600. It is in the region "outer" from 1200 to 2400, in
// "inner" from 1200 to 1800, and passes the point "here" at 2000. Wave 1 begins at
// 4000 and never ends. A cycle takes 1 ns until cycle 2000, and then 2 ns. Engine 1
// starts 500 ns after engine 0.
func Eventful(t testing.TB) string {
	t.Helper()
	const (
		base, entry           = 0x7f00_0000_0000, 0x100
		load, wait, add, end  = 0xdc508000, 0xbf8c0f70, 0x02000301, 0xbf810000
		opens, closes, idBits = 2, 1, 2
	)
	code := elftest.Pack(nil, []uint32{load, 0x007f0000, wait, add, end})
	files := map[string][]byte{"synthetic_gfx942_code_object_id_1.out": elftest.Object{
		Mach:     elftest.GFX942,
		Sections: []elftest.Section{elftest.Text(entry, code), {Name: markers.Section, Data: []byte("F:1:outer@k.hip:3\nU:2:inner\nP:3:here\n")}},
		Symbols:  []elftest.Symbol{{Name: AwkwardName, Type: elf.STT_FUNC, Value: entry, Size: uint64(len(code))}},
	}.Bytes()}
	for se := range uint64(2) {
		s := encode.New(9)
		s.EnableMarkers(0)
		s.RealtimeFrequency(0, 100_000)
		s.Load(0, 1, base, 0x1000)
		s.Launch(500, encode.Launch{Address: base + entry, Workgroup: [3]uint32{64, 1, 1}})
		for _, sample := range [][2]uint64{{0, 0}, {2000, 200}, {6000, 1000}} {
			s.Realtime(int64(sample[0]), 1<<60+50*se+sample[1])
		}
		w := s.Start(1000, record.Place{})
		w.Issue(1100, record.CategoryFLAT)
		w.Issue(1600, record.CategoryImmed)
		w.Issue(1700, record.CategoryVALU)
		w.Issue(2800, record.CategoryMessage)
		w.Data(1200, 1<<idBits|opens)
		w.Data(1200, 2<<idBits|opens)
		w.Data(1800, closes)
		w.Data(2000, 3<<idBits)
		w.Data(2400, closes)
		w.End(3000)
		s.Start(1500, record.Place{CU: 2, SIMD: 1}).End(3500)
		s.Counters(2000, 0, 0, [4]uint64{1, 2, 3, 4})
		s.Start(4000, record.Place{Slot: 1}).Issue(4100, record.CategoryFLAT)
		s.LosePackets(5000)
		files[fmt.Sprintf("synthetic_7_shader_engine_%d_3.att", se)] = s.Bytes()
	}
	return Save(t, files)
}

// Save returns a new folder with files, whose names may have slashes.
func Save[T string | []byte](t testing.TB, files map[string]T) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
	}
	return dir
}

// Files returns all files under a folder, by their slash-separated names.
func Files(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	}))
	return files
}
