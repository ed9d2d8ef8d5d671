package gfx9

import (
	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/token"
)

const (
	stampMask = 1<<48 - 1
	// stampReach is how far a time reset looks for its stamp. Captures have it
	// within a few tokens.
	stampReach = 1 << 10
)

// A clock keeps the time of a gfx9 stream.
type clock struct {
	Now int64

	hasOrigin         bool
	origin, lastStamp uint64
	restarts          int64
}

// Advance returns the time of the token at pos, whose first bytes are word.
//
// After a long silence the hardware writes a time reset and, a few tokens later,
// the stamp that belongs to it. Advance applies the stamp at the reset, and
// clears its delta in the window, so that it does not count again.
func (c *clock) Advance(w *core.Window, pos int, word uint64) int64 {
	if word&15 != token.Gfx9Misc {
		c.Now += delta(word)
		return c.Now
	}
	c.Now += int64(token.Gfx9MiscDelta.Of(word)) * token.Gfx9DeltaUnit
	if !isReset(word) {
		return c.Now
	}
	for ahead := pos + 2; ahead < min(w.Len, pos+stampReach); ahead += sizeOf(word) {
		word = w.Word(uint16(ahead))
		if isReset(word) {
			clear(w.Bytes[ahead : ahead+2])
			break
		}
		if word&15 == token.Gfx9Stamp && ahead+8 <= w.Len {
			w.Bytes[ahead] &^= byte(token.Gfx9Delta.Mask())
			c.set(token.Gfx9Wide.Of(word))
			break
		}
	}
	return c.Now
}

func isReset(word uint64) bool {
	return word&15 == token.Gfx9Misc && token.Gfx9MiscKind.Of(word) == token.Gfx9MiscTimeReset
}

func (c *clock) set(stamp uint64) {
	elapsed := (stamp - c.origin) & stampMask
	if c.hasOrigin && elapsed > stampMask/2 {
		return // a stamp from before the origin
	}
	// The counter never goes back, so such a stamp opens another recording.
	restarted := c.hasOrigin && elapsed <= (c.lastStamp-c.origin)&stampMask
	if restarted {
		c.restarts++
	}
	if restarted || !c.hasOrigin {
		c.origin, c.hasOrigin = stamp-uint64(c.Now)+4, true
		elapsed = (stamp - c.origin) & stampMask
		if elapsed > stampMask/2 {
			elapsed = uint64(c.Now)
		}
	}
	c.Now, c.lastStamp = int64(elapsed&^3), stamp
}
