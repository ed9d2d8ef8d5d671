// Package wavetime is the one model of a wave's time: which instruction gets each
// cycle and in which class, which memory operation each wait was for, and which waves
// form a workgroup. Every analysis and export that divides a wave's time uses it.
package wavetime

import (
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

// A Stream divides the waves of one stream into steps. Set its options before the
// first batch.
type Stream struct {
	// SkipWaits saves finding the causes of waits, whose time then has no class.
	SkipWaits bool
	// FindWorkgroups asks for [Wave.Workgroup].
	FindWorkgroups bool

	// Kernels is indexed by record.KernelID, and is nil for one that has not been met.
	Kernels []*Kernel

	batch   *record.Batch
	program Program
	live    map[int]*Wave
	// slots counts the Wave values made so far.
	slots int
	spare reuse.Pool[Wave]
	lists reuse.Pool[StepList]
	// positions has those of the latest part's instructions that the wait replay has to see.
	positions []int32
}

// A Kernel is one kernel in one stream.
type Kernel struct {
	Profile
	ID      record.KernelID
	Address record.Address
	// SiteOf has 0 for an instruction until it has run.
	SiteOf CodeTable[SiteID]

	runs runs
	// latencies has the evidence by which mixed waits are divided.
	latencies [NumClasses]latencies
	suspects  [NumClasses]suspect
	// groupWaves is how many of a workgroup's waves are instruction-traced, or 0.
	groupWaves int
	// forming has the workgroups that may still gain waves, by tag.
	forming map[int]*Workgroup
}

// A Wave is the state of a wave between its parts.
type Wave struct {
	Kernel *Kernel
	// Slot is a small number that no other live wave of the stream has, by which
	// analyses index their own state. A later wave gets it again.
	Slot int
	// SIMD is the wave's place, without the slot.
	SIMD  record.Place
	Begin int64
	// Cursor is where its steps end so far, and Executed counts their instructions.
	Cursor, Executed int64
	Workgroup        *Workgroup

	// lag is how far Cursor is past the end of the last instruction that has an
	// address. AMD's idle time counts from that end.
	lag    int64
	replay Counters
	// entered is a barrier whose time is still to show, where that shows in the next instruction.
	entered SiteID
	// atBarrier and leftBarrier are about the wave's first barrier.
	atBarrier, leftBarrier bool
}

// Add divides each part of a wave in a batch, and passes it to visit, if that is set. The steps
// last until visit returns, unless it calls [StepList.Keep]. The totals in the kernels' profiles
// are whole only after the last batch.
func (s *Stream) Add(b *record.Batch, visit func(*Wave, *record.Wave, *StepList)) {
	if s.live == nil {
		s.live = map[int]*Wave{}
	}
	s.batch, s.Kernels = b, reuse.Grown(s.Kernels, len(b.Kernels))
	s.program.Update(b)
	for i := range b.Dispatches {
		s.kernel(b.Dispatches[i].Kernel).groupWaves = tracedWaves(&b.Dispatches[i], gpu.ArchFor(b.Info.Generation, b.Info.Target))
	}
	for i := range b.Waves {
		part := &b.Waves[i]
		w := s.live[part.ID]
		if w == nil {
			w = s.newWave(part)
		}
		list := s.divide(w, part)
		if s.FindWorkgroups {
			w.followWorkgroup(part, list)
		}
		if visit != nil {
			visit(w, part, list)
		}
		if !list.kept {
			list.Release()
		}
		switch {
		case part.Last:
			delete(s.live, part.ID)
			s.spare.Put(w)
		case part.First:
			s.live[part.ID] = w
		}
	}
	for i := 0; b.Last && i < len(s.Kernels); i++ {
		if k := s.Kernels[i]; k != nil {
			k.runs.moveTo(k.Sites)
		}
	}
}

func (s *Stream) kernel(id record.KernelID) *Kernel {
	if s.Kernels[id] == nil {
		s.Kernels[id] = &Kernel{Profile: newProfile(), ID: id, Address: s.batch.Kernels[id]}
	}
	return s.Kernels[id]
}

func (s *Stream) newWave(part *record.Wave) *Wave {
	if len(s.spare) == 0 {
		s.spare.Put(&Wave{Slot: s.slots})
		s.slots++
	}
	w := s.spare.Get()
	w.Kernel, w.SIMD = s.kernel(part.Kernel), part.Place
	w.SIMD.Slot = 0
	w.Begin, w.Cursor, w.lag = part.Begin, part.Begin, 0
	w.Executed, w.entered, w.Workgroup, w.atBarrier, w.leftBarrier = 0, 0, nil, false, false
	w.replay.Reset()
	return w
}
