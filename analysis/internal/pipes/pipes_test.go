package pipes

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/wavetime"
)

func TestTimelineAgreesWithCountingCycles(t *testing.T) {
	const length = 40_000
	random := rand.New(rand.NewPCG(1, 1))
	var timeline Timeline
	busy := new([length + 5000][wavetime.NoPipe]bool)
	for range 1500 {
		pipe, begin, cycles := wavetime.Pipe(random.IntN(4)), random.Int64N(length), 1+random.Int64N(70)
		if begin > 10_000 && begin < 20_000 {
			continue // a silence
		}
		if pipe == wavetime.PipeMatrix {
			timeline.Queue(begin, cycles)
		} else {
			timeline.Work(pipe, begin, begin+cycles)
		}
		for time := begin; cycles > 0; time++ {
			if pipe != wavetime.PipeMatrix || !busy[time][pipe] {
				busy[time][pipe] = true
				cycles--
			}
		}
	}
	require.GreaterOrEqual(t, timeline.Seal(length+PageCycles), int64(length))
	for range 300 {
		pipe, begin := wavetime.Pipe(random.IntN(4)), random.Int64N(length)
		end, want := begin+random.Int64N(length-begin), int64(0)
		for time := begin; time < end; time++ {
			if slices.Contains(busy[time][:pipe+1], true) {
				want++
			}
		}
		require.Equal(t, want, timeline.Busy(pipe, begin, end))
	}
}

func TestTimelineKeepsTheTotalOfWhatItAverages(t *testing.T) {
	const pages = 3 * maxPages
	var timeline Timeline
	for time := int64(0); time < pages*PageCycles; time += PageCycles {
		timeline.Work(wavetime.PipeVector, time, time+10)
		timeline.Seal(time + PageCycles)
		timeline.Forget(0)
	}
	assert.LessOrEqual(t, len(timeline.pages), maxPages)
	assert.EqualValues(t, 10*pages, timeline.Busy(wavetime.PipeScalar, 0, pages*PageCycles))
	assert.InDelta(t, 5*pages, timeline.Busy(wavetime.PipeScalar, 0, pages*PageCycles/2), 10)
}

func TestStretches(t *testing.T) {
	var s Stretches
	s.Add(100, 200, 50)
	s.Add(400, 500, 0)
	s.Add(0, 50, 0)
	s.Add(150, 300, 50)
	assert.EqualValues(t, 50+200+100, s.Cycles())
	s.Add(100, 300, 150)
	assert.EqualValues(t, 50+250+100, s.Cycles(), "the pipe works on after the last interval")
	for i := range int64(3 * maxStretches) {
		s.Add(1000+10*i, 1004+10*i, 0)
	}
	assert.EqualValues(t, 400+4*3*maxStretches, s.Cycles())
	assert.LessOrEqual(t, len(s.open), maxStretches)
}
