package decode

import (
	"errors"
	"io"
	"iter"

	"github.com/attkit/attkit/decode/internal/gfx9"
	"github.com/attkit/attkit/decode/internal/rdna"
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
		list := listRDNA
		if in.generation == 9 {
			list = listGfx9
		}
		if list(in, emit) && !errors.Is(in.err, io.EOF) {
			yield(Token{}, in.err)
		}
	}
}

type emitToken func(spec *token.Spec, word uint64, bit, bits int, time int64) bool

func listGfx9(in *input, emit emitToken) bool {
	if !emit(&token.Gfx9Header, in.Word(0), 0, token.Gfx9Header.Bits, 0) {
		return false
	}
	var clock gfx9.Clock
	format := token.FormatOf(9)
	for pos := token.HeaderSize; ; pos = 0 {
		for pos < in.Limit() {
			word := in.Word(uint16(pos))
			spec := format.ByFirstByte[uint8(word)]
			if pos+spec.Bits/8 > in.Len {
				break
			}
			if !emit(spec, word, 8*pos, spec.Bits, clock.Advance(&in.Window, pos, word)) {
				return false
			}
			pos += spec.Bits / 8
		}
		if in.Final {
			return true
		}
		in.advance(pos)
	}
}

func listRDNA(in *input, emit emitToken) bool {
	scanner := rdna.NewScanner(in.generation)
	for {
		spec, word, at := scanner.Next(&in.Window, 2*in.Limit())
		switch {
		case spec != nil:
			if !emit(spec, word, 4*at, 4*(scanner.Nibble-at), scanner.Now) {
				return false
			}
		case in.Final:
			return true
		default:
			in.advance(scanner.Nibble / 2)
			scanner.Nibble %= 2
		}
	}
}
