// Package stats summarises a stream of values in bounded memory.
package stats

import (
	"iter"
	"math"
	"math/bits"
	"slices"
)

const (
	// exactValues is how many values are kept as they are.
	exactValues = 2048
	// Beyond that each doubling has 1<<precision buckets, so a bucket's middle is
	// within 0.4% of every value in it.
	precision = 7
)

// A Sketch holds the distribution of non-negative values. The zero value is empty.
type Sketch struct {
	Count, Min, Max int64
	// sum and squares are of the differences from origin, the first value, which
	// keeps the variance of large, close values accurate.
	origin       int64
	sum, squares float64

	values []int64
	// buckets[i] counts the values in bucket first+i.
	buckets []int64
	first   int
}

func bucketOf(value int64) int {
	shift := max(0, bits.Len64(uint64(value))-precision-1)
	return shift<<precision + int(value>>shift)
}

func middleOf(bucket int) int64 {
	shift := max(0, bucket>>precision-1)
	return int64(bucket-shift<<precision)<<shift + int64(1)<<shift/2
}

// Add takes a value. A negative one counts as 0.
func (s *Sketch) Add(value int64) { s.AddMany(value, 1) }

// AddMany takes a value n times.
func (s *Sketch) AddMany(value, n int64) {
	if n <= 0 {
		return
	}
	value = max(0, value)
	if s.Count == 0 {
		s.origin, s.Min = value, value
	}
	d := float64(value - s.origin)
	s.Count, s.Min, s.Max = s.Count+n, min(s.Min, value), max(s.Max, value)
	s.sum += float64(d * float64(n))
	s.squares += float64(d * d * float64(n))
	s.store(value, n)
}

func (s *Sketch) store(value, n int64) {
	if s.buckets == nil && int64(len(s.values))+n <= exactValues {
		for range n {
			s.values = append(s.values, value)
		}
		return
	}
	if s.values != nil {
		for _, kept := range s.values {
			s.bump(bucketOf(kept), 1)
		}
		s.values = nil
	}
	s.bump(bucketOf(value), n)
}

func (s *Sketch) bump(bucket int, n int64) {
	switch {
	case s.buckets == nil:
		s.buckets, s.first = make([]int64, 1), bucket
	case bucket < s.first:
		s.buckets, s.first = append(make([]int64, s.first-bucket), s.buckets...), bucket
	case bucket >= s.first+len(s.buckets):
		s.buckets = append(s.buckets, make([]int64, bucket+1-s.first-len(s.buckets))...)
	}
	s.buckets[bucket-s.first] += n
}

// Merge adds the values of another sketch.
func (s *Sketch) Merge(other *Sketch) {
	if other.Count == 0 {
		return
	}
	if s.Count == 0 {
		s.origin, s.Min = other.origin, other.Min
	}
	d, n := float64(other.origin-s.origin), float64(other.Count)
	s.Count, s.Min, s.Max = s.Count+other.Count, min(s.Min, other.Min), max(s.Max, other.Max)
	s.squares += other.squares + float64(2*d*other.sum) + float64(d*d*n)
	s.sum += other.sum + float64(d*n)
	if other.buckets != nil {
		s.store(other.Min, exactValues+1) // switches to buckets
		s.bump(bucketOf(other.Min), -exactValues-1)
	}
	for value, count := range other.All() {
		s.store(value, count)
	}
}

// All yields the values in rising order, each with how often it occurred.
func (s *Sketch) All() iter.Seq2[int64, int64] {
	return func(yield func(int64, int64) bool) {
		slices.Sort(s.values)
		for _, value := range s.values {
			if !yield(value, 1) {
				return
			}
		}
		for i, count := range s.buckets {
			if count > 0 && !yield(min(max(middleOf(s.first+i), s.Min), s.Max), count) {
				return
			}
		}
	}
}

// Exact reports whether All and Quantile give the values themselves.
func (s *Sketch) Exact() bool { return s.buckets == nil || s.Min == s.Max || s.Max < 2<<precision }

// Mean returns the mean, or 0 for no values.
func (s *Sketch) Mean() float64 { return float64(s.origin) + s.sum/float64(max(1, s.Count)) }

// StdDev returns the sample standard deviation, or 0 for fewer than two values.
func (s *Sketch) StdDev() float64 {
	if s.Count < 2 {
		return 0
	}
	return math.Sqrt(max(0, s.squares-s.sum*s.sum/float64(s.Count)) / float64(s.Count-1))
}

// Quantile interpolates between the two values nearest a position from 0 to 1.
func (s *Sketch) Quantile(q float64) float64 {
	position := float64(q * float64(s.Count-1))
	below := int64(position)
	var seen, lower int64
	for value, count := range s.All() {
		if seen <= below {
			lower = value
		}
		if seen += count; seen > below+1 {
			return float64(lower) + float64((position-float64(below))*float64(value-lower))
		}
	}
	return float64(lower)
}
