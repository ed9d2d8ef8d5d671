package viewerdir

import (
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// joinBarriers makes one instruction of each barrier that has two rows. From version 0.1.7
// on, AMD's decoder gives a gfx9 barrier a message for its entry and an immediate for its
// wait. Left apart, they would count twice and look like a loop of one instruction.
func (r *reader) joinBarriers(insts []record.Instruction) []record.Instruction {
	if r.dir.generation != 9 || r.dir.Extension != nil {
		return insts
	}
	// kept counts those that are in place, and from is the first that is still to be moved there.
	var kept, from int
	for i := 1; i < len(insts); i++ {
		before, inst := &insts[i-1], &insts[i]
		if before.Code != inst.Code || before.Category != record.CategoryMessage || inst.Category != record.CategoryImmed ||
			inst.Code != 0 && !r.code.code[inst.Code].Inst.Traits.Has(isa.Barrier) {
			continue
		}
		entry := max(0, inst.Time-before.Time)
		inst.Time, inst.Stall, inst.Duration = inst.Time-entry, inst.Stall+entry, inst.Duration+entry
		kept, from = kept+copy(insts[kept:], insts[from:i-1]), i
	}
	return insts[:kept+copy(insts[kept:], insts[from:])]
}
