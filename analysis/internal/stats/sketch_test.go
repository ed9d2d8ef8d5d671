package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFewValuesAreExact(t *testing.T) {
	var s Sketch
	assert.Zero(t, s.Quantile(0.5))
	for _, value := range []int64{1e12 + 4, 1e12, 1e12 + 10, 1e12 + 2} {
		s.Add(value)
	}
	assert.True(t, s.Exact())
	assert.Equal(t, []float64{1e12, 1e12 + 3, 1e12 + 10, 1e12 + 4}, []float64{s.Quantile(0), s.Quantile(0.5), s.Quantile(1), s.Mean()})
	assert.InDelta(t, math.Sqrt(56.0/3), s.StdDev(), 1e-9)
}

func TestManyValuesAreCloseAndMergeInAnyGrouping(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var whole, merged Sketch
	var parts [3]Sketch
	values := make([]int64, 50_000)
	for i := range values {
		values[i] = int64(math.Exp(5 + 15*random.Float64()))
		whole.Add(values[i])
		parts[min(i/100, 2)].Add(values[i])
	}
	for _, i := range []int{0, 2, 1} {
		merged.Merge(&parts[i])
	}
	slices.Sort(values)
	assert.False(t, merged.Exact())
	assert.Less(t, len(merged.buckets)+len(merged.values), 4000)
	for _, q := range []float64{0.1, 0.5, 0.9} {
		assert.InEpsilon(t, values[int(q*float64(len(values)-1))], whole.Quantile(q), 0.004)
		assert.InDelta(t, whole.Quantile(q), merged.Quantile(q), 0)
	}
	assert.InEpsilon(t, whole.Mean(), merged.Mean(), 1e-9)
	assert.InEpsilon(t, whole.StdDev(), merged.StdDev(), 1e-9)
	assert.Equal(t, []int64{values[0], values[len(values)-1]}, []int64{merged.Min, merged.Max})
}
