package token

import (
	"encoding/binary"
	"slices"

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

// FramingOf tells the framing of a stream of some format from its first bytes. A recording
// opens with its clock, and a cut-out with writes to compute registers that take no time.
// Those of a whole launch mark a cut-out even without the header's bit.
func FramingOf(format *Format, head []byte) Framing {
	header, headerSpec := binary.LittleEndian.Uint64(head), &Gfx9Header
	if !isGfx9Header(header) {
		headerSpec = format.Spec(Header)
	}
	field := headerSpec.Field(doubleBuffered)
	written := openingWrites(format, head[HeaderSize:])
	switch {
	case field.In(header) && len(written) > 0, field != 0 && slices.Contains(written, RegThreadsX) && slices.Contains(written, RegRsrc3):
		return CutOut
	case field.In(header):
		return JoinedBuffers
	}
	return OneBuffer
}

// openingWrites returns the compute registers that some tokens write before any other token.
func openingWrites(format *Format, tokens []byte) (registers []uint64) {
	const most = 64 // four for each queue, and those of the launch
	for len(tokens) >= 8 && len(registers) < most {
		word := binary.LittleEndian.Uint64(tokens)
		spec := format.ByFirstByte[uint8(word)]
		if spec.Delta.In(word) || spec.Kind != RegCS && spec.Kind != RegCSPriv && (spec.Kind != Reg || !spec.Field("compute").In(word)) {
			break
		}
		registers, tokens = append(registers, spec.Field("register").Of(word)), tokens[spec.Bits/8:]
	}
	return registers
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
