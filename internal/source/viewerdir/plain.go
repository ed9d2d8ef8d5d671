package viewerdir

import "bytes"

// Nearly all of a directory is rows of small whole numbers, without spaces. The functions here and in
// plainwave.go take such text straight from the buffer. They stop before anything else, and report no fault:
// the scanner's other methods define what a file means.

// A window holds a whole plain row. Its length is a power of two, so that indices need no check.
type window = [128]byte

const (
	inWindow = len(window{}) - 1
	// maxPlainDigits keeps a number below maxTime.
	maxPlainDigits = 15
)

// number reads the digits at a position, and returns the position after them. The value holds
// only if there are from 1 to maxPlainDigits.
func number(w *window, at int) (value int64, end int) {
	for end = at; end < inWindow && w[end&inWindow]-'0' <= 9; end++ {
		value = value*10 + int64(w[end&inWindow]-'0')
	}
	return value, end
}

// closed reports whether some positions hold a plain number, which a given byte follows.
func closed(w *window, at, end int, by byte) bool {
	return uint(end-at-1) < maxPlainDigits && w[end&inWindow] == by
}

// plainRow is [scanner.row] for a row of no more numbers than values, and at least need.
// For any other it returns 0, and leaves the values that it tried at zero.
func (s *scanner) plainRow(values []int64, need int) int {
	text := s.buf[s.pos:]
	if len(text) <= inWindow || text[0] != '[' {
		return 0
	}
	w, at := (*window)(text), 1
	for i := range values {
		value, end := number(w, at)
		switch values[i] = value; {
		case closed(w, at, end, ',') && end < inWindow:
			at = end + 1
			continue
		case closed(w, at, end, ']') && i+1 >= need:
			s.pos += end + 1
			return i + 1
		}
		clear(values[:i+1])
		return 0
	}
	clear(values)
	return 0
}

// plainString reads a string of printable ASCII without escapes.
func (s *scanner) plainString() (string, bool) {
	if s.peek() != '"' {
		return "", false
	}
	text := s.buf[s.pos+1:]
	for i, c := range text {
		if c == '"' {
			s.pos += i + 2
			return string(text[:i]), true
		}
		if c < ' ' || c > '~' || c == '\\' {
			break
		}
	}
	return "", false
}

// skipRows is [scanner.skip] for a member's value that is likely to be a long array without
// strings. It only counts the brackets up to the next key or brace, so it does not notice if the array
// closes early and another opens. Whoever reads the rows has to check where they end.
func (s *scanner) skipRows() {
	if s.peek() != '[' {
		s.skip()
		return
	}
	s.pos++
	for depth := 1; s.pos < len(s.buf) || s.fill(); s.pos = len(s.buf) {
		text, _, hasKey := bytes.Cut(s.buf[s.pos:], []byte{'"'})
		text, _, hasBrace := bytes.Cut(text, []byte{'}'})
		after := depth + bytes.Count(text, []byte{'['}) - bytes.Count(text, []byte{']'})
		switch {
		case after == 0:
			s.pos += bytes.LastIndexByte(text, ']') + 1
			return
		case after < 0 || hasKey || hasBrace:
			s.passWithin(depth, nil)
			return
		}
		depth = after
	}
}
