package analysis

import (
	"cmp"
	"context"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/pipes"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/occupancy"
	"github.com/attkit/attkit/record"
)

// topStalls is how many instructions a kernel's summary lists.
const topStalls = 5

// A Summary is the first look at a trace.
type Summary struct {
	// Waves, DetailedWaves and Instructions are totals over all dispatches.
	Waves         int64             `json:"waves"`
	DetailedWaves int64             `json:"detailed_waves"`
	Instructions  int64             `json:"instructions"`
	Dispatches    []DispatchSummary `json:"dispatches"`
	Diagnostics   []att.Diagnostic  `json:"diagnostics"`
}

// A DispatchSummary describes one dispatch.
type DispatchSummary struct {
	Process  string `json:"process"`
	Agent    uint64 `json:"agent"`
	Dispatch int    `json:"dispatch"`
	// GPU is the chip, such as "gfx942", or the generation, such as "gfx9".
	GPU     string `json:"gpu"`
	Product string `json:"product,omitempty"`
	// Launched is the kernel's name as the profiler noted it, if it did.
	Launched string `json:"launched,omitempty"`
	// Engines lists the shader engines traced, and Bytes sums their streams.
	Engines []int `json:"engines"`
	Bytes   int64 `json:"bytes"`
	// Kernels is in order of wave-cycles, the largest first.
	Kernels []KernelSummary `json:"kernels"`
}

// A KernelSummary describes one kernel's waves in one dispatch.
type KernelSummary struct {
	Name       string `json:"name"`
	CodeObject uint64 `json:"code_object"`
	PC         uint64 `json:"pc"`
	// Resources is nil if the trace lacks the kernel's launch.
	Resources *Resources `json:"resources"`

	// Waves and WaveCycles cover every compute unit of the traced engines, of
	// which ComputeUnits ran the kernel.
	Waves        int64 `json:"waves"`
	WaveCycles   int64 `json:"wave_cycles"`
	ComputeUnits int   `json:"compute_units"`
	// Cycles is the longest time, on any engine, from first start to last end.
	Cycles int64 `json:"cycles"`
	// MeanWavesPerSIMD is over the units that ran the kernel and each engine's
	// time from first start to last end.
	MeanWavesPerSIMD float64 `json:"mean_waves_per_simd"`
	PeakWavesPerSIMD int     `json:"peak_waves_per_simd"`
	// Limit is nil if the GPU or the kernel's resources are unknown.
	Limit *occupancy.Limit `json:"limit"`

	// The rest covers the instruction-traced waves. DetailedCycles sums their lifetimes.
	DetailedWaves  int64       `json:"detailed_waves"`
	DetailedCycles int64       `json:"detailed_cycles"`
	Instructions   int64       `json:"instructions"`
	Unresolved     int64       `json:"unresolved_instructions"`
	States         StateCycles `json:"state_cycles"`
	TopStalls      []Stall     `json:"top_stalls"`
	// MatrixUtilization is the matrix cycles over the time in which a SIMD holds a wave.
	// That is [MatrixUse.SIMDUtilization] unless the pipe works on after the last wave.
	// It is nil if it is not known or no matrix instruction ran.
	MatrixUtilization *float64 `json:"matrix_utilization"`
	// Findings, Diagnosis and Sampled are those of the kernel's [KernelExplanation], so over all its dispatches.
	Findings []Finding `json:"findings"`

	// BrokenWaves and BrokenCycles are the part of DetailedWaves and DetailedCycles
	// that has instructions and lived through lost or damaged tokens.
	BrokenWaves  int64 `json:"broken_waves"`
	BrokenCycles int64 `json:"broken_cycles"`

	// KernelID is the kernel's [Kernel.ID], which is the same whichever analyses run.
	KernelID int `json:"kernel_id"`

	// EmptyWaves and EmptyCycles are the part of DetailedWaves and DetailedCycles that has
	// no instructions. They are in no share or mean, and not in States.
	EmptyWaves  int64 `json:"empty_waves"`
	EmptyCycles int64 `json:"empty_cycles"`
	// Timing gives Cycles in real time.
	Timing
	Diagnosis
	Sampled bool `json:"sampled"`
}

// Compare puts the kernel that took longer first.
func (k *KernelSummary) Compare(other *KernelSummary) int {
	return cmp.Or(cmp.Compare(other.Cycles, k.Cycles), cmp.Compare(other.WaveCycles, k.WaveCycles))
}

// MeanWaveCycles returns the mean duration of the waves that have instructions and are not broken, or 0.
func (k *KernelSummary) MeanWaveCycles() float64 {
	return ratio(k.WaveTime()-k.BrokenCycles, k.DetailedWaves-k.EmptyWaves-k.BrokenWaves)
}

// WaveTime sums the lifetimes of the waves that have instructions.
func (k *KernelSummary) WaveTime() int64 { return k.DetailedCycles - k.EmptyCycles }

// StateCycles sums the time that waves spent in each [record.State].
type StateCycles struct {
	Exec  int64 `json:"exec"`
	Wait  int64 `json:"wait"`
	Stall int64 `json:"stall"`
	Idle  int64 `json:"idle"`
}

// Total returns the sum of the states.
func (s StateCycles) Total() int64 { return s.Exec + s.Wait + s.Stall + s.Idle }

// A Stall is the time that waves were held at one instruction.
type Stall struct {
	CodeObject uint64 `json:"code_object"`
	PC         uint64 `json:"pc"`
	Text       string `json:"text"`
	// Source is the inline stack, innermost first, or empty.
	Source string `json:"source"`
	Hits   int64  `json:"hits"`
	Stall  int64  `json:"stall"`
}

// Summarize decodes a trace into its summary.
func Summarize(ctx context.Context, trace *att.Trace) (*Summary, error) {
	results, err := Run(ctx, trace, Options{Parts: PartSummary})
	if err != nil {
		return nil, err
	}
	return results.Summary, nil
}

type codeTally struct {
	record.Code
	tally
}

// kernelTotals is one kernel's share of one stream.
type kernelTotals struct {
	waves, cycles           int64
	emptyWaves, emptyCycles int64
	states                  stateTally
	byCode                  wavetime.CodeTable[tally]
	resident                [gpu.SIMDsPerCU]pipes.Stretches

	brokenWaves, brokenCycles int64
}

type streamSummary struct {
	streamResidency
	summarizer *summarizer
	stream     *att.Stream
	totals     []*kernelTotals
	code       []record.Code
	// reach has, for each wave that goes on, the latest end of its instructions.
	reach map[int]int64
}

func (s *streamSummary) add(b *record.Batch) {
	s.totals, s.code = reuse.Grown(s.totals, len(b.Kernels)), b.Code
	for i := range b.Waves {
		w := &b.Waves[i]
		if s.totals[w.Kernel] == nil {
			s.totals[w.Kernel] = new(kernelTotals)
		}
		reach := w.Begin
		if !w.First {
			reach = s.reach[w.ID]
		}
		reach = s.totals[w.Kernel].add(w, reach)
		if !w.Last {
			s.reach[w.ID] = reach
		} else if !w.First {
			delete(s.reach, w.ID)
		}
	}
	s.streamResidency.add(b)
}

func (k *kernelTotals) add(w *record.Wave, reach int64) int64 {
	reach = tallyInstructions(&k.byCode, w.Instructions, reach)
	if reach > w.Begin || !w.Last {
		k.states.add(w.States)
	} else {
		k.emptyWaves++
		k.emptyCycles += w.End - w.Begin
	}
	until := reach
	if w.Last {
		k.waves++
		k.cycles += w.End - w.Begin
		until = w.End
		if w.Broken && reach > w.Begin {
			k.brokenWaves, k.brokenCycles = k.brokenWaves+1, k.brokenCycles+w.End-w.Begin
		}
	}
	if reach > w.Begin {
		k.resident[w.Place.SIMD%gpu.SIMDsPerCU].Add(w.Begin, until, 0)
	}
	return reach
}

// A summarizer gathers the streams of one dispatch at a time.
type summarizer struct {
	summary   Summary
	residency dispatchResidency
	details   map[record.Address]*kernelDetail
	// listed has the kernel of each KernelSummary so far, which gets its ID at the end.
	listed []*kernel
}

// kernelDetail is what the instruction-traced waves add to a kernel's summary.
type kernelDetail struct {
	KernelSummary
	whole      *kernel
	simdCycles int64
	code       []codeTally
	index      map[record.Address]int
}

func newSummarizer(Options) analyzer { return new(summarizer) }

// The summary has to be fast, so it keeps a tally of its own in place of steps.
func (*summarizer) needs() needs { return needsBatches }

func (m *summarizer) begin(s *att.Stream) streamAnalyzer {
	return &streamSummary{summarizer: m, stream: s, reach: map[int]int64{}}
}

func (m *summarizer) answer(r *Results, o *outcome) {
	for _, d := range m.summary.Dispatches {
		for i := range d.Kernels {
			k, explained := &d.Kernels[i], &o.explained[m.listed[0].ID]
			k.KernelID, k.Findings, k.Diagnosis, k.Sampled = explained.ID, explained.Findings, explained.Diagnosis, explained.Sampled
			m.listed = m.listed[1:]
		}
	}
	m.summary.Dispatches, m.summary.Diagnostics = orEmpty(m.summary.Dispatches), o.diagnostics
	r.Summary = &m.summary
}

func (m *summarizer) detail(address record.Address) *kernelDetail {
	if m.details == nil {
		m.details = map[record.Address]*kernelDetail{}
	}
	if m.details[address] == nil {
		m.details[address] = &kernelDetail{index: map[record.Address]int{}}
	}
	return m.details[address]
}

func (s *streamSummary) merge(kernels []streamKernel) {
	m := s.summarizer
	m.residency.merge(&s.streamResidency, kernels)
	for _, k := range kernels {
		detail := m.detail(s.kernels[k.id])
		detail.whole = k.whole
		if totals := s.totals[k.id]; totals != nil {
			m.residency.kernel(s.kernels[k.id]) // in case its occupancy events are missing
			detail.merge(totals, s.code)
		}
	}
	if endsDispatch(s.stream) {
		m.closeDispatch(s.stream.Dispatch)
	}
}

func (k *kernelDetail) merge(totals *kernelTotals, code []record.Code) {
	k.DetailedWaves += totals.waves
	k.DetailedCycles += totals.cycles
	k.EmptyWaves += totals.emptyWaves
	k.EmptyCycles += totals.emptyCycles
	k.BrokenWaves += totals.brokenWaves
	k.BrokenCycles += totals.brokenCycles
	k.States.Exec += totals.states.of(record.StateExec)
	k.States.Wait += totals.states.of(record.StateWait)
	k.States.Stall += totals.states.of(record.StateStall)
	k.States.Idle += totals.states.of(record.StateIdle)
	for i := range totals.resident {
		k.simdCycles += totals.resident[i].Cycles()
	}
	for id, t := range totals.byCode.All() {
		k.Instructions += t.hits
		if id == 0 {
			k.Unresolved += t.hits
		} else if t.hits > 0 {
			at, found := k.index[code[id].Address]
			if !found {
				at, k.index[code[id].Address] = len(k.code), len(k.code)
				k.code = append(k.code, codeTally{Code: code[id]})
			}
			sum := &k.code[at].tally
			*sum = tally{sum.hits + t.hits, sum.stall + t.stall, sum.idle + t.idle, sum.cycles + t.cycles}
		}
	}
}

func (m *summarizer) closeDispatch(d *att.Dispatch) {
	device := d.GPU()
	result := DispatchSummary{
		Process: d.Process, Agent: d.Agent, Dispatch: d.ID, GPU: gpuName(device), Product: device.Product, Kernels: []KernelSummary{},
	}
	if len(d.Launches) > 0 {
		result.Launched = d.Launches[0].Name
	}
	for _, s := range d.Streams {
		result.Engines, result.Bytes = append(result.Engines, s.SE), result.Bytes+s.Size
	}
	for _, o := range m.residency.finish(d) {
		k := m.detail(record.Address{CodeObject: o.CodeObject, PC: o.PC})
		k.Name, k.CodeObject, k.PC, k.Resources, k.Limit = o.Kernel, o.CodeObject, o.PC, o.Resources, o.Limit
		k.Waves, k.WaveCycles, k.ComputeUnits, k.Cycles = o.Waves, o.WaveCycles, o.ComputeUnits, o.Cycles
		k.MeanWavesPerSIMD, k.PeakWavesPerSIMD = o.MeanWavesPerSIMD, o.PeakWavesPerSIMD
		k.Timing = o.Timing
		slices.SortFunc(k.code, func(a, b codeTally) int { return a.Address.Compare(b.Address) })
		k.TopStalls, k.MatrixUtilization = k.largestStalls(d), k.matrixUtilization()
		result.Kernels, m.listed = append(result.Kernels, k.KernelSummary), append(m.listed, k.whole)
		m.summary.Waves += k.Waves
		m.summary.DetailedWaves += k.DetailedWaves
		m.summary.Instructions += k.Instructions
	}
	m.summary.Dispatches, m.details = append(m.summary.Dispatches, result), nil
}

func (k *kernelDetail) largestStalls(d *att.Dispatch) []Stall {
	var stalled []*codeTally
	for i := range k.code {
		if k.code[i].stall > 0 {
			stalled = append(stalled, &k.code[i])
		}
	}
	slices.SortFunc(stalled, func(a, b *codeTally) int {
		return cmp.Or(cmp.Compare(b.stall, a.stall), a.Address.Compare(b.Address))
	})
	stalls := []Stall{}
	for _, c := range stalled[:min(len(stalled), topStalls)] {
		at := describe(d, c.Code)
		stalls = append(stalls, Stall{at.CodeObject, at.PC, at.Text, at.Source, c.hits, c.stall})
	}
	return stalls
}

// matrixUtilization leaves a pipe with a backlog to the analysis of loops, which follows it.
func (k *kernelDetail) matrixUtilization() *float64 {
	var work int64
	for i := range k.code {
		if c := &k.code[i]; c.Inst.Traits.Has(isa.Matrix) {
			cycles, known := c.Inst.MatrixCycles()
			if !known {
				return nil
			}
			work += c.hits * int64(cycles)
		}
	}
	return ifKnown(work > 0 && work <= k.simdCycles && k.Unresolved == 0, ratio(work, k.simdCycles))
}
