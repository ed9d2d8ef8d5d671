package stitch

import (
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

const (
	// confirmation is how many instructions must fit from a place before it is believed.
	confirmation = 32
	// maxAttempts is how often a search begins anew. The first tokens after a gap may be false.
	maxAttempts = 16
	// maxReachable is the most instructions that a kernel may have for a search.
	maxReachable = 1 << 16
	// A stream's searches may try firstEffort places, and effortPerInst more for each
	// instruction walked, so that they cannot slow a damaged stream without bound.
	firstEffort, effortPerInst = 1 << 24, 8
)

// A search finds a wave's place in the code after a gap. It follows every place that
// the wave could be at, and drops each as soon as the trace contradicts it.
type search struct {
	// attempts is 0 unless the search is on.
	attempts int
	places   []record.CodeID
}

// A searcher is what the searches of one stream share.
type searcher struct {
	effort int
	// reachable has the instructions that can be reached from origin.
	origin    record.CodeID
	reachable []record.CodeID
	// marks is indexed by CodeID. An instruction is in the set being built if it has the latest mark.
	marks        []int
	mark         int
	spare, trial []record.CodeID
}

// lose gives up the cursor. A wave that has jumped indirectly may be in code that its
// entry does not lead to, so it is left to its next anchor.
func (t *Track) lose() {
	t.cursor, t.anchored, t.skipped, t.Broken = 0, false, 0, true
	t.search = search{places: t.search.places[:0]}
	if t.entry != 0 && !t.jumped {
		t.search.attempts = maxAttempts
	}
}

// seek takes instruction i of a wave that is lost, and sets the cursor if the place of
// that instruction is now known. It returns false if it needs more instructions.
func (w *walk) seek(i int) bool {
	s := &w.search
	if w.effort < 0 {
		s.attempts = 0
		return true
	}
	if len(s.places) == 1 {
		fits, decided := w.fitsFrom(s.places[0], i)
		if !decided {
			return false
		}
		if fits {
			w.cursor, s.attempts = s.places[0], 0
			return true
		}
	}
	from := s.places
	if len(from) == 0 {
		from = w.reachableFrom(w.entry)
	}
	w.effort -= len(from)
	s.places, w.spare = w.advanceAll(w.spare[:0], from, w.Insts[i].Category), s.places
	if len(s.places) == 0 {
		s.attempts--
	}
	return true
}

// fitsFrom reports whether the instructions from i on follow the code from a place on.
func (w *walk) fitsFrom(place record.CodeID, i int) (fits, decided bool) {
	w.trial = append(w.trial[:0], place)
	for j := i; j < i+confirmation; j++ {
		switch {
		case j >= w.Final:
			return w.Ended, w.Ended
		case w.Insts[j].Category == record.CategoryContext:
			continue
		case j+1 == w.Final && w.Ended && w.Code[w.trial[0]].Inst.Traits.Has(isa.EndProgram):
			return true, true
		}
		w.trial, w.spare = w.advanceAll(w.spare[:0], w.trial, w.Insts[j].Category), w.trial
		if len(w.trial) == 0 {
			return false, true
		}
	}
	return true, true
}

// advanceAll appends, once each, the places that some lead to by one instruction of a category.
func (w *walk) advanceAll(to, from []record.CodeID, category record.Category) []record.CodeID {
	w.mark++
	for _, id := range from {
		for passed := 0; id != 0 && passed < confirmation; passed++ {
			code := w.Code[id].Inst
			if reportsAs(&code, category) && !code.Traits.Has(isa.EndProgram) && (category != record.CategoryNext || !alwaysJumps(&code)) {
				to = w.addOnce(to, w.follow(id, category == record.CategoryJump))
			}
			if !w.mayBeUntraced(&code) {
				break
			}
			id = w.follow(id, false)
		}
	}
	return to
}

func alwaysJumps(code *isa.Inst) bool {
	return code.Class == isa.ClassBranch && !code.Traits.Has(isa.Conditional)
}

func (k *Walker) addOnce(set []record.CodeID, id record.CodeID) []record.CodeID {
	if missing := len(k.Code) - len(k.marks); missing > 0 {
		k.marks = append(k.marks, make([]int, missing)...)
	}
	if id == 0 || k.marks[id] == k.mark {
		return set
	}
	k.marks[id] = k.mark
	return append(set, id)
}

// reachableFrom returns the instructions that direct branches can reach from an entry,
// or none if they are too many.
func (k *Walker) reachableFrom(entry record.CodeID) []record.CodeID {
	if entry == k.origin {
		return k.reachable
	}
	k.mark++
	found := k.addOnce(k.reachable[:0], entry)
	for n := 0; n < len(found) && n <= maxReachable; n++ {
		id, code := found[n], k.Code[found[n]].Inst
		if !alwaysJumps(&code) && !code.Traits.Has(isa.EndProgram) {
			found = k.addOnce(found, k.follow(id, false))
		}
		if code.Class == isa.ClassBranch {
			found = k.addOnce(found, k.follow(id, true))
		}
	}
	k.effort -= len(found)
	if len(found) > maxReachable {
		found = found[:0]
	}
	k.origin, k.reachable = entry, found
	return found
}
