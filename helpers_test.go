package att_test

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/demo"
	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

// A fileSet maps slash-separated names to contents.
type fileSet map[string][]byte

func (f fileSet) write(t testing.TB) string {
	dir := t.TempDir()
	for name, content := range f {
		path := filepath.Join(dir, filepath.FromSlash(name))
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, content, 0o666))
	}
	return dir
}

func open(t testing.TB, options att.Options, paths ...string) *att.Trace {
	t.Helper()
	trace, err := att.Open(t.Context(), paths, options)
	require.NoError(t, err)
	t.Cleanup(func() { trace.Close() })
	return trace
}

// A digest has a line "dispatch/se kernel stitched/instructions" for each wave.
type digest struct {
	waves    []string
	kinds    []record.DiagnosticKind
	messages string
}

func read(t testing.TB, options att.Options, paths ...string) (d digest) {
	t.Helper()
	trace := open(t, options, paths...)
	counts := map[int][2]int{}
	require.NoError(t, trace.Walk(t.Context(), func(s *att.Stream, b *record.Batch) error {
		for _, w := range b.Waves {
			n := counts[w.ID]
			for _, inst := range w.Instructions {
				n[0], n[1] = n[0]+min(1, int(inst.Code)), n[1]+1
			}
			if counts[w.ID] = n; w.Last {
				d.waves = append(d.waves, fmt.Sprintf("%d/%d %s %d/%d", s.Dispatch.ID, s.SE, s.Dispatch.KernelName(b.Kernels[w.Kernel]), n[0], n[1]))
				delete(counts, w.ID)
			}
		}
		return nil
	}))
	for _, diagnostic := range trace.Diagnostics() {
		d.kinds = append(d.kinds, diagnostic.Kind)
		d.messages += diagnostic.Path + ": " + diagnostic.Message + "\n"
	}
	return d
}

// failure returns the error that opening or reading some paths ends in.
func failure(t testing.TB, options att.Options, paths ...string) error {
	trace, err := att.Open(t.Context(), paths, options)
	if err != nil {
		return err
	}
	defer trace.Close()
	return trace.Walk(t.Context(), func(*att.Stream, *record.Batch) error { return nil })
}

const (
	base  = 0x7f00_0000_0000
	entry = 0x1100
)

// object returns a gfx942 code object with one kernel, spelt with a letter for
// each instruction: s is scalar, v vector and w a wait. s_endpgm follows.
func object(symbol, code string) []byte {
	words := map[rune]uint32{'s': 0xBE800080, 'v': 0x7E000280, 'w': 0xBF8C0000, '.': 0xBF810000}
	var text []byte
	for _, letter := range code + "." {
		text = elftest.Pack(text, words[letter])
	}
	const descriptorAt = 0x400
	descriptor := elftest.Pack(make([]byte, 16), int64(entry-descriptorAt), [40]byte{})
	return elftest.Object{
		Mach:     elftest.GFX942,
		Sections: []elftest.Section{elftest.Text(entry, text), {Name: ".rodata", Flags: elf.SHF_ALLOC, Address: descriptorAt, Data: descriptor}},
		Symbols: []elftest.Symbol{
			{Name: symbol, Type: elf.STT_FUNC, Value: entry, Size: uint64(len(text))},
			{Name: symbol + ".kd", Type: elf.STT_OBJECT, Section: 1, Value: descriptorAt, Size: 64},
		},
	}.Bytes()
}

// run returns a gfx9 stream, without markers, in which one wave runs some code.
func run(code string) *encode.Stream {
	s := encode.New(9)
	s.Launch(40, encode.Launch{Address: base + entry, Workgroup: [3]uint32{256, 1, 1}})
	w, time := s.Start(100, record.Place{}), int64(120)
	for _, letter := range code + "." {
		w.Issue(time, []record.Category{record.CategorySALU, record.CategoryVALU, record.CategoryImmed, record.CategoryMessage}[strings.IndexRune("svw.", letter)])
		time += 8
	}
	w.End(time)
	return s
}

// marked is run with markers that name the code object.
func marked(id uint64, code string) []byte {
	s := run(code)
	s.EnableMarkers(0)
	s.Load(0, id, base, 1<<16)
	return s.Bytes()
}

// capture is the smallest whole capture, and captured its digest.
func capture() fileSet {
	return fileSet{"42_7_shader_engine_0_3.att": marked(1, "svw"), "42_gfx942_code_object_id_1.out": object("_Z4gemmv", "svw")}
}

var captured = digest{waves: []string{"3/0 gemm() 4/4"}}

var demoFiles = sync.OnceValue(func() fileSet {
	f, err := demo.Files(false)
	if err != nil {
		panic(err)
	}
	return f
})
