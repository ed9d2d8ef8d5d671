package files

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// maxWindow bounds the memory that a zstd frame or an xz block can ask for.
const maxWindow = 128 << 20

// A compression is told by a file's first bytes, whatever its name.
type compression struct {
	ending, magic string
	open          func(io.Reader) (io.Reader, error)
}

var compressions = []compression{
	{".gz", "\x1f\x8b", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{".zst", "\x28\xb5\x2f\xfd", openZstd},
	{".xz", "\xfd7zXZ\x00", openXZ},
	{".bz2", "BZh", func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }},
}

func compressionOf(head []byte) *compression {
	for i, c := range compressions {
		if bytes.HasPrefix(head, []byte(c.magic)) {
			return &compressions[i]
		}
	}
	return nil
}

// IsCompressed reports whether some bytes begin a compressed file.
func IsCompressed(head []byte) bool { return compressionOf(head) != nil }

// UncompressedName returns a name without the ending that a compressor adds.
func UncompressedName(name string) string {
	for _, c := range compressions {
		if strings.EqualFold(filepath.Ext(name), c.ending) {
			name = name[:len(name)-len(c.ending)]
		}
	}
	return name
}

func openZstd(r io.Reader) (io.Reader, error) {
	z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, err
	}
	return z.IOReadCloser(), nil
}

func openXZ(r io.Reader) (io.Reader, error) {
	const leastDictionary = 1 << 12 // the library takes the larger of this and the block's
	guard := &xzGuard{ahead: bufio.NewReaderSize(r, 1<<15)}
	return xz.ReaderConfig{DictCap: leastDictionary}.NewReader(bufio.NewReader(guard))
}

var errDictionary = fmt.Errorf("its xz dictionary is larger than %d MiB; unpack it with xz", maxWindow>>20)

// An xzGuard makes up for two things in the library. That allocates whatever dictionary a
// block asks for, up to 4 GiB, and takes a file that is cut between blocks for a whole one.
type xzGuard struct {
	ahead  *bufio.Reader
	offset int
	// last has the latest two bytes, apart from padding.
	last [2]byte
}

func (g *xzGuard) Read(p []byte) (int, error) {
	const alignment, maxHeader = 4, 1024
	p = p[:min(len(p), g.ahead.Size()-maxHeader)]
	next, err := g.ahead.Peek(len(p) + maxHeader)
	if len(next) == 0 {
		if errors.Is(err, io.EOF) && string(g.last[:]) != "YZ" { // which ends the footer
			err = io.ErrUnexpectedEOF
		}
		return 0, err
	}
	n := min(len(p), len(next))
	for at := -g.offset & (alignment - 1); at < n; at += alignment {
		if size := (int(next[at]) + 1) * alignment; at+size <= len(next) && asksTooMuch(next[at:at+size]) {
			if n = at; n == 0 {
				return 0, errDictionary
			}
		}
	}
	g.offset += n
	data := bytes.TrimRight(next[:n], "\x00")
	for _, b := range data[max(0, len(data)-2):] {
		g.last = [2]byte{g.last[1], b}
	}
	return g.ahead.Read(p[:n])
}

// asksTooMuch reports whether some bytes are a block's header with a dictionary past
// maxWindow. A header ends in the dictionary's size, padding and a checksum.
func asksTooMuch(header []byte) bool {
	const largest, lastDefined = 30, 40 // the codes of 128 MiB and 4 GiB
	body, sum := header[:len(header)-4], header[len(header)-4:]
	fields := bytes.TrimRight(body, "\x00")
	return len(fields) > 0 && fields[len(fields)-1] > largest && fields[len(fields)-1] <= lastDefined &&
		crc32.ChecksumIEEE(body) == binary.LittleEndian.Uint32(sum)
}
