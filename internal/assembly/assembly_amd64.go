//go:build !purego

package assembly

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/attkit/attkit/record"
)

func init() {
	Enabled = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT
}

// The layout and the values that record_amd64.h relies on. A false line is an index out of range.
func _(inst record.Instruction, segment record.Segment) {
	var zero [1]struct{}
	_ = zero[unsafe.Offsetof(inst.Time)]
	_ = zero[unsafe.Offsetof(inst.Stall)-8]
	_ = zero[unsafe.Offsetof(inst.Duration)-16]
	_ = zero[unsafe.Offsetof(inst.Code)-24]
	_ = zero[unsafe.Offsetof(inst.Category)-28]
	_ = zero[unsafe.Sizeof(inst)-32]
	_ = zero[unsafe.Offsetof(segment.Duration)]
	_ = zero[unsafe.Offsetof(segment.State)-8]
	_ = zero[unsafe.Sizeof(segment)-16]
	_ = zero[record.StateExec-2]
	_ = zero[record.StateWait-3]
	_ = zero[record.StateStall-4]
	_ = zero[record.CategoryVALU-6]
	_ = zero[record.CategoryImmed-9]
}
