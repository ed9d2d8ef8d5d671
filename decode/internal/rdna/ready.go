package rdna

import (
	"math/bits"

	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// On gfx10 and gfx11 a READY token is written one cycle late: it belongs before
// every token of the clock's current cycle, even those that precede it. An issue
// is simple to correct afterwards, so it is taken as it comes. Anything else that
// touches a wave first looks ahead for the cycle's READY tokens.

const (
	// maxIssuesPerCycle is how many of a wave's instructions a READY can reach back over.
	maxIssuesPerCycle = 8
	// readyReach is how far ahead, in nibbles, a cycle's READY tokens are sought.
	readyReach = 128
)

// ready takes a READY token that was written at the given time.
func (d *Decoder) ready(word uint64, time int64) {
	for mask := token.RDNASlotMask.Of(word); mask != 0; mask &= mask - 1 {
		switch w := d.slots[bits.TrailingZeros64(mask)&31].wave; {
		case w == nil:
		case !d.lateReady:
			w.Enter(record.StateStall, time)
		case w.Mark < time || !stallBeforeIssue(w, time):
			w.Enter(record.StateStall, time-1)
		}
	}
}

// stallBeforeIssue gives the wave's first instruction of a cycle a stall of one
// cycle. It returns false if the wave did not issue in that cycle.
func stallBeforeIssue(w *core.Wave, time int64) bool {
	issuedAt := func(i int) int64 { return w.Insts[i].Time + w.Insts[i].Stall }
	first := len(w.Insts)
	for first > max(0, len(w.Insts)-maxIssuesPerCycle) && issuedAt(first-1) == time {
		first--
	}
	if first == len(w.Insts) {
		return false
	}
	// A wait that ended in the cycle before has already filled that cycle.
	for i := first - 1; i >= max(0, first-maxIssuesPerCycle) && issuedAt(i) == time-1; i-- {
		if w.Insts[i].Category == record.CategoryImmed {
			return true
		}
	}
	inst := &w.Insts[first]
	inst.Time, inst.Stall, inst.Duration = time-1, 1, inst.Duration-inst.Stall+1
	w.Shorten(1)
	w.AddSegment(record.StateStall, 1, time)
	return true
}

// A shape lets a look ahead pass over a token without decoding it.
type shape struct {
	// newCycle has the bits of which any one moves the clock.
	newCycle uint16
	// passableBits is the length, or 0 for a token that must be looked at.
	passableBits uint16
}

func shapesOf(format *token.Format) (shapes [256]shape) {
	for first, spec := range format.ByFirstByte {
		shapes[first] = shape{uint16(spec.Delta.Mask()), uint16(spec.Bits)}
		switch spec.Kind {
		case token.Time:
			shapes[first].newCycle = token.RDNATimePrefix
		case token.Ready, token.Stamp:
			shapes[first].passableBits = 0
		}
	}
	return shapes
}

// takeReadyAhead applies the READY tokens that follow a position in the same cycle.
func (d *Decoder) takeReadyAhead(nibble int, time int64) {
	if !d.lateReady || nibble <= d.readyTaken {
		return
	}
	s := &d.scanner
	for limit := min(nibble+readyReach, 2*d.window.Len); nibble < limit; {
		word := load(d.window, nibble)
		spec := s.Format.ByFirstByte[uint8(word)]
		if uint16(word)&d.shapes[uint8(word)].newCycle != 0 ||
			spec.Kind == token.Stamp && s.stampMeaning(word) == longDelta && s.stamp.value.In(word) {
			break
		}
		nibble += int(uint(spec.Bits) / 4)
		if spec.Kind == token.Ready && nibble <= 2*d.window.Len {
			d.ready(word, time)
		}
	}
	d.readyTaken = nibble
}
