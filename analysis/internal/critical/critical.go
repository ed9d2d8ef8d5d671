// Package critical finds each workgroup's critical path: from barrier to barrier, the
// way of the wave that arrived last.
//
// Walking back from the workgroup's end picks the same waves as going forward does,
// so a stretch is settled as soon as every wave has been seen to finish it.
package critical

import (
	"slices"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// maxAhead is how many barriers a wave can seem to be ahead of its workgroup.
const maxAhead = 1 << 14

// A Kernel is one kernel in one stream, or in several.
type Kernel struct {
	// Early has the workgroups all of whose waves left early, and Working the others.
	Working, Early Path
	// EarlyWaves counts the waves that left early, in any workgroup. The next two sum them.
	EarlyWaves, EarlyCycles, EarlyInstructions int64
}

// Merge adds the totals of a stream, whose site i is ids[i] here.
func (k *Kernel) Merge(other *Kernel, ids []wavetime.SiteID) {
	k.Working.merge(&other.Working, ids)
	k.Early.merge(&other.Early, ids)
	k.EarlyWaves += other.EarlyWaves
	k.EarlyCycles += other.EarlyCycles
	k.EarlyInstructions += other.EarlyInstructions
}

// A Tracker follows one stream, whose waves must have workgroups.
type Tracker struct {
	// EarlyBelow gives the instructions below which a kernel's wave has left early, if
	// it stored nothing. It must be set.
	EarlyBelow func(record.Address) int64
	// Kernels is indexed by record.KernelID.
	Kernels reuse.Table[Kernel]
	// Carried, if set, is told which wave carries a path for which time. Paths are then not summed.
	Carried func(wave int, begin, end int64)

	earlyBelow map[record.KernelID]int64
	groups     []*group
	byGroup    map[*wavetime.Workgroup]*group
	members    []*member // by wavetime.Wave.Slot
	legs       reuse.Pool[leg]
}

type group struct {
	*wavetime.Workgroup
	kernel  record.KernelID
	members []*member
	// reached is how far the path is settled.
	reached int64
	// working is set once a wave is known not to leave early, and counted once one has run.
	working, counted bool
}

type member struct {
	group      *group
	wave       int
	earlyBelow int64
	// current is nil once the wave has ended. done has its legs that are not yet settled.
	current *leg
	done    []*leg
}

func (t *Tracker) join(w *wavetime.Wave) *member {
	if t.byGroup == nil {
		t.byGroup, t.earlyBelow = map[*wavetime.Workgroup]*group{}, map[record.KernelID]int64{}
	}
	g := t.byGroup[w.Workgroup]
	if g == nil {
		g = &group{Workgroup: w.Workgroup, kernel: w.Kernel.ID, reached: w.Begin}
		t.byGroup[w.Workgroup], t.groups = g, append(t.groups, g)
	}
	if _, known := t.earlyBelow[g.kernel]; !known {
		t.earlyBelow[g.kernel] = t.EarlyBelow(w.Kernel.Address)
	}
	m := &member{group: g, earlyBelow: t.earlyBelow[g.kernel], current: t.newLeg(w.Begin, 0)}
	g.members = append(g.members, m)
	return m
}

func (t *Tracker) newLeg(begin int64, barrier wavetime.SiteID) *leg {
	l := t.legs.Get()
	l.reset(begin, barrier)
	l.timesOnly = t.Carried != nil
	return l
}

// AddPart takes a part of a wave.
func (t *Tracker) AddPart(w *wavetime.Wave, part *record.Wave, list *wavetime.StepList) {
	t.members = reuse.Grown(t.members, w.Slot+1)
	if part.First {
		t.members[w.Slot] = t.join(w)
		t.members[w.Slot].wave = part.ID
	}
	m, sites := t.members[w.Slot], w.Kernel.Sites
	if w.Executed >= m.earlyBelow || slices.ContainsFunc(list.Steps, func(st wavetime.Step) bool { return mayStore(&sites[st.Site], &st) }) {
		m.earlyBelow, m.group.working = 0, m.group.working || w.Executed > 0
	}
	for p := range list.Pieces() {
		switch st := p.Lead; {
		case p.Split != nil:
			m.current.addSplit(*st, p.Split, len(sites))
		case w.Kernel.IsBarrier(st):
			arrival := []wavetime.Step{*st}
			arrival[0].End, m.current.next = st.Begin, st.Site
			m.current.add(arrival, len(sites))
			m.done, m.current = append(m.done, m.current), t.newLeg(st.End, st.Site)
		case st.Extra && m.current.end == m.current.begin: // the rest of that barrier
			m.current.reset(st.End, m.current.barrier)
		default:
			m.current.add([]wavetime.Step{*st}, len(sites))
		}
		m.current.add(p.Plain, len(sites))
	}
	if part.Last {
		t.end(m, w, part.Complete)
	}
}

func mayStore(site *wavetime.Site, st *wavetime.Step) bool {
	unknown := st.Site < wavetime.FirstRealSite && !st.Extra
	return unknown || site.Class == wavetime.VectorMemory && site.Inst.Traits.Has(isa.Store|isa.Atomic)
}

func (t *Tracker) end(m *member, w *wavetime.Wave, complete bool) {
	last := m.current
	last.end, m.current = w.Cursor, nil
	if w.Executed == 0 {
		t.legs.Put(last)
		return
	}
	m.done, m.group.counted, m.group.working = append(m.done, last), true, m.group.working || !complete
	if m.earlyBelow > 0 && complete {
		k := t.Kernels.At(int(m.group.kernel))
		k.EarlyWaves++
		k.EarlyCycles += w.Cursor - w.Begin
		k.EarlyInstructions += w.Executed
	}
}

// Settle extends the paths as far as every wave has been seen, once a batch's parts have been added.
func (t *Tracker) Settle(b *record.Batch) {
	t.groups = slices.DeleteFunc(t.groups, func(g *group) bool {
		over := (g.Formed(b.Time) || b.Last) && t.settle(g)
		if over {
			delete(t.byGroup, g.Workgroup)
		}
		return over
	})
	if b.Last {
		*t = Tracker{Kernels: t.Kernels}
	}
}

// settle reports whether the group has no more to give.
func (t *Tracker) settle(g *group) (over bool) {
	var rounds int
	for _, m := range g.members {
		rounds = max(rounds, len(m.done))
	}
	over, wrong := true, rounds > maxAhead
	for _, m := range g.members {
		if over = over && m.current == nil; m.current != nil && !wrong {
			rounds = min(rounds, len(m.done))
		}
	}
	path := &t.Kernels.At(int(g.kernel)).Working
	if !g.working {
		if path = &t.Kernels.At(int(g.kernel)).Early; !over {
			return false
		}
	}
	for n := range rounds {
		var last *leg
		var wave int
		for _, m := range g.members {
			if n < len(m.done) && (last == nil || m.done[n].end >= last.end) {
				last, wave = m.done[n], m.wave
			}
		}
		if t.Carried == nil {
			path.follow(last, g.reached)
		} else if last.end > g.reached {
			t.Carried(wave, g.reached, last.end)
		}
		g.reached = max(g.reached, last.end)
	}
	for _, m := range g.members {
		n := min(rounds, len(m.done))
		t.legs.Put(m.done[:n]...)
		m.done = slices.Delete(m.done, 0, n)
	}
	if over && g.counted {
		path.Workgroups++
		path.Longest, path.MostWaves = max(path.Longest, g.reached-g.Begin), max(path.MostWaves, len(g.members))
	}
	return over
}
