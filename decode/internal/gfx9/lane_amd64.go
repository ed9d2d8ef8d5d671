//go:build !purego

package gfx9

import (
	"unsafe"

	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// lanes are the slots as takeInsts sees them. While a lane is open, its wave is
// executing with nothing pending, and the lane's fields stand in for the wave's.
type lanes struct {
	// first is the oldest status that waits.
	first [64]queued
	// inst and segment point past the ends of the wave's lists. From the limits on,
	// there may be no room for what one status adds. A closed lane's instLimit is 0.
	inst, instLimit, segment, segmentLimit [64]uintptr
	// ready is the end of the last instruction.
	ready [64]int64
	// mark leaves out the issues since the lane was opened.
	since, mark, message [64]int64
}

// open hands a slot to the assembly, if its state is plain.
func (s *stretch) open(i uint8, from *slot) {
	l, w := &s.lanes, from.running
	i &= 63
	if l.first[i] == endOfQueue || w == nil || from.backlog != 0 || from.refused != never || w.State != record.StateExec ||
		len(w.Insts) == 0 || len(w.States) == 0 || w.States[len(w.States)-1].State == record.StateExec {
		return
	}
	last := w.Last()
	if last.Category == record.CategoryNone || w.Mark < last.Time || w.Mark > max(last.End(), s.timeAt(l.first[i].position())) {
		return
	}
	l.ready[i], l.since[i], l.mark[i], l.message[i] = last.End(), w.Since, w.Mark, from.message
	l.inst[i], l.instLimit[i] = addressIn(w.Insts, len(w.Insts)), addressIn(w.Insts, cap(w.Insts))
	l.segment[i], l.segmentLimit[i] = addressIn(w.States, len(w.States)), addressIn(w.States, cap(w.States)-1)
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
func (s *stretch) catchUp(i uint8, to *slot, position uint16) {
	l := &s.lanes
	i &= 63
	if w := to.wave; l.instLimit[i] != 0 && l.inst[i] != addressIn(w.Insts, len(w.Insts)) {
		extendTo(&w.Insts, l.inst[i])
		extendTo(&w.States, l.segment[i])
		last := w.Last()
		w.Since, w.Mark = l.since[i], max(l.mark[i], last.Time+last.Stall)
	}
	l.instLimit[i] = 0
	for q := &l.first[i]; q.position() < position; *q = s.queued[q.next] {
		to.status(q.status(), s.timeAt(q.position()))
	}
}

// An instTable is indexed by an INST token's kind and SIMD, for one phase.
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

// setBits lists the bits that are set in each byte.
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
