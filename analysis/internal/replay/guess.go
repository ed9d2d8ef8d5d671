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

// NeedsIDsBeyondX reports whether a wave's accesses or branches change with its threads' y and z.
// Hand-written kernels unpack those as a matter of course, and mostly leave them unused.
func (p *Program) NeedsIDsBeyondX(route *Route, entry uint64, launch Launch, wave int) bool {
	type outcome struct {
		digest uint64
		Checks
	}
	run := func(added uint32) (o outcome) {
		launch.ThreadIDs, launch.addedToYZ = 3, added
		o.Checks, _ = p.Run(route, entry, &launch, wave, func(a *Access) {
			const prime = 1099511628211
			o.digest = (o.digest ^ a.Active) * prime
			for lane := range Each(a.Active) {
				if a.Lanes != nil {
					o.digest = (o.digest ^ uint64(a.Lanes[lane]+a.Offset)) * prime
				}
			}
		})
		return o
	}
	return run(0) != run(1)
}

// UsesIDsBeyondX reports whether a kernel seems to read a thread's y or z.
func (p *Program) UsesIDsBeyondX(entry uint64) bool {
	const bitsOfX, maskOfX = 10, 1<<10 - 1
	// shifts has the VGPRs that hold the ids, and how far to the right those have been shifted.
	shifts := map[uint16]int64{1: 0, 2: 0}
	if p.facts.PackedThreadID {
		shifts = map[uint16]int64{0: 0}
	}
	for op := range opening(p.code, p.mode, entry) {
		shift, readsIDs := int64(0), false
		for _, o := range op.Reads {
			if own, holds := shifts[o.Register]; holds && o.Kind == isa.KindVGPR {
				shift, readsIDs = own, true
			}
		}
		for _, o := range op.Writes {
			for i := 0; o.Kind == isa.KindVGPR && i < int(o.Count); i++ {
				delete(shifts, o.Register+uint16(i))
			}
		}
		switch o := op.Operands; {
		case !readsIDs:
		case !p.facts.PackedThreadID:
			return true
		case op.Mnemonic == "v_bfe_u32" && len(o) == 4 && shift+o[2].Value >= bitsOfX:
			return true
		case op.Mnemonic == "v_lshrrev_b32" && len(o) == 3:
			if shifts[o[0].Register] = shift + o[1].Value&31; shift+o[1].Value >= bitsOfX {
				return true
			}
		case (op.Mnemonic == "v_and_b32" || op.Mnemonic == "v_and_or_b32") && len(o) >= 3:
			// Code masks off y and z only if they are there.
			if mask := (o[1].Value | o[2].Value) << shift; mask == maskOfX || mask != 0 && mask&maskOfX == 0 {
				return true
			}
		}
		if len(shifts) == 0 {
			break
		}
	}
	return false
}
