package stitch

import (
	"cmp"
	"slices"

	"github.com/attkit/attkit/record"
)

// An insertion is an instruction that the code shows to have run before
// Insts[index], but that has no entry there.
type insertion struct {
	index int
	inst  record.Instruction
}

// restoreMessage uses up the oldest message noted before instruction i.
func (t *Track) restoreMessage(i int, code record.CodeID) bool {
	n, found := slices.BinarySearchFunc(t.messages, i, func(m message, i int) int { return cmp.Compare(m.index, i) })
	if !found {
		return false
	}
	inst := record.Instruction{Time: t.messages[n].time, Duration: 4, Code: code, Category: record.CategoryMessage}
	t.insertions = append(t.insertions, insertion{i, inst})
	t.messages = slices.Delete(t.messages, n, n+1)
	return true
}

// restoreWait notes a barrier wait. It is timed when it is inserted.
func (t *Track) restoreWait(i int, code record.CodeID) {
	first := i == 0 && !t.walked
	repeated := len(t.insertions) > 0 && t.insertions[len(t.insertions)-1].index == i
	if !first && !repeated {
		t.insertions = append(t.insertions, insertion{i, record.Instruction{Code: code, Category: record.CategoryImmed}})
	}
}

// insert returns Insts[:done] with the insertions that belong among them.
func (t *Track) insert(done int) []record.Instruction {
	due := 0
	for due < len(t.insertions) && t.insertions[due].index < done {
		due++
	}
	if due == 0 {
		return t.Insts[:done]
	}
	if t.insertions[0].inst.Category == record.CategoryImmed {
		t.CloseSegment() // the wait may lie in the open one
	}
	merged, copied := t.spareInsts[:0], 0
	painter := waitPainter{track: t, rest: t.States, time: t.Since}
	for _, segment := range t.States {
		painter.time -= segment.Duration
	}
	t.States, t.spareStates = t.spareStates[:0], t.States
	for n := range due {
		in := &t.insertions[n]
		merged = append(merged, t.Insts[copied:in.index]...)
		copied = in.index
		next := &t.Insts[in.index]
		if n+1 < due && t.insertions[n+1].index == in.index {
			next = &t.insertions[n+1].inst
		}
		if in.inst.Category == record.CategoryMessage {
			startAfter(next, in.inst.End())
		} else {
			previous := &t.last
			if len(merged) > 0 {
				previous = &merged[len(merged)-1]
			}
			fitWait(&in.inst, previous.End(), next)
			painter.paint(in.inst.Time, in.inst.End())
		}
		merged = append(merged, in.inst)
	}
	t.spareInsts = append(merged, t.Insts[copied:done]...)
	painter.finish()
	t.insertions = slices.Delete(t.insertions, 0, due)
	return t.spareInsts
}

func startAfter(inst *record.Instruction, time int64) {
	if overlap := time - inst.Time; overlap > 0 {
		inst.Time = time
		inst.Duration = max(0, inst.Duration-overlap)
		inst.Stall = max(0, inst.Stall-overlap)
	}
}

// fitWait makes a wait fill the gap between start and the next instruction,
// borrowing a cycle from that one if there is no gap.
func fitWait(wait *record.Instruction, start int64, next *record.Instruction) {
	if next.Time == start && next.Duration > 1 {
		next.Time++
		next.Duration--
	}
	wait.Time = min(start, next.Time)
	wait.Duration = next.Time - wait.Time
}

// A waitPainter copies a timeline into a track, turning spans of it into StateWait. The
// spans come in order of time.
type waitPainter struct {
	rest  []record.Segment
	time  int64 // at which rest begins
	track *Track
}

func (p *waitPainter) paint(from, to int64) {
	for len(p.rest) > 0 && p.time+p.rest[0].Duration <= from {
		p.take(p.rest[0].State, p.rest[0].Duration)
	}
	if from < to && len(p.rest) > 0 && p.time <= from && to <= p.time+p.rest[0].Duration {
		p.take(p.rest[0].State, from-p.time)
		p.take(record.StateWait, to-from)
	}
}

// take moves cycles from the front of rest to the track, in the given state.
func (p *waitPainter) take(state record.State, cycles int64) {
	if cycles == 0 {
		return
	}
	p.track.extend(state, cycles)
	p.time += cycles
	p.rest[0].Duration -= cycles
	if p.rest[0].Duration == 0 {
		p.rest = p.rest[1:]
	}
}

func (p *waitPainter) finish() {
	for len(p.rest) > 0 {
		p.take(p.rest[0].State, p.rest[0].Duration)
	}
}
