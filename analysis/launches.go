package analysis

import (
	"cmp"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

// firstLaunches is an analyzer that only keeps each kernel's first launch.
type firstLaunches struct{ perKernel[*record.Dispatch] }

func (*firstLaunches) needs() needs { return needsSteps }

func (a *firstLaunches) begin(*att.Stream) streamAnalyzer { return &streamLaunches{whole: a} }

func (*firstLaunches) answer(*Results, *outcome) {}

type streamLaunches struct {
	whole *firstLaunches
	// first is indexed by record.KernelID.
	first []*record.Dispatch
}

func (s *streamLaunches) add(b *record.Batch) {
	s.first = reuse.Grown(s.first, len(b.Kernels))
	for i := range b.Dispatches {
		if first := &s.first[b.Dispatches[i].Kernel]; *first == nil {
			*first = new(b.Dispatches[i])
		}
	}
}

func (s *streamLaunches) merge(kernels []streamKernel) {
	for _, k := range kernels {
		first := s.whole.of(k.whole)
		*first = cmp.Or(*first, s.first[k.id])
	}
}
