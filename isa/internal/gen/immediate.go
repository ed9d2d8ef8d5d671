package main

import (
	"fmt"
	"strings"

	"github.com/attkit/attkit/isa/internal/encoding"
)

// immediate learns an operand that is a field of the instruction.
func (l *learner) immediate(i int, spec *operandSpec) error {
	text := l.seed.operands[i]
	bits := l.bitsWhere(func(r *reading) bool { return l.operandIn(r, i) != text })
	if bits == nil {
		return fmt.Errorf("no bit changes %q", text)
	}
	top := bits[len(bits)-1]
	spec.at = encoding.Bits{Low: bits[0], Width: top - bits[0] + 1}
	if spec.at.Width == 64 {
		spec.coding, spec.number, spec.at = "codeConstant64", "numberFloat64", encoding.Bits{}
		return nil
	}
	// names reads the operand, less its brackets, for each value of its low bits.
	names := func(width int, name func(string) string) {
		spec.texts = &table{}
		for _, r := range l.ask(everyValue(l.Seed, span(spec.at.Low, width))...) {
			spec.texts.texts = append(spec.texts.texts, "")
			if r != nil {
				spec.texts.texts[len(spec.texts.texts)-1] = name(l.operandIn(r, i))
			}
		}
	}
	symbolic := func(s string) string {
		_, s, _ = strings.Cut(strings.TrimSuffix(s, ")"), "(")
		if s == "" || s[0] <= '9' {
			return ""
		}
		return s
	}
	switch largest := l.flipped(i, top); {
	case strings.HasPrefix(text, "hwreg("):
		spec.coding = "codeHardwareRegister"
		names(6, func(s string) string { return strings.TrimSuffix(symbolic(s), ", 0, 1") })
	case strings.HasPrefix(text, "sendmsg("):
		spec.coding = "codeMessage"
		names(min(l.Target.Generation/11+7, 8), symbolic)
	case strings.HasPrefix(text, "gpr_idx("):
		spec.coding = "codeIndexMode"
	case strings.HasPrefix(text, "UC_VERSION"):
		spec.coding = "codeVersion"
		names(4, func(s string) string { return s })
	case text[0] > '9':
		spec.coding = "codeNamed"
		names(int(spec.at.Width), func(s string) string { return s })
	case spec.at.Width == 32 && text == "0":
		spec.coding = "codeInlineOrHex"
	case spec.at.Width == 32:
		spec.coding = "codeConstant"
	case strings.HasPrefix(largest, "-0x"):
		spec.coding = "codeSignedHex"
	case strings.HasPrefix(text, "0x"):
		spec.coding = "codeHex"
	case strings.HasPrefix(largest, "0x") || spec.at.Width <= 7:
		spec.coding = "codeInlineOrHex"
	case strings.HasPrefix(largest, "-"):
		spec.coding = "codeSignedDecimal"
	default:
		spec.coding = "codeDecimal"
	}
	return nil
}
