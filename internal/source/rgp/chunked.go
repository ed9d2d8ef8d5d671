package rgp

import (
	"errors"
	"fmt"
	"io"
)

// This file reads the form that Mesa writes by itself: a header, then typed chunks.

const (
	chunkedMagic    = 0x50303042
	fileHeaderSize  = 56
	chunkHeaderSize = 16
	tableHeaderSize = 16

	chunkASIC        = 0
	chunkDescriptor  = 1
	chunkData        = 2
	chunkCodeObjects = 9
	chunkLoadEvents  = 10
)

func (p *parser) readChunks(file *io.SectionReader) error {
	header, err := readAt(file, 0, fileHeaderSize)
	if err != nil {
		return fmt.Errorf("reading the RGP header: %w", err)
	}
	if le.Uint32(header) != chunkedMagic {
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
	case chunkASIC:
		return p.readASIC(body, chunkedASIC)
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
	const firstGfx10Version = 7
	if version := le.Uint32(b[4:]); 0 < version && version < firstGfx10Version {
		p.file.BeforeGfx10 = true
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
	return p.addStream(*s)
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
		if err := p.reserveObject(size); err != nil {
			return err
		}
		image, err := readAt(body, at+4, size)
		if err != nil {
			return fmt.Errorf("code object %d: %w", id, err)
		}
		p.file.Objects = append(p.file.Objects, Object{ID: id, Image: image})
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
		event, err := readAt(body, tableHeaderSize+i*size, loadEventSize)
		if err != nil {
			return fmt.Errorf("load event %d: %w", i+1, err)
		}
		if err := p.addLoad(event, le.Uint32(event)); err != nil {
			return err
		}
	}
	return nil
}
