package stitch

import (
	"slices"

	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// A node is what the walk has learnt about one static instruction: for each
// category, the instruction that comes next. The first visit with a category
// takes the general path and fills in the link; every later one is a load.
type node [16]link

// A link is a record.CodeID, negated if the timing must be corrected as for a
// scaled matrix instruction. It is 0 until it is known.
type link int32

// The links that no category uses cache the successor and a branch's target.
const (
	successorLink = 14
	targetLink    = 15
)

// sameCategory pairs each class with the category of the same name.
var sameCategory = [...]record.Category{
	isa.ClassSMEM: record.CategorySMEM, isa.ClassSALU: record.CategorySALU, isa.ClassVMEM: record.CategoryVMEM,
	isa.ClassFLAT: record.CategoryFLAT, isa.ClassLDS: record.CategoryLDS, isa.ClassVALU: record.CategoryVALU,
	isa.ClassImmed: record.CategoryImmed, isa.ClassBVH: record.CategoryBVH,
	isa.ClassBranch: record.CategoryNone, isa.ClassSilent: record.CategoryNone,
}

// reportsAs tells whether the hardware gives an instruction this category.
func reportsAs(inst *isa.Inst, category record.Category) bool {
	switch {
	case category == sameCategory[inst.Class]:
		return true
	case inst.Class == isa.ClassBranch:
		return category == record.CategoryJump || category == record.CategoryNext
	case inst.Class == isa.ClassVMEM:
		return category == record.CategoryFLAT
	case inst.Class == isa.ClassImmed:
		return category == record.CategoryMessage || category == record.CategorySALU && inst.Traits.Has(isa.WaitRegister)
	}
	return false
}

// at returns the first instruction at or after an address that the hardware
// reports, or 0 if the code there cannot be read.
func (k *Walker) at(address record.Address) record.CodeID {
	if k.ReadInst == nil || address.CodeObject == 0 {
		return 0
	}
	if id, ok := k.ids[address]; ok {
		return id
	}
	reported := address
	inst, ok := k.ReadInst(reported)
	for ok && inst.Class == isa.ClassSilent && inst.Size > 0 {
		reported.PC += uint64(inst.Size)
		inst, ok = k.ReadInst(reported)
	}
	if !ok || inst.Size == 0 {
		return 0
	}
	id := k.ids[reported]
	if id == 0 {
		id = record.CodeID(len(k.Code))
		k.Code = append(slices.Grow(k.Code, max(0, k.expectedCode-len(k.Code))), record.Code{Address: reported, Inst: inst})
		k.nodes = append(k.nodes, node{})
		k.ids[reported] = id
	}
	if reported != address {
		k.ids[address] = id
	}
	return id
}

// follow returns the instruction that runs after id: its successor, or the
// target of a branch that was taken.
func (k *Walker) follow(id record.CodeID, taken bool) record.CodeID {
	edge := successorLink
	if taken {
		edge = targetLink
	}
	if k.nodes[id][edge] == 0 {
		code := k.Code[id]
		to := record.Address{CodeObject: code.Address.CodeObject, PC: code.Address.PC + uint64(code.Inst.Size)}
		if target, ok := code.Inst.BranchTarget(code.Address.PC); ok && taken {
			to.PC = target
		}
		next := k.at(to)
		k.nodes[id][edge] = link(next)
	}
	return record.CodeID(k.nodes[id][edge])
}

// immediateRun counts the instructions from a barrier wait on that each give an
// IMMED, up to the first that gives anything else.
func (k *Walker) immediateRun(wait record.CodeID) int {
	count := 1
	for id := k.follow(wait, false); id != 0 && count < maxAnchorWait; id = k.follow(id, false) {
		inst := &k.Code[id].Inst
		if inst.Class != isa.ClassImmed || inst.Traits.Has(isa.BarrierSignal|isa.SendMessage|isa.EndProgram) {
			break
		}
		count++
	}
	return count
}
