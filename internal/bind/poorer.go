package bind

import (
	"context"
	"fmt"
	"slices"

	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/record"
)

// poorer says how a stream falls short of the records that were once decoded from it, or
// returns "". A stream that was cut or lossy already then is no poorer, and says so itself.
// One that is suspect, or looks damaged, must also have as many instructions.
func (b *matched) poorer(ctx context.Context, s *source.Stream, suspect bool) string {
	raw, err := s.OpenRaw()
	if err != nil {
		return err.Error()
	}
	raw.Close()
	if b.surveys[s].generation == 0 {
		return "it holds no trace"
	}
	t, listed := b.tally(ctx, s), len(s.Spare.Waves)
	switch {
	case ctx.Err() != nil || t.has(record.PacketsLost):
	case t.events < s.Spare.Events:
		return fmt.Sprintf("it is cut or damaged, and has only %d of its viewer directory's %d wave starts and ends", t.events, s.Spare.Events)
	// Decoders can differ on when a wave ends, so that alone is not held against a sound stream.
	case t.intact < listed && slices.ContainsFunc(t.diagnostics, isError), t.begun > 0 && t.begun < listed:
		return fmt.Sprintf("it is damaged, and has only %d of its viewer directory's %d instruction-traced waves whole", t.intact, listed)
	case listed > 0 && (suspect || t.has(record.Damaged, record.CodeMismatch)):
		if want := countInstructions(ctx, s.Spare); t.instructions < want || t.instructions > want && t.has(record.Damaged) {
			return fmt.Sprintf("it is damaged, and has %d instructions where its viewer directory has %d", t.instructions, want)
		}
	}
	return ""
}

// A streamTally sets a raw stream beside its spare.
type streamTally struct {
	events, instructions int
	// begun counts the spare's waves that begin in the stream, and intact those that also end alike.
	begun, intact int
	diagnostics   []record.Diagnostic
}

func (t streamTally) has(kinds ...record.DiagnosticKind) bool {
	return slices.ContainsFunc(t.diagnostics, func(d record.Diagnostic) bool { return slices.Contains(kinds, d.Kind) })
}

func (b *matched) tally(ctx context.Context, s *source.Stream) (t streamTally) {
	ends := make(map[source.WaveSpan]int64, len(s.Spare.Waves))
	for _, w := range s.Spare.Waves {
		ends[source.WaveSpan{SIMD: w.SIMD, Slot: w.Slot, Begin: w.Begin}] = w.End
	}
	peek(ctx, s, wholeStream, b.optionsWithCode(ctx, s), func(batch *record.Batch) bool {
		for i := range batch.Waves {
			w := &batch.Waves[i]
			t.instructions += len(w.Instructions)
			if end, listed := ends[source.WaveSpan{SIMD: w.Place.SIMD, Slot: w.Place.Slot, Begin: w.Begin}]; listed && w.Last {
				t.begun++
				if source.SameMoment(end, w.End) || !w.Complete && end <= batch.Time {
					t.intact++
				}
			}
		}
		t.events, t.diagnostics = t.events+len(batch.Occupancy), slices.Clone(batch.Diagnostics)
		return true
	})
	return t
}

func countInstructions(ctx context.Context, s *source.Stream) (n int) {
	batches := s.OpenBatches()
	defer batches.Close()
	for last := false; !last && ctx.Err() == nil; {
		batch := batches.Next()
		for i := range batch.Waves {
			n += len(batch.Waves[i].Instructions)
		}
		last = batch.Last
	}
	return n
}
