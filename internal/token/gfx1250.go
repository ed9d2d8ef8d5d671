package token

import (
	"slices"
	"sync"

	"github.com/attkit/attkit/internal/gpu"
)

// The fields of gfx1250 that the decoder's loop reads.
const (
	Gfx1250VALUCode  Field = 4<<8 | 4
	Gfx1250InstSlot  Field = 7<<8 | 5
	Gfx1250InstOp    Field = 12<<8 | 9
	Gfx1250ImmedSlot Field = 10<<8 | 5
	Gfx1250MiscFlags Field = 10<<8 | 7
)

// Gfx1250 is the token table of gfx1250: that of gfx12, in whole bytes.
var Gfx1250 = sync.OnceValue(func() *Format {
	own := gfx1250Only()
	specs := slices.DeleteFunc(slices.Concat(everyRDNA(), gfx12Only()), func(old Spec) bool {
		return old.Kind == ALUExec || old.Kind == MemExec || slices.ContainsFunc(own, func(s Spec) bool { return s.Kind == old.Kind })
	})
	return (&Format{Wire: gpu.WireGfx1250, Generation: 12, UnitBits: 8, TimeBias: 1}).with(append(specs, own...))
})

func gfx1250Only() []Spec {
	return []Spec{
		{Header, "0010001", 64, 0, []Named{
			{"version", RDNAVersion}, {"sa", bit(19)}, {"cu", bits(15, 18)}, {"simd", bits(13, 14)}, {"fast_transcendentals", bit(60)},
			{doubleBuffered, bit(43)},
		}},
		{Nop, "0000", 8, 0, nil},
		{Time, "1000", 8, RDNATimeDelta, nil},
		{Time, "1110", 8, RDNATimeDelta, nil},
		{TimeMedium, "10100110", 16, bits(8, 15), nil},
		{Inst, "0010", 24, bits(4, 5), []Named{{"slot", Gfx1250InstSlot}, {"op", Gfx1250InstOp}}},
		{VALU, "011", 8, 0, []Named{{"code", Gfx1250VALUCode}}},
		{Immed, "1101", 16, bits(7, 9), []Named{{"slot", Gfx1250ImmedSlot}}},
		{End, "1000001", 24, bits(7, 9), place(10, 4, 17)},
		{Misc, "1010001", 24, bits(7, 9), []Named{
			{"flags", Gfx1250MiscFlags}, {"cluster_first", bit(18)}, {"cluster_last", bit(19)}, {"cluster", bits(20, 23)},
		}},
		{LDSConfig, "00100110", 24, bits(8, 9), nil},
	}
}

// Gfx1250VALU returns what a VALU token's code says: its wave's place in the
// [Recent] list, and its delta.
func Gfx1250VALU(code uint64) (place int, delta int64) {
	if code < 12 {
		return int(code / 4), int64(code%4) + 1
	}
	return int(code/2) - 3, int64(code%2) + 1
}

// Recent lists the slots that last issued a vector instruction, the latest first.
// A gfx1250 VALU token names its wave by its place here.
type Recent struct {
	Slots [5]uint8
	Len   int
}

// JoinsRecent reports whether an INST with the given op puts its slot in the list.
func JoinsRecent(op uint64) bool { return 10 <= op && op <= 14 }

// Touch moves a slot to the front.
func (r *Recent) Touch(slot uint8) {
	moved := slot
	for i := range r.Len {
		if r.Slots[i], moved = moved, r.Slots[i]; moved == slot {
			return
		}
	}
	if r.Len < len(r.Slots) {
		r.Slots[r.Len] = moved
		r.Len++
	}
}
