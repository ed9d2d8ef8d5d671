package decode

import (
	"errors"
	"io"
	"iter"

	"github.com/attkit/attkit/internal/token"
)

// A Token is one packet of the wire format, uninterpreted.
type Token struct {
	// BitOffset and Bits give its place in the stream. RDNA tokens can start in
	// the middle of a byte.
	BitOffset int64
	Bits      int
	// Time is the stream's clock after the token.
	Time int64
	// Kind and the names of Fields are those of docs/stream-gfx9.md and
	// docs/stream-rdna.md.
	Kind string
	// Fields is valid until the next token.
	Fields []TokenField
}

// A TokenField is a named part of a [Token].
type TokenField struct {
	Name  string
	Value uint64
}

// Tokens lists a stream's tokens, for looking into damage or a new format. It
// goes on where a [Decoder] would give up. Up to 16 NOP tokens in a row are
// listed as one. An error is the sequence's last element.
func Tokens(r io.Reader) iter.Seq2[Token, error] {
	return func(yield func(Token, error) bool) {
		in := new(input)
		if err := in.reset(r); err != nil {
			yield(Token{}, err)
			return
		}
		var fields []TokenField
		emit := func(spec *token.Spec, word uint64, bit, bits int, time int64) bool {
			fields = fields[:0]
			for _, f := range spec.Fields {
				fields = append(fields, TokenField{f.Name, f.Of(word)})
			}
			return yield(Token{8*in.Offset + int64(bit), bits, time, spec.Kind.String(), fields}, nil)
		}
		format := wireFormats[in.arch.Wire]
		lister := format.family.NewLister(format.tokens())
		for {
			used, ok := lister.List(&in.Window, emit)
			if !ok {
				return
			}
			if in.Final {
				break
			}
			in.advance(used)
		}
		if !errors.Is(in.err, io.EOF) {
			yield(Token{}, in.err)
		}
	}
}
