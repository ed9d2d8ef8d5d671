// Package iterations cuts waves into the iterations of loops that are already known.
//
// The loops have to come from an earlier pass, since a wave that runs a loop's body once
// does not show that it is one. An iteration begins wherever a wave reaches a header, so
// there are as many as analysis.Loop counts.
package iterations

import (
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// An Iteration is one turn of a wave through a loop, with its inner loops and calls.
type Iteration struct {
	Header record.Address
	Depth  int
	// Number counts the wave's iterations of the loop from 1, and Trip those since it
	// came into the loop. Trip is 0 after a gap in the trace.
	Number, Trip int64
	Begin, End   int64
	Instructions int64
	// Complete is false if a gap or the end of the trace ended it.
	Complete bool
}

// A Cutter follows one stream.
type Cutter struct {
	nestOf  func(kernel record.Address) *analysis.LoopNest
	emit    func(*record.Wave, *Iteration)
	steps   wavetime.Stream
	kernels reuse.Table[kernel]
	waves   reuse.Table[wave]
}

// NewCutter returns a cutter that calls emit as each iteration ends.
func NewCutter(nestOf func(kernel record.Address) *analysis.LoopNest, emit func(*record.Wave, *Iteration)) *Cutter {
	return &Cutter{nestOf: nestOf, emit: emit, steps: wavetime.Stream{SkipWaits: true}}
}

// Add takes the stream's next batch.
func (c *Cutter) Add(b *record.Batch) { c.steps.Add(b, c.addPart) }

// A kernel numbers its loops from 1. 0 stands for the code outside them.
type kernel struct {
	*analysis.LoopNest
	// loopOf has the loop of each site that has run in the stream, or its complement if the
	// site is a header or a call, or has no address.
	loopOf []int32
}

func (k *kernel) loop(l int32) *analysis.Loop { return &k.Loops[l-1] }

func (k *kernel) number(loopID int) int32 { return int32(loopID-k.Loops[0].ID) + 1 }

func (k *kernel) holds(outer, inner int32) bool {
	for inner != 0 && k.loop(inner).Depth > k.loop(outer).Depth {
		inner = k.number(*k.loop(inner).Parent)
	}
	return inner == outer
}

func (k *kernel) addSites(sites []wavetime.Site) {
	for id := len(k.loopOf); id < len(sites); id++ {
		site, l := &sites[id], int32(0)
		if loop := k.Innermost[site.Address]; loop != nil {
			l = k.number(loop.ID)
		}
		if id < int(wavetime.FirstRealSite) || k.isHeader(l, site) || site.Inst.Traits.Has(isa.Call) {
			l = ^l
		}
		k.loopOf = append(k.loopOf, l)
	}
}

func (k *kernel) isHeader(l int32, site *wavetime.Site) bool {
	return l != 0 && k.loop(l).HeaderPC == site.Address.PC
}

type wave struct {
	// open has the iterations that the wave is in, the outermost first.
	open []openIteration
	// current is the innermost loop of its latest instruction.
	current  int32
	executed int64
	// counts has its iterations so far, by loop.
	counts map[int32]int64
	hadGap bool
}

type openIteration struct {
	Iteration
	loop int32
	// before is what the wave had executed at its beginning.
	before int64
	// calling is set while the wave is in a function that the loop called.
	calling bool
}

func (c *Cutter) addPart(live *wavetime.Wave, part *record.Wave, list *wavetime.StepList) {
	k, w := c.kernels.At(int(live.Kernel.ID)), c.waves.At(live.Slot)
	if k.LoopNest == nil {
		k.LoopNest = c.nestOf(live.Kernel.Address)
	}
	if len(k.Loops) == 0 {
		return
	}
	k.addSites(live.Kernel.Sites)
	if part.First {
		*w = wave{open: w.open[:0], counts: map[int32]int64{}}
	}
	for steps, start := list.Steps, list.Start; len(steps) > 0; steps = steps[1:] {
		if n := runWithin(w.current, steps, k.loopOf); n > 0 {
			w.executed += int64(n)
			if start, steps = steps[n-1].End, steps[n:]; len(steps) == 0 {
				break
			}
		}
		switch st := &steps[0]; {
		case st.Extra && (st.Site == wavetime.SiteIdleRest || st.Site == wavetime.SiteUnknownRest):
			c.leave(w, part, 0, start, part.Complete)
		case st.Extra:
		case st.Site >= wavetime.FirstRealSite:
			c.turn(k, w, part, &live.Kernel.Sites[st.Site], k.loopOf[st.Site], start)
			w.executed++
		default:
			if part.Broken && st.Site != wavetime.SiteID(record.CategoryContext) {
				c.leave(w, part, 0, start, false)
				w.hadGap = true
			}
			w.executed++
		}
		start = steps[0].End
	}
}

// runWithin counts the leading steps that stay in a loop, with nothing to note.
func runWithin(loop int32, steps []wavetime.Step, loopOf []int32) int {
	for i := range steps {
		if loopOf[steps[i].Site] != loop || steps[i].Extra {
			return i
		}
	}
	return len(steps)
}

// turn takes an instruction that may leave loops, begin an iteration, call or return.
func (c *Cutter) turn(k *kernel, w *wave, part *record.Wave, site *wavetime.Site, l int32, now int64) {
	l = max(l, ^l)
	w.current = l
	if k.isHeader(l, site) && len(w.open) >= maxOpen {
		c.leave(w, part, 0, now, false)
	}
	stay := len(w.open)
	for stay > 0 && !w.open[stay-1].calling && !k.holds(w.open[stay-1].loop, l) {
		stay--
	}
	c.leave(w, part, stay, now, true)
	trip := int64(1)
	if stay > 0 && k.holds(w.open[stay-1].loop, l) {
		top := &w.open[stay-1]
		if top.calling = false; top.loop == l && k.isHeader(l, site) {
			trip = top.Trip + 1
			c.leave(w, part, stay-1, now, true)
		}
	}
	if k.isHeader(l, site) {
		if w.counts[l]++; w.hadGap {
			trip = 0
		}
		w.open = append(w.open, openIteration{
			Iteration: Iteration{Header: site.Address, Depth: k.loop(l).Depth, Number: w.counts[l], Trip: trip, Begin: now},
			loop:      l, before: w.executed,
		})
	}
	if site.Inst.Traits.Has(isa.Call) && len(w.open) > 0 {
		w.open[len(w.open)-1].calling, w.current = true, 0
	}
}

// maxOpen bounds the iterations that calls which never return can leave open.
const maxOpen = 1 << 16

// leave ends the open iterations from a position on.
func (c *Cutter) leave(w *wave, part *record.Wave, from int, now int64, complete bool) {
	for top := len(w.open) - 1; top >= from; top-- {
		it := &w.open[top]
		it.End, it.Instructions, it.Complete = now, w.executed-it.before, complete
		c.emit(part, &it.Iteration)
	}
	w.open = w.open[:from]
}
