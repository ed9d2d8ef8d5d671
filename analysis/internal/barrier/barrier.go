// Package barrier finds which wave arrives last at each barrier, and why.
//
// The nth barrier of each wave of a workgroup is one barrier instance. It counts only
// if no wave went on before the last had arrived, which discards most of what a
// wrongly grouped workgroup would give.
package barrier

import (
	"math"
	"slices"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

const (
	// maxAhead is how many barriers a wave can seem to be ahead of its workgroup.
	maxAhead = 1 << 14
	// notable is the length from which a step is listed by its instruction.
	notable = 16
)

// A Tracker follows one stream, whose waves must have workgroups. The zero value is ready.
type Tracker struct {
	// Kernels is indexed by record.KernelID.
	Kernels reuse.Table[BySite]

	groups   []*group
	byGroup  map[*wavetime.Workgroup]*group
	members  []*member // by wavetime.Wave.Slot
	arrivals reuse.Pool[arrival]
	notes    []siteCycles
}

// A group has the arrivals of a workgroup's waves that are not yet accounted for.
type group struct {
	*wavetime.Workgroup
	kernel  *wavetime.Kernel
	members []*member
	// broken is set once a wave is so far ahead that the group must be wrong.
	broken bool
}

type member struct {
	group *group
	ended bool
	// current gathers the steps since the last barrier. waiting is a barrier that
	// the wave has not been seen to leave, and queue has those that it has left.
	current, waiting *arrival
	queue            []*arrival
}

type siteCycles struct {
	site   wavetime.SiteID
	cycles int64
}

// An arrival is one wave's way to one barrier.
type arrival struct {
	site          wavetime.SiteID
	time, release int64
	// signalled is set once time is that of gfx12's s_barrier_signal.
	signalled bool
	classes   wavetime.ClassCycles
	notable   []siteCycles
}

func (t *Tracker) newArrival() *arrival {
	a := t.arrivals.Get()
	*a = arrival{notable: a.notable[:0]}
	return a
}

// join returns nil for a wave that has nobody to wait for.
func (t *Tracker) join(w *wavetime.Wave) *member {
	if w.Workgroup.Size == 1 {
		return nil
	}
	if w.Workgroup.Started == 1 {
		if t.byGroup == nil {
			t.byGroup = map[*wavetime.Workgroup]*group{}
		}
		g := &group{Workgroup: w.Workgroup, kernel: w.Kernel}
		t.byGroup[w.Workgroup], t.groups = g, append(t.groups, g)
	}
	g := t.byGroup[w.Workgroup]
	if g == nil { // it was broken
		return nil
	}
	m := &member{group: g, current: t.newArrival()}
	m.current.classes[wavetime.Idle] = w.Begin - g.Begin
	g.members = append(g.members, m)
	return m
}

// AddPart takes a part of a wave.
func (t *Tracker) AddPart(w *wavetime.Wave, part *record.Wave, list *wavetime.StepList) {
	t.members = reuse.Grown(t.members, w.Slot+1)
	if part.First {
		t.members[w.Slot] = t.join(w)
	}
	m := t.members[w.Slot]
	if m == nil || m.group.broken {
		return
	}
	for p := range list.Pieces() {
		m.leave(p.Lead)
		switch a := m.current; {
		case p.Split == nil:
			t.arrive(m, p.Lead, p.Start)
		case !a.signalled:
			p.AddLead(&a.classes)
			a.classes[wavetime.Idle] += p.Lead.Begin - p.Start
			if p.Lead.End-p.Start >= notable {
				a.note(siteCycles{p.Lead.Site, p.Lead.End - p.Start})
			}
		}
		if len(p.Plain) == 0 {
			continue
		}
		if m.leave(&p.Plain[0]); !m.current.signalled {
			t.notes = reuse.Grown(t.notes, len(p.Plain))
			m.current.note(m.current.addPlain(p.Plain, p.Lead.End, t.notes)...)
		}
	}
	if part.Last {
		m.ended = true
		t.arrivals.Put(m.current)
	}
}

// leave takes the step that follows a barrier, if the wave is at one.
func (m *member) leave(st *wavetime.Step) {
	if m.waiting != nil && st.LeavesBarrier() {
		m.waiting.release = st.Issued
		m.queue, m.waiting = append(m.queue, m.waiting), nil
	}
}

// arrive takes a step of the barrier class. On gfx12 a wave arrives when it
// signals, and may work on before it waits.
func (t *Tracker) arrive(m *member, st *wavetime.Step, start int64) {
	a, traits := m.current, m.group.kernel.Sites[st.Site].Inst.Traits
	if st.Extra || !traits.Has(isa.Barrier|isa.BarrierSignal) {
		return
	}
	if !a.signalled {
		a.time, a.signalled = st.Begin, true
		a.classes[wavetime.Idle] += st.Begin - start
	}
	if traits.Has(isa.Barrier) {
		a.site, m.waiting, m.current = st.Site, a, t.newArrival()
	}
}

// addPlain adds steps to their classes, and returns the notable ones in notes, which has room for all.
func (a *arrival) addPlain(steps []wavetime.Step, start int64, notes []siteCycles) []siteCycles {
	var own wavetime.OwnCycles
	n := sumAndNote(&own, steps, start, notes)
	own.AddTo(&a.classes, steps[len(steps)-1].End-start)
	return notes[:n]
}

// No branch of sumAndNote depends on a step, since their lengths are hard to predict.
//
//go:noinline
func sumAndNote(own *wavetime.OwnCycles, steps []wavetime.Step, start int64, notes []siteCycles) (n int) {
	for i := range steps {
		st := &steps[i]
		end := st.End
		own.Add(st)
		notes[n] = siteCycles{st.Site, end - start}
		n += int(uint64(notable-1-end+start) >> 63)
		start = end
	}
	return n
}

// note lists steps. A long list is summed by site, so that it grows with the code alone.
func (a *arrival) note(steps ...siteCycles) {
	const longList = 1024
	if len(a.notable) >= longList && len(a.notable)+len(steps) > cap(a.notable) {
		var sums []int64
		for _, n := range a.notable {
			sums = reuse.Grown(sums, int(n.site)+1)
			sums[n.site] += n.cycles
		}
		a.notable = a.notable[:0]
		for id, sum := range sums {
			if sum != 0 {
				a.notable = append(a.notable, siteCycles{wavetime.SiteID(id), sum})
			}
		}
		a.notable = slices.Grow(a.notable, len(a.notable))
	}
	a.notable = append(a.notable, steps...)
}

// Settle accounts for the barrier instances that every wave has been seen to leave,
// once a batch's parts have been added.
func (t *Tracker) Settle(b *record.Batch) {
	t.groups = slices.DeleteFunc(t.groups, func(g *group) bool {
		done := (g.Formed(b.Time) || b.Last || g.ahead()) && t.settle(g)
		if done {
			delete(t.byGroup, g.Workgroup)
		}
		return done
	})
	if b.Last {
		*t = Tracker{Kernels: t.Kernels}
	}
}

// settle reports whether the group has no more to give.
func (t *Tracker) settle(g *group) (done bool) {
	complete, longest := math.MaxInt, 0
	for _, m := range g.members {
		longest = max(longest, len(m.queue))
		if !m.ended {
			complete = min(complete, len(m.queue))
		}
	}
	held := min(complete, longest)
	for n := range held {
		t.Kernels.At(int(g.kernel.ID)).addInstance(g, n)
	}
	for _, m := range g.members {
		n := min(held, len(m.queue))
		t.arrivals.Put(m.queue[:n]...)
		m.queue = slices.Delete(m.queue, 0, n)
	}
	g.broken = g.ahead()
	return g.broken || complete == math.MaxInt
}

func (g *group) ahead() bool {
	return slices.ContainsFunc(g.members, func(m *member) bool { return len(m.queue) > maxAhead })
}
