package analysis

import (
	"fmt"
	"strings"

	att "github.com/attkit/attkit"
)

// Memory says what the addresses of each memory instruction cost. A trace has no addresses:
// they come from replaying a sample of waves. docs/memory.md has the method.
type Memory struct {
	Kernels []Kernel `json:"kernels"`
	// LDS and Global have each such instruction that ran, in order of kernel and address.
	LDS    []LDSAccess    `json:"lds"`
	Global []GlobalAccess `json:"global"`
	// Remedies has the buffers whose conflicts a new layout would remove.
	Remedies []Remedy `json:"remedies"`
	// Samples has an entry for each kernel, in the same order. Checks sums theirs.
	Samples     []Sample         `json:"samples"`
	Checks      ReplayChecks     `json:"checks"`
	Diagnostics []att.Diagnostic `json:"diagnostics"`
}

// Executions says how much is known of an instruction's addresses.
type Executions struct {
	Hits     int64 `json:"hits" unit:"count" doc:"Executions"`
	Replayed int64 `json:"replayed" unit:"count" doc:"Executions in the sample"`
	// KnownShare is of those replayed, and Known is that share of Hits.
	KnownShare float64 `json:"known_share" unit:"fraction" doc:"Share of the replayed executions whose addresses are known"`
	Known      int64   `json:"known" unit:"count" doc:"That share of all executions"`
	// UpperBound is set if EXEC was not known, and the figures count lanes that may have been off.
	UpperBound bool `json:"upper_bound" unit:"boolean" doc:"The figures count lanes that may have been off"`
}

// The values of [LDSAccess.Rule].
const (
	RuleMeasured = "measured" // on this GPU, for this instruction
	RuleAssumed  = "assumed"  // from a manual or by analogy, or the chip is not certain
)

// An LDSAccess is an instruction of the LDS unit.
//
// LDS serves a wave one group of lanes at a time. A group takes a pass, which is one cycle of the
// compute unit's LDS, for each distinct word that it asks of its busiest bank. Ideally that is one.
type LDSAccess struct {
	KernelRef
	Site
	// Kind is "read", "write", "atomic", "shuffle" or "unknown". A shuffle moves data between
	// lanes. It has no address, so it counts as known, and as ideal.
	Kind  string `json:"kind" unit:"name" doc:"read, write, atomic, shuffle or unknown"`
	Bytes int    `json:"bytes" unit:"bytes" doc:"What one lane moves; 0 if unknown"`
	Executions
	// Passes is the mean of the known executions, and nil if there are none. IdealPasses
	// needs no addresses, and is 0 only for an unknown Kind.
	Passes      *float64 `json:"passes" unit:"cycles" doc:"LDS cycles of one execution"`
	IdealPasses int      `json:"ideal_passes" unit:"cycles" doc:"LDS cycles of one execution without conflicts"`
	// Cycles is Passes × Known, and IdealCycles is IdealPasses × Known.
	Cycles      int64  `json:"cycles" unit:"cycles" doc:"LDS cycles of all known executions"`
	IdealCycles int64  `json:"ideal_cycles" unit:"cycles" doc:"LDS cycles that they would take without conflicts"`
	Rule        string `json:"rule" unit:"name" doc:"measured or assumed: where the bank rule comes from"`
	Banks       int    `json:"banks" unit:"count" doc:"Banks that the rule gives the instruction"`
	// Example is the group of lanes that collided most. It is empty without a conflict.
	Example []LaneAccess `json:"example"`
	// Remedy is the text of its buffer's [Remedy], if it has a conflict and there is one.
	Remedy string `json:"remedy" unit:"text" doc:"Layout that removes the conflict; empty if none was found"`
}

// Conflict returns its passes over the ideal, such as 2 for a two-way conflict, or nil if that is unknown.
func (a *LDSAccess) Conflict() *float64 {
	if a.Passes == nil {
		return nil
	}
	return new(*a.Passes / float64(a.IdealPasses))
}

// A LaneAccess is where one lane went in LDS. If only the distances between lanes are known,
// all lanes of an example are off by one amount.
type LaneAccess struct {
	Lane    int    `json:"lane" unit:"index" doc:"Lane of the wave"`
	Address uint32 `json:"address" unit:"bytes" doc:"Byte of the workgroup's LDS"`
	Bank    int    `json:"bank" unit:"index" doc:"First bank that it uses"`
}

// A GlobalAccess is a global, buffer or flat instruction.
type GlobalAccess struct {
	KernelRef
	Site
	Kind  string `json:"kind" unit:"name" doc:"read, write, atomic or unknown"`
	Bytes int    `json:"bytes" unit:"bytes" doc:"What one lane moves; 0 if unknown"`
	Executions
	ActiveLanes *float64 `json:"active_lanes" unit:"threads" doc:"Mean lanes that take part"`
	// Stride is the commonest distance from one active lane to the next, in the execution that
	// touched the most lines over its ideal. OtherStride is the next commonest, such as from row to row.
	Stride      *int64 `json:"stride" unit:"bytes" doc:"Commonest distance between neighbouring lanes"`
	OtherStride *int64 `json:"other_stride" unit:"bytes" doc:"Next commonest distance; null if all are the same"`
	// Lines and IdealLines are means of the known executions.
	Lines      *float64 `json:"lines" unit:"count" doc:"Cache lines that one execution touches"`
	IdealLines *float64 `json:"ideal_lines" unit:"count" doc:"Fewest cache lines that would hold its bytes"`
	LineBytes  int      `json:"line_bytes" unit:"bytes" doc:"Size of a cache line; 0 if unknown"`
	// AlignmentAssumed is set if the base address is unknown, and the lowest lane was taken to start a line.
	AlignmentAssumed bool `json:"alignment_assumed" unit:"boolean" doc:"The lowest address was taken to start a cache line"`
}

// A Remedy is a range of LDS with conflicts, and one or two changes of layout. With either, every
// replayed read and write of the range takes its ideal passes.
type Remedy struct {
	KernelRef
	Start uint32 `json:"start" unit:"bytes" doc:"First byte of the buffer in the workgroup's LDS"`
	End   uint32 `json:"end" unit:"bytes" doc:"Byte after its last"`
	// The swizzle is `address ^= address >> SwizzleShift & SwizzleMask`, on top of any that the kernel has.
	SwizzleShift uint32 `json:"swizzle_shift" unit:"count" doc:"Right shift of the byte address that is XORed into it"`
	SwizzleMask  uint32 `json:"swizzle_mask" unit:"bytes" doc:"Bits of the address that the XOR changes; 0 if no swizzle was found"`
	PadBytes     uint32 `json:"pad_bytes" unit:"bytes" doc:"Padding after each row; 0 if none was found"`
	PadEvery     uint32 `json:"pad_every" unit:"bytes" doc:"Length of a row"`
	ExtraBytes   int    `json:"extra_bytes" unit:"bytes" doc:"LDS that the padding adds"`
	// DirectLoads is set if loads write the buffer directly, so that a swizzle goes into their global addresses.
	DirectLoads bool `json:"direct_loads" unit:"boolean" doc:"Loads write the buffer directly"`
	// Rule is RuleMeasured only if it is for all the buffer's LDS instructions.
	Rule string `json:"rule" unit:"name" doc:"measured if the rules of all its instructions are, or else assumed"`
	Text string `json:"text" unit:"text" doc:"The changes in words"`
}

func (r *Remedy) continuesIn(next *Remedy) bool {
	return r.End == next.Start && r.Text == next.Text && r.Rule == next.Rule && (r.End-r.Start)%max(1, r.PadEvery) == 0
}

func (r *Remedy) inWords() string {
	var ways []string
	if r.SwizzleMask != 0 {
		way := fmt.Sprintf("swizzle byte addresses with addr ^= (addr >> %d) & %#x", r.SwizzleShift, r.SwizzleMask)
		if r.DirectLoads {
			way += " (direct loads swap their global addresses to match)"
		}
		ways = append(ways, way)
	}
	if r.PadBytes != 0 {
		ways = append(ways, fmt.Sprintf("pad every %d bytes with %d", r.PadEvery, r.PadBytes))
	}
	return strings.Join(ways, ", or ")
}

// A Sample says what was replayed of a kernel.
type Sample struct {
	KernelRef
	ReplayChecks
	// Workgroup says where its size came from: "trace", "given" by [Options.Workgroup], "assumed"
	// to have one dimension, or "unknown", which leaves the thread ids unknown.
	Workgroup string `json:"workgroup" unit:"name" doc:"Source of the workgroup's size: trace, given, assumed or unknown"`
	Arguments bool   `json:"arguments" unit:"boolean" doc:"The kernel's arguments were known"`
	// LDSBytes is the allocation, or nil if addresses were only checked against the chip's LDS.
	LDSBytes *int `json:"lds_bytes" unit:"bytes" doc:"LDS of a workgroup"`
}

// ReplayChecks counts how the trace bore out the replay. No figure comes from a wave that failed.
type ReplayChecks struct {
	WavesReplayed    int64 `json:"waves_replayed" unit:"count" doc:"Waves that were replayed and passed the checks"`
	WavesMoved       int64 `json:"waves_moved" unit:"count" doc:"Those that passed at another position in their workgroup than was expected"`
	WavesRejected    int64 `json:"waves_rejected" unit:"count" doc:"Waves that failed at every position"`
	BranchesChecked  int64 `json:"branches_checked" unit:"count" doc:"Executed branches whose condition was known"`
	BranchesWrong    int64 `json:"branches_wrong" unit:"count" doc:"Those that went the other way in the trace"`
	AddressesChecked int64 `json:"addresses_checked" unit:"count" doc:"Executed LDS accesses whose addresses were known outright"`
	AddressesOutside int64 `json:"addresses_outside" unit:"count" doc:"Those that lay outside the workgroup's LDS"`
}
