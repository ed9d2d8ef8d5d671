package analysis

import (
	"cmp"
	"context"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// analyses lists what [Run] can do.
var analyses = []struct {
	part Parts
	new  func(Options) analyzer
}{
	{PartExplain | PartSummary, newExplainer}, // the summary takes its findings
	{PartSummary, newSummarizer},
	{PartHotspots, newHotspotsAnalyzer},
	{PartLoops, newLoopsAnalyzer},
	{PartWaits, newWaitsAnalyzer},
	{PartOccupancy, newOccupancyAnalyzer},
	{PartWaves, newWavesAnalyzer},
	{PartCounters, newCountersAnalyzer},
	{PartMarkers, newMarkersAnalyzer},
	{PartMemory, newMemoryAnalyzer},
	{PartRegisters, newRegistersAnalyzer},
}

// An analyzer is one analysis of one trace. It owns its totals.
type analyzer interface {
	needs() needs
	begin(*att.Stream) streamAnalyzer
	// answer fills in its field of the results, once all streams are merged.
	answer(*Results, *outcome)
}

// needs says how much of the model of a wave's time an analysis uses.
type needs uint8

const (
	needsBatches needs = iota
	// needsSteps adds the kernels' sites, and the steps for a stepAnalyzer.
	needsSteps
	// needsWorkgroups adds each wave's workgroup.
	needsWorkgroups
)

// A streamAnalyzer is one analysis of one stream. Those of different streams run at
// the same time, but merge one at a time and in order.
type streamAnalyzer interface {
	add(*record.Batch)
	merge([]streamKernel)
}

// A stepAnalyzer also gets the steps of a batch's waves, before the batch itself.
type stepAnalyzer interface {
	AddPart(*wavetime.Wave, *record.Wave, *wavetime.StepList)
}

// An outcome is what all analyses of a run share.
type outcome struct {
	// kernels is in order of ID, and list has the same as results show them.
	kernels     []*kernel
	list        []Kernel
	diagnostics []att.Diagnostic
	// explained is in order of kernel, once the explainer has answered.
	explained []KernelExplanation
	// sampled has the same kernels as the explainer saw them, so with their sites.
	sampled []*kernel
}

// defaultPoints lowers the resolution of series where there are many streams.
func defaultPoints(streams int) int { return max(8, min(128, (1<<17)/max(1, streams))) }

// Run decodes a trace once and returns the chosen analyses. Its errors are those
// of [att.Trace.Accumulate].
func Run(ctx context.Context, trace *att.Trace, options Options) (*Results, error) {
	return runWith(ctx, trace, options)
}

func runWith(ctx context.Context, trace *att.Trace, options Options, analyzers ...analyzer) (*Results, error) {
	options.Points = cmp.Or(max(0, options.Points), defaultPoints(len(trace.Streams())))
	options.traceBytes = bytesOf(trace)
	for _, a := range analyses {
		if options.Parts&a.part != 0 {
			analyzers = append(analyzers, a.new(options))
		}
	}
	results, _, err := run(ctx, trace, analyzers...)
	return results, err
}

func run(ctx context.Context, trace *att.Trace, analyzers ...analyzer) (*Results, *outcome, error) {
	p := newPass(analyzers...)
	if err := trace.Accumulate(ctx, func(s *att.Stream) att.Accumulator { return p.begin(s) }); err != nil {
		return nil, nil, err
	}
	results, o := p.finish(trace.Diagnostics())
	return results, o, nil
}

// A pass is some analyses that share one table of kernels, and one division into steps.
type pass struct {
	analyzers []analyzer
	most      needs
	table     kernelTable
}

func newPass(analyzers ...analyzer) *pass {
	p := &pass{analyzers: analyzers, table: kernelTable{byKey: map[att.KernelKey]*kernel{}}}
	for _, a := range analyzers {
		p.most = max(p.most, a.needs())
	}
	return p
}

func (p *pass) begin(s *att.Stream) *streamRun {
	r := &streamRun{stream: s, table: &p.table}
	if p.most >= needsSteps {
		r.steps = &wavetime.Stream{FindWorkgroups: p.most >= needsWorkgroups}
	}
	for _, a := range p.analyzers {
		own := a.begin(s)
		r.analyzers = append(r.analyzers, own)
		if stepper, ok := own.(stepAnalyzer); ok {
			r.steppers = append(r.steppers, stepper)
		}
	}
	return r
}

func (p *pass) finish(diagnostics []att.Diagnostic) (*Results, *outcome) {
	o, results := &outcome{diagnostics: diagnostics}, new(Results)
	o.kernels, o.list = p.table.rank()
	for _, a := range p.analyzers {
		a.answer(results, o)
	}
	return results, o
}

// A streamRun is the accumulator of one stream.
type streamRun struct {
	stream *att.Stream
	table  *kernelTable
	census census
	// steps is nil if no analysis needs it, and after the last batch.
	steps     *wavetime.Stream
	analyzers []streamAnalyzer
	steppers  []stepAnalyzer
}

func (r *streamRun) Add(b *record.Batch) error {
	r.add(b)
	return nil
}

func (r *streamRun) add(b *record.Batch) {
	r.census.add(b)
	if r.steps != nil {
		r.steps.Add(b, r.addPart)
	}
	for _, a := range r.analyzers {
		a.add(b)
	}
	if b.Last && r.steps != nil {
		r.census.keepProfiles(r.steps)
		r.steps = nil // many streams may be waiting to merge
	}
}

func (r *streamRun) addPart(w *wavetime.Wave, part *record.Wave, list *wavetime.StepList) {
	for _, a := range r.steppers {
		a.AddPart(w, part, list)
	}
}

func (r *streamRun) Merge() error {
	r.merge()
	return nil
}

func (r *streamRun) merge() {
	kernels := r.table.merge(r.stream, &r.census)
	for _, a := range r.analyzers {
		a.merge(kernels)
	}
}

func endsDispatch(s *att.Stream) bool { return s == s.Dispatch.Streams[len(s.Dispatch.Streams)-1] }

func bytesOf(trace *att.Trace) (sum int64) {
	for _, s := range trace.Streams() {
		sum += s.Size
	}
	return sum
}
