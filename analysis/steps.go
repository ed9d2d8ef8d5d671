package analysis

import (
	"math"
	"slices"

	"github.com/attkit/attkit/analysis/internal/pipes"
	"github.com/attkit/attkit/internal/assembly"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// A step is a piece of a wave's life. It starts where the step before it ends,
// with a gap until begin, and has an instruction's own time from there to end.
// So whatever sums a wave's steps sums to its lifetime.
type step struct {
	begin, end int64
	// issued is when the instruction really issued, which overlap can put earlier.
	issued int64
	site   siteID
	traits
}

// traits are what a step takes from its site.
type traits struct {
	// class may be classSplit in a step.
	class Class
	pipe  pipes.Pipe
	// replayed is 1 if the wait replay has to see the instruction.
	replayed uint8
	// extra marks time that is no execution of the site's instruction.
	extra bool
}

// classSplit says that a step's classes are in the next entry of stepList.splits.
const classSplit = numClasses

// A stepList has the steps of one part of a wave.
type stepList struct {
	kernel *streamKernel
	start  int64
	steps  []step
	splits []classCycles
	// done counts the steps whose exposure is known. start is that of the next.
	done int
}

// addOwn adds a step's own time to its classes, and returns the splits that remain.
func (st *step) addOwn(classes *classCycles, splits []classCycles) []classCycles {
	if st.class < classSplit {
		classes[st.class] += st.end - st.begin
		return splits
	}
	for class, cycles := range &splits[0] {
		classes[class] += cycles
	}
	return splits[1:]
}

// A wave is the state of a wave between its parts.
type wave struct {
	kernel *streamKernel
	simd   record.Place
	begin  int64
	// cursor is where its steps end so far. AMD's idle time counts from lag cycles
	// earlier: from the latest end of an instruction with an address.
	cursor, lag int64
	executed    int64
	replay      wavetime.Counters
	// entered is a barrier whose time is still to show, on gfx10 and gfx11.
	entered siteID

	// issued is the time of its latest issue, and heard is set if that is of this batch.
	issued int64
	heard  bool

	path   path
	member *member
	life   life
	cohort *cohort
}

func (s *streamProfiler) newWave(part *record.Wave) *wave {
	w := s.spare.get()
	w.kernel, w.simd = s.kernelOf(part.Kernel), part.Place
	w.simd.Slot = 0
	w.begin, w.cursor, w.lag, w.issued = part.Begin, part.Begin, 0, part.Begin
	w.executed, w.entered, w.member = 0, 0, nil
	w.replay.Reset()
	w.path.reset()
	return w
}

// divide turns a part into steps, and adds them to the sites' totals.
func (s *streamProfiler) divide(w *wave, part *record.Wave) *stepList {
	k, insts, list := w.kernel, part.Instructions, s.lists.get()
	// On gfx9 the last instruction can end after the wave does.
	limit := int64(math.MaxInt64)
	if part.Last {
		limit = max(part.End, w.cursor)
	}
	// The first step is for the rest of a barrier, and the last for the wave's end.
	n := len(insts)
	all := slices.Grow(list.steps[:0], n+2)[:n+2]
	*list = stepList{kernel: k, start: w.cursor, splits: list.splits[:0]}
	all[0] = step{w.cursor, w.cursor, w.cursor, w.entered, traits{class: ClassBarrier, pipe: pipes.None, extra: true}}
	steps := all[1 : n+1]
	for done := 0; done < n; {
		end := n
		if assembly.Enabled && w.lag == 0 {
			done += layAssembly(steps[done:], insts[done:], k.siteOf.Values, k.siteOf.First, k.sites, w.cursor, limit)
			// What stopped it mostly holds for one instruction, or for very many.
			w.cursor, end = all[done].end, min(n, done+16)
		}
		if done += w.lay(steps[done:], insts[done:end], limit); done < end {
			k.admit(insts[done].Code, s.batch, &s.program)
		}
	}
	if w.entered != 0 && n > 0 {
		s.leaveBarrier(w, &all[0], &steps[0], &insts[0])
	}
	for _, i := range s.replayedAmong(steps) {
		st := &steps[i]
		if wait := w.replay.Step(&s.program, w.executed+int64(i), &insts[i]); wait != nil {
			list.charge(st, wait, &insts[i], w.executed+int64(i))
		} else if st.class == ClassBarrier && k.sites[st.site].Inst.Traits.Has(isa.Barrier) {
			if w.entered = st.site; int(i)+1 < n {
				s.leaveBarrier(w, st, &steps[i+1], &insts[i+1])
			}
		}
	}
	w.executed += int64(n)
	if list.steps = all[:n+1]; part.Last {
		list.steps = all
		w.finish(&all[n+1], limit, part.Complete)
	}
	return list
}

// lay makes a step of each instruction, up to one that has no site yet, and
// returns how many it made. It calls nothing, which keeps its state in registers.
func (w *wave) lay(steps []step, insts []record.Instruction, limit int64) int {
	sites, siteOf, cursor := w.kernel.sites, &w.kernel.siteOf, w.cursor
	steps = steps[:len(insts)]
	for i := range insts {
		inst := &insts[i]
		id := siteOf.Get(inst.Code)
		if id == 0 {
			if inst.Code != 0 {
				w.cursor = cursor
				return i
			}
			id = siteID(min(inst.Category, record.CategoryBVH+1))
		}
		at, st := &sites[id], &steps[i]
		st.site, st.traits, st.issued = id, at.traits, inst.Time+inst.Stall
		at.hits++
		at.latency += inst.Duration
		at.stall += inst.Stall
		if inst.Category == record.CategoryJump {
			at.taken++
		}
		begin := max(cursor, inst.Time)
		end := max(begin, inst.End())
		if id < firstRealSite || end > limit || w.lag != 0 {
			reach := cursor - w.lag
			begin, end = min(begin, limit), min(end, limit)
			if at.idleBeyondGap -= begin - cursor; id >= firstRealSite {
				at.idleBeyondGap += max(0, inst.Time-reach)
				reach = max(reach, inst.End())
			}
			w.lag = end - reach
		}
		at.gap += begin - cursor
		at.own += end - begin
		cursor = end
		st.begin, st.end = begin, cursor
	}
	w.cursor = cursor
	return len(insts)
}

// admit gives an instruction its site when it first runs.
func (k *streamKernel) admit(code record.CodeID, b *record.Batch, program *wavetime.Program) {
	id := k.addSite(b.Code[code])
	if *k.siteOf.At(code) = id; program.Matters(code) {
		k.sites[id].replayed = 1
	}
}

// replayedAmong returns the positions of the steps that the wait replay has to see.
// Inlined, it would run out of registers.
//
//go:noinline
func (s *streamProfiler) replayedAmong(steps []step) []int32 {
	s.positions = grown(s.positions, len(steps))
	positions, n := s.positions, 0
	for i := range steps {
		positions[n] = int32(i)
		n += int(steps[i].replayed)
	}
	return positions[:n]
}

// leaveBarrier gives a barrier that is traced on entry only the time that shows
// at the next instruction: as a gap, or as the stall of one that has nothing to
// wait for.
func (s *streamProfiler) leaveBarrier(w *wave, barrier, next *step, inst *record.Instruction) {
	sites, left := w.kernel.sites, next.begin
	at := &sites[next.site]
	if inst.Category == record.CategoryImmed && (at.class == ClassALU || at.wait != nil && w.replay.Satisfied(&s.program, inst.Code)) {
		left = max(left, min(next.issued, next.end))
	}
	at.gap -= next.begin - barrier.end
	at.idleBeyondGap += next.begin - barrier.end
	at.own -= left - next.begin
	sites[w.entered].own += left - barrier.end
	barrier.end, next.begin, w.entered = left, left, 0
}

// finish makes the step from the wave's last instruction to its end.
func (w *wave) finish(st *step, end int64, complete bool) {
	*st = step{w.cursor, end, end, siteUnknownRest, traits{class: ClassUnknown, pipe: pipes.None, extra: true}}
	if complete && w.executed > 0 {
		st.site, st.begin = siteIdleRest, end
	}
	k := w.kernel
	k.sites[st.site].gap += st.begin - w.cursor
	k.sites[st.site].idleBeyondGap -= st.begin - w.cursor
	k.sites[st.site].own += end - st.begin
	if w.executed == 0 {
		k.emptyWaves++
		k.emptyCycles += end - w.begin
	}
	k.waves++
	k.waveCycles += end - w.begin
	w.cursor = end
}
