package rdna

import (
	"math/bits"

	"github.com/attkit/attkit/record"
)

// On gfx1250 a memory instruction that faults is issued again. Its first attempt, and
// the waits after it, are then taken back.

// maxReplayedWaits is how many waits in a row a replay can take back.
const maxReplayedWaits = 256

// trailingWaits counts the IMMED instructions at the end of a list, up to the limit.
func trailingWaits(insts []record.Instruction) int {
	n := 0
	for n < min(len(insts), maxReplayedWaits) && insts[len(insts)-1-n].Category == record.CategoryImmed {
		n++
	}
	return n
}

// holdForReplay keeps what a replay could take back out of the batch.
func (s *slot) holdForReplay() {
	if w := s.wave; w != nil {
		w.Hold = 2*maxIssuesPerCycle + trailingWaits(w.Insts)
	}
}

func (s *slot) replay() {
	w := s.running
	for range trailingWaits(w.Insts) {
		w.Delete(len(w.Insts) - 1)
	}
	if last := w.Last(); last != nil {
		back := max(w.Record.Begin, last.Time-1)
		if c := last.Category; c == record.CategoryVMEM || c == record.CategoryLDS || c == record.CategorySMEM {
			w.Delete(len(w.Insts) - 1)
		}
		// The second attempt cannot have begun before an instruction that stays.
		if last = w.Last(); last != nil {
			back = max(back, last.Time+last.Stall)
		}
		w.Rewind(back)
	}
	w.Enter(record.StateStall, w.Mark)
}

// ready takes a READY token, which must not restart the stall of a replay.
func (d *gfx1250) ready(mask uint64, time int64) {
	for ; mask != 0; mask &= mask - 1 {
		slot := uint64(bits.TrailingZeros64(mask))
		if w := d.slots[slot].wave; w != nil {
			if p := d.pendingOf(slot, w); !p.replaying && time >= p.deafUntil {
				w.Enter(record.StateStall, time)
			}
		}
	}
}
