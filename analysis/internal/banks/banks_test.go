package banks_test

import (
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/analysis/internal/banks"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/isa"
)

var (
	read32, read64, read96, read128 = gpu.LDSAccess{Bytes: 4}, gpu.LDSAccess{Bytes: 8}, gpu.LDSAccess{Bytes: 12}, gpu.LDSAccess{Bytes: 16}
	write32, write64, write128      = gpu.LDSAccess{Bytes: 4, Write: true}, gpu.LDSAccess{Bytes: 8, Write: true}, gpu.LDSAccess{Bytes: 16, Write: true}
)

const allLanes = ^uint64(0)

func pattern(target isa.Target, access gpu.LDSAccess, active uint64, address func(lane int) int) *banks.Pattern {
	facts, _ := gpu.MemoryOf(target)
	p := &banks.Pattern{Form: &banks.Form{LDSAccess: access, BankRule: facts.BankRule(access), WaveSize: 64}, Active: active}
	for lane := range 64 {
		if active>>lane&1 != 0 {
			p.Addresses[lane] = uint32(address(lane))
		}
	}
	return p
}

// The figures of these tests are other people's measurements, which docs/memory.md names.

func TestTimesOfStridesOnMI300(t *testing.T) {
	// With one or two passes for each group, the loop around the read sets the time.
	const loopTime, timeOfAPass = 475.0, 7196.0 / 64
	for words, microseconds := range map[int]float64{
		0: 358.8, 1: 358.3, 2: 474.4, 3: 362.3, 4: 907.2, 5: 356.8, 8: 1805.6, 9: 357.4, 16: 3600.6, 17: 357.8,
		32: 7196.0, 33: 357.3, 64: 7196.2, 65: 358.0, 128: 7199.9, 129: 357.7, 256: 7193.8,
	} {
		p := pattern(isa.GFX942, read32, allLanes, func(lane int) int { return 4 * words * lane })
		if predicted := float64(p.Passes()) * timeOfAPass; microseconds > loopTime {
			assert.InEpsilon(t, microseconds, predicted, 0.01, "stride %d", words)
		} else {
			assert.LessOrEqual(t, predicted, microseconds, "stride %d", words)
			assert.Equal(t, words == 2, p.Passes() > p.Ideal(), "stride %d", words)
		}
	}
}

func TestCountersOnMI250(t *testing.T) {
	for threads := 1; threads <= 20; threads++ {
		p := pattern(isa.GFX90A, read32, 1<<threads-1, func(lane int) int { return 128 * lane })
		assert.True(t, p.Measured)
		assert.Equal(t, threads+1, p.Passes(), "index accesses")
		assert.Equal(t, threads-1, p.Passes()-p.Ideal(), "bank conflicts")
	}
}

// The experiments run two lanes at a time, to see which meet, and at what distance they first do.
func TestPairsOfLanes(t *testing.T) {
	lanes := func(bounds ...int) (list []int) {
		for ; len(bounds) > 0; bounds = bounds[2:] {
			for lane := bounds[0]; lane <= bounds[1]; lane++ {
				list = append(list, lane)
			}
		}
		return list
	}
	halves, crossed := [][]int{lanes(0, 15), lanes(16, 31)}, [][]int{lanes(0, 3, 20, 23), lanes(4, 7, 16, 19), lanes(8, 11, 28, 31), lanes(12, 15, 24, 27)}
	for _, c := range []struct {
		target isa.Target
		access gpu.LDSAccess
		banks  int
		groups [][]int
	}{
		{isa.GFX942, read64, 32, halves},
		{isa.GFX942, read128, 32, crossed},
		{isa.GFX950, read64, 64, [][]int{lanes(0, 31)}},
		{isa.GFX950, read96, 32, crossed},
		{isa.GFX950, read128, 64, [][]int{lanes(0, 3, 12, 15, 20, 27), lanes(4, 11, 16, 19, 28, 31)}},
		{isa.GFX950, write64, 32, halves},
	} {
		collide := func(a, b, words int) bool {
			p := pattern(c.target, c.access, 1<<a|1<<b, func(lane int) int { return map[int]int{b: 4 * words}[lane] })
			require.True(t, p.Measured)
			return p.Passes() > p.Ideal()
		}
		for a := range 64 {
			for b := range a {
				together := a/32 == b/32 && slices.ContainsFunc(c.groups, func(g []int) bool { return slices.Contains(g, a%32) && slices.Contains(g, b%32) })
				require.Equal(t, together, collide(a, b, 64), "%v %v: lanes %d and %d", c.target, c.access, a, b)
			}
		}
		for words := 4; words <= 64; words += 4 {
			assert.Equal(t, words%c.banks == 0, collide(0, 1, words), "%v %v: %d words apart", c.target, c.access, words)
		}
	}
}

func TestLanesShareAWordExceptInAnAtomic(t *testing.T) {
	same := func(int) int { return 64 }
	assert.Equal(t, 2, pattern(isa.GFX942, read32, allLanes, same).Passes())
	assert.Equal(t, 2, pattern(isa.GFX942, gpu.LDSAccess{Bytes: 1}, allLanes, func(lane int) int { return lane }).Passes())
	atomic := pattern(isa.GFX942, gpu.LDSAccess{Bytes: 4, Write: true, Atomic: true}, allLanes&^1, same)
	assert.Equal(t, 63, atomic.Passes())
	assert.Equal(t, 32, bits.TrailingZeros64(atomic.WorstGroup()))
	assert.False(t, atomic.Measured)
}

// transpose writes the rows of a tile of 32 by 32 words, and reads its columns.
func transpose() (writes, reads []*banks.Pattern) {
	for i := range 16 {
		writes = append(writes, pattern(isa.GFX942, write32, allLanes, func(lane int) int { return 4 * (64*i + lane) }))
		reads = append(reads, pattern(isa.GFX942, read32, allLanes, func(lane int) int { return 4 * (lane%32*32 + 2*i + lane/32) }))
	}
	return writes, reads
}

func TestRemediesOfATranspose(t *testing.T) {
	writes, reads := transpose()
	assert.Equal(t,
		[]banks.Buffer{{End: 4096, Users: []int{0, 1}, Swizzle: banks.Swizzle{Shift: 5, Mask: 0x7c}, Padding: banks.Padding{Row: 128, Bytes: 4}}},
		banks.Remedies([][]*banks.Pattern{writes, reads}, 1<<16, 0))
	assert.Zero(t, banks.Remedies([][]*banks.Pattern{writes, reads}, 1<<16, 1<<16)[0].Padding, "LDS is full")
	assert.Empty(t, banks.Remedies([][]*banks.Pattern{reads}, 1<<16, 0), "the writes were not seen")
	assert.Empty(t, banks.Remedies([][]*banks.Pattern{writes, {pattern(isa.GFX942, read32, allLanes, func(lane int) int { return 4 * lane })}}, 1<<16, 0), "no conflict")
}

func TestNoRemedySplitsAWideAccess(t *testing.T) {
	_, reads := transpose()
	var writes []*banks.Pattern
	for i := range 4 {
		writes = append(writes, pattern(isa.GFX942, write128, allLanes, func(lane int) int { return 16 * (64*i + lane) }))
	}
	assert.Empty(t, banks.Remedies([][]*banks.Pattern{writes, reads}, 1<<16, 0), "moving 16 bytes at a time leaves the reads 8 of 32 banks")
}

func TestNoPaddingSplitsADirectLoad(t *testing.T) {
	fills, reads := transpose()
	for _, p := range fills {
		p.Fill = true
	}
	b := banks.Remedies([][]*banks.Pattern{fills, reads}, 1<<16, 0)[0]
	assert.True(t, b.Filled)
	assert.NotZero(t, b.Swizzle)
	assert.Zero(t, b.Padding)
}
