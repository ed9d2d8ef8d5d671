package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/attkit/attkit/isa/internal/encoding"
	"github.com/attkit/attkit/isa/internal/survey"
)

// A form is the syntax of an opcode. It and its parts mirror the types of the
// same names in package isa, with that package's constants as strings.
type form struct {
	suffix    string
	constant  int // words
	operands  []*operandSpec
	modifiers []*modifierSpec
}

// A learner works out the form of one variant of one opcode.
type learner struct {
	*survey.Opcode
	yield  func(*question) bool
	shared map[string]*table // long tables, which are read once for each target

	seed  *reading
	flips []*reading // for each bit, the seed with it flipped, or nil
}

// ask returns LLVM's text for each probe, or nil where it rejects the probe or
// sees another opcode.
func (l *learner) ask(probes ...encoding.Words) []*reading {
	return l.askSized(0, probes)
}

// askSized is ask, but also answers nil for an instruction that is not of the given size.
func (l *learner) askSized(size int, probes []encoding.Words) []*reading {
	q := question{probes: probes}
	l.yield(&q)
	readings := make([]*reading, len(probes))
	for i, line := range q.lines {
		text := l.Own(line.Text)
		if line.Flawed() || text == "" || size != 0 && len(line.Code) != size {
			continue
		}
		if r := read(text); r.mnemonic == l.Mnemonic+l.Suffix {
			readings[i] = r
		}
	}
	return readings
}

// learn returns nil for wave64 if the form is that of wave32.
func (l *learner) learn(wave64 bool) (*form, error) {
	l.seed = l.ask(l.Seed)[0]
	if wave64 && (l.seed == nil || slices.Equal(l.seed.operands, read(l.Own(l.Line.Text)).operands)) {
		return nil, nil
	}
	f := &form{suffix: l.Suffix}
	if l.Variant == encoding.Plain {
		f.constant = len(l.Line.Code)/4 - int(l.Layout.Words)
	}
	if coding, ok := wholeOperands[l.Mnemonic]; ok {
		f.operands = []*operandSpec{{coding: coding, at: encoding.Bits{Width: 16}}}
		return f, nil
	}

	probes := make([]encoding.Words, 8*len(l.Line.Code))
	for bit := range probes {
		w := l.Seed.Flip(uint8(bit))
		l.Layout.Stamp(&w, l.Number)
		if l.Layout.Variant(l.Target.Generation, &w) != l.Variant {
			w = l.Seed
		}
		probes[bit] = w
	}
	l.flips = l.askSized(len(l.Line.Code), probes)

	for i := range l.seed.operands {
		spec, err := l.operand(i)
		if err != nil {
			return nil, fmt.Errorf("operand %d: %w", i, err)
		}
		f.operands = append(f.operands, spec)
	}
	for _, name := range l.modifierNames() {
		f.modifiers = append(f.modifiers, l.modifier(name))
	}
	return f, nil
}

// wholeOperands names the opcodes whose one operand does not read as one word.
var wholeOperands = map[string]string{
	"s_waitcnt": "codeWaitCounts", "s_waitcnt_depctr": "codeDependencies", "s_wait_alu": "codeDependencies",
	"s_delay_alu": "codeDelay", "s_endpgm": "codeOptionalDecimal",
}

// bitsWhere returns the bits whose flip gives a text that passes a test.
func (l *learner) bitsWhere(test func(*reading) bool) (bits []uint8) {
	for bit, r := range l.flips {
		if r != nil && test(r) {
			bits = append(bits, uint8(bit))
		}
	}
	return bits
}

func (l *learner) modifierNames() []string {
	seen := maps.Clone(l.seed.modifiers)
	for _, r := range l.flips {
		if r != nil {
			maps.Copy(seen, r.modifiers)
		}
	}
	order := modifierOrder
	for prefix, own := range otherOrders {
		if l.named(prefix) {
			order = slices.Concat(own, slices.DeleteFunc(slices.Clone(order), func(name string) bool { return slices.Contains(own, name) }))
		}
	}
	return slices.DeleteFunc(slices.Clone(order), func(name string) bool { return seen[name] == "" })
}

func (l *learner) is(formats ...encoding.Format) bool {
	return slices.Contains(formats, l.Layout.Format)
}

// isImage is false for gfx1250's tensor transfers, which have the format of images.
func (l *learner) isImage() bool { return l.is(encoding.MIMG, encoding.VSAMPLE) && !l.isGfx1250() }

func (l *learner) isGfx1250() bool { return l.Target.Family() == encoding.Gfx1250 }

func (l *learner) named(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(l.Mnemonic, p) })
}

// runsOf joins ascending bits into runs.
func runsOf(bits []uint8) (runs []encoding.Bits) {
	for i, bit := range bits {
		if i > 0 && bit == bits[i-1]+1 && bit%32 != 0 {
			runs[len(runs)-1].Width++
		} else {
			runs = append(runs, encoding.Bits{Low: bit, Width: 1})
		}
	}
	return runs
}

// everyValue returns a probe for each value of some bits.
func everyValue(base encoding.Words, bits []uint8) []encoding.Words {
	probes := make([]encoding.Words, 1<<len(bits))
	for value := range probes {
		probes[value] = base
		for i, bit := range bits {
			probes[value].Set(encoding.Bits{Low: bit, Width: 1}, uint32(value>>i))
		}
	}
	return probes
}

func span(low uint8, width int) (bits []uint8) {
	for i := range width {
		bits = append(bits, low+uint8(i))
	}
	return bits
}
