package analysis

import (
	"github.com/attkit/attkit/analysis/internal/budget"
	"github.com/attkit/attkit/internal/wavetime"
)

// A symptom is time on the critical path whose cause no rule found.
type symptom struct {
	kind, title, change, command string
	class                        wavetime.Class
	// part gives the fraction of a site's time in the class that is of this symptom.
	part func(*inquiry, wavetime.SiteID, *wavetime.Site) float64
}

func atWaits(_ *inquiry, _ wavetime.SiteID, site *wavetime.Site) float64 {
	return allIf(site.Wait != nil)
}

func anywhere(*inquiry, wavetime.SiteID, *wavetime.Site) float64 { return 1 }

func inStalls(_ *inquiry, id wavetime.SiteID, site *wavetime.Site) float64 {
	return allIf(id >= wavetime.FirstRealSite && site.Wait == nil) * min(1, ratio(site.Stall, site.Own))
}

func ofKind(kind wavetime.Kind) func(*inquiry, wavetime.SiteID, *wavetime.Site) float64 {
	return func(_ *inquiry, id wavetime.SiteID, site *wavetime.Site) float64 {
		return allIf(id >= wavetime.FirstRealSite && wavetime.KindOf(&site.Inst) == kind)
	}
}

// beyondPipe leaves out the stall that is queueing for a busy pipe.
func beyondPipe(row budget.Row, class wavetime.Class) func(*inquiry, wavetime.SiteID, *wavetime.Site) float64 {
	return func(q *inquiry, id wavetime.SiteID, site *wavetime.Site) float64 {
		busy := q.whileOccupied(q.budget.Rows[budget.Matrix])
		if row != budget.Matrix {
			busy += q.whileOccupied(q.budget.Rows[row])
		}
		return inStalls(q, id, site) * max(0, 1-ratio(busy, q.classShares[class]))
	}
}

func atStart(q *inquiry, id wavetime.SiteID, _ *wavetime.Site) float64 {
	return allIf(len(q.order) > 0 && id == q.order[0])
}

const addCode = "Name the kernel's code object with --code, so that the trace can say where and why."

var symptoms = []symptom{
	{"barrier", "Waves wait at barriers, for untraced waves or for the barrier itself",
		"Use fewer barriers: do more work between them, or double-buffer LDS.", "waits", wavetime.Barrier, anywhere},
	{"vector_memory_wait", "Waves wait for vector memory",
		"Keep more loads in flight, with a deeper prefetch or more waves/SIMD.", "waits", wavetime.VectorMemory, atWaits},
	{"lds_wait", "Waves wait for LDS",
		"Put other work between an LDS access and its wait, and check for bank conflicts.", "waits", wavetime.LDS, atWaits},
	{"scalar_memory_wait", "Waves wait for scalar memory",
		"Preload the kernel's arguments, or give each wave more work to spread this over.", "waits", wavetime.ScalarMemory, atWaits},
	{"vector_memory_stall", "Vector memory instructions queue before they issue",
		"Spread the accesses among the arithmetic, and make them fewer, wider and contiguous.", "hotspots", wavetime.VectorMemory, inStalls},
	{"lds_stall", "LDS instructions queue before they issue",
		"Spread the accesses among the arithmetic, and make them fewer and wider.", "hotspots", wavetime.LDS, inStalls},
	{"matrix_stall", "Matrix instructions stall while their unit is free",
		"Alternate between accumulators, so that none waits for the one before.", "loops", wavetime.Matrix, beyondPipe(budget.Matrix, wavetime.Matrix)},
	{"sleep", "Waves sleep", "Shorten the sleep, or what it waits for.", "hotspots", wavetime.Other, ofKind(wavetime.KindSleep)},
	{"sleep", "Waves pad hazards with no-ops", "Put independent work between the dependent instructions.", "hotspots", wavetime.ALU, ofKind(wavetime.KindNop)},
	{"alu_stall", "Arithmetic stalls while its unit is free",
		"Interleave independent chains of arithmetic.", "hotspots", wavetime.ALU, beyondPipe(budget.Vector, wavetime.ALU)},
	{"wave_end", "Waves linger after their last instruction, as when stores drain",
		"Store earlier, or give each wave more work.", "hotspots", wavetime.Other, ofKind(wavetime.KindEnd)},
	{"wave_start", "Waves are resident long before their first instruction",
		"Give each wave more work, or fuse the kernel with its neighbours.", "waves", wavetime.Idle, atStart},
	{"idle", "Waves sit idle between instructions, as when they wait for code or for a result",
		"Keep the hot code small and straight, and interleave independent work.", "hotspots", wavetime.Idle, func(q *inquiry, _ wavetime.SiteID, _ *wavetime.Site) float64 { return allIf(q.hasCode()) }},
	{"wait", "Waves wait for memory or at barriers", addCode, "hotspots --by class", wavetime.Unknown,
		func(_ *inquiry, id wavetime.SiteID, _ *wavetime.Site) float64 {
			return allIf(id < wavetime.SiteUnknownRest)
		}},
}

func symptomRules() (all []rule) {
	for _, s := range symptoms {
		all = append(all, func(q *inquiry) *Finding {
			c := q.gather(new(claim), s.class, func(id wavetime.SiteID, site *wavetime.Site) float64 { return s.part(q, id, site) })
			return q.take(c, Finding{Kind: s.kind, Title: s.title, Evidence: q.worstOf(c), Change: s.change, Command: s.command})
		})
	}
	return append(all, unplacedStalls)
}

func unplacedStalls(q *inquiry) *Finding {
	c := new(claim)
	for class := range wavetime.Unknown {
		q.gather(c, class, func(id wavetime.SiteID, site *wavetime.Site) float64 {
			return allIf(id < wavetime.SiteUnknownRest && class != wavetime.Idle) * min(1, ratio(site.Stall, site.Own))
		})
	}
	return q.take(c, Finding{Kind: "stall", Title: "Instructions stall before they issue", Evidence: q.worstOf(c), Change: addCode, Command: "hotspots --by class"})
}
