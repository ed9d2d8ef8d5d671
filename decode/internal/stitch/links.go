package stitch

import "github.com/attkit/attkit/record"

// followLinks is the hot loop. It stitches insts[i:] as long as their links are
// known, and returns the index and the cursor at which it stopped.
func followLinks(insts []record.Instruction, i int, nodes []node, cursor record.CodeID) (int, record.CodeID) {
	for i < len(insts) {
		// Instructions are mostly numbered in a row. Checking four such links at once
		// spares each step a bounds check, and the wait for the load before it.
		for i+4 <= len(insts) && int(cursor)+4 <= len(nodes) {
			four, row, at := (*[4]record.Instruction)(insts[i:i+4]), (*[4]node)(nodes[cursor:int(cursor)+4]), link(cursor)
			if row[0][four[0].Category&15] != at+1 || row[1][four[1].Category&15] != at+2 ||
				row[2][four[2].Category&15] != at+3 || row[3][four[3].Category&15] != at+4 {
				break
			}
			four[0].Code, four[1].Code, four[2].Code, four[3].Code = cursor, cursor+1, cursor+2, cursor+3
			i, cursor = i+4, cursor+4
		}
		for inRow := true; inRow && i < len(insts); i++ {
			next := nodes[cursor][insts[i].Category&15]
			inRow = next == link(cursor+1)
			if next <= 0 {
				if next == 0 || i == 0 || i+1 >= len(insts) {
					return i, cursor
				}
				retimeScaled(&insts[i], insts[i-1].End(), insts[i+1].Time)
				next = -next
			}
			insts[i].Code, cursor = cursor, record.CodeID(next)
		}
	}
	return i, cursor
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
