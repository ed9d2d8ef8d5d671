package survey

import (
	"slices"

	"github.com/attkit/attkit/isa/internal/encoding"
	"github.com/attkit/attkit/isa/internal/objdump"
)

// Probe is [objdump.Probe], but spares LLVM the commonest probes that crash it,
// since each crash takes several runs to track down. They count as rejected.
func (t Target) Probe(wave64 bool, probes []encoding.Words) ([]objdump.Line, error) {
	probes = slices.Clone(probes)
	for i := range probes {
		if t.crashes(&probes[i]) {
			probes[i] = encoding.Words{^uint32(0)}
		}
	}
	return objdump.Probe(t.Name, wave64, probes)
}

func (t Target) crashes(w *encoding.Words) bool {
	layout := encoding.Identify(t.Family(), w[0])
	if layout == nil {
		return false
	}
	has := func(value uint32, width uint8, lows ...uint8) bool {
		return slices.ContainsFunc(lows, func(low uint8) bool { return w.Get(encoding.Bits{Low: low, Width: width}) == value })
	}
	switch f := layout.Format; {
	case layout.Variant(t.Generation, w) == encoding.SDWA: // reserved selectors
		return has(7, 3, 48, 56) || f != encoding.VOPC && (has(7, 3, 40) || has(3, 2, 43))
	case t.Generation == 9 && (f == encoding.VOP3 || f == encoding.VOP3P): // literals, which gfx9 has no room for
		return has(encoding.SourceLiteral, 9, 32, 41, 50, 96, 105, 114)
	case f == encoding.MUBUF || f == encoding.MTBUF:
		return t.Generation < 12 && has(encoding.SourceLiteral, 8, 56)
	}
	return false
}
