package exporttest

import (
	"testing"

	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/record"
)

// A Stream is all the records of a stream. Waves are whole, with neighbouring
// segments of one state joined.
type Stream struct {
	record.Batch
	Source *att.Stream
	// clock is the latest batch's Time, and open has the unfinished waves by ID.
	clock int64
	open  map[int]int
}

// Add takes the next batch, and checks the promises of [record.Batch].
func (s *Stream) Add(t testing.TB, b *record.Batch) {
	require.False(t, s.Last, "a batch follows the last")
	if s.open == nil {
		s.open = map[int]int{}
	}
	for i, part := range b.Waves {
		index, open := s.open[part.ID]
		if i > 0 && part.ID <= b.Waves[i-1].ID || open == part.First || part.First && part.Begin < s.clock {
			t.Fatalf("wave %d, which begins at %d, is out of order at time %d", part.ID, part.Begin, s.clock)
		}
		if part.First {
			index, s.open[part.ID], s.Waves = len(s.Waves), len(s.Waves), append(s.Waves, record.Wave{})
		}
		states := s.Waves[index].States
		for _, segment := range part.States {
			if n := len(states); n > 0 && states[n-1].State == segment.State {
				states[n-1].Duration += segment.Duration
			} else {
				states = append(states, segment)
			}
		}
		part.First, part.Instructions, part.States = true, append(s.Waves[index].Instructions, part.Instructions...), states
		if s.Waves[index] = part; part.Last {
			delete(s.open, part.ID)
		}
	}
	s.Occupancy, s.Dispatches = append(s.Occupancy, b.Occupancy...), append(s.Dispatches, b.Dispatches...)
	s.Counters, s.ShaderData = append(s.Counters, b.Counters...), append(s.ShaderData, b.ShaderData...)
	s.Realtime, s.OtherSIMD, s.Events = append(s.Realtime, b.Realtime...), append(s.OtherSIMD, b.OtherSIMD...), append(s.Events, b.Events...)
	s.Kernels, s.Code, s.Info, s.Time, s.Last, s.Diagnostics, s.clock = b.Kernels, b.Code, b.Info, b.Time, b.Last, b.Diagnostics, b.Time
	if b.Last {
		require.Empty(t, s.open, "waves lack their last part")
	}
}

// Streams decodes a whole trace.
func Streams(t testing.TB, trace *att.Trace) []*Stream {
	t.Helper()
	var streams []*Stream
	require.NoError(t, trace.Walk(t.Context(), func(s *att.Stream, b *record.Batch) error {
		if s.Index == len(streams) {
			streams = append(streams, &Stream{Source: s})
		}
		streams[s.Index].Add(t, b)
		return nil
	}))
	return streams
}

// Kinds returns the kinds of some diagnostics.
func Kinds(diagnostics []att.Diagnostic) (kinds []record.DiagnosticKind) {
	for _, d := range diagnostics {
		kinds = append(kinds, d.Kind)
	}
	return kinds
}
