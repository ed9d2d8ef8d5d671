// Package live finds the registers that hold a value which is still needed, at each
// instruction of a function, from its static control flow.
package live

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"

	"github.com/attkit/attkit/isa"
)

// Code is where instructions come from. An addresstable.Object is one.
type Code interface {
	Instructions(start, end uint64) iter.Seq2[uint64, isa.Inst]
	Text(pc uint64) string
}

// A Count is a number of registers of each kind.
type Count struct{ VGPRs, AGPRs, SGPRs int }

// Vector returns the VGPRs and AGPRs together.
func (c Count) Vector() int { return c.VGPRs + c.AGPRs }

// A set has a bit for each register, in rows: the low halves of the VGPRs, their high halves, the
// AGPRs, and the SGPRs. Halves count apart because 16-bit instructions write one at a time.
type set [14]uint64

const lowVGPRs, highVGPRs, agprs, sgprs = 0, 256, 512, 768

func (s *set) add(o isa.Operand) {
	for r := int(o.Register); r < min(int(o.Register)+int(o.Count), 256); r++ {
		put := func(row int) { s[(row+r)/64] |= 1 << (r % 64) }
		switch {
		case o.Kind == isa.KindAGPR:
			put(agprs)
		case o.Kind == isa.KindSGPR && r < 128:
			put(sgprs)
		case o.Kind == isa.KindVGPR:
			if o.Half != isa.HighHalf {
				put(lowVGPRs)
			}
			if o.Half != isa.LowHalf {
				put(highVGPRs)
			}
		}
	}
}

func (s *set) has(kind isa.Kind, r int) bool {
	bit := func(row int) bool { return s[(row+r)/64]>>(r%64)&1 != 0 }
	if kind == isa.KindAGPR {
		return bit(agprs)
	}
	return bit(lowVGPRs) || bit(highVGPRs)
}

// union adds another set, and reports whether that changed it.
func (s *set) union(other *set) (grew bool) {
	for i, word := range other {
		grew = grew || word&^s[i] != 0
		s[i] |= word
	}
	return grew
}

// tally applies a function to each word of each kind of register, with the number of its first.
func (s *set) tally(f func(sum *int, first int, word uint64)) (c Count) {
	for i := range 4 {
		f(&c.VGPRs, 64*i, s[lowVGPRs/64+i]|s[highVGPRs/64+i])
		f(&c.AGPRs, 64*i, s[agprs/64+i])
	}
	for i := range 2 {
		f(&c.SGPRs, 64*i, s[sgprs/64+i])
	}
	return c
}

func (s *set) count() Count {
	return s.tally(func(sum *int, _ int, word uint64) { *sum += bits.OnesCount64(word) })
}

// An Instruction is one of a function.
type Instruction struct {
	PC   uint64
	Inst isa.Inst
	// Live counts the registers in use before it or after it, whichever are more.
	Live Count

	reads, writes set
	// in has the registers that are live before it.
	in set
	// successors has indices, or -1.
	successors [2]int
}

// A Function is the live registers of a range of code.
type Function struct {
	Instructions []Instruction
	// Named is one more than the highest register of each kind that the code names.
	Named Count
	// Complete is false if calls, unknown jumps, unknown instructions or indexed registers hide some use.
	Complete bool
}

// MaxInstructions bounds a function, since each takes half a kilobyte.
const MaxInstructions = 1 << 18

// Analyze returns nil for code that it cannot read, or that is longer than MaxInstructions.
func Analyze(code Code, mode isa.Mode, start, end uint64) *Function {
	count := 0
	for range code.Instructions(start, end) {
		if count++; count > MaxInstructions {
			return nil
		}
	}
	f := &Function{Instructions: make([]Instruction, 0, count), Complete: true}
	var named set
	targets, understood := map[int]uint64{}, false
	var jump longJump
	for pc, inst := range code.Instructions(start, end) {
		in := Instruction{PC: pc, Inst: inst}
		operations, err := isa.ParseOperations(code.Text(pc), mode)
		understood, f.Complete = understood || err == nil, f.Complete && err == nil && !inst.Traits.Has(isa.Call)
		for _, op := range operations {
			f.Complete = f.Complete && !op.Indexed
			for _, o := range op.Reads {
				in.reads.add(o)
			}
			for _, o := range op.Writes {
				in.writes.add(o)
			}
			if target, ok := jump.follow(&op, pc+uint64(inst.Size)); ok {
				targets[len(f.Instructions)] = target
			}
		}
		if target, ok := inst.BranchTarget(pc); ok {
			targets[len(f.Instructions)] = target
		}
		named.union(&in.reads)
		named.union(&in.writes)
		f.Instructions = append(f.Instructions, in)
	}
	if !understood {
		return nil
	}
	f.Named = named.tally(func(highest *int, first int, word uint64) {
		if word != 0 {
			*highest = first + bits.Len64(word)
		}
	})
	f.link(targets)
	f.solve()
	return f
}

// A longJump follows the four instructions with which compilers branch too far for 16 bits.
type longJump struct {
	seen   int
	target uint64
}

func (j *longJump) follow(op *isa.Operation, next uint64) (target uint64, ok bool) {
	switch name := op.Mnemonic; {
	case name == "s_getpc_b64":
		j.seen, j.target = 1, next
	case j.seen == 1 && (name == "s_add_u32" || name == "s_add_co_u32") && len(op.Operands) == 3 && op.Operands[2].Kind > isa.KindNull:
		j.seen, j.target = 2, j.target+uint64(int32(op.Operands[2].Value))
	case name == "s_setpc_b64":
		ok, j.seen = j.seen == 2, 0
	case name == "s_swappc_b64":
		j.seen = 0
	}
	return j.target, ok
}

// Index returns the position of the instruction at an address.
func (f *Function) Index(pc uint64) (int, bool) {
	return slices.BinarySearchFunc(f.Instructions, pc, func(in Instruction, pc uint64) int { return cmp.Compare(in.PC, pc) })
}

func (f *Function) link(targets map[int]uint64) {
	for i := range f.Instructions {
		in := &f.Instructions[i]
		in.successors = [2]int{-1, -1}
		traits := in.Inst.Traits
		jumps := in.Inst.Class == isa.ClassBranch || traits.Has(isa.Indirect) && !traits.Has(isa.Call)
		if target, known := targets[i]; jumps {
			to, inside := f.Index(target)
			if f.Complete = f.Complete && known && inside; known && inside {
				in.successors[1] = to
			}
		}
		if !traits.Has(isa.EndProgram) && (!jumps || traits.Has(isa.Conditional)) && i+1 < len(f.Instructions) {
			in.successors[0] = i + 1
			// A listing may lack what never ran.
			f.Complete = f.Complete && f.Instructions[i+1].PC == in.PC+uint64(in.Inst.Size)
		}
	}
}

func (f *Function) out(in *Instruction) (out set) {
	for _, to := range in.successors {
		if to >= 0 {
			out.union(&f.Instructions[to].in)
		}
	}
	return out
}

// maxSweeps bounds the work. Compiled code needs two more than its loops are deep.
const maxSweeps = 64

func (f *Function) solve() {
	f.repeat(func() (changed bool) {
		for i := len(f.Instructions) - 1; i >= 0; i-- {
			in := &f.Instructions[i]
			live := f.out(in)
			for w := range live {
				live[w] = live[w]&^in.writes[w] | in.reads[w]
			}
			changed = in.in.union(&live) || changed
		}
		return changed
	})
	written := f.written()
	for i := range f.Instructions {
		in := &f.Instructions[i]
		for w := range in.in {
			in.in[w] &= written[i][w]
		}
	}
	for i := range f.Instructions {
		in := &f.Instructions[i]
		out := f.out(in)
		for w := range out {
			out[w] = out[w]&written[i][w] | in.writes[w]
		}
		before, after := in.in.count(), out.count()
		if in.Live = before; after.Vector() > before.Vector() {
			in.Live = after
		}
		in.Live.SGPRs = max(before.SGPRs, after.SGPRs)
	}
}

// written returns, for each instruction, the registers that can have a value before it. Code reads
// others only in lanes or halves that do not matter, which must not keep them alive from the start.
func (f *Function) written() []set {
	written := make([]set, len(f.Instructions))
	written[0].add(isa.Operand{Kind: isa.KindVGPR, Count: 3}) // the thread ids
	written[0].add(isa.Operand{Kind: isa.KindSGPR, Count: 32})
	// A wave with preloaded arguments starts later, with as many.
	if i, ok := f.Index(f.Instructions[0].PC + 256); ok {
		written[i] = written[0]
	}
	f.repeat(func() (changed bool) {
		for i := range f.Instructions {
			after := written[i]
			after.union(&f.Instructions[i].writes)
			for _, to := range f.Instructions[i].successors {
				changed = to >= 0 && written[to].union(&after) && to <= i || changed
			}
		}
		return changed
	})
	return written
}

func (f *Function) repeat(sweep func() (changed bool)) {
	for range maxSweeps {
		if !sweep() {
			return
		}
	}
	f.Complete = false
}
