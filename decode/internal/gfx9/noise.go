package gfx9

import (
	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/token"
)

// Random bytes have a bad token every 30 bytes or so.
var noise = core.NoiseTest{BytesPerBad: 128, Reach: 512}

// badSlot reports whether a token names a wave slot that does not exist.
func badSlot(word uint64) bool {
	switch word & 15 {
	case token.Gfx9Start, token.Gfx9Alloc, token.Gfx9End, token.Gfx9Data:
		return token.Gfx9Slot.Of(word) >= token.Gfx9Slots
	case token.Gfx9Inst, token.Gfx9NewPC:
		return token.Gfx9InstSlot.Of(word) >= token.Gfx9Slots
	}
	return false
}

// sample looks at the tokens from pos on. Almost any bytes parse as tokens, so
// besides bad slots it counts what is legal but never recorded in numbers:
// stamps with no reset, register 0, and waves with no lanes.
func sample(w *core.Window, pos int) core.Sample {
	s := core.Sample{Bytes: min(w.Len-pos, core.Lookahead-8)}
	stampDue := true // its reset may lie before pos
	for n := 0; n < s.Bytes; {
		word := w.Word(uint16(pos + n))
		bad := badSlot(word)
		switch word & 15 {
		case token.Gfx9Misc:
			stampDue = stampDue || isReset(word)
		case token.Gfx9Stamp:
			bad, stampDue = !stampDue, false
		case token.Gfx9Reg:
			bad = !token.Gfx9RegNumber.In(word)
		case token.Gfx9Start:
			bad = bad || !token.Gfx9StartCount.In(word)
		}
		if bad {
			s.Bad++
			if s.Bad == 1 {
				s.FirstBad = n
			}
		}
		n += sizeOf(word)
	}
	return s
}
