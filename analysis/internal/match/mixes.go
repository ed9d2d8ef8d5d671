// Package match pairs the loops and the instructions of two kernels by their opcodes, which
// it knows as small numbers.
package match

import (
	"cmp"
	"container/heap"
	"encoding/binary"
	"slices"
)

const (
	// Shares are in parts of whole. Likenesses that are equal in parts of levels count as equal.
	levels = 1000
	whole  = levels * levels

	// MaxComparisons bounds how many pairs of mixes [Loops] compares.
	MaxComparisons = 200_000_000
)

// A Loop is a loop's share of each opcode, which unrolling changes little, and its depth.
type Loop struct {
	shares []share
	depth  int
}

type share struct{ opcode, parts int32 }

// NewLoop takes the opcodes of a loop's body.
func NewLoop(opcodes []rune, depth int) Loop {
	fractions, each := make([]float64, slices.Max(opcodes)+1), 1/float64(len(opcodes))
	for _, opcode := range opcodes {
		fractions[opcode] += each
	}
	l := Loop{depth: depth}
	for opcode, fraction := range fractions {
		if fraction > 0 {
			l.shares = append(l.shares, share{int32(opcode), int32(fraction * levels * levels)})
		}
	}
	return l
}

// A kind is the loops of one kernel that have the same mix and depth.
type kind struct {
	Loop
	// free lists those that are not yet paired, in order.
	free []int
	// place is the mix as one number. The overlap of two mixes falls short of the
	// whole by at least the distance between their places.
	place int
	// best is the best offer that a kind of the first kernel can still hope for.
	best offer
}

func kindsOf(loops []Loop) (kinds []*kind) {
	byKey := map[string]*kind{}
	var key []byte
	for i, l := range loops {
		key = binary.AppendUvarint(key[:0], uint64(l.depth))
		place := 0
		for _, s := range l.shares {
			key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(s.opcode)), uint64(s.parts))
			place += int(s.parts) * int(s.opcode*157%256) // any weights up to 256 would do
		}
		k := byKey[string(key)]
		if k == nil {
			k = &kind{Loop: l, place: place / 256, best: offer{likeness: levels}}
			byKey[string(key)], kinds = k, append(kinds, k)
		}
		k.free = append(k.free, i)
	}
	return kinds
}

// An offer is a loop of the second kernel, and how well it fits one of the first.
type offer struct {
	likeness, depths int
	kind             *kind
	loop             int
}

// compareFit puts the better fit first.
func compareFit(a, b *offer) int {
	return cmp.Or(cmp.Compare(b.likeness, a.likeness), cmp.Compare(a.depths, b.depths))
}

func (o *offer) stands() bool {
	return o.kind != nil && len(o.kind.free) > 0 && o.kind.free[0] == o.loop
}

// A queue has the first kernel's kinds, headed by that whose turn it is.
type queue []*kind

func (q queue) Len() int { return len(q) }

func (q queue) Less(i, j int) bool {
	return cmp.Or(compareFit(&q[i].best, &q[j].best), cmp.Compare(q[i].free[0], q[j].free[0])) < 0
}

func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q *queue) Push(k any) { *q = append(*q, k.(*kind)) }

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// A market has the second kernel's kinds that still have a free loop, in order of place.
type market struct {
	kinds        []*kind
	leastOverlap int
	// wanted has the shares of the mix in hand by opcode, and is otherwise zero.
	wanted      []int32
	comparisons int
}

func levelOf(overlap int) int { return (overlap + levels/2) / levels }

func (m *market) position(place int) int {
	at, _ := slices.BinarySearchFunc(m.kinds, place, func(k *kind, place int) int { return cmp.Compare(k.place, place) })
	return at
}

// bestFor searches outwards from a kind's place, for as long as a better fit is possible.
// The offer has no kind if no loop is alike enough.
func (m *market) bestFor(k *kind) offer {
	for _, s := range k.shares {
		m.wanted[s.opcode] = s.parts
	}
	best, above := offer{likeness: -1}, m.position(k.place)
	for below := above - 1; below >= 0 || above < len(m.kinds); m.comparisons++ {
		var other *kind
		if below < 0 || above < len(m.kinds) && m.kinds[above].place-k.place < k.place-m.kinds[below].place {
			other, above = m.kinds[above], above+1
		} else {
			other, below = m.kinds[below], below-1
		}
		// Places are rounded, hence the one.
		if most := whole + 1 - max(other.place-k.place, k.place-other.place); most < m.leastOverlap || levelOf(most) < best.likeness {
			break
		}
		overlap := 0
		for _, s := range other.shares {
			overlap += int(min(s.parts, m.wanted[s.opcode]))
		}
		if overlap < m.leastOverlap || levelOf(overlap) < best.likeness {
			continue
		}
		o := offer{levelOf(overlap), max(k.depth-other.depth, other.depth-k.depth), other, other.free[0]}
		if cmp.Or(compareFit(&o, &best), cmp.Compare(o.loop, best.loop)) < 0 {
			best = o
		}
	}
	for _, s := range k.shares {
		m.wanted[s.opcode] = 0
	}
	return best
}

func (m *market) take(k *kind) {
	if k.free = k.free[1:]; len(k.free) == 0 {
		at := m.position(k.place)
		at += slices.Index(m.kinds[at:], k)
		m.kinds = slices.Delete(m.kinds, at, at+1)
	}
}

// Loops pairs first the loops whose mixes overlap most, and of equals those nearest in depth,
// and then in order. None that overlap by less than a share are paired. It returns for each
// loop before its partner after, or -1, and whether it got to the end within [MaxComparisons].
// The pairs that it made until then are the same.
func Loops(before, after []Loop, leastOverlap float64) (partners []int, finished bool) {
	return newMarket(before, after, leastOverlap).pair(before, MaxComparisons)
}

func newMarket(before, after []Loop, leastOverlap float64) *market {
	m, opcodes := &market{kinds: kindsOf(after), leastOverlap: int(leastOverlap * whole)}, int32(0)
	slices.SortFunc(m.kinds, func(a, b *kind) int { return cmp.Compare(a.place, b.place) })
	for _, l := range slices.Concat(before, after) {
		opcodes = max(opcodes, l.shares[len(l.shares)-1].opcode+1)
	}
	m.wanted = make([]int32, opcodes)
	return m
}

func (m *market) pair(before []Loop, maxComparisons int) (partners []int, finished bool) {
	partners = slices.Repeat([]int{-1}, len(before))
	waiting := queue(kindsOf(before))
	heap.Init(&waiting)
	// Offers only get worse, so if that of the queue's head still stands, no pair is better.
	for len(waiting) > 0 && len(m.kinds) > 0 {
		k := waiting[0]
		switch {
		case k.best.stands():
			partners[k.free[0]], k.free = k.best.loop, k.free[1:]
			m.take(k.best.kind)
		case m.comparisons > maxComparisons:
			return partners, false
		default:
			k.best = m.bestFor(k)
		}
		if len(k.free) == 0 || k.best.kind == nil {
			heap.Pop(&waiting)
		} else {
			heap.Fix(&waiting, 0)
		}
	}
	return partners, true
}
