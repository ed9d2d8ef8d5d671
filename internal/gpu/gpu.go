// Package gpu is the one table of what differs between GPUs. Other packages ask it
// for a named fact, and never compare a generation or a chip's name.
package gpu

import (
	"slices"

	"github.com/attkit/attkit/isa"
)

// SIMDsPerCU is the number of SIMDs in a compute unit. On RDNA, "compute unit" here
// and in traces means the workgroup processor.
const SIMDsPerCU = 4

// An Arch holds what the GPUs of one generation share.
type Arch struct {
	// Generation is 9, 10, 11 or 12, or 0 for an unknown GPU.
	Generation int
	// HasWGP is set where compute units pair up as workgroup processors, in two shader
	// arrays, and waves have 32 or 64 lanes. Otherwise they always have 64.
	HasWGP bool
	// TracesWholeCU is set if all SIMDs of the target CU can be instruction-traced, not just one.
	TracesWholeCU bool
	// BarrierTimeInNext is set if s_barrier is traced on entry only, so that the time
	// spent in it shows at the next instruction.
	BarrierTimeInNext bool
	// RealtimeBits is the width of the constant-rate clock, if it wraps in practice.
	RealtimeBits int
}

var (
	gfx9  = &Arch{Generation: 9, TracesWholeCU: true}
	gfx10 = &Arch{Generation: 10, HasWGP: true, BarrierTimeInNext: true}
	gfx11 = &Arch{Generation: 11, HasWGP: true, BarrierTimeInNext: true, RealtimeBits: 36}
	gfx12 = &Arch{Generation: 12, HasWGP: true}

	archs   = []*Arch{gfx9, gfx10, gfx11, gfx12}
	unknown = &Arch{}
)

// ArchOf returns the facts of a generation. Those of an unknown one are all zero.
func ArchOf(generation int) *Arch {
	if i := slices.IndexFunc(archs, func(a *Arch) bool { return a.Generation == generation }); i >= 0 {
		return archs[i]
	}
	return unknown
}

// A Chip is a kind of GPU.
type Chip struct {
	*Arch
	Target isa.Target
	// Names lists the chips of Target that the row is for. Without any, it is for the rest.
	Names []string
	CU
}

// A CU is the capacity of one compute unit.
type CU struct {
	WavesPerSIMD int
	// VGPRs is a SIMD's register file and VGPRBlock its unit of allocation, per lane of
	// a 64-lane wave. VGPRs is 0 if the name does not tell.
	VGPRs, VGPRBlock int
	// SGPRs is a SIMD's scalar register file, or 0 where every wave has a full set.
	SGPRs int
	// LDSBytes is allocated in units of LDSBlock.
	LDSBytes, LDSBlock int
	// Barriers bounds the resident workgroups that have more than one wave.
	Barriers int
}

var (
	cdna1     = CU{WavesPerSIMD: 10, VGPRs: 256, VGPRBlock: 4, SGPRs: 800, LDSBytes: 64 << 10, LDSBlock: 512, Barriers: 16}
	cdna2     = CU{WavesPerSIMD: 8, VGPRs: 512, VGPRBlock: 8, SGPRs: 800, LDSBytes: 64 << 10, LDSBlock: 512, Barriers: 16}
	cdna4     = CU{WavesPerSIMD: 8, VGPRs: 512, VGPRBlock: 8, SGPRs: 800, LDSBytes: 160 << 10, LDSBlock: 1280, Barriers: 16}
	rdna      = CU{WavesPerSIMD: 16, VGPRs: 512, VGPRBlock: 8, LDSBytes: 128 << 10, LDSBlock: 1024, Barriers: 32}
	rdnaLarge = CU{WavesPerSIMD: 16, VGPRs: 768, VGPRBlock: 12, LDSBytes: 128 << 10, LDSBlock: 1024, Barriers: 32}
)

// chips has the commonest first within a generation, and a row with names before
// the one for the rest of its target.
var chips = []Chip{
	{Arch: gfx9, Target: isa.GFX942, CU: cdna2},
	{Arch: gfx9, Target: isa.GFX950, CU: cdna4},
	{Arch: gfx9, Target: isa.GFX90A, CU: cdna2},
	{Arch: gfx9, Target: isa.GFX908, CU: cdna1},
	{Arch: gfx10, Target: isa.GFX1030, CU: rdna},
	{Arch: gfx11, Target: isa.GFX1100, Names: []string{"gfx1100", "gfx1101"}, CU: rdnaLarge},
	{Arch: gfx11, Target: isa.GFX1100, Names: []string{"gfx11-generic"}}, // its GPUs differ in registers
	{Arch: gfx11, Target: isa.GFX1100, CU: rdna},
	{Arch: gfx11, Target: isa.GFX1150, Names: []string{"gfx1151"}, CU: rdnaLarge},
	{Arch: gfx11, Target: isa.GFX1150, CU: rdna},
	{Arch: gfx12, Target: isa.GFX1200, CU: rdnaLarge},
}

// Named returns the chip with a name such as "gfx942", or nil.
func Named(name string) *Chip {
	target, _ := isa.ParseTarget(name) // no row has the zero target
	for i := range chips {
		if c := &chips[i]; c.Target == target && (c.Names == nil || slices.Contains(c.Names, name)) {
			return c
		}
	}
	return nil
}

// Targets returns the generation's instruction sets, the commonest first.
func (a *Arch) Targets() (targets []isa.Target) {
	for _, c := range chips {
		if c.Arch == a && !slices.Contains(targets, c.Target) {
			targets = append(targets, c.Target)
		}
	}
	return targets
}
