// Package budget gives every cycle of a SIMD to one use.
//
// Each wave marks its cycles in the row of their use. A cycle counts for the first row
// that has it, so a wave's wait counts only while no other wave issues.
package budget

import (
	"cmp"
	"math"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

// A Row is a use of a SIMD's cycle.
type Row uint8

// The rows, in order of precedence. From WaitVectorMemory on, nothing issues.
const (
	Matrix Row = iota
	Vector
	OtherIssue
	WaitVectorMemory
	WaitLDS
	WaitScalarMemory
	WaitArithmetic
	WaitOther
	WaitUnknown
	WaitBarrier
	Resident
	NumRows
)

// The tables have room for any value of a few bits, which spares the bounds checks.
var issueRows = [8]Row{
	wavetime.PipeMatrix: WaitArithmetic, wavetime.PipeVector: Vector,
	wavetime.PipeMemory: OtherIssue, wavetime.PipeScalar: OtherIssue, wavetime.NoPipe: OtherIssue,
}

var waitRows = [16]Row{
	wavetime.VectorMemory: WaitVectorMemory, wavetime.LDS: WaitLDS, wavetime.ScalarMemory: WaitScalarMemory,
	wavetime.Barrier: WaitBarrier, wavetime.Matrix: WaitArithmetic, wavetime.ALU: WaitArithmetic,
	wavetime.Other: WaitOther, wavetime.Idle: Resident, wavetime.Unknown: WaitUnknown,
}

// Totals sums the cycles of some SIMDs.
type Totals struct {
	Rows [NumRows]int64
	// VectorIssue is the Vector row before Matrix takes its part.
	VectorIssue int64
	// WaveCycles is the wave time within the cycles that count.
	WaveCycles int64
	// Approximate is set if a wave was silent for too long to follow.
	Approximate bool
}

// Add adds other totals.
func (t *Totals) Add(other *Totals) {
	for row, cycles := range other.Rows {
		t.Rows[row] += cycles
	}
	t.VectorIssue += other.VectorIssue
	t.WaveCycles += other.WaveCycles
	t.Approximate = t.Approximate || other.Approximate
}

// Occupied returns the cycles in which a SIMD held a wave or worked for one.
func (t *Totals) Occupied() (cycles int64) {
	for _, c := range t.Rows {
		cycles += c
	}
	return cycles
}

// A Kernel is one kernel in one stream.
type Kernel struct {
	Totals
	// Active and Empty are masks of the SIMDs that had waves with and without instructions.
	Active, Empty uint8
	// Until, unless 0, is the time from which cycles do not count.
	Until int64
	simds [gpu.SIMDsPerCU]timeline
}

// A Tracker follows one stream. The zero value is ready.
type Tracker struct {
	// Kernels is indexed by record.KernelID.
	Kernels reuse.Table[Kernel]

	// live has the waves that go on, by slot.
	live  []*wavetime.Wave
	pages reuse.Pool[page]
}

// AddPart takes a part of a wave.
func (t *Tracker) AddPart(w *wavetime.Wave, part *record.Wave, list *wavetime.StepList) {
	t.live = reuse.Grown(t.live, w.Slot+1)
	if t.live[w.Slot] = w; part.Last {
		t.live[w.Slot] = nil
	}
	k, simd := t.Kernels.At(int(w.Kernel.ID)), w.SIMD.SIMD%gpu.SIMDsPerCU
	if w.Executed == 0 {
		if part.Last {
			k.Empty |= 1 << simd
		}
		return
	}
	k.Active |= 1 << simd
	line := &k.simds[simd]
	line.pool = &t.pages
	line.mark(Resident, list.Start, w.Cursor)
	k.WaveCycles += max(0, min(w.Cursor, cmp.Or(k.Until, w.Cursor))-list.Start)
	for p := range list.Pieces() {
		lead := *p.Lead
		if p.Split != nil {
			lead.Class = p.Split.Largest()
		}
		line.markStep(&lead, w.Kernel.Sites)
		line.markSteps(p.Plain, w.Kernel.Sites)
	}
}

// Settle counts the cycles that no wave can still mark, once a batch's parts have been added.
func (t *Tracker) Settle(b *record.Batch) {
	settled := b.Time
	for _, w := range t.live {
		if w != nil {
			settled = min(settled, w.Cursor)
		}
	}
	if b.Last {
		settled = math.MaxInt64
	}
	for _, k := range t.Kernels {
		for i := 0; k != nil && i < len(k.simds); i++ {
			k.simds[i].settle(&k.Totals, settled, b.Time, k.Until)
		}
	}
	if b.Last {
		t.live, t.pages = nil, nil
	}
}
