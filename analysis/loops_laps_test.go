package analysis_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/record"
)

// Iterations that repeat the one before take a shortcut, which these runs enter and leave all the time.
func TestLongRunsOfLikeIterationsAndOddOnesAmongThem(t *testing.T) {
	const trips = 2000
	random := rand.New(rand.NewPCG(1, 1))
	for _, length := range []int{0, 3, 20} {
		// The two arms are equally long, and only one has matrix work.
		code := slices.Concat([]words{mfma32Cycles}, slices.Repeat([]words{sMov}, length),
			[]words{branch(3), mfma32Cycles, branch(2), vMov, sMov, branch(int16(-9 - length)), sEnd})
		c := newCapture(9, 64, code...)
		w := c.start(1000, record.Place{})
		var cycles []int64
		matrix, otherArm, began := int64(0), false, w.now
		w.loop(trips, func(int) {
			w.run(valu).run(slices.Repeat([]record.Category{salu}, length)...).idle(4 * (16 + random.Int64N(50)))
			if otherArm = otherArm != (random.IntN(20) == 0); otherArm {
				w.run(jump, valu, salu)
				matrix++
			} else {
				w.run(next, valu, jump)
				matrix += 2
			}
			w.idle(32)
			cycles, began = append(cycles, w.now+4-began), w.now+4
		}).end()

		loops := c.analyse(t).Loops.Loops
		require.Len(t, loops, 1)
		l := loops[0]
		assert.Len(t, l.Body, len(code)-1)
		assert.Equal(t, []int64{1, trips, trips, trips}, []int64{l.Entries, l.Iterations, l.Trips.Max, l.IterationCycles.Count})
		assert.Equal(t, []int64{slices.Min(cycles), slices.Max(cycles)}, []int64{l.IterationCycles.Min, l.IterationCycles.Max})
		assert.InDelta(t, float64(l.Cycles)/trips, l.IterationCycles.Mean, 1e-6)
		assert.InDelta(t, float64(32*matrix)/float64(l.Cycles), *l.WaveUtilization, 1e-9)
	}
}
