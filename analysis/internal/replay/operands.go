package replay

import (
	"math"
	"strconv"
	"strings"

	"github.com/attkit/attkit/isa"
)

func (op *operation) findConstants() {
	op.constants = make([]pair, len(op.Operands))
	for i, o := range op.Operands {
		switch o.Kind {
		case isa.KindNull, isa.KindOff:
			op.constants[i] = pair{zero, zero}
		case isa.KindInteger, isa.KindLiteral:
			op.constants[i] = pair{constant(uint32(o.Value)), constant(uint32(o.Value >> 32))}
			// Whether a literal's top bit is a sign depends on the opcode.
			if o.Kind == isa.KindLiteral && o.Value>>31 == 1 && (op.Mnemonic[0] != 's' || !strings.HasSuffix(op.Mnemonic, "_b64")) {
				op.constants[i].high = nil
			}
		case isa.KindFloat:
			if !strings.Contains(op.Mnemonic, "16") && !strings.Contains(op.Mnemonic, "64") {
				op.constants[i].low = constant(math.Float32bits(float32(o.Float)))
			}
		}
	}
}

// setting returns the number in a modifier such as "offset:16", or 0 without the modifier.
func (op *operation) setting(name string) (number uint32, ok bool) {
	text, found := op.Modifier(name)
	n, err := strconv.ParseInt(text, 0, 64)
	return uint32(n), !found || err == nil
}

// raw returns a word of an operand, with whatever it holds.
func (m *machine) raw(op *operation, operand, word int) *value {
	o := &op.Operands[operand]
	switch {
	case o.Kind > isa.KindSpecial && word == 0:
		return op.constants[operand].low
	case o.Kind > isa.KindSpecial && word == 1:
		return op.constants[operand].high
	case word >= int(o.Count):
		return nil
	}
	r := registerOf(o.Kind, int(o.Register)+word)
	switch {
	case o.Kind == isa.KindVGPR || o.Kind == isa.KindAGPR:
		return m.visible(m.registers[r])
	case o.Kind == isa.KindSpecial && r != scc:
		return m.shared(allBits)
	}
	return m.scalar(r)
}

func (m *machine) read(op *operation, operand int) *value {
	return m.raw(op, operand, 0).number(allBits)
}

func (m *machine) read64(op *operation, operand int) pair {
	high := m.raw(op, operand, 1)
	if high != nil && high.junk != 0 {
		high = nil
	}
	return pair{m.read(op, operand), high}
}

// readMask returns an operand that has a bit for each lane, and the carry that it is, if any.
func (m *machine) readMask(op *operation, operand int) (*laneMask, *carry) {
	words := [2]*tree{noBits, noBits}
	var from *carry
	for i := range m.width / 32 {
		v := m.raw(op, operand, i).number(allBits)
		if !v.uniform() {
			v = m.shared(allBits)
		}
		if words[i] = treeOf(v); i == 0 {
			from = v.carry
		} else if v.carry != from {
			from = nil
		}
	}
	return newLaneMask(words[0], words[1]), from
}

// put sets a word of a result.
func (m *machine) put(op *operation, operand, word int, v *value) {
	o := &op.Operands[operand]
	if !o.Dest || o.Kind >= isa.KindSpecial || word >= int(o.Count) {
		return
	}
	if o.Kind != isa.KindVGPR && o.Kind != isa.KindAGPR && (!v.uniform() || v.unknown != 0 || v.number(allBits) != v) {
		v = nil
	}
	m.results[registerOf(o.Kind, int(o.Register)+word)] = v
}

func (m *machine) put64(op *operation, p pair) {
	m.put(op, 0, 0, p.low)
	m.put(op, 0, 1, p.high)
}

// A part is the bits of a register that an operand stands for.
type part struct{ offset, width uint32 }

var (
	wholeWord = part{0, 32}
	sdwaParts = map[string]part{
		"BYTE_0": {0, 8}, "BYTE_1": {8, 8}, "BYTE_2": {16, 8}, "BYTE_3": {24, 8}, "WORD_0": {0, 16}, "WORD_1": {16, 16}, "DWORD": wholeWord,
	}
)

// partOf returns the part of an operand, given its SDWA modifier.
func (op *operation) partOf(operand int, modifier string) (p part, ok bool) {
	if name, found := op.Modifier(modifier); found {
		p, ok = sdwaParts[name]
		return p, ok
	}
	if op.Operands[operand].Half == isa.HighHalf {
		return part{16, 16}, true
	}
	return wholeWord, true
}

// readPart returns a part of a source, as an operation of some width sees it.
func (m *machine) readPart(op *operation, operand int, p part, width uint32) *value {
	v := m.raw(op, operand, 0)
	if p != wholeWord {
		v = m.field(v, p.offset, p.width, op.Operands[operand].SignExtend)
	}
	if width < 32 {
		return m.field(v, 0, width, false)
	}
	return v
}

// inserted returns a register with one half replaced.
func (m *machine) inserted(old, half *value, offset uint32) *value {
	kept := ^(uint32(0xffff) << offset)
	if half = m.shl(half, constant(offset)); !half.known() {
		return nil
	}
	if rest := m.and(old.number(kept), constant(kept)); rest.known() && m.exec.maybe&rest.unknown == 0 {
		return m.or(half, rest)
	}
	half.junk = kept
	return half
}
