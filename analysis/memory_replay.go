package analysis

import (
	"cmp"
	"math"
	"slices"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/analysis/internal/access"
	"github.com/attkit/attkit/analysis/internal/replay"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

type memoryAnalyzer struct {
	workgroup [3]uint32
	kernels   perKernel[chosenWaves]
}

// chosenWaves has the sample of one kernel, and the dispatch of each wave.
type chosenWaves struct {
	access.Coverage
	waves      []access.Wave
	dispatches []*att.Dispatch
}

func newMemoryAnalyzer(options Options) analyzer {
	return &memoryAnalyzer{workgroup: options.Workgroup}
}

func (*memoryAnalyzer) needs() needs { return needsWorkgroups }

func (a *memoryAnalyzer) begin(s *att.Stream) streamAnalyzer {
	return &streamMemory{analyzer: a, dispatch: s.Dispatch}
}

type streamMemory struct {
	access.Sampler
	analyzer *memoryAnalyzer
	dispatch *att.Dispatch
}

func (s *streamMemory) add(b *record.Batch) { s.Add(b) }

func (s *streamMemory) merge(kernels []streamKernel) {
	for _, k := range kernels {
		sample := s.analyzer.kernels.of(k.whole)
		for _, w := range s.Chosen(k.id) {
			if w.CodeObject == k.whole.CodeObject && sample.Take(&w) {
				sample.waves, sample.dispatches = append(sample.waves, w), append(sample.dispatches, s.dispatch)
			}
		}
	}
}

func (a *memoryAnalyzer) answer(r *Results, o *outcome) {
	m := &Memory{Kernels: o.list, LDS: []LDSAccess{}, Global: []GlobalAccess{}, Remedies: []Remedy{}, Samples: []Sample{}, Diagnostics: o.diagnostics}
	var checks access.Checks
	for _, k := range o.kernels {
		own := a.replay(k)
		own.list(m)
		checks.Add(own.Checks)
		own.sample.ReplayChecks = checksOf(own.Checks)
		m.Samples = append(m.Samples, own.sample)
	}
	m.Checks, r.Memory = checksOf(checks), m
}

func checksOf(c access.Checks) ReplayChecks {
	return ReplayChecks{c.Waves, c.Moved, c.Rejected, c.Branches, c.WrongBranches, c.Addresses, c.AddressesOutside}
}

// A kernelCode is where a kernel's instructions are, and how to read them.
type kernelCode struct {
	object *addresstable.Object
	addresstable.Kernel
	chip *gpu.Chip
}

// code returns false if the kernel's code is missing. launch may be nil.
func (k *kernel) code(launch *record.Dispatch) (c kernelCode, ok bool) {
	if c.object = k.Dispatch.Object(k.CodeObject); c.object == nil {
		return c, false
	}
	if c.Kernel, ok = c.object.Kernel(k.PC); !ok {
		c.Function, _ = c.object.Function(k.PC) // without one it is not known where the code ends
		c.Entry = k.PC
	}
	c.chip = gpu.OfTarget(c.object.Target())
	switch {
	case !c.chip.HasWGP:
		c.WaveSize = 64
	case launch != nil && launch.WaveSize != 0:
		c.WaveSize = launch.WaveSize
	case c.WaveSize == 0:
		c.WaveSize = replay.GuessWaveSize(c.object, c.object.Target(), c.Entry)
	}
	return c, true
}

// A kernelReplay is the replay of one kernel. Its Program is nil if there can be none.
type kernelReplay struct {
	access.Replayer
	kernel *kernel
	code   kernelCode
	chosen *chosenWaves
	sample Sample
}

func (a *memoryAnalyzer) replay(k *kernel) *kernelReplay {
	chosen := a.kernels.of(k)
	r := &kernelReplay{kernel: k, chosen: chosen, sample: Sample{KernelRef: k.ref(), Workgroup: "unknown"}}
	var launch *record.Dispatch
	if len(chosen.waves) > 0 {
		launch = chosen.waves[0].Launch
	}
	var ok bool
	if r.code, ok = k.code(launch); !ok {
		return r
	}
	program, ok := replay.NewProgram(r.code.object, r.code.object.Target(), r.code.WaveSize)
	if !ok {
		return r
	}
	r.Program, r.Entry, r.WaveSize = program, r.code.Entry, r.code.WaveSize
	r.Facts, _ = gpu.MemoryOf(r.code.object.Target())
	var setup access.Setup
	for i := range chosen.waves {
		w := &chosen.waves[i]
		if i == 0 || w.Launch != chosen.waves[i-1].Launch || chosen.dispatches[i] != chosen.dispatches[i-1] {
			setup = r.setUp(chosen.dispatches[i], w, a.workgroup)
		}
		r.Add(w, &setup)
	}
	return r
}

// profiled returns what the profiler wrote down of a kernel's launch, if only one can be meant.
func (c *kernelCode) profiled(d *att.Dispatch) (found att.Launch) {
	launches := slices.DeleteFunc(slices.Clone(d.Launches), func(l att.Launch) bool {
		return l.Symbol == "" || strings.TrimSuffix(l.Symbol, ".kd") != c.Symbol
	})
	if len(launches) == 1 {
		found = launches[0]
	}
	return found
}

// setUp gathers what is known of a launch, and notes it in the sample.
func (r *kernelReplay) setUp(d *att.Dispatch, w *access.Wave, given [3]uint32) (s access.Setup) {
	profiled, traced := r.code.profiled(d), w.Launch
	if traced == nil || wavetime.Threads(traced) == 0 {
		traced = &record.Dispatch{WorkgroupSize: profiled.Workgroup, LDSBytes: -1}
	}
	s.Workgroup, s.Grid, s.Rsrc2 = traced.WorkgroupSize, profiled.Grid, cmp.Or(traced.Rsrc2, r.code.Rsrc2)
	if s.ThreadIDs = int(s.Rsrc2>>11&3) + 1; s.Rsrc2 == 0 && r.Program.UsesIDsBeyondX(r.Entry) {
		s.ThreadIDs = 3
	}
	switch {
	case wavetime.Threads(traced) > 0:
		r.sample.Workgroup = "trace"
	case wavetime.Threads(&record.Dispatch{WorkgroupSize: given}) > 0:
		r.sample.Workgroup, s.Workgroup = "given", given
	case s.ThreadIDs == 1 || !r.needsShape(d):
		r.sample.Workgroup, s.Workgroup, s.Grid = "assumed", longestRow, [3]uint32{}
	default:
		r.sample.Workgroup, s.Workgroup = "unknown", [3]uint32{}
	}
	s.Waves = max(1, access.WavesOf(&record.Dispatch{WorkgroupSize: s.Workgroup, WaveSize: r.WaveSize}))

	if registers, ok := r.code.object.ArgumentRegisters(r.Entry); ok && profiled.Arguments != "" {
		s.Arguments, s.Registers, r.sample.Arguments = profiled.Arguments, registers, true
	}
	if s.LDSBytes = r.mostLDS(); traced.LDSBytes >= 0 {
		s.LDSBytes, r.sample.LDSBytes = traced.LDSBytes, &traced.LDSBytes
	}
	return s
}

// longestRow stands for a workgroup of one dimension and any size.
var longestRow = [3]uint32{1024, 1, 1}

// needsShape reports whether the waves of a dispatch depend on their threads' y or z.
func (r *kernelReplay) needsShape(d *att.Dispatch) bool {
	// Waves at other positions run the same code, so the longest path stands for all.
	var longest *access.Wave
	for i := range r.chosen.waves {
		if w := &r.chosen.waves[i]; r.chosen.dispatches[i] == d && (longest == nil || w.Length > longest.Length) {
			longest = w
		}
	}
	return r.Program.NeedsIDsBeyondX(&longest.Route, r.Entry, replay.Launch{Workgroup: longestRow}, longest.Position)
}

// mostLDS returns the most that a workgroup can have on the chips that the kernel may have run on.
func (r *kernelReplay) mostLDS() (bytes int) {
	if r.code.chip.HasWGP {
		return r.code.chip.LDSBytes / 2
	}
	for _, target := range gpu.TargetsOf(r.code.chip.Generation) {
		if target == r.code.chip.Target || !r.chipIsCertain() {
			bytes = max(bytes, gpu.OfTarget(target).LDSBytes)
		}
	}
	return bytes
}

// chipIsCertain is false for a listing that several chips could have run.
func (r *kernelReplay) chipIsCertain() bool { return r.kernel.Dispatch.GPU().Chip != "" }

// list adds the kernel's instructions and remedies.
func (r *kernelReplay) list(m *Memory) {
	k, first, allReplayed := r.kernel, len(m.LDS), true
	for _, id := range k.order {
		s := &k.profile.Sites[id]
		class := s.Inst.Class
		if class != isa.ClassLDS && class != isa.ClassVMEM && class != isa.ClassFLAT || s.Inst.Traits.Has(isa.Scratch) {
			continue
		}
		var site *replay.Site
		if r.Program != nil && s.Address.CodeObject == k.CodeObject {
			site = r.Program.SiteAt(s.Address.PC)
		}
		switch {
		case class == isa.ClassLDS:
			a := r.ldsAccess(site, s.Hits)
			a.KernelRef, a.Site = k.ref(), k.describe(id)
			m.LDS, allReplayed = append(m.LDS, a), allReplayed && a.Replayed > 0
		case s.Inst.Traits.Has(isa.Load | isa.Store | isa.Atomic):
			a := r.globalAccess(site, s.Hits)
			a.KernelRef, a.Site = k.ref(), k.describe(id)
			m.Global = append(m.Global, a)
		}
	}
	if allReplayed && r.Program != nil && r.Rejected == 0 {
		m.Remedies = append(m.Remedies, r.remedies(m.LDS[first:])...)
	}
}

func executionsOf(t *access.Totals, hits int64) Executions {
	share := ratio(t.Known, t.Replayed)
	return Executions{hits, t.Replayed, share, int64(math.Ceil(share * float64(hits))), t.Doubtful}
}

func kindOf(site *replay.Site) string {
	switch {
	case site.Space == replay.Shuffle:
		return "shuffle"
	case site.Atomic:
		return "atomic"
	case site.Write:
		return "write"
	}
	return "read"
}

func (r *kernelReplay) ldsAccess(site *replay.Site, hits int64) LDSAccess {
	a := LDSAccess{Kind: "unknown", Executions: Executions{Hits: hits}, Rule: RuleAssumed, Example: []LaneAccess{}}
	if site == nil {
		return a
	}
	t, form := r.Totals(site), r.Form(site)
	a.Kind, a.Bytes, a.Executions = kindOf(site), site.Bytes*len(site.Offsets), executionsOf(&t, hits)
	a.IdealPasses, a.Banks = form.Ideal()*len(site.Offsets), form.Banks
	if form.Measured && r.chipIsCertain() {
		a.Rule = RuleMeasured
	}
	if t.Known == 0 {
		return a
	}
	a.Passes = new(ratio(t.Cost, t.Known))
	a.Cycles, a.IdealCycles = int64(math.Round(*a.Passes*float64(a.Known))), int64(a.IdealPasses)*a.Known
	if t.Cost > t.Ideal {
		for lane := range replay.Each(t.Worst.WorstGroup()) {
			a.Example = append(a.Example, LaneAccess{lane, t.Worst.Addresses[lane], form.Bank(t.Worst.Addresses[lane])})
		}
	}
	return a
}

func (r *kernelReplay) globalAccess(site *replay.Site, hits int64) GlobalAccess {
	a := GlobalAccess{Kind: "unknown", Executions: Executions{Hits: hits}, LineBytes: r.Facts.CacheLine}
	if site == nil {
		return a
	}
	t := r.Totals(site)
	a.Kind, a.Bytes, a.Executions, a.AlignmentAssumed = kindOf(site), site.Bytes, executionsOf(&t, hits), t.Relative
	a.ActiveLanes = ifKnown(t.Replayed > 0, ratio(t.Lanes, t.Replayed))
	a.Lines, a.IdealLines = ifKnown(t.Known > 0, ratio(t.Cost, t.Known)), ifKnown(t.Known > 0, ratio(t.Ideal, t.Known))
	if t.Worst != nil {
		strides := access.Strides(t.Worst)
		if len(strides) > 0 {
			a.Stride = &strides[0]
		}
		if len(strides) > 1 {
			a.OtherStride = &strides[1]
		}
	}
	return a
}

// remedies also notes each in the instructions that it helps.
func (r *kernelReplay) remedies(instructions []LDSAccess) (remedies []Remedy) {
	byPC := map[uint64]*LDSAccess{}
	for i := range instructions {
		byPC[instructions[i].PC] = &instructions[i]
	}
	for _, b := range r.Remedies(r.mostLDS(), *cmp.Or(r.sample.LDSBytes, new(0))) {
		remedy := Remedy{
			KernelRef: r.kernel.ref(), Start: b.Start, End: b.End, SwizzleShift: b.Swizzle.Shift, SwizzleMask: b.Swizzle.Mask,
			PadBytes: b.Padding.Bytes, PadEvery: b.Padding.Row, DirectLoads: b.Filled, Rule: RuleMeasured,
		}
		if remedy.Text = remedy.inWords(); remedy.PadBytes != 0 {
			remedy.ExtraBytes = b.Growth(b.Padding)
		}
		for _, user := range b.Users {
			if a := byPC[r.Program.Sites[user].PC]; a != nil {
				if len(a.Example) > 0 {
					a.Remedy = remedy.Text
				}
				if a.Rule != RuleMeasured {
					remedy.Rule = RuleAssumed
				}
			}
		}
		// Parts of one buffer look like several if no instruction spans them.
		if n := len(remedies) - 1; n >= 0 && remedies[n].continuesIn(&remedy) {
			remedies[n].End, remedies[n].ExtraBytes = b.End, remedies[n].ExtraBytes+remedy.ExtraBytes
		} else {
			remedies = append(remedies, remedy)
		}
	}
	return remedies
}
