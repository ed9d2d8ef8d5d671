package rdna

import (
	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/decode/internal/stitch"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// Gfx1250Family implements [core.Family] for [token.Gfx1250].
type Gfx1250Family struct{ Family }

// NewDecoder implements [core.Family].
func (Gfx1250Family) NewDecoder(c *core.Core, format *token.Format, header uint64) core.Decoder {
	d := Family{}.NewDecoder(c, format, header).(*Decoder)
	c.Walker.Quirks = stitch.Quirks{SkipsAsImmed: true}
	return &gfx1250{Decoder: d}
}

// A gfx1250 takes the tokens that differ from gfx12's, and leaves the rest to a Decoder.
type gfx1250 struct {
	*Decoder
	recent token.Recent
	// pending has what each slot's next INST token inherits.
	pending [record.MaxSlotsPerSIMD]pending
}

type pending struct {
	// wave is the ID of the wave that the rest is about.
	wave int
	// scaled is set after a scale load, which takes the cycle before its matrix instruction.
	scaled bool
	// replaying is set from a replay until an instruction issues with a stall. READY is
	// ignored until then, and up to deafUntil, which is the cycle after.
	replaying bool
	deafUntil int64
}

func (d *gfx1250) pendingOf(slot uint64, w *core.Wave) *pending {
	p := &d.pending[slot]
	if p.wave != w.Record.ID {
		*p = pending{wave: w.Record.ID}
	}
	return p
}

// Decode implements [core.Decoder].
func (d *gfx1250) Decode(w *core.Window) int {
	s := &d.scanner
	d.beginWindow(w)
	for limit := 2 * w.Limit(); s.Nibble < limit && !d.Faults.Abandoned; {
		if spec, word, ok := d.next(w, limit); ok {
			d.token(spec, word, s.Now)
		}
	}
	for i := range d.slots {
		d.slots[i].holdForReplay()
	}
	return d.endWindow()
}

func (d *gfx1250) token(spec *token.Spec, word uint64, time int64) {
	switch spec.Kind {
	case token.VALU:
		if place, _ := token.Gfx1250VALU(token.Gfx1250VALUCode.Of(word)); place < d.recent.Len {
			slot := d.recent.Slots[place]
			d.recent.Touch(slot)
			d.slots[slot].issue(time, record.CategoryVALU, 1)
		}
	case token.Inst:
		d.inst(word, time)
	case token.Immed:
		d.slots[token.Gfx1250ImmedSlot.Of(word)].immediate(time)
	case token.Ready:
		d.ready(token.RDNASlotMask.Of(word), time)
	case token.Misc:
		// gfx12 has these flags in the same order, but leaves out a bit after the second.
		flags := token.Gfx1250MiscFlags.Of(word)
		d.misc(flags&3|flags>>2<<3, time)
	case token.Header:
		d.header(spec, word)
		d.ops = gfx1250Ops(spec.Field("fast_transcendentals").In(word))
	case token.LDSConfig:
		d.afterLoss = false
	case token.TimeMedium:
	default:
		d.Decoder.token(spec, word, time)
	}
}

func (d *gfx1250) inst(word uint64, time int64) {
	slot, number := token.Gfx1250InstSlot.Of(word), token.Gfx1250InstOp.Of(word)
	if token.JoinsRecent(number) {
		d.recent.Touch(uint8(slot))
	}
	s := &d.slots[slot]
	var o op
	if number < uint64(len(d.ops)) {
		o = d.ops[number]
	}
	if w := s.running; w != nil && o.effect != otherSIMD {
		p := d.pendingOf(slot, w)
		scaled := p.scaled
		p.scaled = number == opScaleLoad
		switch {
		case number == opReplay:
			s.replay()
			p.replaying = true
		case o.effect == issues || o.effect == jumps:
			if p.replaying && w.State == record.StateStall && w.Mark < time {
				p.replaying, p.deafUntil = false, time+1
			}
			if scaled && time > w.Record.Begin {
				time, o.cycles = time-1, o.cycles+1
			}
		}
	}
	d.apply(s, &o, int64(o.cycles), time)
}
