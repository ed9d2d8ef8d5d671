package replay

import (
	"iter"
	"math/bits"
)

// Lanes has a word for each lane of a wave.
type Lanes = [64]uint32

var sameInAllLanes Lanes

const allBits = ^uint32(0)

// A value is what is known of a register. It never changes, and nil is a value of which
// nothing is known. A lane holds base + word + lanes[lane], modulo 2³².
type value struct {
	word  uint32
	lanes *Lanes
	// bits is the OR of word + lanes[lane] over the known lanes.
	bits uint32
	// base names an unknown number that all lanes share, or is 0 for none. That number
	// has no bits outside spread.
	base, spread uint32
	// unknown has the lanes of which nothing is known, and junk the bits of which nothing is.
	unknown uint64
	junk    uint32

	// id tells this value from others.
	id uint32
	// upperOf, if not 0, means that the value is no number to compute with, but the
	// upper word of a 64-bit one: its lower word has that id, and its lanes are near.
	upperOf uint32
	// guard, if set, limits all this to its lanes: the value was written under an unknown EXEC.
	guard *laneMask

	// tree has a scalar's bits, if they depend on conditions.
	tree *tree
	// carry is set on the carry out of a vector addition or subtraction.
	carry *carry
	// held has the scalars that v_writelane put into the lanes.
	held *[64]*value
}

func constant(word uint32) *value { return &value{word: word, bits: word, lanes: &sameInAllLanes} }

var zero, one = constant(0), constant(1)

func (v *value) at(lane int) uint32 { return v.word + v.lanes[lane&63] }

// uniform reports whether the known lanes are all the same.
func (v *value) uniform() bool { return v != nil && v.lanes == &sameInAllLanes }

func (v *value) known() bool { return v != nil && v.base == 0 }

func (v *value) isConstant() bool { return v.known() && v.uniform() }

// number returns v if it can be computed with, given that only some of its bits matter.
func (v *value) number(used uint32) *value {
	switch {
	case v == nil || v.upperOf != 0 || v.junk&used != 0:
		return nil
	case v.junk != 0:
		clean := *v
		clean.junk = 0
		return &clean
	}
	return v
}

// possible returns the bits that may be set in some known lane.
func (v *value) possible() uint32 {
	if v == nil {
		return allBits
	}
	return sumBits(v.spread, v.bits)
}

// separate reports whether the shared unknown and the known part have no bit in common.
func (v *value) separate() bool { return v.spread&v.bits == 0 }

// below returns the low bits in which the shared unknown has no part.
func (v *value) below() uint32 { return v.spread&-v.spread - 1 }

// without returns the value with some more lanes unknown.
func (v *value) without(lanes uint64) *value {
	if v == nil || lanes&^v.unknown == 0 {
		return v
	}
	less := *v
	less.unknown |= lanes
	less.held = nil
	return &less
}

// bitsBetween returns the bits of the numbers up to most that have some trailing zeros.
func bitsBetween(zeros int, most uint64) uint32 {
	return allBits << zeros & (allBits >> (32 - min(32, bits.Len64(most))))
}

// sumBits returns the bits that a sum may have, given those that its terms may.
func sumBits(a, b uint32) uint32 {
	if a&b == 0 {
		return a | b
	}
	return bitsBetween(bits.TrailingZeros32(a|b), uint64(a)+uint64(b))
}

func productBits(a, b uint32) uint32 {
	return bitsBetween(bits.TrailingZeros32(a)+bits.TrailingZeros32(b), uint64(a)*uint64(b))
}

// Each yields the lanes of a mask.
func Each(mask uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; mask != 0 && yield(bits.TrailingZeros64(mask)); mask &= mask - 1 {
		}
	}
}

func (m *machine) newID() uint32 {
	m.lastID++
	return m.lastID
}

// shared returns a new unknown that is the same in all lanes.
func (m *machine) shared(spread uint32) *value {
	return m.onNewBase(&value{lanes: &sameInAllLanes}, spread)
}

// onNewBase adds a new shared unknown to a value that was just made.
func (m *machine) onNewBase(v *value, spread uint32) *value {
	if v != nil && spread != 0 {
		v.id = m.newID()
		v.base, v.spread = v.id, spread
	}
	return v
}

// onBaseOf adds another value's shared unknown to one that was just made.
func onBaseOf(v, other *value) *value {
	if v != nil {
		v.base, v.spread = other.base, other.spread
	}
	return v
}

// vector makes a value of m.scratchpad.
func (m *machine) vector(unknown uint64) *value {
	known := m.all &^ unknown
	if known == 0 {
		return nil
	}
	first := m.scratchpad[bits.TrailingZeros64(known)]
	for lane := range Each(m.all & unknown) {
		m.scratchpad[lane] = first
	}
	some, every := first, first
	for _, word := range m.scratchpad[:m.width] {
		some, every = some|word, every&word
	}
	v := &value{word: first, lanes: &sameInAllLanes, bits: some, unknown: unknown & m.all, id: m.newID()}
	if some != every {
		v.word, v.lanes = 0, new(m.scratchpad)
	}
	return v
}

// lanewise applies a function to the known parts of two values. It leaves out their bases.
func (m *machine) lanewise(f func(a, b uint32) uint32, a, b *value) *value {
	if a.uniform() && b.uniform() {
		word := f(a.word, b.word)
		return &value{word: word, bits: word, lanes: &sameInAllLanes, unknown: a.unknown | b.unknown, id: m.newID()}
	}
	for lane := range m.width {
		m.scratchpad[lane&63] = f(a.at(lane), b.at(lane))
	}
	return m.vector(a.unknown | b.unknown)
}

// exact applies any function. Where that takes a shared unknown, the result is no more than
// uniform, and has no bits outside spread.
func (m *machine) exact(f func(a, b uint32) uint32, a, b *value, spread uint32) *value {
	switch {
	case a.known() && b.known():
		return m.lanewise(f, a, b)
	case a.uniform() && b.uniform():
		return m.shared(spread).without(a.unknown | b.unknown)
	}
	return nil
}

// exact3 is exact for three operands.
func (m *machine) exact3(f func(a, b, c uint32) uint32, a, b, c *value) *value {
	switch {
	case a.known() && b.known() && c.known():
		for lane := range m.width {
			m.scratchpad[lane] = f(a.at(lane), b.at(lane), c.at(lane))
		}
		return m.vector(a.unknown | b.unknown | c.unknown)
	case a.uniform() && b.uniform() && c.uniform():
		return m.shared(allBits).without(a.unknown | b.unknown | c.unknown)
	}
	return nil
}

// choose returns yes in some lanes and no in some. In the rest it may be either.
func (m *machine) choose(yes, no *value, yesLanes, noLanes uint64) *value {
	switch {
	case yes == no:
		return yes
	case yes == nil || no == nil || yes.base != no.base || yes.upperOf|no.upperOf != 0 || yes.junk != no.junk:
		if yes == nil || yesLanes == 0 {
			return no.without(m.all &^ noLanes)
		}
		return yes.without(m.all &^ yesLanes)
	}
	unknown := yes.unknown&^noLanes | no.unknown&^yesLanes
	for lane := range m.width {
		switch bit := uint64(1) << lane; {
		case yesLanes&bit != 0:
			m.scratchpad[lane] = yes.at(lane)
		case noLanes&bit != 0 || yes.at(lane) == no.at(lane):
			m.scratchpad[lane] = no.at(lane)
		default:
			unknown |= bit
		}
	}
	v := onBaseOf(m.vector(unknown), yes)
	if v != nil {
		v.junk = yes.junk
	}
	return v
}
