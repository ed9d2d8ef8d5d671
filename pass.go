package att

import (
	"context"
	"slices"
	"sync"

	"github.com/attkit/attkit/internal/wavetime/window"
	"github.com/attkit/attkit/record"
)

// An Accumulator takes the records of one stream.
type Accumulator interface {
	// Add is called for each of the stream's batches, in order. The accumulators
	// of different streams run at the same time.
	Add(*record.Batch) error
	// Merge is called after the last batch, to fold the stream into a whole.
	// Merges run one at a time, in order of the streams.
	Merge() error
}

// Accumulate decodes the streams in parallel, each into its own accumulator.
// begin is called for one stream at a time, in order, but not in step with the
// merges.
//
// Bad data is no error as long as some stream can be decoded: see
// [Trace.Diagnostics]. The errors are those of ctx and the accumulators, that
// nothing could be decoded, or that no kernel matches [Options.Kernel].
func (t *Trace) Accumulate(ctx context.Context, begin func(*Stream) Accumulator) error {
	return t.remember(t.Select(Selection{}).Accumulate(ctx, begin))
}

// Walk calls visit for every batch of every stream, in order and one at a time,
// while workers decode ahead. Each stream has at least one batch. A batch is
// valid until visit returns. Errors are as for [Trace.Accumulate].
func (t *Trace) Walk(ctx context.Context, visit func(*Stream, *record.Batch) error) error {
	return t.remember(t.Select(Selection{}).Walk(ctx, visit))
}

// remember keeps the diagnostics of a whole pass, unless that was cut short.
func (t *Trace) remember(diagnostics []Diagnostic, err error) error {
	if diagnostics != nil {
		t.latest.Store(&diagnostics)
	}
	return err
}

// A Selection is a part of a trace. The zero value is all of it.
type Selection struct {
	// Streams, unless empty, keeps these of the trace's streams.
	Streams []*Stream
	// From and To keep a range of cycles, counted from each stream's own zero. A To of
	// 0 means no end. The result is like a recording of that range alone: waves and
	// states are cut to it, and instructions are kept if they begin in it. A stream
	// is still decoded whole.
	From, To int64
}

// A Pass reads a selection of a trace. It keeps nothing between reads, so any
// number of them can run at once.
type Pass struct {
	trace   *Trace
	streams []*Stream
	window  window.Range
}

// Select returns the pass over a selection. Streams of other traces are ignored.
func (t *Trace) Select(selection Selection) Pass {
	p := Pass{trace: t, streams: t.streams, window: window.Range{From: selection.From, To: selection.To}}
	if p.window == (window.Range{}) {
		p.window = window.Range{From: t.options.From, To: t.options.To}
	}
	if len(selection.Streams) > 0 {
		chosen := map[*Stream]bool{}
		for _, s := range selection.Streams {
			chosen[s] = true
		}
		p.streams = slices.DeleteFunc(t.Streams(), func(s *Stream) bool { return !chosen[s] })
	}
	return p
}

// Accumulate is [Trace.Accumulate] for the selection. It returns the diagnostics of
// [Open] and of the streams that it read, or none if it was cut short.
func (p Pass) Accumulate(ctx context.Context, begin func(*Stream) Accumulator) ([]Diagnostic, error) {
	// Finished streams wait for their turn to merge. This many keep the workers
	// busy behind a long one.
	const ahead = 64
	return p.run(ctx, p.trace.options.Jobs+ahead, func(_ context.Context, s *Stream) stage {
		a := begin(s)
		return stage{add: a.Add, close: func() {}, finish: a.Merge}
	})
}

// Walk is [Trace.Walk] for the selection. It returns what [Pass.Accumulate] does.
func (p Pass) Walk(ctx context.Context, visit func(*Stream, *record.Batch) error) ([]Diagnostic, error) {
	if p.trace.options.Jobs == 1 {
		return p.run(ctx, 1, func(_ context.Context, s *Stream) stage {
			return stage{add: func(b *record.Batch) error { return visit(s, b) }, close: func() {}, finish: func() error { return nil }}
		})
	}
	// visit sets the pace, so more workers would only hold more batches.
	const workers, batchesAhead = 4, 8
	spare := sync.Pool{New: func() any { return new(record.Batch) }}
	return p.run(ctx, min(p.trace.options.Jobs, workers), func(ctx context.Context, s *Stream) stage {
		queue := make(chan *record.Batch, batchesAhead)
		add := func(b *record.Batch) error {
			kept := spare.Get().(*record.Batch)
			kept.CopyFrom(b)
			select {
			case queue <- kept:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		drain := func() error {
			for b := range queue {
				if err := visit(s, b); err != nil {
					return err
				}
				spare.Put(b)
			}
			return nil
		}
		return stage{add: add, close: func() { close(queue) }, drain: drain, finish: func() error { return nil }}
	})
}
