package analysis

import (
	"cmp"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/barrier"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// Waits says what the waves waited for.
type Waits struct {
	Kernels []Kernel `json:"kernels"`
	// Waits and Barriers are in order of kernel, and then of stall, largest first.
	Waits       []Wait           `json:"waits"`
	Barriers    []Barrier        `json:"barriers"`
	Diagnostics []att.Diagnostic `json:"diagnostics"`
}

// A Wait is an instruction that waits for memory counters.
type Wait struct {
	KernelRef
	Site
	Hits  int64 `json:"hits" unit:"count" doc:"Executions"`
	Stall int64 `json:"stall" unit:"cycles" doc:"Time from the first attempt to issue until the issue"`
	// Causes is in order of Stall, which sums to the wait's.
	Causes []Cause `json:"causes"`
}

// A Cause is the memory instruction behind part of a wait's stall.
type Cause struct {
	// PC is nil if no instruction is known. Class is then ClassOther if nothing was
	// outstanding, and ClassUnknown if instructions without an address came before.
	CodeObject *uint64 `json:"code_object" unit:"id" doc:"Code object within the process"`
	PC         *uint64 `json:"pc" unit:"address" doc:"ELF virtual address in the code object"`
	Text       string  `json:"text" unit:"text" doc:"Instruction in LLVM's syntax"`
	Source     string  `json:"source" unit:"text" doc:"Source lines, innermost first; empty if unknown"`
	Class      Class   `json:"class" unit:"name" doc:"Way in which waves spend time"`
	Hits       int64   `json:"hits" unit:"count" doc:"Executions of the wait that it was a cause of"`
	Stall      int64   `json:"stall" unit:"cycles" doc:"Its part of the wait's stall"`
	// Shared is set if some of Stall is an equal share among operations that can
	// finish in any order.
	Shared bool `json:"shared" unit:"boolean" doc:"Some of the stall is an equal share among unordered operations"`
	// The mean distance from its issue to the start of the wait.
	DistanceCycles       *float64 `json:"distance_cycles" unit:"cycles" doc:"Mean time from its issue to the start of the wait"`
	DistanceInstructions *float64 `json:"distance_instructions" unit:"count" doc:"Mean instructions from it to the wait"`
}

// A Barrier is an instruction at which a workgroup's waves wait for each other.
type Barrier struct {
	KernelRef
	Site
	Hits int64 `json:"hits" unit:"count" doc:"Executions"`
	// Stall is the time that waves spent at it, wherever the GPU records that.
	Stall int64 `json:"stall" unit:"cycles" doc:"Wave time at the barrier"`
	// Meetings counts the times that several waves traced in detail met at it. The
	// rest is about those meetings.
	Meetings int64 `json:"meetings" unit:"count" doc:"Barrier instances at which several instruction-traced waves were seen"`
	// Lateness is the mean time by which the last wave trailed the others' mean.
	Lateness float64 `json:"lateness" unit:"cycles" doc:"Mean time by which the last wave trailed the others"`
	// Last says which waves was last to arrive, the most frequent first.
	Last []Latecomer `json:"last"`
	// Classes and Sites say where the last wave spent more than the others since
	// the barrier before, in cycles for each meeting, the largest first.
	Classes []ClassDelta `json:"classes"`
	Sites   []SiteDelta  `json:"sites"`
}

// A Latecomer is a wave that was last to arrive to a barrier.
type Latecomer struct {
	// Wave counts a workgroup's traced waves from 0, in the order they started.
	Wave     int   `json:"wave" unit:"index" doc:"Wave within its workgroup, in order of start"`
	Meetings int64 `json:"meetings" unit:"count" doc:"Barrier instances at which it was the last to arrive"`
}

// Stalls sums the stalls of a kernel's waits, and of its barriers.
func (w *Waits) Stalls(kernelID int) (waits, barriers int64) {
	for i := range w.Waits {
		if w.Waits[i].KernelID == kernelID {
			waits += w.Waits[i].Stall
		}
	}
	for i := range w.Barriers {
		if w.Barriers[i].KernelID == kernelID {
			barriers += w.Barriers[i].Stall
		}
	}
	return waits, barriers
}

type waitsAnalyzer struct {
	barriers perKernel[barrier.BySite]
}

func newWaitsAnalyzer(Options) analyzer { return new(waitsAnalyzer) }

func (*waitsAnalyzer) needs() needs { return needsWorkgroups }

func (a *waitsAnalyzer) begin(*att.Stream) streamAnalyzer { return &streamWaits{analyzer: a} }

type streamWaits struct {
	barrier.Tracker
	analyzer *waitsAnalyzer
}

func (s *streamWaits) add(b *record.Batch) { s.Settle(b) }

func (s *streamWaits) merge(kernels []streamKernel) {
	for _, k := range kernels {
		s.analyzer.barriers.of(k.whole).Merge(*s.Kernels.At(k.id), k.sites)
	}
}

func (a *waitsAnalyzer) answer(r *Results, o *outcome) {
	result := &Waits{Kernels: o.list, Waits: []Wait{}, Barriers: []Barrier{}, Diagnostics: o.diagnostics}
	for _, k := range o.kernels {
		first := len(result.Waits)
		for _, id := range k.order {
			if s := &k.profile.Sites[id]; s.Wait != nil {
				result.Waits = append(result.Waits, Wait{k.ref(), k.describe(id), s.Hits, s.Stall, k.causes(s.Wait)})
			}
		}
		slices.SortStableFunc(result.Waits[first:], func(a, b Wait) int { return cmp.Compare(b.Stall, a.Stall) })
		result.Barriers = append(result.Barriers, k.barriers(a.barriers.of(k))...)
	}
	r.Waits = result
}

func (k *kernel) causes(wait *wavetime.WaitTotals) []Cause {
	slices.SortStableFunc(wait.Causes, func(a, b wavetime.CauseTotals) int {
		return cmp.Or(cmp.Compare(b.Stall, a.Stall), k.profile.CompareSites(a.Site, b.Site))
	})
	causes := make([]Cause, len(wait.Causes))
	for i, c := range wait.Causes {
		cause := &causes[i]
		*cause = Cause{Class: Class(k.profile.Sites[c.Site].Class), Hits: c.Hits, Stall: c.Stall, Shared: c.Shared}
		if c.Site >= wavetime.FirstRealSite {
			at := k.describe(c.Site)
			cause.CodeObject, cause.PC, cause.Text, cause.Source = &at.CodeObject, &at.PC, at.Text, at.Source
			cause.DistanceCycles, cause.DistanceInstructions = new(ratio(c.Cycles, c.Hits)), new(ratio(c.Instructions, c.Hits))
		}
	}
	return causes
}

func (k *kernel) barriers(totals *barrier.BySite) (barriers []Barrier) {
	for _, id := range k.order {
		s := &k.profile.Sites[id]
		if !s.Inst.Traits.Has(isa.Barrier) {
			continue
		}
		t := totals.At(id)
		instances := float64(max(1, t.Instances))
		b := Barrier{
			KernelRef: k.ref(), Site: k.describe(id), Hits: s.Hits, Stall: s.Own,
			Meetings: t.Instances, Lateness: t.Lateness / instances, Last: []Latecomer{},
			Classes: classDeltas(t.Classes, instances), Sites: k.siteDeltas(t.Sites, instances),
		}
		for wave, n := range t.Last {
			if n > 0 {
				b.Last = append(b.Last, Latecomer{wave, n})
			}
		}
		slices.SortStableFunc(b.Last, func(x, y Latecomer) int { return cmp.Compare(y.Meetings, x.Meetings) })
		barriers = append(barriers, b)
	}
	slices.SortStableFunc(barriers, func(a, b Barrier) int { return cmp.Compare(b.Stall, a.Stall) })
	return barriers
}
