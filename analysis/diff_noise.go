package analysis

import (
	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/noise"
	"github.com/attkit/attkit/record"
)

// noiseAnalyzer gathers what [Compare] needs to tell a change from chance.
type noiseAnalyzer struct {
	totals perKernel[noise.Totals]
}

func (*noiseAnalyzer) needs() needs { return needsWorkgroups }

func (a *noiseAnalyzer) begin(*att.Stream) streamAnalyzer { return &streamNoise{analyzer: a} }

func (*noiseAnalyzer) answer(*Results, *outcome) {}

type streamNoise struct {
	noise.Tracker
	analyzer *noiseAnalyzer
}

func (s *streamNoise) add(b *record.Batch) { s.Settle(b) }

func (s *streamNoise) merge(kernels []streamKernel) {
	for _, k := range kernels {
		s.analyzer.totals.of(k.whole).Merge(s.Kernels.At(k.id), k.sites)
	}
}
