// Package flow finds the loops that waves ran, and how busy they kept the matrix unit.
//
// Loops are found while the waves run, with no look at code that did not. Each
// wave keeps its path from the kernel's entry with all cycles erased. Coming to an
// instruction that is on the path closes a cycle: that instruction is a loop's
// header, and the time since it ran is an iteration. A call starts a path of its
// own, so that a function called twice is no loop.
package flow

import (
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

// A Tracker follows one stream. The zero value is ready.
type Tracker struct {
	// Kernels is indexed by record.KernelID.
	Kernels reuse.Table[Totals]

	waves reuse.Table[wave]
}

type wave struct {
	*wavetime.Wave
	totals *Totals
	path   path
}

// AddPart takes a part of a wave.
func (t *Tracker) AddPart(live *wavetime.Wave, part *record.Wave, list *wavetime.StepList) {
	w, sites := t.waves.At(live.Slot), live.Kernel.Sites
	p := &w.path
	if part.First {
		w.Wave, w.totals = live, t.Kernels.At(int(live.Kernel.ID))
		p.reset()
	}
	p.broken = part.Broken
	w.totals.nodes, p.position = reuse.Grown(w.totals.nodes, len(sites)), reuse.Grown(p.position, len(sites))
	nodes, workBefore := w.totals.nodes, p.done.MatrixCycles
	for steps, start := list.Steps, list.Start; ; steps = steps[1:] {
		if !p.resumed {
			if n := p.runOn(steps, start, nodes, sites); n > 0 {
				start, steps = steps[n-1].End, steps[n:]
			}
		}
		if len(steps) == 0 {
			break
		}
		w.takeTurn(&steps[0], start)
		steps = steps[w.runLaps(steps[1:], steps[0].End):]
		start = steps[0].End
	}
	w.totals.Matrix.add(w, p.done.MatrixCycles-workBefore, part.Last)
	if part.Last {
		if p.broken && !p.resumed {
			w.distrustPath()
		}
		w.leaveLoops(0, w.Cursor, part.Complete)
	}
}

// Close ends the stream of a shader engine.
func (t *Tracker) Close(se int) {
	t.waves = nil
	for _, k := range t.Kernels {
		if k != nil {
			k.close()
			k.Matrix.close(se)
		}
	}
}
