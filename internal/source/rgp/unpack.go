package rgp

import (
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/attkit/attkit/internal/source"
)

// maxWindow bounds the memory that a compressed chunk can ask for.
const maxWindow = 128 << 20

// An unpacker reads a compressed chunk, and fails unless it has the size that the index gives.
type unpacker struct {
	decoder    *zstd.Decoder
	size, read int64
}

func newUnpacker(packed io.Reader, size int64) (*unpacker, error) {
	decoder, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	return &unpacker{decoder: decoder, size: size}, err
}

func (u *unpacker) Read(b []byte) (int, error) {
	n, err := u.decoder.Read(b)
	left := u.size - u.read
	u.read += min(int64(n), left)
	switch ended := errors.Is(err, io.EOF); {
	case int64(n) > left:
		return int(left), fmt.Errorf("it unpacks to more than the %d bytes that the index gives", u.size)
	case ended && u.read < u.size:
		return n, fmt.Errorf("it unpacks to %d bytes, and the index gives %d", u.read, u.size)
	case err != nil && !ended:
		return n, fmt.Errorf("cannot decompress it: %w", err)
	}
	return n, err
}

func (u *unpacker) release() { u.decoder.Close() }

// A packedStream is a raw stream that is stored as zstd.
type packedStream struct {
	source.Raw
	content *unpacker
}

func (s packedStream) Read(b []byte) (int, error) { return s.content.Read(b) }

func (s packedStream) Close() error {
	s.content.release()
	return s.Raw.Close()
}

// unpacking returns an opener of the content of what open reads.
func unpacking(open func() (source.Raw, error), size int64) func() (source.Raw, error) {
	return func() (source.Raw, error) {
		raw, err := open()
		if err != nil {
			return nil, err
		}
		content, err := newUnpacker(raw, size)
		if err != nil {
			return nil, errors.Join(err, raw.Close())
		}
		return packedStream{raw, content}, nil
	}
}
