package token

import (
	"sync"

	"github.com/attkit/attkit/internal/gpu"
)

// The types of gfx9 token, found in a token's low 4 bits.
const (
	Gfx9Misc      = 0
	Gfx9Stamp     = 1
	Gfx9Reg       = 2
	Gfx9Start     = 3
	Gfx9Alloc     = 4
	Gfx9RegCSPriv = 5
	Gfx9End       = 6
	Gfx9Inst      = 10
	Gfx9NewPC     = 11
	Gfx9Data      = 12
	Gfx9Issue     = 13
	Gfx9Perf      = 14
	Gfx9RegCS     = 15
)

// The fields of gfx9 tokens.
const (
	Gfx9Delta Field = 4<<8 | 1

	Gfx9MiscDelta Field = 4<<8 | 8
	Gfx9MiscKind  Field = 13<<8 | 3
	Gfx9Wide      Field = 16<<8 | 48 // a time stamp, or an address divided by 4

	Gfx9Pipe       Field = 5<<8 | 2
	Gfx9NotEngine  Field = 7<<8 | 1
	Gfx9RegWrite   Field = 15<<8 | 1
	Gfx9RegNumber  Field = 16<<8 | 16
	Gfx9RegValue   Field = 32<<8 | 32
	Gfx9CSRegister Field = 9<<8 | 7
	Gfx9Value      Field = 16<<8 | 32

	Gfx9SA   Field = 5<<8 | 1
	Gfx9CU   Field = 6<<8 | 4
	Gfx9Slot Field = 10<<8 | 4
	Gfx9SIMD Field = 14<<8 | 2

	Gfx9StartPipe      Field = 16<<8 | 2
	Gfx9StartEngine    Field = 18<<8 | 1
	Gfx9StartCount     Field = 22<<8 | 7
	Gfx9StartWorkgroup Field = 29<<8 | 3

	Gfx9InstSlot Field = 5<<8 | 4
	Gfx9InstSIMD Field = 9<<8 | 2
	Gfx9InstKind Field = 11<<8 | 5

	Gfx9IssueSIMD     Field = 5<<8 | 2
	Gfx9IssueStatuses Field = 8<<8 | 20

	Gfx9PerfBank   Field = 10<<8 | 2
	Gfx9PerfCounts Field = 12<<8 | 52 // four of 13 bits

	Gfx9HeaderMagic Field = 0<<8 | 13
	Gfx9HeaderChip  Field = 13<<8 | 3
	Gfx9HeaderSIMDs Field = 16<<8 | 4
	Gfx9HeaderCU    Field = 20<<8 | 5
	Gfx9HeaderSE    Field = 26<<8 | 6
)

// The kinds of gfx9 MISC token that the decoder acts on.
const (
	Gfx9MiscTimeReset   = 1
	Gfx9MiscPacketsLost = 2
	Gfx9MiscStallBegin  = 4
	Gfx9MiscStallEnd    = 5
	Gfx9MiscContextSave = 6
)

// The statuses of a slot in a gfx9 ISSUE token.
const (
	Gfx9Refused   = 1
	Gfx9Issued    = 2
	Gfx9Immediate = 3
)

// Gfx9Slots is the number of wave slots of a gfx9 SIMD.
const Gfx9Slots = 10

// Gfx9DeltaUnit is the number of cycles that a delta of 1 stands for.
const Gfx9DeltaUnit = 4

// Gfx9 returns the token table of gfx9.
var Gfx9 = sync.OnceValue(func() *Format {
	place := func(more ...Named) []Named {
		return append([]Named{{"sa", Gfx9SA}, {"cu", Gfx9CU}, {"simd", Gfx9SIMD}, {"slot", Gfx9Slot}}, more...)
	}
	computeRegister := []Named{{"pipe", Gfx9Pipe}, {"not_engine", Gfx9NotEngine}, {"register", Gfx9CSRegister}, {"value", Gfx9Value}}
	return newFormat(gpu.WireGfx9, 9, []Spec{
		{Misc, "0000", 16, Gfx9MiscDelta, []Named{{"kind", Gfx9MiscKind}}},
		{Stamp, "0001", 64, Gfx9Delta, []Named{{"value", Gfx9Wide}}},
		{Reg, "0010", 64, Gfx9Delta, []Named{
			{"pipe", Gfx9Pipe}, {"not_engine", Gfx9NotEngine}, {"class", bits(10, 12)}, {"write", Gfx9RegWrite},
			{"register", Gfx9RegNumber}, {"value", Gfx9RegValue},
		}},
		{Start, "0011", 32, Gfx9Delta, place(
			Named{"pipe", Gfx9StartPipe}, Named{"engine", Gfx9StartEngine},
			Named{"count", Gfx9StartCount}, Named{"workgroup", Gfx9StartWorkgroup},
		)},
		{Alloc, "0100", 16, Gfx9Delta, place()},
		{RegCSPriv, "0101", 48, Gfx9Delta, computeRegister},
		{End, "0110", 16, Gfx9Delta, place()},
		{Event, "0111", 16, Gfx9Delta, nil},
		{EventCS, "1000", 16, Gfx9Delta, nil},
		{EventGfx, "1001", 16, Gfx9Delta, nil},
		{Inst, "1010", 16, Gfx9Delta, []Named{{"simd", Gfx9InstSIMD}, {"slot", Gfx9InstSlot}, {"kind", Gfx9InstKind}}},
		{NewPC, "1011", 64, Gfx9Delta, []Named{{"simd", Gfx9InstSIMD}, {"slot", Gfx9InstSlot}, {"words", Gfx9Wide}}},
		{Data, "1100", 48, Gfx9Delta, place(Named{"value", Gfx9Value})},
		{Issue, "1101", 32, Gfx9Delta, []Named{{"simd", Gfx9IssueSIMD}, {"statuses", Gfx9IssueStatuses}}},
		{Perf, "1110", 64, Gfx9Delta, []Named{
			{"sa", Gfx9SA}, {"cu", Gfx9CU}, {"bank", Gfx9PerfBank},
			{"count0", bits(12, 24)}, {"count1", bits(25, 37)}, {"count2", bits(38, 50)}, {"count3", bits(51, 63)},
		}},
		{RegCS, "1111", 48, Gfx9Delta, computeRegister},
	})
})

// Gfx9Header describes the word that the capturing software puts before the
// hardware's tokens.
var Gfx9Header = Spec{Header, "0000000010001", 64, 0, []Named{
	{"chip", Gfx9HeaderChip}, {"simds", Gfx9HeaderSIMDs}, {"cu", Gfx9HeaderCU}, {"se", Gfx9HeaderSE}, {doubleBuffered, bit(32)},
}}
