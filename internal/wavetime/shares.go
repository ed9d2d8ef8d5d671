package wavetime

import (
	"cmp"
	"math"
	"slices"
)

// A wait for several classes of operation does not say which finished last. The waits
// for one class alone show how long that class takes, which bounds its part.

// latencies sums the times from an operation's issue to the end of a wait for it.
type latencies struct {
	count, sum, squares float64
	longest             int64
}

func (l *latencies) add(cycles int64) {
	l.count, l.sum, l.longest = l.count+1, l.sum+float64(cycles), max(l.longest, cycles)
	l.squares += float64(float64(cycles) * float64(cycles))
}

// bound returns the longest latency seen, outliers apart.
func (l *latencies) bound() int64 {
	mean := l.sum / l.count
	return min(l.longest, int64(mean+float64(3*math.Sqrt(max(0, l.squares/l.count-float64(mean*mean))))))
}

// A suspect is one class among a wait's causes.
type suspect struct {
	class Class
	// ops counts its operations, of which the latest issued at a time.
	ops, issued int64
	// reach is how many of the wait's cycles it can account for.
	reach int64
}

// bound finds each suspect's reach in a wait that began at a time, the shortest first.
func (k *Kernel) bound(suspects []suspect, begin int64) {
	// A class that no wait has shown yet may be as slow as the slowest that one has.
	var slowest int64
	for _, s := range suspects {
		if l := &k.latencies[s.class]; l.count > 0 {
			slowest = max(slowest, l.bound())
		}
	}
	for i := range suspects {
		switch s, l := &suspects[i], &k.latencies[suspects[i].class]; {
		case s.class == Barrier || slowest == 0:
			s.reach = math.MaxInt64
		case l.count > 0:
			s.reach = s.issued + l.bound() - begin
		default:
			s.reach = s.issued + slowest - begin
		}
	}
	slices.SortStableFunc(suspects, func(a, b suspect) int { return cmp.Compare(a.reach, b.reach) })
}

// divide gives each of some cycles equally to the suspects that reach it, and those that
// none reaches to the last.
func divide(cycles int64, suspects []suspect) (parts ClassCycles) {
	var each, given int64
	for i, s := range suspects {
		if i == len(suspects)-1 {
			parts[s.class] = cycles - given
			break
		}
		var from int64
		if i > 0 {
			from = min(max(0, suspects[i-1].reach), cycles)
		}
		each += (min(max(0, s.reach), cycles) - from) / int64(len(suspects)-i)
		parts[s.class], given = each, given+each
	}
	return parts
}
