package stitch

import "github.com/attkit/attkit/record"

// followLinks is the hot loop. It stitches insts[i:] as long as their links are
// known, and returns the index and the cursor at which it stopped.
func followLinks(insts []record.Instruction, i int, nodes []node, cursor record.CodeID) (int, record.CodeID) {
	for ; i < len(insts); i++ {
		var done int
		done, cursor = followPlainLinks(insts[i:], nodes, cursor)
		if i += done; i == 0 || i+1 >= len(insts) {
			break
		}
		inst := &insts[i]
		next := nodes[cursor][inst.Category&15]
		if next == 0 {
			break
		}
		retimeScaled(inst, insts[i-1].End(), insts[i+1].Time)
		inst.Code, cursor = cursor, record.CodeID(-next)
	}
	return i, cursor
}

// followPlainLinks returns how many instructions had a plain link.
// Inlined, it would share its registers with its caller's loop.
//
//go:noinline
func followPlainLinks(insts []record.Instruction, nodes []node, cursor record.CodeID) (int, record.CodeID) {
	at := uint(cursor)
	for i := range insts {
		next := nodes[at][insts[i].Category&15]
		insts[i].Code = record.CodeID(at)
		// Instructions are mostly numbered in a row. A branch that predicts so
		// spares each step the wait for the load before it.
		if at++; uint(next) != at {
			if next <= 0 {
				return i, record.CodeID(at - 1)
			}
			at = uint(next)
		}
	}
	return len(insts), record.CodeID(at)
}

// retimeScaled accounts for the issue slot in which a scaled matrix instruction
// loads its scale, as far as the neighbouring instructions leave room.
func retimeScaled(inst *record.Instruction, before, after int64) {
	var earlier, later int64
	room := after - inst.End()
	if inst.Time > before {
		earlier, room = 4, room+3 // then any room at all will do
	}
	if room >= 4 {
		later = 4
	}
	inst.Time -= earlier
	inst.Duration += earlier + later
}
