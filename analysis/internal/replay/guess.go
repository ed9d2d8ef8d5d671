package replay

import (
	"iter"

	"github.com/attkit/attkit/isa"
)

// This file reads from a kernel's code what a listing does not say of its launch.

// opening yields the operations of the first few hundred instructions, in order of address.
func opening(code Code, mode isa.Mode, entry uint64) iter.Seq[isa.Operation] {
	const instructions = 400
	return func(yield func(isa.Operation) bool) {
		for range instructions {
			inst, ok := code.Inst(entry)
			if !ok || inst.Size == 0 {
				return
			}
			operations, _ := isa.ParseOperations(code.Text(entry), mode) // an unknown one tells nothing
			for _, op := range operations {
				if !yield(op) {
					return
				}
			}
			entry += uint64(inst.Size)
		}
	}
}

// GuessWaveSize returns 64 for a kernel that names all of VCC or EXEC, and otherwise 32.
func GuessWaveSize(code Code, target isa.Target, entry uint64) int {
	for op := range opening(code, isa.Mode{Target: target}, entry) {
		for _, o := range op.Operands {
			if (o.Kind == isa.KindVCC || o.Kind == isa.KindExec) && o.Count == 2 {
				return 64
			}
		}
	}
	return 32
}

// UsesIDsBeyondX reports whether a kernel reads a thread's y or z.
func (p *Program) UsesIDsBeyondX(entry uint64) bool {
	const bitsOfX = 10
	// intact has a bit for each of v0 to v2 that still has its id.
	intact := uint8(0b110)
	if p.facts.PackedThreadID {
		intact = 0b001
	}
	ids := func(operands []isa.Operand) (found uint8) {
		for _, o := range operands {
			if o.Kind == isa.KindVGPR && o.Register < 3 {
				found |= uint8((uint64(1)<<o.Count - 1) << o.Register)
			}
		}
		return found & intact
	}
	for op := range opening(p.code, p.mode, entry) {
		switch o := op.Operands; {
		case ids(op.Reads) == 0:
		case !p.facts.PackedThreadID,
			op.Mnemonic == "v_bfe_u32" && len(o) == 4 && o[2].Value >= bitsOfX,
			op.Mnemonic == "v_lshrrev_b32" && len(o) == 3 && o[1].Value >= bitsOfX,
			op.Mnemonic == "v_and_b32" && len(o) == 3 && o[1].Value >= 1<<bitsOfX && o[1].Value%(1<<bitsOfX) == 0:
			return true
		}
		if intact &^= ids(op.Writes); intact == 0 {
			break
		}
	}
	return false
}
