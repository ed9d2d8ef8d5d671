package core

import (
	"github.com/attkit/attkit/decode/internal/stitch"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// A Wave is an instruction-traced wave that has not been wholly delivered.
type Wave struct {
	stitch.Track
	// Hold is the number of trailing instructions that the token decoder may
	// still read or change.
	Hold int
	// Lingering keeps an ended wave from being delivered while it waits for an
	// address that trails its end.
	Lingering bool
	// Graphics is set for a wave of a graphics shader, whose code is not expected to be known.
	Graphics bool
	// LacksStart is set if it is older than the trace, or a break took its start.
	LacksStart bool
	Record     record.Wave
	ended      bool
}

// OpenWave starts an instruction-traced wave.
func (c *Core) OpenWave(time int64, place record.Place, kernel record.KernelID, workgroup int) *Wave {
	var w *Wave
	if last := len(c.spare) - 1; last >= 0 {
		w, c.spare = c.spare[last], c.spare[:last]
	} else {
		w = new(Wave)
		// Only a CU's worth of waves get large buffers, since a batch can hold
		// thousands of tiny waves.
		if len(c.waves) < 40 {
			w.Insts, w.States = make([]record.Instruction, 0, 512), make([]record.Segment, 0, 256)
		}
	}
	w.Reset(time)
	w.Hold, w.Lingering, w.Graphics, w.LacksStart, w.ended = 1, false, false, false, false
	w.Record = record.Wave{ID: c.nextWave, Place: place, Kernel: kernel, Workgroup: workgroup, Begin: time, First: true}
	if kernel != 0 {
		w.OpenAnchor(0)
		w.FillAnchor(c.Batch.Kernels[kernel])
	}
	c.nextWave++
	c.waves = append(c.waves, w)
	return w
}

// Close ends the wave. Its decoder must forget it, unless it is Lingering.
func (w *Wave) Close(end int64, complete bool) {
	w.Record.End, w.Record.Complete, w.ended = end, complete, true
}

// StretchContext makes the latest instruction, if it stands for time spent
// away, last until the given end.
func (w *Wave) StretchContext(end int64) {
	if last := w.Last(); last != nil && last.Category == record.CategoryContext {
		last.Duration = max(last.Duration, end-last.Time)
	}
}

func (w *Wave) progress() stitch.Progress {
	if w.ended && !w.Lingering {
		return stitch.Progress{Final: len(w.Insts), Ended: true, End: w.Record.End}
	}
	return stitch.Progress{Final: max(0, len(w.Insts)-w.Hold)}
}

// Flush stitches what has become final and puts it in the batch.
func (c *Core) Flush() {
	c.checkSlots()
	if c.Batch.Last && c.Framing == token.CutOut {
		c.endCutOut()
	}
	c.breakWaves()
	c.walkAll()
	c.dropFalseSamples()
	if b := &c.breaks; b.any {
		b.sort()
		c.breakOccupancy()
		if c.Batch.Last {
			c.endBrokenResidents()
		}
		b.fresh, b.earlier = b.fresh[:0], b.latest
	}
	for _, w := range c.waves {
		// Damage may have taken its launch, and left it the kernel of the one before.
		w.Broken = w.Broken || w.Puzzled() && c.Faults.damaged()
		progress := w.progress()
		insts, states := c.Walker.Advance(&w.Track, progress)
		w.Record.Last, w.Record.Mismatches, w.Record.Broken = progress.Ended, w.Mismatches, w.Broken
		if w.Record.First || w.Record.Last || len(insts)+len(states) > 0 {
			part := w.Record
			part.Instructions, part.States, part.Complete = insts, states, part.Complete && !w.Broken
			c.Batch.Waves = append(c.Batch.Waves, part)
		}
		w.Record.First = false
		c.Faults.fit.instructions += int64(len(insts))
		if progress.Ended {
			c.countFaults(w)
		}
	}
	c.Batch.Code = c.Walker.Code
}

// Recycle takes back the storage that the last batch used.
func (c *Core) Recycle() {
	c.Batch.Reset()
	open := c.waves[:0]
	for _, w := range c.waves {
		if w.Record.Last {
			c.spare = append(c.spare, w)
			continue
		}
		w.Discard()
		open = append(open, w)
	}
	c.waves = open
}

// countFaults counts what is wrong with a wave that has been wholly delivered.
func (c *Core) countFaults(w *Wave) {
	f := &c.Faults
	if w.Broken {
		f.brokenWaves++
	} else {
		f.mismatches += int64(w.Mismatches)
		if !w.Record.Complete {
			f.cutWaves++
		}
	}
	f.fit.add(w)
	switch {
	case w.Graphics:
	case !w.Entered && w.Unstitched > 0 && w.Record.Kernel != 0:
		f.wavesWithoutCode++
		if f.wavesWithoutCode == 1 {
			f.firstWithoutCode = c.Batch.Kernels[w.Record.Kernel]
		}
	case w.Broken || w.LacksStart && c.Framing == token.CutOut:
	case w.Unstitched > 0:
		f.stoppedWaves++
		f.unstitched += int64(w.Unstitched)
	case w.Record.Complete && len(w.Insts) > 0 && w.Entered && !c.Walker.ReachedEnd(&w.Track):
		f.unfinishedWaves++
	}
}
