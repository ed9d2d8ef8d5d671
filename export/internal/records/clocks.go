package records

import (
	"math"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/clock"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/record"
)

// A streamClock gathers what it takes to give a stream's cycles in nanoseconds.
type streamClock struct {
	clock.Clock
	unwrapper clock.Unwrapper
	bits      int
	// first is the start of its first wave, if it has one.
	first, end int64
	hasWave    bool
}

// clocks is indexed by att.Stream.Index. After align it is nil where a stream has no clock.
type clocks []*streamClock

func (all clocks) observe(s *att.Stream) func(*record.Batch) {
	const fewestSamples, mostSamples, samplesInAll = 64, 4096, 1 << 18
	c, limit := new(streamClock), max(fewestSamples, min(mostSamples, samplesInAll/len(all)))
	all[s.Index] = c
	return func(b *record.Batch) {
		c.Hz, c.bits, c.end = b.Info.RealtimeHz, gpu.ArchOf(b.Info.Generation).RealtimeBits, b.Time
		for _, sample := range b.Realtime {
			sample.Ticks = c.unwrapper.Unwrap(sample.Ticks, c.bits)
			c.Add(sample, limit)
		}
		for i := 0; i < len(b.Occupancy) && !c.hasWave; i++ {
			c.first, c.hasWave = b.Occupancy[i].Time, true
		}
	}
}

// align gives the streams of each GPU of each process one zero: the start of its first wave.
func (all clocks) align(streams []*att.Stream) {
	type device struct {
		process string
		agent   uint64
	}
	type shared struct {
		clock.Unwrapper
		clock.Group
		hasWave bool
		// idle has the streams without a wave.
		idle []*streamClock
	}
	devices := map[device]*shared{}
	for _, s := range streams {
		c := all[s.Index]
		if _, known := c.GHz(0, c.end); !known {
			all[s.Index] = nil
			continue
		}
		key := device{s.Dispatch.Process, s.Dispatch.Agent}
		if devices[key] == nil {
			devices[key] = new(shared)
		}
		d := devices[key]
		if c.Rejoin(&d.Unwrapper, c.bits); c.hasWave {
			d.hasWave = true
			d.Add(&c.Clock, c.first)
		} else {
			d.idle = append(d.idle, c)
		}
	}
	for _, d := range devices {
		for _, c := range d.idle {
			if d.hasWave {
				d.Add(&c.Clock, math.MaxInt64/2) // so late that it does not set the zero
			} else {
				d.Add(&c.Clock, 0)
			}
		}
		d.Align()
	}
}
