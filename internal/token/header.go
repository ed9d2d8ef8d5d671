package token

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// HeaderSize is the length of the word that opens every stream.
const HeaderSize = 8

// BlockSize is the unit in which the hardware writes a stream.
const BlockSize = 32

// The reasons for which [Identify] refuses a stream.
var (
	ErrNotATrace   = errors.New("not a thread trace")
	ErrUnsupported = errors.New("this is a gfx1250 (MI400) trace, which attkit cannot decode; it reads gfx9, gfx10.3, gfx11, gfx11.5 and gfx12")
)

type notATrace string

func (reason notATrace) Error() string { return "not a thread trace: " + string(reason) }
func (notATrace) Unwrap() error        { return ErrNotATrace }

// Identify returns the generation of the stream that begins with head.
func Identify(head []byte) (generation int, err error) {
	switch {
	case len(head) == 0:
		return 0, notATrace("the file is empty; record it again, and check the profiler's log")
	case len(head) < HeaderSize:
		return 0, notATrace("it is shorter than a header; copy the file again")
	case len(bytes.TrimLeft(head, "\x00")) == 0:
		return 0, notATrace("it holds only zero bytes, so the GPU never wrote this buffer; record it again")
	}
	word := binary.LittleEndian.Uint64(head)
	magic, chip := Gfx9HeaderMagic.Of(word), Gfx9HeaderChip.Of(word)
	if (magic == 0x11 || magic == 0) && chip >= 4 && chip <= 6 {
		return 9, nil
	}
	if word&0x7f == 0b0010001 {
		if RDNAVersion.Of(word) == 5 {
			return 0, ErrUnsupported
		}
		if generation := RDNAGeneration(word); generation != 0 {
			return generation, nil
		}
	}
	return 0, notATrace("it does not begin with a known header; give the .att files that the profiler wrote")
}

// RDNAGeneration returns the generation that a HEADER token announces, or 0.
func RDNAGeneration(word uint64) int {
	switch RDNAVersion.Of(word) {
	case 1, 2:
		return 10
	case 3:
		return 11
	case 4:
		return 12
	}
	return 0
}

// EngineOf returns the shader engine that a stream's header names. Only gfx9
// headers have that field, and it may be left 0.
func EngineOf(head []byte) int {
	if generation, _ := Identify(head); generation != 9 {
		return 0
	}
	return int(Gfx9HeaderSE.Of(binary.LittleEndian.Uint64(head)))
}
