package decode

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/token"
)

// input slides a window over a stream. The window is always full, or final, so
// what is decoded from it does not depend on the sizes of the reads.
type input struct {
	core.Window
	reader io.Reader
	arch   *gpu.Arch
	// err is what ended the stream, io.EOF included.
	err error
	// hasData is set once a byte after the header is not zero.
	hasData bool
}

// reset starts on a stream and identifies it.
func (in *input) reset(r io.Reader) (err error) {
	in.Len, in.Offset, in.reader, in.err, in.hasData = 0, 0, r, nil, false
	in.advance(0)
	if in.Len <= token.HeaderSize && !errors.Is(in.err, io.EOF) {
		return in.err
	}
	in.arch, err = token.Identify(in.Bytes[:in.Len])
	if err == nil && in.Len == token.HeaderSize {
		err = fmt.Errorf("%w: nothing follows the header, so the GPU wrote no data; record it again", ErrNotATrace)
	}
	return err
}

// advance drops the first used bytes and refills the window.
func (in *input) advance(used int) {
	const maxEmptyReads = 100
	in.Len = copy(in.Bytes[:], in.Bytes[used:in.Len])
	in.Offset += int64(used)
	for empty := 0; in.Len < core.WindowSize && in.err == nil; {
		var n int
		n, in.err = in.reader.Read(in.Bytes[in.Len:core.WindowSize])
		in.Len += n
		empty++
		if n > 0 {
			empty = 0
		} else if empty == maxEmptyReads && in.err == nil {
			in.err = io.ErrNoProgress
		}
	}
	// A reader may report its end with its last bytes or after them. A full
	// window is never final, so that both give the same batches.
	in.Final = in.Len < core.WindowSize
	clear(in.Bytes[in.Len : in.Len+16])
	if !in.hasData {
		afterHeader := min(in.Len, int(max(0, token.HeaderSize-in.Offset)))
		in.hasData = slices.ContainsFunc(in.Bytes[afterHeader:in.Len], func(b byte) bool { return b != 0 })
	}
}
