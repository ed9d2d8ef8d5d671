package gfx9

import (
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// partialFlush is what a compute partial flush writes to the NOWHERE register.
const partialFlush = 7

func queueOf(word uint64) record.Queue {
	return record.Queue{Engine: uint8(token.Gfx9NotEngine.Of(^word)), Pipe: uint8(token.Gfx9Pipe.Of(word))}
}

func (d *Decoder) computeRegister(word uint64, time int64) {
	value := uint32(token.Gfx9Value.Of(word))
	switch number := token.Gfx9CSRegister.Of(word); number {
	case token.RegInitiator:
		d.Initiate(time, queueOf(word), value)
	case token.RegNowhere:
		if value == partialFlush {
			d.Event(time, record.EventComputeFlush)
		}
	default:
		d.WriteRegister(queueOf(word), number, value)
	}
}

func (d *Decoder) register(word uint64, time int64) {
	if !token.Gfx9RegWrite.In(word) {
		return
	}
	value := uint32(token.Gfx9RegValue.Of(word))
	switch token.Gfx9RegNumber.Of(word) {
	case token.RegUserdata:
		before := d.Batch.Info.CounterInterval
		d.Userdata(queueOf(word), value)
		if before == 0 && d.Batch.Info.CounterInterval != 0 {
			d.fillEarlyCounterGaps()
		}
	case token.RegUserdataRT:
		if !d.Markers.Active() {
			return
		}
		if ticks, whole := d.realtime.take(value); whole {
			d.Batch.Realtime = append(d.Batch.Realtime, record.Realtime{Time: time, Ticks: ticks})
		}
	}
}

// realtime assembles a sample from four words: a header, the low half, the high
// half, and the low half read again.
type realtime struct {
	words [4]uint32
	count int
}

func (r *realtime) take(word uint32) (ticks uint64, whole bool) {
	if r.count == 0 && word != token.OpcodeRealtime {
		return 0, false
	}
	r.words[r.count] = word
	r.count = (r.count + 1) % len(r.words)
	if r.count != 0 {
		return 0, false
	}
	high, fresh := uint64(r.words[2]), r.words[3]
	if fresh < r.words[1] {
		high++
	}
	return high<<32 | uint64(fresh), true
}
