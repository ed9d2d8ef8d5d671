package isa

import "github.com/attkit/attkit/isa/internal/encoding"

// This file reads the operands of memory instructions that depend on each other.

// scalarOffsetParts reports which parts an SMEM instruction's offset has.
func (in *Inst) scalarOffsetParts(immediate *modifierSpec) (hasRegister, hasImmediate bool) {
	if in.generation() == 9 {
		const useRegister, useImmediate = 14, 17
		return in.isSet(useRegister) || !in.isSet(useImmediate), in.isSet(useImmediate)
	}
	hasRegister, hasImmediate = in.get(bits{57, 7}) != in.sourceNull(), in.get(immediate.at[0]) != 0
	hasImmediate = hasImmediate || in.mode.Target == GFX1250
	// With neither, gfx12 shows "0x0" and the others "null".
	return hasRegister || !hasImmediate && in.generation() < 12, hasImmediate
}

func (in *Inst) scalarOffset(immediate *modifierSpec) int64 {
	if immediate.style == styleSignedScalarOffset {
		return in.getSigned(immediate.at[0])
	}
	return int64(in.get(immediate.at[0]))
}

// readScalarOffset reads the register part of an offset, or else its immediate
// part, which is otherwise the form's first modifier.
func (in *Inst) readScalarOffset(o *Operand, spec *operandSpec, f *form) {
	immediate := &modifierSpecs[f.modifiers[0]]
	switch hasRegister, _ := in.scalarOffsetParts(immediate); {
	case !hasRegister:
		o.Kind, o.Count, o.Value, o.coding = KindImmediate, 0, in.scalarOffset(immediate), codeSignedHex
	case in.generation() == 9 && !in.isSet(14): // the register is named in place of the immediate
		in.readScalar(o, in.get(bits{32, 7}))
	default:
		in.readScalar(o, in.get(spec.at))
	}
}

// readSegmentOperand reads the address or the scalar base of a global or scratch instruction.
func (in *Inst) readSegmentOperand(o *Operand, spec *operandSpec, value uint32) {
	const none = 127
	base, off := in.get(bits{48, 7}), in.sourceNull()
	switch in.generation() {
	case 9:
		off = none
	case 12:
		base = in.get(bits{0, 7})
	}
	// gfx10.3 has a third kind of scratch address, with neither register.
	neither := in.generation() == 10 && in.format == encoding.SCRATCH && base == none
	switch {
	case spec.coding == codeSegmentBase && (base == off || neither):
		o.Kind, o.Count = KindOff, 0
	case spec.coding == codeSegmentBase:
		in.readScalar(o, value)
	default:
		if base == off {
			o.Count++
		}
		in.readVector(o, spec, value)
	}
}

// appendImageAddresses splits an image instruction's address, which has been
// read as one range, if the instruction names its registers one by one.
func (in *Inst) appendImageAddresses(operands []Operand, address Operand) []Operand {
	// Each register has a byte, from the start of the instruction.
	var places []uint8
	switch generation := in.generation(); {
	case generation == 12 && in.format == encoding.VSAMPLE:
		places = []uint8{8, 9, 10, 11}
	case generation == 12:
		places = []uint8{8, 9, 10, 11, 7}
	case in.Size > 8:
		places = []uint8{4, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19}[:in.Size-7]
	default:
		return append(operands, address)
	}
	left := address.Count
	for i, place := range places {
		address.Register, address.Count = uint16(in.get(bits{8 * place, 8})), 1
		switch {
		case in.generation() == 10:
		case i == len(places)-1:
			address.Count = left
		case in.Class == ClassBVH:
			address.Count = in.rayPartSize(i, left)
		}
		operands = append(operands, address)
		left -= address.Count
		if left == 0 {
			break
		}
	}
	return operands
}

// rayPartSize returns the registers in part i of a ray query, with left still
// to place: the node, the extent, and then vectors of three.
func (in *Inst) rayPartSize(i int, left uint8) uint8 {
	// The opcodes from 0x80 have a wide node, and a mask beside the extent.
	const firstWide = 0x80
	switch wide := in.generation() == 12 && in.get(bits{14, 8}) >= firstWide; {
	case i >= 2:
		return min(3, left)
	case wide || i == 0 && left%3 == 0:
		return 2
	}
	return 1
}
