package bundle

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"
)

const (
	compressedMagic = "CCOB"
	methodZlib      = 0
	methodZstd      = 1

	// maxExpansion bounds the size of a bundle's content, as a multiple of the
	// bytes left in the file. A library built for twenty similar GPUs shrinks about fiftyfold.
	maxExpansion = 2048
	maxWindow    = 1 << 28
)

var errCut = errors.New("it is cut off")

// indexCompressed finds the magic of a compressed bundle. Four letters occur by
// chance, so the version and the method that follow must be small numbers too.
func indexCompressed(b []byte) int {
	for at := 0; ; at++ {
		i := bytes.Index(b[at:], []byte(compressedMagic))
		at += i
		if i < 0 || at+8 > len(b) {
			return -1
		}
		if version, method := le.Uint16(b[at+4:]), le.Uint16(b[at+6:]); version >= 1 && version < 16 && method < 16 {
			return at
		}
	}
}

// content reads a bundle forwards, decompressing it if need be.
type content struct {
	position, size int64
	reader         io.Reader
	close          func()

	file *io.SectionReader
	// buffer is between the file and the decompressor, and nil for a plain bundle.
	buffer *bufio.Reader
}

func openContent(file *io.SectionReader) (*content, error) {
	c := &content{file: file, reader: file, size: file.Size(), close: func() {}}
	var header [32]byte
	n, _ := file.ReadAt(header[:], 0) // a failure shows in the reads that follow
	if !bytes.HasPrefix(header[:n], []byte(compressedMagic)) {
		return c, nil
	}
	// After the method come the total size (not in version 1), the content's size, and a hash.
	var headerSize int64
	switch version := le.Uint16(header[4:]); version {
	case 1:
		headerSize, c.size = 20, int64(le.Uint32(header[8:]))
	case 2:
		headerSize, c.size = 24, int64(le.Uint32(header[12:]))
	case 3:
		headerSize, c.size = 32, int64(le.Uint64(header[16:]))
	default:
		return nil, fmt.Errorf("version %d of the compressed format is not supported", version)
	}
	if c.size < 0 || c.size/maxExpansion > file.Size() {
		return nil, fmt.Errorf("it claims to expand to %d bytes, over %d times its size", uint64(c.size), maxExpansion)
	}
	if _, err := file.Seek(headerSize, io.SeekStart); err != nil {
		return nil, err
	}
	c.buffer = bufio.NewReader(file)
	var err error
	switch method := le.Uint16(header[6:]); method {
	case methodZlib:
		c.reader, err = zlib.NewReader(c.buffer)
	case methodZstd:
		// Without concurrency the decoder does not read past the block that it needs.
		var z *zstd.Decoder
		z, err = zstd.NewReader(c.buffer, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err == nil {
			c.reader, c.close = z, z.Close
		}
	default:
		err = fmt.Errorf("compression method %d is not supported", method)
	}
	return c, describe(err)
}

func describe(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCut
	}
	return err
}

// consumed returns how many bytes of the file have been used. Version 1 of the
// compressed format has no other way to tell where it ends.
func (c *content) consumed() int64 {
	at, _ := c.file.Seek(0, io.SeekCurrent) // cannot fail
	if c.buffer != nil {
		at -= int64(c.buffer.Buffered())
	}
	return at
}

// finish passes what is left of compressed data, which may contain a magic as a literal.
func (c *content) finish() error {
	if c.buffer == nil {
		return nil
	}
	return c.skipTo(c.size)
}

func (c *content) skipTo(offset int64) (err error) {
	switch {
	case offset < c.position:
		return errors.New("its entries overlap")
	case offset > c.size:
		return errCut
	case c.buffer == nil:
		_, err = c.file.Seek(offset, io.SeekStart)
	default:
		_, err = io.CopyN(io.Discard, c.reader, offset-c.position)
	}
	c.position = offset
	return describe(err)
}

// append reads n more bytes onto b. A compressed bundle's sizes are only claims,
// so there memory grows as the data arrives.
func (c *content) append(b []byte, n int64) ([]byte, error) {
	if n > c.size-c.position {
		return nil, errCut
	}
	c.position += n
	for n > 0 {
		step := int(n)
		if c.buffer != nil {
			step = min(step, max(3*len(b), 4<<20))
		}
		b = slices.Grow(b, step)[:len(b)+step]
		if _, err := io.ReadFull(c.reader, b[len(b)-step:]); err != nil {
			return nil, describe(err)
		}
		n -= int64(step)
	}
	return b, nil
}
