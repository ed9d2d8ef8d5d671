package isa

import (
	"fmt"
	"strings"

	"github.com/attkit/attkit/isa/internal/encoding"
)

// Target is an instruction set. Several GPUs may share one. The zero value is
// no target.
type Target uint8

// The instruction sets, each named after its first GPU.
const (
	GFX908  Target = iota + 1 // MI100
	GFX90A                    // MI200
	GFX942                    // MI300
	GFX950                    // MI350
	GFX1030                   // RDNA 2
	GFX1100                   // RDNA 3
	GFX1150                   // RDNA 3.5
	GFX1200                   // RDNA 4
	GFX1250                   // MI400
	GFX1170                   // RDNA 4m
	numTargets
)

var targets = [numTargets]struct {
	name       string
	generation uint8
	aliases    string
}{
	{name: "unknown"},
	GFX908:  {"gfx908", 9, ""},
	GFX90A:  {"gfx90a", 9, ""},
	GFX942:  {"gfx942", 9, "gfx940 gfx941 gfx9-4-generic"},
	GFX950:  {"gfx950", 9, ""},
	GFX1030: {"gfx1030", 10, "gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx10-3-generic"},
	GFX1100: {"gfx1100", 11, "gfx1101 gfx1102 gfx1103 gfx11-generic"},
	GFX1150: {"gfx1150", 11, "gfx1151 gfx1152 gfx1153 gfx1154"},
	GFX1200: {"gfx1200", 12, "gfx1201 gfx12-generic"},
	GFX1250: {"gfx1250", 12, "gfx1251"},
	GFX1170: {"gfx1170", 11, "gfx1171 gfx1172"},
}

// ParseTarget returns the instruction set of a GPU named as LLVM names it, such
// as "gfx1201", "gfx90a:xnack-", "gfx11-generic" or "amdgcn-amd-amdhsa--gfx942".
func ParseTarget(name string) (Target, error) {
	gpu, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(name)), ":")
	if _, after, ok := strings.Cut(gpu, "--"); ok {
		gpu = after
	}
	for t := GFX908; t < numTargets; t++ {
		if gpu == targets[t].name {
			return t, nil
		}
		for alias := range strings.FieldsSeq(targets[t].aliases) {
			if gpu == alias {
				return t, nil
			}
		}
	}
	return 0, fmt.Errorf("unsupported GPU %q: "+
		"the supported ones are gfx908, gfx90a, gfx94x, gfx950, gfx103x, gfx110x, gfx115x, gfx117x, gfx120x and gfx125x", name)
}

// String returns the name of the set's first GPU, such as "gfx1200", or "unknown".
func (t Target) String() string {
	if t >= numTargets {
		t = 0
	}
	return targets[t].name
}

// Generation returns 9, 10, 11 or 12, or 0 for no target.
func (t Target) Generation() int {
	if t >= numTargets {
		return 0
	}
	return int(targets[t].generation)
}

func (t Target) family() encoding.Family {
	if t == GFX1250 {
		return encoding.Gfx1250
	}
	return encoding.Family(t.Generation())
}

// Mode is what must be known, besides its bytes, to read an instruction.
type Mode struct {
	Target Target
	// Wave64 says that the kernel's waves have 64 lanes, so that lane masks take
	// two registers. It changes only operands. gfx9 always has 64 lanes, and gfx1250 32.
	Wave64 bool
	// VGPRBanks is the operand of the latest s_set_vgpr_msb, on gfx1250. It too changes
	// only operands. [Inst.NextMode] follows it through code.
	VGPRBanks uint8
}
