package replay

import (
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/isa"
)

// Code is where instructions come from. An addresstable.Object is one.
type Code interface {
	Inst(pc uint64) (isa.Inst, bool)
	Text(pc uint64) string
}

// A Program is a kernel's code, prepared for replay as waves reach it.
type Program struct {
	// Sites lists the memory instructions that have been prepared.
	Sites []*Site

	code         Code
	mode         isa.Mode
	facts        gpu.Memory
	width        int
	instructions map[uint64]*instruction
}

// NewProgram returns false for a target that is not modelled.
func NewProgram(code Code, target isa.Target, waveSize int) (*Program, bool) {
	facts, ok := gpu.MemoryOf(target)
	return &Program{
		code: code, mode: isa.Mode{Target: target, Wave64: waveSize == 64}, facts: facts, width: waveSize,
		instructions: map[uint64]*instruction{},
	}, ok && (waveSize == 32 || waveSize == 64)
}

type instruction struct {
	pc, end uint64
	// next is the instruction at end, once a wave has gone there.
	next       *instruction
	operations []operation
	writes     []registerRange
	site       *Site

	// opaque is set if it may write any register.
	opaque                           bool
	isVector, hasResults, writesExec bool
	switchesIndexing                 *bool

	// leaves is set if another instruction than the next may follow, and target if it is known which.
	leaves bool
	target *uint64
	// A conditional branch is taken if a register that it tests is set, or else if it is clear.
	tests register
	ifSet bool
}

type registerRange struct {
	first, end register
	// masked is set if only active lanes are written.
	masked bool
}

type operation struct {
	isa.Operation
	// run sets the results that it can. It is nil for an operation that is not modelled.
	run func(*machine, *operation)
	// constants has the value of each operand that is one, in two words.
	constants     []pair
	writesScratch bool
}

// leaves reports whether an instruction ends a straight stretch of a path.
func leaves(inst *isa.Inst) bool {
	return inst.Class == isa.ClassBranch || inst.Traits.Has(isa.Indirect|isa.EndProgram)
}

// SiteAt returns the site of an instruction, or nil if it has none.
func (p *Program) SiteAt(pc uint64) *Site {
	if in := p.at(pc); in != nil {
		return in.site
	}
	return nil
}

// at returns nil where there is no instruction.
func (p *Program) at(pc uint64) *instruction {
	if in := p.instructions[pc]; in != nil {
		return in
	}
	inst, ok := p.code.Inst(pc)
	if !ok || inst.Size == 0 {
		return nil
	}
	in := &instruction{pc: pc, end: pc + uint64(inst.Size), leaves: leaves(&inst), isVector: inst.Class == isa.ClassVALU}
	p.instructions[pc] = in
	if target, ok := inst.BranchTarget(pc); ok {
		in.target = &target
	}
	operations, err := isa.ParseOperations(p.code.Text(pc), p.mode)
	in.opaque = err != nil
	for _, parsed := range operations {
		p.prepare(in, operation{Operation: parsed})
	}
	return in
}

func (p *Program) prepare(in *instruction, op operation) {
	switch name := op.Mnemonic; {
	case name == "s_set_gpr_idx_on" || name == "s_set_gpr_idx_off" || name == "s_setvskip":
		in.switchesIndexing = new(name != "s_set_gpr_idx_off")
	case strings.HasPrefix(name, "s_cbranch_"):
		condition := strings.TrimPrefix(name, "s_cbranch_")
		in.tests = map[string]register{"scc0": scc, "scc1": scc, "vccz": vcc, "vccnz": vcc, "execz": exec, "execnz": exec}[condition]
		in.ifSet = condition == "scc1" || strings.HasSuffix(condition, "nz")
	case op.Indexed && name != "v_movrels_b32" && !strings.HasPrefix(name, "s_movrels_"):
		in.opaque = true
	case in.isVector:
		op.run = p.vectorOperation(&op)
	case strings.HasPrefix(name, "s_") && !strings.Contains(name, "_load_"):
		op.run = scalarOperation(&op)
	default:
		before := len(p.Sites)
		if op.run = p.memoryOperation(in.pc, &op); len(p.Sites) > before {
			in.site = p.Sites[before]
		}
	}
	for _, w := range op.Writes {
		first := registerOf(w.Kind, int(w.Register))
		masked := (w.Kind == isa.KindVGPR || w.Kind == isa.KindAGPR) && op.Mnemonic != "v_writelane_b32"
		in.writes = append(in.writes, registerRange{first, first + register(w.Count), masked})
		in.writesExec = in.writesExec || w.Kind == isa.KindExec
	}
	if op.run != nil {
		op.findConstants()
		in.hasResults, in.operations = true, append(in.operations, op)
	}
}

// shaped reports whether an operation has a number of operands, and neither modifiers other
// than some, nor anything applied to its sources.
func (op *operation) shaped(operands int, modifiers ...string) bool {
	return len(op.Operands) == operands &&
		!slices.ContainsFunc(op.Operands, func(o isa.Operand) bool { return o.Neg || o.Abs || o.Kind == isa.KindInvalid }) &&
		!slices.ContainsFunc(op.Modifiers, func(modifier string) bool {
			name, _, _ := strings.Cut(modifier, ":")
			return !slices.Contains(modifiers, name)
		})
}
