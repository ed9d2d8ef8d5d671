package att

import (
	"context"
	"sync"

	"github.com/attkit/attkit/record"
)

// A relay hands copies of one stream's batches to another goroutine.
type relay struct {
	ctx   context.Context //nolint:containedctx // it lives as long as one stream of a pass
	queue chan *record.Batch
}

var spareBatches = sync.Pool{New: func() any { return new(record.Batch) }}

func newRelay(ctx context.Context) *relay {
	const batchesAhead = 8
	return &relay{ctx, make(chan *record.Batch, batchesAhead)}
}

func (r *relay) send(b *record.Batch) error {
	kept := spareBatches.Get().(*record.Batch)
	kept.CopyFrom(b)
	select {
	case r.queue <- kept:
		return nil
	case <-r.ctx.Done():
		return context.Cause(r.ctx)
	}
}

func (r *relay) close() error {
	close(r.queue)
	return nil
}

// drain visits the batches until the relay is closed.
func (r *relay) drain(visit func(*record.Batch) error) error {
	for b := range r.queue {
		if err := visit(b); err != nil {
			return err
		}
		spareBatches.Put(b)
	}
	return nil
}

// leavesWorkersIdle reports whether a stream is well over one worker's share of a pass, and long
// enough for a second goroutine to pay.
func leavesWorkersIdle(streamBytes, passBytes int64, workers int) bool {
	const leastBytes = 256 << 10
	return streamBytes >= leastBytes && 2*streamBytes*int64(workers) > 3*passBytes
}

// pipelined returns a stage whose accumulator runs beside the worker that decodes.
func pipelined(ctx context.Context, a Accumulator) stage {
	ctx, stop := context.WithCancelCause(ctx)
	r, result := newRelay(ctx), make(chan error, 1)
	go func() {
		err := r.drain(a.Add)
		stop(err)
		result <- err
	}()
	wait := func() error {
		close(r.queue)
		return <-result
	}
	return stage{add: r.send, close: wait, finish: a.Merge, maySkip: true}
}
