package analysis

import (
	"cmp"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/occupancy"
	"github.com/attkit/attkit/record"
)

// Occupancy says how full the GPU was, and what kept it from being fuller. It
// covers every compute unit of the traced engines.
type Occupancy struct {
	// Kernels has an entry for each kernel in each dispatch.
	Kernels []KernelOccupancy `json:"kernels"`
	// Engines has an entry for each stream.
	Engines     []EngineOccupancy `json:"engines"`
	Diagnostics []att.Diagnostic  `json:"diagnostics"`
}

// KernelOccupancy is the occupancy of one kernel in one dispatch.
type KernelOccupancy struct {
	DispatchRef
	Kernel     string     `json:"kernel" unit:"text" doc:"Name of the kernel"`
	CodeObject uint64     `json:"code_object" unit:"id" doc:"Code object within the process"`
	PC         uint64     `json:"pc" unit:"address" doc:"ELF virtual address in the code object"`
	GPU        string     `json:"gpu" unit:"name" doc:"Chip, or else generation"`
	Resources  *Resources `json:"resources" doc:"Allocated"`
	// Limit is nil if the GPU or the kernel's resources are unknown. For a viewer directory
	// without the launch it is an upper bound.
	Limit *occupancy.Limit `json:"limit" unit:"waves" doc:"Most waves that a SIMD can hold"`

	Waves        int64 `json:"waves" unit:"count" doc:"Waves"`
	WaveCycles   int64 `json:"wave_cycles" unit:"cycles" doc:"Sum of the waves' lifetimes"`
	Engines      int   `json:"engines" unit:"count" doc:"Shader engines that ran it"`
	ComputeUnits int   `json:"compute_units" unit:"count" doc:"Compute units that ran it"`
	// Cycles is the longest time, on any engine, from first start to last end.
	Cycles           int64   `json:"cycles" unit:"cycles" doc:"Longest time on any engine from first start to last end"`
	MeanWavesPerSIMD float64 `json:"mean_waves_per_simd" unit:"waves" doc:"Mean over the units that ran it"`
	PeakWavesPerSIMD int     `json:"peak_waves_per_simd" unit:"waves" doc:"Most that one SIMD held"`
	// RampShare and TailShare are the engines' ramps and tails over their time.
	RampShare float64 `json:"ramp_share" unit:"fraction" doc:"Ramps over the engines' time"`
	TailShare float64 `json:"tail_share" unit:"fraction" doc:"Tails over the engines' time"`
	// Imbalance is the share of Cycles by which the mean engine finished sooner.
	Imbalance float64 `json:"imbalance" unit:"fraction" doc:"Share of the time by which the mean engine finished sooner"`
	// Timing gives Cycles in real time.
	Timing
}

// Capacity returns how many of the kernel's waves the compute units that ran it can
// hold at once, or 0 if that is unknown.
func (k *KernelOccupancy) Capacity() float64 {
	if k.Limit == nil || k.Limit.UpperBound {
		return 0
	}
	return k.Limit.Waves * gpu.SIMDsPerCU * float64(k.ComputeUnits)
}

// EngineOccupancy has the resident waves over time of one shader engine.
type EngineOccupancy struct {
	DispatchRef
	SE int `json:"se" unit:"index" doc:"Shader engine"`
	occupancy.Curve
	Units   []UnitCurve   `json:"units"`
	Kernels []KernelCurve `json:"kernels"`
}

// A UnitCurve has the resident waves of one compute unit.
type UnitCurve struct {
	SA int `json:"sa" unit:"index" doc:"Shader array"`
	CU int `json:"cu" unit:"index" doc:"Compute unit; on RDNA the workgroup processor"`
	occupancy.Curve
}

// A KernelCurve has one kernel's resident waves on one engine.
type KernelCurve struct {
	Kernel     string `json:"kernel" unit:"text" doc:"Name of the kernel"`
	CodeObject uint64 `json:"code_object" unit:"id" doc:"Code object within the process"`
	PC         uint64 `json:"pc" unit:"address" doc:"ELF virtual address in the code object"`
	occupancy.Curve
	RampCycles int64 `json:"ramp_cycles" unit:"cycles" doc:"Time until three quarters of the peak were resident"`
	TailCycles int64 `json:"tail_cycles" unit:"cycles" doc:"Time after three quarters of the peak were last resident"`
}

// Resources are what the hardware allocated for a kernel.
type Resources struct {
	WorkgroupSize [3]uint32 `json:"workgroup_size" unit:"threads" doc:"workgroup in x, y and z"`
	WaveSize      int       `json:"wave_size" unit:"threads" doc:"lanes of a wave"`
	VGPRs         int       `json:"vgprs" unit:"registers" doc:"vector registers"`
	SGPRs         int       `json:"sgprs" unit:"registers" doc:"scalar registers"`
	LDSBytes      int       `json:"lds_bytes" unit:"bytes" doc:"LDS of a workgroup"`
	Scratch       bool      `json:"scratch" unit:"boolean" doc:"scratch memory"`
}

// A streamResidency follows the occupancy of one stream.
type streamResidency struct {
	points  int
	tracker *occupancy.Tracker
	// launches has each kernel's first, by record.KernelID.
	launches []*record.Dispatch
	// kernels and Residency are set once the stream has ended.
	kernels []record.Address
	occupancy.Residency
}

func (s *streamResidency) add(b *record.Batch) {
	if s.tracker == nil {
		s.tracker = occupancy.NewTracker(s.points)
	}
	s.tracker.Add(b)
	s.launches = reuse.Grown(s.launches, len(b.Kernels))
	for _, launch := range b.Dispatches {
		if s.launches[launch.Kernel] == nil {
			s.launches[launch.Kernel] = new(launch)
		}
	}
	if b.Last {
		s.kernels, s.Residency, s.tracker = b.Kernels, s.tracker.Finish(), nil
	}
}

// A dispatchResidency gathers the streams of one dispatch.
type dispatchResidency struct {
	kernels []*kernelResidency
	index   map[record.Address]*kernelResidency
}

type kernelResidency struct {
	KernelOccupancy
	launch *record.Dispatch
	// These sum over the engines.
	simdCycles, cycles, ramps, tails int64
	peakPerUnit                      float64
}

func (r *dispatchResidency) kernel(address record.Address) *kernelResidency {
	if r.index == nil {
		r.index = map[record.Address]*kernelResidency{}
	}
	if r.index[address] == nil {
		k := &kernelResidency{}
		k.CodeObject, k.PC = address.CodeObject, address.PC
		r.index[address], r.kernels = k, append(r.kernels, k)
	}
	return r.index[address]
}

func (r *dispatchResidency) merge(s *streamResidency, kernels []streamKernel) {
	for _, curve := range s.Kernels {
		k, cycles := r.kernel(s.kernels[curve.Kernel]), max(0, curve.End-curve.Begin)
		k.launch = cmp.Or(k.launch, s.launches[curve.Kernel])
		k.Waves += curve.Waves
		k.WaveCycles += curve.WaveCycles
		k.Engines++
		k.ComputeUnits += curve.Units
		k.Cycles = max(k.Cycles, cycles)
		k.PeakWavesPerSIMD = max(k.PeakWavesPerSIMD, curve.PeakPerSIMD)
		k.peakPerUnit = max(k.peakPerUnit, ratio(curve.Peak, curve.Units))
		k.simdCycles += int64(curve.Units) * gpu.SIMDsPerCU * cycles
		k.cycles += cycles
		k.ramps += curve.Ramp
		k.tails += curve.Tail
	}
	for _, k := range kernels {
		if residency := r.index[s.kernels[k.id]]; residency != nil {
			residency.Timing = k.whole.latestTiming()
		}
	}
}

// finish returns the dispatch's kernels, the most wave-cycles first, and starts afresh.
func (r *dispatchResidency) finish(d *att.Dispatch) []KernelOccupancy {
	device := d.GPU()
	kernels := make([]KernelOccupancy, len(r.kernels))
	for i, k := range r.kernels {
		k.DispatchRef, k.GPU = refOf(d), gpuName(device)
		k.Kernel = d.KernelName(record.Address{CodeObject: k.CodeObject, PC: k.PC})
		k.MeanWavesPerSIMD = ratio(k.WaveCycles, k.simdCycles)
		k.RampShare, k.TailShare = ratio(k.ramps, k.cycles), ratio(k.tails, k.cycles)
		k.Imbalance = ratio(k.Cycles*int64(k.Engines)-k.cycles, k.Cycles*int64(k.Engines))
		if l := k.launch; l != nil {
			k.Resources = &Resources{l.WorkgroupSize, l.WaveSize, l.VGPRs, l.SGPRs, l.LDSBytes, l.Scratch}
			limit, known := occupancy.LimitOf(device.Chip, occupancy.Needs{
				Threads: wavetime.Threads(l), WaveSize: l.WaveSize, VGPRs: l.VGPRs, SGPRs: l.SGPRs, LDSBytes: l.LDSBytes,
				HalfUnit: !wavetime.UsesWholeWGP(l),
			})
			// A limit that the trace itself exceeds is wrong, so better unknown.
			k.Limit = ifKnown(known && k.peakPerUnit <= limit.Waves*gpu.SIMDsPerCU, limit)
		}
		if k.Limit == nil {
			k.Limit = k.bound(d)
		}
		kernels[i] = k.KernelOccupancy
	}
	slices.SortStableFunc(kernels, func(a, b KernelOccupancy) int { return cmp.Compare(b.WaveCycles, a.WaveCycles) })
	*r = dispatchResidency{}
	return kernels
}

// bound returns an upper bound of the limit, or nil if there is none or the trace exceeds it.
func (k *kernelResidency) bound(d *att.Dispatch) *occupancy.Limit {
	needs, listed := d.LeastNeeds(record.Address{CodeObject: k.CodeObject, PC: k.PC})
	if !listed {
		return nil
	}
	limit, known := occupancy.BoundOf(needs)
	return ifKnown(known && float64(k.PeakWavesPerSIMD) <= limit.Waves, limit)
}

type occupancyAnalyzer struct {
	points   int
	dispatch dispatchResidency
	result   Occupancy
}

func newOccupancyAnalyzer(options Options) analyzer {
	return &occupancyAnalyzer{points: options.Points}
}

func (*occupancyAnalyzer) needs() needs { return needsBatches }

func (a *occupancyAnalyzer) begin(s *att.Stream) streamAnalyzer {
	return &streamOccupancy{streamResidency{points: a.points}, a, s}
}

func (a *occupancyAnalyzer) answer(r *Results, o *outcome) {
	r.Occupancy = &Occupancy{orEmpty(a.result.Kernels), orEmpty(a.result.Engines), o.diagnostics}
}

type streamOccupancy struct {
	streamResidency
	analyzer *occupancyAnalyzer
	stream   *att.Stream
}

func (s *streamOccupancy) merge(kernels []streamKernel) {
	a, d := s.analyzer, s.stream.Dispatch
	engine := EngineOccupancy{DispatchRef: refOf(d), SE: s.stream.SE, Curve: s.Engine, Units: []UnitCurve{}, Kernels: []KernelCurve{}}
	for _, unit := range s.Units {
		engine.Units = append(engine.Units, UnitCurve{int(unit.SA), int(unit.CU), unit.Curve})
	}
	for _, k := range s.Kernels {
		address := s.kernels[k.Kernel]
		engine.Kernels = append(engine.Kernels, KernelCurve{d.KernelName(address), address.CodeObject, address.PC, k.Curve, k.Ramp, k.Tail})
	}
	a.result.Engines = append(a.result.Engines, engine)
	a.dispatch.merge(&s.streamResidency, kernels)
	if endsDispatch(s.stream) {
		a.result.Kernels = append(a.result.Kernels, a.dispatch.finish(d)...)
	}
}
