package att

import (
	"context"
	"fmt"
	"maps"

	"github.com/attkit/attkit/record"
)

// narrow readies the trace for Options.KeepWave, and notes that its results are of a part.
func (t *Trace) narrow(ctx context.Context) error {
	o := t.options
	if o.From == 0 && o.To == 0 && o.KeepWave == nil {
		return nil
	}
	if o.KeepWave != nil {
		kept := false
		first, waves, err := t.countWaves(ctx, func(id int64) { kept = kept || o.KeepWave(id) })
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

// FirstWaveIDs returns the id that [Options.KeepWave] and the exports give to each stream's wave 0,
// however the trace is narrowed. Unless a pass has read it, it may decode the trace to count them.
func (t *Trace) FirstWaveIDs(ctx context.Context) (map[*Stream]int64, error) {
	if t.firstWaves != nil {
		return maps.Clone(t.firstWaves), nil
	}
	first, waves := map[*Stream]int64{}, int64(0)
	for i, s := range t.streams {
		first[s] = waves
		if ids, known := t.waveIDs.Load(s); known {
			waves += ids.(int64)
		} else if i < len(t.streams)-1 {
			first, _, err := t.countWaves(ctx, func(int64) {})
			return first, err
		}
	}
	return first, nil
}

func (t *Trace) countWaves(ctx context.Context, visit func(id int64)) (first map[*Stream]int64, waves int64, err error) {
	first = map[*Stream]int64{}
	_, err = Pass{trace: t, streams: t.streams}.Walk(ctx, func(s *Stream, b *record.Batch) error {
		if _, begun := first[s]; !begun {
			first[s] = waves
		}
		for i := range b.Waves {
			id := first[s] + int64(b.Waves[i].ID)
			waves = max(waves, id+1)
			visit(id)
		}
		return nil
	})
	return first, waves, err
}

// keptWaves returns which of a stream's waves a pass keeps, or nil for all.
func (t *Trace) keptWaves(s *Stream) func(wave int) bool {
	if t.firstWaves == nil {
		return nil
	}
	return func(wave int) bool { return t.options.KeepWave(t.firstWaves[s] + int64(wave)) }
}
