package wavetime

import (
	"slices"

	"github.com/attkit/attkit/internal/wavetime/reuse"
)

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
	s.Touched = slices.Grow(s.Touched, min(len(list.Steps), len(k.Sites)))
	for p := range list.Pieces() {
		p.AddLead(&s.Classes)
		s.Classes[Idle] += p.Lead.Begin - p.Start
		s.spend(p.Lead.Site, p.Lead.End-p.Start)
		s.addPlain(p.Plain, p.Lead.End)
	}
}

// addPlain calls nothing, which keeps its state in registers. Touched must have room.
//
//go:noinline
func (s *Spending) addPlain(steps []Step, start int64) {
	bySite, gaps := s.BySite, int64(0)
	for i := range steps {
		st := &steps[i]
		if bySite[st.Site] == 0 && st.End > start {
			s.Touched = s.Touched[:len(s.Touched)+1]
			s.Touched[len(s.Touched)-1] = st.Site
		}
		bySite[st.Site] += st.End - start
		s.Classes[st.Class] += st.End - st.Begin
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
