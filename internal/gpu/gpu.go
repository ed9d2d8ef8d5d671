// Package gpu is the one table of what differs between GPUs. Other packages ask it
// for a named fact, and never compare a generation or a chip's name.
package gpu

import "github.com/attkit/attkit/isa"

// SIMDsPerCU is the number of SIMDs in a compute unit. On RDNA, "compute unit" here
// and in traces means the workgroup processor.
const SIMDsPerCU = 4

// A Wire is a trace's wire format: its set of tokens and their meaning. It is apart
// from the generation, since GPUs of one generation may write different tokens.
type Wire uint8

// The wire formats. Package decode gives each its token table and decoder family.
const (
	WireGfx9 Wire = iota + 1
	WireGfx10
	WireGfx11
	WireGfx12
	WireGfx1250
)

// An Arch holds what the GPUs of one generation and wire format share.
type Arch struct {
	// Generation is 9, 10, 11 or 12, or 0 for an unknown GPU.
	Generation int
	Wire       Wire
	// HeaderVersions are the versions that the HEADER token of its streams may give.
	// Without any, the hardware writes no header and the profiler adds one.
	HeaderVersions []uint64
	// Target is set if the wire format has one instruction set, which its generation does not tell.
	Target isa.Target
	// Unverified is set if no real stream has checked how the wire format is read.
	Unverified bool

	// HasWGP is set where compute units pair up as workgroup processors, in two shader
	// arrays, and waves have 32 or 64 lanes. Otherwise they always have 64.
	HasWGP bool
	// Wave32Only is set where, despite HasWGP, waves always have 32 lanes.
	Wave32Only bool
	// NoCUMode is set where, despite HasWGP, a workgroup cannot be kept to half of one,
	// and the driver counts it as one compute unit.
	NoCUMode bool
	// ManyUserSGPRs is set if COMPUTE_PGM_RSRC2 counts user SGPRs in 6 bits, not 5.
	ManyUserSGPRs bool
	// StoreCounter is set if stores have a wait counter apart from that of loads.
	StoreCounter bool
	// SplitCounters is set if LDS, scalar memory, samples and BVH each have a wait counter too.
	SplitCounters bool

	// TracesWholeCU is set if all SIMDs of the target CU can be instruction-traced, not just one.
	TracesWholeCU bool
	// TracesCounters is set if performance counters can be sampled into the trace.
	TracesCounters bool
	// TracesPacketAddress is set if a dispatch's registers give the address of its AQL packet.
	TracesPacketAddress bool
	// BarrierTimeInNext is set if s_barrier is traced on entry only, so that the time
	// spent in it shows at the next instruction.
	BarrierTimeInNext bool
	// RealtimeBits is the width of the constant-rate clock, if it wraps in practice.
	RealtimeBits int

	TraceUnit TraceUnit
}

// A TraceUnit is what a capture must know of the hardware that writes a stream.
type TraceUnit struct {
	// BufferLimit is the size that a shader engine's buffer must stay below.
	BufferLimit uint64
	// FaultBit and FullBit are masks of the status register. FullBit is 0 if it has none.
	FaultBit, FullBit uint32
	// NeedsStablePower is set if power saving can stop the unit's clock.
	NeedsStablePower bool
}

var (
	gfx9 = &Arch{
		Generation: 9, Wire: WireGfx9,
		TracesWholeCU: true, TracesCounters: true,
		TraceUnit: TraceUnit{BufferLimit: 16 << 30, FaultBit: 1 << 28, FullBit: 1 << 31},
	}
	gfx10 = &Arch{
		Generation: 10, Wire: WireGfx10, HeaderVersions: []uint64{1, 2},
		HasWGP: true, StoreCounter: true, TracesPacketAddress: true, BarrierTimeInNext: true,
		TraceUnit: TraceUnit{BufferLimit: 16 << 30, FaultBit: 1 << 24},
	}
	gfx11 = &Arch{
		Generation: 11, Wire: WireGfx11, HeaderVersions: []uint64{3},
		HasWGP: true, StoreCounter: true, TracesPacketAddress: true, BarrierTimeInNext: true, RealtimeBits: 36,
		TraceUnit: TraceUnit{BufferLimit: 512 << 20, FaultBit: 1 << 24, NeedsStablePower: true},
	}
	gfx12 = &Arch{
		Generation: 12, Wire: WireGfx12, HeaderVersions: []uint64{4},
		HasWGP: true, StoreCounter: true, SplitCounters: true, TracesPacketAddress: true,
		TraceUnit: TraceUnit{BufferLimit: 16 << 30, FaultBit: 1 << 24, NeedsStablePower: true},
	}
	gfx1250 = &Arch{
		Generation: 12, Wire: WireGfx1250, HeaderVersions: []uint64{5}, Target: isa.GFX1250, Unverified: true,
		HasWGP: true, Wave32Only: true, NoCUMode: true, ManyUserSGPRs: true,
		StoreCounter: true, SplitCounters: true, TracesPacketAddress: true,
		TraceUnit: gfx12.TraceUnit,
	}

	// archs is in order of generation, with a generation's usual Arch first.
	archs   = []*Arch{gfx9, gfx10, gfx11, gfx12, gfx1250}
	unknown = &Arch{}
)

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

	// VGPRGranule and LDSGranule are the units in which COMPUTE_PGM_RSRC1 and RSRC2
	// count, the first per lane of a 64-lane wave. Allocation may round up further.
	VGPRGranule, LDSGranule int
	// UnifiedAGPRs is set if accumulation registers are part of the VGPR file.
	UnifiedAGPRs bool
}

// VGPRsFor returns a SIMD's register file, per lane of a wave of the given size.
func (c *CU) VGPRsFor(waveSize int) int { return c.VGPRs * 64 / waveSize }

// ReservedVGPRs returns the VGPRs per lane that a COMPUTE_PGM_RSRC1 word asks for.
func (c *CU) ReservedVGPRs(rsrc1 uint32, waveSize int) int {
	return int(rsrc1&63+1) * c.VGPRGranule * 64 / waveSize
}

var (
	cdna1 = CU{
		WavesPerSIMD: 10, VGPRs: 256, VGPRBlock: 4, SGPRs: 800, LDSBytes: 64 << 10, LDSBlock: 512, Barriers: 16,
		VGPRGranule: 4, LDSGranule: 512,
	}
	cdna2 = CU{
		WavesPerSIMD: 8, VGPRs: 512, VGPRBlock: 8, SGPRs: 800, LDSBytes: 64 << 10, LDSBlock: 512, Barriers: 16,
		VGPRGranule: 8, LDSGranule: 512, UnifiedAGPRs: true,
	}
	cdna4 = CU{
		WavesPerSIMD: 8, VGPRs: 512, VGPRBlock: 8, SGPRs: 800, LDSBytes: 160 << 10, LDSBlock: 1280, Barriers: 16,
		VGPRGranule: 8, LDSGranule: 1280, UnifiedAGPRs: true,
	}
	cdna5 = CU{
		WavesPerSIMD: 16, VGPRs: 512, VGPRBlock: 8, LDSBytes: 320 << 10, LDSBlock: 2048, Barriers: 32,
		VGPRGranule: 8, LDSGranule: 2048,
	}
	rdna = CU{
		WavesPerSIMD: 16, VGPRs: 512, VGPRBlock: 8, LDSBytes: 128 << 10, LDSBlock: 1024, Barriers: 32,
		VGPRGranule: 4, LDSGranule: 512,
	}
	rdnaLarge = CU{
		WavesPerSIMD: 16, VGPRs: 768, VGPRBlock: 12, LDSBytes: 128 << 10, LDSBlock: 1024, Barriers: 32,
		VGPRGranule: 4, LDSGranule: 512,
	}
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
	{Arch: gfx11, Target: isa.GFX1170, CU: rdna},
	{Arch: gfx12, Target: isa.GFX1200, CU: rdnaLarge},
	{Arch: gfx1250, Target: isa.GFX1250, CU: cdna5},
}
