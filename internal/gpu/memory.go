package gpu

import "github.com/attkit/attkit/isa"

// Memory holds what it takes to work out an instruction's addresses, and what they cost.
// The zero value is that of an instruction set which is not modelled.
type Memory struct {
	// CacheLine is the size of a line of the first cache that vector memory passes.
	CacheLine int
	// PackedThreadID is set if v0 starts with x, y and z in 10 bits each, not v0 to v2 with one each.
	PackedThreadID bool
	// WorkgroupIDInTTMP is set if ttmp9 and ttmp7 hold the workgroup's id, not the SGPRs after the user's.
	WorkgroupIDInTTMP bool
	// ClearsHighHalf is set if most 16-bit vector instructions zero the rest of their destination.
	ClearsHighHalf bool
	// PermutesWholeWave is set if ds_bpermute_b32 reaches all 64 lanes.
	PermutesWholeWave bool

	// rules has the first that fits an access first.
	rules []bankRow
}

// A BankRule says how LDS serves an instruction: one group of lanes at a time.
type BankRule struct {
	// Banks is the number of 4-byte banks.
	Banks int
	// Groups are masks of lanes 0 to 31. Lanes 32 to 63 repeat them.
	Groups []uint32
	// Measured is set if the rule was measured on this GPU, for this instruction.
	Measured bool
}

// An LDSAccess is what a [BankRule] depends on.
type LDSAccess struct {
	// Bytes is what one lane asks for at one address.
	Bytes int
	// Write is also set for an atomic. Paired marks an instruction with two addresses.
	Write, Atomic, Paired, Transposed bool
}

// A bankRow is the rule for one kind of access.
type bankRow struct {
	LDSAccess
	BankRule
}

var (
	all32      = []uint32{0xffffffff}
	by16       = []uint32{0x0000ffff, 0xffff0000}
	by8        = []uint32{0x000000ff, 0x0000ff00, 0x00ff0000, 0xff000000}
	crossedBy8 = []uint32{0x00f0000f, 0x000f00f0, 0xf0000f00, 0x0f00f000}
	// crossedBy16 is lanes 0-3, 12-15 and 20-27, and then the rest.
	crossedBy16 = []uint32{0x0ff0f00f, 0xf00f0ff0}
)

func reads(bytes, banks int, groups []uint32, measured bool) bankRow {
	return bankRow{LDSAccess{Bytes: bytes}, BankRule{banks, groups, measured}}
}

// docs/memory.md names the measurements.
var (
	cdna1Rules = []bankRow{reads(12, 32, crossedBy8, false), reads(16, 32, crossedBy8, false)}
	cdna2Rules = append([]bankRow{reads(4, 32, all32, true)}, cdna1Rules...)
	cdna3Rules = append([]bankRow{reads(8, 32, by16, true), reads(16, 32, crossedBy8, true)}, cdna2Rules...)
	cdna4Rules = []bankRow{
		reads(8, 64, all32, true), reads(12, 32, crossedBy8, true), reads(16, 64, crossedBy16, true),
		{LDSAccess{Bytes: 8, Write: true}, BankRule{32, by16, true}},
		{LDSAccess{Bytes: 8, Transposed: true}, BankRule{64, all32, false}},
	}
)

var memories = map[isa.Target]Memory{
	isa.GFX908:  {CacheLine: 64, ClearsHighHalf: true, PermutesWholeWave: true, rules: cdna1Rules},
	isa.GFX90A:  {CacheLine: 64, ClearsHighHalf: true, PermutesWholeWave: true, PackedThreadID: true, rules: cdna2Rules},
	isa.GFX942:  {CacheLine: 128, ClearsHighHalf: true, PermutesWholeWave: true, PackedThreadID: true, rules: cdna3Rules},
	isa.GFX950:  {CacheLine: 128, ClearsHighHalf: true, PermutesWholeWave: true, PackedThreadID: true, rules: cdna4Rules},
	isa.GFX1030: {CacheLine: 128},
	isa.GFX1100: {CacheLine: 128, PackedThreadID: true},
	isa.GFX1150: {CacheLine: 128, PackedThreadID: true},
	isa.GFX1200: {CacheLine: 128, PackedThreadID: true, WorkgroupIDInTTMP: true},
}

// MemoryOf returns the facts of an instruction set, and whether it is modelled.
func MemoryOf(target isa.Target) (Memory, bool) {
	m, ok := memories[target]
	return m, ok
}

// BankRule returns the rule for an access. Where the GPU has no row for it, that is what
// the manuals say: 32 banks, and as many neighbouring lanes as fill them.
func (m *Memory) BankRule(access LDSAccess) BankRule {
	for _, row := range m.rules {
		if row.LDSAccess == access {
			return row.BankRule
		}
	}
	switch {
	case access.Bytes <= 4:
		return BankRule{Banks: 32, Groups: all32}
	case access.Bytes == 8:
		return BankRule{Banks: 32, Groups: by16}
	}
	return BankRule{Banks: 32, Groups: by8}
}
