package report

import (
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
)

// A kernelPart has every analysis of one kernel.
type kernelPart struct {
	// Rows is "rows" in the page, but is encoded apart.
	Rows        []row                    `json:"-"`
	RowsLeftOut int                      `json:"rows_left_out"`
	Files       []sourceFile             `json:"files"`
	Classes     []classCost              `json:"classes"`
	Loops       []loop                   `json:"loops"`
	Phases      []phase                  `json:"phases"`
	Matrix      *analysis.MatrixUse      `json:"matrix"`
	Waits       []analysis.Wait          `json:"waits"`
	Barriers    []analysis.Barrier       `json:"barriers"`
	Lifetimes   *analysis.Lifetimes      `json:"lifetimes"`
	Markers     []analysis.Marker        `json:"markers"`
	Explanation explanation              `json:"explanation"`
	Registers   analysis.KernelRegisters `json:"registers"`
	// WorstConflict is the LDS instruction that loses the most cycles to conflicts.
	WorstConflict *analysis.Site `json:"worst_conflict"`
}

// byKernel holds the entries of one analysis by kernel id.
type byKernel[T any] map[int][]T

// split drops the kernel's name from each entry, since it can be thousands of characters long.
// It does so in place, and the lists share the entries.
func split[T any](entries []T, ref func(*T) *analysis.KernelRef) byKernel[T] {
	lists := byKernel[T]{}
	for len(entries) > 0 {
		id, n := ref(&entries[0]).KernelID, 0
		for ; n < len(entries) && ref(&entries[n]).KernelID == id; n++ {
			ref(&entries[n]).Kernel = ""
		}
		if lists[id] == nil {
			lists[id] = entries[:n:n]
		} else {
			lists[id] = append(lists[id], entries[:n]...)
		}
		entries = entries[n:]
	}
	return lists
}

// all returns a list that is [] in JSON if it is empty.
func (lists byKernel[T]) all(id int) []T { return append([]T{}, lists[id]...) }

func (lists byKernel[T]) only(id int) *T {
	if len(lists[id]) == 0 {
		return nil
	}
	return &lists[id][0]
}

// kernelResults are the analyses, ready to be taken apart by kernel.
type kernelResults struct {
	instructions           byKernel[analysis.Instruction]
	innerLines, outerLines byKernel[analysis.Group]
	classes                byKernel[analysis.ClassCost]
	loops                  byKernel[analysis.Loop]
	phases                 byKernel[analysis.Phase]
	matrix                 byKernel[analysis.MatrixUse]
	waits                  byKernel[analysis.Wait]
	barriers               byKernel[analysis.Barrier]
	lifetimes              byKernel[analysis.Lifetimes]
	markers                byKernel[analysis.Marker]
	explained              []analysis.KernelExplanation
	registers              []analysis.KernelRegisters
	live                   byKernel[analysis.LiveRegisters]
	lds                    byKernel[analysis.LDSAccess]
	global                 byKernel[analysis.GlobalAccess]
}

func indexByKernel(r *analysis.Results) *kernelResults {
	ofGroup := func(g *analysis.Group) *analysis.KernelRef { return &g.KernelRef }
	var classes []analysis.ClassCost
	for id := range r.Hotspots.Kernels {
		classes = append(classes, r.Hotspots.WaveTime(id)...)
	}
	return &kernelResults{
		explained:    r.Explanation.Kernels,
		registers:    r.Registers.Kernels,
		live:         split(r.Registers.Instructions, func(e *analysis.LiveRegisters) *analysis.KernelRef { return &e.KernelRef }),
		lds:          split(r.Memory.LDS, func(e *analysis.LDSAccess) *analysis.KernelRef { return &e.KernelRef }),
		global:       split(r.Memory.Global, func(e *analysis.GlobalAccess) *analysis.KernelRef { return &e.KernelRef }),
		instructions: split(r.Hotspots.Instructions, func(e *analysis.Instruction) *analysis.KernelRef { return &e.KernelRef }),
		innerLines:   split(r.Hotspots.Group(analysis.ByLine), ofGroup),
		outerLines:   split(r.Hotspots.Group(analysis.ByOuterLine), ofGroup),
		classes:      split(classes, func(e *analysis.ClassCost) *analysis.KernelRef { return &e.KernelRef }),
		loops:        split(r.Loops.Loops, func(e *analysis.Loop) *analysis.KernelRef { return &e.KernelRef }),
		phases:       split(r.Loops.Phases, func(e *analysis.Phase) *analysis.KernelRef { return &e.KernelRef }),
		matrix:       split(r.Loops.Matrix, func(e *analysis.MatrixUse) *analysis.KernelRef { return &e.KernelRef }),
		waits:        split(r.Waits.Waits, func(e *analysis.Wait) *analysis.KernelRef { return &e.KernelRef }),
		barriers:     split(r.Waits.Barriers, func(e *analysis.Barrier) *analysis.KernelRef { return &e.KernelRef }),
		lifetimes:    split(r.Waves.Waves, func(e *analysis.Lifetimes) *analysis.KernelRef { return &e.KernelRef }),
		markers:      split(r.Markers.Markers, func(e *analysis.Marker) *analysis.KernelRef { return &e.KernelRef }),
	}
}

func (r *kernelResults) part(k analysis.Kernel, sources *addresstable.Sources) *kernelPart {
	part := &kernelPart{
		Classes: mapped(r.classes[k.ID], func(c analysis.ClassCost) classCost { return classCost{c, display.Percent(c.Cycles, k.WaveTime)} }),
		Loops:   mapped(r.loops[k.ID], func(l analysis.Loop) loop { return loopOf(l, k.WaveTime) }),
		Phases:  mapped(r.phases[k.ID], func(p analysis.Phase) phase { return phaseOf(p, k.WaveTime) }),
		Matrix:  r.matrix.only(k.ID), Explanation: explanationOf(&r.explained[k.ID]),
		Waits: r.waits.all(k.ID), Barriers: r.barriers.all(k.ID), Lifetimes: r.lifetimes.only(k.ID), Markers: r.markers.all(k.ID),
	}
	files := newFileTable(r.innerLines[k.ID], r.outerLines[k.ID], k.WaveTime)
	ran := costliest(r.instructions[k.ID], maxRows)
	part.Rows, part.RowsLeftOut = listRows(&k, ran, files), len(r.instructions[k.ID])-len(ran)
	part.Files = files.finish(sources)
	r.addResources(part, k.ID)
	return part
}
