package att

import (
	"context"
	"fmt"

	"github.com/attkit/attkit/record"
)

// narrow readies the trace for Options.KeepWave, and notes that its results are of a part.
func (t *Trace) narrow(ctx context.Context) error {
	o := t.options
	if o.From == 0 && o.To == 0 && o.KeepWave == nil {
		return nil
	}
	if o.KeepWave != nil {
		first, kept := map[*Stream]int64{}, false
		var waves int64
		_, err := Pass{trace: t, streams: t.streams}.Walk(ctx, func(s *Stream, b *record.Batch) error {
			if _, begun := first[s]; !begun {
				first[s] = waves
			}
			for i := range b.Waves {
				id := first[s] + int64(b.Waves[i].ID)
				waves, kept = max(waves, id+1), kept || o.KeepWave(id)
			}
			return nil
		})
		if err != nil {
			return err
		}
		if !kept {
			return fmt.Errorf("%s: none of the chosen waves is among its %d instruction-traced ones, which are numbered from 0", t.dispatches[0].Process, waves)
		}
		t.firstWaves = first
	}
	t.opening = append(t.opening, Diagnostic{Path: t.dispatches[0].Process, Diagnostic: record.Diagnosticf(record.Note, record.LeftOut,
		"only the chosen waves and cycles count, so a SIMD may seem idler than it was, and a first wait may lack its cause")})
	return nil
}

// keptWaves returns which of a stream's waves a pass keeps, or nil for all.
func (t *Trace) keptWaves(s *Stream) func(wave int) bool {
	if t.firstWaves == nil {
		return nil
	}
	return func(wave int) bool { return t.options.KeepWave(t.firstWaves[s] + int64(wave)) }
}
