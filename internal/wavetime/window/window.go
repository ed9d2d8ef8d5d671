// Package window cuts a stream's batches to a range of cycles and to some of its waves.
package window

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/attkit/attkit/record"
)

// A Range is the cycles from From up to but not including To. A To of 0 means no end.
type Range struct{ From, To int64 }

// Empty reports whether the range holds no cycle, or begins before the stream.
func (r Range) Empty() bool { return r.From < 0 || r.To != 0 && r.To <= r.From }

func (r Range) contains(time int64) bool {
	return (r.From == 0 || time >= r.From) && (r.To == 0 || time < r.To)
}

// A Cutter cuts the batches of one stream, in order. The result is like a recording
// of the range alone. Dispatches and realtime samples stay, as they explain the rest.
type Cutter struct {
	// Kept counts the waves that have been passed on.
	Kept int64

	cycles          Range
	from, to        int64
	keeps           func(wave int) bool
	batch, followed record.Batch

	waves map[int]*waveCut
	// resident has the starts of the waves that are resident, until the range is entered.
	resident map[record.Place]record.Occupancy
	entered  bool
}

// NewCutter returns the cutter for a range. keeps, if set, chooses among the
// instruction-traced waves by their IDs. With nothing to cut, it returns nil, which
// passes batches on as they are.
func NewCutter(cycles Range, keeps func(wave int) bool) *Cutter {
	if cycles == (Range{}) && keeps == nil {
		return nil
	}
	return &Cutter{
		cycles: cycles, from: cycles.From, to: cmp.Or(cycles.To, math.MaxInt64), keeps: keeps,
		waves: map[int]*waveCut{}, resident: map[record.Place]record.Occupancy{}, entered: cycles.From == 0,
	}
}

// A waveCut follows a selected wave.
type waveCut struct {
	// clock is where its timeline has got to.
	clock int64
	// shown is set once a part of it has been passed on.
	shown bool
}

// Cut returns what remains of a batch. It is valid until the next call.
func (c *Cutter) Cut(whole *record.Batch) *record.Batch {
	if c == nil {
		return whole
	}
	b := &c.batch
	b.CopyFrom(c.followedParts(whole))
	b.Time = min(b.Time, c.to)
	kept := 0
	for i := range b.Waves {
		if c.cutWave(&b.Waves[i]) {
			b.Waves[kept], b.Waves[i] = b.Waves[i], b.Waves[kept] // a swap keeps both buffers
			kept++
		}
	}
	b.Waves = b.Waves[:kept]
	for _, w := range c.waves {
		if !w.shown {
			b.Time = min(b.Time, c.from) // it may yet begin there
		}
	}
	c.cutOccupancy(b, whole)
	b.Counters = slices.DeleteFunc(b.Counters, func(r record.Counter) bool { return !c.cycles.contains(r.Time) })
	b.ShaderData = slices.DeleteFunc(b.ShaderData, func(r record.ShaderData) bool { return !c.cycles.contains(r.Time) })
	b.OtherSIMD = slices.DeleteFunc(b.OtherSIMD, func(r record.OtherSIMD) bool { return !c.cycles.contains(r.Time) })
	b.Events = slices.DeleteFunc(b.Events, func(r record.Event) bool { return !c.cycles.contains(r.Time) })
	return b
}

// followedParts returns a batch without the waves that are not selected, which saves copying them.
func (c *Cutter) followedParts(whole *record.Batch) *record.Batch {
	waves := c.followed.Waves[:0]
	for i := range whole.Waves {
		w := &whole.Waves[i]
		if w.First && w.Begin < c.to && (c.keeps == nil || c.keeps(w.ID)) {
			c.waves[w.ID] = &waveCut{clock: w.Begin}
		}
		if c.waves[w.ID] != nil {
			waves = append(waves, *w)
		}
	}
	c.followed = *whole
	c.followed.Waves = waves
	return &c.followed
}

func (c *Cutter) cutWave(w *record.Wave) (keep bool) {
	state := c.waves[w.ID]
	if w.Last {
		delete(c.waves, w.ID)
	}
	w.Instructions = slices.DeleteFunc(w.Instructions, func(i record.Instruction) bool { return !c.cycles.contains(i.Time) })
	states := w.States[:0]
	for _, segment := range w.States {
		begin := max(state.clock, c.from)
		state.clock += segment.Duration
		segment.Duration = min(state.clock, c.to) - begin
		if segment.Duration > 0 {
			states = append(states, segment)
		}
	}
	w.States = states
	if !state.shown && w.Begin < c.from && len(w.Instructions)+len(w.States) == 0 && (!w.Last || w.End <= c.from) {
		return false
	}
	w.First = !state.shown
	if w.First {
		state.shown = true
		c.Kept++
	}
	w.Begin = max(w.Begin, c.from)
	if w.Last {
		w.End, w.Complete = max(min(w.End, c.to), w.Begin), w.Complete && w.End <= c.to
	}
	return true
}

// cutOccupancy gives the waves that are resident when the range begins an
// inferred start there.
func (c *Cutter) cutOccupancy(b, whole *record.Batch) {
	b.Occupancy = b.Occupancy[:0]
	enter := func() {
		c.entered = true
		for _, place := range slices.SortedFunc(maps.Keys(c.resident), record.Place.Compare) {
			b.Occupancy = append(b.Occupancy, c.resident[place])
		}
	}
	for _, e := range whole.Occupancy {
		if !c.entered && e.Time >= c.from {
			enter()
		}
		if e.Start && e.Time < c.from {
			e.Time, e.Inferred = c.from, true
		}
		switch {
		case !c.entered && e.Start:
			c.resident[e.Place] = e
		case !c.entered:
			delete(c.resident, e.Place)
		case c.cycles.contains(e.Time):
			b.Occupancy = append(b.Occupancy, e)
		}
	}
	if !c.entered && whole.Time > c.from {
		enter()
	}
}
