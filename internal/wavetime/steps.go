package wavetime

import (
	"iter"
	"math"
	"slices"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

// A Step is a piece of a wave's life. It starts where the step before it ends, with
// a gap until Begin, and has an instruction's own time from there to End. So whatever
// sums a wave's steps sums to its lifetime, unless the trace has none of its instructions.
type Step struct {
	Begin, End int64
	// Issued is when the instruction really issued, which overlap can put earlier.
	Issued int64
	Origin
}

// An Origin is a step's site, and what it takes from it.
type Origin struct {
	Site SiteID
	Role
}

// A Role is what a step takes from its site.
type Role struct {
	// Class may be NumClasses in a step, whose time is then split: see [Piece].
	Class Class
	Pipe  Pipe
	// replayed is set if the wait replay has to see the instruction.
	replayed bool
	// Extra marks time that is no execution of the site's instruction.
	Extra bool
}

// WaitsUntil returns the time until which the step stalls or waits, and after which it issues.
func (st *Step) WaitsUntil() int64 {
	if st.Pipe == NoPipe && st.Class != ALU {
		return st.End
	}
	return min(max(st.Issued, st.Begin), st.End)
}

// LeavesBarrier reports whether a step that follows a barrier is not just more of it.
func (st *Step) LeavesBarrier() bool { return !st.Extra || st.Class != Barrier }

// A Piece is a step that is split or of the barrier class, and those after it that are neither.
// Loops over those need look for no special case.
type Piece struct {
	// Start is where Lead starts. Split is nil unless its time is split.
	Start int64
	Lead  *Step
	Split *ClassCycles
	Plain []Step
}

// AddLead adds the first step's own time to its classes.
func (p *Piece) AddLead(classes *ClassCycles) {
	if p.Split == nil {
		classes[p.Lead.Class] += p.Lead.End - p.Lead.Begin
		return
	}
	for class, cycles := range p.Split {
		classes[class] += cycles
	}
}

// A StepList has the steps of one part of a wave.
type StepList struct {
	// Start is where the first step starts.
	Start int64
	Steps []Step
	// Splits has the classes of each wait whose causes are of several.
	Splits []ClassCycles

	// leads has the positions at which its pieces begin.
	leads []int32
	pool  *reuse.Pool[StepList]
	kept  bool
}

// All yields each step with its start. A step whose time is split has its main class.
func (l *StepList) All() iter.Seq2[int64, Step] {
	return func(yield func(int64, Step) bool) {
		start, splits := l.Start, l.Splits
		for _, st := range l.Steps {
			if st.Class == NumClasses {
				st.Class, splits = splits[0].Largest(), splits[1:]
			}
			if !yield(start, st) {
				return
			}
			start = st.End
		}
	}
}

// Pieces yields all steps, in order, in one Piece that it reuses. It needs the causes of waits: see [Stream.SkipWaits].
func (l *StepList) Pieces() iter.Seq[*Piece] {
	return func(yield func(*Piece) bool) {
		var p Piece
		start, splits := l.Start, l.Splits
		for n, from := range l.leads {
			to := len(l.Steps)
			if n+1 < len(l.leads) {
				to = int(l.leads[n+1])
			}
			p.Start, p.Lead, p.Split, p.Plain = start, &l.Steps[from], nil, l.Steps[from+1:to]
			if p.Lead.Class == NumClasses {
				p.Split, splits = &splits[0], splits[1:]
			}
			if !yield(&p) {
				return
			}
			start = l.Steps[to-1].End
		}
	}
}

// Keep makes the list last until [StepList.Release]. Only one visitor may keep it.
func (l *StepList) Keep() { l.kept = true }

// Release lets the stream use the list again.
func (l *StepList) Release() { l.pool.Put(l) }

// divide turns a part into steps, and adds them to the sites' totals.
func (s *Stream) divide(w *Wave, part *record.Wave) *StepList {
	insts, list := part.Instructions, s.lists.Get()
	// On gfx9 the last instruction can end after the wave does.
	limit := int64(math.MaxInt64)
	if part.Last {
		limit = max(part.End, w.Cursor)
	}
	// The first step is for the rest of a barrier, and the last for the wave's end.
	n := len(insts)
	all := slices.Grow(list.Steps[:0], n+2)[:n+2]
	*list = StepList{Start: w.Cursor, Steps: all[:n+1], Splits: list.Splits[:0], leads: append(list.leads[:0], 0), pool: &s.lists}
	all[0] = Step{w.Cursor, w.Cursor, w.Cursor, Origin{w.entered, Role{Class: Barrier, Pipe: NoPipe, Extra: true}}}
	s.positions = slices.Grow(s.positions[:0], n)
	for done := 0; done < n; {
		if ran := s.layRun(w, all[1+done:], insts, done, limit); ran > 0 {
			done += ran
			continue
		}
		if w.lay(&all[1+done], &insts[done], s.siteOf(w.Kernel, &insts[done]), limit); all[1+done].replayed {
			s.positions = append(s.positions, int32(done))
		}
		done++
	}
	if !s.SkipWaits || gpu.ArchOf(s.batch.Info.Generation).BarrierTimeInNext {
		s.replay(w, list, insts)
	}
	w.Executed += int64(n)
	if part.Last {
		list.Steps = all
		w.finish(&all[n+1], limit, part.Complete)
	}
	return list
}

// replay gives each wait its causes, and each barrier the time that shows after it.
func (s *Stream) replay(w *Wave, list *StepList, insts []record.Instruction) {
	steps := list.Steps[1:]
	if w.entered != 0 && len(steps) > 0 {
		s.leaveBarrier(w, &list.Steps[0], &steps[0], &insts[0])
	}
	for positions := s.positions; len(positions) > 0; positions = positions[1:] {
		if positions = w.replay.addInOrder(&s.program, w.Executed, insts, positions); len(positions) == 0 {
			break
		}
		i := positions[0]
		st, inst, index := &steps[i], &insts[i], w.Executed+int64(i)
		if e := &s.program.effects[inst.Code]; e.kind == waits {
			switch cause, ok := w.replay.awaitOne(e, index); {
			case cause != nil:
				w.Kernel.chargeOne(st, cause, inst, index)
			case ok:
				w.Kernel.chargeNone(st, inst, w.replay.blind)
			default:
				w.Kernel.charge(list, st, w.replay.await(e, index), inst, index)
			}
		} else if w.replay.Step(&s.program, index, inst); e.kind == hidesInNext && st.Class == Barrier {
			w.entered = st.Site
			if int(i)+1 < len(steps) {
				s.leaveBarrier(w, st, &steps[i+1], &insts[i+1])
			}
		}
		if st.Class == Barrier || st.Class == NumClasses {
			list.leads = append(list.leads, i+1)
		}
	}
}

// siteOf returns an instruction's site, which it gets when it first runs.
func (s *Stream) siteOf(k *Kernel, inst *record.Instruction) SiteID {
	if inst.Code == 0 {
		return SiteID(min(inst.Category, record.CategoryBVH+1))
	}
	id := k.SiteOf.At(inst.Code)
	if *id == 0 {
		*id = k.addSite(s.batch.Code[inst.Code])
		k.Sites[*id].notePipeCycles(inst)
		if s.program.Matters(inst.Code) || k.Sites[*id].Class == Barrier {
			k.Sites[*id].replayed = true
		}
		k.runs.addSite(inst.Code, Origin{*id, k.Sites[*id].Role})
	}
	return *id
}

// lay makes the step of an instruction, which must end by limit.
func (w *Wave) lay(st *Step, inst *record.Instruction, id SiteID, limit int64) {
	at, reach := &w.Kernel.Sites[id], w.Cursor-w.lag
	begin := max(w.Cursor, inst.Time)
	*st = Step{min(begin, limit), min(max(begin, inst.End()), limit), inst.Time + inst.Stall, Origin{id, at.Role}}
	at.add(inst, st.Begin-w.Cursor, st.End-st.Begin)
	at.idleBeyondGap -= st.Begin - w.Cursor
	if id >= FirstRealSite {
		at.idleBeyondGap += max(0, inst.Time-reach)
		reach = max(reach, inst.End())
	}
	w.Cursor, w.lag = st.End, st.End-reach
}

// leaveBarrier gives a barrier that is traced on entry only the time that shows
// at the next instruction: as a gap, or as the stall of one that has nothing to
// wait for.
func (s *Stream) leaveBarrier(w *Wave, barrier, next *Step, inst *record.Instruction) {
	sites, left := w.Kernel.Sites, next.Begin
	at := &sites[next.Site]
	if inst.Category == record.CategoryImmed && (at.Class == ALU || at.Wait != nil && w.replay.Satisfied(&s.program, inst.Code)) {
		left = max(left, min(next.Issued, next.End))
	}
	at.Gap -= next.Begin - barrier.End
	at.idleBeyondGap += next.Begin - barrier.End
	at.Own -= left - next.Begin
	sites[w.entered].Own += left - barrier.End
	barrier.End, next.Begin, w.entered = left, left, 0
}

// finish makes the step from the wave's last instruction to its end.
func (w *Wave) finish(st *Step, end int64, complete bool) {
	k := w.Kernel
	k.Waves++
	k.WaveCycles += end - w.Begin
	if w.Executed == 0 { // its life is no wave time
		k.EmptyWaves++
		k.EmptyCycles += end - w.Begin
		end = w.Cursor
	}
	*st = Step{w.Cursor, end, end, Origin{SiteUnknownRest, Role{Class: Unknown, Pipe: NoPipe, Extra: true}}}
	if complete && w.Executed > 0 {
		st.Site, st.Begin = SiteIdleRest, end
	}
	k.Sites[st.Site].Gap += st.Begin - w.Cursor
	k.Sites[st.Site].idleBeyondGap -= st.Begin - w.Cursor
	k.Sites[st.Site].Own += end - st.Begin
	w.Cursor = end
}
