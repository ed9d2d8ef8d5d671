// Package rgp finds the thread-trace streams and code objects in a Radeon GPU
// Profiler capture. It reads Mesa's chunked form, and the RDF container that AMD's
// drivers write.
package rgp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/attkit/attkit/internal/codeobject"
)

const (
	loadEventSize = 40

	// maxRecords bounds each of chunks, code objects and load events.
	maxRecords = 1 << 20
	maxEngines = 256
	maxStreams = 4096
	// maxCodeBytes bounds all code objects together, since they are held in memory.
	maxCodeBytes = 1 << 29
	// maxProblems bounds how many faults the error lists.
	maxProblems = 4
)

var le = binary.LittleEndian

// File is the content of a capture.
type File struct {
	Streams []Stream
	Objects []Object
	ASICs   []ASIC
	// BeforeGfx10 is set if the file says that it is from a gfx9 or older GPU.
	BeforeGfx10 bool
}

// Stream is the place of one shader engine's trace in the file.
type Stream struct {
	GPU          uint32 // 0 in the chunked form, which has one
	SE           int
	ComputeUnit  int // the unit traced in detail
	Offset, Size int64
	// Unpacked is the length of a stream that is stored as zstd, or else 0.
	Unpacked int64
	Cut      bool // the file ends inside the stream; Size is what remains
}

// Object is a code object and the addresses at which it was loaded.
type Object struct {
	ID        uint64 // position in the database, from 1
	Image     []byte
	Addresses []uint64 // empty if no load event places it
}

// Is reports whether head, at least 8 bytes, starts an RGP file.
func Is(head []byte) bool { return len(head) >= 4 && le.Uint32(head) == chunkedMagic || isRDF(head) }

func isRDF(head []byte) bool { return bytes.HasPrefix(head, []byte(rdfMagic)) }

// Read indexes the capture in r. The File is never nil: for a cut or damaged
// capture it holds what is sound, and the error says what is not.
func Read(r io.ReaderAt, size int64) (*File, error) {
	p := parser{file: &File{}, loads: map[hash][]uint64{}, hashes: map[uint64]hash{}}
	file := io.NewSectionReader(r, 0, size)
	if head, _ := readAt(file, 0, int64(len(rdfMagic))); isRDF(head) {
		p.note(p.readRDF(file))
	} else {
		p.note(p.readChunks(file))
	}
	p.pairLoads()
	return p.file, errors.Join(p.problems...)
}

// A hash pairs a code object with its load events.
type hash = [2]uint64

func hashAt(b []byte) hash { return hash{le.Uint64(b), le.Uint64(b[8:])} }

type parser struct {
	file       *File
	descriptor *Stream // describes the next data chunk
	loads      map[hash][]uint64
	hashes     map[uint64]hash // by object id, where the container gives them
	loadCount  int
	codeBytes  int64
	problems   []error
}

func (p *parser) note(err error) {
	if err != nil && len(p.problems) < maxProblems {
		p.problems = append(p.problems, err)
	}
}

// holds reports whether r has n bytes at an offset.
func holds(r *io.SectionReader, offset, n int64) bool {
	return offset >= 0 && n >= 0 && offset <= r.Size() && n <= r.Size()-offset
}

// readAt returns exactly n bytes, and checks that they exist before it allocates.
func readAt(r *io.SectionReader, offset, n int64) ([]byte, error) {
	if !holds(r, offset, n) {
		return nil, io.ErrUnexpectedEOF
	}
	b := make([]byte, n)
	if got, err := r.ReadAt(b, offset); got < len(b) {
		return nil, err
	}
	return b, nil
}

func (p *parser) addStream(s Stream) error {
	if len(p.file.Streams) == maxStreams {
		return fmt.Errorf("its trace is past the limit of %d streams", maxStreams)
	}
	p.file.Streams = append(p.file.Streams, s)
	return nil
}

// reserveObject counts the next code object against the limits.
func (p *parser) reserveObject(size int64) error {
	if id := len(p.file.Objects) + 1; size > maxCodeBytes-p.codeBytes || id > maxRecords {
		return fmt.Errorf("code object %d is past the limit of %d objects or %d MiB of code", id, maxRecords, maxCodeBytes>>20)
	}
	p.codeBytes += size
	return nil
}

// addLoad takes a load event. The two forms differ only in where it has its kind.
func (p *parser) addLoad(event []byte, kind uint32) error {
	if p.loadCount++; p.loadCount > maxRecords {
		return fmt.Errorf("more than %d load events", maxRecords)
	}
	if isLoad := kind == 0; isLoad {
		h := hashAt(event[16:])
		p.loads[h] = append(p.loads[h], le.Uint64(event[8:]))
	}
	return nil
}

// pairLoads gives each hash's addresses to the first object that has it. An
// image that does not parse is kept, for whoever opens it to report.
func (p *parser) pairLoads() {
	for i := range p.file.Objects {
		o := &p.file.Objects[i]
		f, err := codeobject.Parse(o.Image)
		if err != nil {
			continue
		}
		m := f.Metadata()
		h, known := p.hashes[o.ID]
		if !known && !m.HasPipelineHash {
			continue
		} else if !known {
			h = m.PipelineHash
		}
		addresses := slices.Compact(slices.Sorted(slices.Values(p.loads[h])))
		delete(p.loads, h)
		// HIP writes an event for each kernel, and may give the kernel's address. Its
		// objects are loaded at the start of a page, so any other is left to inference.
		const pageSize = 4096
		if m.HasPipelineHash || !slices.ContainsFunc(addresses, func(a uint64) bool { return a%pageSize != 0 }) {
			o.Addresses = addresses
		}
	}
}
