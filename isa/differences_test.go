package isa_test

import (
	"regexp"
	"slices"
	"strings"

	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/isa/internal/encoding"
	"github.com/attkit/attkit/isa/internal/objdump"
	"github.com/attkit/attkit/isa/internal/survey"
)

// knownDifference reports the instructions for which LLVM's text is not ours,
// because they are malformed or LLVM misprints them. docs/disassembler.md lists them.
func knownDifference(op *survey.Opcode, w encoding.Words, line objdump.Line, mode isa.Mode) bool {
	in, _ := isa.Decode(bytesOf(w[:]...), mode)
	has := func(kinds ...isa.Kind) bool {
		return slices.ContainsFunc(in.Operands(), func(o isa.Operand) bool { return slices.Contains(kinds, o.Kind) })
	}
	format, variant := op.Layout.Format, op.Layout.Variant(op.Target.Generation, &w)
	dpp := variant == encoding.DPP16 || variant == encoding.DPP8
	switch {
	case mode.Target == isa.GFX1250 && knownOnGfx1250(op, w, in, line):
		return true
	case mode.Target == isa.GFX1250 && format == encoding.MIMG:
		return false
	case format == encoding.MIMG || format == encoding.VSAMPLE:
		return malformedImage(op, w, mode) || strings.HasPrefix(line.Text, "v_fma_mix")
	case dpp && has(isa.KindLiteral), dpp && strings.HasPrefix(op.Mnemonic, "v_fmac") && has(isa.KindInteger, isa.KindFloat):
		return true
	case variant == encoding.DPP8 && w[op.Layout.Words]>>15 == 1:
		return true // LLVM mistakes lane selectors of 128 to 255 for the code of a constant
	case op.Mnemonic == "v_pk_fmac_f16" && has(isa.KindLiteral) && op.Target.Generation >= 11:
		unmarked := strings.NewReplacer("lit(", "", ")", "")
		return unmarked.Replace(line.Text) == unmarked.Replace(in.String())
	case dpp && op.Mnemonic == "v_cndmask_b32" && lateBar.MatchString(line.Text):
		return true
	case format == encoding.VOP3 && halves.MatchString(op.Line.Text) && !halves.MatchString(line.Text):
		return w.Get(encoding.Bits{Low: 11, Width: 4}) != 0 // op_sel, for an operand that the opcode lacks
	}
	// LLVM rejects the whole, and then accepts the first part alone.
	return len(line.Code) < int(in.Size) && (len(in.Operands()) == 0 || strings.Contains(line.Text, "ma_ld_scale"))
}

func knownOnGfx1250(op *survey.Opcode, w encoding.Words, in isa.Inst, line objdump.Line) bool {
	text := in.String()
	if hasLiteral64 := op.Layout.Words == 1 && in.Size == 12; hasLiteral64 {
		hasLiteral32 := uint8(w[0]) == encoding.SourceLiteral || w[0]>>31 == 1 && uint8(w[0]>>8) == encoding.SourceLiteral
		return hasLiteral32 || len(op.Line.Code) == 8 || op.Mnemonic == "v_pk_fmac_f16" // the second has a constant of its own
	}
	return misplacedLiteral.MatchString(text) || reservedFormat.MatchString(text) && in.Size == uint8(len(line.Code)) ||
		op.Mnemonic == "tensor_stop" && strings.Replace(line.Text, "  ", " ", 1) == text
}

var (
	misplacedLiteral = regexp.MustCompile(`invalid\(254\)|^v_dual.*invalid\(255\)`)
	reservedFormat   = regexp.MustCompile(`matrix_[ab]_fmt:\d`)
	halves           = regexp.MustCompile(`\.[lh]\b`)
	lateBar          = regexp.MustCompile(`vcc(_lo)?\|`)
	// Modifiers for which LLVM has no form of the opcode, and so shows default sizes.
	formlessImage = regexp.MustCompile(`^image_(sample|gather|get_lod|\w+_mip).*MSAA|^image_gather.* tfe.* d16|^image_atomic.* tfe`)
)

func malformedImage(op *survey.Opcode, w encoding.Words, mode isa.Mode) bool {
	in, _ := isa.Decode(bytesOf(w[:]...), mode)
	for _, o := range in.Operands() {
		misaligned := op.Target.Name == "gfx90a" && o.Count > 1 && o.Register%2 == 1
		if misaligned || o.Register+uint16(o.Count) > 256 {
			return true
		}
	}
	if in.Traits.Has(isa.Atomic) {
		channels := []string{"dmask:0x1", "dmask:0x3"}
		if strings.HasSuffix(op.Mnemonic, "cmpswap") {
			channels = []string{"dmask:0x3", "dmask:0xf"}
		}
		if !slices.ContainsFunc(channels, func(c string) bool { return strings.Contains(in.String(), c) }) {
			return true
		}
	}
	// The words that list address registers may be more, or fewer, than the dimension needs.
	if extraWords := int(in.Size)/4 - int(op.Layout.Words); extraWords > 0 {
		w.Set(map[int]encoding.Bits{10: {Low: 1, Width: 2}, 11: {Low: 0, Width: 1}}[op.Target.Generation], 0)
		asRange, _ := isa.Decode(bytesOf(w[:]...), mode)
		needed := (int(asRange.Operands()[1].Count) + 2) / 4
		if needed < extraWords || needed > extraWords && op.Target.Generation == 10 {
			return true
		}
	}
	return formlessImage.MatchString(in.String())
}
