package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/attkit/attkit/isa/internal/encoding"
)

type operandSpec struct {
	coding, number string
	at             encoding.Bits
	count, shift   int

	dest, neg, abs, sext, high, agpr, scalar uint8 // bit numbers, or 0, or always

	sizedBy []encoding.Bits
	sizes   []int
	texts   *table
}

// As in package isa.
const (
	always  = 255
	lowHalf = 254
	omitted = 255
)

// operandIn returns operand i of the seed as another text has it. Only a first
// operand is ever left out, which gives "".
func (l *learner) operandIn(r *reading, i int) string {
	i += len(r.operands) - len(l.seed.operands)
	if i >= 0 {
		return r.operands[i]
	}
	return ""
}

// operandBits returns the bits whose flip makes operand i a register that passes a test.
func (l *learner) operandBits(i int, test func(register) bool) []uint8 {
	return l.bitsWhere(func(r *reading) bool {
		reg := readRegister(l.operandIn(r, i))
		return reg.file != "" && test(reg)
	})
}

// flipped returns operand i after a flip, or "" if there is no such text.
func (l *learner) flipped(i int, bit uint8) string {
	if int(bit) >= len(l.flips) || l.flips[bit] == nil {
		return ""
	}
	return l.operandIn(l.flips[bit], i)
}

func (l *learner) operand(i int) (*operandSpec, error) {
	text := l.seed.operands[i]
	spec := &operandSpec{}
	switch reg := readRegister(text); {
	case text == "vcc" || text == "vcc_lo":
		spec.coding, spec.count = "codeVCC", 1
		if text == "vcc" {
			spec.count = 2
		}
	case text == "off" || i == 1 && l.isImage():
		spec.coding, spec.at, spec.count = "codeVector", l.addressField(), reg.count
	case reg.file != "":
		if err := l.register(i, reg, spec); err != nil {
			return nil, err
		}
	default:
		return spec, l.immediate(i, spec)
	}
	l.specialise(i, spec)
	l.learnSizes(i, spec)
	spec.dest = l.destination(i, spec)
	return spec, nil
}

// addressField is where a vector memory instruction has its address register.
func (l *learner) addressField() encoding.Bits {
	return encoding.Bits{Low: 32 * (l.Layout.Words - 1), Width: 8}
}

// register finds the field of a register operand, and the bits that modify it.
func (l *learner) register(i int, seed register, spec *operandSpec) error {
	only := func(test func(register) bool) uint8 { return append(l.operandBits(i, test), 0)[0] }
	// No register tuple needs more alignment than this bit leaves it.
	const weight = 5
	weighty := only(func(r register) bool { return r.file == seed.file && r.first&^1 == 1<<weight })
	if weighty == 0 {
		return errors.New("no bit selects the register")
	}
	low := int(weighty) - weight
	spec.count = seed.count
	spec.neg = only(func(r register) bool { return r.neg })
	spec.abs = only(func(r register) bool { return r.abs })
	spec.sext = only(func(r register) bool { return r.sext })
	spec.high = only(func(r register) bool { return r.half == ".h" })
	if seed.half != "" && spec.high == 0 {
		spec.high = lowHalf
	}

	if seed.file == "s" {
		switch {
		case low < 0:
			spec.shift = 1
		case seed.count >= 4 && l.Target.Generation < 12 && l.is(encoding.MUBUF, encoding.MTBUF, encoding.MIMG):
			spec.shift = 2
		}
		spec.coding, spec.at = "codeSource", encoding.Bits{Low: uint8(low + spec.shift), Width: uint8(7 - spec.shift)}
		if l.isSourceField(spec.at.Low) {
			spec.at.Width = 9
		} else if l.flipped(i, uint8(low+7)) == "0" || l.is(encoding.VOPD3, encoding.VOPD3Y) ||
			l.is(encoding.SOP1, encoding.SOP2, encoding.SOPC) && low < 16 {
			spec.at.Width = 8
		} else if l.is(encoding.VOP3) && low == 0 || l.is(encoding.VOP1) { // in place of a vector destination
			spec.at.Width = 8
			return nil
		}
	} else {
		spec.coding, spec.at = "codeVector", encoding.Bits{Low: uint8(low), Width: 8}
		if l.isSourceField(spec.at.Low) && l.Seed.Get(encoding.Bits{Low: uint8(low + 8), Width: 1}) == 1 &&
			l.flipped(i, uint8(low+8)) != l.seed.operands[i] {
			spec.coding, spec.at.Width = "codeSource", 9
		} else {
			spec.scalar = only(func(r register) bool { return r.file == "s" })
		}
		// On gfx12 LLVM rejects the upper half, which the top bit of the number selects.
		if top := uint8(low + 7); l.Target.Generation == 12 && l.is(encoding.VOP1, encoding.VOP2, encoding.VOPC) && l.flips[top] == nil {
			spec.high = top
		}
		spec.agpr = only(func(r register) bool { return r.file == "a" })
		if seed.file == "a" {
			spec.agpr = always
		}
		// LLVM allows some atomics an accumulation register only when they do not return.
		const acc = 55
		if l.Target.Generation == 9 && l.Target.Name != "gfx908" && l.is(encoding.FLAT, encoding.GLOBAL) && spec.at != l.addressField() {
			spec.agpr = acc
		}
	}
	if spec.at.Width >= 8 && spec.coding == "codeSource" || spec.scalar != 0 {
		spec.number = l.numberType(i, spec)
	}
	return nil
}

// isSourceField reports whether a vector ALU format has a nine-bit source at a bit.
func (l *learner) isSourceField(low uint8) bool {
	switch l.Layout.Format {
	case encoding.VOP1, encoding.VOP2, encoding.VOPC:
		return low == 0
	case encoding.VOPD, encoding.VOPDY:
		return low%32 == 0
	case encoding.VOPD3, encoding.VOPD3Y:
		return low == 0 || low == 32
	case encoding.VOP3, encoding.VOP3P, encoding.VOP3PX, encoding.VOP3PX16, encoding.VINTERP:
		return slices.Contains([]uint8{32, 41, 50}, low%64)
	}
	return false
}

// numberType tells from the way constants print in a source what it takes.
func (l *learner) numberType(i int, spec *operandSpec) string {
	with := func(source, literal uint32) encoding.Words {
		w := l.Seed
		w.Set(spec.at, source)
		if spec.scalar != 0 {
			w = w.Flip(spec.scalar)
		}
		w[l.Layout.Words+uint8(min(l.Variant, 1))] = literal
		return w
	}
	const inverseTwoPi, literal = 248, encoding.SourceLiteral
	var texts []string
	for _, r := range l.ask(with(inverseTwoPi, 0), with(literal, 1), with(literal, 0x3c00),
		with(literal, 0x3f80), with(literal, 0x12340001)) {
		texts = append(texts, "")
		if r != nil {
			texts[len(texts)-1] = l.operandIn(r, i)
		}
	}
	inline, one := texts[0], texts[1]
	half, brain, scalar := texts[2] == "lit(0x3c00)", texts[3] == "lit(0x3f80)", texts[4] == "lit(0x12340001)"
	switch {
	case inline == "0x3118":
		return "numberInt16"
	case inline == "0x3e22f983":
		return "numberBits"
	case inline == "0.15915494309189532" && one == "0x1":
		return "numberFloat64"
	case inline == "0.15915494309189532":
		return "numberInt64"
	case half && scalar:
		return "numberFloat16"
	case half:
		return "numberPackedFloat16"
	case brain && scalar:
		return "numberBFloat16"
	case brain:
		return "numberPackedBFloat16"
	}
	return ""
}

// specialise gives their own coding to the operands that no single flip explains.
func (l *learner) specialise(i int, spec *operandSpec) {
	// On gfx1250 a flat address can have a scalar base too.
	based := l.is(encoding.GLOBAL) && !l.named("tensor_") || l.is(encoding.FLAT) && l.isGfx1250()
	segmented := based || l.is(encoding.SCRATCH)
	switch {
	case l.is(encoding.VOPDY) && i == 0:
		spec.coding, spec.at = "codeSecondDest", encoding.Bits{Low: 49, Width: 7}
	case l.is(encoding.VOPC) && l.Variant == encoding.SDWA && spec.at.Low == 40:
		spec.coding = "codeSDWAMask"
	case l.is(encoding.SMEM) && l.seed.modifiers["offset"] != "" && spec.at.Low == 57:
		spec.coding = "codeScalarOffset"
	case l.is(encoding.FLAT) && based && spec.coding == "codeSource":
		spec.coding, spec.at.Width = "codeFlatBase", 7
	case segmented && spec.coding == "codeSource":
		spec.coding, spec.at.Width = "codeSegmentBase", 7
	case based && spec.at == l.addressField():
		spec.coding = "codeGlobalAddress"
	case l.is(encoding.SCRATCH) && spec.at == l.addressField() && l.operandBits(i, func(register) bool { return true }) == nil:
		spec.coding = "codeScratchAddress"
	case l.is(encoding.MIMG) && !l.isImage() && i >= 2:
		spec.coding = "codeTensorGroup"
	case l.isImage() && i == 1:
		spec.coding = "codeImageAddress"
	case l.is(encoding.EXP):
		spec.coding = "codeExportSource"
	}
}

// destination returns the flag that says when an instruction writes a register operand.
func (l *learner) destination(i int, spec *operandSpec) uint8 {
	low, writes := spec.at.Low, false
	switch l.Layout.Format {
	case encoding.SOP1, encoding.SOP2, encoding.SOPK:
		writes = low == 16 && !l.named("s_cmpk", "s_setreg", "s_waitcnt", "s_cbranch")
	case encoding.VOPC:
		writes = spec.coding == "codeVCC" || spec.coding == "codeSDWAMask"
	case encoding.VOP1, encoding.VOP2:
		writes = i == 0 || i == 1 && (spec.coding == "codeVCC" || strings.Contains(l.Mnemonic, "swap"))
	case encoding.VOP3, encoding.VOP3P:
		writes = low < 32 || strings.Contains(l.Mnemonic, "swap")
	case encoding.VOP3PX, encoding.VOP3PX16, encoding.VOPD, encoding.VOPDY, encoding.VOPD3, encoding.VOPD3Y,
		encoding.VINTRP, encoding.VINTERP, encoding.LDSDIR:
		writes = i == 0
	case encoding.DS:
		writes = low == 56
	case encoding.FLAT, encoding.GLOBAL, encoding.SCRATCH:
		writes = l.Target.Generation < 12 && low == 56 || l.Target.Generation == 12 && low == 32 && !l.named("global_load_async", "cluster_load_async")
	case encoding.SMEM, encoding.MUBUF, encoding.MTBUF, encoding.MIMG, encoding.VSAMPLE:
		isData := i == 0 && (spec.coding == "codeVector" && low != l.addressField().Low || l.is(encoding.SMEM) && low == 6)
		if isData && strings.Contains(l.Mnemonic, "_atomic_") {
			return l.returnFlag()
		}
		writes = isData && !strings.Contains(l.Mnemonic, "_store")
	}
	if writes {
		return always
	}
	return 0
}

// returnFlag is the bit that makes an atomic overwrite its data with the old value.
func (l *learner) returnFlag() uint8 {
	returns := func(r *reading) bool {
		return r.modifiers["glc"]+r.modifiers["sc0"] != "" || strings.Contains(r.modifiers["th"], "RETURN")
	}
	return append(l.bitsWhere(func(r *reading) bool { return returns(r) != returns(l.seed) }), always)[0]
}
