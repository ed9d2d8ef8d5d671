// Package work says how much an instruction does: its arithmetic and its bytes.
// An opcode's name is all that a listing gives, and AMD spells both in it.
package work

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/attkit/attkit/isa"
)

var matrixName = regexp.MustCompile(`_(\d+)x(\d+)x(\d+)(_?)(?:(\d+)b_)?(.+)$`)

// Matrix returns a matrix instruction's operations, a multiply-add being two, and the type
// of its inputs. A sparse one counts as the dense product that it stands for.
func Matrix(inst *isa.Inst) (operations int64, dataType string) {
	parts := matrixName.FindStringSubmatch(inst.Mnemonic())
	if parts == nil || !inst.Traits.Has(isa.Matrix) {
		return 0, ""
	}
	number := func(i int) int64 {
		n, _ := strconv.ParseInt(parts[i], 10, 64) // an absent part is 0
		return n
	}
	m, n, k, blocks, dataType := number(1), number(2), number(3), max(1, number(5)), parts[6]
	if parts[4] == "" { // names before gfx942 leave the blocks to be worked out from what a lane holds
		const lanes = 64
		perLane := map[string]int64{"bf16": 2, "bf16_1k": 4, "f16": 4, "i8": 4}[dataType]
		blocks = lanes * max(1, perLane) / (m * k)
	}
	dataType, _, _ = strings.Cut(dataType, "_")
	return 2 * m * n * k * blocks, dataType
}

var vectorName = regexp.MustCompile(`^v_(dual_|pk_)?(?:(add|sub|subrev|mul)|(fma|fmac|fmaak|fmamk|mad|mac|madak|madmk)|dot([24])(?:c|acc)?)` +
	`(?:_legacy|_dx9_zero|_mix|_mixlo|_mixhi)?_(?:f16|bf16|f32|f64)(?:_|$)`)

// LaneFLOPs returns the floating-point additions and multiplications that each lane of a vector ALU
// instruction does. It takes the text, since a dual instruction has two opcodes.
func LaneFLOPs(text string) (operations int) {
	for half := range strings.SplitSeq(text, "::") {
		mnemonic, _, _ := strings.Cut(strings.TrimSpace(half), " ")
		parts := vectorName.FindStringSubmatch(mnemonic)
		if parts == nil {
			continue
		}
		own := 2
		if terms, err := strconv.Atoi(parts[4]); err == nil {
			own *= terms
		} else if parts[2] != "" {
			own = 1
		}
		if parts[1] == "pk_" {
			own *= 2
		}
		operations += own
	}
	return operations
}

var widths = map[string]int{
	"byte": 1, "ubyte": 1, "sbyte": 1, "b8": 1, "u8": 1, "i8": 1,
	"short": 2, "ushort": 2, "sshort": 2, "b16": 2, "u16": 2, "i16": 2,
	"dword": 4, "b32": 4, "u32": 4, "i32": 4, "f32": 4, "x": 4,
	"dwordx2": 8, "b64": 8, "u64": 8, "i64": 8, "f64": 8, "x2": 8, "xy": 8,
	"dwordx3": 12, "b96": 12, "xyz": 12, "dwordx4": 16, "b128": 16, "xyzw": 16,
}

// LaneBytes returns the bytes that each lane of a vector load, store or atomic moves,
// or 0 if it is none or they are unknown.
func LaneBytes(inst *isa.Inst) int {
	if !inst.Traits.Has(isa.Load|isa.Store|isa.Atomic) || inst.Class == isa.ClassSMEM {
		return 0
	}
	times := 1
	for word := range strings.SplitSeq(inst.Mnemonic(), "_") {
		if width := widths[word]; width > 0 {
			return times * width
		}
		if strings.HasPrefix(word, "read2") || strings.HasPrefix(word, "write2") || word == "2addr" {
			times = 2
		}
	}
	if inst.Traits.Has(isa.Atomic) {
		return 4
	}
	return 0
}
