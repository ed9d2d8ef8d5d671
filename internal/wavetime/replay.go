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

type effect struct {
	adds, waits []use
	isWait      bool
	// hidesInNext marks a barrier that is traced on entry only.
	hidesInNext bool
}

// A Program holds what each instruction of a stream does to the counters. The
// zero value is ready for use.
type Program struct {
	effects []*effect
}

// Update takes in a batch's new instructions. Call it before replaying the batch.
func (p *Program) Update(b *record.Batch) {
	for i := len(p.effects); i < len(b.Code); i++ {
		p.effects = append(p.effects, effectOf(&b.Code[i].Inst, gpu.ArchOf(b.Info.Generation)))
	}
}

// Matters reports whether [Counters.Step] needs to see an instruction.
func (p *Program) Matters(code record.CodeID) bool { return code == 0 || p.effects[code] != nil }

func effectOf(inst *isa.Inst, arch *gpu.Arch) *effect {
	switch {
	case inst.Traits.Has(isa.WaitCount):
		e := &effect{isWait: true}
		for counter, wait := range inst.Waits() {
			if wait.Active {
				e.waits = append(e.waits, use{counter: isa.Counter(counter), n: wait.N})
			}
		}
		return e
	case inst.Traits.Has(isa.Barrier) && arch.BarrierTimeInNext:
		return &effect{hidesInNext: true}
	case inst.Class == isa.ClassVALU || inst.Class == isa.ClassUnknown:
		return nil
	}
	var adds []use
	for counter, count := range inst.Counts() {
		if count.N > 0 {
			adds = append(adds, use{isa.Counter(counter), count.N, count.Unordered})
		}
	}
	if adds == nil {
		return nil
	}
	return &effect{adds: adds}
}

// capacity exceeds what any hardware counter can hold, so an operation that is
// pushed out has finished.
const capacity = 64

// A queue holds the newest operations of one kind.
type queue struct {
	ops        *[capacity]Op
	head, tail uint
}

func (q *queue) len() int     { return int(q.tail - q.head) }
func (q *queue) at(i int) *Op { return &q.ops[(q.head+uint(i))%capacity] }

func (q *queue) push(op Op) {
	if q.ops == nil {
		q.ops = new([capacity]Op)
	}
	if q.len() == capacity {
		q.head++
	}
	q.ops[q.tail%capacity] = op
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
	e := p.effects[inst.Code]
	switch {
	case inst.Code == 0:
		if mayCount(inst.Category) {
			w.forget()
			w.blind = true
		}
	case e == nil:
	case e.isWait:
		return w.await(e, index)
	case e.hidesInNext:
		w.barrier = Op{index, inst.Time + inst.Stall, inst.Code, 0}
	default:
		for _, add := range e.adds {
			q := &w.ordered[add.counter]
			if add.unordered {
				q = &w.unordered[add.counter]
			}
			q.push(Op{index, inst.Time + inst.Stall, inst.Code, add.n})
		}
	}
	return nil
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
	e := p.effects[wait]
	return e == nil || !slices.ContainsFunc(e.waits, func(u use) bool { return w.excess(u) > 0 })
}

func (w *Counters) await(e *effect, index int64) *Wait {
	wait := &w.wait
	wait.Causes, wait.Released, wait.Blind = wait.Causes[:0], wait.Released[:0], w.blind
	for _, u := range e.waits {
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
	if w.barrier.Code != 0 && w.barrier.Index == index-1 {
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
	q.head += uint(n)
}

// appendOnce is for FLAT instructions, which are on two counters.
func appendOnce(ops []Op, op *Op) []Op {
	if slices.ContainsFunc(ops, func(o Op) bool { return o.Index == op.Index }) {
		return ops
	}
	return append(ops, *op)
}
