package wavetime

import "github.com/attkit/attkit/record"

// Sites that stand for a cause that is no known instruction.
const (
	causeNothing = SiteID(record.CategoryMessage) // of Other
	causeUnknown = SiteUnknownRest
)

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
	st.Class = k.Sites[k.SiteOf.Get(wait.Causes[0].Code)].Class
	mixed := false
	for i := range wait.Causes {
		op := &wait.Causes[i]
		id := k.SiteOf.Get(op.Code)
		c := totals.cause(id)
		c.Hits++
		c.Stall += wait.Share(inst.Stall, i)
		c.Cycles += max(0, inst.Time-op.Issued)
		c.Instructions += index - op.Index
		c.Shared = c.Shared || len(wait.Causes) > 1
		class := k.Sites[id].Class
		totals.Classes[class] += wait.Share(own, i)
		mixed = mixed || class != st.Class
	}
	if mixed {
		var split ClassCycles
		for i, op := range wait.Causes {
			split[k.Sites[k.SiteOf.Get(op.Code)].Class] += wait.Share(own, i)
		}
		list.Splits, st.Class = append(list.Splits, split), NumClasses
	}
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
