package rdna

import (
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// common is the hot loop. It takes the frequent tokens, as token would, and stops
// at any other. Its lengths and fields are constants: the processor can then go
// on to the next token by predicting this one's kind, without waiting for a table.
func (d *Decoder) common(limit int) {
	w, s := d.window, &d.scanner
	nibble, time := uint(s.Nibble), s.Now
	for int(nibble) < limit {
		word := w.Word(uint16(nibble / 2))
		if nibble&1 != 0 {
			word >>= 4
		}
		switch {
		case word&7 == token.RDNAVALUPrefix:
			time += int64(token.RDNAVALUDelta.Of(word))
			slot, cycles := &d.slots[token.RDNASlot.Of(word)], 1+int64(token.RDNAVALUWide.Of(word))
			if w := slot.running; w != nil && w.State == record.StateExec && w.Mark <= time && len(w.Insts) < cap(w.Insts) {
				n := len(w.Insts)
				w.Insts = w.Insts[:n+1]
				inst := &w.Insts[n]
				inst.Time, inst.Stall, inst.Duration, inst.Category = time, 0, cycles, record.CategoryVALU
				w.Mark = time
			} else {
				slot.issue(time, record.CategoryVALU, cycles)
			}
			nibble, word = nibble+3, word>>12
		case word&7 == token.RDNAInstPrefix:
			op := &d.ops[uint8(d.instOp.Of(word))]
			if op.effect != issues {
				s.Nibble, s.Now = int(nibble), time
				return
			}
			time += int64(d.instDelta.Of(word))
			d.slots[d.instSlot.Of(word)&31].issue(time, op.category, int64(op.cycles)<<(d.instWide.Of(word)&1))
			nibble, word = nibble+5, word>>20
		case word&token.RDNAExecPrefix == token.RDNAExecPrefix:
		case word&31 == token.RDNAReadyPrefix:
			time += int64(token.RDNAMaskDelta.Of(word))
			nibble += 6
			if int(nibble) > d.readyTaken {
				d.ready(word, time)
			}
			word >>= 24
		case word&15 == token.RDNAImmedPrefix:
			time += int64(token.RDNAShortDelta.Of(word))
			nibble += 3
			d.takeReadyAhead(int(nibble), time)
			d.slots[token.RDNASlot.Of(word)].immediate(time)
			word >>= 12
		case word&15 == token.RDNATimePrefix:
			time += int64(token.RDNATimeDelta.Of(word)) + token.RDNATimeBias
			nibble, word = nibble+2, word>>8
		case word&15 == token.RDNARegPrefix:
			time += int64(token.RDNAShortDelta.Of(word))
			d.register(load(w, int(nibble)))
			nibble += 16
			continue
		case word&127 == token.RDNAMiscPrefix && token.RDNAMiscFlags.Of(word)&^d.ignoredFlags == 0:
			time += int64(token.RDNAMiscDelta.Of(word))
			nibble, word = nibble+6, word>>24
		case word&15 != 0 || uint8(word) == 0:
			s.Nibble, s.Now = int(nibble), time
			return
		}
		// The word still holds what usually follows: padding, and an EXEC token.
		if word&15 == 0 {
			nibble, word = nibble+1, word>>4
		}
		if word&token.RDNAExecPrefix == token.RDNAExecPrefix {
			time += int64(token.RDNAExecDelta.Of(word))
			nibble += 2
		}
	}
	s.Nibble, s.Now = int(nibble), time
}
