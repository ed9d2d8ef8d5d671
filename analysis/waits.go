package analysis

import (
	"cmp"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// Sites that stand for a cause that is no known instruction.
const (
	causeNothing = siteID(record.CategoryMessage) // of ClassOther
	causeUnknown = siteUnknownRest
)

type waitTotals struct {
	// classes divides the wait's own time.
	classes classCycles
	causes  []causeTotals
}

type causeTotals struct {
	site                 siteID
	shared               bool
	hits, stall          int64
	cycles, instructions int64 // sums of distances
}

func (t *waitTotals) cause(site siteID) *causeTotals {
	for i := range t.causes {
		if t.causes[i].site == site {
			return &t.causes[i]
		}
	}
	t.causes = append(t.causes, causeTotals{site: site})
	return &t.causes[len(t.causes)-1]
}

// charge gives one execution of a wait to its causes, and its step their class.
func (l *stepList) charge(st *step, wait *wavetime.Wait, inst *record.Instruction, index int64) {
	k, own := l.kernel, st.end-st.begin
	totals := k.sites[st.site].wait
	if len(wait.Causes) == 0 {
		id := causeNothing
		if wait.Blind {
			id = causeUnknown
		}
		c := totals.cause(id)
		c.hits++
		c.stall += inst.Stall
		st.class = k.sites[id].class
		totals.classes[st.class] += own
		return
	}
	st.class = k.sites[k.siteOf.Get(wait.Causes[0].Code)].class
	mixed := false
	for i := range wait.Causes {
		op := &wait.Causes[i]
		id := k.siteOf.Get(op.Code)
		c := totals.cause(id)
		c.hits++
		c.stall += wait.Share(inst.Stall, i)
		c.cycles += max(0, inst.Time-op.Issued)
		c.instructions += index - op.Index
		c.shared = c.shared || len(wait.Causes) > 1
		class := k.sites[id].class
		totals.classes[class] += wait.Share(own, i)
		mixed = mixed || class != st.class
	}
	if mixed {
		var split classCycles
		for i, op := range wait.Causes {
			split[k.sites[k.siteOf.Get(op.Code)].class] += wait.Share(own, i)
		}
		l.splits, st.class = append(l.splits, split), classSplit
	}
}

func (t *waitTotals) merge(other *waitTotals, ids []siteID) {
	for class, cycles := range other.classes {
		t.classes[class] += cycles
	}
	for _, from := range other.causes {
		c := t.cause(ids[from.site])
		c.shared = c.shared || from.shared
		c.hits += from.hits
		c.stall += from.stall
		c.cycles += from.cycles
		c.instructions += from.instructions
	}
}

func (p *profiler) waits(kernels []Kernel, diagnostics []att.Diagnostic) *Waits {
	result := &Waits{Kernels: kernels, Waits: []Wait{}, Barriers: []Barrier{}, Diagnostics: diagnostics}
	for _, k := range p.kernels {
		first := len(result.Waits)
		for _, id := range k.order {
			if s := &k.sites[id]; s.wait != nil {
				result.Waits = append(result.Waits, Wait{k.ref(), k.describe(id), s.hits, s.stall, k.causes(s.wait)})
			}
		}
		slices.SortStableFunc(result.Waits[first:], func(a, b Wait) int { return cmp.Compare(b.Stall, a.Stall) })
		result.Barriers = append(result.Barriers, k.barrierResults()...)
	}
	return result
}

func (k *kernelProfile) causes(wait *waitTotals) []Cause {
	slices.SortStableFunc(wait.causes, func(a, b causeTotals) int {
		return cmp.Or(cmp.Compare(b.stall, a.stall), k.compareSites(a.site, b.site))
	})
	causes := make([]Cause, len(wait.causes))
	for i, c := range wait.causes {
		cause := &causes[i]
		*cause = Cause{Class: k.sites[c.site].class, Hits: c.hits, Stall: c.stall, Shared: c.shared}
		if c.site >= firstRealSite {
			at := k.describe(c.site)
			cause.CodeObject, cause.PC, cause.Text, cause.Source = &at.CodeObject, &at.PC, at.Text, at.Source
			cause.DistanceCycles, cause.DistanceInstructions = new(ratio(c.cycles, c.hits)), new(ratio(c.instructions, c.hits))
		}
	}
	return causes
}
