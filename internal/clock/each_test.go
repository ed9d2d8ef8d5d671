package clock

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/record"
)

func TestAtEachIsAt(t *testing.T) {
	var c Clock
	var g Group
	for i := range int64(20) {
		c.Add(record.Realtime{Time: 5000 * i, Ticks: uint64(1<<40 + 250*i + 3*i*i)}, 64)
	}
	g.Add(&c, 7000)
	g.Align()
	random, times, got := rand.New(rand.NewPCG(1, 2)), make([]int64, 2000), make([]int64, 2000)
	for i := range times {
		times[i] = 50*random.Int64N(2400) - 10_000
	}
	c.AtEach(got, times)
	for i, time := range times {
		require.Equal(t, c.At(time), got[i])
		require.EqualValues(t, math.Round(float64(time)/100), round(float64(time)/100))
	}
}

func TestClocksOnBothSidesOfAWrapRejoin(t *testing.T) {
	const bits = 36
	var clocks [2]Clock
	var shared Unwrapper
	var g Group
	for i, first := range []uint64{1<<bits - 100, 200} {
		var own Unwrapper
		for n := range uint64(2) {
			clocks[i].Add(record.Realtime{Time: int64(n) * 20_000, Ticks: own.Unwrap((first+1000*n)%(1<<bits), bits)}, 64)
		}
		clocks[i].Rejoin(&shared, bits)
		g.Add(&clocks[i], 0)
	}
	g.Align()
	assert.Equal(t, []int64{0, 3000}, []int64{clocks[0].At(0), clocks[1].At(0)})
}
