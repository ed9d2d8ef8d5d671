package isa

import (
	"math"
	"strconv"
)

// A numberType is the type of a source, as far as it changes how constants print.
type numberType uint8

const (
	number32 numberType = iota
	numberInt16
	numberFloat16
	numberBFloat16
	numberPackedFloat16
	numberPackedBFloat16
	numberBits // has no inline floats, so those print as their bits
	numberInt64
	numberFloat64
)

// inlineFloats lists the inline constants from code firstFloat, with their bits
// as half precision and as bfloat16.
var inlineFloats = [...]struct {
	value        float64
	text         string
	half, bfloat uint32
}{
	{0.5, "0.5", 0x3800, 0x3f00}, {-0.5, "-0.5", 0xb800, 0xbf00},
	{1, "1.0", 0x3c00, 0x3f80}, {-1, "-1.0", 0xbc00, 0xbf80},
	{2, "2.0", 0x4000, 0x4000}, {-2, "-2.0", 0xc000, 0xc000},
	{4, "4.0", 0x4400, 0x4080}, {-4, "-4.0", 0xc400, 0xc080},
	{inverseTwoPi, "0.15915494", 0x3118, 0x3e22},
}

const inverseTwoPi = 0.15915494309189532

func appendFloat(b []byte, value float64, t numberType) []byte {
	if value == inverseTwoPi && t >= numberInt64 {
		return append(b, "0.15915494309189532"...)
	}
	for _, f := range &inlineFloats {
		switch {
		case f.value != value:
		case t == numberBits:
			return appendHex(b, int64(math.Float32bits(float32(value))))
		case t == numberInt16:
			return appendHex(b, int64(f.half))
		default:
			return append(b, f.text...)
		}
	}
	return strconv.AppendFloat(b, value, 'g', -1, 64)
}

func isInlineInteger(n int64) bool { return -16 <= n && n <= 64 }

// inlineFloatText returns the inline constant with the same bits as a word, or "".
func inlineFloatText(word uint32, t numberType) string {
	for i := range inlineFloats {
		var same bool
		switch f := &inlineFloats[i]; t {
		case numberFloat16, numberPackedFloat16:
			same = word == f.half
		case numberBFloat16, numberPackedBFloat16:
			same = word == f.bfloat
		case numberBits:
		case numberFloat64: // a literal is the upper word
			same = uint64(word)<<32 == math.Float64bits(f.value)
		default:
			same = word == math.Float32bits(float32(f.value))
		}
		if same {
			return inlineFloats[i].text
		}
	}
	return ""
}

// couldBeInline reports whether LLVM marks a literal as "lit(...)", lest its
// text assemble to an inline constant.
func couldBeInline(word uint32, t numberType) bool {
	switch t {
	case numberFloat64, numberBits:
		return false
	case numberInt64:
		return isInlineInteger(int64(word))
	case numberFloat16, numberBFloat16:
		return isInlineInteger(int64(int16(word))) || inlineFloatText(word&0xffff, t) != ""
	}
	return isInlineInteger(int64(int32(word))) || inlineFloatText(word, t) != ""
}

func appendLiteral(b []byte, word uint32, t numberType) []byte {
	if couldBeInline(word, t) {
		return append(appendHex(append(b, "lit("...), int64(word)), ')')
	}
	switch t {
	case numberInt16, numberFloat16:
		word &= 0xffff
	case numberBits:
		return appendNarrowed(b, word, t)
	case numberFloat64:
		if word == 0 {
			return append(b, '0')
		}
		if text := inlineFloatText(word, t); text != "" {
			return append(b, text...)
		}
	}
	return appendHex(b, int64(word))
}

// appendLiteral64 prints a literal of two words. LLVM marks one that would fit in one word.
func appendLiteral64(b []byte, value uint64, t numberType) []byte {
	if value>>32 == 0 {
		return append(appendHex(append(b, "lit64("...), int64(value)), ')')
	}
	if t < numberInt64 {
		return appendNarrowed(b, uint32(value), t)
	}
	if isInlineInteger(int64(value)) {
		return appendDecimal(b, int64(value))
	}
	for _, f := range &inlineFloats {
		if math.Float64bits(f.value) == value {
			return appendFloat(b, f.value, numberFloat64)
		}
	}
	if t == numberFloat64 && uint32(value) == 0 {
		value >>= 32
	}
	return strconv.AppendUint(append(b, "0x"...), value, 16)
}

// appendNarrowed prints the part of a literal of two words that a narrower source reads.
func appendNarrowed(b []byte, word uint32, t numberType) []byte {
	n, part := int64(int32(word)), word
	if t == numberFloat16 || t == numberBFloat16 {
		n, part = int64(int16(word)), word&0xffff
	}
	if isInlineInteger(n) {
		return appendDecimal(b, n)
	}
	if text := inlineFloatText(part, t); text != "" {
		return append(b, text...)
	}
	if t == numberInt16 || t == numberFloat16 {
		word &= 0xffff
	}
	return appendHex(b, int64(word))
}

func appendInlineOrHex(b []byte, word uint32) []byte { return appendNarrowed(b, word, number32) }

func appendHex(b []byte, n int64) []byte {
	if n < 0 {
		b, n = append(b, '-'), -n
	}
	return strconv.AppendUint(append(b, "0x"...), uint64(n), 16)
}

func appendDecimal[N int64 | uint32 | uint16](b []byte, n N) []byte {
	return strconv.AppendInt(b, int64(n), 10)
}

// appendCall prints "name(a, b)".
func appendCall(b []byte, name string, args ...uint32) []byte {
	b = append(append(b, name...), '(')
	for i, arg := range args {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = appendDecimal(b, arg)
	}
	return append(b, ')')
}
