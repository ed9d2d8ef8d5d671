package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/attkit/attkit/analysis/internal/budget"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/inlinestack"
	"github.com/attkit/attkit/internal/wavetime"
)

// A Finding is one cause of a kernel's time, and the change that would remove it.
type Finding struct {
	// Kind is a stable name, such as "late_prefetch" or "tail".
	Kind string `json:"kind" unit:"name" doc:"Stable name of the cause"`
	// Share is the part that it takes of what ShareOf names, which is "kernel time".
	Share   float64 `json:"share" unit:"fraction" doc:"Part of the time that it takes"`
	ShareOf string  `json:"share_of" unit:"name" doc:"The whole of that share"`
	// Title says what it is, and Evidence gives the figures.
	Title    string `json:"title" unit:"text" doc:"What it is"`
	Evidence string `json:"evidence" unit:"text" doc:"The figures that show it"`
	// Command is the attdecode command that shows more, without its input.
	Command string `json:"command" unit:"text" doc:"The attdecode command that shows more"`

	// PC is the instruction at which it costs most, or nil for a cause that has no place.
	PC     *uint64 `json:"pc" unit:"address" doc:"Instruction at which it costs most"`
	Source string  `json:"source" unit:"text" doc:"Source lines, innermost first; empty if unknown"`
	Change string  `json:"change" unit:"text" doc:"What to change"`
	// AtMost is the share of the kernel's time that the change could save. It is a bound,
	// not a prediction, and the bounds of several findings do not add up.
	AtMost float64 `json:"at_most" unit:"fraction" doc:"Bound on the share of the kernel's time that the change could save"`
}

const (
	maxFindings = 4
	// minShare is the least AtMost that makes a finding, and minBesideCeiling that for the
	// one other finding of a kernel at its ceiling.
	minShare         = 0.05
	minBesideCeiling = 0.1
)

// A rule returns the finding of one cause, or nil. It claims the part of the critical
// path that it explains, which later rules then do not see.
type rule func(*inquiry) *Finding

// rules has the more particular causes first. To add one, write it and list it here.
var rules = []rule{
	earlyExit, underfilledGrid, unevenWork, tail, slowRamp,
	matrixBound, scratch, narrowAccess, uncoalesced, memoryThroughput, bankConflict,
	serialScalarLoads, serialLDSReads, latePrefetch, aluBound, lowOccupancy,
}

// An inquiry is one application of the rules to a kernel.
type inquiry struct {
	*subject
	// unclaimed is the part of the critical path that no finding explains yet, by site and class.
	unclaimed [][wavetime.NumClasses]float64
	// classShares divides the whole path.
	classShares [wavetime.NumClasses]float64
	found       []Finding
	// ceiling is the diagnosis of a unit that a rule found at its peak, and ceilingKind that finding's kind.
	ceiling     *Diagnosis
	ceilingKind string
	// innermost has each site's loop, once loopAround was asked.
	innermost []*Loop
}

// diagnose gives the answer its findings and its bound.
func (s *subject) diagnose() {
	q := &inquiry{subject: s, unclaimed: make([][wavetime.NumClasses]float64, len(s.profile.Sites))}
	for id := range s.path.Sites {
		for class, cycles := range &s.path.Sites[id] {
			q.unclaimed[id][class] = ratio(cycles, s.path.Cycles)
			q.classShares[class] += q.unclaimed[id][class]
		}
	}
	for _, r := range slices.Concat(rules, symptomRules()) {
		if f := r(q); f != nil && (f.AtMost >= minShare || f.Kind == q.ceilingKind) {
			f.ShareOf, f.Share, f.AtMost = "kernel time", min(1, f.Share), min(1, f.AtMost)
			q.found = append(q.found, *f)
		}
		if q.showsNoWork() {
			break
		}
	}
	slices.SortStableFunc(q.found, func(a, b Finding) int { return cmp.Compare(b.AtMost, a.AtMost) })
	s.answer.allFindings = slices.Clone(q.found)
	if q.ceiling != nil {
		others := 0
		q.found = slices.DeleteFunc(q.found, func(f Finding) bool {
			if f.Kind == q.ceilingKind {
				return false
			}
			others++
			return others > 1 || f.AtMost < minBesideCeiling
		})
	}
	s.answer.Findings, s.answer.Diagnosis = orEmpty(q.found[:min(len(q.found), maxFindings)]), q.diagnosis()
}

func (q *inquiry) has(kind string) bool {
	return slices.ContainsFunc(q.found, func(f Finding) bool { return f.Kind == kind })
}

// A claim is a part of the critical path that one cause may explain.
type claim struct {
	parts []claimed
	share float64
	// worst is the part with the largest share.
	worst claimed
}

type claimed struct {
	site  wavetime.SiteID
	class wavetime.Class
	share float64
}

// gather sums, for each site, the fraction that part gives of its unclaimed time in a class.
func (q *inquiry) gather(c *claim, class wavetime.Class, part func(wavetime.SiteID, *wavetime.Site) float64) *claim {
	for id := range wavetime.SiteID(len(q.unclaimed)) {
		if q.unclaimed[id][class] <= 0 {
			continue
		}
		if p := (claimed{id, class, float64(q.unclaimed[id][class] * part(id, &q.profile.Sites[id]))}); p.share > 0 {
			c.parts, c.share = append(c.parts, p), c.share+p.share
			if p.share > c.worst.share {
				c.worst = p
			}
		}
	}
	return c
}

// atMost shrinks a claim evenly, if it is larger than a share.
func (c *claim) atMost(share float64) *claim {
	if scale := ratio(share, c.share); scale < 1 {
		for i := range c.parts {
			c.parts[i].share *= scale
		}
		c.share, c.worst.share = c.share*scale, c.worst.share*scale
	}
	return c
}

func everything(wavetime.SiteID, *wavetime.Site) float64 { return 1 }

func allIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (q *inquiry) waitedFor(wait *wavetime.Site, class wavetime.Class, counts func(*wavetime.CauseTotals, *wavetime.Site) bool) float64 {
	return q.weighCauses(wait, class, func(c *wavetime.CauseTotals, op *wavetime.Site) float64 { return allIf(counts(c, op)) })
}

// weighCauses returns the mean weight of a wait's causes in a class, by the time spent on each.
func (q *inquiry) weighCauses(wait *wavetime.Site, class wavetime.Class, weight func(*wavetime.CauseTotals, *wavetime.Site) float64) float64 {
	var part, whole float64
	for i := 0; wait.Wait != nil && i < len(wait.Wait.Causes); i++ {
		c := &wait.Wait.Causes[i]
		if op := &q.profile.Sites[c.Site]; op.Class == class {
			if whole += float64(c.Stall); c.Site >= wavetime.FirstRealSite {
				part += float64(float64(c.Stall) * weight(c, op))
			}
		}
	}
	return ratio(part, whole)
}

// mainCause returns the operation of a class that a wait was most for.
func (q *inquiry) mainCause(wait wavetime.SiteID, class wavetime.Class) (main wavetime.CauseTotals) {
	for _, c := range q.profile.Sites[wait].Wait.Causes {
		if q.profile.Sites[c.Site].Class == class && c.Stall >= main.Stall {
			main = c
		}
	}
	return main
}

// take makes a finding of a claim, and removes that from the path. It returns nil for one
// that is too small. Removing a stall cannot make the SIMDs' busiest pipe finish sooner.
func (q *inquiry) take(c *claim, f Finding) *Finding {
	if c.share < minShare {
		return nil
	}
	for _, p := range c.parts {
		q.unclaimed[p.site][p.class] -= p.share
	}
	busiest := q.budget.Rows[budget.Matrix]
	if c.worst.class != wavetime.ALU {
		busiest = max(busiest, q.budget.VectorIssue)
	}
	f.Share, f.AtMost = c.share, min(cmp.Or(f.AtMost, c.share), 1-q.whileOccupied(busiest))
	q.place(&f, c.worst.site)
	return &f
}

func (q *inquiry) place(f *Finding, id wavetime.SiteID) {
	if id >= wavetime.FirstRealSite {
		at := q.describe(id)
		f.PC, f.Source = &at.PC, at.Source
	}
}

// name writes an instruction as in "s_waitcnt vmcnt(0) at 0x2178 (gemm.py:97)".
func (q *inquiry) name(id wavetime.SiteID) string {
	if id < wavetime.FirstRealSite {
		return "an instruction without an address"
	}
	at, site := q.describe(id), &q.profile.Sites[id]
	text := site.Inst.Mnemonic()
	if site.Wait != nil {
		text = at.Text
	}
	return at.called(text)
}

func (s *Site) name() string {
	mnemonic, _, _ := strings.Cut(s.Text, " ")
	return s.called(mnemonic)
}

func (s *Site) called(text string) string {
	text = fmt.Sprintf("%s at %#x", text, s.PC)
	if line := inlinestack.Short(s.Source); line != "" {
		text += " (" + line + ")"
	}
	return text
}

// each returns the mean cycles of one execution of a site in a class.
func (q *inquiry) each(id wavetime.SiteID, class wavetime.Class) float64 {
	site := &q.profile.Sites[id]
	if class == wavetime.Idle {
		return ratio(site.Gap, site.Hits)
	}
	return ratio(site.OwnByClass()[class], site.Hits)
}

// perWave returns how often a wave that did the work ran something.
func (q *inquiry) perWave(hits int64) float64 {
	return ratio(hits, max(1, q.ActiveWaves()-q.critical.EarlyWaves))
}

// worstOf describes a claim, and the instruction that has most of it.
func (q *inquiry) worstOf(c *claim) string {
	text := percent(c.share) + " of the critical path"
	if c.worst.site < wavetime.FirstRealSite {
		return text
	}
	return fmt.Sprintf("%s; the worst is %s, with %s and %s cycles each time",
		text, q.name(c.worst.site), percent(c.worst.share), display.Round(q.each(c.worst.site, c.worst.class)))
}

func percent(share float64) string { return display.Percent(share, 1) }
