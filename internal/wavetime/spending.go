package wavetime

import "github.com/attkit/attkit/internal/wavetime/reuse"

// A Spending is the time that a wave, or a few, have spent so far. The zero value is empty.
type Spending struct {
	Classes ClassCycles
	BySite  []int64
	// Touched lists the sites with cycles, so that a short wave of a long kernel is cheap.
	Touched []SiteID
}

// AddSteps adds a part of a wave of a kernel.
func (s *Spending) AddSteps(k *Kernel, list *StepList) {
	s.BySite = reuse.Grown(s.BySite, len(k.Sites))
	start, splits, gaps := list.Start, list.Splits, int64(0)
	for i := range list.Steps {
		st := &list.Steps[i]
		splits = st.AddOwn(&s.Classes, splits)
		s.spend(st.Site, st.End-start)
		gaps, start = gaps+st.Begin-start, st.End
	}
	s.Classes[Idle] += gaps
}

// Add adds the spending of another wave of the same kernel and stream.
func (s *Spending) Add(other *Spending) {
	s.BySite = reuse.Grown(s.BySite, len(other.BySite))
	for class, cycles := range &other.Classes {
		s.Classes[class] += cycles
	}
	for _, id := range other.Touched {
		s.spend(id, other.BySite[id])
	}
}

func (s *Spending) spend(id SiteID, cycles int64) {
	if s.BySite[id] == 0 && cycles > 0 {
		s.Touched = append(s.Touched, id)
	}
	s.BySite[id] += cycles
}

// Reset empties it, and keeps its storage.
func (s *Spending) Reset() {
	for _, id := range s.Touched {
		s.BySite[id] = 0
	}
	s.Touched, s.Classes = s.Touched[:0], ClassCycles{}
}
