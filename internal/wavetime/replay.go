package wavetime

import (
	"slices"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// The replay follows a wave's counters of unfinished memory operations, to tell which
// operations each wait was for. It uses the order of the instructions only: a trace
// does not say when memory answered. Operations on one counter finish in order, except
// those that package isa calls unordered. Different counters have no order between them.

// An Op is one execution of a memory instruction.
type Op struct {
	// Index is its position among its wave's instructions, from 0.
	Index int64
	// Issued is the time at which it issued.
	Issued int64
	Code   record.CodeID
	// weight is what it adds to its counter.
	weight uint8
}

// A Wait is one execution of a wait instruction.
type Wait struct {
	// Causes has the operations that may have been the last to finish. With more
	// than one, the order of completion is not known. With none, nothing that the
	// wait names was known to be outstanding. On gfx10 and gfx11, where a barrier's
	// time shows in the wait that follows it, that barrier is among the causes.
	Causes []Op
	// Released has the operations that the wait proves finished, if
	// [Counters.ListReleased] is set.
	Released []Op
	// Blind is set if earlier memory instructions had no address, so that Causes
	// may lack some.
	Blind bool
}

// A use is one counter that an instruction adds to or waits on.
type use struct {
	counter   isa.Counter
	n         uint8
	unordered bool
}

// An effect is what an instruction does to the counters. The zero value is nothing.
type effect struct {
	kind effectKind
	// first is uses[0], which is mostly the only one.
	first use
	uses  []use
}

type effectKind uint8

const (
	noEffect effectKind = iota
	addsOne             // to one counter, in order
	adds
	waits
	// hidesInNext is a barrier that is traced on entry only.
	hidesInNext
	// unplaced is an instruction without an address.
	unplaced
)

// A Program holds what each instruction of a stream does to the counters. The
// zero value is ready for use.
type Program struct {
	effects []effect
}

// Update takes in a batch's new instructions. Call it before replaying the batch.
func (p *Program) Update(b *record.Batch) {
	for i := len(p.effects); i < len(b.Code); i++ {
		e := effect{kind: unplaced}
		if i > 0 {
			e = effectOf(&b.Code[i].Inst, gpu.ArchOf(b.Info.Generation))
		}
		p.effects = append(p.effects, e)
	}
}

// Matters reports whether [Counters.Step] needs to see an instruction.
func (p *Program) Matters(code record.CodeID) bool { return p.effects[code].kind != noEffect }

func effectOf(inst *isa.Inst, arch *gpu.Arch) (e effect) {
	switch {
	case inst.Traits.Has(isa.WaitCount):
		for counter, wait := range inst.Waits() {
			if wait.Active {
				e.uses = append(e.uses, use{counter: isa.Counter(counter), n: wait.N})
			}
		}
		return effect{kind: waits, uses: e.uses}
	case inst.Traits.Has(isa.Barrier) && arch.BarrierTimeInNext:
		return effect{kind: hidesInNext}
	case inst.Class == isa.ClassVALU || inst.Class == isa.ClassUnknown:
		return e
	}
	for counter, count := range inst.Counts() {
		if count.N > 0 {
			e.uses = append(e.uses, use{isa.Counter(counter), count.N, count.Unordered})
			e.kind, e.first = adds, e.uses[0]
		}
	}
	if len(e.uses) == 1 && !e.first.unordered {
		e.kind = addsOne
	}
	return e
}

// capacity exceeds what any hardware counter can hold, so an operation that is
// pushed out has finished.
const capacity = 64

// A queue holds the newest operations of one kind.
type queue struct {
	ops *[capacity]Op
	// Operations from head to tail are outstanding, if they are among the newest that fit.
	head, tail uint
}

func (q *queue) len() int { return int(min(q.tail-q.head, capacity)) }

// at returns an outstanding operation, counted from the oldest.
func (q *queue) at(i int) *Op { return q.back(q.len() - 1 - i) }

// back returns the operation that n others have followed.
func (q *queue) back(n int) *Op { return &q.ops[(q.tail-1-uint(n))%capacity] }

func (q *queue) push(index int64, inst *record.Instruction, weight uint8) {
	if q.ops == nil {
		q.ops = new([capacity]Op)
	}
	op := &q.ops[q.tail%capacity]
	op.Index, op.Issued, op.Code, op.weight = index, inst.Time+inst.Stall, inst.Code, weight
	q.tail++
}

// A Counters is the state of one wave's counters. The zero value is a new wave.
type Counters struct {
	// ListReleased asks for [Wait.Released].
	ListReleased bool

	ordered, unordered [isa.NumCounters]queue
	barrier            Op
	blind              bool
	wait               Wait
}

// Reset readies w for another wave.
func (w *Counters) Reset() {
	w.forget()
	w.barrier, w.blind = Op{}, false
}

func (w *Counters) forget() {
	for c := range w.ordered {
		w.ordered[c].head, w.unordered[c].head = w.ordered[c].tail, w.unordered[c].tail
	}
}

// Step takes the wave's next instruction, whose position in the wave is index.
// It returns nil unless that is a wait. The result is valid until the next call.
func (w *Counters) Step(p *Program, index int64, inst *record.Instruction) *Wait {
	switch e := &p.effects[inst.Code]; e.kind {
	case unplaced:
		if mayCount(inst.Category) {
			w.forget()
			w.blind = true
		}
	case waits:
		return w.await(e, index)
	case hidesInNext:
		w.barrier = Op{index, inst.Time + inst.Stall, inst.Code, 0}
	case addsOne, adds:
		for _, add := range e.uses {
			q := &w.ordered[add.counter]
			if add.unordered {
				q = &w.unordered[add.counter]
			}
			q.push(index, inst, add.n)
		}
	}
	return nil
}

// addInOrder is Step for the instructions at some positions, as long as each just adds to one counter
// in order. It returns the positions that are left. first is the index of insts[0].
//
//go:noinline
func (w *Counters) addInOrder(p *Program, first int64, insts []record.Instruction, positions []int32) []int32 {
	for n, i := range positions {
		inst := &insts[i]
		e := &p.effects[inst.Code]
		q := &w.ordered[e.first.counter]
		if e.kind != addsOne || q.ops == nil {
			return positions[n:]
		}
		q.push(first+int64(i), inst, e.first.n)
	}
	return nil
}

// awaitOne is await for the usual wait: one that has a single cause, which it returns, or none.
// For any other it changes nothing and returns false.
func (w *Counters) awaitOne(e *effect, index int64) (cause *Op, ok bool) {
	var over *queue
	var allowed uint
	for _, u := range e.uses {
		q, unordered := &w.ordered[u.counter], &w.unordered[u.counter]
		if unordered.head != unordered.tail {
			return nil, false
		}
		if q.len() > int(u.n) {
			if over != nil {
				return nil, false
			}
			over, allowed = q, uint(u.n)
		}
	}
	if w.followsBarrier(index) {
		return nil, false
	}
	if over == nil {
		return nil, true
	}
	over.head = over.tail - allowed
	return over.back(int(allowed)), true
}

func (w *Counters) followsBarrier(index int64) bool {
	return w.barrier.Code != 0 && w.barrier.Index == index-1
}

func mayCount(c record.Category) bool {
	const counted = 1<<record.CategorySMEM | 1<<record.CategoryVMEM | 1<<record.CategoryFLAT |
		1<<record.CategoryLDS | 1<<record.CategoryBVH | 1<<record.CategoryImmed
	return uint(counted)>>c&1 != 0
}

// excess returns by how much a counter may be above what a wait allows.
func (w *Counters) excess(u use) int {
	excess, unordered := w.ordered[u.counter].len()-int(u.n), &w.unordered[u.counter]
	for i := range unordered.len() {
		excess += int(unordered.at(i).weight)
	}
	return excess
}

// Satisfied reports whether a wait, if it came next, would have nothing to wait for.
func (w *Counters) Satisfied(p *Program, wait record.CodeID) bool {
	e := &p.effects[wait]
	return e.kind != waits || !slices.ContainsFunc(e.uses, func(u use) bool { return w.excess(u) > 0 })
}

func (w *Counters) await(e *effect, index int64) *Wait {
	wait := &w.wait
	wait.Causes, wait.Released, wait.Blind = wait.Causes[:0], wait.Released[:0], w.blind
	for _, u := range e.uses {
		ordered, unordered, allowed, excess := &w.ordered[u.counter], &w.unordered[u.counter], int(u.n), w.excess(u)
		if excess <= 0 {
			continue
		}
		// If no unordered operation finishes meanwhile, this one has to.
		if last := min(excess, ordered.len()); last > 0 {
			wait.Causes = append(wait.Causes, *ordered.at(last - 1))
		}
		for i := range unordered.len() {
			wait.Causes = appendOnce(wait.Causes, unordered.at(i))
		}
		w.release(ordered, max(0, ordered.len()-allowed))
		if allowed == 0 {
			w.release(unordered, unordered.len())
		}
	}
	if w.followsBarrier(index) {
		wait.Causes = append(wait.Causes, w.barrier)
	}
	return wait
}

func (w *Counters) release(q *queue, n int) {
	if w.ListReleased {
		for i := range n {
			w.wait.Released = appendOnce(w.wait.Released, q.at(i))
		}
	}
	q.head = q.tail - uint(q.len()-n)
}

// appendOnce is for FLAT instructions, which are on two counters.
func appendOnce(ops []Op, op *Op) []Op {
	if slices.ContainsFunc(ops, func(o Op) bool { return o.Index == op.Index }) {
		return ops
	}
	return append(ops, *op)
}
