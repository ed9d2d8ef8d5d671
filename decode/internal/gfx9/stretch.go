package gfx9

import (
	"math"
	"sync"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/token"
)

const (
	// stretchWords is long enough to spread the cost of opening and closing every slot,
	// and short enough for the lists to stay in the cache.
	stretchWords = 1 << 14
	// listSlack is room for a block that begins in the stretch, and for whole-vector stores.
	listSlack = 64
	maxIssues = stretchWords/2 + listSlack
	maxOthers = 1 << 10
	slotCount = gpu.SIMDsPerCU * token.Gfx9Slots
)

// A queued is a status that waits, in a list of those of its slot. Its low half is the index
// of the next in stretch.queued. Its high half is a key, with the token's position in the low
// bits and the complement of the status in the top two, so that one comparison tests both.
type queued uint64

const (
	statusShift     = 30
	queuedImmediate = (3 - token.Gfx9Immediate) << statusShift
	queuedIssued    = (3 - token.Gfx9Issued) << statusShift
	queuedRefused   = (3 - token.Gfx9Refused) << statusShift
)

// endOfQueue lies after every position, and leads to itself.
const endOfQueue queued = math.MaxUint32 << 32

func (q queued) next() uint32     { return uint32(q) }
func (q queued) key() uint32      { return uint32(q >> 32) }
func (q queued) position() uint16 { return uint16(q >> 32) }
func (q queued) status() uint64   { return uint64(^q.key() >> statusShift) }

// is reports whether q is a given status, such as queuedIssued, from before a position.
func (q queued) is(status uint32, before uint16) bool { return q.key()-status < uint32(before) }

// A list is longer than a stretch needs, which spares a 16-bit index the bounds check.
type list [1<<16 + 4]uint16

// putFour stores four entries at once.
func (l *list) putFour(index uint16, four uint64) {
	to := (*[4]uint16)(l[index : int(index)+4])
	to[0], to[1], to[2], to[3] = uint16(four), uint16(four>>16), uint16(four>>32), uint16(four>>48)
}

// A stretch is the working storage for one piece of a window. Positions count
// words from its first byte.
//
//nolint:unused // the assembly uses what Go does not
type stretch struct {
	fastSlots [64]fastSlot
	// firsts has each slot's oldest status that waits.
	firsts [64]queued
	// times has the clock after each word, in units of Gfx9DeltaUnit from begin.
	times list
	// These have the positions of the tokens of each type.
	issues, insts list
	others        [maxOthers + 1]uint16 // neither filler, ISSUE nor INST
	groups        [maxIssues / 8]issueGroup
	// queued begins with endOfQueue, and then has two places for each ISSUE token.
	// The statuses of crowded groups follow.
	queued [1 + (2+token.Gfx9Slots)*maxIssues]queued

	issueCount, instCount, otherCount int
	begin                             int64
}

// An issueGroup is what queueStatusesAssembly notes of eight ISSUE tokens.
//
//nolint:unused // the assembly uses what Go does not
type issueGroup struct {
	// slots has, for each token, those of its first two statuses. For one that
	// it lacks, it has a slot that does not exist.
	slots [8][2]uint16
	// crowded is not 0 if a token has a third.
	crowded uint32
}

var stretches = sync.Pool{New: func() any {
	s := new(stretch)
	s.queued[0] = endOfQueue
	for i := range s.firsts {
		s.firsts[i] = endOfQueue
	}
	return s
}}

func (s *stretch) timeAt(position uint16) int64 {
	return s.begin + int64(s.times[position])*token.Gfx9DeltaUnit
}
