package pipes

import "slices"

// maxStretches is how many separate stretches are open to overlap. Waves report
// their time nearly in order, so older ones are only summed.
const maxStretches = 4096

type stretch struct{ begin, end, work int64 }

// Stretches is a union of intervals of time, each of which brings work for a
// pipe. The pipe does one cycle's work in a cycle, so a stretch lasts until its
// work can have been done. The zero value is empty.
type Stretches struct {
	open   []stretch
	closed int64
}

// Add takes an interval and the work issued in it.
func (s *Stretches) Add(begin, end, work int64) {
	from := len(s.open)
	if from > 0 && s.open[from-1].end >= begin {
		from, _ = slices.BinarySearchFunc(s.open, begin, func(other stretch, begin int64) int {
			return int(max(-1, min(1, other.end-begin)))
		})
	}
	joined, to := stretch{begin, max(end, begin+work), work}, from
	for ; to < len(s.open) && s.open[to].begin <= joined.end; to++ {
		other := s.open[to]
		joined.begin, joined.work = min(joined.begin, other.begin), joined.work+other.work
		joined.end = max(joined.end, other.end, joined.begin+joined.work)
	}
	if s.open = slices.Replace(s.open, from, to, joined); len(s.open) > maxStretches {
		s.closed += length(s.open[:maxStretches/2])
		s.open = slices.Delete(s.open, 0, maxStretches/2)
	}
}

// Cycles returns the length of the union.
func (s *Stretches) Cycles() int64 { return s.closed + length(s.open) }

func length(stretches []stretch) (cycles int64) {
	for _, s := range stretches {
		cycles += s.end - s.begin
	}
	return cycles
}
