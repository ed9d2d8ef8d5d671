package viewerdir

import (
	"io"
	"sync"

	"github.com/attkit/attkit/internal/files"
)

type buffer = [128 << 10]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// content reads a file, which may be compressed, a buffer at a time.
type content struct {
	file *files.File
	// uncompressed is set once that is known.
	uncompressed bool
	// held is set for a compressed file. Any other is open only while the buffer
	// is filled, since dozens of waves are read at once.
	held *files.Reader
	room *buffer
}

// read returns the bytes at an offset, which are valid until the next call. Each offset
// after the first must be where the bytes before it ended.
func (c *content) read(offset int64) ([]byte, error) {
	if c.room == nil {
		c.room = buffers.Get().(*buffer)
	}
	if c.held == nil && (c.uncompressed || offset == 0) {
		room := c.room[:]
		if left := c.file.Size - offset; left > 0 { // asking for more would take a second system call
			room = room[:min(left, int64(len(room)))]
		}
		n, err := c.file.ReadOnDisk(room, offset)
		// No compressor's output begins as a JSON object does.
		if c.uncompressed = c.uncompressed || n > 0 && c.room[0] == '{'; c.uncompressed {
			return c.room[:n], err
		}
	}
	if c.held == nil {
		r, err := c.file.Open()
		if err != nil {
			return nil, err
		}
		if c.uncompressed = !r.Compressed; c.uncompressed {
			r.Close()
			return c.read(offset)
		}
		c.held = r
		if _, err := io.CopyN(io.Discard, r, offset); err != nil {
			return nil, err
		}
	}
	n, err := io.ReadFull(c.held, c.room[:])
	return c.room[:n], err
}

func (c *content) closeFile() {
	if c.held != nil {
		c.held.Close()
		c.held = nil
	}
}

// release gives up the file and the buffer.
func (c *content) release() {
	if c.closeFile(); c.room != nil {
		buffers.Put(c.room)
		c.room = nil
	}
}
