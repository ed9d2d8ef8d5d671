// Package rgptest writes synthetic RGP captures for tests.
package rgptest

import (
	"debug/elf"

	"github.com/attkit/attkit/internal/testkit/elftest"
)

// Capture describes an RGP file.
type Capture struct {
	Streams []Stream
	Objects [][]byte // ELF images, such as Shader makes
	Loads   []Load
	ASIC    *ASIC
}

// ASIC describes the GPU.
type ASIC struct {
	Name string
	// Level numbers the generation in the chunked form. RDF has Version instead.
	Level          uint32
	Version        [3]uint16
	VGPRs, Engines uint32
	RealtimeHz     uint64
}

// body returns a description that has the given values at their offsets.
func (a *ASIC) body(fields map[int]any) []byte {
	b := make([]byte, 752)
	for at, value := range fields {
		copy(b[at:], elftest.Pack(nil, value))
	}
	return b
}

// Stream is one shader engine's trace.
type Stream struct {
	SE, ComputeUnit int
	Data            []byte
	GPU             uint32 // RDF only
}

// Load is a load event for the object with a pipeline hash.
type Load struct {
	Hash    [2]uint64
	Address uint64
	Unload  bool
}

// Shader returns a relocatable PAL object with one compute shader, _amdgpu_cs_main,
// at address 0. mach is a constant of package elftest.
func Shader(mach uint32, hash [2]uint64, waveSize int, code []byte) []byte {
	type m = map[string]any
	stage := m{".entry_point": "_amdgpu_cs_main", ".wavefront_size": waveSize, ".vgpr_count": 12, ".sgpr_count": 108}
	return elftest.Object{
		Mach: mach, Relocatable: true,
		Sections: []elftest.Section{elftest.Text(0, code)},
		Symbols:  []elftest.Symbol{{Name: "_amdgpu_cs_main", Type: elf.STT_FUNC, Size: uint64(len(code))}},
		Metadata: m{"amdpal.pipelines": []m{{".hardware_stages": m{".cs": stage}, ".internal_pipeline_hash": hash}}},
	}.Bytes()
}

// Bytes returns the file in the chunked form: a chunk that readers must skip, the objects, the load events, then the streams.
func (c Capture) Bytes() []byte {
	file := elftest.Pack(nil, [14]uint32{0x50303042, 1, 6, 0, 56})
	chunk := func(kind uint32, body ...any) {
		b := elftest.Pack(nil, body...)
		file = elftest.Pack(file, []uint32{kind, 0, uint32(16 + len(b)), 0}, b)
	}
	chunk(7, make([]byte, 24))
	if a := c.ASIC; a != nil {
		chunk(0, a.body(map[int]any{32: a.VGPRs, 40: a.Engines, 52: uint32(16), 80: a.Level, 136: []byte(a.Name), 408: a.RealtimeHz}))
	}

	var records []byte
	for _, image := range c.Objects {
		padding := make([]byte, -len(image)&3)
		records = elftest.Pack(records, uint32(len(image)+len(padding)), image, padding)
	}
	chunk(9, []uint32{uint32(len(file)), 0, uint32(32 + len(records)), uint32(len(c.Objects))}, records)

	records = nil
	for _, l := range c.Loads {
		records = elftest.Pack(records, l.Unload, [7]byte{}, l.Address, l.Hash, uint64(0))
	}
	chunk(10, []uint32{uint32(len(file)), 0, 40, uint32(len(c.Loads))}, records)

	for _, s := range c.Streams {
		chunk(1, []uint32{uint32(s.SE), 11, 0x50001, uint32(s.ComputeUnit)})
		chunk(2, []uint32{uint32(len(file) + 24), uint32(len(s.Data))}, s.Data)
	}
	return file
}
