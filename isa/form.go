package isa

import "github.com/attkit/attkit/isa/internal/encoding"

// A form is the syntax of an opcode: where its operands and modifiers are, and
// how each reads. Many opcodes share one. The generated tables refer to each
// other by index, with 0 for none, so they need no work at start-up.
type form struct {
	suffix    string // of the mnemonic, such as "_e32"
	operands  operandList
	modifiers modifierList
	variants  variantList // the forms of the SDWA and DPP variants
	wave64    uint16      // the form for 64 lanes, if it differs
	constant  uint8       // the words of a constant that always follows
}

type (
	operandList  [6]uint16  // into operandSpecs
	modifierList [12]uint16 // into modifierSpecs
	variantList  [encoding.NumVariants - 1]uint16
)

// An operandSpec says how to read one operand.
type operandSpec struct {
	coding coding
	at     bits
	count  uint8 // registers, unless sizes says otherwise
	shift  uint8 // low bits of the register number that are not stored
	number numberType

	dest, neg, abs, sext flag
	high                 flag // the upper half; if not zero, the operand is half a register
	agpr                 flag // an accumulation register in place of a vector register
	scalar               flag // SDWA: a scalar source in place of a vector register

	sizedBy field
	sizes   uint8 // into sizeTables: the count for each value of sizedBy
	texts   uint8 // into textTables: names for the operand's values
}

// In a size table, 0 is an operand that reads "off".
const omitted = 255

// A coding is the way an operand's bits are read.
type coding uint8

const (
	codeSource         coding = iota + 1 // a scalar register, a constant or, from 256, a vector register
	codeVector                           // a vector register
	codeVCC                              // no bits
	codeSDWAMask                         // a comparison's result: VCC or a scalar register
	codeSecondDest                       // VOPD: its low bit is the opposite of the first destination's
	codeScalarOffset                     // SMEM: a register or else an immediate
	codeSegmentBase                      // global and scratch: a scalar register, or off
	codeFlatBase                         // a scalar register, or left out
	codeGlobalAddress                    // 64 bits without a segment base, 32 with one
	codeScratchAddress                   // off if there is a segment base
	codeImageAddress                     // a range or a list of vector registers
	codeTensorGroup                      // scalar registers; the last two groups are left out if both are null
	codeExportSource
	codeConstant   // the word after the instruction
	codeConstant64 // the two words after it

	// The rest are immediates, which differ only in how they print.
	codeDecimal
	codeSignedDecimal
	codeOptionalDecimal // not printed if zero
	codeHex
	codeSignedHex
	codeInlineOrHex // as an inline constant if it could be one
	codeNamed
	codeWaitCounts
	codeDependencies
	codeDelay
	codeMessage
	codeHardwareRegister
	codeIndexMode
	codeVersion
)

// A modifierSpec says how to print one of the settings after the operands.
type modifierSpec struct {
	style style
	at    field
	texts uint8 // into textTables: a text for each value, or else just the name
}

type style uint8

const (
	styleTable style = iota + 1
	styleUnsigned
	styleSigned
	styleScalarOffset
	styleSignedScalarOffset
	styleSwizzle
	styleDPP8
)

// bits is encoding.Bits under a local name, which tables may fill in without keys.
type bits encoding.Bits

// A field is a number whose bits may be scattered, lowest first.
type field [4]bits

// A flag is the number of a bit of the instruction, or 0 for never, or one of these.
type flag uint8

const (
	always  flag = 255
	lowHalf flag = 254 // never, but the operand is half a register
)

func (in *Inst) get(b bits) uint32 { return in.words.Get(encoding.Bits(b)) }

func (in *Inst) getSigned(b bits) int64 {
	unused := 32 - b.Width
	return int64(int32(in.get(b)<<unused) >> unused)
}

func (in *Inst) gather(f *field) uint32 {
	value, shift := in.get(f[0]), f[0].Width
	for i := 1; i < len(f) && f[i].Width != 0; i++ {
		value |= in.get(f[i]) << shift
		shift += f[i].Width
	}
	return value
}

func (in *Inst) isSet(f flag) bool {
	if f == 0 || f >= lowHalf {
		return f == always
	}
	return in.words[f>>5]>>(f&31)&1 != 0
}

// form returns the syntax of one of the instruction's opcodes, or nil if it is not known.
func (in *Inst) form(s slot) *form {
	index := s.form
	if in.variant != encoding.Plain {
		index = forms[index].variants[in.variant-1]
	}
	if index == 0 {
		return nil
	}
	f := &forms[index]
	if in.mode.Wave64 && f.wave64 != 0 {
		return &forms[f.wave64]
	}
	return f
}

// secondSlot returns the opcode of a dual instruction's second half.
func (in *Inst) secondSlot() slot {
	if in.format == encoding.VOPD3 {
		return lookUp(in.mode.Target, encoding.VOPD3Y, int(in.get(bits{12, 6})))
	}
	return lookUp(in.mode.Target, encoding.VOPDY, int(in.get(bits{17, 5})))
}
