package rdna

import (
	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/decode/internal/stitch"
	"github.com/attkit/attkit/internal/token"
)

// Family implements [core.Family] for [token.Gfx10], [token.Gfx11] and [token.Gfx12].
type Family struct{}

// NewDecoder implements [core.Family]. The header is a token like any other.
func (Family) NewDecoder(c *core.Core, format *token.Format, _ uint64) core.Decoder {
	c.Walker.Quirks = stitch.Quirks{SkipsAsImmed: true, MayDropBarriers: format.Spec(token.Header).Field("silent_barriers") != 0}
	d := core.DecoderStorage[Decoder](c)
	*d = Decoder{Core: c, layout: *layoutOf(format), scanner: newScanner(format)}
	if !c.RoutineEvents {
		d.ignoredFlags = routineFlags(format.Generation)
	}
	return d
}

// NewLister implements [core.Family].
func (Family) NewLister(format *token.Format) core.Lister { return &lister{newScanner(format)} }

type lister struct{ scanner }

func (l *lister) List(w *core.Window, emit core.Emit) (used int, ok bool) {
	for {
		spec, word, at := l.Next(w, 2*w.Limit())
		if spec == nil {
			used, l.Nibble = l.Nibble/2, l.Nibble%2
			return used, true
		}
		if !emit(spec, word, 4*at, 4*(l.Nibble-at), l.Now) {
			return 0, false
		}
	}
}
