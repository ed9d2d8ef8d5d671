//go:build !purego

package gfx9

import (
	"math"
	"slices"
	"unsafe"

	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// A lane is a slot as takeInsts sees it. While it is open, the wave is executing
// with nothing pending, its lists have room for whatever is queued, and the lane's
// fields stand in for the wave's.
type lane struct {
	// ready is the end of the last instruction, or closed.
	ready int64
	// inst and segment point past the ends of the wave's lists.
	inst, segment uintptr
	// mark leaves out the issues since the lane was opened.
	since, mark, message int64
	head                 uint32
	_                    [12]byte
}

const closed = math.MaxInt64

// The assembly finds a lane by shifting.
var _ = [1]struct{}{}[unsafe.Sizeof(lane{})-64]

// open hands a slot to the assembly, if its state is plain.
func (s *stretch) open(i uint8, from *slot) {
	l, w := &s.lanes[i&63], from.running
	queued := int(s.tails[i&63]) - int(l.head)
	if queued == 0 || w == nil || from.backlog != 0 || from.refused != never || w.State != record.StateExec ||
		len(w.Insts) == 0 || len(w.States) == 0 || w.States[len(w.States)-1].State == record.StateExec {
		return
	}
	last := w.Last()
	if last.Category == record.CategoryNone || w.Mark > max(last.End(), s.timeAt(uint16(s.queued[l.head]))) {
		return
	}
	l.ready, l.since, l.mark, l.message = last.End(), w.Since, w.Mark, from.message
	l.inst, l.segment = reserve(&w.Insts, queued), reserve(&w.States, 2*queued)
}

// reserve makes room in a list, and returns the address past its end.
func reserve[T any](list *[]T, n int) uintptr {
	if cap(*list)-len(*list) < n {
		*list = slices.Grow(*list, n)
	}
	return uintptr(unsafe.Pointer(&(*list)[:len(*list)+1][len(*list)]))
}

// extendTo lengthens a list up to an address in its reserve.
func extendTo[T any](list *[]T, end uintptr) {
	first := unsafe.SliceData(*list)
	*list = (*list)[:(end-uintptr(unsafe.Pointer(first)))/unsafe.Sizeof(*first)]
}

// catchUp takes a slot back, and gives it the statuses from before a position.
func (s *stretch) catchUp(i uint8, to *slot, position uint16) {
	l := &s.lanes[i&63]
	if w := to.wave; l.ready != closed {
		before := len(w.Insts)
		extendTo(&w.Insts, l.inst)
		extendTo(&w.States, l.segment)
		if len(w.Insts) > before {
			w.Since, w.Mark = l.since, max(l.mark, s.timeAt(uint16(s.queued[l.head-1])))
		}
		l.ready = closed
	}
	for ; uint16(s.queued[l.head]) < position; l.head++ {
		entry := s.queued[l.head]
		to.status(uint64(^entry>>statusShift), s.timeAt(uint16(entry)))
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
