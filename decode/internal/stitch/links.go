package stitch

import "github.com/attkit/attkit/record"

// followLinks is the hot loop. It stitches insts[i:] as long as their links are
// known, and returns the index and the cursor at which it stopped.
func followLinks(insts []record.Instruction, i int, nodes []node, cursor record.CodeID) (int, record.CodeID) {
	for ; i < len(insts); i++ {
		// Instructions are mostly numbered in a row. Branches that predict so spare
		// each step the wait for the load before it.
		for i+4 < len(insts) && int(cursor)+4 < len(nodes) {
			four, row := (*[4]record.Instruction)(insts[i:i+4]), (*[4]node)(nodes[cursor:int(cursor)+4])
			if !leadsOn(&four[0], &row[0], cursor) {
				break
			}
			if i, cursor = i+1, cursor+1; !leadsOn(&four[1], &row[1], cursor) {
				break
			}
			if i, cursor = i+1, cursor+1; !leadsOn(&four[2], &row[2], cursor) {
				break
			}
			if i, cursor = i+1, cursor+1; !leadsOn(&four[3], &row[3], cursor) {
				break
			}
			i, cursor = i+1, cursor+1
		}
		inst := &insts[i]
		next := nodes[cursor][inst.Category&15]
		if next <= 0 {
			if next == 0 || i == 0 || i+1 == len(insts) {
				break
			}
			retimeScaled(inst, insts[i-1].End(), insts[i+1].Time)
			next = -next
		}
		inst.Code, cursor = cursor, record.CodeID(next)
	}
	return i, cursor
}

// leadsOn stitches an instruction, and reports whether it has a plain link to the next in the row.
func leadsOn(inst *record.Instruction, at *node, id record.CodeID) bool {
	inst.Code = id
	return at[inst.Category&15] == link(id+1)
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
