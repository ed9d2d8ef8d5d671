package contract

import (
	"bytes"
	"debug/elf"
	"testing"

	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

// inputs are synthetic traces that between them fill every list of every result.
type inputs struct{ demo, tuned, eventful, nested string }

func newInputs(t *testing.T) inputs {
	in := inputs{demo: t.TempDir(), tuned: t.TempDir(), eventful: exporttest.Eventful(t), nested: nestedLoops(t, "first", "second")}
	attdecode(t, "demo", "-o", in.demo)
	attdecode(t, "demo", "--tuned", "-o", in.tuned)
	return in
}

// nestedLoops returns a trace of some kernels, each with one loop inside another.
func nestedLoops(t *testing.T, names ...string) string {
	const (
		base, spacing                  = 0x7f00_0000_0000, 0x100
		add, backOne, backThree, end   = 0x02000301, 0xbf85fffe, 0xbf85fffc, 0xbf810000
		valu, taken, notTaken, message = record.CategoryVALU, record.CategoryJump, record.CategoryNext, record.CategoryMessage
	)
	code := elftest.Pack(nil, []uint32{add, add, backOne, backThree, end})
	size := uint64(len(code))
	text := bytes.Repeat(append(code, make([]byte, spacing-size)...), len(names))
	object := elftest.Object{Mach: elftest.GFX942, Sections: []elftest.Section{elftest.Text(spacing, text)}}

	s, time := encode.New(9), int64(0)
	s.EnableMarkers(0)
	s.Load(0, 1, base, 0x1000)
	for i, name := range names {
		entry := spacing * uint64(1+i)
		object.Symbols = append(object.Symbols, elftest.Symbol{Name: name, Type: elf.STT_FUNC, Value: entry, Size: size})
		s.Launch(time, encode.Launch{Address: base + entry, Workgroup: [3]uint32{64, 1, 1}})
		w := s.Start(time, record.Place{})
		for _, category := range []record.Category{
			valu, valu, taken, valu, notTaken, taken,
			valu, valu, taken, valu, notTaken, notTaken, message,
		} {
			time += 20
			w.Issue(time, category)
		}
		time += 20
		w.End(time)
	}
	return exporttest.Save(t, map[string][]byte{
		"synthetic_gfx942_code_object_id_1.out": object.Bytes(), "synthetic_1_shader_engine_0_1.att": s.Bytes(),
	})
}

// radeonTokens returns a gfx12 stream, whose tokens have other fields than those of gfx9.
func radeonTokens(t *testing.T) string {
	s := encode.New(12)
	s.Launch(0, encode.Launch{Address: 0x100})
	s.Realtime(0, 1)
	w := s.Start(100, record.Place{})
	w.Ready(110)
	w.Issue(120, record.CategoryVALU)
	w.JumpTo(130, 0x200)
	w.Data(140, 1)
	w.End(200)
	return exporttest.Save(t, map[string][]byte{"synthetic_1_shader_engine_0_1.att": s.Bytes()})
}
