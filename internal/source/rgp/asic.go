package rgp

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/attkit/attkit/internal/gpu"
)

// maxASICs bounds the GPUs that one file describes.
const maxASICs = 64

// An ASIC is the driver's description of a GPU. Zero fields are unknown.
type ASIC struct {
	GPU uint32
	// Name is a code name such as "NAVI31" from Mesa, and a product's name from AMD's drivers.
	Name string
	// Major, Minor and Stepping are the digits of a name such as gfx1102. Some writers leave Stepping 0.
	Major, Minor, Stepping int
	// VGPRs is a SIMD's register file, per lane of a 32-lane wave.
	VGPRs                       int
	ShaderEngines, WavesPerSIMD int
	RealtimeHz                  uint64
}

// An asicLayout has the offsets of an ASIC's fields in a chunk's body.
type asicLayout struct {
	size, vgprs, engines, waves, name, realtime int64
	identify                                    func(*ASIC, []byte)
}

const asicNameSize = 256

var (
	chunkedASIC = asicLayout{
		size: 416, vgprs: 32, engines: 40, waves: 52, name: 136, realtime: 408,
		identify: func(a *ASIC, b []byte) {
			version := levels[le.Uint32(b[80:])]
			a.Major, a.Minor = version[0], version[1]
		},
	}
	rdfASIC = asicLayout{
		size: 416, vgprs: 56, engines: 64, waves: 76, name: 160, realtime: 24,
		identify: func(a *ASIC, b []byte) {
			a.GPU = le.Uint32(b)
			a.Major, a.Minor, a.Stepping = int(le.Uint16(b[104:])), int(le.Uint16(b[106:])), int(le.Uint16(b[108:]))
		},
	}
)

// levels gives the major and minor version for the chunked form's number of a generation.
var levels = map[uint32][2]int{
	1: {6, 0}, 2: {7, 0}, 3: {8, 0}, 4: {8, 1}, 5: {9, 0}, 7: {10, 1}, 9: {10, 3}, 12: {11, 0}, 13: {11, 5}, 16: {12, 0},
}

func (p *parser) readASIC(body *io.SectionReader, layout asicLayout) error {
	b, err := readAt(body, 0, layout.size)
	if err != nil {
		return fmt.Errorf("its description of the GPU has only %d bytes", body.Size())
	}
	if len(p.file.ASICs) == maxASICs {
		return fmt.Errorf("it describes more than %d GPUs", maxASICs)
	}
	// upTo takes a figure that no GPU has for unknown.
	upTo := func(at int64, limit uint32) int {
		if n := le.Uint32(b[at:]); n <= limit {
			return int(n)
		}
		return 0
	}
	name, _, _ := bytes.Cut(b[layout.name:][:asicNameSize], []byte{0})
	a := ASIC{
		Name:  strings.Join(strings.FieldsFunc(strings.ToValidUTF8(string(name), " "), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "),
		VGPRs: upTo(layout.vgprs, 1<<14), ShaderEngines: upTo(layout.engines, maxEngines), WavesPerSIMD: upTo(layout.waves, 32),
	}
	if hz := le.Uint64(b[layout.realtime:]); 1e6 <= hz && hz <= 1e10 {
		a.RealtimeHz = hz
	}
	layout.identify(&a, b)
	p.file.ASICs = append(p.file.ASICs, a)
	p.file.BeforeGfx10 = p.file.BeforeGfx10 || 0 < a.Major && a.Major < 10
	return nil
}

// ASIC returns the description of a GPU, or the zero value.
func (f *File) ASIC(id uint32) ASIC {
	for _, a := range f.ASICs {
		if a.GPU == id || len(f.ASICs) == 1 {
			return a
		}
	}
	return ASIC{}
}

// codeNames are Mesa's names for chips. It calls the others by their gfx number.
var codeNames = map[string]string{
	"navi21": "gfx1030", "sienna_cichlid": "gfx1030", "navi22": "gfx1031", "navy_flounder": "gfx1031",
	"navi23": "gfx1032", "dimgrey_cavefish": "gfx1032", "vangogh": "gfx1033", "navi24": "gfx1034", "beige_goby": "gfx1034",
	"rembrandt": "gfx1035", "yellow_carp": "gfx1035", "raphael_mendocino": "gfx1036",
	"navi31": "gfx1100", "navi32": "gfx1101", "navi33": "gfx1102",
	"phoenix": "gfx1103", "phoenix2": "gfx1103", "gfx1103_r1": "gfx1103", "gfx1103_r2": "gfx1103",
	"strix1": "gfx1150", "strix_halo": "gfx1151", "krackan1": "gfx1152", "navi44": "gfx1200", "navi48": "gfx1201",
}

// namedChip returns the chip that Name stands for, or "" if it is a product's name.
func (a ASIC) namedChip() string {
	name := strings.ToLower(a.Name)
	if chip, ok := codeNames[name]; ok {
		return chip
	}
	if gpu.Named(name) != nil {
		return name
	}
	return ""
}

// Chip returns a name such as "gfx1102", or "". The code objects cannot tell it,
// since Mesa's name only a generation. If the version is at odds with the size of the
// register file, Chip gives the generation's first chip of that size, and exact is false.
func (a ASIC) Chip() (name string, exact bool) {
	if name := a.namedChip(); name != "" {
		return name, true
	}
	for i, stepping := range []int{a.Stepping, 0, 1, 2, 3, 4, 5, 6} {
		name := fmt.Sprintf("gfx%d%d%x", a.Major, a.Minor, stepping)
		if chip := gpu.Named(name); chip != nil && (a.VGPRs == 0 || !chip.HasWGP || a.VGPRs == chip.VGPRsFor(32)) {
			return name, i == 0
		}
	}
	return "", false
}
