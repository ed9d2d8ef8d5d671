package report

import (
	"cmp"
	"slices"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/export/report/internal/detail"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/isa"
)

const (
	// maxRows bounds the instructions that ran in one kernel's listing.
	maxRows = 50_000
	// longestUnrun is the longest stretch of instructions that did not run that is listed.
	longestUnrun = 8
)

// A row is one instruction of a listing.
type row struct {
	CodeObject uint64 `json:"code_object"`
	PC         uint64 `json:"pc"`
	Text       string `json:"text"`
	Kind       string `json:"kind"`
	// Function is set on a function's first row.
	Function string `json:"function,omitempty"`
	// Skipped counts the instructions before it that have no row.
	Skipped int `json:"skipped,omitempty"`
	// Frames has a file and a line for each level of inlining, innermost first.
	Frames [][2]int `json:"frames,omitempty"`
	// Silent marks an instruction that leaves no event, so has no cost even if it ran.
	Silent bool    `json:"silent,omitempty"`
	Target *uint64 `json:"target,omitempty"`
	Cost   *cost   `json:"cost,omitempty"`
	// Taken is the share of a branch's executions that jumped, unless all did.
	Taken string `json:"taken,omitempty"`
	// Live counts the vector registers, the AGPRs among them, and the SGPRs.
	Live   []int      `json:"live,omitempty"`
	LDS    *ldsUse    `json:"lds,omitempty"`
	Global *globalUse `json:"global,omitempty"`
}

// costliest returns at most n instructions, in the order they had. It reorders the list that it is given.
func costliest(instructions []analysis.Instruction, n int) []analysis.Instruction {
	if len(instructions) <= n {
		return instructions
	}
	slices.SortStableFunc(instructions, func(a, b analysis.Instruction) int { return cmp.Compare(b.Cycles, a.Cycles) })
	kept := instructions[:n]
	slices.SortFunc(kept, func(a, b analysis.Instruction) int {
		return cmp.Or(cmp.Compare(a.CodeObject, b.CodeObject), cmp.Compare(a.PC, b.PC))
	})
	return kept
}

// listRows lists the instructions that ran, which are in order of address, and what lies between them.
func listRows(k *analysis.Kernel, ran []analysis.Instruction, files *fileTable) []row {
	rows := make([]row, 0, len(ran)+len(ran)/8)
	var next uint64
	for i := range ran {
		executed := &ran[i]
		object := k.Dispatch.Object(executed.CodeObject)
		if object == nil {
			continue
		}
		describe := func(pc uint64, inst isa.Inst) row {
			r := row{CodeObject: executed.CodeObject, PC: pc, Text: object.Text(pc), Kind: detail.KindOf(inst), Frames: files.frames(object.Frames(pc))}
			r.Silent = inst.Class == isa.ClassSilent
			if target, ok := inst.BranchTarget(pc); ok {
				r.Target = &target
			}
			return r
		}
		inst, _ := object.Inst(executed.PC)
		r := describe(executed.PC, inst)
		r.Cost = costOf(executed.Cost, k.WaveTime)
		if taken := executed.Taken; taken != nil && *taken < executed.Hits {
			r.Taken = display.Percent(*taken, executed.Hits)
		}
		if i == 0 || ran[i-1].CodeObject != executed.CodeObject || ran[i-1].Function != executed.Function {
			r.Function = shortName(executed.Function)
		} else if next < executed.PC {
			before := len(rows)
			for pc, unrun := range object.Instructions(next, executed.PC) {
				if r.Skipped++; r.Skipped <= longestUnrun {
					rows = append(rows, describe(pc, unrun))
				}
			}
			if r.Skipped <= longestUnrun {
				r.Skipped = 0
			} else {
				rows = rows[:before]
			}
		}
		rows, next = append(rows, r), executed.PC+uint64(max(inst.Size, 4))
	}
	return rows
}
