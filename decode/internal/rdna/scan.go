package rdna

import (
	"math/bits"

	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/token"
)

// Random bytes have a bad token every 150 bytes or so.
var noise = core.NoiseTest{BytesPerBad: 512, Reach: 1024}

// A scanner frames and times RDNA tokens.
type scanner struct {
	Format *token.Format
	// Now is the stream's clock.
	Now int64
	// Nibble is the position in the window, in units of 4 bits.
	Nibble int

	stamp stampLayout
	// continued is set while bytes may still belong to a gfx12 START_LONG.
	continued bool
}

type stampLayout struct {
	kind, lost, realtime, value token.Field
}

// newScanner returns a scanner at the start of a stream.
func newScanner(format *token.Format) scanner {
	stamp := format.Spec(token.Stamp)
	return scanner{
		Format: format,
		stamp:  stampLayout{stamp.Field("type"), stamp.Field("lost"), stamp.Field("realtime"), stamp.Field("value")},
	}
}

// load returns the 64 bits at a position.
func load(w *core.Window, nibble int) uint64 {
	offset, shift := uint16(nibble>>1), uint(nibble&1)*4
	return w.Word(offset)>>shift | uint64(w.Bytes[int(offset)+8])<<1<<(63-shift)
}

// Next takes one token of any kind and returns its first 64 bits and position.
// It returns a nil spec at the limit, and for a token that the stream cuts short.
// A run of NOP tokens counts as one.
func (s *scanner) Next(w *core.Window, limit int) (spec *token.Spec, word uint64, at int) {
	for s.Nibble < limit {
		word, at = load(w, s.Nibble), s.Nibble
		spec = s.Format.ByFirstByte[uint8(word)]
		size := spec.Bits / 4
		switch {
		case spec.Kind == token.Nop:
			s.Nibble = min(at+max(size, bits.TrailingZeros64(word)/4&^(size-1)), 2*w.Len)
			return spec, word, at
		case s.continued && word&1 != 0:
			s.Nibble = min(at+2, 2*w.Len)
			continue
		case at+size > 2*w.Len:
			s.Nibble = 2 * w.Len
			return nil, 0, 0
		}
		s.Nibble += size
		s.continued = spec.Kind == token.StartLong && s.Format.Generation == 12
		s.Now += int64(spec.Delta.Of(word))
		if spec.Kind == token.Time {
			s.Now += int64(s.Format.TimeBias)
		} else if spec.Kind == token.VALU && spec.Delta == 0 {
			_, delta := token.Gfx1250VALU(token.Gfx1250VALUCode.Of(word))
			s.Now += delta
		} else if spec.Kind == token.Stamp && s.stampMeaning(word) == longDelta {
			s.Now += int64(s.stamp.value.Of(word))
		}
		return spec, word, at
	}
	return nil, 0, 0
}

type stampMeaning uint8

const (
	nothing stampMeaning = iota
	longDelta
	realtimeSample
)

func (s *scanner) stampMeaning(word uint64) stampMeaning {
	l := &s.stamp
	switch {
	case l.kind != 0 && l.kind.Of(word) == token.Gfx10StampDelta, l.kind == 0 && !l.realtime.In(word):
		return longDelta
	case l.kind != 0 && l.kind.Of(word) == token.Gfx10StampRealtime, l.kind == 0 && !l.lost.In(word):
		return realtimeSample
	}
	return nothing
}

// isBad reports whether hardware cannot have written a token.
func (s *scanner) isBad(spec *token.Spec, word uint64) bool {
	return spec.Kind == token.Unknown || spec.Kind == token.Header && token.ArchOfHeader(word).Wire != s.Format.Wire
}

// sample looks at the tokens from a position on.
func (s scanner) sample(w *core.Window, from int) core.Sample {
	ahead := core.Sample{Bytes: min(w.Len-from/2, core.Lookahead-16)}
	s.Nibble = from
	for {
		spec, word, at := s.Next(w, from+2*ahead.Bytes-1)
		if spec == nil {
			return ahead
		}
		if s.isBad(spec, word) {
			ahead.Bad++
			if ahead.Bad == 1 {
				ahead.FirstBad = (at - from) / 2
			}
		}
	}
}
