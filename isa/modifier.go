package isa

import "github.com/attkit/attkit/isa/internal/encoding"

// appendModifier prints a space and a modifier, unless it has its default value.
func (in *Inst) appendModifier(b []byte, spec *modifierSpec) []byte {
	value, texts := in.gather(&spec.at), textTables[spec.texts]
	switch spec.style {
	case styleTable:
		if text := texts[value]; text != "" {
			b = append(append(b, ' '), text...)
		}
		return b
	case styleDPP8:
		return in.appendDPP8(b, value)
	case styleScalarOffset, styleSignedScalarOffset:
		if hasRegister, hasImmediate := in.scalarOffsetParts(spec); hasRegister && hasImmediate {
			b = appendHex(append(b, " offset:"...), in.scalarOffset(spec))
		}
		return b
	}
	if value == 0 {
		return b
	}
	b = append(append(append(b, ' '), texts[0]...), ':')
	switch spec.style {
	case styleSigned:
		return appendDecimal(b, in.getSigned(spec.at[0]))
	case styleSwizzle:
		return appendSwizzle(b, value)
	}
	return appendDecimal(b, value)
}

func (in *Inst) appendDPP8(b []byte, lanes uint32) []byte {
	b = append(b, " dpp8:["...)
	for lane := range 8 {
		b = append(b, '0'+byte(lanes>>(3*lane)&7), ',')
	}
	b[len(b)-1] = ']'
	if in.words.Get(encoding.VariantField(in.generation(), in.format)) == encoding.SourceDPP8FetchInactive {
		b = append(b, " fi:1"...)
	}
	return b
}

// appendSwizzle prints the pattern of ds_swizzle_b32 by its most specific name.
func appendSwizzle(b []byte, pattern uint32) []byte {
	named := func(name string, args ...uint32) []byte {
		b = append(append(b, "swizzle("...), name...)
		for _, arg := range args {
			b = appendDecimal(append(b, ','), arg)
		}
		return append(b, ')')
	}
	isPowerOfTwo := func(n uint32) bool { return n != 0 && n&(n-1) == 0 }
	// Below 0x8000, a lane reads from lane (own & and | or) ^ xor.
	and, or, xor := pattern&31, pattern>>5&31, pattern>>10&31
	switch group := 32 - and; {
	case pattern >= 0xe000:
		return named("FFT", pattern&31)
	case pattern >= 0xc000:
		return named("ROTATE", pattern>>10&1, pattern>>5&31)
	case pattern >= 0x8100:
		return appendDecimal(b, pattern)
	case pattern >= 0x8000:
		return named("QUAD_PERM", pattern&3, pattern>>2&3, pattern>>4&3, pattern>>6&3)
	case and == 31 && or == 0 && isPowerOfTwo(xor):
		return named("SWAP", xor)
	case and == 31 && or == 0 && xor != 0 && isPowerOfTwo(xor+1):
		return named("REVERSE", xor+1)
	case group > 1 && isPowerOfTwo(group) && or < group && xor == 0:
		return named("BROADCAST", group, or)
	}
	b = append(b, `swizzle(BITMASK_PERM,"`...)
	fromZero, fromOne := or^xor, (and|or)^xor
	for bit := 4; bit >= 0; bit-- {
		b = append(b, "0pi1"[fromZero>>bit&1<<1|fromOne>>bit&1])
	}
	return append(b, `")`...)
}
