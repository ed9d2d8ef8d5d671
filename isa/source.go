package isa

import "github.com/attkit/attkit/isa/internal/encoding"

// Codes of a source field.
const (
	sourceFlatScratch = 102 // gfx9; later generations have four more SGPRs here
	sourceVCC         = 106
	firstTTMP         = 108
	sourceExec        = 126
	firstInteger      = 128 // 0 to 64, and then -1 to -16
	firstNegative     = 193
	lastInteger       = 208
	firstFloat        = 240
	lastFloat         = 248
	firstVector       = 256
)

// specialSources names the read-only sources, from code firstSpecial.
var specialSources = [...]string{
	230 - firstSpecial: "src_flat_scratch_base_lo", "src_flat_scratch_base_hi",
	235 - firstSpecial: "src_shared_base", "src_shared_limit", "src_private_base", "src_private_limit", "src_pops_exiting_wave_id",
	251 - firstSpecial: "src_vccz", "src_execz", "src_scc", "src_lds_direct",
}

const firstSpecial = 230

// sourceNull returns the code of null. m0 has the other one of 124 and 125.
func (in *Inst) sourceNull() uint32 {
	if in.generation() >= 11 {
		return 124
	}
	return 125
}

// readSource makes an operand what a source code says. o.Count must be set.
func (in *Inst) readSource(o *Operand, spec *operandSpec, code uint32) {
	switch {
	case code >= firstVector:
		in.readVector(o, spec, code-firstVector)
	case code < firstInteger:
		in.readScalar(o, code)
	case code < firstNegative:
		o.Kind, o.Count, o.Value = KindInteger, 0, int64(code-firstInteger)
	case code <= lastInteger:
		o.Kind, o.Count, o.Value = KindInteger, 0, firstNegative-1-int64(code)
	case firstFloat <= code && code <= lastFloat:
		o.Kind, o.Count, o.Float = KindFloat, 0, inlineFloats[code-firstFloat].value
	case code >= encoding.SourceLiteral64 && in.literalWords == 2:
		in.readLiteral64(o)
	case code == encoding.SourceLiteral64 && in.mode.Target == GFX1250:
		o.Kind, o.Count, o.Value = KindInvalid, 0, int64(code)
	case code == encoding.SourceLiteral && in.literalWords == 1:
		o.Kind, o.Count, o.Value = KindLiteral, 0, int64(in.words[in.Size/4-1])
	case code >= firstSpecial && code < encoding.SourceLiteral && specialSources[code-firstSpecial] != "":
		o.Kind, o.Count, o.Register = KindSpecial, 1, uint16(code)
	default:
		o.Kind, o.Count, o.Value = KindInvalid, 0, int64(code)
	}
}

func (in *Inst) readLiteral64(o *Operand) {
	o.Kind, o.Count, o.Value, o.wide = KindLiteral, 0, int64(in.words[2])<<32|int64(in.words[1]), true
}

func (in *Inst) readVector(o *Operand, spec *operandSpec, number uint32) {
	if o.Count == 0 {
		o.Kind = KindOff
		return
	}
	o.Kind, o.Register = KindVGPR, uint16(number)
	if in.isSet(spec.agpr) {
		o.Kind = KindAGPR
	}
	if spec.high == 0 {
		return
	}
	o.Half = LowHalf
	if in.isSet(spec.high) {
		o.Half = HighHalf
	}
	if uint8(spec.high) == spec.at.Low+7 { // short encodings take the flag from the register number
		o.Register &= 127
	}
}

func (in *Inst) readScalar(o *Operand, code uint32) {
	// Tuples are aligned: the low bits of their number do not count.
	aligned := uint16(code) &^ [...]uint16{0, 0, 1, 3}[min(o.Count, 3)]
	switch {
	case code >= sourceFlatScratch && code < sourceVCC && in.generation() == 9:
		o.Kind, o.Register = KindSpecial, uint16(code)
	case code < sourceVCC:
		o.Kind, o.Register = KindSGPR, aligned
	case code < firstTTMP:
		o.Kind, o.Register = KindVCC, uint16(code-sourceVCC)
	case code >= sourceExec:
		o.Kind, o.Register = KindExec, uint16(code-sourceExec)
	case code == in.sourceNull():
		o.Kind, o.Count = KindNull, 0
	case code == in.sourceNull()^1:
		o.Kind = KindM0
	default:
		o.Kind, o.Register = KindTTMP, aligned-firstTTMP
	}
}
