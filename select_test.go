package att_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/record"
)

// issueTimes returns the times of the instructions that a pass delivers, by stream.
func issueTimes(t *testing.T, pass att.Pass) (map[*att.Stream][]int64, []att.Diagnostic) {
	times := map[*att.Stream][]int64{}
	diagnostics, err := pass.Walk(t.Context(), func(s *att.Stream, b *record.Batch) error {
		for _, w := range b.Waves {
			for _, inst := range w.Instructions {
				times[s] = append(times[s], inst.Time)
			}
		}
		return nil
	})
	assert.NoError(t, err)
	return times, diagnostics
}

func TestOneStreamOrWindowIsReadAgainWhileOthersAre(t *testing.T) {
	trace := open(t, att.Options{}, demoFiles().write(t))
	whole, _ := issueTimes(t, trace.Select(att.Selection{}))
	require.Len(t, whole, 2)
	var passes sync.WaitGroup
	for _, s := range trace.Streams() {
		passes.Go(func() {
			const from, to = 50_000, 90_000
			got, _ := issueTimes(t, trace.Select(att.Selection{Streams: []*att.Stream{s}, From: from, To: to}))
			want := slices.DeleteFunc(slices.Clone(whole[s]), func(time int64) bool { return time < from || time >= to })
			assert.NotEmpty(t, want)
			assert.Equal(t, map[*att.Stream][]int64{s: want}, got)
		})
	}
	passes.Wait()
}

func TestAPassReturnsTheDiagnosticsOfItsOwnStreams(t *testing.T) {
	f := capture()
	f["42_7_shader_engine_1_3.att"] = []byte("not a trace at all")
	trace := open(t, att.Options{}, f.write(t))
	_, diagnostics := issueTimes(t, trace.Select(att.Selection{Streams: trace.Streams()[:1]}))
	assert.Empty(t, diagnostics)
	_, diagnostics = issueTimes(t, trace.Select(att.Selection{}))
	assert.Len(t, diagnostics, 1)
	assert.Empty(t, trace.Diagnostics(), "a selection leaves the trace as it was")
}

func TestEmptySelectionsAreRefused(t *testing.T) {
	trace := open(t, att.Options{}, capture().write(t))
	for want, selection := range map[string]att.Selection{
		"the time range 9-5 is empty": {From: 9, To: 5}, "none of the selected streams": {Streams: []*att.Stream{{}}},
	} {
		_, err := trace.Select(selection).Walk(t.Context(), nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnInterruptedBindingIsNotKept(t *testing.T) {
	d := open(t, att.Options{}, capture().write(t)).Dispatches()[0]
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, d.Bind(cancelled), context.Canceled)
	assert.Equal(t, "gfx942", d.GPU().Chip)
}
