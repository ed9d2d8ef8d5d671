package token

import (
	"encoding/binary"

	"github.com/attkit/attkit/isa"
)

// A Framing says how a file was made from what the GPU wrote.
type Framing uint8

const (
	// OneBuffer is one recording, from its start to its stop.
	OneBuffer Framing = iota
	// JoinedBuffers are those of a recording that went on while they were read, end to end.
	JoinedBuffers
	// CutOut is a piece of such a recording, from a launch on, behind made-up register writes.
	CutOut
)

// doubleBuffered is the header field that is set unless a recording has one buffer.
const doubleBuffered = "double_buffered"

// FramingOf tells the framing of a stream of some format from its first two words. A
// recording opens with its clock, and a cut-out with a write to a compute register.
func FramingOf(format *Format, header, next uint64) Framing {
	headerSpec, first := &Gfx9Header, format.ByFirstByte[uint8(next)].Kind
	if !isGfx9Header(header) {
		headerSpec = format.Spec(Header)
	}
	switch {
	case !headerSpec.Field(doubleBuffered).In(header):
		return OneBuffer
	case first == RegCS || first == RegCSPriv || first == Reg && headerSpec != &Gfx9Header && RDNARegCompute.In(next):
		return CutOut
	}
	return JoinedBuffers
}

// TargetOf returns the chip that a stream's header names, or 0. Only gfx9 headers have
// that field, and older profilers wrote 4 on every chip.
func TargetOf(head []byte) isa.Target {
	const mi300, mi350 = 5, 6
	if len(head) >= HeaderSize && isGfx9Header(binary.LittleEndian.Uint64(head)) {
		switch Gfx9HeaderChip.Of(binary.LittleEndian.Uint64(head)) {
		case mi300:
			return isa.GFX942
		case mi350:
			return isa.GFX950
		}
	}
	return 0
}
