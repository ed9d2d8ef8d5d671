package replay

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/attkit/attkit/isa"
)

// vectorNames gives later generations' opcodes the names that gfx9 has for them.
var vectorNames = strings.NewReplacer(
	"add_co_ci", "addc_co", "subrev_co_ci", "subbrev_co", "sub_co_ci", "subb_co", "mad_co_", "mad_", "_nc_", "_",
	"ctz_i32_b32", "ffbl_b32", "clz_i32_u32", "ffbh_u32",
)

var sdwaModifiers = []string{"dst_sel", "dst_unused", "src0_sel", "src1_sel"}

// A formula gives a word from up to three sources.
type formula struct {
	sources int
	f       func(m *machine, a, b, c *value) *value
	// raw is set if it takes sources with junk in them, and upper words.
	raw bool
}

// vectorOperation returns nil for one that is not modelled.
func (p *Program) vectorOperation(op *operation) handler {
	name := vectorNames.Replace(strings.TrimPrefix(op.Mnemonic, "v_"))
	if f, ok := formulas[name]; ok {
		return p.wordOperation(op, f, 32)
	}
	if f, ok := formulas16[name]; ok {
		return p.wordOperation(op, f, 16)
	}
	if o, ok := vectorOperations[name]; ok && op.shaped(o.operands) {
		return o.run
	}
	switch words := strings.Split(name, "_"); {
	case name == "bitop3_b32":
		if table, ok := op.setting("bitop3"); ok && op.shaped(4, "bitop3") {
			return func(m *machine, op *operation) {
				m.put(op, 0, 0, m.byTable(table, [3]*value{m.read(op, 1), m.read(op, 2), m.read(op, 3)}))
			}
		}
	case name == "bitop3_b16":
		if table, ok := op.setting("bitop3"); ok && op.shaped(4, "bitop3") {
			return func(m *machine, op *operation) {
				low := func(operand int) *value { return m.readPart(op, operand, wholeWord, 16) }
				m.put(op, 0, 0, m.inserted(nil, m.field(m.byTable(table, [3]*value{low(1), low(2), low(3)}), 0, 16, false), 0))
			}
		}
	case name == "pk_mov_b32":
		// This is how some compilers copy a pair.
		if selects, _ := op.Modifier("op_sel"); selects == "[0,1]" && op.shaped(3, "op_sel") && op.Operands[2].Count == 2 {
			return func(m *machine, op *operation) { m.put64(op, pair{m.raw(op, 1, 0), m.raw(op, 2, 1)}) }
		}
	case name == "cndmask_b32" && (op.shaped(3) || op.shaped(4)):
		return conditionalMove
	case (words[0] == "cmp" || words[0] == "cmpx") && len(words) == 3:
		return vectorComparison(op, words[1], words[2], words[0] == "cmpx")
	}
	return nil
}

// sourceParts returns the part of each operand from first on, and false if the operation
// has a modifier that is not modelled.
func (op *operation) sourceParts(first, sources int) (parts [3]part, ok bool) {
	modifiers := sdwaModifiers
	if slices.ContainsFunc(op.Operands, func(o isa.Operand) bool { return o.Half != isa.Whole }) {
		modifiers = []string{"op_sel"} // it repeats the halves
	}
	ok = first >= 0 && op.shaped(first+sources, modifiers...)
	for i := 0; ok && i < sources; i++ {
		parts[i], ok = op.partOf(first+i, [...]string{"src0_sel", "src1_sel", ""}[i])
	}
	return parts, ok
}

func (p *Program) wordOperation(op *operation, f formula, width uint32) handler {
	parts, ok := op.sourceParts(1, f.sources)
	if !ok {
		return nil
	}
	to, ok := op.partOf(0, "dst_sel")
	unused, sdwa := op.Modifier("dst_unused")
	if !ok || sdwa && to != wholeWord && unused != "UNUSED_PAD" {
		return nil
	}
	keepsHalf := width == 16 && (!sdwa || to == wholeWord) && (!p.facts.ClearsHighHalf || op.Mnemonic == "v_mad_u16")
	return func(m *machine, op *operation) {
		var sources [3]*value
		for i := range f.sources {
			if sources[i] = m.readPart(op, 1+i, parts[i], width); !f.raw {
				if sources[i] = sources[i].number(allBits); sources[i] == nil {
					return
				}
			}
		}
		v := f.f(m, sources[0], sources[1], sources[2])
		if width < 32 || to.width < 32 {
			v = m.field(v, 0, min(width, to.width), false)
		}
		switch {
		case keepsHalf && sdwa:
			v = m.inserted(nil, v, 0)
		case keepsHalf:
			v = m.inserted(m.raw(op, 0, 0), v, to.offset)
		case to.offset != 0:
			v = m.shl(v, constant(to.offset))
		}
		m.put(op, 0, 0, v)
	}
}

func of2(f binaryFunc) formula {
	return formula{sources: 2, f: func(m *machine, a, b, _ *value) *value { return f(m, a, b) }}
}

func reversed(f binaryFunc) formula {
	return of2(func(m *machine, a, b *value) *value { return f(m, b, a) })
}

func of1(f func(uint32) uint32) formula {
	return formula{sources: 1, f: func(m *machine, a, _, _ *value) *value {
		return m.exact(func(a, _ uint32) uint32 { return f(a) }, a, zero, allBits)
	}}
}

func of3(f func(a, b, c uint32) uint32) formula {
	return formula{sources: 3, f: func(m *machine, a, b, c *value) *value { return m.exact3(f, a, b, c) }}
}

// chained applies first to two sources, and then second to that and the third.
func chained(first, second binaryFunc) formula {
	return formula{sources: 3, f: func(m *machine, a, b, c *value) *value { return second(m, first(m, a, b), c) }}
}

func product24(signed bool) binaryFunc {
	return func(m *machine, a, b *value) *value {
		return m.mul(m.field(a, 0, 24, signed), m.field(b, 0, 24, signed))
	}
}

func vectorField(signed bool) formula {
	return formula{sources: 3, raw: true, f: func(m *machine, a, offset, width *value) *value {
		offset, width = offset.number(allBits), width.number(allBits)
		if !offset.isConstant() || !width.isConstant() {
			return nil
		}
		return m.field(a, offset.word&31, width.word&31, signed).without(offset.unknown | width.unknown)
	}}
}

// countLanesBelow is v_mbcnt, for the half of the wave that starts at a lane.
func countLanesBelow(first int) formula {
	return of2(func(m *machine, mask, start *value) *value {
		if !mask.known() {
			return nil
		}
		for lane := range m.width {
			m.scratchpad[lane] = uint32(bits.OnesCount32(mask.at(lane) & uint32(uint64(1)<<max(lane-first, 0)-1)))
		}
		return m.add(m.vector(mask.unknown), start)
	})
}

func permuteBytes(a, b, selectors uint32) (result uint32) {
	both := uint64(a)<<32 | uint64(b)
	for i := range 4 {
		var chosen byte
		switch selector := byte(selectors >> (8 * i)); {
		case selector < 8:
			chosen = byte(both >> (8 * selector))
		case selector < 12: // the sign of a half
			chosen = -byte(both >> (16*(selector-8) + 15) & 1)
		case selector > 12:
			chosen = 0xff
		}
		result |= uint32(chosen) << (8 * i)
	}
	return result
}

var moved = formula{sources: 1, raw: true, f: func(_ *machine, a, _, _ *value) *value { return a }}

var formulas = map[string]formula{
	"mov_b32": moved, "accvgpr_read_b32": moved, "accvgpr_write_b32": moved, "accvgpr_mov_b32": moved,

	"add_u32": of2((*machine).add), "sub_u32": of2((*machine).sub), "subrev_u32": reversed((*machine).sub),
	"add_i32": of2((*machine).add), "sub_i32": of2((*machine).sub),
	"mul_lo_u32": of2((*machine).mul), "mul_u32_u24": of2(product24(false)), "mul_i32_i24": of2(product24(true)),
	"mul_hi_u32": of2(exactly(highProduct)), "mul_hi_i32": of2(exactly(signedHighProduct)),
	"mul_hi_u32_u24": of2(exactly(func(a, b uint32) uint32 { return highProduct(a&0xffffff, b&0xffffff) })),
	"mad_u32_u24":    chained(product24(false), (*machine).add), "mad_i32_i24": chained(product24(true), (*machine).add),
	"mad_u32_u16": {sources: 3, raw: true, f: func(m *machine, a, b, c *value) *value {
		return m.add(m.mul(m.field(a, 0, 16, false), m.field(b, 0, 16, false)), c.number(allBits))
	}},
	"min_u32": of2(exactly(unsignedMin)), "max_u32": of2(exactly(unsignedMax)),
	"min_i32": of2(exactly(signedMin)), "max_i32": of2(exactly(signedMax)),
	"min3_u32": chained(exactly(unsignedMin), exactly(unsignedMin)), "max3_u32": chained(exactly(unsignedMax), exactly(unsignedMax)),
	"min3_i32": chained(exactly(signedMin), exactly(signedMin)), "max3_i32": chained(exactly(signedMax), exactly(signedMax)),
	"med3_u32": of3(func(a, b, c uint32) uint32 { return max(min(a, b), min(max(a, b), c)) }),
	"med3_i32": of3(func(a, b, c uint32) uint32 { return signedMax(signedMin(a, b), signedMin(signedMax(a, b), c)) }),

	"and_b32": {sources: 2, raw: true, f: func(m *machine, a, b, _ *value) *value {
		return m.and(a.number(b.number(allBits).possible()), b.number(a.number(allBits).possible()))
	}},
	"or_b32": of2((*machine).or), "xor_b32": of2((*machine).xor),
	"xnor_b32":    of2(func(m *machine, a, b *value) *value { return m.not(m.xor(a, b)) }),
	"not_b32":     {sources: 1, f: func(m *machine, a, _, _ *value) *value { return m.not(a) }},
	"lshlrev_b32": reversed((*machine).shl), "lshrrev_b32": reversed((*machine).shr),
	"ashrrev_i32": reversed(func(m *machine, a, by *value) *value {
		if by.isConstant() && by.unknown == 0 && by.word&31 == 31 {
			return m.signExtend(a).high
		}
		return m.sar(a, by)
	}),

	"add3_u32": chained((*machine).add, (*machine).add), "add_lshl_u32": chained((*machine).add, (*machine).shl),
	"lshl_add_u32": chained((*machine).shl, (*machine).add), "lshl_or_b32": chained((*machine).shl, (*machine).or),
	"and_or_b32": chained((*machine).and, (*machine).or), "or3_b32": chained((*machine).or, (*machine).or),
	"xor3_b32": chained((*machine).xor, (*machine).xor), "xad_u32": chained((*machine).xor, (*machine).add),

	"bfe_u32": vectorField(false), "bfe_i32": vectorField(true), "bfm_b32": of2(exactly(bitMask)),
	"bfi_b32":      {sources: 3, f: func(m *machine, a, b, c *value) *value { return m.or(m.and(a, b), m.and(m.not(a), c)) }},
	"alignbit_b32": of3(func(a, b, c uint32) uint32 { return uint32((uint64(a)<<32 | uint64(b)) >> (c & 31)) }),
	"perm_b32":     of3(permuteBytes),
	"bfrev_b32":    of1(bits.Reverse32), "ffbh_u32": of1(highestBit), "ffbl_b32": of1(func(a uint32) uint32 { return lowestBit(uint64(a)) }),
	"bcnt_u32_b32":     of2(exactly(func(a, b uint32) uint32 { return uint32(bits.OnesCount32(a)) + b })),
	"mbcnt_lo_u32_b32": countLanesBelow(0), "mbcnt_hi_u32_b32": countLanesBelow(32),
	"cvt_u32_u16": {sources: 1, raw: true, f: func(m *machine, a, _, _ *value) *value { return m.field(a, 0, 16, false) }},
}

// formulas16 get their sources cut to 16 bits, and so is their result.
var formulas16 = map[string]formula{
	"mov_b16": moved, "and_b16": of2((*machine).and), "or_b16": of2((*machine).or), "xor_b16": of2((*machine).xor),
	"add_u16": of2((*machine).add), "sub_u16": of2((*machine).sub), "subrev_u16": reversed((*machine).sub), "mul_lo_u16": of2((*machine).mul),
	"mad_u16": chained((*machine).mul, (*machine).add), "mad_legacy_u16": chained((*machine).mul, (*machine).add),
	"min_u16": of2(exactly(unsignedMin)), "max_u16": of2(exactly(unsignedMax)),
	"lshlrev_b16": reversed(exactly(func(a, b uint32) uint32 { return a << (b & 15) })),
	"lshrrev_b16": reversed(exactly(func(a, b uint32) uint32 { return a >> (b & 15) })),
	"ashrrev_i16": reversed(exactly(func(a, b uint32) uint32 { return uint32(int16(a) >> (b & 15)) })),
}

// byTable is v_bitop3.
func (m *machine) byTable(table uint32, sources [3]*value) *value {
	f := func(a, b, c uint32) (result uint32) {
		for row := range uint32(8) {
			result |= -(table >> row & 1) & (a ^ (row>>2&1 - 1)) & (b ^ (row>>1&1 - 1)) & (c ^ (row&1 - 1))
		}
		return result
	}
	i := slices.IndexFunc(sources[:], func(v *value) bool { return !v.known() })
	if i < 0 {
		return m.exact3(f, sources[0], sources[1], sources[2])
	}
	// As a function of the source that is not known, x, it is x & (f(0) ^ f(1)) ^ f(0).
	with := func(word uint32) *value {
		fixed := sources
		fixed[i] = constant(word)
		return m.exact3(f, fixed[0], fixed[1], fixed[2])
	}
	without := with(0)
	return m.xor(m.and(sources[i], m.xor(without, with(allBits))), without)
}

func conditionalMove(m *machine, op *operation) {
	no, yes := m.raw(op, 1, 0), m.raw(op, 2, 0)
	if no == nil && yes == nil {
		return
	}
	var condition *laneMask
	if len(op.Operands) == 4 {
		condition, _ = m.readMask(op, 3)
	} else {
		condition = m.maskAt(vcc)
	}
	switch yesLanes, noLanes := m.decided(condition); m.exec.maybe {
	case yesLanes:
		m.put(op, 0, 0, yes)
	case noLanes:
		m.put(op, 0, 0, no)
	default:
		m.put(op, 0, 0, m.choose(yes, no, yesLanes, noLanes))
	}
}

// vectorComparison also serves those that it cannot work out, whose results are clear in inactive lanes.
func vectorComparison(op *operation, test, numbers string, setsExec bool) handler {
	first := len(op.Operands) - 2
	if first < 0 {
		return nil
	}
	c, modelled := comparisonOf(test, numbers)
	parts, shaped := op.sourceParts(first, 2)
	return func(m *machine, op *operation) {
		ones, maybe := uint64(0), m.all
		if modelled && shaped {
			var sides [2]pair
			for i := range sides {
				if c.width == 64 {
					sides[i] = m.read64(op, first+i)
				} else {
					sides[i] = pair{m.field(m.readPart(op, first+i, parts[i], 32), 0, c.width, c.signed && c.width < 32), zero}
				}
			}
			ones, maybe = m.compare(c, sides[0], sides[1])
		}
		for i, word := range m.laneResults(ones, maybe) {
			if m.put(op, 0, i, word); setsExec && word != nil {
				m.results[exec+register(i)] = word
			}
		}
	}
}

// startCarry is the lower half of a 64-bit sum or difference.
func startCarry(subtracts bool, first, second int) opcode {
	return opcode{4, func(m *machine, op *operation) {
		c := &carry{a: m.read(op, first), b: m.read(op, second), subtracts: subtracts, exec: m.exec}
		if c.result = m.add(c.a, c.b); subtracts {
			c.result = m.sub(c.a, c.b)
		}
		m.put(op, 0, 0, c.result)
		for i, word := range m.carries(c.a, c.b, zero, subtracts) {
			if word != nil && c.result != nil {
				word.carry = c
			}
			m.put(op, 1, i, word)
		}
	}}
}

// finishCarry is an addition or subtraction that takes a carry.
func finishCarry(subtracts bool, first, second int) opcode {
	return opcode{5, func(m *machine, op *operation) {
		mask, from := m.readMask(op, 4)
		yes, no := m.decided(mask)
		a, b, in, f := m.raw(op, first, 0), m.raw(op, second, 0), m.choose(one, zero, yes, no), m.add
		if subtracts {
			f = m.sub
		}
		v := f(f(a.number(allBits), b.number(allBits)), in)
		if (v == nil || v.unknown&m.exec.maybe != 0) && from != nil && from.subtracts == subtracts && from.exec == m.exec && a.junkless() && b.junkless() {
			// A sum's upper words may come in either order.
			if v = m.upperOfSum(from.result, pair{from.a, a}, pair{from.b, b}); v == nil && !subtracts {
				v = m.upperOfSum(from.result, pair{from.a, b}, pair{from.b, a})
			}
		}
		m.put(op, 0, 0, v)
		for i, word := range m.carries(a.number(allBits), b.number(allBits), in, subtracts) {
			m.put(op, 1, i, word)
		}
	}}
}

func (v *value) junkless() bool { return v != nil && v.junk == 0 }

func (m *machine) carries(a, b, in *value, subtracts bool) [2]*value {
	if !a.known() || !b.known() || !in.known() {
		return m.laneResults(0, m.all)
	}
	f := plus64
	if subtracts {
		f = minus64
	}
	var set uint64
	for lane := range m.width {
		set |= f(f(uint64(a.at(lane)), uint64(b.at(lane))), uint64(in.at(lane))) >> 32 & 1 << lane
	}
	unknown := a.unknown | b.unknown | in.unknown
	return m.laneResults(set&^unknown, set|unknown)
}

func multiplyAdd64(signed bool) opcode {
	return opcode{5, func(m *machine, op *operation) {
		m.put64(op, m.add64(m.product64(m.read(op, 2), m.read(op, 3), signed), m.read64(op, 4)))
	}}
}

// laneOf returns what one lane holds, as a scalar.
func (m *machine) laneOf(v *value, lane int) *value {
	switch {
	case v != nil && v.held != nil && v.held[lane] != nil:
		return v.held[lane]
	case v.number(allBits) == nil || v.unknown>>lane&1 != 0 || v.guard != nil && v.guard.ones>>lane&1 == 0:
		return nil
	}
	word := v.at(lane)
	return onBaseOf(&value{word: word, bits: word, lanes: &sameInAllLanes, id: m.newID()}, v)
}

func readFirstLane(m *machine, op *operation) {
	v, active := m.read(op, 1), m.exec.maybe
	first := bits.TrailingZeros64(active)
	if active != 0 && (m.exec.ones>>first&1 != 0 || v.uniform() && v.unknown&active == 0) {
		m.put(op, 0, 0, m.laneOf(v, first))
	}
}

// wholeRegister returns a vector operand with its inactive lanes.
func (m *machine) wholeRegister(op *operation, operand int) *value {
	if o := &op.Operands[operand]; o.Kind == isa.KindVGPR {
		return m.registers[registerOf(o.Kind, int(o.Register))]
	}
	return nil
}

func readLane(m *machine, op *operation) {
	if lane := m.read(op, 2); lane.isConstant() {
		m.put(op, 0, 0, m.laneOf(m.wholeRegister(op, 1), int(lane.word)&(m.width-1)))
	}
}

// writeLane keeps the scalar whole, since this is how SGPRs are spilled.
func writeLane(m *machine, op *operation) {
	old, scalar, selector := m.wholeRegister(op, 0), m.read(op, 1), m.read(op, 2)
	if !selector.isConstant() || !scalar.uniform() {
		return
	}
	lane, held := int(selector.word)&(m.width-1), new([64]*value)
	if old != nil && old.held != nil {
		*held = *old.held
	}
	held[lane] = scalar
	if old = old.number(allBits); old != nil && old.guard != nil {
		old = nil
	}
	v := value{lanes: &sameInAllLanes, unknown: m.all}
	if both := m.choose(scalar, old, 1<<lane, m.all&^(1<<lane)); both != nil {
		v = *both
	}
	v.held, v.id, v.tree, v.carry = held, m.newID(), nil, nil
	m.put(op, 0, 0, &v)
}

func shiftReversed64(f func(m *machine, a pair, by *value) pair) opcode {
	return opcode{3, func(m *machine, op *operation) { m.put64(op, f(m, m.read64(op, 2), m.read(op, 1))) }}
}

var vectorOperations = map[string]opcode{
	"mov_b64": {2, move},
	"swap_b32": {2, func(m *machine, op *operation) {
		m.put(op, 0, 0, m.raw(op, 1, 0))
		m.put(op, 1, 0, m.raw(op, 0, 0))
	}},
	"add_co_u32": startCarry(false, 2, 3), "sub_co_u32": startCarry(true, 2, 3), "subrev_co_u32": startCarry(true, 3, 2),
	"addc_co_u32": finishCarry(false, 2, 3), "subb_co_u32": finishCarry(true, 2, 3), "subbrev_co_u32": finishCarry(true, 3, 2),
	"mad_u64_u32": multiplyAdd64(false), "mad_i64_i32": multiplyAdd64(true),
	"lshl_add_u64": {4, func(m *machine, op *operation) {
		// The hardware shifts by at most 4.
		if by := m.read(op, 2); by.isConstant() && by.word <= 4 {
			m.put64(op, m.add64(m.shl64(m.read64(op, 1), by), m.read64(op, 3)))
		}
	}},
	"lshlrev_b64":       shiftReversed64((*machine).shl64),
	"lshrrev_b64":       shiftReversed64(func(m *machine, a pair, by *value) pair { return m.shr64(a, by, false) }),
	"ashrrev_i64":       shiftReversed64(func(m *machine, a pair, by *value) pair { return m.shr64(a, by, true) }),
	"readfirstlane_b32": {2, readFirstLane}, "readlane_b32": {3, readLane}, "writelane_b32": {3, writeLane},
}
