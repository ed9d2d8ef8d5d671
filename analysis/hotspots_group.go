package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/inlinestack"
)

// A Grouping is a way of summing instructions.
type Grouping uint8

// The groupings.
const (
	ByBlock     Grouping = iota
	ByLine               // the innermost source line
	ByOuterLine          // the line of the function that the code was inlined into
	ByFunction
	ByOpcode
)

// A Group is the cost of a block, a source line or a function.
type Group struct {
	KernelRef
	// Name is an address range, "file:line", a function or an opcode. It is empty for the
	// instructions that have no source line or function.
	Name string `json:"name" unit:"text" doc:"Name"`
	// File and Line are set for a source line.
	File string `json:"file" unit:"text" doc:"Source file; empty if unknown"`
	Line int    `json:"line" unit:"index" doc:"Source line, from 1; 0 if unknown"`
	// StartPC and EndPC are its first and last instruction.
	CodeObject uint64 `json:"code_object" unit:"id" doc:"Code object within the process"`
	StartPC    uint64 `json:"start_pc" unit:"address" doc:"First instruction"`
	EndPC      uint64 `json:"end_pc" unit:"address" doc:"Last instruction"`
	Cost
	// Instructions counts its static instructions that ran.
	Instructions int `json:"instructions" unit:"count" doc:"Different instructions that ran"`
}

// Frames returns an instruction's inline stack, innermost first, or nil. In a result
// that was read back from JSON, the frames have only their files and lines.
func (h *Hotspots) Frames(inst *Instruction) []addresstable.Frame {
	if object := h.objectOf(inst); object != nil {
		return object.Frames(inst.PC)
	}
	return inlinestack.Parse(inst.Source)
}

func (h *Hotspots) objectOf(inst *Instruction) *addresstable.Object {
	if d := h.Kernels[inst.KernelID].Dispatch; d != nil {
		return d.Object(inst.CodeObject)
	}
	return nil
}

// Group sums the instructions. The result is in order of kernel, and then of
// exposed cycles, the largest first.
func (h *Hotspots) Group(by Grouping) []Group {
	groups := []Group{}
	positions := map[Group]int{}
	for i := range h.Instructions {
		inst := &h.Instructions[i]
		key := h.groupOf(inst, by)
		at, found := positions[key]
		if !found {
			at, positions[key] = len(groups), len(groups)
			key.CodeObject, key.StartPC = inst.CodeObject, inst.PC
			groups = append(groups, key)
		}
		g := &groups[at]
		g.add(inst.Cost)
		g.Instructions++
		if g.CodeObject == inst.CodeObject {
			g.EndPC = inst.PC
		}
	}
	for i := range groups {
		if g := &groups[i]; by == ByBlock {
			g.Name = fmt.Sprintf("%#x-%#x", g.StartPC, g.EndPC)
		}
	}
	slices.SortStableFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.KernelID, b.KernelID), cmp.Compare(b.Exposed, a.Exposed), cmp.Compare(b.Cycles, a.Cycles))
	})
	return groups
}

// groupOf returns the fields that the instructions of one group have in common.
func (h *Hotspots) groupOf(inst *Instruction, by Grouping) Group {
	g := Group{KernelRef: inst.KernelRef}
	switch by {
	case ByOpcode:
		g.Name = inst.Mnemonic
	case ByBlock:
		g.CodeObject, g.StartPC = inst.CodeObject, inst.Block
	case ByFunction:
		g.Name = inst.Function
	default:
		frames := h.Frames(inst)
		if by == ByOuterLine {
			slices.Reverse(frames)
		}
		if len(frames) > 0 && frames[0].Line > 0 {
			g.File, g.Line = frames[0].File, frames[0].Line
			g.Name = fmt.Sprintf("%s:%d", g.File, g.Line)
		}
	}
	return g
}

// A Coverage says how much source lines tell about a kernel's time.
type Coverage struct {
	KernelRef
	// Covered is the share of its instructions' cycles that has a source line, and
	// Largest the share of the line with the most.
	Covered float64 `json:"covered" unit:"fraction" doc:"Wave time that has a source line"`
	Largest float64 `json:"largest_line" unit:"fraction" doc:"Wave time of the line that has most"`
	// Useful is false if less than half is covered, or one line has over 90% of the
	// cycles or over half of the instructions.
	Useful bool `json:"useful" unit:"boolean" doc:"Whether the lines tell the code's parts apart"`
	// MostInstructions is the share of the static instructions of the line with the most.
	MostInstructions float64 `json:"most_instructions" unit:"fraction" doc:"Instructions of the line that has most"`
}

// Coverage judges, for each kernel, the groups of [ByLine] or [ByOuterLine].
func (h *Hotspots) Coverage(lines []Group) []Coverage {
	sums := make([]struct{ all, covered, largest, rows, mostRows int64 }, len(h.Kernels))
	for i := range lines {
		g, sum := &lines[i], &sums[lines[i].KernelID]
		sum.all, sum.rows = sum.all+g.Cycles, sum.rows+int64(g.Instructions)
		if g.Line > 0 {
			sum.covered, sum.largest = sum.covered+g.Cycles, max(sum.largest, g.Cycles)
			sum.mostRows = max(sum.mostRows, int64(g.Instructions))
		}
	}
	coverage := make([]Coverage, len(h.Kernels))
	for id, sum := range sums {
		covered, largest, rows := ratio(sum.covered, sum.all), ratio(sum.largest, sum.all), ratio(sum.mostRows, sum.rows)
		coverage[id] = Coverage{KernelRef{id, h.Kernels[id].Name}, covered, largest, covered >= 0.5 && largest <= 0.9 && rows <= 0.5, rows}
	}
	return coverage
}
