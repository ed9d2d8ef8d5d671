package rdna

import (
	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// common is the hot loop. It takes the frequent tokens, as token would, and stops
// at any other. Its lengths are constants: the processor can then go on to the
// next token by predicting this one's kind, without waiting for a table.
func (d *Decoder) common(limit int) {
	w, s := d.window, &d.scanner
	bit, end, time := 4*s.Nibble, 4*limit, s.Now
	word := w.Word(uint16(bit>>3)) >> (bit & 7)
plain:
	for bit < end {
		first := uint8(word)
		time += d.deltas[first]
		switch {
		case word&7 == token.RDNAVALUPrefix:
			if wave := d.slots[token.RDNASlot.Of(word)].running; runsOn(wave, time) {
				addUnstalled(wave, time, record.CategoryVALU, int64(d.openings[first].length))
			} else {
				d.slots[token.RDNASlot.Of(word)].issue(time, record.CategoryVALU, int64(d.openings[first].length))
			}
			bit, word = bit+12, word>>12
		case word&7 == token.RDNAInstPrefix:
			fields := word & (1<<20 - 1) >> (d.instSlot.low & 63) // the slot, then the op
			slot, op := &d.slots[fields&31], &d.ops[uint8(fields>>5)]
			cycles := int64(op.cycles) * int64(d.openings[first].length)
			switch {
			case op.effect == otherSIMD:
				d.addOtherSIMD(op, time)
			case op.effect != issues:
				time -= d.deltas[first]
				break plain
			case runsOn(slot.running, time):
				addUnstalled(slot.running, time, op.category, cycles)
				slot.cutAt = max(slot.cutAt, time+cycles+cutMargin)
			default:
				slot.issue(time, op.category, cycles)
			}
			bit, word = bit+20, word>>20
		case d.openings[first].route == toTrailer:
			bit, word = bit+8, word>>8
		case word&31 == token.RDNAReadyPrefix:
			if (bit+24)>>2 > d.readyTaken {
				d.ready(word, time)
			}
			bit, word = bit+24, word>>24
		case word&15 == token.RDNAImmedPrefix:
			if d.lateReady {
				d.takeReadyAhead((bit+12)>>2, time)
			}
			d.slots[token.RDNASlot.Of(word)].immediate(time)
			bit, word = bit+12, word>>12
		case word&15 == token.RDNARegPrefix:
			d.register(load(w, bit>>2))
			bit += 64 // the word does not reach its trailer, and shows none
		case word&127 == token.RDNAMiscPrefix && token.RDNAMiscFlags.Of(word)&^d.ignoredFlags == 0:
			time += int64(token.RDNAMiscDelta.Of(word))
			bit, word = bit+24, word>>24
		case word&15 != 0 || uint16(word) == 0: // the scanner is quicker on long padding
			break plain
		}
		skipped := int(trailers[word&0xFFF].bits)
		time += int64(trailers[word&0xFFF].delta)
		word = w.Word(uint16(bit>>3)) >> ((bit&7 + skipped) & 63)
		bit += skipped
	}
	s.Nibble, s.Now = bit>>2, time
}

// runsOn reports whether a wave is executing, and has room for an instruction at a time.
func runsOn(w *core.Wave, time int64) bool {
	return w != nil && w.State == record.StateExec && w.Mark <= time && len(w.Insts) < cap(w.Insts)
}

// addUnstalled is slot.issue for a wave that runs on, except that it leaves the cut time.
func addUnstalled(w *core.Wave, time int64, category record.Category, cycles int64) {
	n := len(w.Insts)
	w.Insts = w.Insts[:n+1]
	inst := &w.Insts[n]
	inst.Time, inst.Stall, inst.Duration, inst.Category = time, 0, cycles, category
	w.Mark = time
}
