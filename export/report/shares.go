package report

import (
	"fmt"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
)

// These add to the analyses the ratios that the commands print, as the same text, so that
// the page divides nothing.

type cost struct {
	analysis.Cost
	// Share is of the wave time.
	Share  string `json:"share"`
	PerHit string `json:"per_hit"`
}

func costOf(c analysis.Cost, waveTime int64) *cost {
	return &cost{c, display.Percent(c.Cycles, waveTime), fmt.Sprintf("%.1f", float64(c.Cycles)/float64(max(c.Hits, 1)))}
}

type classCost struct {
	analysis.ClassCost
	Share string `json:"share"`
}

type loop struct {
	analysis.Loop
	// The shares are of the wave time.
	Before string `json:"share_before"`
	Share  string `json:"share"`
	After  string `json:"share_after"`
}

func loopOf(l analysis.Loop, waveTime int64) loop {
	return loop{l, display.Percent(l.PrologueCycles, waveTime), display.Percent(l.Cycles, waveTime), display.Percent(l.EpilogueCycles, waveTime)}
}

type phase struct {
	analysis.Phase
	// Share is of the wave time, and the others of the phase's.
	Share     string `json:"share"`
	AtBarrier string `json:"barrier_share"`
	OnMemory  string `json:"memory_share"`
}

func phaseOf(p analysis.Phase, waveTime int64) phase {
	return phase{p, display.Percent(p.Cycles, waveTime), display.Percent(p.BarrierCycles, p.Cycles), display.Percent(p.MemoryCycles, p.Cycles)}
}

// An explanation is the part of an [analysis.KernelExplanation] that a run does not have.
type explanation struct {
	Throughput []analysis.Throughput `json:"throughput"`
	Budget     []analysis.BudgetRow  `json:"budget"`
	SIMDCycles int64                 `json:"simd_cycles"`
	Floors     []analysis.LoopFloor  `json:"floors"`
	Notes      []analysis.Warning    `json:"notes"`
	// Path has only its largest sites. ClassShares and SiteShares match its lists.
	Path        analysis.CriticalPath `json:"critical_path"`
	ClassShares []string              `json:"class_shares"`
	SiteShares  []string              `json:"site_shares"`
}

func explanationOf(k *analysis.KernelExplanation) explanation {
	const listedSites = 8
	path := k.CriticalPath
	path.Sites, path.Lines = first(path.Sites, listedSites), nil
	return explanation{
		Throughput: k.Throughput, Budget: k.Budget, SIMDCycles: k.SIMDCycles, Floors: k.Loops, Notes: k.Notes, Path: path,
		ClassShares: mapped(path.Classes, func(c analysis.PathClass) string { return display.Percent(c.Cycles, path.Cycles) }),
		SiteShares:  mapped(path.Sites, func(s analysis.PathSite) string { return display.Percent(s.Cycles, path.Cycles) }),
	}
}
