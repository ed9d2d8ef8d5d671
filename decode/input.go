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
	zeros   zeroFinder
}

// otherEngine is the remedy for an engine that writes nothing, which it may do every time.
const otherEngine = "trace another engine (--att-shader-engine-mask)"

// reset starts on a stream and identifies it.
func (in *input) reset(r io.Reader) (err error) {
	in.Len, in.Offset, in.reader, in.err, in.hasData = 0, 0, r, nil, false
	in.Gap, in.zeros = 0, zeroFinder{}
	in.advance(0)
	if in.Len <= token.HeaderSize && !errors.Is(in.err, io.EOF) {
		return in.err
	}
	in.arch, err = token.Identify(in.Bytes[:in.Len])
	if err == nil && in.Len == token.HeaderSize {
		err = fmt.Errorf("%w: nothing follows the header, so this shader engine wrote no trace; %s", ErrNotATrace, otherEngine)
	}
	return err
}

// findGap ends a new window's tokens at the end of its first long run of zeros.
func (in *input) findGap() {
	z := &in.zeros
	if in.AfterGap = in.Gap != 0; in.AfterGap {
		in.Gap, *z = 0, zeroFinder{start: in.Offset, scanned: in.Offset}
	}
	z.scan(in.Bytes[:in.Len], in.Offset)
	if end := int(z.scanned - in.Offset); z.found && end <= in.Limit() {
		in.Gap = max(end, 1) // the last token of the window before may have passed it
	}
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
