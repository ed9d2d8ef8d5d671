package analysis

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/stats"
)

// A Diff compares two traces.
type Diff struct {
	// Kernels has the kernels that are in both, in the order of the first trace.
	Kernels []KernelDiff `json:"kernels"`
	// Unmatched has the kernels that are in one only.
	Unmatched   []UnmatchedKernel `json:"unmatched_kernels"`
	Diagnostics []att.Diagnostic  `json:"diagnostics"`
}

// An UnmatchedKernel has no counterpart. Side is "before" or "after".
type UnmatchedKernel struct {
	Kernel string `json:"kernel"`
	Side   string `json:"side"`
}

// A Change is one figure in both traces.
type Change struct {
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	Delta  float64 `json:"delta"`
	// Relative is Delta/Before, or nil if Before is 0.
	Relative *float64 `json:"relative"`
	// Noise is the size of Delta that the spread between workgroups could explain. It
	// is nil where that is not measured, or a trace has only one workgroup.
	Noise *float64 `json:"noise"`
}

// Changed reports whether the change is larger than its noise.
func (c Change) Changed() bool {
	return c.Delta != 0 && (c.Noise == nil || math.Abs(c.Delta) > *c.Noise)
}

// A KernelDiff compares one kernel. Its Classes, Opcodes and Instructions are in
// cycles for each wave, so they sum to MeanWave, the last two but for the time
// that has no address. Each list has the largest change first.
type KernelDiff struct {
	Kernel      string `json:"kernel"`
	KernelAfter string `json:"kernel_after"`
	// Detailed says that MeanWave is of the waves traced in detail. If either trace
	// has none, it is of all waves and the lists are empty.
	Detailed bool `json:"detailed"`
	// Waves counts the whole waves behind MeanWave, which is nil without any.
	Waves    Change  `json:"waves"`
	MeanWave *Change `json:"mean_wave"`
	// Spread is the standard deviation of their lifetimes.
	Spread Change `json:"spread"`
	// DispatchCycles and DispatchWaves are the kernel's time and waves on the traced
	// engines, as means over its dispatches.
	DispatchCycles      Change  `json:"dispatch_cycles"`
	DispatchWaves       Change  `json:"dispatch_waves"`
	InstructionsPerWave Change  `json:"instructions_per_wave"`
	MatrixUtilization   *Change `json:"matrix_utilization"`

	Classes      []ClassChange       `json:"classes"`
	Loops        []LoopChange        `json:"loops"`
	Opcodes      []OpcodeChange      `json:"opcodes"`
	Instructions []InstructionChange `json:"instructions"`
}

// A ClassChange compares the time in a class.
type ClassChange struct {
	Class Class `json:"class"`
	Change
}

// A LoopChange compares a loop. A StartPC is nil on the side that lacks it.
type LoopChange struct {
	StartPCBefore *uint64 `json:"start_pc_before"`
	StartPCAfter  *uint64 `json:"start_pc_after"`
	Depth         int     `json:"depth"`
	// Change is the cycles that a wave spends in it.
	Change
	Trips           Change `json:"trips"`
	IterationCycles Change `json:"iteration_cycles"`
	// Spread is the standard deviation of the iterations' cycles.
	Spread Change `json:"spread"`
}

// An OpcodeChange compares all instructions of one mnemonic.
type OpcodeChange struct {
	Mnemonic string `json:"mnemonic"`
	Change
	// Stall and Hits are for each wave too.
	Stall Change `json:"stall"`
	Hits  Change `json:"hits"`
}

// An InstructionChange compares an instruction. A PC is nil on the side that
// lacks it. Text and Source are from the second trace if it has them.
type InstructionChange struct {
	PCBefore *uint64 `json:"pc_before"`
	PCAfter  *uint64 `json:"pc_after"`
	Text     string  `json:"text"`
	Source   string  `json:"source"`
	OpcodeChange
}

// Compare decodes two traces and compares them. Kernels are paired by name, and
// loops and instructions by their opcodes, so addresses and registers may differ.
func Compare(ctx context.Context, before, after *att.Trace) (*Diff, error) {
	var sides [2][]*side
	for i, trace := range []*att.Trace{before, after} {
		p := newProfiler(PartLoops | PartWaves)
		p.noisy = true
		results, err := ask(ctx, trace, p)
		if err != nil {
			return nil, fmt.Errorf("the %s trace: %w", []string{"first", "second"}[i], err)
		}
		for _, k := range p.kernels {
			sides[i] = append(sides[i], &side{kernelProfile: k})
		}
		for _, loop := range results.Loops.Loops {
			s := sides[i][loop.KernelID]
			s.loops = append(s.loops, loop)
		}
		for _, use := range results.Loops.Matrix {
			sides[i][use.KernelID].utilization = use.SIMDUtilization
		}
	}
	diff := &Diff{Kernels: []KernelDiff{}, Unmatched: []UnmatchedKernel{}}
	diff.Diagnostics = orEmpty(slices.Concat(before.Diagnostics(), after.Diagnostics()))
	for _, p := range pairKernels(sides[0], sides[1]) {
		switch {
		case p.after == nil:
			diff.Unmatched = append(diff.Unmatched, UnmatchedKernel{p.before.Name, "before"})
		case p.before == nil:
			diff.Unmatched = append(diff.Unmatched, UnmatchedKernel{p.after.Name, "after"})
		default:
			diff.Kernels = append(diff.Kernels, compareKernels(p.before, p.after))
		}
	}
	return diff, nil
}

// A side is a kernel in one of the two traces.
type side struct {
	*kernelProfile
	loops       []Loop
	utilization *float64
}

func change(before, after estimate) Change {
	delta, noise := after.mean-before.mean, 2*math.Sqrt(before.variance+after.variance)
	return Change{before.mean, after.mean, delta, ifKnown(before.mean != 0, ratio(delta, before.mean)), ifKnown(!math.IsNaN(noise), noise)}
}

func largestChange(a, b Change) int { return cmp.Compare(math.Abs(b.Delta), math.Abs(a.Delta)) }

func compareKernels(before, after *side) KernelDiff {
	d := KernelDiff{
		Kernel: before.Name, KernelAfter: after.Name, Detailed: before.lives.detailed.Count > 0 && after.lives.detailed.Count > 0,
		Classes: []ClassChange{}, Loops: []LoopChange{}, Opcodes: []OpcodeChange{}, Instructions: []InstructionChange{},
	}
	both := func(figure func(*side) estimate) Change { return change(figure(before), figure(after)) }
	lives := func(s *side) *stats.Sketch {
		if d.Detailed {
			return &s.lives.detailed
		}
		return &s.lives.all
	}
	d.Waves = both(func(s *side) estimate { return plain(float64(lives(s).Count)) })
	d.Spread = both(func(s *side) estimate { return plain(lives(s).StdDev()) })
	d.MeanWave = ifKnown(d.Waves.Before > 0 && d.Waves.After > 0,
		both(func(s *side) estimate {
			if d.Detailed {
				return s.noise.perWave(s.noise.lifetime)
			}
			return plain(s.lives.all.Mean())
		}))
	d.DispatchCycles = both(func(s *side) estimate { return plain(ratio(s.spans, int64(s.Dispatches))) })
	d.DispatchWaves = both(func(s *side) estimate { return plain(ratio(s.lives.started, int64(s.Dispatches))) })
	d.InstructionsPerWave = both(func(s *side) estimate { return plain(ratio(s.Instructions, s.Waves)) })
	if before.utilization != nil && after.utilization != nil {
		d.MatrixUtilization = new(both(func(s *side) estimate { return plain(*s.utilization) }))
	}
	if !d.Detailed {
		return d
	}
	for class := range numClasses {
		d.Classes = append(d.Classes, ClassChange{class, both(func(s *side) estimate { return s.noise.perWave(s.noise.classes[class]) })})
	}
	slices.SortStableFunc(d.Classes, func(a, b ClassChange) int { return largestChange(a.Change, b.Change) })
	// Against a trace without code, every instruction would seem to be new.
	if len(before.order) == 0 || len(after.order) == 0 {
		return d
	}
	loops := pairLoops(before, after)
	for _, p := range loops {
		d.Loops = append(d.Loops, compareLoops(before, after, p))
	}
	slices.SortStableFunc(d.Loops, func(a, b LoopChange) int { return largestChange(a.Change, b.Change) })
	d.addInstructions(before, after, pairSites(before, after, loops))
	return d
}

func compareLoops(before, after *side, p pair[*Loop]) LoopChange {
	a, b := cmp.Or(p.before, new(Loop)), cmp.Or(p.after, new(Loop))
	between := func(x, y float64) Change { return change(plain(x), plain(y)) }
	return LoopChange{
		StartPCBefore: ifKnown(p.before != nil, a.StartPC), StartPCAfter: ifKnown(p.after != nil, b.StartPC), Depth: max(a.Depth, b.Depth),
		Change:          between(ratio(a.Cycles, before.Waves), ratio(b.Cycles, after.Waves)),
		Trips:           between(a.Trips.Mean, b.Trips.Mean),
		IterationCycles: between(ratio(a.Cycles, a.Iterations), ratio(b.Cycles, b.Iterations)),
		Spread:          between(a.IterationCycles.StdDev, b.IterationCycles.StdDev),
	}
}

// A siteFigure is a site's cycles, stall and hits for each wave.
type siteFigure struct {
	cycles      estimate
	stall, hits float64
}

func (s *side) figure(id siteID) (f siteFigure) {
	var m moments
	if id != 0 && int(id) < len(s.noise.sites) {
		m = s.noise.sites[id]
	}
	if f.cycles = s.noise.perWave(m); id != 0 {
		f.stall, f.hits = ratio(s.sites[id].stall, s.Waves), ratio(s.sites[id].hits, s.Waves)
	}
	return f
}

func opcodeChange(mnemonic string, f [2]siteFigure) OpcodeChange {
	return OpcodeChange{
		mnemonic, change(f[0].cycles, f[1].cycles),
		change(plain(f[0].stall), plain(f[1].stall)), change(plain(f[0].hits), plain(f[1].hits)),
	}
}

func (d *KernelDiff) addInstructions(before, after *side, pairs []pair[siteID]) {
	opcodes := map[string][2]siteFigure{}
	for _, p := range pairs {
		var c InstructionChange
		var mnemonic string
		if p.before != 0 {
			at := before.describe(p.before)
			c.PCBefore, c.Text, c.Source, mnemonic = &at.PC, at.Text, at.Source, before.sites[p.before].Inst.Mnemonic()
		}
		if p.after != 0 {
			at := after.describe(p.after)
			c.PCAfter, c.Text, c.Source, mnemonic = &at.PC, at.Text, at.Source, after.sites[p.after].Inst.Mnemonic()
		}
		figures, sums := [2]siteFigure{before.figure(p.before), after.figure(p.after)}, opcodes[mnemonic]
		for i, f := range figures {
			sums[i] = siteFigure{plain(sums[i].cycles.mean + f.cycles.mean), sums[i].stall + f.stall, sums[i].hits + f.hits}
		}
		c.OpcodeChange, opcodes[mnemonic] = opcodeChange(mnemonic, figures), sums
		d.Instructions = append(d.Instructions, c)
	}
	for mnemonic, sums := range opcodes {
		d.Opcodes = append(d.Opcodes, opcodeChange(mnemonic, sums))
	}
	slices.SortFunc(d.Opcodes, func(a, b OpcodeChange) int {
		return cmp.Or(largestChange(a.Change, b.Change), cmp.Compare(a.Mnemonic, b.Mnemonic))
	})
	slices.SortStableFunc(d.Instructions, func(a, b InstructionChange) int { return largestChange(a.Change, b.Change) })
}
