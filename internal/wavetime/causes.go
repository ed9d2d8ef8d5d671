package wavetime

import (
	"slices"

	"github.com/attkit/attkit/record"
)

// Sites that stand for a cause that is no known instruction.
const (
	causeNothing = SiteID(record.CategoryMessage) // of Other
	causeUnknown = SiteUnknownRest
)

// issueSlot is the most that a wait takes when it has nothing to wait for.
const issueSlot = 4

// WaitTotals sums the executions of a wait.
type WaitTotals struct {
	// Classes divides the wait's own time.
	Classes ClassCycles
	Causes  []CauseTotals
}

// CauseTotals sums the executions of a wait that one site was a cause of.
type CauseTotals struct {
	Site SiteID
	// Shared is set if some of them had other causes too.
	Shared      bool
	Hits, Stall int64
	// Cycles and Instructions sum the distances from the cause to the wait.
	Cycles, Instructions int64
}

func (t *WaitTotals) cause(site SiteID) *CauseTotals {
	for i := range t.Causes {
		if t.Causes[i].Site == site {
			return &t.Causes[i]
		}
	}
	t.Causes = append(t.Causes, CauseTotals{Site: site})
	return &t.Causes[len(t.Causes)-1]
}

// charge gives one execution of a wait to its causes, and its step their class.
func (k *Kernel) charge(list *StepList, st *Step, wait *Wait, inst *record.Instruction, index int64) {
	own := st.End - st.Begin
	totals := k.Sites[st.Site].Wait
	if len(wait.Causes) == 0 {
		id := causeNothing
		if wait.Blind {
			id = causeUnknown
		}
		c := totals.cause(id)
		c.Hits++
		c.Stall += inst.Stall
		st.Class = k.Sites[id].Class
		totals.Classes[st.Class] += own
		return
	}
	suspects := k.suspectsOf(wait)
	var stalls ClassCycles
	if len(suspects) == 1 {
		s := suspects[0]
		st.Class, stalls[s.class] = s.class, inst.Stall
		totals.Classes[s.class] += own
		if inst.Stall > issueSlot {
			k.latencies[s.class].add(inst.Time + inst.Stall - s.issued)
		}
	} else {
		k.bound(suspects, inst.Time)
		split := divide(own, suspects)
		for class, cycles := range &split {
			totals.Classes[class] += cycles
		}
		list.Splits, st.Class, stalls = append(list.Splits, split), NumClasses, divide(inst.Stall, suspects)
	}
	for i := range wait.Causes {
		op := &wait.Causes[i]
		id := k.SiteOf.Get(op.Code)
		c, s := totals.cause(id), &suspects[0]
		for n := 1; s.class != k.Sites[id].Class; n++ {
			s = &suspects[n]
		}
		// Within a class the parts are equal.
		part := stalls[s.class]
		if s.ops > 1 {
			part /= s.ops
		}
		stalls[s.class], s.ops = stalls[s.class]-part, s.ops-1
		c.Hits++
		c.Stall += part
		c.Cycles += max(0, inst.Time-op.Issued)
		c.Instructions += index - op.Index
		c.Shared = c.Shared || len(wait.Causes) > 1
	}
}

// suspectsOf sorts a wait's causes by class. The result lasts until the next call.
func (k *Kernel) suspectsOf(wait *Wait) []suspect {
	suspects := k.suspects[:0]
	for i := range wait.Causes {
		op := &wait.Causes[i]
		class := k.Sites[k.SiteOf.Get(op.Code)].Class
		at := slices.IndexFunc(suspects, func(s suspect) bool { return s.class == class })
		if at < 0 {
			at, suspects = len(suspects), append(suspects, suspect{class: class})
		}
		suspects[at].ops, suspects[at].issued = suspects[at].ops+1, max(suspects[at].issued, op.Issued)
	}
	return suspects
}

func (t *WaitTotals) merge(other *WaitTotals, ids []SiteID) {
	for class, cycles := range other.Classes {
		t.Classes[class] += cycles
	}
	for _, from := range other.Causes {
		c := t.cause(ids[from.Site])
		c.Shared = c.Shared || from.Shared
		c.Hits += from.Hits
		c.Stall += from.Stall
		c.Cycles += from.Cycles
		c.Instructions += from.Instructions
	}
}
