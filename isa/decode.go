// Package isa decodes AMD GPU machine code: an instruction's size, class,
// branch target, use of the wait counters, operands and text.
//
// It covers gfx908, gfx90a, gfx94x, gfx950, gfx103x, gfx110x, gfx115x, gfx117x,
// gfx120x and gfx125x. Text is in LLVM's syntax. The package does no work at
// start-up, and is safe for concurrent use.
package isa

//go:generate go run ./internal/gen

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/attkit/attkit/isa/internal/encoding"
)

// The errors of [Decode].
var (
	ErrTruncated       = errors.New("truncated instruction")
	ErrUnknownEncoding = errors.New("unknown instruction encoding")
)

// Inst is a decoded instruction. It is comparable and holds no pointers.
type Inst struct {
	Size   uint8 // in bytes
	Class  Class
	Traits Traits

	words        encoding.Words
	slot         slot
	mode         Mode
	format       encoding.Format
	variant      encoding.Variant
	literalWords uint8
	origin       origin
}

// Decode decodes the instruction at the start of code. It does not allocate.
//
// Hardware runs words that no assembler would write, so a word of a known
// encoding is never an error: whatever its opcode and operands, it has its
// size and class. With no target in mode, every encoding is unknown.
func Decode(code []byte, mode Mode) (Inst, error) {
	family := mode.Target.family()
	if len(code) < 4 {
		return Inst{}, ErrTruncated
	}
	if family == 0 {
		return Inst{}, ErrUnknownEncoding
	}
	in := Inst{mode: mode}
	for i := range min(len(code)/4, len(in.words)) {
		in.words[i] = binary.LittleEndian.Uint32(code[4*i:])
	}
	layout := encoding.Identify(family, in.words[0])
	if layout == nil {
		return Inst{}, ErrUnknownEncoding
	}
	if layout.Format == encoding.VOP3P && (mode.Target == GFX950 || mode.Target == GFX1250) {
		layout = in.withScale(layout)
	}
	in.setOpcode(layout)
	words := int(layout.Words) + in.extraWords(layout)
	if 4*words > len(code) {
		return Inst{}, ErrTruncated
	}
	in.Size = uint8(4 * words)
	clear(in.words[words:])
	return in, nil
}

// withScale returns the layout of a scaled matrix instruction if the words are
// a scale load followed by an opcode that takes one, or else plain.
func (in *Inst) withScale(plain *encoding.Layout) *encoding.Layout {
	target := in.mode.Target
	for _, format := range [...]encoding.Format{encoding.VOP3PX, encoding.VOP3PX16} {
		scaled := encoding.Find(target.family(), format)
		if scaled != nil && scaled.MatchesScaled(&in.words) && lookUp(target, format, scaled.Opcode(&in.words)).meaning != 0 {
			return scaled
		}
	}
	return plain
}

func (in *Inst) setOpcode(layout *encoding.Layout) {
	in.format = layout.Format
	in.slot = lookUp(in.mode.Target, in.format, layout.Opcode(&in.words))
	own, usual := &meanings[in.slot.meaning], &formats[in.format]
	in.Class, in.Traits = cmp.Or(own.class, usual.class), own.traits|usual.traits
}

func lookUp(t Target, f encoding.Format, opcode int) slot {
	if all := slots[t][f]; opcode < len(all) {
		return all[opcode]
	}
	return slot{}
}

func (in *Inst) generation() int { return int(targets[in.mode.Target].generation) }

// extraWords finds the words that follow those of the format, and counts them.
func (in *Inst) extraWords(layout *encoding.Layout) int {
	generation := in.generation()
	if in.format == encoding.MIMG { // more address registers
		return int(in.get([...]bits{{}, {1, 2}, {0, 1}, {}}[generation-9]))
	}
	in.variant = layout.Variant(generation, &in.words)
	words := 0
	if in.variant != encoding.Plain {
		words++
	}
	if words == 0 {
		in.literalWords = forms[in.slot.form].constant
	}
	switch {
	case in.mode.Target == GFX1250 && layout.Words == 1 && words == 0 && in.names(encoding.SourceLiteral64):
		in.literalWords = 2
	case in.literalWords == 0 && (in.names(encoding.SourceLiteral) || in.format == encoding.VOPD && forms[in.secondSlot().form].constant != 0):
		in.literalWords = 1
	}
	return words + int(in.literalWords)
}

// names reports whether a source field that can ask for a literal has the given code.
func (in *Inst) names(code uint32) bool {
	literal := func(low, width uint8) bool { return in.get(bits{low, width}) == code && in.isSource(low) }
	switch in.format {
	case encoding.SOP1:
		return literal(0, 8)
	case encoding.SOP2, encoding.SOPC:
		return literal(0, 8) || literal(8, 8)
	case encoding.VOP1, encoding.VOP2, encoding.VOPC:
		return literal(0, 9)
	case encoding.VOP3, encoding.VOP3P:
		return in.generation() >= 10 && (literal(32, 9) || literal(41, 9) || literal(50, 9))
	case encoding.VOPD:
		return literal(0, 9) || in.get(bits{32, 9}) == code
	}
	return false
}

// isSource reports false for a source field that the opcode is known to leave
// unused, or to use for something else.
func (in *Inst) isSource(low uint8) bool {
	return in.slot.form == 0 || slices.ContainsFunc(forms[in.slot.form].operands[:], func(index uint16) bool {
		return operandSpecs[index].coding == codeSource && operandSpecs[index].at.Low == low
	})
}

// Mnemonic returns the opcode's name, without a suffix for the encoding such as
// "_e32". A dual instruction has the name of its first half. An opcode that is
// not assigned is named after its format, as in "unknown_vop3".
func (in Inst) Mnemonic() string {
	return cmp.Or(meanings[in.slot.meaning].mnemonic, formats[in.format].mnemonic)
}

func (in *Inst) isRelativeJump() bool {
	return in.Class == ClassBranch || in.format == encoding.SOPK && in.Traits.Has(Call)
}

// BranchTarget returns where a branch, or an s_call, at address pc goes.
func (in Inst) BranchTarget(pc uint64) (uint64, bool) {
	if !in.isRelativeJump() || in.origin == parsedWithLabel {
		return 0, false
	}
	return pc + 4 + 4*uint64(int16(in.words[0])), true
}
