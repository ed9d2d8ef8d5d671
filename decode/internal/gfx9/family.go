package gfx9

import (
	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/decode/internal/stitch"
	"github.com/attkit/attkit/internal/token"
)

// Family implements [core.Family] for [token.Gfx9].
type Family struct{}

// NewDecoder implements [core.Family].
func (Family) NewDecoder(c *core.Core, _ *token.Format, header uint64) core.Decoder {
	c.Batch.Info.TracedCU = uint8(token.Gfx9HeaderCU.Of(header))
	c.Batch.Info.TracedSIMDs = uint8(token.Gfx9HeaderSIMDs.Of(header))
	c.Walker.Quirks = stitch.Quirks{DropsMessages: true, SwapsPairs: true, HidesScaleLoads: true}
	d := core.DecoderStorage[Decoder](c)
	*d = Decoder{Core: c, header: header, phase: 3, hasOlderWaves: c.Framing == token.CutOut}
	return d
}

// NewLister implements [core.Family].
func (Family) NewLister(format *token.Format) core.Lister { return &lister{format: format} }

type lister struct {
	format *token.Format
	clock  clock
}

func (l *lister) List(w *core.Window, emit core.Emit) (used int, ok bool) {
	pos := 0
	if w.Offset == 0 {
		if !emit(&token.Gfx9Header, w.Word(0), 0, token.Gfx9Header.Bits, 0) {
			return 0, false
		}
		pos = token.HeaderSize
	}
	for pos < w.Limit() {
		word := w.Word(uint16(pos))
		spec := l.format.ByFirstByte[uint8(word)]
		if pos+spec.Bits/8 > w.Len {
			break
		}
		if !emit(spec, word, 8*pos, spec.Bits, l.clock.Advance(w, pos, word)) {
			return pos, false
		}
		pos += spec.Bits / 8
	}
	return pos, true
}
