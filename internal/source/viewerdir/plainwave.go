package viewerdir

import (
	"encoding/binary"
	"math/bits"

	"github.com/attkit/attkit/record"
)

// The rows of a wave are read eight bytes at a time, since a loop over digits mispredicts
// at nearly every number.

const eachByte = 0x0101010101010101

func wordAt(w *window, at int) uint64 { return binary.LittleEndian.Uint64(w[at&63:]) }

// countDigits returns how many of a word's first bytes are digits.
func countDigits(word uint64) int {
	word ^= '0' * eachByte
	return bits.TrailingZeros64((word+(0x7f-9)*eachByte|word)&(0x80*eachByte)) >> 3
}

// valueOf returns the number that a word's first digits make, of which there are from 1 to 8.
func valueOf(word uint64, digits int) int64 {
	word = word & (0x0f * eachByte) << (uint(-8*digits) & 63)
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return int64(word * (10000<<32 + 1) >> 32)
}

// throughBracket returns a mask of a word's bytes up to its first ']', or of all if it has none.
// The second result is 0 if it has none.
func throughBracket(word uint64) (mask, found uint64) {
	word ^= ']' * eachByte
	found = (word - eachByte) &^ word & (0x80 * eachByte)
	return found ^ (found - 1), found
}

func opensRow(w *window) bool { return binary.LittleEndian.Uint16(w[:]) == ','|'['<<8 }

// An ending is what follows the time in an instruction's row: ",category,stall,duration,line]".
type ending struct {
	text            [2]uint64
	stall, duration uint32
	code            record.CodeID
	category        record.Category
}

// endings remembers those that were parsed and fit the listing. Loops repeat them so often
// that few rows need more than a look-up. The zero value is empty.
type endings [1 << endingBits]ending

const endingBits = 12

// parse returns the length of an ending, or 0 if it is not plain or is a misfit.
func (e *ending) parse(w *window, from int, code *Code) int {
	var v [4]int64
	at := from + 1
	for i, by := range []byte(",,,]") {
		value, end := number(w, at)
		if !closed(w, at, end, by) || value >= 1<<32 {
			return 0
		}
		v[i], at = value, end+1
	}
	id, misfit := code.resolve(v[3], category(v[0]))
	if misfit || w[from&inWindow] != ',' {
		return 0
	}
	*e = ending{stall: uint32(v[1]), duration: uint32(max(v[1], v[2])), code: id, category: category(v[0])}
	return at - from
}

// plainInstructions fills rows with instructions that are due before horizon and fit the
// listing. It returns how many there were, and how many of them have no address.
func (s *scanner) plainInstructions(rows []record.Instruction, horizon int64, known *endings, code *Code) (n, unresolved int) {
	text := s.buf[s.pos:]
	for n < len(rows) && len(text) > inWindow {
		w := (*window)(text)
		time, timeEnd := number(w, 2)
		if !opensRow(w) || !closed(w, 2, timeEnd, ',') {
			break
		}
		if read, done := known.repeat(rows[n:], text, time, timeEnd, horizon); done > 0 {
			text, n = text[read:], n+done
			continue
		}
		var e ending
		length := e.parse(w, timeEnd, code)
		if length == 0 || time >= horizon {
			break
		}
		if e.text = textOfEnding(w, timeEnd); length <= len(e.text)*8 {
			*known.of(e.text[0], e.text[1]) = e
		}
		rows[n], text, n = e.at(time), text[timeEnd+length:], n+1
	}
	for i := range rows[:n] {
		if rows[i].Code == 0 {
			unresolved++
		}
	}
	s.pos = len(s.buf) - len(text)
	return n, unresolved
}

func (e *ending) at(time int64) record.Instruction {
	return record.Instruction{Time: time, Stall: int64(e.stall), Duration: int64(e.duration), Code: e.code, Category: e.category}
}

// textOfEnding returns 16 bytes with zeros after the first ']' of the last eight. No ending is
// shorter than nine.
func textOfEnding(w *window, at int) [2]uint64 {
	last := wordAt(w, at+8)
	mask, _ := throughBracket(last)
	return [2]uint64{wordAt(w, at), last & mask}
}

func (known *endings) of(first, last uint64) *ending {
	const odd = 0x9e3779b97f4a7c15
	return &known[(first*odd+last)*odd>>(64-endingBits)]
}

// repeat fills rows for as long as their endings are known, and their times differ from the
// first's only in the last four digits. That time ends at a position. It returns the bytes
// that it read, and the number of rows.
func (known *endings) repeat(rows []record.Instruction, text []byte, time int64, timeEnd int, horizon int64) (read, n int) {
	high := timeEnd - 4
	if high < 2 || high > 8 {
		return 0, 0
	}
	startMask, base := uint64(1)<<(8*high)-1, time-time%10_000
	start := wordAt((*window)(text), 0) & startMask
	for ; n < len(rows) && read < len(text)-inWindow; n++ {
		w := (*window)(text[read : read+len(window{})])
		last := wordAt(w, high+12)
		mask, found := throughBracket(last)
		first, digits := wordAt(w, high+4), uint32(wordAt(w, high))^0x30303030
		if last &= mask; wordAt(w, 0)&startMask != start || (digits+0x76767676|digits)&0x80808080 != 0 || found == 0 {
			break
		}
		digits = digits * (10<<8 + 1) >> 8 & 0x00ff00ff
		e, time := known.of(first, last), base+int64(digits*(100<<16+1)>>16)
		if e.text[0] != first || e.text[1] != last || time >= horizon {
			break
		}
		row := &rows[n]
		row.Time, row.Stall, row.Duration, row.Code, row.Category = time, int64(e.stall), int64(e.duration), e.code, e.category
		read += high + 12 + int(mask&eachByte*eachByte>>56)
	}
	return read, n
}

// plainSegments fills rows with the segments of a timeline that begin before horizon. clock is
// when the first begins. It returns how many there were, and when the next begins.
func (s *scanner) plainSegments(rows []record.Segment, clock, horizon int64) (n int, next int64) {
	buf, pos, horizon := s.buf, s.pos, min(horizon, maxTime)
	for ; n < len(rows) && pos+inWindow < len(buf) && clock < horizon; n++ {
		w := (*window)(buf[pos:])
		state, word := record.State(w[2]-'0'), wordAt(w, 4)
		digits := countDigits(word)
		if !opensRow(w) || state > record.StateStall || w[3] != ',' || digits == 0 || w[(4+digits)&inWindow] != ']' {
			break
		}
		rows[n] = record.Segment{State: state, Duration: valueOf(word, digits)}
		clock, pos = clock+rows[n].Duration, pos+5+digits
	}
	s.pos = pos
	return n, clock
}
