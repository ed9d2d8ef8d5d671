// Package token describes the wire formats as data. The decoders, the token
// dump and the encoder take their bit positions from here. The assembly restates a
// few, and tests hold it to the Go code.
package token

import (
	"strconv"

	"github.com/attkit/attkit/internal/gpu"
)

// A Field is a range of bits in a token: the lowest bit times 256, plus the
// width. It is an integer so that constant fields cost nothing in hot loops.
// The zero Field is absent and reads as 0.
type Field uint16

func bits(low, high int) Field { return Field(low<<8 | (high - low + 1)) }
func bit(n int) Field          { return bits(n, n) }

// Low returns the position of the field's lowest bit.
func (f Field) Low() uint { return uint(f>>8) & 63 }

// Max returns the largest value that the field holds.
func (f Field) Max() uint64 { return 1<<(f&63) - 1 }

// Of reads the field from a token's first 64 bits.
func (f Field) Of(word uint64) uint64 { return word >> f.Low() & f.Max() }

// In reports whether any bit of the field is set.
func (f Field) In(word uint64) bool { return word&f.Mask() != 0 }

// Mask returns a word with the field's bits set.
func (f Field) Mask() uint64 { return f.Max() << f.Low() }

// A Kind is a type of token. The two families share a Kind where the meaning
// is alike.
type Kind uint8

// The kinds of token.
const (
	Unknown Kind = iota
	Nop
	Time
	Stamp
	Header
	Inst
	VALU
	Immed
	ImmedMask
	Ready
	Issue
	NewPC
	ALUExec
	MemExec
	Start
	StartLong
	End
	Alloc
	Data
	DataShort
	Lanes1
	Lanes3
	Reg
	RegCS
	RegCSPriv
	RegInit
	Event
	EventCS
	EventGfx
	EventSync
	Misc
	Util
	Perf
	TimeMedium
	LDSConfig
)

var kindNames = [...]string{
	"UNKNOWN", "NOP", "TIME", "STAMP", "HEADER", "INST", "VALU", "IMMED", "IMMED_MASK", "READY", "ISSUE", "NEW_PC",
	"ALU_EXEC", "MEM_EXEC", "START", "START_LONG", "END", "ALLOC", "DATA", "DATA_SHORT", "LANES1", "LANES3", "REG",
	"REG_CS", "REG_CS_PRIV", "REG_INIT", "EVENT", "EVENT_CS", "EVENT_GFX", "EVENT_SYNC", "MISC", "UTIL", "PERF",
	"TIME_MEDIUM", "LDS_CONFIG",
}

func (k Kind) String() string { return kindNames[k] }

// A Named field is one that the dump prints and the encoder sets.
type Named struct {
	Name string
	Field
}

// A Spec describes one kind of token in one wire format.
type Spec struct {
	Kind Kind
	// Prefix is the token's first bits as a binary number, so the rightmost
	// digit comes first in the stream.
	Prefix string
	Bits   int
	Delta  Field
	Fields []Named
}

// PrefixValue returns Prefix as a number.
func (s *Spec) PrefixValue() uint64 {
	value, _ := strconv.ParseUint(s.Prefix, 2, 8)
	return value
}

// Field returns the named field, which is zero if this wire format lacks it.
func (s *Spec) Field(name string) Field {
	for _, f := range s.Fields {
		if f.Name == name {
			return f.Field
		}
	}
	return 0
}

// A Format is the token table of one wire format.
type Format struct {
	Wire       gpu.Wire
	Generation int
	// UnitBits divides the length of every token, and TimeBias is what a TIME token adds
	// to its delta. gfx9 uses neither.
	UnitBits, TimeBias int
	// ByFirstByte gives the spec of a token from its first 8 bits.
	ByFirstByte [256]*Spec
	byKind      [len(kindNames)]*Spec
}

// Spec returns the description of a kind of token. A kind that the format
// lacks has the Kind Unknown and no fields.
func (f *Format) Spec(kind Kind) *Spec { return f.byKind[kind] }

func newFormat(wire gpu.Wire, generation int, specs []Spec) *Format {
	return (&Format{Wire: wire, Generation: generation, UnitBits: 4, TimeBias: RDNATimeBias}).with(specs)
}

// with fills in the tables. A spec takes the prefix and kind of any before it.
func (f *Format) with(specs []Spec) *Format {
	unknown := Spec{Kind: Unknown, Bits: f.UnitBits}
	for i := range f.ByFirstByte {
		f.ByFirstByte[i] = &unknown
	}
	for i := range f.byKind {
		f.byKind[i] = &unknown
	}
	for i := range specs {
		spec := &specs[i]
		f.byKind[spec.Kind] = spec
		for first := spec.PrefixValue(); first < 256; first += 1 << len(spec.Prefix) {
			f.ByFirstByte[first] = spec
		}
	}
	return f
}

// FormatOf returns the usual token table of generation 9, 10, 11 or 12, for writing
// synthetic streams. A decoder goes by the stream's header instead.
func FormatOf(generation int) *Format {
	return [...]func() *Format{9: Gfx9, 10: Gfx10, 11: Gfx11, 12: Gfx12}[generation]()
}
