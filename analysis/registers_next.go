package analysis

import (
	"cmp"
	"sort"

	"github.com/attkit/attkit/analysis/internal/live"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/occupancy"
	"github.com/attkit/attkit/record"
)

// NextWave is what a kernel must give up to reach the next higher occupancy. It takes all of the
// savings that are not 0. Workgroups come whole, so the step can be more or less than one wave.
type NextWave struct {
	// WavesNow and Waves are theoretical occupancies, in waves per SIMD.
	WavesNow float64 `json:"waves_now" unit:"waves" doc:"waves that a SIMD can hold now"`
	Waves    float64 `json:"waves" unit:"waves" doc:"waves that a SIMD could hold"`
	// FreeVGPRs counts VGPRs and AGPRs together where one file holds both.
	FreeVGPRs    int `json:"free_vgprs" unit:"registers" doc:"vector registers to free"`
	FreeSGPRs    int `json:"free_sgprs" unit:"registers" doc:"SGPRs to free"`
	FreeLDSBytes int `json:"free_lds_bytes" unit:"bytes" doc:"LDS that a workgroup must free"`
	// MaxVGPRs is what the kernel has now if it need free none.
	MaxVGPRs int `json:"max_vgprs" unit:"registers" doc:"vector registers that it would then have"`
	// RegistersOnly is set if the launch is unknown. The figures are then those of vector
	// registers alone, and LDS or the size of a workgroup may allow fewer waves.
	RegistersOnly bool `json:"registers_only" unit:"boolean" doc:"whether the launch is unknown, so that only vector registers count"`
}

// nextWave returns nil if the kernel's code is missing, too.
func (k *kernel) nextWave(launch *record.Dispatch) *NextWave {
	code, f := k.liveness(launch)
	if f == nil {
		return nil
	}
	return nextWave(k.Dispatch.GPU().Chip, &code, f.Named, launch)
}

// nextWave returns nil if the kernel's occupancy is unknown or at its ceiling. chip may be empty, and launch nil.
func nextWave(chip string, code *kernelCode, named live.Count, launch *record.Dispatch) *NextWave {
	used := max(named.VGPRs, named.AGPRs, 1)
	if code.chip.UnifiedAGPRs && named.AGPRs > 0 {
		used = (named.VGPRs+3)&^3 + named.AGPRs // AGPRs start at a multiple of 4
	}
	used = max(used, code.UsedVGPRs)
	next := &NextWave{RegistersOnly: launch == nil || chip == "" || wavetime.Threads(launch) == 0}
	needs := occupancy.Needs{Threads: gpu.SIMDsPerCU * code.WaveSize, WaveSize: code.WaveSize, VGPRs: max(used, code.VGPRs)}
	if !next.RegistersOnly {
		needs = occupancy.Needs{
			Threads: wavetime.Threads(launch), WaveSize: launch.WaveSize, VGPRs: launch.VGPRs, SGPRs: launch.SGPRs, LDSBytes: launch.LDSBytes,
			HalfUnit: !wavetime.UsesWholeWGP(launch),
		}
	}
	// Radeon chips of one instruction set differ in registers.
	if chip == "" && !code.chip.HasWGP {
		chip = code.chip.Target.String()
	}
	waves := func(n occupancy.Needs) float64 {
		limit, _ := occupancy.LimitOf(chip, n) // 0 waves if unknown
		return limit.Waves
	}
	least := needs
	least.VGPRs, least.SGPRs, least.LDSBytes = 1, 0, 0
	if next.WavesNow = waves(needs); next.WavesNow == 0 || waves(least) == next.WavesNow {
		return nil
	}
	// most returns how much of one resource, up to what the kernel has, still allows more waves.
	most := func(resource func(*occupancy.Needs) *int) int {
		trial := least
		return sort.Search(*resource(&needs), func(n int) bool {
			*resource(&trial) = n + 1
			return waves(trial) <= next.WavesNow
		})
	}
	then := needs
	then.VGPRs = most(func(n *occupancy.Needs) *int { return &n.VGPRs })
	then.SGPRs = most(func(n *occupancy.Needs) *int { return &n.SGPRs })
	then.LDSBytes = most(func(n *occupancy.Needs) *int { return &n.LDSBytes })
	// Allocations are rounded up, so the saving counts from what is used, where that is known.
	free := func(allocated, used, allowed int) int {
		if allocated == allowed {
			return 0
		}
		return cmp.Or(max(0, min(used, allocated)-allowed), allocated-allowed)
	}
	next.Waves, next.MaxVGPRs = waves(then), then.VGPRs
	next.FreeVGPRs = free(needs.VGPRs, used, then.VGPRs)
	next.FreeSGPRs = free(needs.SGPRs, code.UsedSGPRs, then.SGPRs)
	next.FreeLDSBytes = needs.LDSBytes - then.LDSBytes
	return next
}
