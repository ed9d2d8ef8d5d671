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

	// latest is the entry of Causes that last was the only cause, or nil.
	latest *CauseTotals
}

// CauseTotals sums the executions of a wait that one site was a cause of.
type CauseTotals struct {
	Site SiteID
	// Shared is set if some of them had other causes too.
	Shared      bool
	Hits, Stall int64
	// Cycles and Instructions sum the distances from the cause to the wait.
	Cycles, Instructions int64

	// code and class are the site's, once it has been the only cause.
	code  record.CodeID
	class Class
}

func (t *WaitTotals) cause(site SiteID) *CauseTotals {
	for i := range t.Causes {
		if t.Causes[i].Site == site {
			return &t.Causes[i]
		}
	}
	t.Causes, t.latest = append(t.Causes, CauseTotals{Site: site}), nil
	return &t.Causes[len(t.Causes)-1]
}

// chargeNone takes an execution of a wait that has no known cause.
func (k *Kernel) chargeNone(st *Step, inst *record.Instruction, blind bool) {
	id, totals := causeNothing, k.Sites[st.Site].Wait
	if blind {
		id = causeUnknown
	}
	c := totals.cause(id)
	c.Hits++
	c.Stall += inst.Stall
	st.Class = k.Sites[id].Class
	totals.Classes[st.Class] += st.End - st.Begin
}

// chargeOne is charge for a wait with one cause.
func (k *Kernel) chargeOne(st *Step, op *Op, inst *record.Instruction, index int64) {
	totals := k.Sites[st.Site].Wait
	c := totals.latest
	if c == nil || c.code != op.Code {
		c = totals.cause(k.SiteOf.Get(op.Code))
		c.code, c.class, totals.latest = op.Code, k.Sites[c.Site].Class, c
	}
	st.Class = c.class
	totals.Classes[c.class] += st.End - st.Begin
	if inst.Stall > issueSlot {
		k.latencies[c.class].add(inst.Time + inst.Stall - op.Issued)
	}
	c.add(op, inst, index, inst.Stall)
}

func (c *CauseTotals) add(op *Op, wait *record.Instruction, index, stall int64) {
	c.Hits++
	c.Stall += stall
	c.Cycles += max(0, wait.Time-op.Issued)
	c.Instructions += index - op.Index
}

// charge gives one execution of a wait to its causes, and its step their class.
func (k *Kernel) charge(list *StepList, st *Step, wait *Wait, inst *record.Instruction, index int64) {
	if len(wait.Causes) == 0 {
		k.chargeNone(st, inst, wait.Blind)
		return
	}
	own, totals := st.End-st.Begin, k.Sites[st.Site].Wait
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
		c.add(op, inst, index, part)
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
