package analysis

import (
	"fmt"

	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/record"
)

// These rules are about which waves ran where. Those that need the grid judge the
// kernel's longest dispatch, and are silent if the trace lacks a part of it.

// showsNoWork reports whether every traced wave left early.
func (q *inquiry) showsNoWork() bool {
	return !q.partial && q.critical.EarlyWaves > 0 && q.critical.EarlyWaves == q.ActiveWaves()
}

func earlyExit(q *inquiry) *Finding {
	early := &q.critical
	if q.partial || early.EarlyWaves == 0 || 2*early.EarlyWaves < q.ActiveWaves() {
		return nil
	}
	code, share := codeOf(q.Dispatch, record.Address{CodeObject: q.CodeObject, PC: q.PC}), ratio(early.EarlyWaves, q.ActiveWaves())
	f := &Finding{
		Kind: "early_exit", Share: ratio(early.EarlyCycles, q.WaveTime), AtMost: share, Command: "annotate", Title: "Most traced waves leave before the kernel's main code",
		Evidence: fmt.Sprintf("%s of %s leave after %s of the kernel's %s instructions, and store nothing", display.Count(early.EarlyWaves),
			display.Plural(q.ActiveWaves(), "wave"), display.Round(ratio(early.EarlyInstructions, early.EarlyWaves)), display.Count(code.instructions)),
		Change: "Launch only the workgroups that have work, or divide the work so that all get some.",
	}
	if q.showsNoWork() {
		f.Title = "The traced waves left before the kernel's main code, so the trace does not show it"
		f.Change = "Trace again with a problem that gives every workgroup work, or with another target CU or shader engine."
		if code.matrix > 0 {
			f.Evidence += fmt.Sprintf("; none of its %s ran", display.Plural(code.matrix, "matrix instruction"))
		}
	}
	return f
}

// wholeGrid returns the longest dispatch's grid and cycles, or nil.
func (q *inquiry) wholeGrid() (*grid, int64) {
	at := q.longestRun()
	if run := q.runs[at]; !q.partial && run.cut == 0 && run.longest.cycles > 0 && q.grids[at].units > 0 {
		return &q.grids[at], run.longest.cycles
	}
	return nil, 0
}

// workgroupWaves returns the waves of one workgroup, or 0 if that is unknown.
func (q *inquiry) workgroupWaves() int64 {
	if r := q.longestOccupancy().Resources; r != nil && r.WaveSize > 0 && r.WorkgroupSize[0] > 0 {
		threads := int64(r.WorkgroupSize[0]) * int64(r.WorkgroupSize[1]) * int64(r.WorkgroupSize[2])
		return (threads + int64(r.WaveSize) - 1) / int64(r.WaveSize)
	}
	if q.device.arch.TracesWholeCU {
		return int64(q.path.MostWaves)
	}
	return 0
}

func underfilledGrid(q *inquiry) *Finding {
	g, _ := q.wholeGrid()
	// A unit gets a second workgroup only when all have one, unless a CU mask hides some.
	if g == nil || g.most > q.workgroupWaves() {
		return nil
	}
	engines := len(q.runs[q.longestRun()].dispatch.Streams)
	units := int64(engines * q.device.unitsPerEngine())
	if g.units >= int64(engines*q.device.fewestUnits) {
		return nil
	}
	idle := 1 - ratio(g.units, units)
	return &Finding{
		Kind: "underfilled_grid", Share: idle, AtMost: idle, Command: "occupancy", Title: "The grid is too small to fill the GPU",
		Evidence: fmt.Sprintf("%s of the %s compute units on %s ran a workgroup, and the others none",
			display.Count(g.units), display.Count(units), display.Plural(engines, "traced engine")),
		Change: "Launch more workgroups: use smaller tiles, split the reduction (split-K), or batch several problems into one launch.",
	}
}

func unevenWork(q *inquiry) *Finding {
	// Both the trips and the workgroups' times must stand out: waves that play different
	// parts in one workgroup differ in trips, and yet end together.
	const standsOut, mainLoop = 1.25, 0.3
	g, cycles := q.wholeGrid()
	if g == nil || float64(q.path.Longest) < standsOut*ratio(q.path.Cycles, q.path.Workgroups) {
		return nil
	}
	for _, l := range q.results.Loops.Hottest(q.ID) {
		for l.Parent != nil && float64(l.Trips.Max) < standsOut*l.Trips.Mean {
			l = q.results.Loops.Loops[*l.Parent]
		}
		if float64(l.Trips.Max) < standsOut*l.Trips.Mean || ratio(l.Cycles, q.WaveTime) < mainLoop {
			continue
		}
		empty := 1 - ratio(g.waveCycles, g.peak*cycles)
		return &Finding{
			Kind: "uneven_work", Share: empty, AtMost: empty, Command: "waves", PC: &l.StartPC, Source: l.Source,
			Title: "Workgroups differ in work, so a few finish long after the rest",
			Evidence: fmt.Sprintf("the loop at %#x runs %d to %s, %.1f on average; the wave slots that the kernel fills stand empty %s of its time",
				l.StartPC, l.Trips.Min, display.Plural(l.Trips.Max, "trip"), l.Trips.Mean, percent(empty)),
			Change: "Even out the work: start the longest workgroups first, pair long tiles with short ones, or let persistent workgroups draw tiles from a queue.",
		}
	}
	return nil
}

func tail(q *inquiry) *Finding {
	g, cycles := q.wholeGrid()
	if g == nil || q.has("uneven_work") || q.has("early_exit") || q.has("underfilled_grid") {
		return nil
	}
	idle := 1 - ratio(g.unitCycles, g.units*cycles)
	f := &Finding{
		Kind: "tail", Share: idle, AtMost: idle, Command: "occupancy", Title: "The last round of workgroups leaves compute units empty",
		Evidence: fmt.Sprintf("compute units run %s to %s each, and the mean one is idle for the last %s of the kernel",
			display.Count(g.fewest), display.Plural(g.most, "wave"), percent(idle)),
		Change: "Choose tiles so that the workgroups fill a whole number of rounds, or share out the last round (stream-K).",
	}
	if g.fewest == g.most {
		f.Kind, f.Title = "imbalance", "Some compute units finish long before others"
		f.Evidence = fmt.Sprintf("each runs %s, yet the mean one is idle for the last %s of the kernel", display.Plural(g.most, "wave"), percent(idle))
		f.Change = "Use more and smaller workgroups, so that the faster units take more of them."
	}
	return f
}

func slowRamp(q *inquiry) *Finding {
	g, _ := q.wholeGrid()
	share := q.longestOccupancy().RampShare
	if g == nil {
		return nil
	}
	return &Finding{
		Kind: "ramp", Share: share, AtMost: share, Command: "occupancy", Title: "The engines fill slowly",
		Evidence: fmt.Sprintf("occupancy is below 75%% of its peak for the first %s of the kernel", percent(share)),
		Change:   "Give each wave more work, so that fewer have to be launched.",
	}
}
