package analysis

import (
	"slices"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// A Line is an instruction of a listing, whether it ran or not.
type Line struct {
	Instruction
	// Loop is the innermost loop that it is in, and Depth that loop's, or 0.
	Loop  *int `json:"loop_id" unit:"id" doc:"Innermost loop; null outside loops"`
	Depth int  `json:"depth" unit:"count" doc:"Nesting of its loop; 0 outside loops"`
	// Target is where a branch goes.
	Target *uint64 `json:"target_pc" unit:"address" doc:"Where the branch goes"`
	// Silent is set for an instruction that leaves no trace when it runs.
	Silent bool `json:"silent" unit:"boolean" doc:"Leaves no trace when it runs"`
	// Conflict and the live registers are set by [Results.Annotate].
	Conflict  *float64 `json:"conflict" unit:"ratio" doc:"LDS passes over the ideal; null if unknown or no LDS access"`
	Rule      string   `json:"conflict_rule" unit:"name" doc:"measured or assumed: where the bank rule comes from; empty with no conflict figure"`
	LiveVGPRs *int     `json:"live_vgprs" unit:"registers" doc:"Live VGPRs; null outside the kernel's own code"`
	LiveAGPRs *int     `json:"live_agprs" unit:"registers" doc:"Live AGPRs"`
	LiveSGPRs *int     `json:"live_sgprs" unit:"registers" doc:"Live SGPRs"`
}

// Annotate is the function [Annotate] of the results' hotspots and loops, which must be there.
// It adds bank conflicts if they have Memory, and live registers if they have Registers.
func (r *Results) Annotate() []Line {
	lines := Annotate(r.Hotspots, r.Loops)
	byPlace := make(map[kernelPlace]*Line, len(lines))
	for i := range lines {
		byPlace[placeOf(lines[i].KernelRef, lines[i].Site)] = &lines[i]
	}
	for i := 0; r.Memory != nil && i < len(r.Memory.LDS); i++ {
		a := &r.Memory.LDS[i]
		if line := byPlace[placeOf(a.KernelRef, a.Site)]; line != nil && a.Passes != nil && a.Kind != "shuffle" {
			line.Conflict, line.Rule = a.Conflict(), a.Rule
		}
	}
	for i := 0; r.Registers != nil && i < len(r.Registers.Instructions); i++ {
		live := r.Registers.Instructions[i]
		if line := byPlace[placeOf(live.KernelRef, live.Site)]; line != nil {
			line.LiveVGPRs, line.LiveAGPRs, line.LiveSGPRs = new(live.VGPRs), new(live.AGPRs), new(live.SGPRs)
		}
	}
	return lines
}

// A kernelPlace is an instruction within one kernel.
type kernelPlace struct {
	kernel  int
	address record.Address
}

func placeOf(k KernelRef, s Site) kernelPlace {
	return kernelPlace{k.KernelID, s.address()}
}

// Annotate lists, for each kernel, every instruction of the functions that it
// ran, in order of address. Both results must come from one [Run]. An instruction
// that did not run is in no block, and its Block is its own address. Results that were
// read back from JSON have no code, so only what ran is listed, and in no loop.
func Annotate(h *Hotspots, l *Loops) []Line {
	innermost := map[kernelPlace]*Loop{}
	for i := range l.Loops {
		loop := &l.Loops[i]
		for _, pc := range loop.Body {
			innermost[kernelPlace{loop.KernelID, record.Address{CodeObject: loop.CodeObject, PC: pc}}] = loop
		}
	}
	lines := make([]Line, 0, len(h.Instructions))
	for rest := h.Instructions; len(rest) > 0; {
		from := len(lines)
		lines, rest = h.listFunction(lines, rest)
		// What did not run takes the shallower loop of its neighbours that did.
		var previous *Loop
		for i := from; i < len(lines); i++ {
			if lines[i].Hits == 0 {
				continue
			}
			loop := innermost[placeOf(lines[i].KernelRef, lines[i].Site)]
			between := loop
			if previous == nil || loop != nil && previous.Depth < loop.Depth {
				between = previous
			}
			for ; from < i; from++ {
				lines[from].enter(between)
				if loop != nil && lines[from].PC >= loop.StartPC && lines[from].Silent {
					lines[from].enter(loop)
				}
			}
			lines[i].enter(loop)
			previous, from = loop, i+1
		}
	}
	return lines
}

func (l *Line) enter(loop *Loop) {
	if loop != nil {
		l.Loop, l.Depth = &loop.ID, loop.Depth
	}
}

// listFunction lists the function of the first of some instructions that ran, and
// returns those that are not in it.
func (h *Hotspots) listFunction(lines []Line, ran []Instruction) ([]Line, []Instruction) {
	first := &ran[0]
	d, object := h.Kernels[first.KernelID].Dispatch, h.objectOf(first)
	if object == nil {
		return append(lines, Line{Instruction: *first}), ran[1:]
	}
	function, named := object.Function(first.PC)
	n := slices.IndexFunc(ran, func(inst Instruction) bool {
		return inst.KernelID != first.KernelID || inst.CodeObject != first.CodeObject ||
			named && inst.PC >= function.End || inst.Function != first.Function
	})
	if n < 0 {
		n = len(ran)
	}
	own, rest := ran[:max(1, n)], ran[max(1, n):]
	if !named {
		function = addresstable.Function{Start: first.PC, End: own[len(own)-1].PC + 1}
	}
	for pc, inst := range object.Instructions(function.Start, function.End) {
		// A jump can land inside what a listing takes for one instruction.
		for ; len(own) > 0 && own[0].PC < pc; own = own[1:] {
			lines = append(lines, Line{Instruction: own[0]})
		}
		line := Line{Silent: inst.Class == isa.ClassSilent}
		if len(own) > 0 && own[0].PC == pc {
			line.Instruction, own = own[0], own[1:]
		} else {
			line.Instruction = Instruction{
				KernelRef: first.KernelRef, Site: describe(d, record.Code{Address: record.Address{CodeObject: first.CodeObject, PC: pc}}),
				Mnemonic: inst.Mnemonic(), Function: first.Function, Class: Class(wavetime.KindOf(&inst).Class()), Block: pc,
			}
		}
		if target, ok := inst.BranchTarget(pc); ok {
			line.Target = &target
		}
		lines = append(lines, line)
	}
	for _, inst := range own {
		lines = append(lines, Line{Instruction: inst})
	}
	return lines, rest
}
