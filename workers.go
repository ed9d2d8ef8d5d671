package att

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/attkit/attkit/record"
)

// A stage connects a stream's worker, which calls add and then close, to the
// caller's goroutine, which calls drain while the worker runs and finish after.
type stage struct {
	add func(*record.Batch) error
	// close returns the error of batches that add only passed on.
	close, drain, finish func() error
	// maySkip is set if add can return SkipRest.
	maySkip bool
}

type task struct {
	stage
	stream  *Stream
	done    chan struct{}
	outcome *outcome
	err     error
}

// run reads the streams, at most ahead of them beyond the last one finished.
func (p Pass) run(ctx context.Context, ahead int, begin func(context.Context, *Stream) stage) ([]Diagnostic, error) {
	if len(p.streams) == 0 {
		return nil, errors.New("none of the selected streams is of this trace")
	}
	if p.window.Empty() {
		return nil, fmt.Errorf("the time range %d-%d is empty", p.window.From, p.window.To)
	}
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer cancel()

	work := make(chan *task, ahead)
	defer close(work)
	progress := p.newProgress()
	for range min(p.trace.options.Jobs, ahead, len(p.streams)) {
		workers.Go(func() {
			for k := range work {
				k.err = ctx.Err()
				if k.err == nil {
					k.outcome, k.err = p.read(ctx, k.stream, progress, k.add)
				}
				if k.err = cmp.Or(k.close(), k.err); k.maySkip && errors.Is(k.err, SkipRest) {
					k.outcome, k.err = &outcome{stream: k.stream, skipped: true}, nil
				}
				close(k.done)
			}
		})
	}

	review := newReview(p)
	var started []*task
	for next := 0; next < len(p.streams) || len(started) > 0; started = started[1:] {
		for ; next < len(p.streams) && len(started) < ahead; next++ {
			s := p.streams[next]
			started = append(started, &task{stage: begin(ctx, s), stream: s, done: make(chan struct{})})
			work <- started[len(started)-1]
		}
		if err := started[0].complete(); err != nil {
			return nil, err
		}
		review.add(started[0].outcome)
		started[0] = nil
	}
	return review.conclude()
}

func (k *task) complete() error {
	if k.drain != nil {
		if err := k.drain(); err != nil {
			return err
		}
	}
	<-k.done
	if k.err != nil {
		return k.err
	}
	return k.finish()
}

// newProgress returns a function that counts bytes read.
func (p Pass) newProgress() func(int64) {
	t := p.trace
	done, total := int64(0), p.bytes()
	return func(bytes int64) {
		if t.options.Progress != nil {
			t.progress.Lock()
			defer t.progress.Unlock()
			done += bytes
			t.options.Progress(done, total)
		}
	}
}
