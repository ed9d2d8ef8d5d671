package analysis

import (
	"github.com/attkit/attkit/internal/clock"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/record"
)

// A Timing gives a kernel's cycles in real time. Its pointers are nil if the trace
// has no realtime samples.
type Timing struct {
	TimeUS   *float64 `json:"time_us" unit:"microseconds" doc:"Time of one dispatch, without launch overhead"`
	ClockGHz *float64 `json:"clock_ghz" unit:"gigahertz" doc:"Mean shader clock"`
	// ClockAssumed is set if the trace does not give the rate of its realtime clock.
	ClockAssumed bool `json:"clock_assumed" unit:"boolean" doc:"Whether the realtime clock is taken to run at 100 MHz"`
}

// A duration is some cycles, and the time that they took.
type duration struct {
	cycles      int64
	nanoseconds float64
	// untimed is set if the time of some is unknown, and assumed as [Timing.ClockAssumed].
	untimed, assumed bool
}

func (d duration) plus(other duration) duration {
	return duration{d.cycles + other.cycles, d.nanoseconds + other.nanoseconds, d.untimed || other.untimed, d.assumed || other.assumed}
}

// mean returns the timing of one of the n dispatches that d sums.
func (d duration) mean(n int) Timing {
	if d.untimed || d.nanoseconds == 0 {
		return Timing{}
	}
	return Timing{new(d.nanoseconds / 1000 / float64(n)), new(float64(d.cycles) / d.nanoseconds), d.assumed}
}

// A streamClock follows the realtime samples of one stream.
type streamClock struct {
	clock.Clock
	clock.Unwrapper
}

func (c *streamClock) add(b *record.Batch) {
	const samplesKept = 64
	for _, sample := range b.Realtime {
		sample.Ticks = c.Unwrap(sample.Ticks, gpu.ArchOf(b.Info.Generation).RealtimeBits)
		c.Add(sample, samplesKept)
	}
	c.Hz = b.Info.RealtimeHz
}

func (c *streamClock) between(begin, end int64) duration {
	cycles := max(0, end-begin)
	ghz, known := c.GHz(begin, end)
	if !known {
		return duration{cycles: cycles, untimed: true}
	}
	return duration{cycles: cycles, nanoseconds: float64(cycles) / ghz, assumed: c.Hz == 0}
}
