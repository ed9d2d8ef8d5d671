//go:build !purego

package gfx9

import (
	"unsafe"

	"github.com/attkit/attkit/internal/assembly"
	"github.com/attkit/attkit/record"
)

//go:noescape
func frameTokensAssembly(s *stretch, first *byte, words int) int

//go:noescape
func queueStatusesAssembly(s *stretch, first *byte)

//go:noescape
func takeInstsAssembly(s *stretch, first *byte, phase *uint64, from int, barrier uint16) int

// A fastSlot is a slot as takeInstsAssembly sees it. While it is open, its wave is executing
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
	// since and mark are the wave's Since and Mark, though issues raise Mark only in close.
	since, mark int64
	// message is a copy of the slot's.
	message int64
}

// The assembly finds a fastSlot by scaling.
var _ = [1]struct{}{}[unsafe.Sizeof(fastSlot{})-64]

// open hands a slot to the assembly, if its state is plain.
func (s *stretch) open(i uint8, from *slot) {
	fast, first, w := &s.fastSlots[i&63], &s.firsts[i&63], from.running
	if !assembly.Enabled || *first == endOfQueue || w == nil || from.backlog != 0 || from.refused != never ||
		w.State != record.StateExec || len(w.Insts) == 0 || len(w.States) == 0 || w.States[len(w.States)-1].State == record.StateExec {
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

// close takes a slot back from the assembly.
func (s *stretch) close(i uint8, to *slot) {
	fast := &s.fastSlots[i&63]
	if w := to.wave; fast.instLimit != 0 && fast.inst != addressIn(w.Insts, len(w.Insts)) {
		extendTo(&w.Insts, fast.inst)
		extendTo(&w.States, fast.segment)
		last := w.Last()
		w.Since, w.Mark = fast.since, max(fast.mark, last.Time+last.Stall)
	}
	fast.instLimit = 0
}

// setBits lists the bits that are set in each byte, for frameTokensAssembly.
//
//nolint:unused // the assembly reads it
var setBits = func() (lists [256][8]uint8) {
	for value := range lists {
		list := lists[value][:0]
		for bit := range uint8(8) {
			if value>>bit&1 != 0 {
				list = append(list, bit)
			}
		}
	}
	return lists
}()
