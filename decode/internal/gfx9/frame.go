package gfx9

import (
	"math"

	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/token"
)

const (
	// A filler is a MISC token with a delta and nothing else.
	notFiller = 0xF00F
	everyWord = 0x0001_0001_0001_0001
	// latestQuad is the last time at which four words can begin without overflowing.
	latestQuad = math.MaxUint16 - 4*255
)

// A quad is one way to frame four words as filler, ISSUE and INST tokens. The low two
// bits of a word tell these apart, so they select the quad.
type quad struct {
	// It fits if the words' bits under checked are as expected.
	checked, expected uint64
	deltas            uint64
	// issues and insts list the tokens' places, 16 bits each.
	issues, insts         uint64
	issueCount, instCount int
	// next is the table for the next four words.
	next *[256]quad
}

// quads has a table for words that begin with a token, and one for those that begin with
// the second half of an ISSUE token.
var quads [2][256]quad

func init() {
	for index := range 2 * 256 {
		q := &quads[index/256][index%256]
		q.next = &quads[0]
		for place := uint64(index / 256); place < 4; place++ {
			shift, checked, expected, delta := 16*place, uint64(15), uint64(token.Gfx9Misc), token.Gfx9Delta
			switch index >> (2 * place) & 3 {
			case token.Gfx9Issue & 3:
				expected, q.issues = token.Gfx9Issue, q.issues|place<<(16*q.issueCount)
				q.issueCount++
				place++
				q.next = &quads[place/4]
			case token.Gfx9Inst & 3:
				expected, q.insts = token.Gfx9Inst, q.insts|place<<(16*q.instCount)
				q.instCount++
			default:
				checked, delta = notFiller, token.Gfx9MiscDelta
			}
			q.checked, q.expected, q.deltas = q.checked|checked<<shift, q.expected|expected<<shift, q.deltas|delta.Mask()<<shift
		}
	}
}

// frameTokens is the first stage. It takes about that many words from an offset, or stops early
// at a time reset or when a list is full. It returns how many it took, which is 0 only at a reset.
func (s *stretch) frameTokens(w *core.Window, pos, words int) int {
	s.issueCount, s.instCount, s.otherCount = 0, 0, 0
	position, time := 0, uint64(0)
	for {
		position, time = s.frameQuads(w, pos, position, words, time)
		word := w.Word(uint16(pos + 2*position))
		if position >= words || time > latestQuad || isReset(word) || s.otherCount == maxOthers {
			return position
		}
		switch {
		case word&15 == token.Gfx9Issue:
			s.issues[s.issueCount] = uint16(position)
			s.issueCount++
		case word&15 == token.Gfx9Inst:
			s.insts[s.instCount] = uint16(position)
			s.instCount++
		case word&notFiller != 0:
			s.others[s.otherCount] = uint16(position)
			s.otherCount++
		}
		if word&15 == token.Gfx9Misc {
			time += token.Gfx9MiscDelta.Of(word)
		} else {
			time += token.Gfx9Delta.Of(word)
		}
		s.times.putFour(uint16(position), time*everyWord)
		position += sizeOf(word) / 2
	}
}

// frameQuads takes four words at a time while a quad fits. It returns the position and the time after them.
func (s *stretch) frameQuads(w *core.Window, pos, position, words int, time uint64) (int, uint64) {
	const gatherLowBits = 1<<56 | 1<<42 | 1<<28 | 1<<14
	table := &quads[0]
	for ; position < words && time <= latestQuad; position += 4 {
		four := w.Word(uint16(pos + 2*position))
		q := &table[four&(3*everyWord)*gatherLowBits>>56]
		if four&q.checked != q.expected {
			break
		}
		times := (four&q.deltas>>token.Gfx9Delta.Low() + time) * everyWord // adds each word to those after it
		s.times.putFour(uint16(position), times)
		s.issues.putFour(uint16(s.issueCount), uint64(position)*everyWord+q.issues)
		s.insts.putFour(uint16(s.instCount), uint64(position)*everyWord+q.insts)
		s.issueCount += q.issueCount
		s.instCount += q.instCount
		time, table = times>>48, q.next
	}
	s.times[position] = uint16(time)
	if table != &quads[0] {
		position++
	}
	return position, time
}
