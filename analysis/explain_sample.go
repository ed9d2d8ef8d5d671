package analysis

import (
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

// sampledInstructions is shared among a trace's streams by their size.
var sampledInstructions = 3e6

// quotaOf returns a stream's part of the sample. Smaller traces get more, so that most are
// followed whole; a large one is sampled in any case, and its summary should be quick.
func quotaOf(streamBytes, traceBytes int64) int64 {
	const largeTrace, partIfLarge = 80e6, 0.2
	instructions := sampledInstructions
	if traceBytes > largeTrace {
		instructions *= partIfLarge
	}
	return max(1, int64(instructions*ratio(streamBytes, traceBytes)))
}

// A workgroupSample keeps each kernel's first workgroups in one stream: those that start
// before its waves have run a quota of instructions. They are followed to their end.
type workgroupSample struct {
	// quota is 0 for no limit.
	quota   int64
	kernels []kernelSample
	batch   record.Batch
}

type kernelSample struct {
	instructions, latestStart int64
	// closed is set once a wave was not kept, and dropFrom is its ID.
	closed   bool
	dropFrom int
}

// filter returns a batch with the sample's waves, valid until the next call. It calls
// stop with the start of each kernel's first wave that is not kept.
func (s *workgroupSample) filter(b *record.Batch, stop func(record.KernelID, int64)) *record.Batch {
	if s.quota == 0 {
		return b
	}
	// A workgroup's waves start closer together than this.
	const betweenWorkgroups = 64
	s.kernels = reuse.Grown(s.kernels, len(b.Kernels))
	waves := s.batch.Waves[:0]
	for i := range b.Waves {
		w := &b.Waves[i]
		k := &s.kernels[w.Kernel]
		if w.First && !k.closed {
			// Where waves start without a pause, the sample has to end somewhere.
			if k.instructions >= s.quota && w.Begin-k.latestStart > betweenWorkgroups || k.instructions >= 4*s.quota+int64(sampledInstructions) {
				k.closed, k.dropFrom = true, w.ID
				stop(w.Kernel, w.Begin)
			}
			k.latestStart = w.Begin
		}
		if !k.closed || w.ID < k.dropFrom {
			waves, k.instructions = append(waves, *w), k.instructions+int64(len(w.Instructions))
		}
	}
	s.batch = *b
	s.batch.Waves = waves
	return &s.batch
}
