// Package gfx9 decodes the token stream of Instinct GPUs (MI200 to MI350).
// docs/stream-gfx9.md describes the format and the rules applied here.
package gfx9

import (
	"slices"

	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// A Decoder turns gfx9 tokens into records.
type Decoder struct {
	*core.Core
	header uint64
	// slots are those of the target CU, indexed by SIMD<<4 | slot.
	slots [64]slot
	// phase estimates where the SIMDs are in their 4-cycle issue rotation. All
	// waves share it, so they cannot be decoded apart.
	phase uint64
	clock clock

	// resident has, for every wave slot of the engine, its kernel plus 1.
	resident [1 << 10]record.KernelID
	// saving is set for a slot whose wave is being saved.
	saving [1 << 10]bool
	// hasOlderWaves is set once waves without a START are to be expected.
	hasOlderWaves bool
	counters      counters
	realtime      realtime
}

// sizes holds the length of each type of token, in 2-byte units, a nibble each.
var sizes = func() (packed uint64) {
	for first, spec := range token.Gfx9().ByFirstByte[:16] {
		packed |= uint64(spec.Bits/16) << (4 * first)
	}
	return packed
}()

func sizeOf(word uint64) int { return int(sizes>>(word&15*4)&15) * 2 }

// Decode implements [core.Decoder].
func (d *Decoder) Decode(w *core.Window) int {
	pos := 0
	if w.Offset == 0 {
		pos = token.HeaderSize
		d.Faults.CheckOpening(token.HeaderSize, noise, sample(w, pos))
	}
	if w.AfterGap {
		d.forgetPending()
	}
	limit := w.Limit()
	hotLimit := limit - core.Overrun
	for pos < limit && !d.Faults.Abandoned {
		if !core.TokenByToken {
			pos = d.staged(w, pos, hotLimit)
		}
		word := w.Word(uint16(pos))
		if pos >= limit || pos+sizeOf(word) > w.Len || d.Faults.Abandoned {
			break
		}
		d.token(w, pos, word, d.advance(w, pos, word))
		pos += sizeOf(word)
	}
	d.Batch.Time = d.clock.Now
	d.holdBack()
	return pos
}

// advance is [clock.Advance], except that it undoes a step of half a minute or more
// while a traced wave runs.
func (d *Decoder) advance(w *core.Window, pos int, word uint64) int64 {
	const longestBusyStep = 1 << 36
	before := d.clock
	running := func(s slot) bool { return s.running != nil }
	if d.clock.Advance(w, pos, word)-before.Now >= longestBusyStep && slices.ContainsFunc(d.slots[:], running) {
		d.clock = before
		d.ImpossibleStep(d.clock.Now)
	}
	if d.clock.hasOrigin && !before.hasOrigin && d.Framing == token.CutOut && d.anyResident() {
		d.Faults.Add(record.Warning, record.ClockRestart,
			"a cut-out does not say how long its first long silence lasted, so the waves running at cycle %d seem shorter than they were; "+
				"trace without --att-no-intercept to time them", d.clock.Now)
	}
	return d.clock.Now
}

func (d *Decoder) anyResident() bool {
	return slices.ContainsFunc(d.resident[:], func(kernel record.KernelID) bool { return kernel != 0 })
}

func delta(word uint64) int64 { return int64(token.Gfx9Delta.Of(word)) * token.Gfx9DeltaUnit }

// token takes any token.
func (d *Decoder) token(w *core.Window, pos int, word uint64, time int64) {
	if badSlot(word) {
		d.BadToken(w.Offset+int64(pos), time, noise, func() core.Sample { return sample(w, pos) })
		return
	}
	switch word & 15 {
	case token.Gfx9Misc:
		d.misc(word, time)
	case token.Gfx9Stamp:
		// The header reads as a stamp. It is sent again when the trace is started again.
		if word == d.header && d.Framing == token.JoinedBuffers {
			d.Pause(time, d.anyResident())
			d.forgetPending()
		}
	case token.Gfx9Issue:
		d.issue(word, time)
	case token.Gfx9Inst:
		d.instOfAnyWave(word, time)
	case token.Gfx9NewPC:
		if wave := d.slots[word>>token.Gfx9InstSlot.Low()&63].running; wave != nil {
			wave.FillAnchor(d.Translate(token.Gfx9Wide.Of(word) * 4))
		}
	case token.Gfx9Start:
		d.start(word, time)
	case token.Gfx9End:
		d.end(word, time)
	case token.Gfx9Reg:
		d.register(word, time)
	case token.Gfx9RegCS, token.Gfx9RegCSPriv:
		d.computeRegister(word, time)
	case token.Gfx9Perf:
		d.perf(word, time)
	case token.Gfx9Data:
		d.Batch.ShaderData = append(d.Batch.ShaderData,
			record.ShaderData{Time: time, Value: uint32(token.Gfx9Value.Of(word)), Place: placeOf(word)})
	}
}

func (d *Decoder) misc(word uint64, time int64) {
	switch token.Gfx9MiscKind.Of(word) {
	case token.Gfx9MiscPacketsLost:
		d.Event(time, record.EventPacketsLost)
		d.forgetPending()
	case token.Gfx9MiscStallBegin:
		d.Event(time, record.EventTraceStallBegin)
	case token.Gfx9MiscStallEnd:
		d.Event(time, record.EventTraceStallEnd)
	case token.Gfx9MiscContextSave:
		d.Event(time, record.EventContextSave)
		for i := range d.slots {
			if s := &d.slots[i]; s.wave != nil {
				s.become(askedToSave)
			}
		}
	}
}

// isPossibleLength allows for the header of joined buffers, which is padded to a block.
func (d *Decoder) isPossibleLength(length int64) bool {
	surplus := length % token.BlockSize
	return surplus == token.HeaderSize || d.Framing == token.JoinedBuffers && surplus == 0 || d.Framing == token.CutOut
}

// Finish implements [core.Decoder].
func (d *Decoder) Finish(length int64) {
	for i := range d.slots {
		if s := &d.slots[i]; s.wave != nil {
			s.cut()
		}
	}
	for _, kernel := range d.resident {
		if kernel != 0 {
			d.Faults.Resident++
		}
	}
	d.closeCounters()
	d.Faults.Restarts = d.clock.restarts
	if !d.isPossibleLength(length) && !d.Faults.Abandoned {
		d.Faults.Add(record.Error, record.Damaged,
			"damaged or cut short: %d bytes are not a header and whole %d-byte blocks, so what was decoded may be false; "+
				"copy the file again, or record the trace again",
			length, token.BlockSize)
	}
}
