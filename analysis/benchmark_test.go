package analysis_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/corpus"
)

func benchmarkParts(b *testing.B, name string, parts analysis.Parts) {
	trace, err := att.Open(b.Context(), []string{corpus.Case(b, name)}, att.Options{Jobs: 1})
	require.NoError(b, err)
	defer trace.Close()
	for b.Loop() {
		_, err := analysis.Run(b.Context(), trace, analysis.Options{Parts: parts})
		require.NoError(b, err)
	}
}

func BenchmarkAnalyses(b *testing.B) {
	for name, parts := range map[string]analysis.Parts{
		"summary": analysis.PartSummary, "hotspots": analysis.PartHotspots, "loops": analysis.PartLoops,
		"waits": analysis.PartWaits, "waves": analysis.PartWaves,
	} {
		for _, capture := range []string{"gfx950-triton-gemm-a", "gfx1201-gemm"} {
			b.Run(name+"/"+capture, func(b *testing.B) { benchmarkParts(b, capture, parts) })
		}
	}
}
