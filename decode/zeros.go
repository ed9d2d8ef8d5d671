package decode

import (
	"encoding/binary"

	"github.com/attkit/attkit/internal/token"
)

// longZeroRun is the fewest zero bytes that are damage if data follows them: a disk's
// sector. Hardware pads only to the end of a 32-byte block.
const longZeroRun = 512

// A zeroFinder looks for long runs of zero bytes, in a stream that comes in pieces.
type zeroFinder struct {
	// scanned is how far it has looked. The bytes from start to there are zero.
	start, scanned int64
	// found is set if they are a long run, and the byte at scanned is not zero.
	found bool
}

// scan goes on in a piece that begins at an offset, no later than scanned.
func (z *zeroFinder) scan(piece []byte, offset int64) {
	const stride = longZeroRun / 2 // so that a long run holds one of the words looked at
	for at := int(z.scanned - offset); !z.found; {
		for at+8 <= len(piece) && binary.LittleEndian.Uint64(piece[at:]) == 0 {
			at += 8
		}
		for at < len(piece) && piece[at] == 0 {
			at++
		}
		z.scanned = offset + int64(at)
		if at == len(piece) {
			return
		}
		if z.found = z.scanned-z.start >= longZeroRun; z.found {
			return
		}
		at += stride
		for at+8 <= len(piece) && binary.LittleEndian.Uint64(piece[at:]) != 0 {
			at += stride
		}
		at = min(at, len(piece))
		first := at
		for piece[first-1] == 0 {
			first--
		}
		z.start = max(offset+int64(first), token.HeaderSize)
	}
}
