package core

import (
	"math"

	"github.com/attkit/attkit/record"
)

// slots checks that the starts and ends in each wave slot of the engine take turns.
type slots struct {
	states [record.NumPlaces]slotState
	// since has the time of each slot's latest event, and kernels its wave's kernel.
	since   [record.NumPlaces]int64
	kernels [record.NumPlaces]record.KernelID
	// latest is the time of the latest event of any slot.
	latest int64
}

type slotState uint8

const (
	// A slot that is neither busy nor used may hold a wave that is older than the trace.
	busy slotState = 1 << iota
	used
	excused
)

// ExcuseSlot says that a slot's starts and ends need not take turns, as after a context switch.
func (c *Core) ExcuseSlot(place record.Place) { c.slots.states[place.Index()] |= excused }

// checkSlots goes through the batch's occupancy, and notes when each event's wave began.
func (c *Core) checkSlots() {
	s := &c.slots
	c.begins = c.begins[:0]
	for i := range c.Batch.Occupancy {
		e := &c.Batch.Occupancy[i]
		at := e.Place.Index()
		state := s.states[at]
		c.begins = append(c.begins, s.since[at])
		switch {
		case !e.Start:
			state &^= busy
		case e.Inferred && state&used == 0:
			state |= excused // a recording that is joined on may start late too
		case e.Inferred && state&excused == 0:
			c.Unpaired(s.since[at], c.Batch.Occupancy[i+1].Time)
		case !e.Inferred:
			if state&(busy|excused) == busy {
				c.Unpaired(s.since[at], e.Time)
			}
			state |= busy | used
		}
		s.states[at], s.since[at], s.kernels[at], s.latest = state, e.Time, e.Kernel, max(s.latest, e.Time)
	}
}

// breakOccupancy marks the ends of the waves that lived through a break. It removes the
// waves that seem older than the trace, where their starts may have been lost instead.
func (c *Core) breakOccupancy() {
	events, kept := c.Batch.Occupancy, 0
	for i := 0; i < len(events); i++ {
		e := events[i]
		if e.Inferred && (c.Faults.damaged() || c.breaks.within(0, events[i+1].Time)) {
			c.Faults.olderWaves--
			i++
			continue
		}
		e.Broken = !e.Start && c.breaks.within(c.begins[i], e.Time)
		events[kept] = e
		kept++
	}
	c.Batch.Occupancy = events[:kept]
}

// endBrokenResidents ends the waves whose end a break may have taken, or whose start may
// be false. Else they would last through the idle time at the end of the stream.
func (c *Core) endBrokenResidents() {
	s := &c.slots
	end := s.latest
	for _, w := range c.waves {
		end = max(end, w.Record.End) // a traced wave was there until its last instruction
	}
	for at, state := range &s.states {
		if state&busy != 0 && (c.Faults.damaged() || c.breaks.within(s.since[at], math.MaxInt64)) {
			c.Faults.Resident--
			c.Batch.Occupancy = append(c.Batch.Occupancy,
				record.Occupancy{Time: end, Kernel: s.kernels[at], Place: record.PlaceAt(at), Workgroup: -1, Broken: true})
		}
	}
}
