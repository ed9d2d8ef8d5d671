// Package encoding says how AMD GPU instructions are told apart: which format
// a word has, and where that format keeps its opcode. The decoder, the table
// generator and the tests share it.
package encoding

import "slices"

// Format is one of the instruction layouts of AMD's manuals.
type Format uint8

// The formats. Later generations renamed some; they keep their first name here.
const (
	None Format = iota
	SOP1
	SOP2
	SOPC
	SOPK
	SOPP
	SMEM
	VOP1
	VOP2
	VOPC
	VOP3
	VOP3P
	VOP3PX   // gfx950, gfx1250: a scale word pair and a matrix instruction, as one
	VOP3PX16 // gfx1250: the same with scales for blocks of 16
	VOPD     // a dual instruction, by the opcode of its first half
	VOPDY    // the same, by the opcode of its second half
	VOPD3    // gfx1250: a dual instruction with three sources, by its first half
	VOPD3Y   // the same, by its second half
	VINTRP
	VINTERP
	LDSDIR
	DS
	FLAT
	SCRATCH
	GLOBAL
	MUBUF
	MTBUF
	MIMG
	VSAMPLE
	EXP
	NumFormats
)

var formatNames = [NumFormats]string{
	"NONE", "SOP1", "SOP2", "SOPC", "SOPK", "SOPP", "SMEM", "VOP1", "VOP2", "VOPC", "VOP3", "VOP3P", "VOP3PX", "VOP3PX16",
	"VOPD", "VOPDY", "VOPD3", "VOPD3Y", "VINTRP", "VINTERP", "LDSDIR", "DS", "FLAT", "SCRATCH", "GLOBAL", "MUBUF", "MTBUF", "MIMG", "VSAMPLE", "EXP",
}

func (f Format) String() string { return formatNames[f] }

// IsScaled reports whether the format joins a scale load and a matrix instruction.
func (f Format) IsScaled() bool { return f == VOP3PX || f == VOP3PX16 }

// IsDual reports whether the format is the first half of a dual instruction. The
// second half's format is the next one.
func (f Format) IsDual() bool { return f == VOPD || f == VOPD3 }

// IsSecondHalf reports whether the format is the second half of a dual instruction.
func (f Format) IsSecondHalf() bool { return f == VOPDY || f == VOPD3Y }

// Words holds an instruction, the longest of which has five words.
type Words [5]uint32

// Bits is a run of bits within one word, counted from the instruction's start.
type Bits struct{ Low, Width uint8 }

// Get returns the value of a run of bits.
func (w *Words) Get(b Bits) uint32 {
	return w[b.Low>>5] >> (b.Low & 31) & b.mask()
}

// Set replaces a run of bits with the low bits of v.
func (w *Words) Set(b Bits, v uint32) {
	word, shift := &w[b.Low>>5], b.Low&31
	*word = *word&^(b.mask()<<shift) | v&b.mask()<<shift
}

// Flip returns the words with one bit inverted.
func (w Words) Flip(bit uint8) Words {
	w[bit>>5] ^= 1 << (bit & 31)
	return w
}

func (b Bits) mask() uint32 { return uint32(uint64(1)<<(b.Width&63) - 1) }

// Layout is a format as one generation has it.
type Layout struct {
	Format      Format
	Mask, Match uint32 // what the first word must look like
	Words       uint8  // length without literals and other extra words
	Op, OpHigh  Bits   // the opcode; two formats keep its top bit elsewhere
}

// Opcode extracts the opcode.
func (l *Layout) Opcode(w *Words) int {
	return int(w.Get(l.Op) | w.Get(l.OpHigh)<<l.Op.Width)
}

// Opcodes is the number of values that the opcode can take.
func (l *Layout) Opcodes() int { return 1 << (l.Op.Width + l.OpHigh.Width) }

// Stamp makes w an instruction of this format with the given opcode, and
// leaves its other bits alone.
func (l *Layout) Stamp(w *Words, opcode int) {
	w[0] = w[0]&^l.Mask | l.Match
	if l.Format.IsScaled() {
		w[2] = w[2]&^l.prefixMask() | l.Match&l.prefixMask()
	}
	w.Set(l.Op, uint32(opcode))
	w.Set(l.OpHigh, uint32(opcode)>>l.Op.Width)
}

// prefixMask has the bits that make a word of a scaled layout start a VOP3P instruction.
func (l *Layout) prefixMask() uint32 { return ^uint32(0) << (l.Op.Low&31 + l.Op.Width) }

// MatchesScaled reports whether words are this scaled layout's scale load, followed
// by the start of a VOP3P instruction.
func (l *Layout) MatchesScaled(w *Words) bool {
	return w[0]&l.Mask == l.Match && (w[2]^l.Match)&l.prefixMask() == 0
}

// A Family is the instruction sets that share their layouts. Its number is that of
// their generation, for all but gfx1250's.
type Family int

// Gfx1250 is the family of gfx1250, which is of generation 12.
const Gfx1250 Family = 13

// Layouts lists the formats of a family.
func Layouts(family Family) []Layout {
	return slices.Concat(common[:], specific[family-9])
}

// Find returns a family's layout of a format, or nil if it has none.
func Find(family Family, f Format) *Layout {
	for _, all := range [...][]Layout{common[:], specific[family-9]} {
		for i := range all {
			if all[i].Format == f {
				return &all[i]
			}
		}
	}
	return nil
}

// Identify returns the layout of the instruction that starts with a word, or
// nil. It never answers a second half, or a scaled format, whose first half is also
// a VOP3P instruction.
func Identify(family Family, word uint32) *Layout {
	all := common[:]
	if word>>30 == 3 {
		all = specific[family-9]
	}
	for i := range all {
		if word&all[i].Mask == all[i].Match {
			return &all[i]
		}
	}
	return nil
}
