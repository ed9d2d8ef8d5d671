package isa

// Kind is what an [Operand] is.
type Kind uint8

// The kinds of operand. Those up to KindSpecial are registers.
const (
	KindSGPR      Kind = iota + 1 // scalar registers
	KindVGPR                      // vector registers
	KindAGPR                      // accumulation registers
	KindTTMP                      // the trap handler's registers
	KindVCC                       // register 0 is vcc_lo and 1 is vcc_hi
	KindExec                      // register 0 is exec_lo and 1 is exec_hi
	KindM0                        // the register m0
	KindSpecial                   // another named source, such as src_scc; Register is its code
	KindNull                      // reads as zero and discards what is written
	KindInteger                   // an inline constant, in Value
	KindFloat                     // an inline constant, in Float
	KindLiteral                   // a word that follows the instruction, or on gfx1250 two, in Value
	KindImmediate                 // a field of the instruction, in Value
	KindOff                       // not in use
	KindInvalid                   // a reserved code, in Value
)

// Half says which part of a vector register a 16-bit operand names. It is
// Whole before gfx11, and where the text has the choice in op_sel or SDWA instead.
type Half uint8

// The parts of a register.
const (
	Whole Half = iota
	LowHalf
	HighHalf
)

// Operand is one of the values that an instruction names.
type Operand struct {
	Value    int64
	Float    float64
	Register uint16 // the first; on gfx1250 a VGPR's number includes its bank
	Count    uint8  // how many registers of 32 bits
	Kind     Kind
	Half     Half
	// Dest says that the instruction writes the operand. It may read it too, as
	// v_fmac_f32 does.
	Dest                 bool
	Neg, Abs, SignExtend bool // applied to a source

	// What it takes to print the operand.
	coding     coding
	number     numberType
	texts      uint8
	generation uint8
	wide       bool // a literal of two words
}

// Overlaps reports whether two operands have a register, or half of one, in common.
func (o Operand) Overlaps(other Operand) bool {
	return o.Kind == other.Kind && o.Kind <= KindSpecial && o.Half|other.Half != LowHalf|HighHalf &&
		o.Register < other.Register+uint16(other.Count) && other.Register < o.Register+uint16(o.Count)
}

// String returns the operand in LLVM's syntax.
func (o Operand) String() string { return string(o.appendText(nil)) }

// Operands returns the operands in the order of the text, those of both halves
// for a dual instruction. Modifiers such as "offset:16" are not operands, nor
// are registers that the text leaves unsaid, such as exec and scc. It returns
// nil for an unknown opcode and for the result of [Parse].
func (in Inst) Operands() []Operand {
	if in.origin != decoded {
		return nil
	}
	operands := in.appendOperands(nil, in.slot)
	if in.format.IsDual() {
		operands = in.appendOperands(operands, in.secondSlot())
	}
	return operands
}

func (in *Inst) appendOperands(operands []Operand, s slot) []Operand {
	f := in.form(s)
	if f == nil {
		return operands
	}
	for _, index := range f.operands {
		var o Operand
		switch spec := &operandSpecs[index]; {
		case index == 0 || !in.readOperand(&o, spec, f):
		case spec.coding == codeImageAddress:
			operands = in.appendImageAddresses(operands, o)
		default:
			operands = append(operands, o)
		}
	}
	return operands
}

// readOperand fills in an empty operand, and reports whether the instruction has it.
func (in *Inst) readOperand(o *Operand, spec *operandSpec, f *form) bool {
	o.coding, o.number, o.texts, o.generation = spec.coding, spec.number, spec.texts, uint8(in.generation())
	o.Count, o.Dest = spec.count, in.isSet(spec.dest)
	o.Neg, o.Abs, o.SignExtend = in.isSet(spec.neg), in.isSet(spec.abs), in.isSet(spec.sext)
	if spec.sizes != 0 {
		o.Count = sizeTables[spec.sizes][in.gather(&spec.sizedBy)]
		if o.Count == omitted {
			return false
		}
	}
	switch value := in.get(spec.at) << spec.shift; spec.coding {
	case codeSource:
		in.readSource(o, spec, value)
	case codeVector, codeImageAddress:
		if !in.isSet(spec.scalar) {
			value += firstVector
		}
		in.readSource(o, spec, value)
	case codeVCC:
		o.Kind = KindVCC
	case codeSDWAMask:
		if !in.isSet(flag(spec.at.Low + 7)) {
			value = sourceVCC
		}
		in.readSource(o, spec, value)
	case codeSecondDest:
		in.readSource(o, spec, firstVector+2*value+1-in.get(bits{56, 1}))
	case codeScalarOffset:
		in.readScalarOffset(o, spec, f)
	case codeSegmentBase, codeGlobalAddress, codeScratchAddress:
		in.readSegmentOperand(o, spec, value)
	case codeFlatBase:
		in.readScalar(o, value)
		return o.Kind != KindNull
	case codeTensorGroup:
		in.readSource(o, spec, value)
		return in.get(bits{80, 16}) != in.sourceNull()*0x101
	case codeConstant64:
		in.readLiteral64(o)
	case codeExportSource:
		if compressed := in.generation() < 11 && in.isSet(10); compressed {
			value = in.get(bits{32 + (spec.at.Low-32)/16*8, 8})
		}
		in.readSource(o, spec, firstVector+value)
	case codeConstant:
		o.Kind, o.Value = KindLiteral, int64(value)
	case codeSignedDecimal, codeSignedHex:
		o.Kind, o.Value = KindImmediate, in.getSigned(spec.at)
	default:
		o.Kind, o.Value = KindImmediate, int64(value)
		return value != 0 || spec.coding != codeOptionalDecimal
	}
	if in.mode.VGPRBanks != 0 && in.mode.Target == GFX1250 && o.Kind == KindVGPR {
		o.Register += bankSize * in.bankOf(spec, f)
	}
	return true
}
