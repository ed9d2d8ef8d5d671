package analysis_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/demo"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/record"
)

func TestLegsMakeUpTheCriticalPath(t *testing.T) {
	check := func(t *testing.T, input string) {
		trace, err := att.Open(t.Context(), []string{input}, att.Options{})
		require.NoError(t, err)
		defer trace.Close()
		var cycles int64
		var follow func(*record.Batch)
		var legs []analysis.PathLeg
		ends := map[int]int64{}
		require.NoError(t, trace.Walk(t.Context(), func(_ *att.Stream, b *record.Batch) error {
			if follow == nil {
				follow = analysis.FollowPaths(func(leg analysis.PathLeg) { legs = append(legs, leg) })
			}
			follow(b)
			for _, w := range b.Waves {
				ends[w.ID] = w.End
			}
			if b.Last {
				for _, leg := range legs {
					assert.True(t, leg.Begin < leg.End && leg.End <= ends[leg.Wave], leg)
					cycles += leg.End - leg.Begin
				}
				follow, legs = nil, nil
			}
			return nil
		}))
		explanation, err := analysis.Explain(t.Context(), trace)
		require.NoError(t, err)
		require.Positive(t, cycles)
		assert.Equal(t, explanation.Kernels[0].CriticalPath.Cycles, cycles)
	}
	t.Run("demo", func(t *testing.T) {
		dir := t.TempDir()
		require.NoError(t, demo.Save(dir, false))
		check(t, dir)
	})
	for _, name := range []string{"gfx950-triton-gemm-a", "gfx1201-wmma"} {
		t.Run(name, func(t *testing.T) { check(t, corpus.Case(t, name)) })
	}
}
