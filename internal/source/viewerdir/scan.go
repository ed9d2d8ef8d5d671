package viewerdir

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"

	"github.com/attkit/attkit/internal/files"
)

const (
	// maxValueBytes bounds a value that is held whole, such as a row of the listing.
	maxValueBytes = 64 << 20
	// maxTime bounds times and durations, so that sums of them cannot overflow.
	maxTime = 1 << 52
)

var errCutOff = errors.New("it ends early")

// A scanner pulls JSON from a file. Nearly all of a directory is rows of integers
// in arrays of any length, for which plain.go has shortcuts. A library gets what is
// neither a row nor a key, through decode.
//
// After an error every method returns a zero value.
type scanner struct {
	content
	buf []byte
	pos int
	// base is the offset of buf in the content, and end where its array must end, or 0.
	base, end int64
	err       error
}

func newScanner(file *files.File, offset int64) *scanner {
	s := &scanner{content: content{file: file}, base: offset}
	if offset == 0 && s.fill() && s.buf[0] != '{' {
		// Offsets count the file's bytes, so a byte-order mark is passed over only before UTF-8.
		head := s.buf[:min(len(s.buf), 4)]
		if text := files.DecodeText(head); bytes.HasSuffix(head, text) {
			s.pos = len(head) - len(text)
		}
	}
	return s
}

// fork returns a scanner of an array in the same file. While s is open and has not read
// past its first buffer, the two share that, so that a small file is read only once.
func (s *scanner) fork(array span) *scanner {
	other := &scanner{content: content{file: s.file, uncompressed: s.uncompressed}, base: array.begin, end: array.end}
	if s.base == 0 && array.begin < int64(len(s.buf)) {
		other.buf = s.buf[array.begin:]
	}
	return other
}

// A span is where a value lies in a file. Either offset is 0 if it is not known.
type span struct{ begin, end int64 }

func (s *scanner) close() {
	s.base, s.buf, s.pos = s.offset(), nil, 0
	s.release()
}

func (s *scanner) offset() int64 { return s.base + int64(s.pos) }

func (s *scanner) fail(err error) {
	s.err = cmp.Or(s.err, err)
	s.base, s.buf, s.pos = s.offset(), s.buf[:0], 0
}

func (s *scanner) failf(format string, args ...any) {
	if s.err == nil {
		s.fail(fmt.Errorf("%s at byte %d", fmt.Sprintf(format, args...), s.offset()))
	}
}

// fill replaces the buffer. It is called only where more must follow.
func (s *scanner) fill() bool {
	if s.err != nil {
		return false
	}
	var err error
	s.base, s.pos = s.base+int64(len(s.buf)), 0
	if s.buf, err = s.read(s.base); len(s.buf) == 0 {
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errCutOff
		}
		s.fail(files.Cause(err))
	}
	return len(s.buf) > 0
}

// peek returns the first byte of what comes next, passing over separators.
func (s *scanner) peek() byte {
	for s.pos < len(s.buf) || s.fill() {
		switch c := s.buf[s.pos]; c {
		case ',', ':', ' ', '\n', '\r', '\t':
			s.pos++
		default:
			return c
		}
	}
	return 0
}

// enter goes into an array or object. It returns false for a null.
func (s *scanner) enter(opening byte) bool {
	switch s.peek() {
	case opening:
		s.pos++
		return true
	case 'n':
		s.skip()
	default:
		s.failf("%q is missing", opening)
	}
	return false
}

// more reports whether the array or object goes on, and leaves it if not.
func (s *scanner) more() bool {
	if c := s.peek(); c == ']' || c == '}' {
		s.pos++
		return false
	}
	return s.err == nil
}

// moreMembers is more for an object. A stray bracket must not end it, or the rest would be lost unnoticed.
func (s *scanner) moreMembers() bool {
	if s.peek() == ']' {
		s.failf("a key is missing")
	}
	return s.more()
}

// members yields an object's keys. A value that the caller leaves is skipped.
func (s *scanner) members() iter.Seq[string] {
	return func(yield func(string) bool) {
		for inside := s.enter('{'); inside && s.moreMembers(); {
			key := s.text()
			s.peek()
			start := s.offset()
			if s.err != nil || !yield(key) {
				return
			}
			if s.offset() == start {
				s.skip()
			}
		}
	}
}

// seek goes to the value of a key of the object that comes next.
func (s *scanner) seek(key string) bool {
	for found := range s.members() {
		if found == key {
			return true
		}
	}
	return false
}

func (s *scanner) skip() { s.pass(nil) }

// pass moves over one value, and appends its text to kept unless that is nil.
func (s *scanner) pass(kept *[]byte) {
	if c := s.peek(); c == ']' || c == '}' {
		s.failf("a value is missing")
	}
	s.passWithin(0, kept)
}

// passWithin is pass for the rest of a value that has been entered to some depth.
func (s *scanner) passWithin(depth int, kept *[]byte) {
	var quoted, escaped, done bool
	for !done && (s.pos < len(s.buf) || s.fill()) {
		buf, i := s.buf, s.pos
		for ; i < len(buf) && !done; i++ {
			switch c := buf[i]; {
			case quoted:
				quoted, escaped = escaped || c != '"', !escaped && c == '\\'
				done = !quoted && depth == 0
			case c-'0' <= 9:
			case c == '"':
				quoted = true
			case c == '[' || c == '{':
				depth++
			case depth == 0 && (c == ',' || c == ']' || c == '}'):
				done = true
				i--
			case c == ']' || c == '}':
				depth--
				done = depth == 0
			}
		}
		text := buf[s.pos:i]
		s.pos = i
		if kept != nil {
			*kept = append(*kept, text...)
			if len(*kept) > maxValueBytes {
				s.failf("a value is longer than %d MiB", maxValueBytes>>20)
			}
		}
	}
}

// decode reads one value into what target points to.
func (s *scanner) decode(target any) {
	var text []byte
	s.pass(&text)
	if s.err == nil && json.Unmarshal(text, target) != nil {
		s.failf("%.40q is not what belongs there,", text)
	}
}

// text reads a string.
func (s *scanner) text() string {
	if text, ok := s.plainString(); ok {
		return text
	}
	var text string
	s.decode(&text)
	return text
}

// integer reads a whole number. One above 2^63 wraps, and converts back to uint64.
func (s *scanner) integer() int64 {
	negative := s.peek() == '-'
	if negative {
		s.pos++
	}
	var n uint64
	for digits := 0; s.pos < len(s.buf) || s.fill(); digits++ {
		c := s.buf[s.pos]
		if digit := uint64(c - '0'); digit <= 9 && (digits < 19 || n <= (math.MaxUint64-digit)/10) {
			n = n*10 + digit
			s.pos++
			continue
		}
		if digits == 0 || c != ',' && c != ']' && c != '}' && c > ' ' {
			s.failf("a whole number is missing")
		}
		break
	}
	if negative {
		return -int64(n)
	}
	return int64(n)
}

// row reads an array that begins with at least need integers, and returns how
// many of values it filled.
func (s *scanner) row(values []int64, need int) (n int) {
	if n = s.plainRow(values, need); n > 0 {
		return n
	}
	for inside := s.enter('['); inside && s.more(); {
		if c := s.peek(); n == len(values) || n >= need && c-'0' > 9 {
			values = values[:n]
			s.skip()
			continue
		}
		values[n] = s.integer()
		n++
	}
	if n < need {
		s.failf("a row has %d values instead of %d", n, need)
	}
	return n
}

// time checks a time or duration.
func (s *scanner) time(value int64) int64 {
	if value >= maxTime || value <= -maxTime {
		s.failf("the time %d is impossible", value)
	}
	return value
}

// small checks a number that must be below a limit.
func (s *scanner) small(what string, value, limit int64) uint8 {
	if value < 0 || value >= limit {
		s.failf("there is no %s %d", what, value)
		return 0
	}
	return uint8(value)
}
