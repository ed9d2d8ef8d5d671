package occupancy

import "github.com/attkit/attkit/internal/gpu"

// Needs are what a kernel's workgroups take from a compute unit.
type Needs struct {
	// Threads and LDSBytes are per workgroup, the registers per wave.
	Threads, WaveSize, VGPRs, SGPRs, LDSBytes int
	// HalfUnit is set on Radeon GPUs for a kernel built in CU mode, whose
	// workgroups each keep to one half of a workgroup processor.
	HalfUnit bool
}

// A Limit is a kernel's theoretical occupancy: the most waves that can be resident.
// The figures are waves/SIMD, and can be fractions since workgroups come whole.
type Limit struct {
	Waves float64 `json:"waves_per_simd" unit:"waves" doc:"Waves on one SIMD"`
	// Limiters names what sets Waves: "slots", or any of "vgprs", "sgprs", "lds"
	// and "workgroups", or "workgroup_size" if whole workgroups cannot fill the slots.
	Limiters []string `json:"limiters" unit:"text" doc:"what sets it"`
	// Slots is the hardware's maximum, and the rest what each resource alone allows.
	Slots        float64 `json:"slots" doc:"by the hardware's slots"`
	ByVGPRs      float64 `json:"by_vgprs" doc:"by vector registers"`
	BySGPRs      float64 `json:"by_sgprs" doc:"by scalar registers"`
	ByLDS        float64 `json:"by_lds" doc:"by LDS"`
	ByWorkgroups float64 `json:"by_workgroups" doc:"by the workgroups that a unit can hold"`
	// UpperBound is set if the launch is unknown, so that the true limit may be lower than
	// any of these figures. RestsOn then says what they come from.
	UpperBound bool   `json:"upper_bound" unit:"boolean" doc:"whether it is only an upper bound"`
	RestsOn    string `json:"rests_on" unit:"text" doc:"what an upper bound rests on"`
}

func roundUp(n, block int) int { return (n + block - 1) / block * block }

// LimitOf returns the limit on a chip such as "gfx942". It returns false for an
// unknown chip, and for needs that are incomplete or fit no compute unit.
func LimitOf(chip string, n Needs) (Limit, bool) { return limitOn(gpu.Named(chip), n) }

func limitOn(facts *gpu.Chip, n Needs) (Limit, bool) {
	if facts == nil || facts.VGPRs == 0 || n.Threads <= 0 || n.VGPRs <= 0 || n.WaveSize != 32 && n.WaveSize != 64 {
		return Limit{}, false
	}
	cu, simds := facts.CU, gpu.SIMDsPerCU
	if n.HalfUnit && facts.HasWGP && !facts.NoCUMode {
		simds, cu.LDSBytes, cu.Barriers = simds/2, cu.LDSBytes/2, cu.Barriers/2
	}
	// A register of a 64-lane wave holds two of a 32-lane wave.
	vgprScale := 64 / n.WaveSize
	groupWaves := roundUp(n.Threads, n.WaveSize) / n.WaveSize

	// These count the waves of the whole CU.
	slots := cu.WavesPerSIMD * simds
	byVGPRs := min(slots, cu.VGPRs*vgprScale/roundUp(n.VGPRs, cu.VGPRBlock*vgprScale)*simds)
	bySGPRs, byLDS, byWorkgroups := slots, slots, slots
	if cu.SGPRs > 0 && n.SGPRs > 0 {
		const sgprBlock = 16
		bySGPRs = min(slots, cu.SGPRs/roundUp(n.SGPRs, sgprBlock)*simds)
	}
	if n.LDSBytes > 0 {
		byLDS = min(slots, cu.LDSBytes/roundUp(n.LDSBytes, cu.LDSBlock)*groupWaves)
	}
	if groupWaves > 1 {
		byWorkgroups = min(slots, cu.Barriers*groupWaves)
	}
	groups := min(byVGPRs, bySGPRs, byLDS, byWorkgroups) / groupWaves
	perSIMD := func(waves int) float64 { return float64(waves) / float64(simds) }
	limit := Limit{
		Waves: perSIMD(groups * groupWaves), Slots: perSIMD(slots),
		ByVGPRs: perSIMD(byVGPRs), BySGPRs: perSIMD(bySGPRs), ByLDS: perSIMD(byLDS), ByWorkgroups: perSIMD(byWorkgroups),
	}
	switch {
	case groups == 0:
		return Limit{}, false
	case groups*groupWaves == slots:
		limit.Limiters = []string{"slots"}
	case groups == slots/groupWaves:
		limit.Limiters = []string{"workgroup_size"}
	default:
		for i, waves := range []int{byVGPRs, bySGPRs, byLDS, byWorkgroups} {
			if waves/groupWaves == groups {
				limit.Limiters = append(limit.Limiters, []string{"vgprs", "sgprs", "lds", "workgroups"}[i])
			}
		}
	}
	return limit, true
}
