package analysis

import (
	"cmp"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/flow"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// Loops describes the loops that ran, and the use of the matrix unit.
type Loops struct {
	Kernels []Kernel `json:"kernels"`
	// Loops is in order of kernel and address, each loop before those inside it.
	Loops []Loop `json:"loops"`
	// Phases covers the loops that have barriers, and the kernels that have
	// barriers but no loop.
	Phases []Phase `json:"phases"`
	// Matrix has an entry for each kernel that ran a matrix instruction.
	Matrix      []MatrixUse      `json:"matrix"`
	Diagnostics []att.Diagnostic `json:"diagnostics"`
}

// A Loop is a natural loop of the control flow that was executed. Its totals are
// over all waves, and include inner loops and called functions.
type Loop struct {
	// ID is its position in Loops, Parent that of the loop around it, and Depth 1
	// for an outermost loop.
	ID     int  `json:"loop_id" unit:"id" doc:"Row of the loops table"`
	Parent *int `json:"parent_id" unit:"id" doc:"Loop around it"`
	Depth  int  `json:"depth" unit:"count" doc:"Level of nesting, 1 for the outermost"`
	KernelRef
	CodeObject uint64 `json:"code_object" unit:"id" doc:"Code object within the process"`
	// StartPC is its lowest address, EndPC its last backward branch, and HeaderPC
	// the instruction with which every iteration begins.
	StartPC  uint64 `json:"start_pc" unit:"address" doc:"First instruction"`
	EndPC    uint64 `json:"end_pc" unit:"address" doc:"Backward branch"`
	HeaderPC uint64 `json:"header_pc" unit:"address" doc:"Instruction with which every iteration begins"`
	Source   string `json:"source" unit:"text" doc:"Source lines, innermost first; empty if unknown"`

	// Entries counts the times that a wave came into it from outside.
	Entries    int64 `json:"entries" unit:"count" doc:"Times that a wave came into the loop"`
	Iterations int64 `json:"iterations" unit:"count" doc:"Iterations, over all waves"`
	// BrokenEntries counts those by waves that lived through lost or damaged tokens.
	BrokenEntries int64 `json:"broken_entries" unit:"count" doc:"Entries by waves whose trace has a gap"`
	// Trips is the iterations of each entry, unless a gap may have taken some.
	Trips Distribution `json:"trips" unit:"count" doc:"Iterations of one entry"`
	// IterationCycles covers the entries that iterated more than once, but no iteration with a gap.
	IterationCycles Distribution `json:"iteration_cycles" unit:"cycles" doc:"Length of one iteration"`

	// Cycles is the waves' time in the loop. PrologueCycles and EpilogueCycles
	// are their time before and after it, within Parent or else the kernel.
	Cycles         int64 `json:"cycles" unit:"cycles" doc:"Wave time, summed over the waves without overlap"`
	PrologueCycles int64 `json:"prologue_cycles" unit:"cycles" doc:"Wave time before the loop"`
	EpilogueCycles int64 `json:"epilogue_cycles" unit:"cycles" doc:"Wave time after the loop"`
	Instructions   int64 `json:"instructions" unit:"count" doc:"Instructions executed"`

	MatrixInstructions int64 `json:"matrix_instructions" unit:"count" doc:"Matrix instructions executed"`
	// MatrixCycles and the utilisations are nil if an opcode's cycles are unknown.
	MatrixCycles    *int64   `json:"matrix_cycles" unit:"cycles" doc:"Time in the matrix unit, by AMD's tables"`
	SIMDUtilization *float64 `json:"simd_utilization" unit:"fraction" doc:"Matrix cycles over the SIMDs' time"`
	WaveUtilization *float64 `json:"wave_utilization" unit:"fraction" doc:"Matrix cycles over the waves' time"`

	// Body has the addresses of its instructions, in order. It may share memory with its parent's.
	Body []uint64 `json:"-"`
}

// CyclesEach returns the mean cycles of an iteration, without those that have a gap.
func (l *Loop) CyclesEach() float64 {
	if l.BrokenEntries > 0 && l.IterationCycles.Count > 0 {
		return l.IterationCycles.Mean
	}
	return ratio(l.Cycles, l.Iterations)
}

// A Phase is the code from one barrier to the next.
type Phase struct {
	KernelRef
	// Loop is nil in a kernel without loops.
	Loop       *int   `json:"loop_id" unit:"id" doc:"Loop that it is in; null in a kernel without loops"`
	CodeObject uint64 `json:"code_object" unit:"id" doc:"Code object within the process"`
	// StartPC is its first instruction and EndPC its last, which is the barrier
	// except at a kernel's end. A phase can wrap round its loop's backward branch.
	StartPC uint64 `json:"start_pc" unit:"address" doc:"First instruction"`
	EndPC   uint64 `json:"end_pc" unit:"address" doc:"Last instruction"`
	// Cycles is over all waves and iterations. BarrierCycles is the part spent at
	// barriers, and MemoryCycles that in the three memory classes.
	Cycles             int64 `json:"cycles" unit:"cycles" doc:"Wave time, summed over the waves without overlap"`
	BarrierCycles      int64 `json:"barrier_cycles" unit:"cycles" doc:"Wave time at barriers"`
	MemoryCycles       int64 `json:"memory_cycles" unit:"cycles" doc:"Wave time in the memory classes"`
	Instructions       int64 `json:"instructions" unit:"count" doc:"Instructions executed"`
	MatrixInstructions int64 `json:"matrix_instructions" unit:"count" doc:"Matrix instructions executed"`
}

// Hottest returns a kernel's few loops that have the most time outside their inner
// loops: at least one, and the others if they have a tenth of the wave time.
func (l *Loops) Hottest(kernelID int) []Loop {
	const most, leastShare = 3, 10
	var hot []Loop
	self := map[int]int64{}
	for _, loop := range l.Loops {
		if loop.KernelID != kernelID {
			continue
		}
		hot, self[loop.ID] = append(hot, loop), self[loop.ID]+loop.Cycles
		if loop.Parent != nil {
			self[*loop.Parent] -= loop.Cycles
		}
	}
	slices.SortStableFunc(hot, func(a, b Loop) int { return cmp.Compare(self[b.ID], self[a.ID]) })
	n := min(1, len(hot))
	for n < min(len(hot), most) && self[hot[n].ID] >= l.Kernels[kernelID].WaveTime/leastShare {
		n++
	}
	return hot[:n]
}

// body returns the sites of one of the kernel's loops, which must not be changed.
func (k *kernel) body(l *Loop) []wavetime.SiteID {
	siteAt := func(pc uint64) wavetime.SiteID {
		return k.profile.ByAddress[record.Address{CodeObject: l.CodeObject, PC: pc}]
	}
	from, _ := slices.BinarySearchFunc(k.order, siteAt(l.Body[0]), k.profile.CompareSites)
	if stretch := k.order[from:][:len(l.Body)]; stretch[len(stretch)-1] == siteAt(l.Body[len(l.Body)-1]) {
		return stretch
	}
	ids := make([]wavetime.SiteID, len(l.Body))
	for i, pc := range l.Body {
		ids[i] = siteAt(pc)
	}
	return ids
}

type loopsAnalyzer struct {
	totals perKernel[flow.Totals]
	// floors is filled by answer.
	floors perKernel[[]LoopFloor]
}

func newLoopsAnalyzer(Options) analyzer { return new(loopsAnalyzer) }

func (*loopsAnalyzer) needs() needs { return needsSteps }

func (a *loopsAnalyzer) begin(s *att.Stream) streamAnalyzer {
	return &streamLoops{analyzer: a, stream: s}
}

type streamLoops struct {
	flow.Tracker
	analyzer *loopsAnalyzer
	stream   *att.Stream
}

func (s *streamLoops) add(b *record.Batch) {
	if b.Last {
		s.Close(s.stream.SE)
	}
}

func (s *streamLoops) merge(kernels []streamKernel) {
	for _, k := range kernels {
		s.analyzer.totals.of(k.whole).Merge(s.Kernels.At(k.id), k.sites)
	}
}

func (a *loopsAnalyzer) answer(r *Results, o *outcome) {
	result := &Loops{Kernels: o.list, Loops: []Loop{}, Phases: []Phase{}, Matrix: []MatrixUse{}, Diagnostics: o.diagnostics}
	for _, k := range o.kernels {
		totals := a.totals.of(k)
		g := &kernelFlow{Graph: totals.Graph(&k.profile.Profile, k.order), kernel: k, floors: a.floors.of(k)}
		outermost, count := g.Shapes()
		result.Loops, *g.floors = slices.Grow(result.Loops, count), slices.Grow(*g.floors, count)
		for _, s := range outermost {
			g.addLoop(result, s, nil, 1)
		}
		if len(outermost) == 0 && slices.ContainsFunc(k.order, g.isBarrier) {
			result.Phases = append(result.Phases, g.phases(k.order, nil)...)
		}
		if use := k.matrixUse(&totals.Matrix); use.MatrixInstructions > 0 {
			result.Matrix = append(result.Matrix, use)
		}
	}
	r.Loops = result
}

type kernelFlow struct {
	*flow.Graph
	kernel  *kernel
	floors  *[]LoopFloor
	scratch []uint64
}

// bodyOf returns the addresses of a loop's sites in one code object. If they are a stretch
// of its parent's body they share that, so that deep nests take no more room.
func (g *kernelFlow) bodyOf(s *flow.Shape, object uint64, parent []uint64) []uint64 {
	body := g.scratch[:0]
	for _, id := range s.Sites {
		if at := &g.Sites[id].Address; at.CodeObject == object {
			body = append(body, at.PC)
		}
	}
	g.scratch = body
	from, _ := slices.BinarySearch(parent, body[0])
	if to := from + len(body); to <= len(parent) && slices.Equal(parent[from:to], body) {
		return parent[from:to:to]
	}
	return slices.Clone(body)
}

func (g *kernelFlow) addLoop(result *Loops, s *flow.Shape, parent *int, depth int) {
	header, t := &g.Sites[s.Header], s.Totals
	loop := Loop{
		ID: len(result.Loops), Parent: parent, Depth: depth, KernelRef: g.kernel.ref(),
		CodeObject: header.Address.CodeObject, HeaderPC: header.Address.PC,
		Iterations: header.Hits, Entries: header.Hits - t.Repeats, IterationCycles: distributionOf(&t.Iterations),
	}
	loop.BrokenEntries = g.BrokenEntries(s)
	t.Trips.AddMany(1, loop.Entries-loop.BrokenEntries-t.Trips.Count)
	loop.Trips = distributionOf(&t.Trips)
	loop.PrologueCycles, loop.EpilogueCycles = s.Before, s.After
	var around []uint64
	if parent != nil {
		around = result.Loops[*parent].Body
	}
	loop.Body = g.bodyOf(s, loop.CodeObject, around)

	var total flow.Effort
	for _, id := range s.Sites {
		total.Add(g.EffortAt(id), 1)
	}
	loop.Cycles, loop.Instructions, loop.MatrixInstructions = total.Cycles, total.Instructions, total.Matrix
	if total.Unsure == 0 {
		loop.MatrixCycles = &total.MatrixCycles
	}
	// Matrix work that ran only in entries of one trip has no time to go with it.
	if total.Unsure == 0 && (t.Work > 0 || total.Matrix == 0) {
		loop.SIMDUtilization, loop.WaveUtilization = new(ratio(t.Work, t.SIMDCycles)), new(ratio(t.Work, t.WaveCycles))
	}
	branch := g.BackwardBranch(s)
	end := g.kernel.describe(branch)
	loop.StartPC, loop.EndPC, loop.Source = loop.Body[0], end.PC, cmp.Or(end.Source, g.kernel.describe(s.Header).Source)
	if target, ok := g.Sites[branch].Inst.BranchTarget(end.PC); ok {
		loop.StartPC = min(loop.StartPC, target)
	}
	result.Loops, *g.floors = append(result.Loops, loop), append(*g.floors, g.floorOf(s, &loop))

	if slices.ContainsFunc(s.Sites, g.isBarrier) {
		at := slices.Index(s.Sites, s.Header)
		result.Phases = append(result.Phases, g.phases(slices.Concat(s.Sites[at:], s.Sites[:at]), &loop.ID)...)
	}
	for _, child := range s.Children {
		g.addLoop(result, child, &loop.ID, depth+1)
	}
}

func (g *kernelFlow) isBarrier(id wavetime.SiteID) bool {
	return g.Sites[id].Inst.Traits.Has(isa.Barrier)
}

// phases cuts some code that has barriers after each. In a loop, what follows the last
// barrier leads to the first.
func (g *kernelFlow) phases(sites []wavetime.SiteID, loop *int) (phases []Phase) {
	if loop != nil {
		cut := len(sites)
		for !g.isBarrier(sites[cut-1]) {
			cut--
		}
		sites = slices.Concat(sites[cut:], sites[:cut])
	}
	for i, id := range sites {
		s := &g.Sites[id]
		if i == 0 || g.isBarrier(sites[i-1]) {
			phases = append(phases, Phase{KernelRef: g.kernel.ref(), Loop: loop, CodeObject: s.Address.CodeObject, StartPC: s.Address.PC})
		}
		p, e, classes := &phases[len(phases)-1], g.EffortAt(id), s.OwnByClass()
		if loop == nil { // the functions called are among the sites
			e.Add(g.Called(id), -1)
		}
		p.EndPC = s.Address.PC
		p.Cycles += e.Cycles
		p.Instructions += e.Instructions
		p.MatrixInstructions += e.Matrix
		p.BarrierCycles += classes[wavetime.Barrier]
		p.MemoryCycles += classes[wavetime.VectorMemory] + classes[wavetime.LDS] + classes[wavetime.ScalarMemory]
	}
	return phases
}
