package token

import (
	"sync"

	"github.com/attkit/attkit/internal/gpu"
)

// The fields that are alike in every RDNA generation and read in hot loops.
const (
	RDNAVersion  Field = 7<<8 | 6
	RDNASlot     Field = 7<<8 | 5 // of VALU and IMMED
	RDNAVALUWide Field = 6<<8 | 1
	RDNASlotMask Field = 8<<8 | 16 // of IMMED_MASK and READY

	RDNARegPipe    Field = 7<<8 | 2
	RDNARegEngine  Field = 9<<8 | 1
	RDNARegCompute Field = 15<<8 | 1
	RDNARegNumber  Field = 16<<8 | 16
	RDNARegValue   Field = 32<<8 | 32

	RDNAMiscFlags Field = 16<<8 | 8

	RDNAVALUDelta  Field = 3<<8 | 3
	RDNAExecDelta  Field = 4<<8 | 2
	RDNAShortDelta Field = 4<<8 | 3 // of IMMED and REG
	RDNATimeDelta  Field = 4<<8 | 4
	RDNAMaskDelta  Field = 5<<8 | 3
	RDNAMiscDelta  Field = 7<<8 | 9
)

// The prefixes of the tokens that hot loops test for. RDNAExecPrefix has the
// bits that ALU_EXEC and MEM_EXEC share.
const (
	RDNAVALUPrefix  = 0b011
	RDNAInstPrefix  = 0b010
	RDNAExecPrefix  = 0b1110
	RDNAImmedPrefix = 0b1101
	RDNATimePrefix  = 0b1000
	RDNARegPrefix   = 0b1001
	RDNAReadyPrefix = 0b10100
	RDNAMiscPrefix  = 0b1010001
)

// Gfx11ComputeStage is the queue field of a compute wave's START on engine 0, where
// that field gives the shader stage.
const Gfx11ComputeStage = 6

// RDNATimeBias is what a TIME token adds to its delta.
const RDNATimeBias = 4

// The values of a gfx10 STAMP's type field.
const (
	Gfx10StampDelta    = 1
	Gfx10StampRealtime = 2
)

// The token tables of RDNA.
var (
	Gfx10 = sync.OnceValue(func() *Format { return rdnaFormat(gpu.WireGfx10, 10, beforeGfx12(), gfx10Only()) })
	Gfx11 = sync.OnceValue(func() *Format { return rdnaFormat(gpu.WireGfx11, 11, beforeGfx12(), gfx11Only()) })
	Gfx12 = sync.OnceValue(func() *Format { return rdnaFormat(gpu.WireGfx12, 12, gfx12Only(), nil) })
)

func rdnaFormat(wire gpu.Wire, generation int, some, others []Spec) *Format {
	return newFormat(wire, generation, append(append(everyRDNA(), some...), others...))
}

func everyRDNA() []Spec {
	return []Spec{
		{Nop, "0000", 4, 0, nil},
		{Time, "1000", 8, RDNATimeDelta, nil},
		{VALU, "011", 12, RDNAVALUDelta, []Named{{"slot", RDNASlot}, {"wide", RDNAVALUWide}}},
		{Immed, "1101", 12, RDNAShortDelta, []Named{{"slot", RDNASlot}}},
		{ImmedMask, "00100", 24, RDNAMaskDelta, []Named{{"mask", RDNASlotMask}}},
		{Ready, "10100", 24, RDNAMaskDelta, []Named{{"mask", RDNASlotMask}}},
		{ALUExec, "1110", 8, RDNAExecDelta, []Named{{"unit", bits(6, 7)}}},
		{MemExec, "1111", 8, RDNAExecDelta, []Named{{"unit", bits(6, 7)}}},
		{Reg, "1001", 64, RDNAShortDelta, []Named{
			{"pipe", RDNARegPipe}, {"engine", RDNARegEngine}, {"compute", RDNARegCompute},
			{"register", RDNARegNumber}, {"value", RDNARegValue},
		}},
		{RegInit, "1110001", 64, bits(7, 9), []Named{
			{"vmid", bits(10, 13)}, {"pipe", bits(14, 15)}, {"engine", bit(16)}, {"type", bits(18, 19)}, {"value", bits(20, 51)},
		}},
		{Event, "01100001", 24, bits(8, 10),
			[]Named{{"bottom", bit(11)}, {"pipe", bits(14, 15)}, {"engine", bit(16)}, {"id", bits(18, 23)}}},
		{EventSync, "11100001", 32, bits(8, 10), nil},
		{Misc, "1010001", 24, RDNAMiscDelta, []Named{{"flags", RDNAMiscFlags}}},
	}
}

func header(rate Field, more ...Named) Spec {
	return Spec{Header, "0010001", 64, 0, append([]Named{
		{"version", RDNAVersion}, {"sa", bit(19)}, {"cu", bits(15, 17)}, {"simd", bits(13, 14)},
		{"double_rate", rate}, {"derate", bits(33, 35)},
	}, more...)}
}

// place returns a location's fields, which always run SA, SIMD, WGP from bit sa.
func place(sa, wgpWidth, slot int, more ...Named) []Named {
	return append([]Named{
		{"sa", bit(sa)}, {"cu", bits(sa+3, sa+2+wgpWidth)}, {"simd", bits(sa+1, sa+2)}, {"slot", bits(slot, slot+4)},
	}, more...)
}

// Addresses have 48 bits, so the 46 bits from 16 on are all that NEW_PC needs.
func newPC(size int) Spec {
	return Spec{NewPC, "0100001", size, bits(8, 10), []Named{{"slot", bits(11, 15)}, {"words", bits(16, 61)}}}
}

func beforeGfx12() []Spec {
	start := place(7, 3, 13, Named{"queue", bits(18, 20)}, Named{"pipe", bits(21, 22)}, Named{"engine", bit(23)}, Named{"count", bits(25, 31)})
	return []Spec{
		{Inst, "010", 20, bits(4, 6), []Named{{"slot", bits(8, 12)}, {"op", bits(13, 19)}, {"wide", bit(7)}}},
		newPC(64),
		{Start, "01100", 32, bits(5, 6), start},
		{StartLong, "11100", 48, bits(5, 6), start},
		{End, "10101", 20, bits(5, 7), place(8, 3, 15)},
		{Alloc, "00101", 20, bits(5, 7), nil},
		{Data, "00110", 52, bits(5, 7), place(8, 3, 15, Named{"void", bit(14)}, Named{"value", bits(20, 51)})},
		{DataShort, "10110", 28, bits(5, 7), place(8, 3, 15, Named{"void", bit(14)}, Named{"value", bits(20, 27)})},
	}
}

func gfx10Only() []Spec {
	return []Spec{
		header(bits(28, 31)),
		{Stamp, "0000001", 64, 0, []Named{{"type", bits(14, 15)}, {"value", bits(16, 63)}}},
		{Util, "0110001", 64, bits(7, 8), nil},
	}
}

func gfx11Only() []Spec {
	return []Spec{
		header(bits(28, 30)),
		{Stamp, "0000001", 48, 0, []Named{{"lost", bit(8)}, {"realtime", bit(9)}, {"value", bits(12, 47)}}},
		{Util, "0110001", 48, bits(7, 8), nil},
	}
}

func gfx12Only() []Spec {
	start := func(more ...Named) []Named {
		return append(place(7, 4, 15, Named{"pipe", bits(20, 21)}, Named{"engine", bit(22)}, Named{"count", bits(25, 31)}), more...)
	}
	return []Spec{
		header(bits(28, 30), Named{"silent_barriers", bit(59)}, Named{doubleBuffered, bit(43)}),
		{Stamp, "0000001", 64, 0, []Named{{"lost", bit(8)}, {"realtime", bit(7)}, {"value", bits(12, 63)}}},
		{Util, "0110001", 48, bits(7, 8), nil},
		{Inst, "010", 20, bits(3, 5), []Named{{"slot", bits(7, 11)}, {"op", bits(12, 19)}, {"wide", bit(6)}}},
		newPC(72),
		{Start, "01100", 32, bits(5, 6), start()},
		{StartLong, "11100", 40, bits(5, 6), start(Named{"extended", bit(32)}, Named{"workgroup", bits(33, 37)})},
		{End, "10101", 20, bits(5, 7), place(8, 4, 15)},
		{Alloc, "00101", 24, bits(5, 7), nil},
		{Data, "0000110", 56, bits(7, 9), place(10, 4, 17, Named{"value", bits(22, 53)}, Named{"origin", bits(54, 55)})},
		{DataShort, "1000110", 32, bits(7, 9), place(10, 4, 17, Named{"value", bits(22, 29)}, Named{"origin", bits(30, 31)})},
		{Lanes1, "1100110", 24, bits(7, 9), []Named{{"slot", bits(10, 14)}, {"lanes", bits(15, 21)}}},
		{Lanes3, "010110", 48, bits(6, 8), nil},
	}
}
