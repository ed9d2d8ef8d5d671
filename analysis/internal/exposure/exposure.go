// Package exposure counts the cycles of each instruction that other work on the same
// SIMD hides.
package exposure

import (
	"math"

	"github.com/attkit/attkit/analysis/internal/pipes"
	"github.com/attkit/attkit/internal/assembly"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

// What hides a step is known only once every wave of its SIMD has been heard
// from up to the step's end. Until then the step's list is kept.

// maxPending is how many steps a SIMD keeps waiting for a silent wave.
const maxPending = 1 << 18

// Hidden is the hidden part of a site's gaps and of its own time.
type Hidden struct{ Gap, Own int64 }

// A Tracker follows one stream. The zero value is ready.
type Tracker struct {
	// Kernels has each kernel's figures by site, and is indexed by record.KernelID.
	Kernels reuse.Table[[]Hidden]
	// Approximate is set if it had to give up waiting for a wave.
	Approximate bool

	simds map[record.Place]*simdExposure
	waves reuse.Table[wave]
}

type wave struct {
	// simd is nil once the wave has ended.
	simd *simdExposure
	// issued is the time of its latest issue, and heard is set if that is of this batch.
	issued int64
	heard  bool
}

type simdExposure struct {
	pipes.Timeline
	lists []pendingList
	// quietest and quietestHeard are the earliest times at which a live wave, and
	// one heard from in this batch, may yet turn out to have issued.
	quietest, quietestHeard int64
}

// A pendingList has steps whose exposure is not yet known.
type pendingList struct {
	list   *wavetime.StepList
	hidden *[]Hidden
	// steps are those that remain, from start on.
	steps []wavetime.Step
	start int64
}

// AddPart takes a part of a wave, and keeps its list.
func (t *Tracker) AddPart(w *wavetime.Wave, part *record.Wave, list *wavetime.StepList) {
	state := t.waves.At(w.Slot)
	if state.simd == nil {
		*state = wave{simd: t.simd(w.SIMD), issued: w.Begin}
	}
	simd := state.simd
	simd.mark(list.Steps, w.Kernel.Sites)
	hidden := t.Kernels.At(int(w.Kernel.ID))
	*hidden = reuse.Grown(*hidden, len(w.Kernel.Sites))
	list.Keep()
	simd.lists = append(simd.lists, pendingList{list, hidden, list.Steps, list.Start})
	if n := len(list.Steps); n > 1 {
		state.issued, state.heard = min(list.Steps[n-1].Issued, w.Cursor), true
	}
	if part.Last {
		state.simd = nil
	}
}

func (t *Tracker) simd(place record.Place) *simdExposure {
	if t.simds == nil {
		t.simds = map[record.Place]*simdExposure{}
	}
	if t.simds[place] == nil {
		t.simds[place] = new(simdExposure)
	}
	return t.simds[place]
}

// mark records the work of some steps in the SIMD's pipes.
func (simd *simdExposure) mark(steps []wavetime.Step, sites []wavetime.Site) {
	for len(steps) > 0 {
		st := &steps[0]
		if cycles := sites[st.Site].PipeCycles; cycles > 0 && st.Pipe == wavetime.PipeMatrix {
			simd.Queue(st.Issued, int64(cycles))
		} else if st.Pipe != wavetime.NoPipe {
			simd.Work(st.Pipe, st.Issued, st.End)
		}
		steps = steps[1:]
		if first := st.Issued &^ (pipes.PageCycles - 1); len(steps) > 0 && steps[0].Pipe != wavetime.PipeMatrix {
			steps = steps[markShort(simd.Page(first, false), first, steps):]
		}
	}
}

// Settle counts what can be known once a batch's parts have been added.
func (t *Tracker) Settle(b *record.Batch) {
	now := b.Time
	if b.Last {
		now = math.MaxInt64 >> 1
	}
	for _, simd := range t.simds {
		simd.quietest, simd.quietestHeard = now, now
	}
	for _, w := range t.waves {
		if w == nil || w.simd == nil {
			continue
		}
		w.simd.quietest = min(w.simd.quietest, w.issued)
		if w.heard {
			w.simd.quietestHeard = min(w.simd.quietestHeard, w.issued)
		}
		w.heard = false
	}
	for _, simd := range t.simds {
		crowded := simd.resolve(simd.Seal(simd.quietest))
		if crowded {
			t.Approximate, crowded = true, simd.resolve(simd.Seal(simd.quietestHeard))
		}
		if crowded || b.Last {
			simd.Seal(now)
			simd.resolve(math.MaxInt64)
		}
		needed := simd.quietest
		for _, l := range simd.lists {
			needed = min(needed, l.start)
		}
		simd.Forget(needed)
	}
	if b.Last {
		t.simds, t.waves = nil, nil
	}
}

// resolve counts the hidden cycles of the steps that end by a time, and reports
// whether too much is left.
func (simd *simdExposure) resolve(until int64) (crowded bool) {
	pending, kept := 0, simd.lists[:0]
	for _, l := range simd.lists {
		for len(l.steps) > 0 && l.steps[0].End <= until {
			simd.resolveNext(&l)
		}
		if len(l.steps) > 0 {
			pending, kept = pending+cap(l.list.Steps), append(kept, l)
		} else {
			l.list.Release()
		}
	}
	simd.lists = kept
	return pending > maxPending || simd.Crowded()
}

// resolveNext takes a list's next step, and the short ones that follow it.
func (simd *simdExposure) resolveNext(l *pendingList) {
	st := &l.steps[0]
	at, issue := &(*l.hidden)[st.Site], issueTime(st)
	at.Gap += simd.Busy(hidesWaiting[st.Pipe&7], l.start, st.Begin)
	at.Own += simd.Busy(hidesWaiting[st.Pipe&7], st.Begin, issue)
	if st.Pipe != wavetime.PipeMatrix {
		at.Own += simd.Busy(hidesIssue[st.Pipe&7], issue, st.End)
	}
	done, first := 1, st.End&^(pipes.PageCycles-1)
	if page := simd.Page(first, true); page != nil {
		if assembly.Enabled {
			done += resolveShortAssembly(page, first, l.steps[1:], *l.hidden, st.End)
		} else {
			done += resolveShort(page, first, l.steps[1:], *l.hidden, st.End)
		}
	}
	l.start, l.steps = l.steps[done-1].End, l.steps[done:]
}

func issueTime(st *wavetime.Step) int64 { return min(max(st.Issued, st.Begin), st.End) }

// hidesWaiting gives the lowest pipe whose work hides an instruction's gap and
// stall: its own. Matrix and vector instructions issue through one port, so they
// count as one here. An instruction's issue is hidden only by a higher pipe.
var hidesWaiting = [8]wavetime.Pipe{wavetime.PipeVector, wavetime.PipeVector, wavetime.PipeMemory, wavetime.PipeScalar, wavetime.PipeScalar}

// hidesIssue gives the next higher pipe. There is none above the matrix pipe.
var hidesIssue = [8]wavetime.Pipe{wavetime.NoPipe, wavetime.PipeMatrix, wavetime.PipeVector, wavetime.PipeMemory, wavetime.PipeScalar}
