package occupancy

import (
	"slices"

	"github.com/attkit/attkit/isa"
)

// Needs are what a kernel's workgroups take from a compute unit.
type Needs struct {
	// Threads and LDSBytes are for one workgroup, the registers for one wave.
	Threads, WaveSize, VGPRs, SGPRs, LDSBytes int
	// HalfUnit is set on Radeon GPUs for a kernel built in CU mode, whose
	// workgroups each keep to one half of a workgroup processor.
	HalfUnit bool
}

// A Limit is the most waves of a kernel that can be resident. The figures are
// waves for each SIMD, and can be fractions since workgroups come whole.
type Limit struct {
	Waves float64 `json:"waves_per_simd" unit:"waves" doc:"Waves on one SIMD"`
	// Limiters names what sets Waves: "slots", or any of "vgprs", "sgprs", "lds"
	// and "workgroups", or "workgroup_size" if only whole workgroups not fitting does.
	Limiters []string `json:"limiters" unit:"text" doc:"what sets it"`
	// Slots is the hardware's maximum, and the rest what each resource alone allows.
	Slots        float64 `json:"slots" doc:"by the hardware's slots"`
	ByVGPRs      float64 `json:"by_vgprs" doc:"by vector registers"`
	BySGPRs      float64 `json:"by_sgprs" doc:"by scalar registers"`
	ByLDS        float64 `json:"by_lds" doc:"by LDS"`
	ByWorkgroups float64 `json:"by_workgroups" doc:"by the workgroups that a unit can hold"`
}

// A unit is the capacity of a compute unit, or of a workgroup processor.
type unit struct {
	simds, slots int
	// vgprs and vgprBlock are for one lane of a 64-lane wave. sgprs is 0 where
	// every wave has a full set.
	vgprs, vgprBlock, sgprs int
	lds, ldsBlock           int
	// barriers bounds the workgroups that have more than one wave.
	barriers int
}

func unitOf(chip string) (unit, bool) {
	target, err := isa.ParseTarget(chip)
	if err != nil {
		return unit{}, false
	}
	instinct := unit{simds: 4, slots: 8, vgprs: 512, vgprBlock: 8, sgprs: 800, lds: 64 << 10, ldsBlock: 512, barriers: 16}
	radeon := unit{simds: 4, slots: 16, vgprs: 512, vgprBlock: 8, lds: 128 << 10, ldsBlock: 1024, barriers: 32}
	switch {
	case target == isa.GFX908:
		instinct.slots, instinct.vgprs, instinct.vgprBlock = 10, 256, 4
	case target == isa.GFX950:
		instinct.lds, instinct.ldsBlock = 160<<10, 1280
	case target == isa.GFX1200 || slices.Contains([]string{"gfx1100", "gfx1101", "gfx1151"}, chip):
		radeon.vgprs, radeon.vgprBlock = 768, 12
	case chip == "gfx11-generic":
		return unit{}, false // its GPUs differ in registers
	}
	if target.Generation() == 9 {
		return instinct, true
	}
	return radeon, true
}

func roundUp(n, block int) int { return (n + block - 1) / block * block }

// LimitOf returns the limit on a chip such as "gfx942". It returns false for an
// unknown chip, and for needs that are incomplete or fit no compute unit.
func LimitOf(chip string, n Needs) (Limit, bool) {
	u, known := unitOf(chip)
	if !known || n.Threads <= 0 || n.VGPRs <= 0 || n.WaveSize != 32 && n.WaveSize != 64 {
		return Limit{}, false
	}
	if n.HalfUnit && u.sgprs == 0 {
		u.simds, u.lds, u.barriers = u.simds/2, u.lds/2, u.barriers/2
	}
	narrow := 64 / n.WaveSize
	group := roundUp(n.Threads, n.WaveSize) / n.WaveSize

	// These count the waves of the whole unit.
	slots := u.slots * u.simds
	byVGPRs := min(slots, u.vgprs*narrow/roundUp(n.VGPRs, u.vgprBlock*narrow)*u.simds)
	bySGPRs, byLDS, byWorkgroups := slots, slots, slots
	if u.sgprs > 0 && n.SGPRs > 0 {
		const sgprBlock = 16
		bySGPRs = min(slots, u.sgprs/roundUp(n.SGPRs, sgprBlock)*u.simds)
	}
	if n.LDSBytes > 0 {
		byLDS = min(slots, u.lds/roundUp(n.LDSBytes, u.ldsBlock)*group)
	}
	if group > 1 {
		byWorkgroups = min(slots, u.barriers*group)
	}
	groups := min(byVGPRs, bySGPRs, byLDS, byWorkgroups) / group
	perSIMD := func(waves int) float64 { return float64(waves) / float64(u.simds) }
	limit := Limit{
		Waves: perSIMD(groups * group), Slots: perSIMD(slots),
		ByVGPRs: perSIMD(byVGPRs), BySGPRs: perSIMD(bySGPRs), ByLDS: perSIMD(byLDS), ByWorkgroups: perSIMD(byWorkgroups),
	}
	switch {
	case groups == 0:
		return Limit{}, false
	case groups*group == slots:
		limit.Limiters = []string{"slots"}
	case groups == slots/group:
		limit.Limiters = []string{"workgroup_size"}
	default:
		for i, waves := range []int{byVGPRs, bySGPRs, byLDS, byWorkgroups} {
			if waves/group == groups {
				limit.Limiters = append(limit.Limiters, []string{"vgprs", "sgprs", "lds", "workgroups"}[i])
			}
		}
	}
	return limit, true
}
