package replay

import (
	"math/bits"
	"strings"
)

type handler = func(*machine, *operation)

// scalarNames gives later generations' opcodes the names that gfx9 has for them.
var scalarNames = strings.NewReplacer("add_co_ci", "addc", "sub_co_ci", "subb", "_co_", "_", "_not1", "n2", "_not0", "n1", "ctz", "ff1", "clz_i32_u", "flbit_i32_b")

// bitwise has the operations that lane masks pass through, by the middle of their names.
var bitwise = map[string]func(a, b uint32) uint32{
	"and": andBits, "or": orBits, "xor": xorBits, "andn2": andNot,
	"andn1": func(a, b uint32) uint32 { return ^a & b },
	"orn1":  func(a, b uint32) uint32 { return ^a | b },
	"orn2":  func(a, b uint32) uint32 { return a | ^b },
	"nand":  func(a, b uint32) uint32 { return ^(a & b) },
	"nor":   func(a, b uint32) uint32 { return ^(a | b) },
	"xnor":  func(a, b uint32) uint32 { return ^(a ^ b) },
}

// scalarOperation returns nil for one that is not modelled.
func scalarOperation(op *operation) handler {
	name := scalarNames.Replace(strings.TrimPrefix(op.Mnemonic, "s_"))
	words := strings.Split(name, "_")
	kind, operands := words[0], len(op.Operands)
	switch {
	case operands < 2 || !op.shaped(operands):
		return nil
	case bitwise[kind] != nil && len(words) == 2 && operands == 3:
		return func(m *machine, op *operation) { m.scalarBitwise(op, kind) }
	case bitwise[kind] != nil && len(words) == 3 && operands == 2:
		return func(m *machine, op *operation) { m.changeExec(op, bitwise[kind], words[1] == "saveexec") }
	case (kind == "cmp" || kind == "cmpk") && len(words) == 3:
		return scalarComparison(words[1], words[2], kind == "cmpk")
	}
	if o, ok := scalarOperations[name]; ok && o.operands == operands {
		return o.run
	}
	return nil
}

func (m *machine) scalarBitwise(op *operation, kind string) {
	var results [2]*value
	for i := range min(int(op.Operands[0].Count), 2) {
		a, b := m.raw(op, 1, i), m.raw(op, 2, i)
		if !a.uniform() || !b.uniform() {
			return
		}
		var number *value
		switch {
		case a.known() && b.known():
			results[i] = constant(bitwise[kind](a.word, b.word))
			continue
		case kind == "and":
			number = m.and(a, b)
		case kind == "andn2":
			number = m.and(a, m.not(b))
		case kind == "or" || kind == "xor":
			number = m.mix(bitwise[kind], a, b)
		}
		results[i] = m.withTree(combine(bitwise[kind], treeOf(a), treeOf(b)), number)
	}
	m.putTested(op, results[0], results[1])
}

// changeExec is s_*_saveexec and s_*_wrexec.
func (m *machine) changeExec(op *operation, f func(a, b uint32) uint32, saves bool) {
	var results [2]*value
	for i := range min(int(op.Operands[0].Count), 2) {
		source, old := m.raw(op, 1, i), m.scalar(exec+register(i))
		if !source.uniform() {
			return
		}
		results[i] = m.withTree(combine(f, treeOf(source), treeOf(old)), nil)
		if m.put(op, 0, i, results[i]); saves {
			m.put(op, 0, i, old)
		}
		m.results[exec+register(i)] = results[i]
	}
	m.results[scc] = nonZero(results[0], results[1], op.Operands[0].Count != 1)
}

// putTested sets a result, and SCC if that is not zero.
func (m *machine) putTested(op *operation, low, high *value) {
	m.put64(op, pair{low, high})
	m.results[scc] = nonZero(low, high, op.Operands[0].Count != 1)
}

func nonZero(low, high *value, wide bool) *value {
	if !wide {
		high = zero
	}
	set := func(v *value) bool {
		return v != nil && (v.tree != nil && v.tree.ones != 0 || v.known() && v.word != 0)
	}
	switch {
	case set(low) || set(high):
		return one
	case low.known() && high.known():
		return zero
	}
	return nil
}

// comparisonOf reads the two ends of a name such as v_cmp_lt_u32.
func comparisonOf(test, numbers string) (*comparison, bool) {
	c, ok := comparisons[test]
	c.signed = strings.HasPrefix(numbers, "i")
	c.width = map[string]uint32{"i16": 16, "u16": 16, "i32": 32, "u32": 32, "i64": 64, "u64": 64}[numbers]
	return &c, ok && c.width != 0
}

func scalarComparison(test, numbers string, short bool) handler {
	c, ok := comparisonOf(test, numbers)
	if !ok {
		return nil
	}
	return func(m *machine, op *operation) {
		a, b := pair{m.read(op, 0), zero}, pair{m.read(op, 1), zero}
		switch {
		case c.width == 64:
			a, b = m.read64(op, 0), m.read64(op, 1)
		case short:
			b.low = m.field(b.low, 0, 16, c.signed)
		}
		m.results[scc] = m.outcome(c, a, b)
	}
}

// outcome compares two scalars.
func (m *machine) outcome(c *comparison, a, b pair) *value {
	switch ones, maybe := m.compare(c, a, b); {
	case ones != 0:
		return one
	case maybe == 0:
		return zero
	}
	return nil
}

type opcode struct {
	operands int
	run      handler
}

type binaryFunc = func(m *machine, a, b *value) *value

func exactly(f func(a, b uint32) uint32) binaryFunc {
	return func(m *machine, a, b *value) *value { return m.exact(f, a, b, allBits) }
}

// plain is an operation of two sources that leaves SCC alone, or unknown.
func plain(f binaryFunc) opcode {
	return opcode{3, func(m *machine, op *operation) { m.put(op, 0, 0, f(m, m.read(op, 1), m.read(op, 2))) }}
}

func tested(f binaryFunc) opcode {
	return opcode{3, func(m *machine, op *operation) { m.putTested(op, f(m, m.read(op, 1), m.read(op, 2)), nil) }}
}

// unary is a function of one known source of 32 or 64 bits.
func unary(f func(uint64) uint32, tests bool) opcode {
	return opcode{2, func(m *machine, op *operation) {
		source := pair{m.read(op, 1), zero}
		if strings.HasSuffix(op.Mnemonic, "64") {
			source = m.read64(op, 1)
		}
		if source.known() && tests {
			m.putTested(op, constant(f(source.at(0))), nil)
		} else if source.known() {
			m.put(op, 0, 0, constant(f(source.at(0))))
		}
	}}
}

// withShort is an operation on its destination and a signed 16-bit number.
func withShort(f binaryFunc) opcode {
	return opcode{2, func(m *machine, op *operation) {
		m.put(op, 0, 0, f(m, m.read(op, 0), m.field(m.read(op, 1), 0, 16, true)))
	}}
}

// carrying is an addition or subtraction that sets SCC to its carry, and may take one.
func carrying(subtracts, takesCarry bool) opcode {
	return opcode{3, func(m *machine, op *operation) {
		a, b, in := m.read(op, 1), m.read(op, 2), zero
		if takesCarry {
			in = m.scalar(scc)
		}
		f, wide := m.add, plus64
		if subtracts {
			f, wide = m.sub, minus64
		}
		m.put(op, 0, 0, f(f(a, b), in))
		switch {
		case a.known() && b.known() && in.known():
			m.results[scc] = constant(truth(wide(wide(uint64(a.word), uint64(b.word)), uint64(in.word))>>32 != 0))
		case !subtracts && (uint64(a.possible())+uint64(b.possible())+uint64(in.possible()))>>32 == 0:
			m.results[scc] = zero
		}
	}}
}

func shiftAndAdd(by uint32) opcode {
	return plain(func(m *machine, a, b *value) *value { return m.add(m.shl(a, constant(by)), b) })
}

func shift64(f func(m *machine, a pair, by *value) pair) opcode {
	return opcode{3, func(m *machine, op *operation) {
		result := f(m, m.read64(op, 1), m.read(op, 2))
		m.putTested(op, result.low, result.high)
	}}
}

func scalarField(signed bool) opcode {
	return tested(func(m *machine, a, b *value) *value {
		if !b.isConstant() || b.word>>16&0x7f >= 32 {
			return nil
		}
		return m.field(a, b.word&31, b.word>>16&31, signed)
	})
}

func bitTest(set uint32) opcode {
	return opcode{2, func(m *machine, op *operation) {
		if bit := m.and(m.shr(m.read(op, 0), m.read(op, 1)), one); bit.known() {
			m.results[scc] = constant(truth(bit.word == set))
		}
	}}
}

func move(m *machine, op *operation) { m.put64(op, pair{m.raw(op, 1, 0), m.raw(op, 1, 1)}) }

// selecting takes one operand if SCC is set, and another if not.
func selecting(operands, yes, no int) opcode {
	return opcode{operands, func(m *machine, op *operation) {
		for i := range int(op.Operands[0].Count) {
			switch condition, a, b := m.scalar(scc), m.raw(op, yes, i), m.raw(op, no, i); {
			case condition.known() && condition.word == 0:
				m.put(op, 0, i, b)
			case condition.known() || a.uniform() && b.uniform() && a.base == b.base && a.word == b.word:
				m.put(op, 0, i, a)
			default:
				m.put(op, 0, i, m.shared(a.possible()|b.possible()))
			}
		}
	}}
}

func lowestBit(a uint64) uint32 {
	if a == 0 {
		return allBits
	}
	return uint32(bits.TrailingZeros64(a))
}

func highestBit(a uint32) uint32 {
	if a == 0 {
		return allBits
	}
	return uint32(bits.LeadingZeros32(a))
}

func countOnes(a uint64) uint32 { return uint32(bits.OnesCount64(a)) }

func invert(m *machine, op *operation) {
	var results [2]*value
	for i := range min(int(op.Operands[0].Count), 2) {
		if a := m.raw(op, 1, i); a.uniform() {
			results[i] = m.withTree(combine(xorBits, treeOf(a), leaf(allBits)), m.not(a))
		}
	}
	m.putTested(op, results[0], results[1])
}

var scalarOperations = map[string]opcode{
	"mov_b32": {2, move}, "mov_b64": {2, move}, "not_b32": {2, invert}, "not_b64": {2, invert},
	"cselect_b32": selecting(3, 1, 2), "cselect_b64": selecting(3, 1, 2), "cmov_b32": selecting(2, 1, 0), "cmov_b64": selecting(2, 1, 0),

	"movk_i32": withShort(func(_ *machine, _, b *value) *value { return b }),
	"addk_i32": withShort((*machine).add), "mulk_i32": withShort((*machine).mul),

	"add_i32": plain((*machine).add), "sub_i32": plain((*machine).sub), "mul_i32": plain((*machine).mul),
	"add_u32": carrying(false, false), "addc_u32": carrying(false, true), "sub_u32": carrying(true, false), "subb_u32": carrying(true, true),
	"mul_hi_u32": plain(exactly(highProduct)), "mul_hi_i32": plain(exactly(signedHighProduct)),
	"min_i32": plain(exactly(signedMin)), "max_i32": plain(exactly(signedMax)),
	"min_u32": plain(exactly(unsignedMin)), "max_u32": plain(exactly(unsignedMax)),
	"lshl1_add_u32": shiftAndAdd(1), "lshl2_add_u32": shiftAndAdd(2), "lshl3_add_u32": shiftAndAdd(3), "lshl4_add_u32": shiftAndAdd(4),
	"add_nc_u64": {3, func(m *machine, op *operation) { m.put64(op, m.add64(m.read64(op, 1), m.read64(op, 2))) }},
	"sub_nc_u64": {3, func(m *machine, op *operation) {
		if a, b := m.read64(op, 1), m.read64(op, 2); a.known() && b.known() {
			m.put64(op, m.exact64(minus64, a, b))
		}
	}},
	"mul_u64": {3, func(m *machine, op *operation) {
		a, b := m.read64(op, 1), m.read64(op, 2)
		if m.put(op, 0, 0, m.mul(a.low, b.low)); a.known() && b.known() {
			m.put64(op, m.exact64(func(a, b uint64) uint64 { return a * b }, a, b))
		}
	}},

	"lshl_b32": tested((*machine).shl), "lshr_b32": tested((*machine).shr), "ashr_i32": tested((*machine).sar),
	"lshl_b64": shift64((*machine).shl64),
	"lshr_b64": shift64(func(m *machine, a pair, by *value) pair { return m.shr64(a, by, false) }),
	"ashr_i64": shift64(func(m *machine, a pair, by *value) pair { return m.shr64(a, by, true) }),
	"bfe_u32":  scalarField(false), "bfe_i32": scalarField(true), "bfm_b32": plain(exactly(bitMask)),
	"pack_ll_b32_b16": plain(exactly(func(a, b uint32) uint32 { return a&0xffff | b<<16 })),

	"bitcmp0_b32": bitTest(0), "bitcmp1_b32": bitTest(1),
	"bitset0_b32": {2, func(m *machine, op *operation) {
		m.put(op, 0, 0, m.and(m.read(op, 0), m.not(m.shl(one, m.read(op, 1)))))
	}},
	"bitset1_b32": {2, func(m *machine, op *operation) { m.put(op, 0, 0, m.or(m.read(op, 0), m.shl(one, m.read(op, 1)))) }},

	"abs_i32":       unary(func(a uint64) uint32 { return signedMax(uint32(a), -uint32(a)) }, true),
	"brev_b32":      unary(func(a uint64) uint32 { return bits.Reverse32(uint32(a)) }, false),
	"sext_i32_i8":   unary(func(a uint64) uint32 { return uint32(int8(a)) }, false),
	"sext_i32_i16":  unary(func(a uint64) uint32 { return uint32(int16(a)) }, false),
	"flbit_i32_b32": unary(func(a uint64) uint32 { return highestBit(uint32(a)) }, false),
	"bcnt1_i32_b32": unary(countOnes, true), "bcnt1_i32_b64": unary(countOnes, true),
	"ff1_i32_b32": unary(lowestBit, false), "ff1_i32_b64": unary(lowestBit, false),
}
