package core

import (
	"cmp"
	"slices"

	"github.com/attkit/attkit/record"
)

// A break is a place where a stream lacks tokens or has false ones. Every wave that
// lives through one is broken. docs/damage.md lists the signs of a break.
type breakpoint struct {
	time int64
	// exact is set if it lies at that time, and not just at some time before.
	exact bool
}

type breaks struct {
	// fresh has those of the batch being filled.
	fresh []breakpoint
	// any is set once there has been one. latest is then the time of the latest, and
	// earlier that of the latest before this batch, or 0.
	any             bool
	latest, earlier int64
}

func (b *breaks) add(time int64, exact bool) {
	b.fresh = append(b.fresh, breakpoint{time, exact})
	b.any, b.latest = true, max(b.latest, time)
}

func (b *breaks) sort() {
	slices.SortStableFunc(b.fresh, func(x, y breakpoint) int { return cmp.Compare(x.time, y.time) })
}

// after returns the fresh breaks, which must be sorted, that are later than a time.
func (b *breaks) after(time int64) []breakpoint {
	first, _ := slices.BinarySearchFunc(b.fresh, time+1, func(x breakpoint, t int64) int { return cmp.Compare(x.time, t) })
	return b.fresh[first:]
}

// within reports whether there is a break in the life of a wave that ends in this batch.
func (b *breaks) within(begin, end int64) bool {
	later := b.after(begin)
	return b.earlier > begin || len(later) > 0 && later[0].time <= end
}

// Break says that tokens are missing or false at a time. The caller counts the cause.
func (c *Core) Break(time int64) { c.breaks.add(time, true) }

// Unpaired takes a token whose partner is missing, such as an end with no start. The
// tokens were lost at some time from since on, so a break known since then explains it.
func (c *Core) Unpaired(since, time int64) {
	if !c.breaks.any || c.breaks.latest < since {
		c.Faults.unpaired.add(time)
		c.breaks.add(time, false)
	}
}

// ImpossibleStep takes a step of the clock that the decoder did not believe, and left out.
func (c *Core) ImpossibleStep(time int64) {
	c.Faults.steps.add(time)
	c.Break(time)
}

// ZeroRun takes the end of a run of zero bytes that more data follows.
func (c *Core) ZeroRun(offset, length int64) {
	c.Faults.zeroRuns.add(offset)
	c.Faults.zeroBytes += length
	c.Break(c.Batch.Time)
}

// dropFalseSamples removes, from a batch with a break, the realtime samples that are
// far from the one before. The constant clock is slower than the shader's.
func (c *Core) dropFalseSamples() {
	const lostTicks = 1 << 24 // far more than a gap takes
	if n := len(c.Batch.Realtime); n > 0 && len(c.breaks.fresh) == 0 {
		c.lastSample = c.Batch.Realtime[n-1]
		return
	}
	c.Batch.Realtime = slices.DeleteFunc(c.Batch.Realtime, func(s record.Realtime) bool {
		last := &c.lastSample
		if last.Ticks != 0 && s.Ticks-last.Ticks+lostTicks > uint64(s.Time-last.Time)+2*lostTicks {
			return true
		}
		*last = s
		return false
	})
}

// breakWaves applies the fresh breaks to the instruction-traced waves.
func (c *Core) breakWaves() {
	c.breaks.sort()
	for _, w := range c.waves {
		w.Broken = w.Broken || c.breaks.any && w.LacksStart
		for _, b := range c.breaks.after(w.Record.Begin) {
			if !w.livesAt(b.time) {
				// A cut wave's end is only its last instruction, and a break may have taken the rest.
				w.Broken = w.Broken || !w.Record.Complete
				break
			}
			w.Broken = true
			if b.exact {
				w.AddGap(b.time)
			}
		}
	}
}

func (w *Wave) livesAt(time int64) bool {
	return w.Record.Begin < time && (!w.ended || time <= w.Record.End)
}

// walkAll stitches every wave. A wave stops at its first mismatch until the others have
// been walked, since they can show whether the code or the trace is at fault.
func (c *Core) walkAll() {
	const maxRounds = 16 // each costs a pass over the waves
	for range maxRounds {
		puzzled := false
		for _, w := range c.waves {
			c.Walker.Walk(&w.Track, w.progress())
			puzzled = puzzled || w.Puzzled()
		}
		if !puzzled || !c.breakAtFirstRefutation() {
			return
		}
	}
}

func (c *Core) breakAtFirstRefutation() bool {
	var first *Wave
	var time int64
	for _, w := range c.waves {
		if at, refutes := c.Walker.Refutes(&w.Track, w.progress()); refutes && (first == nil || at < time) {
			first, time = w, at
		}
	}
	if first == nil {
		return false
	}
	c.Faults.misfits.add(time)
	c.Break(time)
	for _, w := range c.waves {
		if w == first || w.livesAt(time) {
			w.AddGap(time)
		}
	}
	return true
}
