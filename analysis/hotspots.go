package analysis

import (
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/exposure"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// Hotspots says where the waves' time goes.
type Hotspots struct {
	Kernels []Kernel `json:"kernels"`
	// Instructions has each instruction that ran, in order of kernel and address.
	// [Hotspots.Group] sums them by block, line or function.
	Instructions []Instruction `json:"instructions"`
	// Classes has every class of each kernel. Their Cycles sum to its WaveCycles.
	Classes     []ClassCost      `json:"classes"`
	Diagnostics []att.Diagnostic `json:"diagnostics"`
}

// A Cost sums the executions of some instructions by all waves.
type Cost struct {
	// Hits, Latency, Stall and Idle are AMD's totals, and Issue is Latency-Stall.
	Hits    int64 `json:"hits" unit:"count" doc:"Executions"`
	Latency int64 `json:"latency" unit:"cycles" doc:"Stall and issue"`
	Stall   int64 `json:"stall" unit:"cycles" doc:"Time from the first attempt to issue until the issue"`
	Issue   int64 `json:"issue" unit:"cycles" doc:"Latency less stall"`
	Idle    int64 `json:"idle" unit:"cycles" doc:"Gaps before the instruction"`
	// Cycles is Latency+Idle, less what overlaps the wave's earlier instructions.
	Cycles int64 `json:"cycles" unit:"cycles" doc:"Wave time, summed over the waves without overlap"`
	// Exposed is the part of Cycles that no other work on the SIMD hides.
	Exposed int64 `json:"exposed" unit:"cycles" doc:"Wave time that no other work on the SIMD hides"`
}

// An Instruction is the cost of one static instruction within one kernel.
type Instruction struct {
	KernelRef
	Site
	Mnemonic string `json:"mnemonic" unit:"name" doc:"Opcode"`
	Function string `json:"function" unit:"text" doc:"Symbol that contains the instruction"`
	// Class is where most of its own time goes.
	Class Class `json:"class" unit:"name" doc:"Way in which waves spend time"`
	Cost
	// Taken counts the times that a branch was taken. It is nil for no branch.
	Taken *int64 `json:"taken" unit:"count" doc:"Times that the branch was taken; null for no branch"`
	// Block is the address at which its basic block starts.
	Block uint64 `json:"block_pc" unit:"address" doc:"Start of the basic block"`
}

// A ClassCost is the time that a kernel's waves spent in one class. A wait is
// one hit of the class that takes most of it.
type ClassCost struct {
	KernelRef
	Class Class `json:"class" unit:"name" doc:"Way in which waves spend time"`
	Cost
}

// Total sums a kernel's [Hotspots.WaveTime].
func (h *Hotspots) Total(kernelID int) (total Cost) {
	for _, c := range h.WaveTime(kernelID) {
		total.add(c.Cost)
	}
	return total
}

// WaveTime returns a kernel's classes without the waves that have no instructions.
// Their Cycles sum to its WaveTime.
func (h *Hotspots) WaveTime(kernelID int) (classes []ClassCost) {
	for _, c := range h.Classes {
		if c.KernelID != kernelID {
			continue
		}
		if c.Class == ClassUnknown {
			empty := h.Kernels[kernelID].EmptyCycles
			c.add(Cost{Cycles: -empty, Exposed: -empty})
		}
		classes = append(classes, c)
	}
	return classes
}

func (c *Cost) add(other Cost) {
	c.Hits += other.Hits
	c.Latency += other.Latency
	c.Stall += other.Stall
	c.Issue += other.Issue
	c.Idle += other.Idle
	c.Cycles += other.Cycles
	c.Exposed += other.Exposed
}

type hotspotsAnalyzer struct {
	hidden perKernel[[]exposure.Hidden]
	notes  []att.Diagnostic
}

func newHotspotsAnalyzer(Options) analyzer { return new(hotspotsAnalyzer) }

func (*hotspotsAnalyzer) needs() needs { return needsSteps }

func (a *hotspotsAnalyzer) begin(s *att.Stream) streamAnalyzer {
	return &streamHotspots{analyzer: a, stream: s}
}

type streamHotspots struct {
	exposure.Tracker
	analyzer *hotspotsAnalyzer
	stream   *att.Stream
}

func (s *streamHotspots) add(b *record.Batch) { s.Settle(b) }

func (s *streamHotspots) merge(kernels []streamKernel) {
	for _, k := range kernels {
		sums := s.analyzer.hidden.of(k.whole)
		*sums = reuse.Grown(*sums, len(k.whole.profile.Sites))
		for i, hidden := range *s.Kernels.At(k.id) {
			(*sums)[k.sites[i]].Gap += hidden.Gap
			(*sums)[k.sites[i]].Own += hidden.Own
		}
	}
	if s.Approximate {
		s.analyzer.notes = append(s.analyzer.notes, att.Diagnostic{
			Path: s.stream.Path, Dispatch: s.stream.Dispatch, Stream: s.stream,
			Diagnostic: record.Diagnosticf(record.Note, record.PrecisionLost,
				"a wave was silent for very long while others ran, so the exposed cycles around its silence are estimates"),
		})
	}
}

func (a *hotspotsAnalyzer) answer(r *Results, o *outcome) {
	h := &Hotspots{
		Kernels: o.list, Instructions: []Instruction{}, Classes: []ClassCost{}, Diagnostics: orEmpty(slices.Concat(o.diagnostics, a.notes)),
	}
	for _, k := range o.kernels {
		hidden, blocks := *a.hidden.of(k), k.blocks()
		h.Instructions = slices.Grow(h.Instructions, len(k.order))
		for i, id := range k.order {
			s := &k.profile.Sites[id]
			inst := Instruction{
				KernelRef: k.ref(), Site: k.describe(id), Mnemonic: s.Inst.Mnemonic(), Class: Class(s.MainClass()),
				Cost: costOf(s, hidden[id]), Taken: ifKnown(s.Inst.Class == isa.ClassBranch, s.Taken), Block: blocks[i],
			}
			if object := k.Dispatch.Object(s.Address.CodeObject); object != nil {
				function, _ := object.Function(s.Address.PC)
				inst.Function = function.Name
			}
			h.Instructions = append(h.Instructions, inst)
		}
		for class, cost := range k.classCosts(hidden) {
			h.Classes = append(h.Classes, ClassCost{k.ref(), Class(class), cost})
		}
	}
	r.Hotspots = h
}

func costOf(s *wavetime.Site, hidden exposure.Hidden) Cost {
	return Cost{
		Hits: s.Hits, Latency: s.Latency, Stall: s.Stall, Issue: s.Latency - s.Stall, Idle: s.Idle(),
		Cycles: s.Cycles(), Exposed: s.Cycles() - hidden.Gap - hidden.Own,
	}
}

func (k *kernel) classCosts(hidden []exposure.Hidden) (costs [wavetime.NumClasses]Cost) {
	for i := range k.profile.Sites {
		s := &k.profile.Sites[i]
		costs[wavetime.Idle].add(Cost{Idle: s.Idle(), Cycles: s.Gap, Exposed: s.Gap - hidden[i].Gap})
		// A wait's other totals are divided as its own time is. What rounding leaves
		// goes to its main class.
		rest := Cost{Hits: s.Hits, Stall: s.Stall, Issue: s.Latency - s.Stall, Cycles: s.Own, Exposed: s.Own - hidden[i].Own}
		whole, main := rest, s.MainClass()
		for class, own := range s.OwnByClass() {
			if wavetime.Class(class) == main || own == 0 {
				continue
			}
			scale := func(total int64) int64 { return int64(float64(total) * ratio(own, s.Own)) }
			part := Cost{Stall: scale(whole.Stall), Issue: scale(whole.Issue), Cycles: own, Exposed: own - scale(hidden[i].Own)}
			costs[class].add(part)
			rest.add(Cost{Stall: -part.Stall, Issue: -part.Issue, Cycles: -own, Exposed: -part.Exposed})
		}
		rest.Exposed = max(0, rest.Exposed)
		costs[main].add(rest)
	}
	costs[wavetime.Unknown].add(Cost{Cycles: k.EmptyCycles, Exposed: k.EmptyCycles})
	for class := range costs {
		costs[class].Latency = costs[class].Stall + costs[class].Issue
	}
	return costs
}

// blocks returns, for each site of k.order, the address at which its basic block
// starts: after a jump, at the target of one that was taken, or at a function.
func (k *kernel) blocks() []uint64 {
	var targets []record.Address
	for _, id := range k.order {
		s := &k.profile.Sites[id]
		if pc, ok := s.Inst.BranchTarget(s.Address.PC); ok && s.Taken > 0 {
			targets = append(targets, record.Address{CodeObject: s.Address.CodeObject, PC: pc})
		}
	}
	slices.SortFunc(targets, record.Address.Compare)
	starts := make([]uint64, len(k.order))
	for i, id := range k.order {
		s, leads := &k.profile.Sites[id], i == 0
		// A target can be an instruction that leaves no trace.
		for ; len(targets) > 0 && targets[0].Compare(s.Address) <= 0; targets = targets[1:] {
			leads = true
		}
		if !leads {
			before := &k.profile.Sites[k.order[i-1]]
			leads = before.Address.CodeObject != s.Address.CodeObject || before.Inst.Class == isa.ClassBranch ||
				before.Inst.Traits.Has(isa.Indirect|isa.EndProgram)
		}
		starts[i] = s.Address.PC
		if !leads {
			starts[i] = starts[i-1]
		}
	}
	return starts
}
