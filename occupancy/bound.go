package occupancy

import (
	"cmp"
	"math"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/isa"
)

// LeastNeeds are what is known of a kernel whose launch is not: it needs this much or more.
type LeastNeeds struct {
	// Chip is a name such as "gfx942". Without one, the GPU is any that has one of Targets.
	Chip    string
	Targets []isa.Target
	// VGPRs does not include AGPRs. LDSBytes is per workgroup.
	VGPRs, AGPRs, SGPRs, LDSBytes int
	// WaveSize, and the most threads that a workgroup can have, are 0 if they are unknown.
	WaveSize, MaxThreads int
	// Evidence says where the figures come from, as in "the listing's 126 VGPRs".
	Evidence string
}

// BoundOf returns a limit that the true one cannot exceed: the highest over every GPU, wave
// size and workgroup size that the needs leave open. It returns false if they fit none.
func BoundOf(least LeastNeeds) (bound Limit, ok bool) {
	const maxThreads, agprAlignment = 1024, 4
	chips := gpu.OfTargets(least.Targets)
	if named := gpu.Named(least.Chip); named != nil && named.VGPRs > 0 {
		chips = []*gpu.Chip{named}
	}
	for _, chip := range chips {
		n := Needs{WaveSize: 64, VGPRs: max(1, least.VGPRs, least.AGPRs), SGPRs: least.SGPRs, LDSBytes: least.LDSBytes}
		if chip.UnifiedAGPRs && least.AGPRs > 0 {
			n.VGPRs = roundUp(least.VGPRs, agprAlignment) + least.AGPRs
		}
		if chip.HasWGP && least.WaveSize != 64 {
			n.WaveSize = 32
		}
		most := roundUp(min(cmp.Or(least.MaxThreads, maxThreads), maxThreads), n.WaveSize)
		for n.Threads = n.WaveSize; n.Threads <= most; n.Threads += n.WaveSize {
			if limit, fits := limitOn(chip, n); fits && limit.Waves > bound.Waves {
				bound, ok = limit, true
			}
		}
	}
	if !ok {
		return Limit{}, false
	}
	// A workgroup's waves need not spread evenly, so one SIMD can hold more than the mean.
	bound.Waves = math.Ceil(bound.Waves)
	bound.UpperBound, bound.RestsOn = true, least.Evidence
	return bound, true
}
