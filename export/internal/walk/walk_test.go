package walk_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/internal/walk"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/record"
)

// cutWhole is the selection of a time range, done the simple way on a whole wave.
func cutWhole(w record.Wave, r export.Range) (_ record.Wave, kept bool) {
	insts, states, clock := w.Instructions, w.States, w.Begin
	w.Instructions, w.States = nil, nil
	for _, inst := range insts {
		if r.Contains(inst.Time) {
			w.Instructions = append(w.Instructions, inst)
		}
	}
	for _, s := range states {
		if overlap := min(clock+s.Duration, r.To) - max(clock, r.From); overlap > 0 {
			w.States = append(w.States, record.Segment{State: s.State, Duration: overlap})
		}
		clock += s.Duration
	}
	kept = w.Begin < r.To && (w.End > r.From || len(w.States) > 0)
	w.Begin, w.End, w.Complete = max(w.Begin, r.From), max(min(w.End, r.To), r.From), w.Complete && w.End <= r.To
	return w, kept
}

func residentAt(events []record.Occupancy, time int64) (waves int) {
	for _, e := range events {
		if e.Time <= time && e.Start {
			waves++
		} else if e.Time <= time {
			waves--
		}
	}
	return waves
}

func checkRanges(t *testing.T, trace *att.Trace) {
	whole, random := exporttest.Streams(t, trace)[0], rand.New(rand.NewPCG(3, 4))
	first, last := whole.Occupancy[0].Time, whole.Occupancy[len(whole.Occupancy)-1].Time
	for range 8 {
		r := export.Range{From: first + random.Int64N(last-first)}
		r.To = r.From + 1 + random.Int64N((last-first)/3)
		var got exporttest.Stream
		_, err := walk.Walk(t.Context(), trace, export.Selection{Time: r}, func(p *walk.Piece) error {
			got.Add(t, p.Batch)
			return nil
		})
		require.NoError(t, err)
		var want []record.Wave
		for _, w := range whole.Waves {
			if w, kept := cutWhole(w, r); kept {
				want = append(want, w)
			}
		}
		slices.SortFunc(got.Waves, func(a, b record.Wave) int { return a.ID - b.ID })
		assert.True(t, reflect.DeepEqual(want, got.Waves), "%+v", r)
		for _, time := range []int64{r.From, (r.From + r.To) / 2, r.To - 1} {
			assert.Equal(t, residentAt(whole.Occupancy, time), residentAt(got.Occupancy, time))
		}
		assert.False(t, slices.ContainsFunc(got.Occupancy, func(e record.Occupancy) bool { return !r.Contains(e.Time) }))
	}
}

func TestTimeRanges(t *testing.T) {
	checkRanges(t, exporttest.Open(t, att.Options{Engines: []int{0}}, exporttest.Demo(t)))
}

func TestTimeRangesOfLongWaves(t *testing.T) {
	checkRanges(t, exporttest.Open(t, att.Options{Engines: []int{0}}, corpus.Streams(t, "gfx950-triton-gemm-a")))
}

func TestEmptySelections(t *testing.T) {
	trace, ignore := exporttest.Open(t, att.Options{}, exporttest.Eventful(t)), func(*walk.Piece) error { return nil }
	diagnostics, err := walk.Walk(t.Context(), trace, export.Selection{Waves: []export.Range{{From: 9}}}, ignore)
	require.NoError(t, err)
	last := diagnostics[len(diagnostics)-1]
	assert.Equal(t, record.Warning, last.Severity)
	assert.Contains(t, last.Message, "limited to waves 9-, and has 0 instruction-traced waves; choose among waves 0-3")
	_, err = walk.Walk(t.Context(), trace, export.Selection{Time: export.Range{From: 5, To: 5}}, ignore)
	assert.EqualError(t, err, "the time range 5-5 is empty")
}
