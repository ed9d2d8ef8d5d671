// Package rgp finds the thread-trace streams and code objects in a Radeon GPU
// Profiler capture, as Mesa writes it: a header, then typed chunks.
package rgp

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/attkit/attkit/internal/codeobject"
)

const (
	magic           = 0x50303042
	fileHeaderSize  = 56
	chunkHeaderSize = 16
	tableHeaderSize = 16
	loadEventSize   = 40

	chunkDescriptor  = 1
	chunkData        = 2
	chunkCodeObjects = 9
	chunkLoadEvents  = 10

	// maxRecords bounds each of chunks, code objects and load events.
	maxRecords = 1 << 20
	maxEngines = 256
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
}

// Stream is the place of one shader engine's trace in the file.
type Stream struct {
	SE           int
	ComputeUnit  int // the unit traced in detail
	Offset, Size int64
	Cut          bool // the file ends inside the stream; Size is what remains
}

// Object is a code object and the addresses at which it was loaded.
type Object struct {
	ID        uint64 // position in the database, from 1
	Image     []byte
	Addresses []uint64 // empty if no load event has the object's hash
}

// Is reports whether head, at least 4 bytes, starts an RGP file.
func Is(head []byte) bool { return len(head) >= 4 && le.Uint32(head) == magic }

// Read indexes the capture in r. The File is never nil: for a cut or damaged
// capture it holds what is sound, and the error says what is not.
func Read(r io.ReaderAt, size int64) (*File, error) {
	p := parser{file: &File{}, loads: map[[2]uint64][]uint64{}}
	p.note(p.readChunks(io.NewSectionReader(r, 0, size)))
	p.pairLoads()
	return p.file, errors.Join(p.problems...)
}

type parser struct {
	file       *File
	descriptor *Stream // describes the next data chunk
	loads      map[[2]uint64][]uint64
	loadCount  int
	codeBytes  int64
	problems   []error
}

func (p *parser) note(err error) {
	if err != nil && len(p.problems) < maxProblems {
		p.problems = append(p.problems, err)
	}
}

// readAt returns exactly n bytes, and checks that they exist before it allocates.
func readAt(r *io.SectionReader, offset, n int64) ([]byte, error) {
	if offset+n > r.Size() {
		return nil, io.ErrUnexpectedEOF
	}
	b := make([]byte, n)
	if got, err := r.ReadAt(b, offset); got < len(b) {
		return nil, err
	}
	return b, nil
}

func (p *parser) readChunks(file *io.SectionReader) error {
	header, err := readAt(file, 0, fileHeaderSize)
	if err != nil {
		return fmt.Errorf("reading the RGP header: %w", err)
	}
	if !Is(header) {
		return errors.New("not an RGP file")
	}
	at := int64(le.Uint32(header[16:]))
	if at < fileHeaderSize || at > file.Size() {
		return fmt.Errorf("the RGP header is damaged: it puts the first chunk at byte %d", at)
	}
	for chunks := 0; at < file.Size(); chunks++ {
		if chunks == maxRecords {
			return fmt.Errorf("more than %d chunks", maxRecords)
		}
		head, err := readAt(file, at, chunkHeaderSize)
		if err != nil {
			return fmt.Errorf("the file is cut off in the chunk at byte %d: %w", at, err)
		}
		size := int64(le.Uint32(head[8:]))
		if size < chunkHeaderSize {
			return fmt.Errorf("the chunk at byte %d is damaged: its size is %d", at, size)
		}
		present := min(size, file.Size()-at)
		err = p.readChunk(head[0], io.NewSectionReader(file, at+chunkHeaderSize, present-chunkHeaderSize), size-chunkHeaderSize)
		if present < size {
			return fmt.Errorf("the file is cut off: the chunk at byte %d has %d of its %d bytes", at, present, size)
		}
		if err != nil {
			p.note(fmt.Errorf("the chunk at byte %d is damaged: %w", at, err))
		}
		at += size
	}
	if p.descriptor != nil {
		return fmt.Errorf("the file is cut off before the trace of shader engine %d", p.descriptor.SE)
	}
	return nil
}

// readChunk reads a chunk's body, which is shorter than declared if the file is cut.
func (p *parser) readChunk(kind byte, body *io.SectionReader, declared int64) error {
	switch kind {
	case chunkDescriptor:
		return p.readDescriptor(body)
	case chunkData:
		return p.readData(body, declared)
	case chunkCodeObjects:
		return p.readObjects(body)
	case chunkLoadEvents:
		return p.readLoads(body)
	}
	return nil
}

func (p *parser) readDescriptor(body *io.SectionReader) error {
	if p.descriptor != nil {
		p.note(fmt.Errorf("the trace of shader engine %d is missing", p.descriptor.SE))
	}
	p.descriptor = nil
	b, err := readAt(body, 0, 16)
	if err != nil {
		return err
	}
	se := le.Uint32(b)
	if se >= maxEngines {
		return fmt.Errorf("it names shader engine %d", se)
	}
	p.descriptor = &Stream{SE: int(se), ComputeUnit: int(int32(le.Uint32(b[12:])))}
	return nil
}

func (p *parser) readData(body *io.SectionReader, declared int64) error {
	s := p.descriptor
	p.descriptor = nil
	if s == nil {
		return errors.New("its trace has no descriptor to name the shader engine")
	}
	b, err := readAt(body, 0, 8)
	if err != nil {
		return err
	}
	// The stored offset has 32 bits, so it is taken relative to the chunk.
	_, bodyAt, _ := body.Outer()
	start, size := int64(le.Uint32(b)-uint32(bodyAt)), int64(le.Uint32(b[4:]))
	if start < 8 || start+size > declared {
		return fmt.Errorf("the trace of shader engine %d lies outside it", s.SE)
	}
	start = min(start, body.Size())
	s.Offset, s.Size = bodyAt+start, min(size, body.Size()-start)
	s.Cut = s.Size < size
	p.file.Streams = append(p.file.Streams, *s)
	return nil
}

func (p *parser) readObjects(body *io.SectionReader) error {
	header, err := readAt(body, 0, tableHeaderSize)
	if err != nil {
		return err
	}
	at := int64(tableHeaderSize)
	for range le.Uint32(header[12:]) {
		id := uint64(len(p.file.Objects) + 1)
		b, err := readAt(body, at, 4)
		if err != nil {
			return fmt.Errorf("code object %d: %w", id, err)
		}
		size := int64(le.Uint32(b))
		if p.codeBytes+size > maxCodeBytes || id > maxRecords {
			return fmt.Errorf("code object %d is past the limit of %d objects or %d MiB of code", id, maxRecords, maxCodeBytes>>20)
		}
		image, err := readAt(body, at+4, size)
		if err != nil {
			return fmt.Errorf("code object %d: %w", id, err)
		}
		p.file.Objects = append(p.file.Objects, Object{ID: id, Image: image})
		p.codeBytes += size
		at += 4 + size
	}
	return nil
}

func (p *parser) readLoads(body *io.SectionReader) error {
	header, err := readAt(body, 0, tableHeaderSize)
	if err != nil {
		return err
	}
	size, count := int64(le.Uint32(header[8:])), int64(le.Uint32(header[12:]))
	if count > 0 && size < loadEventSize {
		return fmt.Errorf("its load events have %d bytes each", size)
	}
	for i := range count {
		if p.loadCount++; p.loadCount > maxRecords {
			return fmt.Errorf("more than %d load events", maxRecords)
		}
		event, err := readAt(body, tableHeaderSize+i*size, loadEventSize)
		if err != nil {
			return fmt.Errorf("load event %d: %w", i+1, err)
		}
		if isLoad := le.Uint32(event) == 0; isLoad {
			hash := [2]uint64{le.Uint64(event[16:]), le.Uint64(event[24:])}
			p.loads[hash] = append(p.loads[hash], le.Uint64(event[8:]))
		}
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
		if m := f.Metadata(); m.HasPipelineHash {
			seen := map[uint64]bool{}
			for _, address := range p.loads[m.PipelineHash] {
				if !seen[address] {
					seen[address] = true
					o.Addresses = append(o.Addresses, address)
				}
			}
			delete(p.loads, m.PipelineHash)
		}
	}
}
