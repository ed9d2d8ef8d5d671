package gfx9

import (
	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/token"
)

// A filler is a MISC token with a delta and nothing else.
const (
	notFiller = 0xF00F
	everyWord = 0x0001_0001_0001_0001
)

// common is the portable hot loop. It takes filler, ISSUE and INST tokens, which are
// nearly all of a busy stream, and returns the offset of any other.
func (d *Decoder) common(w *core.Window, pos, limit int) int {
	time := d.clock.Now
	for pos < limit {
		word := w.Word(uint16(pos))
		switch {
		case word&15 == token.Gfx9Issue:
			time += delta(word)
			d.issue(word, time)
			pos += 4
		case word&15 == token.Gfx9Inst && d.slots[word>>token.Gfx9InstSlot.Low()&63].running != nil:
			time += delta(word)
			d.inst(&d.slots[word>>token.Gfx9InstSlot.Low()&63], word, time)
			pos += 2
		case word&(notFiller*everyWord) == 0:
			time += int64(word>>token.Gfx9MiscDelta.Low()*everyWord>>48) * token.Gfx9DeltaUnit
			pos += 8
		case word&notFiller == 0:
			time += int64(token.Gfx9MiscDelta.Of(word)) * token.Gfx9DeltaUnit
			pos += 2
		default:
			limit = pos
		}
	}
	d.clock.Now = time
	return pos
}
