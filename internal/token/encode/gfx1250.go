package encode

import (
	"slices"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/token"
)

// NewGfx1250 is [New] for gfx1250.
func NewGfx1250() *Stream { return &Stream{format: token.Gfx1250()} }

func (s *Stream) gfx1250() bool { return s.format.Wire == gpu.WireGfx1250 }

func (s *Stream) version() uint64 {
	if s.gfx1250() {
		return 5
	}
	return uint64(s.format.Generation - 8)
}

// gfx1250VALUOp is a vector instruction of one cycle.
const gfx1250VALUOp = 10

// putGfx1250 writes an INST as a VALU token where one can say the same, and reports
// whether it did.
func (w *writer) putGfx1250(t *timedToken) bool {
	op, slot := token.Gfx1250InstOp.Of(t.word), uint8(token.Gfx1250InstSlot.Of(t.word))
	if t.spec.Kind != token.Inst || !token.JoinsRecent(op) {
		return false
	}
	at := slices.Index(w.recent.Slots[:w.recent.Len], slot)
	w.recent.Touch(slot)
	for code := range token.Gfx1250VALUCode.Max() + 1 {
		if place, delta := token.Gfx1250VALU(code); op == gfx1250VALUOp && place == at && delta == t.time-w.now {
			w.putKind(token.VALU, 0, Fields{"code": code})
			w.now = t.time
			return true
		}
	}
	return false
}
