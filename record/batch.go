// Package record defines what a thread trace says once it is decoded: waves,
// instructions, occupancy and the rest, delivered in batches. It is the
// language between the decoder and everything that consumes a trace.
//
// Times and durations are shader-clock cycles. Each stream (one shader engine,
// one dispatch) has its own zero, so equal times in two streams are not the
// same instant; [Realtime] samples relate them.
package record

import (
	"cmp"

	"github.com/attkit/attkit/isa"
)

// A Batch holds the records that became final while one piece of a stream was
// decoded. Its producer reuses it: nothing in it stays valid after the next
// batch is requested, except Kernels, Code and Diagnostics.
type Batch struct {
	// Kernels and Code are the stream's tables so far, indexed by [KernelID]
	// and [CodeID]. They only grow, and entry 0 of each stands for "unknown".
	// Code may list instructions that never ran.
	Kernels []Address
	Code    []Code

	// Waves has a part of every detailed wave that began, ended or made
	// progress, in order of ID.
	Waves []Wave
	// Occupancy is in stream order, which is the order of time except for
	// events marked Inferred.
	Occupancy  []Occupancy
	Dispatches []Dispatch
	Counters   []Counter
	ShaderData []ShaderData
	Realtime   []Realtime
	OtherSIMD  []OtherSIMD
	Events     []Event

	// Info is what is known of the stream so far.
	Info StreamInfo
	// Time is the stream's clock at the end of the batch. No detailed wave of a
	// later batch begins before it.
	Time int64
	// Last marks the stream's final batch, the only one with Diagnostics.
	Last        bool
	Diagnostics []Diagnostic
}

// StreamInfo describes a stream as a whole.
type StreamInfo struct {
	// Generation is 9 (Instinct), 10 or 11 (Radeon), or 12 (Radeon and gfx1250).
	Generation int
	// Target is [isa.GFX1250] for a trace of that instruction set, and otherwise 0.
	Target isa.Target
	// TracedSA, TracedCU and the bit mask TracedSIMDs name the unit whose waves
	// are traced in detail.
	TracedSA, TracedCU, TracedSIMDs uint8
	// RealtimeHz is the frequency of the clock in [Realtime] samples, or 0.
	RealtimeHz uint64
	// CounterInterval is the number of cycles between counter samples, or 0.
	CounterInterval int64
}

// An Address locates code: an ELF virtual address within a code object. With
// CodeObject 0 it lies in no known object and PC is absolute. The zero Address
// means "unknown".
type Address struct {
	CodeObject uint64
	PC         uint64
}

// Compare orders addresses by code object, and then by PC.
func (a Address) Compare(other Address) int {
	return cmp.Or(cmp.Compare(a.CodeObject, other.CodeObject), cmp.Compare(a.PC, other.PC))
}

// A KernelID indexes [Batch.Kernels], the addresses at which waves start. It is
// local to one stream, and 0 when the address is unknown.
type KernelID uint32

// A CodeID indexes [Batch.Code]. It is local to one stream, and 0 when the
// instruction's address is unknown.
type CodeID uint32

// Code is a static instruction.
type Code struct {
	Address Address
	Inst    isa.Inst
}

// Reset empties the batch's records but keeps their storage, the tables and Info.
func (b *Batch) Reset() {
	b.Waves = b.Waves[:0]
	b.Occupancy = b.Occupancy[:0]
	b.Dispatches = b.Dispatches[:0]
	b.Counters = b.Counters[:0]
	b.ShaderData = b.ShaderData[:0]
	b.Realtime = b.Realtime[:0]
	b.OtherSIMD = b.OtherSIMD[:0]
	b.Events = b.Events[:0]
	b.Last, b.Diagnostics = false, nil
}

// CopyFrom makes b a copy of src that stays valid when src is reused. It reuses
// b's own storage.
func (b *Batch) CopyFrom(src *Batch) {
	spare := b.Waves[:cap(b.Waves)]
	if missing := len(src.Waves) - len(spare); missing > 0 {
		spare = append(spare, make([]Wave, missing)...)
	}
	for i, w := range src.Waves {
		w.Instructions = append(spare[i].Instructions[:0], w.Instructions...)
		w.States = append(spare[i].States[:0], w.States...)
		spare[i] = w
	}
	old := *b
	*b = *src
	b.Waves = spare[:len(src.Waves)]
	b.Occupancy = append(old.Occupancy[:0], src.Occupancy...)
	b.Dispatches = append(old.Dispatches[:0], src.Dispatches...)
	b.Counters = append(old.Counters[:0], src.Counters...)
	b.ShaderData = append(old.ShaderData[:0], src.ShaderData...)
	b.Realtime = append(old.Realtime[:0], src.Realtime...)
	b.OtherSIMD = append(old.OtherSIMD[:0], src.OtherSIMD...)
	b.Events = append(old.Events[:0], src.Events...)
}
