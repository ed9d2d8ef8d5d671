package record

// A Wave is one part of a wave that was instruction-traced. A long wave arrives
// in several parts, in consecutive or later batches; its Instructions and
// States are those of the parts laid end to end. Any part may have none,
// but the wave's last instruction is in its last part.
type Wave struct {
	// ID counts the stream's detailed waves from 0, in the order they began.
	ID     int
	Place  Place
	Kernel KernelID
	// Workgroup is a small tag that the waves of one workgroup share and that
	// later workgroups reuse, or -1 if the stream does not give it.
	Workgroup int
	Begin     int64

	// First and Last mark the wave's first and last part. Every wave has both.
	First, Last bool

	// End, Complete, Broken, ContextSaves and Mismatches are final in the last part.
	End int64
	// Complete is false for a wave whose end the trace does not hold, or that is Broken.
	Complete bool
	// Broken is set for a wave that lived through lost or damaged tokens, from the
	// part in which that was noticed. Its lifetime is doubtful, and it may lack
	// instructions wherever it has one without an address.
	Broken bool
	// ContextSaves counts the times the wave was saved to memory or restored.
	ContextSaves int
	// Mismatches counts the places where the code disagreed with the trace.
	// Addresses after one are doubtful.
	Mismatches int

	// Instructions are in execution order.
	Instructions []Instruction
	// States is the wave's timeline, laid end to end from Begin. On gfx9 it can
	// run 4 cycles past End.
	States []Segment
}

// An Instruction is one execution of an instruction by one wave.
type Instruction struct {
	// Time is the first attempt to issue. The instruction issued at Time+Stall.
	Time  int64
	Stall int64
	// Duration is Stall plus the issue cycles. It does not include the time
	// that memory takes to answer, and may overlap the next instruction.
	Duration int64
	Code     CodeID
	Category Category
}

// End returns Time+Duration.
func (i *Instruction) End() int64 { return i.Time + i.Duration }

// A Segment is a stretch of a wave's life spent in one state.
type Segment struct {
	Duration int64
	State    State
}

// A Category is the kind of instruction that the hardware reported.
type Category uint8

// The categories. Their numbers are those of AMD's tools.
const (
	CategoryNone    Category = iota // issued, but the trace ends before its kind is given
	CategorySMEM                    // scalar memory
	CategorySALU                    // scalar ALU
	CategoryVMEM                    // vector memory
	CategoryFLAT                    // flat memory; on gfx9 also global and scratch
	CategoryLDS                     // local data share
	CategoryVALU                    // vector ALU, matrix instructions included
	CategoryJump                    // a branch that was taken
	CategoryNext                    // a branch that was not taken
	CategoryImmed                   // needs no unit: waits, barriers, s_nop
	CategoryContext                 // time in a trap handler or saved to memory
	CategoryMessage                 // s_endpgm, s_sendmsg, s_barrier_signal
	CategoryBVH                     // ray tracing
)

var categoryNames = []string{"none", "smem", "salu", "vmem", "flat", "lds", "valu", "jump", "next", "immed", "context", "message", "bvh"}

// String returns the lower-case name used in every export.
func (c Category) String() string { return nameOf(categoryNames, c) }

// A State is what a wave is doing.
type State uint8

// The states. Their numbers are those of AMD's tools.
const (
	StateEmpty State = iota // no wave in the slot; the decoder never reports it
	StateIdle               // before the first instruction, or after the last
	StateExec               // issuing instructions, and the gaps between them
	StateWait               // in a wait instruction or at a barrier
	StateStall              // ready, but refused by a busy unit
)

var stateNames = []string{"empty", "idle", "exec", "wait", "stall"}

// String returns the lower-case name used in every export.
func (s State) String() string { return nameOf(stateNames, s) }

func nameOf[T ~uint8](names []string, value T) string {
	if int(value) < len(names) {
		return names[value]
	}
	return "unknown"
}
