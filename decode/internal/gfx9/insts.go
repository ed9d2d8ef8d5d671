package gfx9

import (
	"math"
	"math/bits"

	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// queueStatuses is the second stage. It fills the queues, which must be empty, from
// s.issues. They are built from the last token to the first. Here and in takeInsts, each
// token is loaded a turn ahead, so that it is at hand after a mispredicted branch.
func (s *stretch) queueStatuses(w *core.Window, pos int) {
	place := uint64(1)
	wordOf := func(i uint16) uint64 { return w.Word(uint16(pos) + 2*s.issues[i]) }
	i := uint16(s.issueCount) - 1
	for ahead := wordOf(i); i != math.MaxUint16; i-- {
		word := ahead
		ahead = wordOf(i - 1)
		firsts, key := (*[16]queued)(s.firsts[token.Gfx9IssueSIMD.Of(word)<<4:]), uint64(s.issues[i])<<32
		for statuses := uint32(token.Gfx9IssueStatuses.Of(word)); statuses != 0; place++ {
			bit := bits.TrailingZeros32(statuses) & 30
			status := statuses >> bit & 3
			s.queued[place], firsts[bit/2] = firsts[bit/2], queued(uint64(^status)<<(32+statusShift)|key|place)
			statuses ^= status << bit
		}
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

// takeInsts is the last stage. It takes s.insts from an index on, and returns the index of
// the first that is not plain, or not before the barrier.
//
// An INST token is plain if its wave has nothing pending, and the statuses before it are
// immediates, then refusals, then the issue, and at most one more that can be left for later.
func (d *Decoder) takeInsts(s *stretch, window *core.Window, pos int, i, barrier uint16) int {
	wordOf := func(i uint16) uint16 { return uint16(window.Word(uint16(pos) + 2*s.insts[i])) }
	for ahead := wordOf(i); s.insts[i] < barrier; {
		position, word := s.insts[i], ahead
		ahead = wordOf(i + 1)
		number := word >> token.Gfx9InstSlot.Low() & 63
		slot, first := &d.slots[number], s.firsts[number]
		w := slot.running
		if w == nil || slot.backlog != 0 || slot.refused != never {
			break
		}
		issue, refusal := first, first
		if !issue.is(queuedIssued, position) {
			if first.is(queuedImmediate, position) {
				s.firsts[number] = s.queued[first.next()]
				slot.immediate(s.timeAt(first.position()))
				ahead = word
				continue
			}
			for issue.is(queuedRefused, position) {
				refusal, issue = issue, s.queued[issue.next()]
			}
			if !issue.is(queuedIssued, position) || s.times[refusal.position()] >= s.times[issue.position()] {
				break
			}
		}
		following := s.queued[issue.next()]
		if following.is(queuedImmediate, position) || s.queued[following.next()].position() < position {
			break
		}
		kind, n := instTables[0].kinds[word>>token.Gfx9InstSIMD.Low()], len(w.Insts)
		if kind == 0 || n == 0 || n == cap(w.Insts) || w.State != record.StateExec {
			break
		}
		s.firsts[number] = following
		i++
		w.Insts = w.Insts[:n+1]
		pair := (*[2]record.Instruction)(w.Insts[n-1 : n+1])
		previous, inst, issued := &pair[0], &pair[1], s.timeAt(issue.position())
		inst.Code, inst.Category = record.CodeID(kind), record.Category(kind>>32)
		if issued < previous.End() {
			trim(previous, issued)
			if !following.is(queuedIssued, position) {
				d.phase++
			}
		}
		allowance := instTables[d.phase&3].allowances[word>>token.Gfx9InstSIMD.Low()]
		length := max(0, int64(s.times[position])-int64(s.times[issue.position()])-allowance)*token.Gfx9DeltaUnit + 4
		if issue == first {
			inst.Time, inst.Stall, inst.Duration = issued, 0, length
			w.Mark = max(w.Mark, issued)
			continue
		}
		start := max(s.timeAt(refusal.position()), previous.End())
		inst.Time, inst.Stall, inst.Duration = start, max(0, issued-start), max(4, issued+length-start)
		w.AddStall(s.timeAt(first.position()), issued)
	}
	return int(i)
}
