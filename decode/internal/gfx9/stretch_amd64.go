//go:build !purego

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

// A queued is a status that waits, in a list of those of its slot.
type queued struct {
	// next indexes stretch.queued.
	next uint32
	// key has the token's position in the low half, and the complement of the status
	// in the top two bits, so that one comparison tests both.
	key uint32
}

const (
	statusShift   = 30
	queuedIssued  = (3 - token.Gfx9Issued) << statusShift
	queuedRefused = (3 - token.Gfx9Refused) << statusShift
)

// endOfQueue lies after every position, and leads to itself.
var endOfQueue = queued{key: math.MaxUint32}

func (q *queued) position() uint16 { return uint16(q.key) }
func (q *queued) status() uint64   { return uint64(^q.key >> statusShift) }

// A stretch is the working storage for one piece of a window. Positions count
// words from its first byte.
//
//nolint:unused // the assembly uses what Go does not
type stretch struct {
	fastSlots [64]fastSlot
	// firsts has each slot's oldest status that waits.
	firsts [64]queued
	// times has the clock after each word, in units of Gfx9DeltaUnit from begin.
	times  [stretchWords + listSlack]uint16
	issues [maxIssues]uint16
	insts  [stretchWords + listSlack]uint16
	others [maxOthers + 1]uint16 // neither filler, ISSUE nor INST
	groups [maxIssues / 8]issueGroup
	// queued begins with endOfQueue, and then has two places for each ISSUE token.
	// The statuses of crowded groups follow.
	queued [1 + (2+token.Gfx9Slots)*maxIssues]queued

	issueCount, instCount, otherCount int
	begin                             int64
}

// An issueGroup is what queueStatuses notes of eight ISSUE tokens.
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

// setBits lists the bits that are set in each byte, for frameTokens.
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
