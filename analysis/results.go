// Package analysis answers questions about a thread trace. [Run] computes any
// set of answers in one pass, in memory that depends on the size of the code and
// not on the length of the trace. docs/analysis.md defines the figures.
//
// Times are shader-clock cycles. Shares and utilisations are fractions from 0
// to 1. A nil pointer means that the trace does not tell.
package analysis

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// Parts is a set of analyses.
type Parts uint

// The analyses. Each fills the field of [Results] that has its name.
const (
	PartSummary Parts = 1 << iota
	PartHotspots
	PartLoops
	PartWaits
	PartOccupancy
	PartWaves
	PartCounters
	PartMarkers

	// AllParts is the eight analyses above. It will not gain later ones, so that a
	// program that asks for it does not get slower.
	AllParts Parts = 1<<8 - 1

	// PartExplain fills [Results.Explanation].
	PartExplain Parts = 1 << 8

	// PartMemory and PartRegisters fill the fields that have their names.
	PartMemory    Parts = 1 << 9
	PartRegisters Parts = 1 << 10
)

// Options choose and adjust the analyses.
type Options struct {
	Parts Parts
	// Points is the most points that a series over time has. 0 means 128, or
	// fewer for a trace of more than 1,024 streams.
	Points int
	// CounterNames, if set, replaces the names that came with the capture.
	CounterNames []string
	// Workgroup is the size in threads that the memory analysis takes where the trace gives none.
	Workgroup [3]uint32
	// Full makes the explanation and the summary's findings use every workgroup, however
	// long the trace is.
	Full bool

	traceBytes int64
}

// Results holds the analyses that were asked for. The others are nil.
type Results struct {
	Summary   *Summary
	Hotspots  *Hotspots
	Loops     *Loops
	Waits     *Waits
	Occupancy *Occupancy
	Waves     *Waves
	Counters  *Counters
	Markers   *Markers

	Explanation *Explanation
	Memory      *Memory
	Registers   *Registers
}

// A Kernel is one kernel on one GPU of one process, over all its dispatches.
// All results of one [Run] have the same list of them: those with instructions
// first, each group in order of wave-cycles.
type Kernel struct {
	// ID is the kernel's position in that list.
	ID         int    `json:"kernel_id" unit:"id" doc:"Row of the kernels table"`
	Name       string `json:"kernel" unit:"text" doc:"Name of the kernel"`
	Process    string `json:"process" unit:"text" doc:"Path prefix of the traced process's files"`
	Agent      uint64 `json:"agent" unit:"id" doc:"GPU within the process"`
	GPU        string `json:"gpu" unit:"name" doc:"Chip, or else generation"`
	CodeObject uint64 `json:"code_object" unit:"id" doc:"Code object within the process"`
	PC         uint64 `json:"pc" unit:"address" doc:"ELF virtual address in the code object"`
	Dispatches int    `json:"dispatches" unit:"count" doc:"Dispatches in which it ran"`
	// Waves counts the instruction-traced waves, and WaveCycles sums their lifetimes.
	Waves      int64 `json:"waves" unit:"count" doc:"Instruction-traced waves"`
	WaveCycles int64 `json:"wave_cycles" unit:"cycles" doc:"Sum of the waves' lifetimes"`
	// EmptyWaves counts those of them for which the trace has no instruction, and
	// EmptyCycles sums their lifetimes.
	EmptyWaves  int64 `json:"empty_waves" unit:"count" doc:"Waves for which the trace has no instruction"`
	EmptyCycles int64 `json:"empty_cycles" unit:"cycles" doc:"Sum of those waves' lifetimes"`
	// Instructions counts those executed, of which Unresolved have no address.
	Instructions int64 `json:"instructions" unit:"count" doc:"Instructions executed"`
	Unresolved   int64 `json:"unresolved_instructions" unit:"count" doc:"Instructions executed that have no address"`

	// WaveTime is WaveCycles less EmptyCycles: the whole of every share of wave time.
	WaveTime int64 `json:"wave_time" unit:"cycles" doc:"Sum of the lifetimes of the waves that have instructions"`
	// Cycles and Timing are of one dispatch, as a mean over them.
	Cycles float64 `json:"cycles" unit:"cycles" doc:"Longest time on any engine from first start to last end; mean over the dispatches"`
	Timing

	// Dispatch is the kernel's first. It leads to the code objects, and is nil in a
	// result that was read back from JSON.
	Dispatch *att.Dispatch `json:"-"`
}

// ActiveWaves counts the waves that have instructions, over which every mean is taken.
func (k *Kernel) ActiveWaves() int64 { return k.Waves - k.EmptyWaves }

// AllCycles sums the kernel's time over its dispatches.
func (k *Kernel) AllCycles() float64 { return k.Cycles * float64(k.Dispatches) }

// A KernelRef says which [Kernel] an entry is about.
type KernelRef struct {
	KernelID int    `json:"kernel_id" unit:"id" doc:"Row of the kernels table"`
	Kernel   string `json:"kernel" unit:"text" doc:"Name of the kernel"`
}

// A Class is a way in which a wave spends its time.
type Class uint8

// The classes. A wait belongs to the class of the operation that it waited for.
const (
	ClassVectorMemory = Class(wavetime.VectorMemory)
	ClassLDS          = Class(wavetime.LDS)
	ClassScalarMemory = Class(wavetime.ScalarMemory)
	ClassBarrier      = Class(wavetime.Barrier)
	ClassMatrix       = Class(wavetime.Matrix)
	ClassALU          = Class(wavetime.ALU)     // other vector and scalar arithmetic, branches and s_nop
	ClassOther        = Class(wavetime.Other)   // sleep, messages, traps, the program's end, and waits for nothing
	ClassIdle         = Class(wavetime.Idle)    // between instructions, before the first and after the last
	ClassUnknown      = Class(wavetime.Unknown) // waits without an address, and waves without instructions, which are no wave time
)

var classNames = [wavetime.NumClasses]string{"vector_memory", "lds", "scalar_memory", "barrier", "matrix", "alu", "other", "idle", "unknown"}

// String returns the name used in JSON and tables, such as "vector_memory".
func (c Class) String() string { return classNames[min(c, ClassUnknown)] }

// MarshalText returns what [Class.String] does.
func (c Class) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what MarshalText wrote. A name that it does not know is [ClassUnknown].
func (c *Class) UnmarshalText(text []byte) error {
	*c = ClassUnknown
	if i := slices.Index(classNames[:], string(text)); i >= 0 {
		*c = Class(i)
	}
	return nil
}

// A Distribution describes a set of values. Median, P10 and P90 are exact if
// Exact is set, and otherwise within 0.4%. The rest is always exact.
type Distribution struct {
	Count  int64   `json:"count" unit:"count" doc:"number of values"`
	Mean   float64 `json:"mean" doc:"mean"`
	StdDev float64 `json:"std_dev" doc:"standard deviation"`
	Min    int64   `json:"min" doc:"least"`
	P10    float64 `json:"p10" doc:"10th percentile"`
	Median float64 `json:"median" doc:"median"`
	P90    float64 `json:"p90" doc:"90th percentile"`
	Max    int64   `json:"max" doc:"greatest"`
	Exact  bool    `json:"exact" unit:"boolean" doc:"whether the percentiles are exact, not within 0.4%"`
}

// A Site is a static instruction.
type Site struct {
	CodeObject uint64 `json:"code_object" unit:"id" doc:"Code object within the process"`
	PC         uint64 `json:"pc" unit:"address" doc:"ELF virtual address in the code object"`
	Text       string `json:"text" unit:"text" doc:"Instruction in LLVM's syntax"`
	// Source is the inline stack, innermost first, or empty.
	Source string `json:"source" unit:"text" doc:"Source lines, innermost first; empty if unknown"`
}

func (s *Site) address() record.Address { return record.Address{CodeObject: s.CodeObject, PC: s.PC} }

var rawBranch = regexp.MustCompile(`^(s_(?:c?branch|call_b64)\w*(?: s\[[\d:]+\],)?) (\d{1,5})$`)

// Readable returns Text with a branch's target in place of its raw distance.
func (s Site) Readable() string {
	parts := rawBranch.FindStringSubmatch(s.Text)
	if parts == nil {
		return s.Text
	}
	const wordSize = 4
	words, _ := strconv.Atoi(parts[2]) // the pattern allows only digits
	return fmt.Sprintf("%s %#x", parts[1], s.PC+uint64(wordSize*(1+int64(int16(words)))))
}

// A ClassDelta is how many more cycles were spent in a class. It may be negative.
type ClassDelta struct {
	Class  Class   `json:"class" unit:"name" doc:"Way in which waves spend time"`
	Cycles float64 `json:"cycles" unit:"cycles" doc:"Extra time in the class; negative if there was less"`
}

// A SiteDelta is how many more cycles were spent at an instruction.
type SiteDelta struct {
	Site
	Cycles float64 `json:"cycles" unit:"cycles" doc:"Extra time at the instruction"`
}

// A DispatchRef says which dispatch an entry is about.
type DispatchRef struct {
	Process  string `json:"process" unit:"text" doc:"Path prefix of the traced process's files"`
	Agent    uint64 `json:"agent" unit:"id" doc:"GPU within the process"`
	Dispatch int    `json:"dispatch" unit:"id" doc:"Number of the dispatch; unique only within a process"`
}
