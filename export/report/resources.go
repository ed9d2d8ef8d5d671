package report

import (
	"cmp"
	"slices"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/record"
)

// maxCollisions bounds the pictures of bank conflicts in one kernel's listing.
const maxCollisions = 200

// An ldsUse is what the replay found of one LDS instruction.
type ldsUse struct {
	// Conflict is nil if its addresses are unknown.
	Conflict    *float64 `json:"conflict"`
	Passes      *float64 `json:"passes"`
	IdealPasses int      `json:"ideal_passes"`
	Known       float64  `json:"known_share"`
	UpperBound  bool     `json:"upper_bound"`
	Rule        string   `json:"rule"`
	Banks       int      `json:"banks"`
	Remedy      string   `json:"remedy,omitempty"`
	// Collision is missing without a conflict, and beyond maxCollisions.
	Collision map[int][]analysis.LaneAccess `json:"collision,omitempty"`
}

// A globalUse is what the replay found of one global memory instruction.
type globalUse struct {
	Lines      *float64 `json:"lines"`
	IdealLines *float64 `json:"ideal_lines"`
	Stride     *int64   `json:"stride"`
	UpperBound bool     `json:"upper_bound"`
}

// addResources gives a kernel's rows their live registers and the cost of their addresses.
func (r *kernelResults) addResources(part *kernelPart, id int) {
	rows := map[record.Address]*row{}
	for i := range part.Rows {
		rows[record.Address{CodeObject: part.Rows[i].CodeObject, PC: part.Rows[i].PC}] = &part.Rows[i]
	}
	rowOf := func(s analysis.Site) *row {
		if found := rows[record.Address{CodeObject: s.CodeObject, PC: s.PC}]; found != nil {
			return found
		}
		return new(row)
	}
	part.Registers = r.registers[id]
	part.Registers.Name, part.Registers.Values = "", nil
	for _, l := range r.live[id] {
		rowOf(l.Site).Live = []int{l.VGPRs + l.AGPRs, l.AGPRs, l.SGPRs}
	}
	worstFirst := slices.SortedStableFunc(slices.Values(r.lds[id]), func(a, b analysis.LDSAccess) int {
		return cmp.Compare(b.Cycles-b.IdealCycles, a.Cycles-a.IdealCycles)
	})
	for i, a := range worstFirst {
		use := &ldsUse{a.Conflict(), a.Passes, a.IdealPasses, a.KnownShare, a.UpperBound, a.Rule, a.Banks, a.Remedy, nil}
		if rowOf(a.Site).LDS = use; i < maxCollisions {
			use.Collision = a.Collision()
		}
		if i == 0 && a.Cycles > a.IdealCycles {
			part.WorstConflict = &a.Site
		}
	}
	for _, a := range r.global[id] {
		rowOf(a.Site).Global = &globalUse{a.Lines, a.IdealLines, a.Stride, a.UpperBound}
	}
}
