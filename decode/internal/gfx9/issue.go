package gfx9

import (
	"math/bits"

	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// An instruction takes two tokens. ISSUE says when it issued, and leaves it
// pending; an INST token some cycles later gives the oldest pending one its
// kind. While pending, its Stall field holds the time at which it was first
// refused, or never. Until it is stitched, its Code field holds its kind.
const never = -1

// The INST kinds that need more than a category.
const (
	kindPCWrite     = 7
	kindMessage     = 15
	kindFirstReplay = 19
	kindTrap        = 29
	// replayed flags, in an instruction's kind, that its replay has been seen.
	replayed = 1 << 5
)

type instKind struct {
	// category is CategoryNone for kinds that leave no instruction.
	category record.Category
	// allowance is how many cycles after its ISSUE the INST token comes if the instruction
	// takes the least time, in each phase of the issue rotation.
	allowance [4]uint8
	// plain kinds need nothing but their category.
	plain bool
}

var instKinds = func() (kinds [32]instKind) {
	set := func(category record.Category, allowance [4]uint8, numbers ...int) {
		for _, n := range numbers {
			kinds[n] = instKind{category: category, allowance: allowance, plain: n != kindPCWrite && n != kindTrap}
		}
	}
	set(record.CategorySMEM, [4]uint8{4, 4, 4, 8}, 0, 16)
	set(record.CategorySALU, [4]uint8{4, 4, 4, 8}, 1, 17)
	set(record.CategoryVALU, [4]uint8{0, 0, 4, 4}, 5, 18, 28)
	set(record.CategoryLDS, [4]uint8{0, 0, 0, 4}, 6)
	set(record.CategoryJump, [4]uint8{0, 0, 0, 4}, 12)
	set(record.CategoryNext, [4]uint8{0, 0, 0, 4}, 13)
	set(record.CategoryVMEM, [4]uint8{}, 2, 3)
	set(record.CategoryFLAT, [4]uint8{}, 4, 14)
	set(record.CategorySALU, [4]uint8{}, kindPCWrite)
	set(record.CategoryContext, [4]uint8{}, kindTrap)
	return kinds
}()

// replayOf gives the kind that each of the kinds from kindFirstReplay repeats.
var replayOf = [...]record.CodeID{0, 16, 2, 3, 4, 14}

// issue takes an ISSUE token, which has a status for each slot of one SIMD.
func (d *Decoder) issue(word uint64, time int64) {
	simd := token.Gfx9IssueSIMD.Of(word) << 4
	for statuses := token.Gfx9IssueStatuses.Of(word); statuses != 0; {
		shift := uint64(bits.TrailingZeros64(statuses)) & 30
		d.slots[(simd|shift/2)&63].status(statuses>>shift&3, time)
		statuses &^= 3 << shift
	}
}

// status takes any status of a slot.
func (s *slot) status(status uint64, time int64) {
	w := s.running
	switch {
	case w == nil:
	case status == token.Gfx9Issued:
		w.Enter(record.StateExec, time)
		refused := s.refused
		s.refused = never
		if refused >= time {
			refused, s.refused, s.refusedBefore = s.refusedBefore, refused, never
		}
		w.Add(time, refused, 0, record.CategoryNone)
		s.backlog++
	case status == token.Gfx9Refused:
		w.Enter(record.StateStall, time)
		if time > s.refused {
			s.refusedBefore = s.refused
		}
		s.refused = time
	default:
		s.immediate(time)
	}
}

// immediate takes the end of an instruction that needs no unit. It has no INST
// token, and is taken to have begun when the one before it ended.
func (s *slot) immediate(time int64) {
	w, start := s.wave, time
	if last := w.Last(); last != nil && last.Category != record.CategoryNone {
		trim(last, time)
		start = max(min(last.End(), time), s.message)
	}
	length := max(0, time+4-start)
	s.add(start, length, length, record.CategoryImmed)
	w.Mark = max(w.Mark, start)
	w.AddSegment(record.StateWait, length, time+4)
	w.State = record.StateExec
}

// trim ends an instruction by the given time, leaving it one issue slot.
func trim(inst *record.Instruction, time int64) {
	if time < inst.End() {
		inst.Duration = max(time-inst.Time, 4)
		inst.Stall = min(inst.Stall, inst.Duration)
	}
}

// overlaps reports whether the last instruction but one had not ended at a time.
func overlaps(insts []record.Instruction, time int64) bool {
	return len(insts) >= 2 && time < insts[len(insts)-2].End()
}

// isStale reports whether the first of a backlog has lost its INST token: the wave has
// since finished a wait and, much later, issued again. Left pending, it would take the
// token of the next instruction, and that one the next, until the wave ends.
func isStale(backlog []record.Instruction) bool {
	const longestDelay = 32
	last := &backlog[len(backlog)-1]
	return backlog[1].Category == record.CategoryImmed && last.Category == record.CategoryNone && last.Time-backlog[0].Time > longestDelay
}

// inst takes an INST token for a running wave.
func (d *Decoder) inst(s *slot, word uint64, time int64) {
	insts := s.running.Insts
	if s.backlog > 2 && isStale(insts[len(insts)-s.backlog:]) {
		d.unpaired(s, time)
		s.abandonPending(s.backlog - 1)
	}
	index := len(insts) - s.backlog
	if uint(index) >= uint(len(insts)) {
		if instKinds[token.Gfx9InstKind.Of(word)].category != record.CategoryNone {
			d.unpaired(s, time)
		}
		return
	}
	inst := &insts[index]
	issued := inst.Time
	if overlaps(insts, issued) {
		d.phase++
	}
	var previousEnd int64
	if index > 0 {
		trim(&insts[index-1], issued)
		previousEnd = insts[index-1].End()
	}
	s.backlog--
	if s.backlog > 0 {
		s.skipSettled()
	}

	number := token.Gfx9InstKind.Of(word)
	kind := &instKinds[number]
	if kind.category == record.CategoryNone {
		s.delete(index, number, time)
		return
	}
	allowance := int64(kind.allowance[(d.phase+token.Gfx9InstSIMD.Of(word))&3])
	end := max(issued, time-allowance) + 4
	start := max(inst.Stall, previousEnd)
	if inst.Stall == never {
		start = issued
	}
	inst.Time, inst.Stall, inst.Duration = start, max(0, issued-start), max(4, end-start)
	inst.Code, inst.Category = record.CodeID(number), kind.category
	switch number {
	case kindPCWrite:
		s.wave.OpenAnchor(index + 1)
	case kindTrap:
		s.become(away)
	}
}

// delete removes the pending instruction at index, whose kind is not reported.
func (s *slot) delete(index int, kind uint64, time int64) {
	w := s.wave
	deleted := w.Insts[index]
	w.Delete(index)

	// Its refusal passes to the next instruction, unless that has a later one.
	nextRefusal := &s.refused
	if s.backlog > 0 {
		nextRefusal = &w.Insts[len(w.Insts)-s.backlog].Stall
	}
	if *nextRefusal == never {
		*nextRefusal, s.refusedBefore = deleted.Stall, never
	}

	if kind == kindMessage {
		s.message = deleted.Time
		w.NoteMessage(index, deleted.Time)
	} else if n := kind - kindFirstReplay; n < uint64(len(replayOf)) {
		stretchReplayed(w.Insts[:index], replayOf[n], time+4)
	}
}

// stretchReplayed makes the latest instruction of a kind last until its replay.
func stretchReplayed(before []record.Instruction, kind record.CodeID, end int64) {
	for i := len(before) - 1; i >= max(0, len(before)-replayReach); i-- {
		inst := &before[i]
		if inst.Code&^replayed != kind || inst.Category != instKinds[kind].category {
			continue
		}
		if late := end - inst.End(); late > 0 && inst.Code&replayed == 0 && i != len(before)-1 {
			inst.Duration += late
			inst.Stall += late
		}
		inst.Code |= replayed
		return
	}
}
