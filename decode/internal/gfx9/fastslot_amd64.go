//go:build !purego

package gfx9

import (
	"unsafe"

	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// A fastSlot is a slot as takeInsts sees it. While it is open, its wave is executing
// with nothing pending, and these fields stand in for the wave's.
//
// It holds addresses within the wave's slices as uintptrs, which the collector neither
// follows nor updates. That is sound only while Go's heap does not move. The slot
// keeps the slices alive, and catchUp closes the fastSlot before they can grow.
type fastSlot struct {
	// inst and segment point past the ends of the wave's lists. From the limits on,
	// there may be no room for what one status adds. instLimit is 0 while it is closed.
	inst, instLimit, segment, segmentLimit uintptr
	// ready is the end of the last instruction.
	ready int64
	// since and mark are the wave's Since and Mark, though issues raise Mark only in catchUp.
	since, mark int64
	// message is a copy of the slot's.
	message int64
}

// The assembly finds a fastSlot by scaling.
var _ = [1]struct{}{}[unsafe.Sizeof(fastSlot{})-64]

// open hands a slot to the assembly, if its state is plain.
func (s *stretch) open(i uint8, from *slot) {
	fast, first, w := &s.fastSlots[i&63], &s.firsts[i&63], from.running
	if *first == endOfQueue || w == nil || from.backlog != 0 || from.refused != never || w.State != record.StateExec ||
		len(w.Insts) == 0 || len(w.States) == 0 || w.States[len(w.States)-1].State == record.StateExec {
		return
	}
	last := w.Last()
	if last.Category == record.CategoryNone || w.Mark < last.Time || w.Mark > max(last.End(), s.timeAt(first.position())) {
		return
	}
	fast.ready, fast.since, fast.mark, fast.message = last.End(), w.Since, w.Mark, from.message
	fast.inst, fast.instLimit = addressIn(w.Insts, len(w.Insts)), addressIn(w.Insts, cap(w.Insts))
	fast.segment, fast.segmentLimit = addressIn(w.States, len(w.States)), addressIn(w.States, cap(w.States)-1)
}

func addressIn[T any](list []T, index int) uintptr {
	first := unsafe.SliceData(list)
	return uintptr(unsafe.Pointer(first)) + uintptr(index)*unsafe.Sizeof(*first)
}

// extendTo lengthens a list up to an address within its capacity.
func extendTo[T any](list *[]T, end uintptr) {
	*list = (*list)[:(end-addressIn(*list, 0))/unsafe.Sizeof((*list)[0])]
}

// catchUp takes a slot back, and gives it the statuses from before a position.
//
// A busy wave issues again before each INST token, so it would always have an
// instruction pending and its fastSlot would never open. If a plain INST token is at
// the position, a last status that makes no difference to it is therefore left.
func (s *stretch) catchUp(i uint8, to *slot, position uint16, plainInst bool) {
	fast := &s.fastSlots[i&63]
	if w := to.wave; fast.instLimit != 0 && fast.inst != addressIn(w.Insts, len(w.Insts)) {
		extendTo(&w.Insts, fast.inst)
		extendTo(&w.States, fast.segment)
		last := w.Last()
		w.Since, w.Mark = fast.since, max(fast.mark, last.Time+last.Stall)
	}
	fast.instLimit = 0
	for q := &s.firsts[i&63]; q.position() < position; *q = s.queued[q.next] {
		if plainInst && to.backlog == 1 && q.status() != token.Gfx9Immediate &&
			s.queued[q.next].position() > position && !overlaps(to.wave.Insts, to.wave.Last().Time) {
			return
		}
		to.status(q.status(), s.timeAt(q.position()))
	}
}

// An instTable is indexed by an INST token's kind and SIMD, for one phase.
//
//nolint:unused // the assembly uses what Go does not
type instTable struct {
	// kinds has an instruction's Code and Category, as they lie in memory. It is 0
	// unless the kind is plain.
	kinds [128]uint64
	// allowances is in units of Gfx9DeltaUnit.
	allowances [128]int64
}

//nolint:unused // the assembly reads it
var instTables = func() (tables [4]instTable) {
	for phase := range tables {
		for i := range 128 {
			number, simd := i>>2, i&3
			if kind := instKinds[number]; kind.plain {
				tables[phase].kinds[i] = uint64(number) | uint64(kind.category)<<32
				tables[phase].allowances[i] = int64(kind.allowance[(phase+simd)&3]) / token.Gfx9DeltaUnit
			}
		}
	}
	return tables
}()
