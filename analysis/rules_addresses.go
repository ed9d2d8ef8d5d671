package analysis

import (
	"fmt"

	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// These rules are about the addresses that the replay recovered.

// waste gathers the time of some memory instructions, and if asked of the waits for them,
// each by the fraction of its work that is needless.
func (q *inquiry) waste(class wavetime.Class, needless map[record.Address]float64, withWaits bool) *claim {
	return q.weighAccesses(class, func(site *wavetime.Site) float64 { return needless[site.Address] }, withWaits)
}

// placeAt moves a finding to the instruction whose addresses are at fault.
func placeAt(f *Finding, at *Site) *Finding {
	if f != nil {
		f.PC, f.Source = &at.PC, at.Source
	}
	return f
}

func bankConflict(q *inquiry) *Finding {
	var worst *LDSAccess
	var extra int64
	needless := map[record.Address]float64{}
	for i := range q.results.Memory.LDS {
		a := &q.results.Memory.LDS[i]
		if a.KernelID != q.ID || a.Rule != RuleMeasured || a.UpperBound || a.Cycles <= a.IdealCycles {
			continue
		}
		needless[a.address()] = a.KnownShare * (1 - ratio(a.IdealCycles, a.Cycles))
		if extra += a.Cycles - a.IdealCycles; worst == nil || a.Cycles-a.IdealCycles > worst.Cycles-worst.IdealCycles {
			worst = a
		}
	}
	if worst == nil {
		return nil
	}
	// Passes that are saved cannot shorten the kernel by more than they take.
	pipe := q.perCUCycle(float64(extra))
	change := "Pad the buffer's rows or swizzle its addresses, so that the lanes of a group use different banks."
	if worst.Remedy != "" {
		change = "Change that buffer's layout: " + worst.Remedy + "."
	}
	c := q.waste(wavetime.LDS, needless, true).atMost(pipe)
	return placeAt(q.take(c, Finding{
		Kind: "bank_conflict", Command: "memory", Title: "LDS accesses collide in their banks", Change: change,
		Evidence: fmt.Sprintf("%s takes %.3g passes instead of %d; the extra passes of %s hold the LDS for %s of the time, and up to %s of the critical path",
			worst.name(), *worst.Passes, worst.IdealPasses, display.Plural(len(needless), "instruction"), percent(pipe), percent(c.share)),
	}), &worst.Site)
}

func uncoalesced(q *inquiry) *Finding {
	// Up to this, the next instruction often takes the rest of each line from the cache.
	const usual = 2
	var worst *GlobalAccess
	var extra, lines float64
	extraOf := func(a *GlobalAccess) float64 { return float64((*a.Lines - *a.IdealLines) * float64(a.Known)) }
	needless := map[record.Address]float64{}
	for i := range q.results.Memory.Global {
		a := &q.results.Memory.Global[i]
		if a.KernelID != q.ID || a.Lines == nil {
			continue
		}
		// A base that is off the start of a line costs one more.
		if lines += float64(*a.Lines * float64(a.Hits)); a.UpperBound || *a.Lines <= usual**a.IdealLines+1 {
			continue
		}
		needless[a.address()] = a.KnownShare * (1 - *a.IdealLines / *a.Lines)
		if extra += extraOf(a); worst == nil || extraOf(a) > extraOf(worst) {
			worst = a
		}
	}
	if worst == nil {
		return nil
	}
	// A scattered load takes little longer than a dense one, unless such lines are what fills the queues.
	c := q.waste(wavetime.VectorMemory, needless, 2*extra > lines)
	return placeAt(q.take(c, Finding{
		Kind: "uncoalesced", Command: "memory", Title: "Memory accesses are scattered over many cache lines",
		Evidence: fmt.Sprintf("%s touches %.3g lines where %.3g would do; the extra lines of %s take up to %s of the critical path",
			worst.name(), *worst.Lines, *worst.IdealLines, display.Plural(len(needless), "instruction"), percent(c.share)),
		Change: "Let neighbouring lanes use neighbouring addresses: change the layout or the lanes' order, or transpose through LDS.",
	}), &worst.Site)
}
