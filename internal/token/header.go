package token

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/attkit/attkit/internal/gpu"
)

// HeaderSize is the length of the word that opens every stream.
const HeaderSize = 8

// BlockSize is the unit in which the hardware writes a stream.
const BlockSize = 32

// The reasons for which [Identify] refuses a stream.
var (
	ErrNotATrace   = errors.New("not a thread trace")
	ErrUnsupported = errors.New("this trace is from a GPU that is newer than this version of attkit, " +
		"which reads gfx9, gfx10.3, gfx11, gfx11.5, gfx12 and gfx1250; give the ui_output directory that rocprofv3 wrote for it")
)

type notATrace string

func (reason notATrace) Error() string { return "not a thread trace: " + string(reason) }
func (notATrace) Unwrap() error        { return ErrNotATrace }

// Identify returns the kind of GPU that wrote the stream that begins with head. Its
// Wire is the stream's wire format.
func Identify(head []byte) (*gpu.Arch, error) {
	switch {
	case len(head) == 0:
		return nil, notATrace("the file is empty; record it again, and check the profiler's log")
	case len(head) < HeaderSize:
		return nil, notATrace("it is shorter than a header; copy the file again")
	case len(bytes.TrimLeft(head, "\x00")) == 0:
		return nil, notATrace("it holds only zero bytes, so the GPU never wrote this buffer; record it again")
	}
	word := binary.LittleEndian.Uint64(head)
	if isGfx9Header(word) {
		return gpu.ArchOf(9), nil
	}
	if word&0x7f == 0b0010001 {
		const nextVersion = 6
		if arch := ArchOfHeader(word); arch.Known() {
			return arch, nil
		}
		if RDNAVersion.Of(word) == nextVersion {
			return nil, ErrUnsupported
		}
	}
	return nil, notATrace("it does not begin with a known header; give the .att files that the profiler wrote")
}

func isGfx9Header(word uint64) bool {
	magic, chip := Gfx9HeaderMagic.Of(word), Gfx9HeaderChip.Of(word)
	return (magic == 0x11 || magic == 0) && chip >= 4 && chip <= 6
}

// ArchOfHeader returns the kind of GPU that a HEADER token announces.
func ArchOfHeader(word uint64) *gpu.Arch { return gpu.ArchOfHeader(RDNAVersion.Of(word)) }

// EngineOf returns the shader engine that a stream's header names. Only gfx9
// headers have that field, and it may be left 0.
func EngineOf(head []byte) int {
	if len(head) < HeaderSize || !isGfx9Header(binary.LittleEndian.Uint64(head)) {
		return 0
	}
	return int(Gfx9HeaderSE.Of(binary.LittleEndian.Uint64(head)))
}
