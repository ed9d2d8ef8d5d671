package exporttest

import (
	"testing"

	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/testkit/batchtest"
	"github.com/attkit/attkit/record"
)

// A Stream is all the records of a stream. After the last batch its waves are
// whole, with neighbouring segments of one state joined.
type Stream struct {
	batchtest.Stream
	Source *att.Stream
}

// Add takes the next batch, and checks the promises of [record.Batch].
func (s *Stream) Add(t testing.TB, b *record.Batch) {
	t.Helper()
	s.Filtered = true
	require.NoError(t, s.Stream.Add(b))
	if b.Last {
		for i := range s.Waves {
			s.Waves[i].States = batchtest.MergeStates(s.Waves[i].States)
		}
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
