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
	kept := insts[:0]
	for _, inst := range insts {
		last := len(kept) - 1
		if last < 0 || kept[last].Category != record.CategoryMessage || inst.Category != record.CategoryImmed || kept[last].Code != inst.Code ||
			inst.Code != 0 && !r.code.code[inst.Code].Inst.Traits.Has(isa.Barrier) {
			kept = append(kept, inst)
			continue
		}
		entry := max(0, inst.Time-kept[last].Time)
		inst.Time, inst.Stall, inst.Duration = inst.Time-entry, inst.Stall+entry, inst.Duration+entry
		kept[last] = inst
	}
	return kept
}
