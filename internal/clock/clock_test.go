package clock

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/attkit/attkit/record"
)

// sampled returns a 100 MHz clock with samples given as cycles and ticks.
func sampled(samples ...[2]int64) *Clock {
	c := &Clock{Hz: UsualHz}
	for _, s := range samples {
		c.Add(record.Realtime{Time: s[0], Ticks: uint64(s[1])}, 16)
	}
	return c
}

func TestClockFollowsAChangeOfSpeed(t *testing.T) {
	c := sampled([2]int64{1000, 500}, [2]int64{3000, 600}, [2]int64{4000, 700}) // 2 GHz, then 1 GHz
	var g Group
	g.Add(c, 1000)
	assert.Zero(t, g.Align())
	// Outside the samples it runs at the mean, 1.5 GHz.
	for cycle, want := range map[int64]int64{700: -200, 1000: 0, 2000: 500, 3000: 1000, 3500: 1500, 5500: 3000} {
		assert.Equal(t, want, c.At(cycle), cycle)
	}
}

func TestGroupSharesItsZeroAndItsSpeed(t *testing.T) {
	const late = 1 << 60 // too large for a float64 to count ticks
	first, second := sampled([2]int64{0, late + 100}, [2]int64{2000, late + 200}), sampled([2]int64{400, late + 50})
	second.Hz = 0
	var g Group
	g.Add(first, 0)
	g.Add(second, 200)
	assert.Equal(t, 1, g.Align())
	assert.Equal(t, []int64{0, 100, 600}, []int64{second.At(200), second.At(400), first.At(0)})
}

func TestClocksWithTooFewSamplesKeepCycles(t *testing.T) {
	one, two := [2]int64{0, 100}, [2]int64{2000, 200}
	for lacking, clocks := range map[int][]*Clock{1: {sampled(one, two), sampled()}, 2: {sampled(one), sampled(two)}} {
		var g Group
		for _, c := range clocks {
			g.Add(c, 0)
		}
		assert.Equal(t, lacking, g.Lacking())
		g.Align()
		assert.EqualValues(t, 1234, clocks[0].At(1234))
	}
}

func TestSamplesAreThinnedAndNeverGoBack(t *testing.T) {
	c := sampled()
	for i := range int64(10_000) {
		c.Add(record.Realtime{Time: 2000 * i, Ticks: uint64(100 * (i + 1))}, 16)
	}
	c.Add(record.Realtime{Time: 1 << 40, Ticks: 5}, 16)
	assert.LessOrEqual(t, len(c.samples), 16)
	ticks, cycles := c.span()
	assert.Equal(t, []float64{999_900, 19_998_000}, []float64{ticks, cycles})
}

func TestUnwrap(t *testing.T) {
	var u Unwrapper
	first := u.Unwrap(250, 8)
	assert.Equal(t, first+10, u.Unwrap(4, 8))
	assert.Equal(t, first-5, u.Unwrap(245, 8))
	assert.EqualValues(t, 4, u.Unwrap(4, 0))
}
