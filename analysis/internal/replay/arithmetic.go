package replay

import "math/bits"

// These operations keep what they can of a shared unknown, so that the distances between
// lanes survive `base + (block << 8 | thread) * 4`.

func plus(a, b uint32) uint32    { return a + b }
func minus(a, b uint32) uint32   { return a - b }
func times(a, b uint32) uint32   { return a * b }
func andBits(a, b uint32) uint32 { return a & b }
func orBits(a, b uint32) uint32  { return a | b }
func xorBits(a, b uint32) uint32 { return a ^ b }
func andNot(a, b uint32) uint32  { return a &^ b }
func left(a, b uint32) uint32    { return a << (b & 31) }
func right(a, b uint32) uint32   { return a >> (b & 31) }

func highProduct(a, b uint32) uint32       { return uint32(uint64(a) * uint64(b) >> 32) }
func signedHighProduct(a, b uint32) uint32 { return uint32(int64(int32(a)) * int64(int32(b)) >> 32) }
func signedMin(a, b uint32) uint32         { return uint32(min(int32(a), int32(b))) }
func signedMax(a, b uint32) uint32         { return uint32(max(int32(a), int32(b))) }
func unsignedMin(a, b uint32) uint32       { return min(a, b) }
func unsignedMax(a, b uint32) uint32       { return max(a, b) }
func bitMask(width, offset uint32) uint32  { return (1<<(width&31) - 1) << (offset & 31) }

func signExtended(a, width uint32) uint32 { return uint32(int32(a<<(32-width)) >> (32 - width)) }

func truth(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

func (m *machine) add(a, b *value) *value {
	switch {
	case a == nil || b == nil:
		return nil
	case b.known():
		return onBaseOf(m.sum(a, b), a)
	case a.known():
		return onBaseOf(m.sum(a, b), b)
	}
	return m.onNewBase(m.sum(a, b), sumBits(a.spread, b.spread))
}

// sum adds the known parts. Loops mostly add a scalar to a vector, which needs no new lanes.
func (m *machine) sum(a, b *value) *value {
	if a.uniform() {
		a, b = b, a
	}
	if a.uniform() || !b.uniform() || b.unknown&^a.unknown != 0 {
		return m.lanewise(plus, a, b)
	}
	word, some := a.word+b.word, uint32(0)
	for _, own := range a.lanes[:m.width] {
		some |= word + own
	}
	return &value{word: word, lanes: a.lanes, bits: some, unknown: a.unknown, id: m.newID()}
}

func (m *machine) sub(a, b *value) *value {
	switch {
	case a == nil || b == nil:
		return nil
	case a.base == b.base:
		return m.lanewise(minus, a, b)
	case b.known():
		return onBaseOf(m.lanewise(minus, a, b), a)
	}
	return m.onNewBase(m.lanewise(minus, a, b), allBits<<bits.TrailingZeros32(a.spread|b.spread))
}

func (m *machine) mul(a, b *value) *value {
	if a.isConstant() {
		a, b = b, a
	}
	if a != nil && b.isConstant() {
		return m.onNewBase(m.lanewise(times, a, b), productBits(a.spread, b.word))
	}
	return m.exact(times, a, b, productBits(a.possible(), b.possible()))
}

func (m *machine) shl(a, by *value) *value {
	if a != nil && by.isConstant() {
		return m.onNewBase(m.lanewise(left, a, by), left(a.spread, by.word))
	}
	return m.exact(left, a, by, allBits)
}

func (m *machine) shr(a, by *value) *value {
	if a == nil || !by.isConstant() {
		return m.exact(right, a, by, allBits)
	}
	dropsKnownBits := bitMask(by.word, 0)&a.spread == 0 && a.spread+a.bits >= a.spread
	if a.separate() || dropsKnownBits {
		return m.onNewBase(m.lanewise(right, a, by), right(a.spread, by.word))
	}
	return m.exact(right, a, by, right(a.possible(), by.word))
}

func (m *machine) sar(a, by *value) *value {
	if a.possible()>>31 == 0 {
		return m.shr(a, by)
	}
	return m.exact(func(a, b uint32) uint32 { return uint32(int32(a) >> (b & 31)) }, a, by, allBits)
}

func (m *machine) and(a, b *value) *value {
	if a.known() {
		a, b = b, a
	}
	switch {
	case a == nil || !b.known():
	case b.bits&^a.below() == 0:
		return m.lanewise(andBits, a, b)
	case m.covers(b, a.possible()):
		return a.without(b.unknown)
	case m.covers(b, ^a.below()):
		return onBaseOf(m.lanewise(andBits, a, b), a)
	case b.uniform() && a.separate():
		return m.onNewBase(m.lanewise(andBits, a, b), a.spread&b.word)
	}
	return m.exact(andBits, a, b, a.possible()&b.possible())
}

// covers reports whether every lane of a known value has some bits.
func (m *machine) covers(v *value, wanted uint32) bool {
	if v.uniform() {
		return wanted&^v.word == 0
	}
	for lane := range m.width {
		if wanted&^v.at(lane) != 0 {
			return false
		}
	}
	return true
}

func (m *machine) or(a, b *value) *value  { return m.mix(orBits, a, b) }
func (m *machine) xor(a, b *value) *value { return m.mix(xorBits, a, b) }
func (m *machine) not(a *value) *value    { return m.sub(constant(allBits), a) }

// mix is or and xor.
func (m *machine) mix(f func(a, b uint32) uint32, a, b *value) (v *value) {
	if a.known() {
		a, b = b, a
	}
	switch {
	case a == nil || b == nil:
		return nil
	case b.known() && (b.bits&^a.below() == 0 || a.separate() && a.spread&b.bits == 0):
		v = onBaseOf(m.lanewise(f, a, b), a)
	case a.possible()&b.possible() == 0:
		v = m.add(a, b)
	case (a.spread|b.spread)&(a.bits|b.bits) == 0:
		return m.onNewBase(m.lanewise(f, a, b), a.spread|b.spread)
	default:
		return m.exact(f, a, b, a.possible()|b.possible())
	}
	// Low bits set with no carry leave the upper word of a 64-bit number as it is.
	if v != nil && !v.uniform() && !a.uniform() && b.possible() < farApart/4 {
		v.id = a.id
	}
	return v
}

// field returns some bits of a value, which may have junk in its others.
func (m *machine) field(v *value, offset, width uint32, signed bool) *value {
	if width == 0 {
		return zero
	}
	width = min(width, 32-offset)
	mask := allBits >> (32 - width)
	if v = v.number(mask << offset); offset != 0 {
		v = m.shr(v, constant(offset))
	}
	if v = m.and(v, constant(mask)); signed && v.possible()>>(width-1) != 0 {
		return m.exact(signExtended, v, constant(width), allBits)
	}
	return v
}

// A comparison is a test such as "lt" on numbers of some width.
type comparison struct {
	// less, equal and greater give its result in each case.
	less, equal, greater bool
	signed               bool
	width                uint32
}

var comparisons = map[string]comparison{
	"eq": {equal: true}, "lt": {less: true}, "gt": {greater: true},
	"le": {less: true, equal: true}, "ge": {greater: true, equal: true},
	"ne": {less: true, greater: true}, "lg": {less: true, greater: true},
}

// bounds returns the least and the most that a lane may hold, shifted so that unsigned order is right.
func (c *comparison) bounds(p pair, lane int) (least, most uint64) {
	word := func(v *value, signed bool) (least, most uint64) {
		least = uint64(v.at(lane) ^ truth(signed)<<31)
		if most = least + uint64(v.spread); most > uint64(allBits) {
			return 0, uint64(allBits)
		}
		return least, most
	}
	least, most = word(p.low, c.signed && c.width < 64)
	upperLeast, upperMost := word(p.high, c.signed && c.width == 64)
	return upperLeast<<32 | least, upperMost<<32 | most
}

// compare returns the lanes in which a comparison holds, and those in which it may.
func (m *machine) compare(c *comparison, a, b pair) (ones, maybe uint64) {
	if !a.isNumber() || !b.isNumber() {
		return 0, m.all
	}
	lanes, each := m.width, uint64(1)
	if a.uniform() && b.uniform() {
		lanes, each = 1, m.all
	}
	for lane := range lanes {
		aLeast, aMost := c.bounds(a, lane)
		bLeast, bMost := c.bounds(b, lane)
		less, greater, equal := aLeast < bMost, aMost > bLeast, aLeast <= bMost && bLeast <= aMost
		if less && c.less || greater && c.greater || equal && c.equal {
			maybe |= each << lane
		}
		if (!less || c.less) && (!greater || c.greater) && (!equal || c.equal) {
			ones |= each << lane
		}
	}
	unknown := a.unknown() | b.unknown()
	return ones &^ unknown, maybe | unknown
}
