// Package encode writes synthetic thread-trace streams, for the demo and for
// tests of what no real capture shows. It shares its token tables with the
// decoder, and so shares any misreading: only real captures can show one.
//
// Every call names the time of what it adds, and calls may come in any order.
// Tokens of one time keep the order of their calls. On gfx9 times are multiples
// of 4. Misuse panics.
package encode

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// Fields gives values to a token's fields, by their names in package token.
type Fields map[string]uint64

// A Stream is one shader engine's trace in the making.
type Stream struct {
	// Traced is the target CU and SIMD. Slot is ignored, and SIMD too on gfx9.
	Traced record.Place
	// Header overrides fields of the header.
	Header Fields

	format *token.Format
	tokens []timedToken
}

type timedToken struct {
	time int64
	spec *token.Spec
	word uint64
}

// New starts a stream of generation 9, 10, 11 or 12, which traces CU 0 (on RDNA,
// SIMD 0 of WGP 0).
func New(generation int) *Stream { return &Stream{format: token.FormatOf(generation)} }

func (s *Stream) gfx9() bool { return s.format.Wire == gpu.WireGfx9 }

func pack(spec *token.Spec, fields Fields) uint64 {
	word := spec.PrefixValue()
	for name, value := range fields {
		field := spec.Field(name)
		if value > field.Max() {
			panic(fmt.Sprintf("encode: %s has no room for %s = %d", spec.Kind, name, value))
		}
		word |= value << field.Low()
	}
	return word
}

// Token adds any token.
func (s *Stream) Token(time int64, kind token.Kind, fields Fields) {
	spec := s.format.Spec(kind)
	if spec.Kind != kind || s.gfx9() && time%token.Gfx9DeltaUnit != 0 {
		panic(fmt.Sprintf("encode: gfx%d cannot have %s at time %d", s.format.Generation, kind, time))
	}
	s.tokens = append(s.tokens, timedToken{time, spec, pack(spec, fields)})
}

// Bytes returns the stream, padded to whole blocks as the hardware does.
func (s *Stream) Bytes() []byte {
	slices.SortStableFunc(s.tokens, func(a, b timedToken) int { return cmp.Compare(a.time, b.time) })
	w := &writer{format: s.format}
	start, advance := 0, w.advanceRDNA
	if s.gfx9() {
		start, advance = token.HeaderSize, w.advanceGfx9
		w.put(&token.Gfx9Header, s.header(&token.Gfx9Header, Fields{"chip": 4, "simds": 0xF, "cu": uint64(s.Traced.CU)}))
		w.resetClock(0)
	} else {
		spec := s.format.Spec(token.Header)
		w.put(spec, s.header(spec, Fields{
			"version": s.version(), "sa": uint64(s.Traced.SA), "cu": uint64(s.Traced.CU), "simd": uint64(s.Traced.SIMD),
		}))
	}
	for _, t := range s.tokens {
		if s.gfx1250() && w.putGfx1250(&t) {
			continue
		}
		delta := advance(t.time, t.spec.Delta.Max())
		w.put(t.spec, t.word|delta<<t.spec.Delta.Low())
	}
	return append(w.bytes, make([]byte, (start-len(w.bytes))&(token.BlockSize-1))...)
}

func (s *Stream) header(spec *token.Spec, fields Fields) uint64 {
	for name, value := range s.Header {
		fields[name] = value
	}
	return pack(spec, fields)
}

// A writer lays tokens end to end and keeps the clock as a decoder will.
type writer struct {
	format *token.Format
	bytes  []byte
	odd    bool // the last byte's high nibble is free
	now    int64
	recent token.Recent
}

func (w *writer) put(spec *token.Spec, word uint64) {
	for range spec.Bits / 4 {
		if w.odd {
			w.bytes[len(w.bytes)-1] |= byte(word << 4)
		} else {
			w.bytes = append(w.bytes, byte(word&15))
		}
		w.odd, word = !w.odd, word>>4
	}
}

func (w *writer) putKind(kind token.Kind, delta uint64, fields Fields) {
	spec := w.format.Spec(kind)
	w.put(spec, pack(spec, fields)|delta<<spec.Delta.Low())
}

// gfx9Origin is the value of the hardware's counter at time 0.
const gfx9Origin = 1 << 40

func (w *writer) resetClock(time int64) {
	w.putKind(token.Misc, 1, Fields{"kind": token.Gfx9MiscTimeReset})
	w.putKind(token.Stamp, 0, Fields{"value": uint64(gfx9Origin + time)})
	w.now = time
}

// advanceGfx9 and advanceRDNA write tokens that bring the clock to within
// maxDelta of a time, and return the delta that remains.
func (w *writer) advanceGfx9(time int64, maxDelta uint64) uint64 {
	const longSilence = 1 << 12
	if time-w.now > longSilence {
		w.resetClock(time)
	}
	gap := uint64(time-w.now) / token.Gfx9DeltaUnit
	for gap > maxDelta {
		step := min(gap, token.Gfx9MiscDelta.Max())
		w.putKind(token.Misc, step, nil)
		gap -= step
	}
	w.now = time
	return gap
}

func (w *writer) advanceRDNA(time int64, maxDelta uint64) uint64 {
	gap := uint64(time - w.now)
	for gap > maxDelta {
		step := min(gap, w.format.Spec(token.Stamp).Field("value").Max())
		switch short := gap - uint64(w.format.TimeBias); {
		case short <= w.format.Spec(token.Time).Delta.Max():
			w.putKind(token.Time, short, nil)
		case gap <= w.format.Spec(token.TimeMedium).Delta.Max():
			w.putKind(token.TimeMedium, gap, nil)
		case w.format.Generation == 10:
			w.putKind(token.Stamp, 0, Fields{"type": token.Gfx10StampDelta, "value": step})
		default:
			w.putKind(token.Stamp, 0, Fields{"value": step})
		}
		gap -= step
	}
	w.now = time
	return gap
}
