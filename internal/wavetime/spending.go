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
	var own OwnCycles
	whole := list.Steps[len(list.Steps)-1].End - list.Start
	for p := range list.Pieces() {
		p.AddLead(&s.Classes)
		whole -= p.Lead.End - p.Lead.Begin
		s.spend(p.Lead.Site, p.Lead.End-p.Start)
		s.addPlain(&own, p.Plain, p.Lead.End)
	}
	own.AddTo(&s.Classes, whole)
}

// addPlain calls nothing, which keeps its state in registers. Touched must have room.
//
//go:noinline
func (s *Spending) addPlain(own *OwnCycles, steps []Step, start int64) {
	bySite := s.BySite
	for i := range steps {
		st := &steps[i]
		at, end := &bySite[st.Site], st.End
		own.Add(st)
		if *at == 0 && end > start {
			s.Touched = s.Touched[:len(s.Touched)+1]
			s.Touched[len(s.Touched)-1] = st.Site
		}
		*at, start = *at+end-start, end
	}
}

// OwnCycles sums the own time of plain steps by class. It has room for any class of four bits,
// which spares the bounds check.
type OwnCycles [16]int64

// Add takes a step that has one class.
func (o *OwnCycles) Add(st *Step) { o[st.Class&15] += st.End - st.Begin }

// AddTo adds the sums to some classes. What they leave of the steps' whole time is idle.
func (o *OwnCycles) AddTo(classes *ClassCycles, whole int64) {
	for class := range classes {
		classes[class] += o[class]
		whole -= o[class]
	}
	classes[Idle] += whole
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
