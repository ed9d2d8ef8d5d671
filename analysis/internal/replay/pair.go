package replay

import "math/bits"

// A pair is a 64-bit number.
//
// With an unknown base its upper word is unknown too. But while the lanes are near each
// other, the lower words give their distances. That rests on the replay's one assumption
// about arithmetic: a 32-bit index does not wrap around between the lanes of a wave.
type pair struct{ low, high *value }

// farApart is the distance from which lanes are not near.
const farApart = 1 << 31

func (p pair) isNumber() bool  { return p.low != nil && p.high.number(allBits) != nil }
func (p pair) known() bool     { return p.isNumber() && p.low.known() && p.high.known() }
func (p pair) uniform() bool   { return p.isNumber() && p.low.uniform() && p.high.uniform() }
func (p pair) unknown() uint64 { return p.low.unknown | p.high.unknown }

func (p pair) at(lane int) uint64 { return uint64(p.high.at(lane))<<32 | uint64(p.low.at(lane)) }

// span returns how far apart the known lanes are, or farApart if they are not known to be nearer.
func (m *machine) span(p pair) uint64 {
	switch {
	case p.uniform():
		return 0
	case p.low == nil || p.high == nil || m.all&^p.unknown() == 0:
		return farApart
	case p.high.upperOf != 0 && p.high.upperOf != p.low.id, p.high.upperOf == 0 && !p.high.uniform() && !p.known():
		return farApart
	}
	known := m.all &^ p.unknown()
	first, exact := bits.TrailingZeros64(known), p.isNumber() && p.low.known()
	var least, most int64
	for lane := range Each(known) {
		distance := int64(int32(p.low.at(lane) - p.low.at(first)))
		if exact && distance != int64(p.at(lane)-p.at(first)) {
			return farApart
		}
		least, most = min(least, distance), max(most, distance)
	}
	return min(uint64(most-least), farApart)
}

// upper returns the upper word of a number that is not known whole.
func (m *machine) upper(low *value, span, unknown uint64) *value {
	switch {
	case low == nil || span >= farApart:
		return nil
	case span == 0:
		return m.shared(allBits).without(unknown | low.unknown)
	}
	return &value{upperOf: low.id, lanes: low.lanes, unknown: unknown | low.unknown}
}

// exact64 applies a function to two known numbers.
func (m *machine) exact64(f func(a, b uint64) uint64, a, b pair) pair {
	unknown := a.unknown() | b.unknown()
	if a.uniform() && b.uniform() {
		result := f(a.at(0), b.at(0))
		return pair{constant(uint32(result)).without(unknown), constant(uint32(result >> 32)).without(unknown)}
	}
	var upper Lanes
	for lane := range m.width {
		result := f(a.at(lane), b.at(lane))
		m.scratchpad[lane], upper[lane] = uint32(result), uint32(result>>32)
	}
	low := m.vector(unknown)
	m.scratchpad = upper
	return pair{low, m.vector(unknown)}
}

func plus64(a, b uint64) uint64  { return a + b }
func minus64(a, b uint64) uint64 { return a - b }

// upperOfSum returns the upper word of a sum or difference with a given lower word.
func (m *machine) upperOfSum(low *value, a, b pair) *value {
	span := m.span(a) + m.span(b)
	if span >= farApart {
		return nil
	}
	return m.upper(low, span, a.unknown()|b.unknown())
}

func (m *machine) add64(a, b pair) pair {
	if a.known() && b.known() {
		sum := m.exact64(plus64, a, b)
		// Compilers leave anything in an upper word if they want only the lower.
		if a.unknown()|b.unknown() != a.low.unknown|b.low.unknown {
			sum.low = m.add(a.low, b.low)
		}
		return sum
	}
	low := m.add(a.low, b.low)
	return pair{low, m.upperOfSum(low, a, b)}
}

func (m *machine) shl64(a pair, by *value) pair {
	switch {
	case a.known() && by.known():
		return m.exact64(func(a, b uint64) uint64 { return a << (b & 63) }, a, pair{by, zero})
	case !by.isConstant() || by.unknown != 0:
		return pair{}
	case by.word&63 == 0:
		return a
	case by.word&63 >= 32:
		return pair{zero, m.shl(a.low, by)}
	}
	low, span := m.shl(a.low, by), m.span(a)<<(by.word&63)
	if span >= farApart {
		return pair{low, nil}
	}
	return pair{low, m.upper(low, span, a.unknown())}
}

func (m *machine) shr64(a pair, by *value, signed bool) pair {
	shift := m.shr
	if signed {
		shift = m.sar
	}
	switch high := a.high.number(allBits); {
	case a.known() && by.known():
		return m.exact64(func(a, b uint64) uint64 {
			if signed {
				return uint64(int64(a) >> (b & 63))
			}
			return a >> (b & 63)
		}, a, pair{by, zero})
	case !by.isConstant() || by.unknown != 0:
		return pair{}
	case by.word&63 == 0:
		return a
	case by.word&63 < 32:
		return pair{m.or(m.shr(a.low, by), m.shl(high, constant(-by.word))), shift(high, by)}
	case signed:
		return m.signExtend(m.sar(high, by))
	default:
		return pair{m.shr(high, by), zero}
	}
}

func (m *machine) signExtend(low *value) pair {
	if sign := m.sar(low, constant(31)); sign != nil {
		return pair{low, sign}
	}
	return pair{low, m.upper(low, m.span(pair{low, zero}), 0)}
}

// product64 multiplies two words.
func (m *machine) product64(a, b *value, signed bool) pair {
	if a.isConstant() {
		a, b = b, a
	}
	low, upper := m.mul(a, b), highProduct
	if signed {
		upper = signedHighProduct
	}
	if high := m.exact(upper, a, b, allBits); high != nil || !b.isConstant() {
		return pair{low, high}
	}
	return pair{low, m.upper(low, m.span(pair{a, zero})*uint64(b.word), 0)}
}

// A carry remembers the lower half of a 64-bit sum or difference, for the instruction
// that computes the upper.
type carry struct {
	a, b, result *value
	subtracts    bool
	// exec has the lanes that took part.
	exec *laneMask
}
