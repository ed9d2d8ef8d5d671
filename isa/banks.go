package isa

import "github.com/attkit/attkit/isa/internal/encoding"

// gfx1250 has four banks of 256 VGPRs, and a field holds only the number within one.
// s_set_vgpr_msb chooses the bank of each source, and of the destination, for what follows.

const bankSize = 256

// Mode returns the mode in which the instruction was read.
func (in Inst) Mode() Mode { return in.mode }

// NextMode returns the mode of the next instruction in memory. It differs from this
// one's only in [Mode.VGPRBanks]. Like LLVM, it takes the banks to be 0 after a branch,
// as compilers leave them. Hand-written code need not.
func (in Inst) NextMode() Mode {
	const setBanks = 6
	mode := in.mode
	switch {
	case mode.Target != GFX1250:
	case in.format == encoding.SOPP && in.get(bits{16, 7}) == setBanks:
		mode.VGPRBanks = uint8(in.words[0])
	case in.Class == ClassBranch || in.Traits.Has(EndProgram|Indirect) && !in.Traits.Has(Call):
		mode.VGPRBanks = 0
	}
	return mode
}

// bankedFields has, for each format, the first bits of the fields that take the banks of
// sources 0, 1 and 2 and of the destination. A scale of a matrix instruction takes none.
var bankedFields = [encoding.NumFormats][4][]uint8{
	encoding.VOP1:     {{0, 32}, nil, nil, {17}},
	encoding.VOP2:     {{0, 32}, {9}, nil, {17}},
	encoding.VOPC:     {{0, 32}, {9}},
	encoding.VOP3:     {{32, 64}, {41}, {50}, {0}},
	encoding.VOP3P:    {{32, 64}, {41}, {50}, {0}},
	encoding.VOP3PX:   {{96}, {105}, {114}, {64}},
	encoding.VOP3PX16: {{96}, {105}, {114}, {64}},
	encoding.VOPD:     {{0, 32}, {9, 41}, nil, {56, 49}},
	encoding.VOPD3:    {{0, 32}, {48, 72}, {56, 80}, {64, 88}},
	encoding.DS:       {{32}, {40}, {48}, {56}},
	encoding.FLAT:     {{64}, {55}, nil, {32}},
	encoding.GLOBAL:   {{64}, {55}, nil, {32}},
	encoding.SCRATCH:  {{64}, {55}, nil, {32}},
	encoding.MUBUF:    {{64}, nil, nil, {32}},
}

// bankOf returns the bank of a form's vector operand.
func (in *Inst) bankOf(spec *operandSpec, f *form) uint16 {
	if in.format == encoding.VOP3P && f.operands[2] == 0 {
		return 0 // a scale load by itself
	}
	for source, lows := range &bankedFields[in.format] {
		for _, low := range lows {
			if low != spec.at.Low {
				continue
			}
			// v_fmamk has its constant for source 1, so the field after it is source 2.
			if third := operandSpecs[f.operands[2]].coding; source == 1 && (third == codeConstant || third == codeConstant64) {
				source = 2
			}
			return uint16(in.mode.VGPRBanks >> (2 * source) & 3)
		}
	}
	return 0
}
