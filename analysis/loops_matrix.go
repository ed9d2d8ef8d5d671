package analysis

import (
	"cmp"
	"slices"

	"github.com/attkit/attkit/analysis/internal/flow"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// MatrixUse says how busy a kernel kept the matrix unit.
type MatrixUse struct {
	KernelRef
	MatrixInstructions int64 `json:"matrix_instructions" unit:"count" doc:"Matrix instructions executed"`
	// UnknownOpcodes lists the opcodes whose cycles AMD does not publish. If there
	// are any, or many vector instructions have no address, the figures that need
	// cycles are nil.
	UnknownOpcodes []string `json:"unknown_opcodes" unit:"text" doc:"Matrix opcodes whose cycles are unknown"`
	MatrixCycles   *int64   `json:"matrix_cycles" unit:"cycles" doc:"Time in the matrix unit, by AMD's tables"`
	// SIMDUtilization is MatrixCycles over the SIMDs' Cycles.
	SIMDUtilization *float64 `json:"simd_utilization" unit:"fraction" doc:"Matrix cycles over the SIMDs' time"`
	// WaveUtilization is MatrixCycles over the waves' lifetimes, and the two that
	// follow are its extremes among single waves.
	WaveUtilization    *float64 `json:"wave_utilization" unit:"fraction" doc:"Matrix cycles over the waves' time"`
	MinWaveUtilization *float64 `json:"min_wave_utilization" unit:"fraction" doc:"Lowest utilisation by one wave"`
	MaxWaveUtilization *float64 `json:"max_wave_utilization" unit:"fraction" doc:"Highest utilisation by one wave"`
	// WavesPerSIMD is the mean number of its waves on a SIMD that has any.
	WavesPerSIMD float64   `json:"waves_per_simd" unit:"waves" doc:"Mean number of its waves on a SIMD that has any"`
	SIMDs        []SIMDUse `json:"simds"`
}

// SIMDUse says how busy one SIMD's matrix unit was.
type SIMDUse struct {
	SE   int `json:"se" unit:"index" doc:"Shader engine"`
	SA   int `json:"sa" unit:"index" doc:"Shader array"`
	CU   int `json:"cu" unit:"index" doc:"Compute unit; on RDNA the workgroup processor"`
	SIMD int `json:"simd" unit:"index" doc:"SIMD within the compute unit"`
	// Cycles is the time in which it held a wave of the kernel, or its matrix unit
	// was still working for one. BacklogCycles is the second part alone.
	Cycles        int64    `json:"cycles" unit:"cycles" doc:"Time in which the SIMD held a wave of the kernel or worked for one"`
	BacklogCycles int64    `json:"backlog_cycles" unit:"cycles" doc:"Time in which the matrix unit worked on after the last wave"`
	MatrixCycles  *int64   `json:"matrix_cycles" unit:"cycles" doc:"Time in the matrix unit, by AMD's tables"`
	Utilization   *float64 `json:"utilization" unit:"fraction" doc:"Share of the time in which the unit was at work"`
}

// SIMDRange returns the lowest and highest utilisation among the SIMDs, or zeros if
// that is unknown.
func (m *MatrixUse) SIMDRange() (least, most float64) {
	for i, simd := range m.SIMDs {
		if simd.Utilization == nil {
			return 0, 0
		}
		if i == 0 {
			least = *simd.Utilization
		}
		least, most = min(least, *simd.Utilization), max(most, *simd.Utilization)
	}
	return least, most
}

func (k *kernel) matrixUse(totals *flow.MatrixTotals) MatrixUse {
	use := MatrixUse{KernelRef: k.ref(), UnknownOpcodes: []string{}}
	for _, id := range k.order {
		s := &k.profile.Sites[id]
		if s.Class != wavetime.Matrix {
			continue
		}
		use.MatrixInstructions += s.Hits
		if s.PipeCycles == 0 && !slices.Contains(use.UnknownOpcodes, s.Inst.Mnemonic()) {
			use.UnknownOpcodes = append(use.UnknownOpcodes, s.Inst.Mnemonic())
		}
	}
	// Any vector instruction without an address may be a matrix one.
	const tolerated = 100
	known := len(use.UnknownOpcodes) == 0 && k.profile.Sites[record.CategoryVALU].Hits <= use.MatrixInstructions/tolerated
	var all flow.SIMDTotals
	for key, t := range totals.SIMDs {
		all.Resident, all.Active, all.Work = all.Resident+t.Resident, all.Active+t.Active, all.Work+t.Work
		use.SIMDs = append(use.SIMDs, SIMDUse{
			SE: key.SE, SA: int(key.Place.SA), CU: int(key.Place.CU), SIMD: int(key.Place.SIMD),
			Cycles: t.Active, BacklogCycles: max(0, t.Active-t.Resident),
			MatrixCycles: ifKnown(known, t.Work), Utilization: ifKnown(known, ratio(t.Work, t.Active)),
		})
	}
	slices.SortFunc(use.SIMDs, func(a, b SIMDUse) int {
		return cmp.Or(cmp.Compare(a.SE, b.SE), cmp.Compare(a.SA, b.SA), cmp.Compare(a.CU, b.CU), cmp.Compare(a.SIMD, b.SIMD))
	})
	use.WavesPerSIMD = ratio(k.WaveTime, all.Resident)
	if known {
		use.MatrixCycles, use.SIMDUtilization = &all.Work, new(ratio(all.Work, all.Active))
		use.WaveUtilization = new(ratio(all.Work, totals.WaveCycles))
		use.MinWaveUtilization, use.MaxWaveUtilization = &totals.Least, &totals.Most
	}
	return use
}
