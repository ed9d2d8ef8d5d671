package core

import (
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// A cutOut is what is followed in a stream of [token.CutOut].
type cutOut struct {
	// registers has the latest value written on any queue. The made-up writes that
	// describe the first launch are on queue 0, whichever queue it is on.
	registers registers
	// kernel is that of the first launch, for which the piece was cut, and second the time of the next.
	launches int
	kernel   record.KernelID
	second   int64
}

// launchRegisters returns the registers that hold for a launch on a queue.
func (c *Core) launchRegisters(state *queue) registers {
	r := state.registers
	for number := range r {
		if c.Framing == token.CutOut && state.written>>number&1 == 0 && (number < token.RegProgramLo || number > token.RegPacketHi) {
			r[number] = c.cutOut.registers[number]
		}
	}
	return r
}

func (o *cutOut) launch(d *record.Dispatch) {
	switch o.launches++; o.launches {
	case 1:
		o.kernel = d.Kernel
	case 2:
		o.second = d.Time
	}
}

// endCutOut checks that the waves which a cut-out leaves running belong to other dispatches.
// It ends after those of its first launch, so if one of them is left the file is cut short.
func (c *Core) endCutOut() {
	o, s := &c.cutOut, &c.slots
	c.Faults.cutByProfiler = true
	c.Faults.cutShort = o.launches == 0
	for at, state := range &s.states {
		if state&busy != 0 && s.kernels[at] == o.kernel && (o.launches == 1 || s.since[at] < o.second) {
			c.Faults.cutShort = true
		}
	}
}

// Pause takes a place where the profiler stopped the trace and started it again. running
// says whether any wave was then resident.
func (c *Core) Pause(time int64, running bool) {
	c.Faults.pauses++
	c.Break(time)
	if running {
		c.Faults.pausedWaves = true
		c.Batch.Events = append(c.Batch.Events, record.Event{Time: time, Kind: record.EventPacketsLost})
	}
}
