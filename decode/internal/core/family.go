package core

import "github.com/attkit/attkit/internal/token"

// A Family reads the wire formats that share a framing and timing rules.
type Family interface {
	// NewDecoder starts on a stream that opens with the given word.
	NewDecoder(c *Core, format *token.Format, header uint64) Decoder
	NewLister(format *token.Format) Lister
}

// A Decoder turns one stream's tokens into records of a Core.
type Decoder interface {
	// Decode takes the tokens that start before the window's limit and returns
	// the number of bytes that it is done with.
	Decode(*Window) int
	// Finish ends the stream, which had the given length in bytes.
	Finish(length int64)
}

// A Lister frames and times one stream's tokens, without interpreting them.
type Lister interface {
	// List emits the tokens that start before the window's limit and returns the
	// number of bytes that it is done with. ok is false if emit stopped it.
	List(w *Window, emit Emit) (used int, ok bool)
}

// Emit takes a token's first 64 bits, its place in the window and its time. It
// returns false to stop the listing.
type Emit func(spec *token.Spec, word uint64, bit, bits int, time int64) bool
