package analysis

import (
	"context"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/budget"
	"github.com/attkit/attkit/analysis/internal/critical"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// An Explanation says what limits each kernel, and what to change.
type Explanation struct {
	// Kernels is in order of [Kernel.ID].
	Kernels     []KernelExplanation `json:"kernels"`
	Diagnostics []att.Diagnostic    `json:"diagnostics"`
}

// A KernelExplanation explains one kernel, over all its dispatches. Where Sampled is set,
// the counts of its Kernel are those of the sample.
type KernelExplanation struct {
	Kernel
	Sampled bool `json:"sampled" unit:"boolean" doc:"Whether only the first workgroups of each stream were followed"`
	Diagnosis
	Throughput []Throughput `json:"throughput"`
	// Budget has every use of a SIMD's cycle. Its Cycles sum to SIMDCycles.
	Budget       []BudgetRow  `json:"budget"`
	SIMDCycles   int64        `json:"simd_cycles" unit:"cycles" doc:"Time of the traced SIMDs from the dispatch's start to its end"`
	Loops        []LoopFloor  `json:"loops"`
	CriticalPath CriticalPath `json:"critical_path" doc:"Critical path"`
	// MatrixUtilization is the budget's matrix row over the cycles in which a SIMD is occupied.
	MatrixUtilization *float64 `json:"matrix_utilization" unit:"fraction" doc:"Matrix cycles over the time in which a SIMD holds a wave"`
	// EarlyWaves counts the traced waves that left before the kernel's main code.
	EarlyWaves int64 `json:"early_waves" unit:"count" doc:"Traced waves that left before the main code"`
	// Findings has the causes that cost most, by AtMost.
	Findings []Finding `json:"findings"`
	// Notes has what the figures assume or lack.
	Notes []Warning `json:"notes"`

	// allFindings also has those that did not make the list.
	allFindings []Finding
}

// Explain decodes a trace into its explanation, from a sample if it is long.
func Explain(ctx context.Context, trace *att.Trace) (*Explanation, error) {
	results, err := Run(ctx, trace, Options{Parts: PartExplain})
	if err != nil {
		return nil, err
	}
	return results.Explanation, nil
}

// An explainer runs the analyses that the rules need in a pass of their own, since
// that may see only a sample of the waves.
type explainer struct {
	options  Options
	pass     *pass
	evidence evidenceAnalyzer
	loops    loopsAnalyzer
	launches firstLaunches
}

func newExplainer(options Options) analyzer {
	e := &explainer{options: options}
	e.pass = newPass(&e.loops, &e.evidence, newOccupancyAnalyzer(Options{}), newMemoryAnalyzer(options), &e.launches)
	return e
}

func (*explainer) needs() needs { return needsBatches }

func (e *explainer) begin(s *att.Stream) streamAnalyzer {
	run := e.pass.begin(s)
	own := &streamExplainer{run: run, evidence: run.analyzers[1].(*streamEvidence)}
	if !e.options.Full {
		own.sample.quota = quotaOf(s.Size, e.options.traceBytes)
	}
	return own
}

type streamExplainer struct {
	run      *streamRun
	evidence *streamEvidence
	sample   workgroupSample
}

func (s *streamExplainer) add(b *record.Batch) { s.run.add(s.sample.filter(b, s.evidence.stopAt)) }

func (s *streamExplainer) merge([]streamKernel) { s.run.merge() }

func (e *explainer) answer(r *Results, o *outcome) {
	results, sample := e.pass.finish(o.diagnostics)
	partial := slices.ContainsFunc(o.diagnostics, func(d att.Diagnostic) bool { return d.Kind == record.LeftOut })
	ids := map[att.KernelKey]int{}
	for _, k := range o.kernels {
		ids[k.key] = k.ID
	}
	o.explained, o.sampled = make([]KernelExplanation, len(o.kernels)), make([]*kernel, len(o.kernels))
	for _, k := range sample.kernels {
		s := &subject{kernel: k, kernelEvidence: e.evidence.kernels.of(k), results: results, launch: *e.launches.of(k), partial: partial}
		explained := s.explain(*e.loops.floors.of(k))
		explained.ID = ids[k.key]
		o.explained[explained.ID], o.sampled[explained.ID] = *explained, k
	}
	if e.options.Parts&PartExplain != 0 {
		r.Explanation = &Explanation{o.explained, o.diagnostics}
	}
}

// A subject is all that is known of a kernel while it is explained.
type subject struct {
	*kernel
	*kernelEvidence
	// results has the other analyses of the same waves.
	results *Results
	device  device
	// launch is the first, or nil if the trace has none.
	launch *record.Dispatch
	// partial is set if only some waves or cycles were chosen.
	partial bool
	// path is that of the working workgroups, if there are any.
	path   *critical.Path
	answer *KernelExplanation
	// occupancy is that of the longest dispatch, once it was asked for.
	occupancy *KernelOccupancy
}

func (s *subject) explain(floors []LoopFloor) *KernelExplanation {
	s.device, s.path = deviceOf(s.Dispatch), &s.critical.Working
	if s.path.Workgroups == 0 {
		s.path = &s.critical.Early
	}
	e := &KernelExplanation{
		Kernel: s.Kernel, Sampled: s.sampled, Loops: orEmpty(floors), EarlyWaves: s.critical.EarlyWaves,
		Budget: s.budgetRows(), SIMDCycles: s.simdCycles, CriticalPath: s.criticalPath(), Notes: s.notes(),
	}
	at := slices.IndexFunc(s.results.Loops.Matrix, func(m MatrixUse) bool { return m.KernelID == s.ID })
	if at >= 0 && s.results.Loops.Matrix[at].MatrixCycles != nil {
		e.MatrixUtilization = new(s.whileOccupied(s.budget.Rows[budget.Matrix]))
	}
	s.answer = e
	e.Throughput = s.throughput()
	s.diagnose()
	return e
}

func (s *subject) notes() []Warning {
	notes := []Warning{}
	note := func(applies bool, kind, message string) {
		if applies && s.Instructions > 0 {
			notes = append(notes, Warning{kind, message})
		}
	}
	note(slices.ContainsFunc(s.runs, func(r kernelRun) bool { return r.cut > 0 }), "not_whole",
		"The trace lacks a part of some waves, so the time and the shares are doubtful, and the grid is not judged.")
	note(s.sampled, "sampled", "The trace is long, so this follows only the first workgroups of each stream: "+
		display.Plural(s.Instructions, "instruction")+". explain --full follows all.")
	note(!s.device.arch.TracesWholeCU && s.pathShare(wavetime.Barrier) > 0, "one_simd",
		"This GPU traces one SIMD, so time spent waiting for a wave on another SIMD stays barrier time on the critical path.")
	note(s.critical.EarlyWaves > 0 && s.path == &s.critical.Working, "early_waves",
		"The critical path leaves out "+display.Plural(s.critical.Early.Workgroups, "workgroup")+" that left before the main code.")
	note(s.device.assumed, "usual_size", "The trace does not give the GPU's size, so the estimates take "+s.device.String()+".")
	note(s.budget.Approximate, "long_silence", "A wave was silent for very long, so the SIMD budget around its silence is an estimate.")
	return notes
}
