package analysis

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/noise"
	"github.com/attkit/attkit/analysis/internal/stats"
	"github.com/attkit/attkit/internal/wavetime"
)

// A Diff compares two traces.
type Diff struct {
	// Kernels has the kernels that are in both, in the order of the first trace.
	Kernels []KernelDiff `json:"kernels"`
	// Unmatched has the kernels that are in one only.
	Unmatched   []UnmatchedKernel `json:"unmatched_kernels"`
	Diagnostics []att.Diagnostic  `json:"diagnostics"`
	// Verdict is the worst of the kernels': slower, then unknown, which a kernel without
	// a counterpart is too, then faster.
	Verdict Verdict `json:"verdict"`
}

// An UnmatchedKernel has no counterpart. Side is "before" or "after".
type UnmatchedKernel struct {
	Kernel string `json:"kernel" unit:"text" doc:"Name of the kernel"`
	Side   string `json:"side" unit:"name" doc:"The trace that has it"`
}

// A Change is one figure in both traces.
type Change struct {
	Before float64 `json:"before" doc:"in the first trace"`
	After  float64 `json:"after" doc:"in the second trace"`
	Delta  float64 `json:"delta" doc:"after less before"`
	// Relative is Delta/Before, or nil if Before is 0.
	Relative *float64 `json:"relative" unit:"fraction" doc:"delta over before"`
	// Noise is the size of Delta that the spread between workgroups could explain. It
	// is nil where that is not measured, or a trace has only one workgroup.
	Noise *float64 `json:"noise" doc:"the delta that the spread between workgroups could explain"`
}

// Changed reports whether the change is larger than its noise.
func (c Change) Changed() bool {
	return c.Delta != 0 && (c.Noise == nil || math.Abs(c.Delta) > *c.Noise)
}

// A KernelDiff compares one kernel. Its Classes, Opcodes and Instructions are in
// cycles per wave, so they sum to MeanWave, the last two but for the time
// that has no address. Each list has the largest change first.
type KernelDiff struct {
	Kernel      string `json:"kernel" unit:"text" doc:"Name of the kernel"`
	KernelAfter string `json:"kernel_after" unit:"text" doc:"Name of the kernel in the second trace"`
	// Detailed says that MeanWave is of the instruction-traced waves. If either trace
	// has none, it is of all waves and the lists are empty.
	Detailed bool `json:"detailed" unit:"boolean" doc:"Whether the waves compared are the instruction-traced ones"`
	// Waves counts the whole waves behind MeanWave, which is nil without any.
	Waves    Change  `json:"waves" unit:"count" doc:"Whole waves behind the mean"`
	MeanWave *Change `json:"mean_wave" unit:"cycles" doc:"Mean lifetime"`
	// Spread is the standard deviation of their lifetimes.
	Spread Change `json:"spread" unit:"cycles" doc:"Standard deviation of the lifetimes"`
	// DispatchCycles and DispatchWaves are the kernel's time and waves on the traced
	// engines, as means over its dispatches.
	DispatchCycles      Change  `json:"dispatch_cycles" unit:"cycles" doc:"Time of one dispatch"`
	DispatchWaves       Change  `json:"dispatch_waves" unit:"count" doc:"Waves of one dispatch on the traced engines"`
	InstructionsPerWave Change  `json:"instructions_per_wave" unit:"count" doc:"Instructions that a wave executes"`
	MatrixUtilization   *Change `json:"matrix_utilization" unit:"fraction" doc:"Matrix cycles over the SIMDs' time"`

	Classes      []ClassChange       `json:"classes"`
	Loops        []LoopChange        `json:"loops"`
	Opcodes      []OpcodeChange      `json:"opcodes"`
	Instructions []InstructionChange `json:"instructions"`

	// Verdict follows DispatchCycles. Reason says it in words, or why it is unknown.
	Verdict Verdict `json:"verdict" unit:"name" doc:"faster, slower, same or unknown"`
	Reason  string  `json:"reason" unit:"text" doc:"The verdict in words, or why it is unknown"`
	// TimeUS and ClockGHz are nil unless both traces have a clock.
	TimeUS   *Change `json:"time_us" unit:"microseconds" doc:"Time of one dispatch"`
	ClockGHz *Change `json:"clock_ghz" unit:"gigahertz" doc:"Mean shader clock"`
	// Warnings has what to keep in mind when reading the verdict.
	Warnings []Warning `json:"warnings"`
	// Findings has those of either trace, paired by kind.
	Findings []FindingChange `json:"findings"`
	// KernelID and KernelIDAfter are its [Kernel.ID] in each trace, since names can repeat.
	KernelID      int `json:"kernel_id_before" unit:"id" doc:"Row of the first trace's kernels table"`
	KernelIDAfter int `json:"kernel_id_after" unit:"id" doc:"Row of the second trace's kernels table"`
}

// Slower reports whether the kernel's mean wave duration rose by more than a share.
// That need not follow the kernel's time: see [Diff.Gate].
func (k *KernelDiff) Slower(share float64) bool {
	return k.MeanWave != nil && k.MeanWave.Delta > share*k.MeanWave.Before
}

// WaveMisleads reports whether the mean wave does not follow the dispatch's time, as
// when the grid or the occupancy changes.
func (k *KernelDiff) WaveMisleads() bool {
	return math.Abs(k.DispatchWaves.Delta) > k.DispatchWaves.Before/10 ||
		k.MeanWave != nil && k.DispatchCycles.Delta*k.MeanWave.Delta < 0 && k.MeanWave.Changed()
}

// A ClassChange compares the time in a class.
type ClassChange struct {
	Class  Class `json:"class" unit:"name" doc:"Way in which waves spend time"`
	Change `unit:"cycles" doc:"Time per wave"`
}

// A LoopChange compares a loop. A StartPC is nil on the side that lacks it.
type LoopChange struct {
	StartPCBefore *uint64 `json:"start_pc_before" unit:"address" doc:"First instruction in the first trace"`
	StartPCAfter  *uint64 `json:"start_pc_after" unit:"address" doc:"First instruction in the second trace"`
	Depth         int     `json:"depth" unit:"count" doc:"Level of nesting, 1 for the outermost"`
	// Change is the cycles that a wave spends in it.
	Change          `unit:"cycles" doc:"Time per wave"`
	Trips           Change `json:"trips" unit:"count" doc:"Mean iterations of one entry"`
	IterationCycles Change `json:"iteration_cycles" unit:"cycles" doc:"Mean length of one iteration"`
	// Spread is the standard deviation of the iterations' cycles.
	Spread Change `json:"spread" unit:"cycles" doc:"Standard deviation of the iterations"`
}

// An OpcodeChange compares all instructions of one mnemonic.
type OpcodeChange struct {
	Mnemonic string `json:"mnemonic" unit:"name" doc:"Opcode"`
	Change   `unit:"cycles" doc:"Time per wave"`
	// Stall and Hits are per wave too.
	Stall Change `json:"stall" unit:"cycles" doc:"Stall per wave"`
	Hits  Change `json:"hits" unit:"count" doc:"Executions per wave"`
}

// An InstructionChange compares an instruction. A PC is nil on the side that
// lacks it. Text and Source are from the second trace if it has them.
type InstructionChange struct {
	PCBefore *uint64 `json:"pc_before" unit:"address" doc:"Address in the first trace"`
	PCAfter  *uint64 `json:"pc_after" unit:"address" doc:"Address in the second trace"`
	Text     string  `json:"text" unit:"text" doc:"Instruction in LLVM's syntax"`
	Source   string  `json:"source" unit:"text" doc:"Source lines, innermost first; empty if unknown"`
	OpcodeChange
}

// Compare decodes two traces and compares them. Kernels are paired by name, and
// loops and instructions by their opcodes, so addresses and registers may differ.
func Compare(ctx context.Context, before, after *att.Trace) (*Diff, error) {
	return DiffOptions{}.Compare(ctx, before, after)
}

// DiffOptions adjust a comparison.
type DiffOptions struct {
	// Renamed pairs the one kernel of each trace that has no namesake in the other,
	// however unlike their code is.
	Renamed bool
}

// Compare is [Compare] with options.
func (options DiffOptions) Compare(ctx context.Context, before, after *att.Trace) (*Diff, error) {
	var sides [2][]*side
	for i, trace := range []*att.Trace{before, after} {
		waves, chance := &wavesAnalyzer{totalsOnly: true}, new(noiseAnalyzer)
		results, o, err := run(ctx, trace, new(loopsAnalyzer), waves, chance, newExplainer(Options{traceBytes: bytesOf(trace)}))
		if err != nil {
			return nil, fmt.Errorf("the %s trace: %w", []string{"first", "second"}[i], err)
		}
		for _, k := range o.kernels {
			sides[i] = append(sides[i], &side{kernel: k, lives: waves.totals.of(k), noise: chance.totals.of(k), diagnostics: o.diagnostics, explained: &o.explained[k.ID]})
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
	for _, p := range pairKernels(sides[0], sides[1], options.Renamed) {
		switch {
		case p.after == nil:
			diff.Unmatched = append(diff.Unmatched, UnmatchedKernel{p.before.Name, "before"})
		case p.before == nil:
			diff.Unmatched = append(diff.Unmatched, UnmatchedKernel{p.after.Name, "after"})
		default:
			diff.Kernels = append(diff.Kernels, compareKernels(p.before, p.after))
		}
	}
	diff.Verdict = diff.overall()
	return diff, nil
}

// A side is a kernel in one of the two traces.
type side struct {
	*kernel
	lives       *lifeTotals
	noise       *noise.Totals
	loops       []Loop
	utilization *float64
	// diagnostics are those of its whole trace.
	diagnostics []att.Diagnostic
	explained   *KernelExplanation
}

func change(before, after noise.Estimate) Change {
	delta, spread := after.Mean-before.Mean, 2*math.Sqrt(before.Variance+after.Variance)
	return Change{before.Mean, after.Mean, delta, ifKnown(before.Mean != 0, ratio(delta, before.Mean)), ifKnown(!math.IsNaN(spread), spread)}
}

func largestChange(a, b Change) int { return cmp.Compare(math.Abs(b.Delta), math.Abs(a.Delta)) }

func compareKernels(before, after *side) KernelDiff {
	d := KernelDiff{
		Kernel: before.Name, KernelAfter: after.Name, Detailed: before.lives.detailed.Count > 0 && after.lives.detailed.Count > 0,
		KernelID: before.ID, KernelIDAfter: after.ID,
		Classes: []ClassChange{}, Loops: []LoopChange{}, Opcodes: []OpcodeChange{}, Instructions: []InstructionChange{},
	}
	both := func(figure func(*side) noise.Estimate) Change { return change(figure(before), figure(after)) }
	lives := func(s *side) *stats.Sketch {
		if d.Detailed {
			return &s.lives.detailed
		}
		return &s.lives.all
	}
	d.Waves = both(func(s *side) noise.Estimate { return noise.Plain(float64(lives(s).Count)) })
	d.Spread = both(func(s *side) noise.Estimate { return noise.Plain(lives(s).StdDev()) })
	d.MeanWave = ifKnown(d.Waves.Before > 0 && d.Waves.After > 0,
		both(func(s *side) noise.Estimate {
			if d.Detailed {
				return s.noise.Lifetime()
			}
			return noise.Plain(s.lives.all.Mean())
		}))
	d.DispatchCycles = dispatchChange(before, after)
	d.DispatchWaves = both(func(s *side) noise.Estimate { return noise.Plain(ratio(s.started, int64(s.Dispatches))) })
	d.InstructionsPerWave = both(func(s *side) noise.Estimate { return noise.Plain(ratio(s.Instructions, s.ActiveWaves())) })
	if before.utilization != nil && after.utilization != nil {
		d.MatrixUtilization = new(both(func(s *side) noise.Estimate { return noise.Plain(*s.utilization) }))
	}
	d.judge(before, after)
	d.Findings = compareFindings(before.explained, after.explained)
	if !d.Detailed {
		return d
	}
	for class := range wavetime.NumClasses {
		d.Classes = append(d.Classes, ClassChange{Class(class), both(func(s *side) noise.Estimate { return s.noise.Class(class) })})
	}
	slices.SortStableFunc(d.Classes, func(a, b ClassChange) int { return largestChange(a.Change, b.Change) })
	// Against a trace without code, every instruction would seem to be new.
	if len(before.order) == 0 || len(after.order) == 0 {
		return d
	}
	code := pairCode(before, after)
	d.Warnings = append(d.Warnings, code.warnings()...)
	for _, p := range code.loops {
		d.Loops = append(d.Loops, compareLoops(before, after, p))
	}
	slices.SortStableFunc(d.Loops, func(a, b LoopChange) int { return largestChange(a.Change, b.Change) })
	d.addInstructions(before, after, code.sites)
	return d
}

func compareLoops(before, after *side, p pair[*Loop]) LoopChange {
	a, b := cmp.Or(p.before, new(Loop)), cmp.Or(p.after, new(Loop))
	between := func(x, y float64) Change { return change(noise.Plain(x), noise.Plain(y)) }
	return LoopChange{
		StartPCBefore: ifKnown(p.before != nil, a.StartPC), StartPCAfter: ifKnown(p.after != nil, b.StartPC), Depth: max(a.Depth, b.Depth),
		Change:          between(ratio(a.Cycles, before.ActiveWaves()), ratio(b.Cycles, after.ActiveWaves())),
		Trips:           between(a.Trips.Mean, b.Trips.Mean),
		IterationCycles: between(a.CyclesEach(), b.CyclesEach()),
		Spread:          between(a.IterationCycles.StdDev, b.IterationCycles.StdDev),
	}
}

// A siteFigure is a site's cycles, stall and hits per wave.
type siteFigure struct {
	cycles      noise.Estimate
	stall, hits float64
}

// figure returns zeros for site 0, which stands for an instruction that the trace lacks.
func (s *side) figure(id wavetime.SiteID) siteFigure {
	f := siteFigure{cycles: s.noise.Site(id)}
	if id != 0 {
		f.stall, f.hits = ratio(s.profile.Sites[id].Stall, s.ActiveWaves()), ratio(s.profile.Sites[id].Hits, s.ActiveWaves())
	}
	return f
}

func opcodeChange(mnemonic string, f [2]siteFigure) OpcodeChange {
	return OpcodeChange{
		mnemonic, change(f[0].cycles, f[1].cycles),
		change(noise.Plain(f[0].stall), noise.Plain(f[1].stall)), change(noise.Plain(f[0].hits), noise.Plain(f[1].hits)),
	}
}

func (d *KernelDiff) addInstructions(before, after *side, pairs []pair[wavetime.SiteID]) {
	opcodes := map[string][2]siteFigure{}
	d.Instructions = slices.Grow(d.Instructions, len(pairs))
	for _, p := range pairs {
		var c InstructionChange
		var mnemonic string
		if p.before != 0 {
			at := before.describe(p.before)
			c.PCBefore, c.Text, c.Source, mnemonic = &at.PC, at.Text, at.Source, before.profile.Sites[p.before].Inst.Mnemonic()
		}
		if p.after != 0 {
			at := after.describe(p.after)
			c.PCAfter, c.Text, c.Source, mnemonic = &at.PC, at.Text, at.Source, after.profile.Sites[p.after].Inst.Mnemonic()
		}
		figures, sums := [2]siteFigure{before.figure(p.before), after.figure(p.after)}, opcodes[mnemonic]
		for i, f := range figures {
			sums[i] = siteFigure{noise.Plain(sums[i].cycles.Mean + f.cycles.Mean), sums[i].stall + f.stall, sums[i].hits + f.hits}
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
