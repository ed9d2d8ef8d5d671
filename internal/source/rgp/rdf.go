package rgp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// This file reads the RDF container: a header, named chunks, and an index of them.

const (
	rdfMagic      = "AMD_RDF "
	rdfVersion    = 3
	rdfHeaderSize = 32
	rdfEntrySize  = 64

	// maxUnpackedStream is the largest buffer that a trace unit can fill.
	maxUnpackedStream = 16 << 30
)

// An rdfChunk is an entry of the index.
type rdfChunk struct {
	name                 string
	compression          byte
	version              uint32
	headerAt, headerSize int64
	dataAt, dataSize     int64
	unpackedSize         int64
}

const (
	rdfPlain = iota
	rdfZstd
)

// An rdfKind is a kind of chunk that matters here.
type rdfKind struct {
	firstVersion, lastVersion uint32
	// headerSize is how much of the chunk's header is needed.
	headerSize int64
	read       func(p *parser, file *io.SectionReader, c *rdfChunk, header []byte) error
}

var rdfKinds = map[string]rdfKind{
	"SqttData":    {4, 5, 24, (*parser).readRDFStream},
	"CodeObject":  {2, 2, 24, (*parser).readRDFObject},
	"COLoadEvent": {3, 3, 0, (*parser).readRDFLoads},
	"AsicInfo":    {3, 3, 0, (*parser).readRDFASIC},
}

func (p *parser) readRDF(file *io.SectionReader) error {
	header, err := readAt(file, 0, rdfHeaderSize)
	if err != nil {
		return errors.New("the file is cut off in its RDF header; copy it again")
	}
	if version := le.Uint32(header[8:]); version != rdfVersion {
		return fmt.Errorf("its RDF container has version %d, and only version %d can be read", version, rdfVersion)
	}
	at, size := int64(le.Uint64(header[16:])), int64(le.Uint64(header[24:]))
	switch {
	case at < rdfHeaderSize || size < 0 || size%rdfEntrySize != 0:
		return fmt.Errorf("the RDF header is damaged or was never finished: it gives an index of %d bytes at byte %d; capture again", size, at)
	case size/rdfEntrySize > maxRecords:
		return fmt.Errorf("more than %d chunks", maxRecords)
	}
	present := max(0, min(size, file.Size()-at))
	index := bufio.NewReader(io.NewSectionReader(file, at, present))
	// Chunks do not overlap. Holding them to that keeps the work in proportion to the file.
	unclaimed := file.Size()
	for i := range present / rdfEntrySize {
		c, err := readEntry(index)
		if err != nil {
			return fmt.Errorf("reading the index: %w", err)
		}
		if err := p.readRDFChunk(file, &c, &unclaimed); err != nil {
			p.note(fmt.Errorf("chunk %d (%s) cannot be read: %w", i+1, c.name, err))
		}
	}
	if present < size {
		return fmt.Errorf("the file is cut off: its index, without which no chunk can be found, has %d of its %d bytes; copy it again", present, size)
	}
	return nil
}

func readEntry(index io.Reader) (rdfChunk, error) {
	var b [rdfEntrySize]byte
	_, err := io.ReadFull(index, b[:])
	number := func(at int) int64 { return int64(le.Uint64(b[at:])) }
	return rdfChunk{
		name: string(bytes.TrimRight(b[:16], "\x00")), compression: b[16], version: le.Uint32(b[20:]),
		headerAt: number(24), headerSize: number(32), dataAt: number(40), dataSize: number(48), unpackedSize: number(56),
	}, err
}

func (p *parser) readRDFChunk(file *io.SectionReader, c *rdfChunk, unclaimed *int64) error {
	kind, matters := rdfKinds[c.name]
	switch {
	case !matters:
		return nil
	case c.version < kind.firstVersion || c.version > kind.lastVersion:
		if c.name == "AsicInfo" {
			return nil // the code objects still name the generation
		}
		return fmt.Errorf("it has version %d, whose layout is not known", c.version)
	case c.compression > rdfZstd:
		return fmt.Errorf("it has compression %d, which is not known", c.compression)
	case !holds(file, c.dataAt, c.dataSize):
		return errors.New("its data lies outside the file")
	case c.dataSize > *unclaimed:
		return errors.New("its data overlaps other chunks")
	case c.headerSize < kind.headerSize:
		return fmt.Errorf("its header has only %d bytes", c.headerSize)
	}
	if c.compression == rdfPlain || c.dataSize == 0 {
		c.compression, c.unpackedSize = rdfPlain, c.dataSize
	} else if c.unpackedSize < 0 {
		return fmt.Errorf("it claims to unpack to %d bytes", c.unpackedSize)
	}
	*unclaimed -= c.dataSize
	header, err := readAt(file, c.headerAt, kind.headerSize)
	if err != nil {
		return errors.New("its header lies outside the file")
	}
	return kind.read(p, file, c, header)
}

// content returns a chunk's data. The caller has bounded unpackedSize.
func (c *rdfChunk) content(file *io.SectionReader) ([]byte, error) {
	if c.compression == rdfPlain {
		return readAt(file, c.dataAt, c.dataSize)
	}
	r, err := newUnpacker(io.NewSectionReader(file, c.dataAt, c.dataSize), c.unpackedSize)
	if err != nil {
		return nil, err
	}
	defer r.release()
	return io.ReadAll(r) // which grows with the real content, whatever the index claims
}

func (p *parser) readRDFStream(_ *io.SectionReader, c *rdfChunk, header []byte) error {
	se := le.Uint32(header[4:])
	switch {
	case se >= maxEngines:
		return fmt.Errorf("it names shader engine %d", se)
	case c.unpackedSize > maxUnpackedStream:
		return fmt.Errorf("its trace is past the limit of %d GiB", maxUnpackedStream>>30)
	case c.unpackedSize == 0 && c.dataSize > 0:
		return errors.New("it is compressed, but gives no size")
	case c.dataSize == 0:
		return nil // an engine that wrote nothing
	}
	s := Stream{GPU: le.Uint32(header), SE: int(se), ComputeUnit: int(int32(le.Uint32(header[20:]))), Offset: c.dataAt, Size: c.dataSize}
	if c.compression == rdfZstd {
		s.Unpacked = c.unpackedSize
	}
	return p.addStream(s)
}

func (p *parser) readRDFObject(file *io.SectionReader, c *rdfChunk, header []byte) error {
	if err := p.reserveObject(c.unpackedSize); err != nil {
		return err
	}
	image, err := c.content(file)
	if err != nil {
		return err
	}
	id := uint64(len(p.file.Objects) + 1)
	p.file.Objects, p.hashes[id] = append(p.file.Objects, Object{ID: id, Image: image}), hashAt(header[8:])
	return nil
}

// readRDFLoads counts the events by size, since some writers leave their number out.
func (p *parser) readRDFLoads(file *io.SectionReader, c *rdfChunk, _ []byte) error {
	count := c.unpackedSize / loadEventSize
	if count > int64(maxRecords-p.loadCount) {
		return fmt.Errorf("more than %d load events", maxRecords)
	}
	events, err := c.content(file)
	if err != nil {
		p.loadCount += int(count) // so that failures cannot be repeated without end
		return err
	}
	for ; len(events) >= loadEventSize && err == nil; events = events[loadEventSize:] {
		err = p.addLoad(events, le.Uint32(events[4:]))
	}
	return err
}

func (p *parser) readRDFASIC(file *io.SectionReader, c *rdfChunk, _ []byte) error {
	const largest = 1 << 16
	if c.unpackedSize > largest {
		return fmt.Errorf("it has %d bytes, which is too many for a description of a GPU", c.unpackedSize)
	}
	b, err := c.content(file)
	if err != nil {
		return err
	}
	return p.readASIC(io.NewSectionReader(bytes.NewReader(b), 0, int64(len(b))), rdfASIC)
}
