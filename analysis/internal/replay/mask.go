package replay

// A tree is a word whose bits depend on unknown conditions, as a decision diagram. Each
// bit has its own outcome of each condition. It is what lets the replay see that EXEC is
// whole again after an if and its else, whatever they tested.
type tree struct {
	// condition is greater than those below it, and 0 in a leaf.
	condition uint32
	yes, no   *tree
	// ones has the bits that are always set, and maybe those that can be.
	ones, maybe uint32
	size        int
}

// maxTreeSize bounds the work of an operation. A larger tree keeps only ones and maybe.
const maxTreeSize = 64

var noBits, everyBit = &tree{size: 1}, &tree{ones: allBits, maybe: allBits, size: 1}

func leaf(word uint32) *tree {
	switch word {
	case 0:
		return noBits
	case allBits:
		return everyBit
	}
	return &tree{ones: word, maybe: word, size: 1}
}

func node(condition uint32, yes, no *tree) *tree {
	if yes.equals(no) {
		return yes
	}
	return &tree{condition, yes, no, yes.ones & no.ones, yes.maybe | no.maybe, yes.size + no.size + 1}
}

func (t *tree) equals(other *tree) bool {
	return t == other || t.condition == other.condition && t.ones == other.ones && t.maybe == other.maybe && t.size == other.size &&
		(t.condition == 0 || t.yes.equals(other.yes) && t.no.equals(other.no))
}

func (t *tree) split(condition uint32) (yes, no *tree) {
	if t.condition == condition {
		return t.yes, t.no
	}
	return t, t
}

// combine applies a bitwise function.
func combine(f func(a, b uint32) uint32, a, b *tree) *tree {
	switch {
	case a.condition == 0 && f(a.ones, 0) == 0 && f(a.ones, allBits) == allBits:
		return b
	case b.condition == 0 && f(0, b.ones) == 0 && f(allBits, b.ones) == allBits:
		return a
	case a.condition == 0 && (b.condition == 0 || f(a.ones, 0) == f(a.ones, allBits)):
		return leaf(f(a.ones, b.ones))
	case b.condition == 0 && f(0, b.ones) == f(allBits, b.ones):
		return leaf(f(0, b.ones))
	}
	condition := max(a.condition, b.condition)
	aYes, aNo := a.split(condition)
	bYes, bNo := b.split(condition)
	return node(condition, combine(f, aYes, bYes), combine(f, aNo, bNo))
}

func treeOf(scalar *value) *tree {
	switch {
	case scalar.tree != nil:
		return scalar.tree
	case scalar.known():
		return leaf(scalar.word)
	}
	return node(scalar.id, leaf(scalar.possible()), noBits)
}

// withTree returns the scalar that a tree describes. number, unless nil, is the same scalar.
func (m *machine) withTree(t *tree, number *value) *value {
	if t.ones == t.maybe {
		return constant(t.ones)
	}
	if t.size > maxTreeSize {
		t = node(m.newID(), leaf(t.maybe), leaf(t.ones))
	}
	if number == nil {
		number = m.shared(t.maybe)
	}
	v := *number
	v.tree, v.carry = t, nil
	return &v
}

// A laneMask has a bit for each lane.
type laneMask struct {
	words       [2]*tree
	ones, maybe uint64
}

func newLaneMask(low, high *tree) *laneMask {
	return &laneMask{[2]*tree{low, high}, uint64(high.ones)<<32 | uint64(low.ones), uint64(high.maybe)<<32 | uint64(low.maybe)}
}

func (k *laneMask) certain() bool { return k.ones == k.maybe }

// possibly returns the lanes in which a bitwise function of two masks may be set.
func (k *laneMask) possibly(f func(a, b uint32) uint32, other *laneMask) uint64 {
	return uint64(possibly(f, k.words[1], other.words[1]))<<32 | uint64(possibly(f, k.words[0], other.words[0]))
}

// possibly is combine(f, a, b).maybe, with no tree to build.
func possibly(f func(a, b uint32) uint32, a, b *tree) uint32 {
	// Against a constant, each bit of the other tree matters only by whether it can be set, and clear.
	if a.condition == 0 || b.condition == 0 {
		return f(a.ones, b.ones) | f(a.maybe, b.maybe)
	}
	condition := max(a.condition, b.condition)
	aYes, aNo := a.split(condition)
	bYes, bNo := b.split(condition)
	return possibly(f, aYes, bYes) | possibly(f, aNo, bNo)
}

// maskAt reads a lane mask from scalar registers.
func (m *machine) maskAt(r register) *laneMask {
	if m.width == 32 {
		return newLaneMask(treeOf(m.scalar(r)), noBits)
	}
	return newLaneMask(treeOf(m.scalar(r)), treeOf(m.scalar(r+1)))
}

// decided returns the lanes in which a mask is set if they are active, and those in which it is clear.
func (m *machine) decided(k *laneMask) (yes, no uint64) {
	return m.exec.maybe &^ m.exec.possibly(andNot, k), m.exec.maybe &^ m.exec.possibly(andBits, k)
}

// laneResults returns the scalars of a comparison or carry, which are clear in inactive lanes.
func (m *machine) laneResults(ones, maybe uint64) (words [2]*value) {
	for i := range m.width / 32 {
		outcome := node(m.newID(), leaf(uint32(maybe>>(32*i))), leaf(uint32(ones>>(32*i))))
		words[i] = m.withTree(combine(andBits, outcome, m.exec.words[i]), nil)
	}
	return words
}
