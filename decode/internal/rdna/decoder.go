// Package rdna decodes the token stream of Radeon GPUs (gfx10.3 to gfx12), and that
// of gfx1250, which grew out of it. docs/stream-rdna.md and docs/stream-gfx1250.md
// describe the formats and the rules applied here.
package rdna

import (
	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/assembly"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// A Decoder turns RDNA tokens into records.
type Decoder struct {
	*core.Core
	layout
	scanner scanner
	// window is the one being decoded.
	window *core.Window
	// readyTaken is the position in the window, in nibbles, up to which READY
	// tokens have been applied ahead of their turn.
	readyTaken int
	// ignoredFlags are those of a MISC token that give no record.
	ignoredFlags uint64
	// afterLoss is set from a reported loss until a token that gives no record.
	afterLoss bool

	// slots are those of the traced SIMD.
	slots [record.MaxSlotsPerSIMD]slot
	ops   [256]op
	// locations are indexed by [record.Place.Index].
	locations [record.NumPlaces]location
	// savedKernels has the kernel of each location's saved wave.
	savedKernels map[record.Place]record.KernelID
}

// Decode implements [core.Decoder].
func (d *Decoder) Decode(w *core.Window) int {
	s := &d.scanner
	d.beginWindow(w)
	limit := 2 * w.Limit()
	hotLimit := limit - 2*core.Overrun
	for s.Nibble < limit && !d.Faults.Abandoned {
		switch {
		case s.continued || d.afterLoss || core.TokenByToken:
		case assembly.Enabled:
			commonAssembly(d, hotLimit)
		default:
			d.common(hotLimit)
		}
		if spec, word, ok := d.next(w, limit); ok {
			d.token(spec, word, s.Now)
		}
	}
	return d.endWindow()
}

func (d *Decoder) beginWindow(w *core.Window) {
	d.window = w
	if w.Offset == 0 {
		d.Faults.CheckOpening(token.HeaderSize, noise, d.scanner.sample(w, 2*token.HeaderSize))
	}
}

// next returns the next token, unless it is bad or cut short.
func (d *Decoder) next(w *core.Window, limit int) (spec *token.Spec, word uint64, ok bool) {
	s := &d.scanner
	spec, word, at := s.Next(w, limit)
	if spec != nil && s.isBad(spec, word) {
		d.BadToken(w.Offset+int64(at/2), s.Now, noise, func() core.Sample { return s.sample(w, at) })
		return nil, 0, false
	}
	return spec, word, spec != nil
}

// endWindow returns the number of bytes used.
func (d *Decoder) endWindow() int {
	s := &d.scanner
	for i := range d.slots {
		d.slots[i].updateCut()
	}
	d.Batch.Time = s.Now
	done := s.Nibble / 2
	s.Nibble, d.readyTaken = s.Nibble-2*done, max(0, d.readyTaken-2*done)
	return done
}

// token takes any token. The scanner has moved past it.
func (d *Decoder) token(spec *token.Spec, word uint64, time int64) {
	switch spec.Kind {
	case token.VALU:
		d.slots[token.RDNASlot.Of(word)].issue(time, record.CategoryVALU, 1+int64(token.RDNAVALUWide.Of(word)))
	case token.Inst:
		d.inst(word, time)
	case token.Ready:
		if d.scanner.Nibble > d.readyTaken {
			d.ready(word, time)
		}
	case token.Immed:
		d.takeReadyAhead(d.scanner.Nibble, time)
		d.slots[token.RDNASlot.Of(word)].immediate(time)
	case token.ImmedMask:
		d.takeReadyAhead(d.scanner.Nibble, time)
		d.immediates(token.RDNASlotMask.Of(word), time)
	case token.Reg:
		d.register(word)
	case token.Misc:
		d.misc(token.RDNAMiscFlags.Of(word), time)
	case token.Stamp:
		d.stamp(word, time)
	case token.ALUExec, token.MemExec, token.Alloc, token.EventSync, token.Util, token.Lanes1, token.Lanes3:
		d.afterLoss = false
	case token.Nop, token.Time:
	default:
		d.uncommon(spec, word, time)
	}
}

// Finish implements [core.Decoder].
func (d *Decoder) Finish(length int64) {
	for i := range d.slots {
		d.slots[i].vacate()
	}
	for _, l := range d.locations {
		if l != 0 {
			d.Faults.Resident++
		}
	}
	// RDNA streams may stop in the middle of a token, so only the length tells.
	if length%token.BlockSize != 0 && d.Framing != token.CutOut && !d.Faults.Abandoned {
		d.Faults.Add(record.Warning, record.CutOff,
			"%d bytes are not whole %d-byte blocks, so the file may be cut short; if it was copied, copy it again", length, token.BlockSize)
	}
}
