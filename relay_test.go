package att_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/testkit/batchtest"
	"github.com/attkit/attkit/record"
)

// longStream has one synthetic stream of many batches, which a second worker would leave alone.
func longStream(t *testing.T) string {
	return fileSet{"1_1_shader_engine_0_1.att": run(strings.Repeat("sv", 100_000)).Bytes()}.write(t)
}

func TestALoneStreamGivesTheSameBatchesToTwoWorkers(t *testing.T) {
	input := longStream(t)
	var got [2]batchtest.Stream
	for i := range got {
		require.NoError(t, open(t, att.Options{Jobs: i + 1}, input).Accumulate(t.Context(), func(*att.Stream) att.Accumulator {
			return accumulator{got[i].Add, func() error { assert.True(t, got[i].Last); return nil }}
		}))
	}
	require.Greater(t, got[0].Batches, 10)
	assert.True(t, assert.ObjectsAreEqual(got[0], got[1]))
}

func TestALoneStreamStops(t *testing.T) {
	input, refused := longStream(t), errors.New("no thanks")
	for jobs := 1; jobs <= 2; jobs++ {
		trace := open(t, att.Options{Jobs: jobs}, input)
		var batches, merges int
		pass := func(ctx context.Context, add func(*record.Batch) error) error {
			batches, merges = 0, 0
			return trace.Accumulate(ctx, func(*att.Stream) att.Accumulator {
				return accumulator{func(b *record.Batch) error { batches++; return add(b) }, func() error { merges++; return nil }}
			})
		}
		require.NoError(t, pass(t.Context(), func(*record.Batch) error { return att.SkipRest }))
		assert.Equal(t, []int{1, 1}, []int{batches, merges})

		require.ErrorIs(t, pass(t.Context(), func(*record.Batch) error { return refused }), refused)
		assert.Equal(t, []int{1, 0}, []int{batches, merges})

		require.ErrorIs(t, pass(t.Context(), func(b *record.Batch) error {
			if b.Last {
				return refused
			}
			return nil
		}), refused)

		ctx, cancel := context.WithCancel(t.Context())
		require.ErrorIs(t, pass(ctx, func(*record.Batch) error { cancel(); return nil }), context.Canceled)
		require.ErrorIs(t, trace.Walk(t.Context(), func(*att.Stream, *record.Batch) error { return att.SkipRest }), att.SkipRest)
	}
}

func TestAPassNumbersTheWavesOnItsWay(t *testing.T) {
	input := manyStreams(t)
	byIndex := func(trace *att.Trace) (ids []int64) {
		first, err := trace.FirstWaveIDs(t.Context())
		require.NoError(t, err)
		for _, s := range trace.Streams() {
			ids = append(ids, first[s])
		}
		return ids
	}
	var reads int
	read := open(t, att.Options{To: 500, Progress: func(int64, int64) { reads++ }}, input)
	require.NoError(t, read.Walk(t.Context(), func(*att.Stream, *record.Batch) error { return nil }))
	reads = 0
	assert.Equal(t, byIndex(open(t, att.Options{}, input)), byIndex(read))
	assert.Zero(t, reads)
}
