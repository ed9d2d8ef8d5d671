// Package clock turns shader-clock cycles into real time.
//
// A stream counts cycles from a zero of its own, at a speed that changes. It also
// samples a constant-rate clock that all shader engines of a GPU share. A [Clock]
// interpolates between one stream's samples, and a [Group] gives the clocks of one
// GPU a common zero.
package clock

import (
	"cmp"
	"math"
	"sort"

	"github.com/attkit/attkit/record"
)

// A Clock converts the cycles of one stream. Give it the samples, then align it in a [Group].
type Clock struct {
	// Hz is the rate of the constant-rate clock, or 0 if the stream does not give it.
	Hz uint64

	samples []record.Realtime
	// spacing is the least number of ticks between samples, the last one apart.
	spacing uint64

	aligned bool
	// base is subtracted from ticks, so that they fit a float64 exactly.
	base uint64
	// origin is the tick at time 0, and ticksPerCycle the rate outside the samples.
	origin, ticksPerCycle float64
	// piece is the index of the sample that the latest time came after.
	piece int
}

// Add takes the stream's next sample. It keeps at most limit of them, spread evenly.
func (c *Clock) Add(sample record.Realtime, limit int) {
	const leastSpacing = 64 // ticks come in steps of 4, so closer samples mostly show rounding
	c.spacing = max(c.spacing, leastSpacing)
	n := len(c.samples)
	switch {
	case n > 0 && (sample.Time <= c.samples[n-1].Time || sample.Ticks <= c.samples[n-1].Ticks):
		return // a joined recording, whose clock started again
	case n > 1 && c.samples[n-1].Ticks-c.samples[n-2].Ticks < c.spacing:
		c.samples[n-1] = sample
	default:
		c.samples = append(c.samples, sample)
	}
	n = len(c.samples)
	if n > limit {
		kept := c.samples[:0]
		for i := 0; i < n-1; i += 2 {
			kept = append(kept, c.samples[i])
		}
		c.samples, c.spacing = append(kept, sample), max(c.spacing, (sample.Ticks-kept[0].Ticks)/uint64(limit/2))
	}
}

// span returns how far the samples reach.
func (c *Clock) span() (ticks, cycles float64) {
	if len(c.samples) == 0 {
		return 0, 0
	}
	first, last := c.samples[0], c.samples[len(c.samples)-1]
	return float64(last.Ticks - first.Ticks), float64(last.Time - first.Time)
}

// A line gives the constant-rate clock, counted from base, for the times from and before to.
type line struct {
	from, to, time int64
	ticks, rate    float64
}

func (l *line) at(time int64) float64 {
	// The conversion keeps the product from being fused, which would vary by machine.
	return l.ticks + float64(l.rate*float64(time-l.time))
}

func (c *Clock) lineAt(time int64) line {
	s, i := c.samples, c.piece
	if time < s[i].Time || i+1 < len(s) && time >= s[i+1].Time {
		i = max(0, sort.Search(len(s), func(i int) bool { return s[i].Time > time })-1)
		c.piece = i
	}
	l := line{from: s[i].Time, to: math.MaxInt64, time: s[i].Time, ticks: float64(int64(s[i].Ticks - c.base)), rate: c.ticksPerCycle}
	switch {
	case time < s[i].Time:
		l.from, l.to = math.MinInt64, s[i].Time
	case i+1 < len(s):
		l.to, l.rate = s[i+1].Time, float64(s[i+1].Ticks-s[i].Ticks)/float64(s[i+1].Time-s[i].Time)
	}
	return l
}

// ticks returns the constant-rate clock at a time, counted from base.
func (c *Clock) ticks(time int64) float64 {
	l := c.lineAt(time)
	return l.at(time)
}

// At returns the nanoseconds from its group's zero to a time in cycles. A clock that
// has not been aligned returns the cycles. At is not safe for concurrent use.
func (c *Clock) At(time int64) int64 {
	if !c.aligned {
		return time
	}
	return round((c.ticks(time) - c.origin) * (1e9 / float64(c.Hz)))
}

// AtEach stores what [Clock.At] returns for each of some times. The clock must be aligned.
func (c *Clock) AtEach(nanoseconds, times []int64) {
	for done := 0; done < len(times); {
		done += c.atEachOn(c.lineAt(times[done]), nanoseconds[done:], times[done:])
	}
}

// atEachOn converts the first time and those after it that are on the same line, and counts them.
func (c *Clock) atEachOn(l line, nanoseconds, times []int64) int {
	nanoseconds = nanoseconds[:len(times)]
	origin, scale := c.origin, 1e9/float64(c.Hz)
	for i, time := range times {
		if (time < l.from || time >= l.to) && i > 0 {
			return i
		}
		nanoseconds[i] = round((l.at(time) - origin) * scale)
	}
	return len(times)
}

// round is math.Round at a fraction of its cost.
func round(x float64) int64 {
	const underHalf = 0.49999999999999994 // with 0.5, the sum for this very number would round up
	return int64(float64(x) + math.Copysign(underHalf, x))
}

// GHz returns the shader clock's mean rate over a range of cycles, from the samples
// around it. Without Hz it takes [UsualHz].
func (c *Clock) GHz(from, to int64) (ghz float64, known bool) {
	// Ticks come in steps of 4, so a short span mostly shows rounding.
	const enoughTicks, leastTicks = 2000, 200
	// No shader clock runs outside these while a kernel does.
	const slowest, fastest = 0.1, 4
	s := c.samples
	if len(s) < 2 {
		return 0, false
	}
	first := max(0, sort.Search(len(s), func(i int) bool { return s[i].Time > from })-1)
	last := min(len(s)-1, sort.Search(len(s), func(i int) bool { return s[i].Time >= to }))
	for (last <= first || s[last].Ticks-s[first].Ticks < enoughTicks) && last-first < len(s)-1 {
		first, last = max(0, first-1), min(len(s)-1, last+1)
	}
	ticks := s[last].Ticks - s[first].Ticks
	ghz = float64(s[last].Time-s[first].Time) / float64(ticks) * float64(cmp.Or(c.Hz, UsualHz)) / 1e9
	return ghz, ticks >= leastTicks && ghz >= slowest && ghz <= fastest
}
