package demo

import (
	"math/rand/v2"
	"slices"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// The timing model, in cycles. The figures are plausible, not measured.
const (
	ldsPerUnit = 64 << 10

	tick          = 4
	launchGap     = 64
	branchDelay   = 16
	scalarLatency = 300
	memoryLatency = 1600
	memoryJitter  = 1200
	memoryPipe    = 24
	ldsLatency    = 64
	ldsPipe       = 8
)

// A step is one executed instruction.
type step struct {
	isa.Inst
	category record.Category
	// matrixCycles is 0 for other instructions.
	matrixCycles int64
	waits        isa.Waits
}

var categories = map[isa.Class]record.Category{
	isa.ClassSMEM: record.CategorySMEM, isa.ClassSALU: record.CategorySALU, isa.ClassVMEM: record.CategoryFLAT,
	isa.ClassLDS: record.CategoryLDS, isa.ClassVALU: record.CategoryVALU, isa.ClassImmed: record.CategoryImmed,
	isa.ClassBranch: record.CategoryNext,
}

// unroll lists what every wave executes. The kernel's one branch closes its loop.
func unroll(object *addresstable.Object, kernel addresstable.Kernel) (steps []step) {
	for pc, trip := kernel.Entry, 1; len(steps) == 0 || !steps[len(steps)-1].Traits.Has(isa.EndProgram); {
		inst, ok := object.Inst(pc)
		if !ok {
			panic("demo: the embedded kernel has no end")
		}
		cycles, _ := inst.MatrixCycles()
		s := step{inst, categories[inst.Class], int64(cycles), inst.Waits()}
		if target, branches := inst.BranchTarget(pc); branches && trip < Trips {
			s.category, pc, trip = record.CategoryJump, target, trip+1
		} else {
			pc += uint64(inst.Size)
		}
		steps = append(steps, s)
	}
	return steps
}

// An engine hands workgroups to its compute units and runs them tick by tick.
type engine struct {
	stream  *encode.Stream
	program []step
	random  rand.Source
	// waiting counts the workgroups not yet launched.
	waiting, launched int
	now, nextLaunch   int64
	cus               [cusPerEngine]computeUnit
}

// A computeUnit's times say when each of its pipes is free.
type computeUnit struct {
	groups      []*workgroup
	memory, lds int64
	simds       [gpu.SIMDsPerCU]struct{ matrix, vector, scalar int64 }
}

// A workgroup has one wave on each SIMD, all in the same slot.
type workgroup struct {
	slot    uint8
	waves   [gpu.SIMDsPerCU]wave
	running int
	// arrivals counts the waves that have reached a barrier, over all barriers.
	arrivals int
}

type wave struct {
	encode.Wave
	traced bool
	// next indexes the program. The wave does nothing before wake.
	next int
	wake int64
	// refused is set while a stall is under way, and atBarrier while a barrier is.
	refused, atBarrier bool
	barriers           int
	// vm and lgkm have the completion times of unfinished operations, in order.
	vm, lgkm []int64
}

// run simulates the dispatch and returns the time of its end.
func (e *engine) run(groupsPerUnit int) int64 {
	for e.now = launchTime + 400; ; e.now += tick {
		busy := false
		for cu := range e.cus {
			u := &e.cus[(cu+e.launched)%len(e.cus)]
			if e.waiting > 0 && len(u.groups) < groupsPerUnit && e.now >= e.nextLaunch {
				e.launch((cu + e.launched) % len(e.cus))
			}
		}
		for cu := range e.cus {
			u := &e.cus[cu]
			for _, group := range u.groups { // oldest first
				for simd := range group.waves {
					if w := &group.waves[simd]; e.now >= w.wake && w.next < len(e.program) {
						e.advance(u, group, simd)
					}
				}
			}
			u.groups = slices.DeleteFunc(u.groups, func(g *workgroup) bool { return g.running == 0 })
			busy = busy || len(u.groups) > 0
		}
		if !busy && e.waiting == 0 {
			return e.now
		}
	}
}

func (e *engine) launch(cu int) {
	u, group := &e.cus[cu], &workgroup{running: gpu.SIMDsPerCU}
	for slices.ContainsFunc(u.groups, func(other *workgroup) bool { return other.slot == group.slot }) {
		group.slot++
	}
	for simd := range group.waves {
		// A slot's last wave ends a few ticks after it leaves the model.
		start := e.now + int64(4+simd)*tick
		place := record.Place{CU: uint8(cu), SIMD: uint8(simd), Slot: group.slot}
		group.waves[simd] = wave{Wave: e.stream.StartIn(start, place, int(group.slot)), traced: cu == tracedCU, wake: start + 10*tick}
	}
	u.groups = append(u.groups, group)
	e.waiting, e.launched, e.nextLaunch = e.waiting-1, e.launched+1, e.now+launchGap
}

// advance gives a wave its turn.
func (e *engine) advance(u *computeUnit, group *workgroup, simd int) {
	w := &group.waves[simd]
	s := &e.program[w.next]
	switch {
	case s.Traits.Has(isa.EndProgram):
		w.issue(e.now, record.CategoryMessage)
		w.End(e.now + 3*tick)
		group.running--
	case s.Traits.Has(isa.Barrier) && !w.atBarrier:
		w.atBarrier, w.barriers = true, w.barriers+1
		group.arrivals++
		if w.traced {
			w.Issue(e.now, record.CategoryMessage)
		}
	case s.Traits.Has(isa.Barrier):
		w.atBarrier = group.arrivals < w.barriers*gpu.SIMDsPerCU
		if !w.atBarrier {
			w.issue(e.now, record.CategoryImmed)
		}
	case s.Class == isa.ClassImmed:
		w.wake = max(drained(&w.vm, s.waits[isa.CounterVM]), drained(&w.lgkm, s.waits[isa.CounterLGKM]))
		if w.wake <= e.now {
			w.issue(e.now, record.CategoryImmed)
		}
	case e.claimPipe(u, simd, w, s):
		w.issue(e.now, s.category)
	case !w.refused && w.traced:
		w.refused = true
		w.Ready(e.now)
	}
}

func (w *wave) issue(now int64, category record.Category) {
	if w.traced {
		w.Issue(now, category)
	}
	w.next, w.refused = w.next+1, false
}

// drained drops the operations that a wait is for, and returns when they are done.
func drained(pending *[]int64, wait isa.Wait) (done int64) {
	if surplus := len(*pending) - int(wait.N); wait.Active && surplus > 0 {
		done = slices.Max((*pending)[:surplus])
		*pending = (*pending)[surplus:]
	}
	return done
}

// claimPipe takes the pipe that an instruction needs, if that is free.
func (e *engine) claimPipe(u *computeUnit, simd int, w *wave, s *step) bool {
	pipes := &u.simds[simd]
	pipe, holds := &pipes.scalar, int64(tick)
	switch {
	case s.matrixCycles > 0:
		pipe, holds = &pipes.matrix, s.matrixCycles
	case s.Class == isa.ClassVALU:
		pipe = &pipes.vector
	case s.Class == isa.ClassVMEM:
		pipe, holds = &u.memory, memoryPipe
	case s.Class == isa.ClassLDS:
		pipe, holds = &u.lds, ldsPipe
	}
	if *pipe > e.now {
		return false
	}
	*pipe = e.now + holds
	switch s.category {
	case record.CategoryFLAT:
		w.vm = append(w.vm, e.now+memoryLatency+int64(e.random.Uint64()%memoryJitter))
	case record.CategoryLDS:
		w.lgkm = append(w.lgkm, e.now+ldsLatency)
	case record.CategorySMEM:
		w.lgkm = append(w.lgkm, e.now+scalarLatency)
	case record.CategoryJump:
		w.wake = e.now + branchDelay
	}
	return true
}
