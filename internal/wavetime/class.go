package wavetime

import (
	"slices"

	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// A Class is a way in which a wave spends its time. analysis.Class describes them.
type Class uint8

// The classes.
const (
	VectorMemory Class = iota
	LDS
	ScalarMemory
	Barrier
	Matrix
	ALU
	Other
	Idle
	Unknown
	NumClasses
)

// ClassCycles divides some time among the classes.
type ClassCycles [NumClasses]int64

// Largest returns the class with the most time.
func (c *ClassCycles) Largest() Class { return Class(slices.Index(c[:], slices.Max(c[:]))) }

// A Pipe is a kind of unit. Lower values rank higher.
type Pipe uint8

// The pipes.
const (
	PipeMatrix Pipe = iota
	PipeVector
	PipeMemory
	PipeScalar
	// NoPipe is for instructions that need no unit.
	NoPipe
)

// A Kind sorts instructions as finely as any view of their time needs.
type Kind uint8

// The kinds.
const (
	KindOther Kind = iota
	KindMatrix
	KindVALU
	KindSALU
	KindBranch
	KindSMEM
	KindVMEM
	KindScratch
	KindLDS
	KindWait
	KindBarrier
	KindBarrierSignal
	KindNop
	KindSleep
	KindEnd
	// KindImmediate is a wait, barrier or no-op without an address, and KindUnknown
	// an instruction of which not even that is known.
	KindImmediate
	KindUnknown
	NumKinds
)

var kinds = [NumKinds]struct {
	class Class
	pipe  Pipe
}{
	KindOther:         {Other, NoPipe},
	KindMatrix:        {Matrix, PipeMatrix},
	KindVALU:          {ALU, PipeVector},
	KindSALU:          {ALU, PipeScalar},
	KindBranch:        {ALU, NoPipe},
	KindSMEM:          {ScalarMemory, PipeScalar},
	KindVMEM:          {VectorMemory, PipeMemory},
	KindScratch:       {VectorMemory, PipeMemory},
	KindLDS:           {LDS, PipeMemory},
	KindWait:          {Other, NoPipe}, // its time has the classes of what it waited for
	KindBarrier:       {Barrier, NoPipe},
	KindBarrierSignal: {Barrier, NoPipe},
	KindNop:           {ALU, NoPipe}, // it pads a hazard of the arithmetic
	KindSleep:         {Other, NoPipe},
	KindEnd:           {Other, NoPipe},
	KindImmediate:     {Unknown, NoPipe},
	KindUnknown:       {Unknown, NoPipe},
}

// Class returns the class of an instruction's own time.
func (k Kind) Class() Class { return kinds[k].class }

// Pipe returns the unit that an instruction works in.
func (k Kind) Pipe() Pipe { return kinds[k].pipe }

// KindOf sorts a decoded instruction.
func KindOf(inst *isa.Inst) Kind {
	switch traits := inst.Traits; {
	case traits.Has(isa.Matrix):
		return KindMatrix
	case traits.Has(isa.Barrier):
		return KindBarrier
	case traits.Has(isa.BarrierSignal):
		return KindBarrierSignal
	case traits.Has(isa.WaitCount):
		return KindWait
	case traits.Has(isa.EndProgram):
		return KindEnd
	}
	switch inst.Class {
	case isa.ClassVALU:
		return KindVALU
	case isa.ClassSALU:
		return KindSALU
	case isa.ClassBranch:
		return KindBranch
	case isa.ClassSMEM:
		return KindSMEM
	case isa.ClassLDS:
		return KindLDS
	case isa.ClassVMEM, isa.ClassFLAT, isa.ClassBVH:
		if inst.Traits.Has(isa.Scratch) {
			return KindScratch
		}
		return KindVMEM
	}
	// No trait tells these two from the other instructions that need no unit.
	switch inst.Mnemonic() {
	case "s_nop":
		return KindNop
	case "s_sleep":
		return KindSleep
	}
	return KindOther
}

// KindOfCategory sorts an instruction that has no address.
func KindOfCategory(category record.Category) Kind {
	switch category {
	case record.CategoryVALU:
		return KindVALU
	case record.CategorySALU:
		return KindSALU
	case record.CategoryJump, record.CategoryNext:
		return KindBranch
	case record.CategorySMEM:
		return KindSMEM
	case record.CategoryLDS:
		return KindLDS
	case record.CategoryVMEM, record.CategoryFLAT, record.CategoryBVH:
		return KindVMEM
	case record.CategoryImmed:
		return KindImmediate
	case record.CategoryContext, record.CategoryMessage:
		return KindOther
	}
	return KindUnknown
}
