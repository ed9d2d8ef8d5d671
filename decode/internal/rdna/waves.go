package rdna

import (
	"math/bits"
	"slices"

	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/record"
)

// cutMargin is how long after its last instruction a wave with no END is taken to end.
const cutMargin = 4

// A slot is a wave slot of the traced SIMD.
type slot struct {
	wave *core.Wave
	// running is wave unless that is suspended in a trap or context switch.
	running *core.Wave
	// ended is the slot's last wave while it waits for a NEW_PC that trails its END.
	ended *core.Wave
	// cutAt is the end time that the wave gets if the stream gives it none.
	cutAt int64
}

func (s *slot) open(w *core.Wave) {
	s.vacate()
	s.wave, s.running, s.cutAt = w, w, w.Record.Begin
	w.Hold = 2 * maxIssuesPerCycle
}

// updateCut brings cutAt up to date with the latest VALU instructions, since the hot
// loop adds them without raising it.
func (s *slot) updateCut() {
	const longestVALU = 2
	if s.wave == nil {
		return
	}
	for _, inst := range slices.Backward(s.wave.Insts) {
		if inst.Time+inst.Stall+longestVALU+cutMargin <= s.cutAt {
			break
		}
		s.cutAt = max(s.cutAt, inst.End()+cutMargin)
	}
}

// vacate lets go of the slot's waves, cutting one that has not ended.
func (s *slot) vacate() {
	if s.wave != nil {
		s.updateCut()
		s.wave.Close(s.cutAt, false)
	}
	if s.ended != nil {
		s.ended.Lingering = false
	}
	*s = slot{}
}

// finish ends a wave at its END. The time since its last instruction stands for
// s_endpgm, which has no token.
func (s *slot) finish(time int64) {
	w := s.wave
	if last := w.Last(); s.running != nil && last != nil && last.End() < time {
		w.Add(last.End(), 0, time-last.End(), record.CategoryMessage)
	}
	w.Enter(record.StateIdle, time)
	w.Close(time, true)
	*s = slot{}
	if w.AwaitsAddress() {
		s.ended, w.Lingering = w, true
	}
}

func (s *slot) newPC(address record.Address) {
	switch {
	case s.running != nil:
		s.running.FillAnchor(address)
	case s.ended != nil:
		s.ended.FillAnchor(address)
		if !s.ended.AwaitsAddress() {
			s.vacate()
		}
	}
}

// issue takes an instruction that issued at the given time.
func (s *slot) issue(time int64, category record.Category, cycles int64) {
	w := s.running
	if w == nil {
		return
	}
	start := time
	if w.State != record.StateExec {
		if w.State == record.StateStall {
			start = min(w.Mark, time)
		}
		w.Enter(record.StateExec, time)
	}
	w.Mark, s.cutAt = max(w.Mark, time), max(s.cutAt, time+cycles+cutMargin)
	w.Add(start, time-start, time-start+cycles, category)
}

// immediate takes the end of a wait, which began when the instruction before ended.
func (s *slot) immediate(time int64) {
	w := s.running
	if w == nil {
		return
	}
	start := time
	if last := w.Last(); last != nil {
		start = min(last.End(), time)
	}
	w.Add(start, time-start, time-start+1, record.CategoryImmed)
	w.Mark = max(w.Mark, start)
	w.AddSegment(record.StateWait, time+1-w.Mark, max(w.Mark, time+1))
	w.State = record.StateExec
	s.cutAt = max(s.cutAt, time+1+cutMargin)
}

func (d *Decoder) immediates(mask uint64, time int64) {
	for ; mask != 0; mask &= mask - 1 {
		d.slots[bits.TrailingZeros64(mask)&31].immediate(time)
	}
}

func (d *Decoder) inst(word uint64, time int64) {
	op, s := &d.ops[uint8(d.instOp.Of(word))], &d.slots[d.instSlot.Of(word)&31]
	if op.effect >= waits {
		d.takeReadyAhead(d.scanner.Nibble, time)
	}
	d.apply(s, op, int64(op.cycles)<<(d.instWide.Of(word)&1), time)
}

// apply takes an INST token's op. An instruction that it issues takes the given cycles.
func (d *Decoder) apply(s *slot, op *op, cycles, time int64) {
	switch op.effect {
	case issues, jumps:
		s.issue(time, op.category, cycles)
		if op.effect == jumps && s.running != nil {
			s.running.OpenAnchor(len(s.running.Insts))
		}
	case waits:
		s.immediate(time)
	case otherSIMD:
		d.addOtherSIMD(op, time)
	case traps:
		if s.wave != nil {
			s.trap(time)
		}
	case returns:
		if s.wave != nil {
			s.running = s.wave
			s.stretch(time)
			s.wave.OpenAnchor(len(s.wave.Insts))
		}
	default:
		if s.running != nil {
			s.cutAt = max(s.cutAt, time)
		}
	}
}

func (d *Decoder) addOtherSIMD(op *op, time int64) {
	b, n := &d.Batch, len(d.Batch.OtherSIMD)
	b.OtherSIMD = append(b.OtherSIMD, record.OtherSIMD{})
	r := &b.OtherSIMD[n] // set in place, as in Track.Add
	r.Time, r.Duration, r.SA, r.CU, r.Category = time, int64(op.cycles), b.Info.TracedSA, b.Info.TracedCU, op.category
}

// trap suspends the slot's wave until it returns from the handler.
func (s *slot) trap(time int64) {
	s.running = nil
	s.wave.Add(time, 0, 1, record.CategoryContext)
	s.cutAt = max(s.cutAt, time+1+cutMargin)
}

// stretch makes the wave's trap or context switch last until the given time.
func (s *slot) stretch(time int64) {
	s.wave.StretchContext(time + 1)
	if last := s.wave.Last(); last != nil {
		s.cutAt = max(s.cutAt, last.End()+cutMargin)
	}
}
