package clock

import (
	"cmp"
	"math"
)

// UsualHz is the rate of the constant-rate clock of every GPU seen so far.
const UsualHz = 100_000_000

// A Group is the clocks of one GPU. The zero value is empty.
type Group struct {
	members []member
	// ticks and cycles are how far the members' samples reach, summed.
	ticks, cycles float64
}

type member struct {
	*Clock
	earliest int64
}

// Add takes a clock that has all its samples, and the earliest time of interest in its stream.
func (g *Group) Add(c *Clock, earliest int64) {
	ticks, cycles := c.span()
	g.members, g.ticks, g.cycles = append(g.members, member{c, earliest}), g.ticks+ticks, g.cycles+cycles
}

// Lacking counts the clocks that cannot tell real time. One sample is enough for a
// clock if another has two, which give the speed.
func (g *Group) Lacking() (count int) {
	for _, m := range g.members {
		if len(m.samples) == 0 || g.cycles == 0 {
			count++
		}
	}
	return count
}

// Align puts the zero of all clocks at the earliest of their times of interest, and
// returns how many it took to run at [UsualHz]. It does nothing if any is lacking.
func (g *Group) Align() (assumed int) {
	if g.Lacking() > 0 {
		return 0
	}
	base, origin := uint64(0), math.Inf(1)
	for _, m := range g.members {
		m.ticksPerCycle = g.ticks / g.cycles
		if len(m.samples) > 2 {
			ticks, cycles := m.span()
			m.ticksPerCycle = ticks / cycles
		}
		if m.Hz == 0 {
			m.Hz, assumed = UsualHz, assumed+1
		}
		base = cmp.Or(base, m.samples[0].Ticks)
		m.base = base
		origin = min(origin, m.ticks(m.earliest))
	}
	for _, m := range g.members {
		m.origin, m.aligned = origin, true
	}
	return assumed
}
