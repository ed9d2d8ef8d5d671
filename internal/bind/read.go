package bind

import (
	"cmp"
	"context"
	"sync"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// decoders keeps the storage of decoders that are done.
var decoders = sync.Pool{New: func() any { return new(decode.Decoder) }}

// A reader decodes a raw stream with its code.
type reader struct {
	raw        source.Raw
	decoder    *decode.Decoder
	realtimeHz uint64
}

func (b *matched) Open(ctx context.Context, s *source.Stream) (source.Batches, error) {
	if decoded := b.openDecoded(ctx, s); decoded != nil {
		return decoded, nil
	}
	raw, err := s.OpenRaw()
	if err != nil {
		return nil, err
	}
	r := &reader{raw: raw, decoder: decoders.Get().(*decode.Decoder), realtimeHz: b.realtimeHz}
	if err := r.decoder.Reset(raw, b.optionsWithCode(ctx, s)); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *reader) Next() *record.Batch {
	batch, _ := r.decoder.Next() // fails only after the last batch
	batch.Info.RealtimeHz = cmp.Or(batch.Info.RealtimeHz, r.realtimeHz)
	return batch
}

func (r *reader) Position() int64 { return r.raw.Position() }

func (r *reader) Close() {
	r.raw.Close()
	decoders.Put(r.decoder)
}

// optionsWithCode adds the code, and a search of the whole stream for late markers
// should an address need one.
func (b *matched) optionsWithCode(ctx context.Context, s *source.Stream) decode.Options {
	options := b.options(s)
	options.ReadInst = func(address record.Address) (isa.Inst, bool) {
		if object := b.Object(address.CodeObject); object != nil {
			return object.Inst(address.PC)
		}
		return isa.Inst{}, false
	}
	if b.markersEnabled && !b.surveys[s].whole {
		allMarkers := sync.OnceValue(func() []decode.Load { return look(ctx, s, wholeStream, options.MarkersEnabled).markers })
		options.Locate = func(absolute uint64) (record.Address, bool) {
			if address, ok := b.locate(s, absolute); ok {
				return address, true
			}
			return findMarker(allMarkers(), absolute)
		}
	}
	return options
}
