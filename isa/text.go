package isa

import (
	"fmt"

	"github.com/attkit/attkit/isa/internal/encoding"
)

// String returns the instruction in LLVM's syntax, with a branch's distance as
// the raw number.
//
// Bits that the opcode does not use are passed over, although LLVM would reject
// the word. A reserved value in a field prints as "invalid(N)". An opcode whose
// operands are not known prints as its mnemonic, with its words in a comment.
func (in Inst) String() string { return string(in.AppendText(make([]byte, 0, 160))) }

// AppendText appends what [Inst.String] returns. It allocates only to grow b.
func (in Inst) AppendText(b []byte) []byte {
	if in.origin != decoded || in.Size == 0 {
		return append(b, in.Mnemonic()...)
	}
	first := in.form(in.slot)
	switch {
	case first == nil:
	case !in.format.IsDual():
		return in.appendForm(b, in.slot, first)
	case in.secondSlot().form != 0:
		b = append(in.appendForm(b, in.slot, first), " :: "...)
		return in.appendForm(b, in.secondSlot(), in.form(in.secondSlot()))
	}
	b = append(append(b, in.Mnemonic()...), " /*"...)
	for _, word := range in.words[:min(int(in.Size/4), len(in.words))] {
		b = fmt.Appendf(b, " %08X", word)
	}
	return append(b, " */"...)
}

func (in *Inst) appendForm(b []byte, s slot, f *form) []byte {
	b = append(append(b, meanings[s.meaning].mnemonic...), f.suffix...)
	if hasSampler := f.operands[3] != 0; in.format == encoding.MIMG && in.Size > 8 && hasSampler && in.mode.Target != GFX1250 {
		b = append(b, ' ') // as LLVM does
	}
	comma := false
	for _, index := range &f.operands {
		if index == 0 {
			break
		}
		var o Operand
		if !in.readOperand(&o, &operandSpecs[index], f) {
			continue
		}
		if comma {
			b = append(b, ',')
		}
		b = append(b, ' ')
		if o.coding == codeImageAddress {
			b = in.appendImageAddressText(b, o)
		} else {
			b = o.appendText(b)
		}
		comma = in.format != encoding.EXP || o.coding != codeNamed // none follows an export's target
	}
	for _, index := range &f.modifiers {
		if index == 0 {
			break
		}
		b = in.appendModifier(b, &modifierSpecs[index])
	}
	return b
}

func (in *Inst) appendImageAddressText(b []byte, address Operand) []byte {
	parts := in.appendImageAddresses(make([]Operand, 0, 13), address)
	if len(parts) == 1 {
		return parts[0].appendText(b)
	}
	separator := "["
	for i := range parts {
		b, separator = parts[i].appendText(append(b, separator...)), ", "
	}
	return append(b, ']')
}

func (o *Operand) appendText(b []byte) []byte {
	switch {
	case o.SignExtend:
		return append(o.appendBare(append(b, "sext("...)), ')')
	case o.Neg && !o.Abs && o.isBareNumber(): // "-1" would be another constant
		return append(o.appendBare(append(b, "neg("...)), ')')
	case o.Neg:
		b = append(b, '-')
	}
	if o.Abs {
		return append(o.appendBare(append(b, '|')), '|')
	}
	return o.appendBare(b)
}

func (o *Operand) isBareNumber() bool {
	return o.Kind == KindInteger || o.Kind == KindFloat || o.Kind == KindLiteral && !o.wide && !couldBeInline(uint32(o.Value), o.number)
}

// appendBare prints an operand without what is applied to it.
func (o *Operand) appendBare(b []byte) []byte {
	switch o.Kind {
	case KindSGPR:
		return o.appendRegisters(append(b, 's'))
	case KindVGPR:
		if o.Register >= bankSize { // LLVM gives the field, and then the register in a comment
			field := *o
			field.Register %= bankSize
			b = append(field.appendRegisters(append(b, 'v')), " /*v"...)
			return append(o.appendRegisters(b), "*/"...)
		}
		return o.appendRegisters(append(b, 'v'))
	case KindAGPR:
		return o.appendRegisters(append(b, 'a'))
	case KindTTMP:
		return o.appendRegisters(append(b, "ttmp"...))
	case KindVCC:
		return o.appendPair(b, "vcc")
	case KindExec:
		return o.appendPair(b, "exec")
	case KindM0:
		return append(b, "m0"...)
	case KindSpecial:
		return o.appendSpecial(b)
	case KindNull:
		return append(b, "null"...)
	case KindInteger:
		return appendDecimal(b, o.Value)
	case KindFloat:
		return appendFloat(b, o.Float, o.number)
	case KindLiteral:
		if o.coding == codeConstant {
			return appendHex(b, o.Value)
		}
		if o.wide {
			return appendLiteral64(b, uint64(o.Value), o.number)
		}
		return appendLiteral(b, uint32(o.Value), o.number)
	case KindImmediate:
		return o.appendImmediate(b)
	case KindOff:
		return append(b, "off"...)
	}
	return appendCall(b, "invalid", uint32(o.Value))
}

func (o *Operand) appendRegisters(b []byte) []byte {
	if o.Count > 1 {
		b = append(appendDecimal(append(b, '['), o.Register), ':')
		return append(appendDecimal(b, o.Register+uint16(o.Count)-1), ']')
	}
	b = appendDecimal(b, o.Register)
	switch {
	case o.Half == LowHalf && o.generation != 12: // LLVM leaves it unsaid there
		return append(b, ".l"...)
	case o.Half == HighHalf:
		return append(b, ".h"...)
	}
	return b
}

// appendPair prints a named register of two words, or one of the words.
func (o *Operand) appendPair(b []byte, name string) []byte {
	b = append(b, name...)
	switch {
	case o.Register%2 == 1:
		return append(b, "_hi"...)
	case o.Count == 1:
		return append(b, "_lo"...)
	}
	return b
}

func (o *Operand) appendSpecial(b []byte) []byte {
	switch code := int(o.Register); {
	case code&^1 == sourceFlatScratch:
		return o.appendPair(b, "flat_scratch")
	case code >= firstSpecial && code-firstSpecial < len(specialSources):
		return append(b, specialSources[code-firstSpecial]...)
	}
	return o.appendPair(b, "xnack_mask")
}
