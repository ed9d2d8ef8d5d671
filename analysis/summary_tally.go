package analysis

import (
	"github.com/attkit/attkit/internal/assembly"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// A tally is the little that the summary, which has to be fast, sums for each
// static instruction. Its cycles are idle and the instruction's own time.
type tally struct{ hits, stall, idle, cycles int64 }

// tallyInstructions takes some of a wave's instructions. reach is the latest end of
// those before, and is returned for those after.
func tallyInstructions(byCode *wavetime.CodeTable[tally], insts []record.Instruction, reach int64) int64 {
	for len(insts) > 0 {
		var done int
		if assembly.Enabled {
			done, reach = tallyFours(byCode.Values, byCode.First, insts, reach)
			insts = insts[done:]
		}
		done, reach = tallyEach(byCode.Values, byCode.First, insts, reach)
		if insts = insts[done:]; len(insts) > 0 {
			reach, insts = byCode.At(insts[0].Code).add(&insts[0], reach), insts[1:]
		}
	}
	return reach
}

// tallyEach stops at an instruction that is out of the table's range. Inlined, it
// would run out of registers.
//
//go:noinline
func tallyEach(byCode []tally, first record.CodeID, insts []record.Instruction, reach int64) (done int, after int64) {
	for i := range insts {
		at := uint(insts[i].Code - first)
		if at >= uint(len(byCode)) {
			return i, reach
		}
		reach = byCode[at].add(&insts[i], reach)
	}
	return len(insts), reach
}

func (t *tally) add(inst *record.Instruction, reach int64) int64 {
	start, stall := inst.Time-reach, inst.Stall
	cycles := max(0, start+inst.Duration)
	t.hits++
	t.stall += stall
	t.idle += max(0, start)
	t.cycles += cycles
	return reach + cycles
}

// A stateTally sums timelines by state. States alternate, so with one row of sums
// every other addition would wait for the one before.
type stateTally [4][8]int64

//go:noinline
func (t *stateTally) add(segments []record.Segment) {
	for ; len(segments) > 4; segments = segments[4:] {
		t[0][segments[0].State&7] += segments[0].Duration
		t[1][segments[1].State&7] += segments[1].Duration
		t[2][segments[2].State&7] += segments[2].Duration
		t[3][segments[3].State&7] += segments[3].Duration
	}
	for i, segment := range segments {
		t[i][segment.State&7] += segment.Duration
	}
}

func (t *stateTally) of(state record.State) int64 {
	return t[0][state] + t[1][state] + t[2][state] + t[3][state]
}
