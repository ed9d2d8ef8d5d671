// Package markers turns the values that waves send with s_ttracedata into
// nested, named regions of time. The names come from the code object's
// .sqtt_funcmap section, which AMD's instrumentation pass writes.
package markers

import (
	"bytes"
	"strconv"
	"strings"
)

// Section is the ELF section that names the markers.
const Section = ".sqtt_funcmap"

// maxNames is the most markers that a map keeps.
const maxNames = 1 << 20

// A Kind says what a marker stands for.
type Kind string

// The kinds.
const (
	Function Kind = "function" // a scope that the compiler put round a function
	User     Kind = "user"     // a scope that the programmer named
	Point    Kind = "point"    // an instant
	Unnamed  Kind = "unnamed"  // a scope that the map does not list
)

// A Marker is what an id stands for.
type Marker struct {
	ID   uint32
	Kind Kind
	// Name is "#" and the id if the map does not list it.
	Name string
	// Location is "file:line", with " -> " between inlined frames, or empty.
	Location string
}

// A Map holds one code object's markers. A nil Map names nothing.
type Map struct {
	markers map[uint32]Marker
	// payloads has the number of plain data values that follow a marker.
	payloads map[uint32]uint32
	// clockBits is how many top bits of a value hold a clock sample.
	clockBits uint32
}

// Parse reads a .sqtt_funcmap section. Rows that it does not understand are
// skipped, since later passes may add kinds. An empty section gives nil.
func Parse(section []byte) *Map {
	if len(section) == 0 {
		return nil
	}
	m := &Map{markers: map[uint32]Marker{}, payloads: map[uint32]uint32{}}
	// The linker joins the sections of several files, each ended by a zero.
	isEnd := func(r rune) bool { return r == '\n' || r == '\r' || r == 0 }
	for row := range bytes.FieldsFuncSeq(section, isEnd) {
		if len(m.markers)+len(m.payloads) < maxNames {
			m.addRow(string(row))
		}
	}
	return m
}

func (m *Map) addRow(row string) {
	letter, rest, _ := strings.Cut(row, ":")
	if letter == "M" {
		const idBits = 30
		bits, _ := setting(rest, "shader_clock_bits")
		if _, shifted := setting(rest, "shader_clock_shift"); shifted && bits < idBits {
			m.clockBits = bits
		}
		return
	}
	number, text, _ := strings.Cut(rest, ":")
	parsed, err := strconv.ParseUint(number, 10, 30)
	if err != nil || parsed == 0 || text == "" {
		return
	}
	marker := Marker{ID: uint32(parsed)}
	marker.Name, marker.Location, _ = strings.Cut(text, "@")
	switch letter {
	case "F":
		marker.Kind = Function
	case "P":
		marker.Kind = Point
	case "U":
		marker.Kind, marker.Name, marker.Location = User, text, ""
	case "R":
		m.payloads[marker.ID], _ = setting(text, "extra_payload_count")
		return
	default:
		return
	}
	m.markers[marker.ID] = marker
}

// setting finds a number in a list such as "a=1;b=2".
func setting(list, key string) (uint32, bool) {
	for field := range strings.SplitSeq(list, ";") {
		if text, found := strings.CutPrefix(field, key+"="); found {
			value, err := strconv.ParseUint(text, 10, 32)
			return uint32(value), err == nil
		}
	}
	return 0, false
}

// The low bits of a value.
const (
	closes = 1 << iota
	opens
	idShift = 2
)

// id returns the marker that a value names, or 0. Only the markers that the
// pass made itself carry clock bits.
func (m *Map) id(value uint32) uint32 {
	if m != nil && m.clockBits > 0 {
		packed := value << m.clockBits >> m.clockBits >> idShift
		if _, listed := m.markers[packed]; listed || packed == 0 && value&(closes|opens) == closes {
			return packed
		}
	}
	return value >> idShift
}

func (m *Map) marker(id uint32, otherwise Kind) Marker {
	if m != nil {
		if marker, listed := m.markers[id]; listed {
			return marker
		}
	}
	return Marker{ID: id, Kind: otherwise, Name: "#" + strconv.FormatUint(uint64(id), 10)}
}

func (m *Map) payload(id uint32) uint32 {
	if m == nil {
		return 0
	}
	return m.payloads[id]
}
