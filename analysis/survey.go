package analysis

import (
	"cmp"
	"context"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/analysis/internal/work"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// A Survey says what a whole trace shows of its code, for a later pass over its records.
type Survey struct {
	nests map[att.KernelKey]*LoopNest
	ran   map[codeKey]*ranCode
}

// A LoopNest is the loops of one kernel.
type LoopNest struct {
	// Loops has each loop before those inside it.
	Loops []Loop
	// Innermost has the innermost loop of each instruction that ran in one.
	Innermost map[record.Address]*Loop
}

// A codeKey names a static instruction of one process, whichever kernel or GPU ran it.
type codeKey struct {
	process string
	object  *addresstable.Object
	address record.Address
}

type ranCode struct {
	loop       *Loop
	pipeCycles int32
	lanes      uint8
	class      Class
}

// CodeFacts describes one execution of a static instruction by a wave.
type CodeFacts struct {
	// Class is that of [Instruction], so a wait has the class of what it mostly waited for.
	// For a wait that never ran it is [ClassUnknown].
	Class Class
	Wait  bool
	// Loop is the innermost loop in which it ran, or nil.
	Loop *Loop
	// MatrixCycles, FLOPs and DataType are those of a matrix instruction. Bytes is what
	// a vector memory or LDS instruction moves with every lane active. They are zero for
	// other instructions, and where they are unknown.
	MatrixCycles, FLOPs, Bytes int64
	DataType                   string
	// VectorFLOPs is the floating-point additions and multiplications of a vector ALU instruction
	// with every lane active.
	VectorFLOPs int64
}

// SurveyOf decodes a trace once. observe, if set, is called for each stream in order, and
// returns what to call with that stream's batches; those of different streams run at the
// same time. The errors are those of [att.Trace.Accumulate].
func SurveyOf(ctx context.Context, trace *att.Trace, observe func(*att.Stream) func(*record.Batch)) (*Survey, error) {
	surveyor := &surveyor{observe: observe}
	results, o, err := run(ctx, trace, newLoopsAnalyzer(Options{}), surveyor)
	if err != nil {
		return nil, err
	}
	s := &Survey{nests: map[att.KernelKey]*LoopNest{}, ran: map[codeKey]*ranCode{}}
	loops := results.Loops.Loops
	for _, k := range o.kernels {
		own := 0
		for own < len(loops) && loops[own].KernelID == k.ID {
			own++
		}
		s.nests[k.key], loops = k.nestOf(loops[:own]), loops[own:]
		s.addKernel(k, *surveyor.lanes.of(k))
	}
	return s, nil
}

func (k *kernel) codeKey(address record.Address) codeKey {
	return codeKey{k.Process, k.Dispatch.Object(address.CodeObject), address}
}

func (k *kernel) nestOf(loops []Loop) *LoopNest {
	addresses, innermost := make([]record.Address, len(k.order)), make([]*Loop, len(k.order))
	for i, id := range k.order {
		addresses[i] = k.profile.Sites[id].Address
	}
	for i := range loops {
		l := &loops[i]
		at, _ := slices.BinarySearchFunc(addresses, record.Address{CodeObject: l.CodeObject, PC: l.Body[0]}, record.Address.Compare)
		for _, pc := range l.Body {
			for addresses[at].PC < pc {
				at++
			}
			if innermost[at] == nil || innermost[at].Depth < l.Depth {
				innermost[at] = l
			}
		}
	}
	nest := &LoopNest{loops, map[record.Address]*Loop{}}
	for i, l := range innermost {
		if l != nil {
			nest.Innermost[addresses[i]] = l
		}
	}
	// Loops with two ways in can overlap, and each must keep its header.
	for i := range loops {
		nest.Innermost[record.Address{CodeObject: loops[i].CodeObject, PC: loops[i].HeaderPC}] = &loops[i]
	}
	return nest
}

// addKernel leaves code that kernels share to the first of them that has it in a loop.
func (s *Survey) addKernel(k *kernel, lanes int) {
	for _, id := range k.order {
		site := &k.profile.Sites[id]
		key, loop := k.codeKey(site.Address), s.nests[k.key].Innermost[site.Address]
		if s.ran[key] == nil || s.ran[key].loop == nil && loop != nil {
			s.ran[key] = &ranCode{loop: loop, class: Class(site.MainClass()), pipeCycles: site.PipeCycles, lanes: uint8(lanes)}
		}
	}
}

// Nest returns the loops of a kernel. It is empty for one that did not run.
func (s *Survey) Nest(kernel att.KernelKey) *LoopNest { return cmp.Or(s.nests[kernel], new(LoopNest)) }

// Facts describes an instruction in a code object of a process, whether or not it ran.
func (s *Survey) Facts(process string, object *addresstable.Object, code record.Code) CodeFacts {
	inst, kind := &code.Inst, wavetime.KindOf(&code.Inst)
	ran := s.ran[codeKey{process, object, code.Address}]
	if ran == nil {
		cycles, _ := inst.MatrixCycles()
		if ran = (&ranCode{class: Class(kind.Class()), pipeCycles: int32(cycles)}); kind == wavetime.KindWait {
			ran.class = ClassUnknown
		}
	}
	facts := CodeFacts{Class: ran.class, Wait: kind == wavetime.KindWait, Loop: ran.loop}
	lanes := cmp.Or(int(ran.lanes), lanesAt(object, code))
	if kind == wavetime.KindVALU && object != nil {
		facts.VectorFLOPs = int64(work.LaneFLOPs(object.Text(code.Address.PC)) * lanes)
	}
	switch kind.Class() {
	case wavetime.Matrix:
		facts.MatrixCycles = int64(ran.pipeCycles)
		facts.FLOPs, facts.DataType = work.Matrix(inst)
	case wavetime.VectorMemory, wavetime.LDS:
		facts.Bytes = int64(work.LaneBytes(inst) * lanes)
	}
	return facts
}

// lanesAt returns the size of the waves that some code is for, or 0 if that is unknown.
func lanesAt(object *addresstable.Object, code record.Code) int {
	switch chip := gpu.OfTarget(code.Inst.Mode().Target); {
	case chip.Generation == 0:
		return 0
	case chip.Wave32Only:
		return 32
	case !chip.HasWGP:
		return 64
	case object == nil:
		return 0
	}
	kernel, _ := object.Kernel(code.Address.PC)
	return kernel.WaveSize
}

// A surveyor notes the size of each kernel's waves, and passes the batches on.
type surveyor struct {
	observe func(*att.Stream) func(*record.Batch)
	lanes   perKernel[int]
}

func (*surveyor) needs() needs { return needsSteps }

func (*surveyor) answer(*Results, *outcome) {}

func (a *surveyor) begin(s *att.Stream) streamAnalyzer {
	own := &streamSurveyor{surveyor: a, lanes: map[int]int{}}
	if a.observe != nil {
		own.observe = a.observe(s)
	}
	return own
}

type streamSurveyor struct {
	surveyor *surveyor
	observe  func(*record.Batch)
	// lanes is by record.KernelID.
	lanes map[int]int
}

func (s *streamSurveyor) add(b *record.Batch) {
	for i := range b.Dispatches {
		s.lanes[int(b.Dispatches[i].Kernel)] = b.Dispatches[i].WaveSize
	}
	if s.observe != nil {
		s.observe(b)
	}
}

func (s *streamSurveyor) merge(kernels []streamKernel) {
	for _, k := range kernels {
		lanes := s.surveyor.lanes.of(k.whole)
		*lanes = cmp.Or(*lanes, s.lanes[k.id])
	}
}
