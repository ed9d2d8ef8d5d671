package att

import (
	"context"
	"errors"
	"slices"

	"github.com/attkit/attkit/internal/wavetime/window"
	"github.com/attkit/attkit/record"
)

// SkipRest, from [Accumulator.Add], ends the reading of that stream and is no error. The stream
// is still merged. Its diagnostics are lost, since they come with its last batch.
var SkipRest = errors.New("skip the rest of this stream") //nolint:errname,staticcheck,revive // named as fs.SkipDir is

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
// merges. A stream that would leave processors idle is decoded on one while its
// accumulator runs on another.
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
	bytes := p.bytes()
	return p.run(ctx, p.trace.options.Jobs+ahead, func(ctx context.Context, s *Stream) stage {
		a := begin(s)
		if leavesWorkersIdle(s.Size, bytes, p.trace.options.Jobs) {
			return pipelined(ctx, a)
		}
		return stage{add: a.Add, close: func() error { return nil }, finish: a.Merge, maySkip: true}
	})
}

// Walk is [Trace.Walk] for the selection. It returns what [Pass.Accumulate] does.
func (p Pass) Walk(ctx context.Context, visit func(*Stream, *record.Batch) error) ([]Diagnostic, error) {
	nothing := func() error { return nil }
	if p.trace.options.Jobs == 1 {
		return p.run(ctx, 1, func(_ context.Context, s *Stream) stage {
			return stage{add: func(b *record.Batch) error { return visit(s, b) }, close: nothing, finish: nothing}
		})
	}
	// visit sets the pace, so more workers would only hold more batches.
	const workers = 4
	return p.run(ctx, min(p.trace.options.Jobs, workers), func(ctx context.Context, s *Stream) stage {
		r := newRelay(ctx)
		drain := func() error { return r.drain(func(b *record.Batch) error { return visit(s, b) }) }
		return stage{add: r.send, close: r.close, drain: drain, finish: nothing}
	})
}

func (p Pass) bytes() (sum int64) {
	for _, s := range p.streams {
		sum += s.Size
	}
	return sum
}
