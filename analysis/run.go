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
}

// defaultPoints lowers the resolution of series where there are many streams.
func defaultPoints(streams int) int { return max(8, min(128, (1<<17)/max(1, streams))) }

// Run decodes a trace once and returns the chosen analyses. Its errors are those
// of [att.Trace.Accumulate].
func Run(ctx context.Context, trace *att.Trace, options Options) (*Results, error) {
	options.Points = cmp.Or(max(0, options.Points), defaultPoints(len(trace.Streams())))
	var analyzers []analyzer
	for _, a := range analyses {
		if options.Parts&a.part != 0 {
			analyzers = append(analyzers, a.new(options))
		}
	}
	results, _, err := run(ctx, trace, analyzers...)
	return results, err
}

func run(ctx context.Context, trace *att.Trace, analyzers ...analyzer) (*Results, *outcome, error) {
	most := needsBatches
	for _, a := range analyzers {
		most = max(most, a.needs())
	}
	table := &kernelTable{byKey: map[att.KernelKey]*kernel{}}
	err := trace.Accumulate(ctx, func(s *att.Stream) att.Accumulator {
		r := &streamRun{stream: s, table: table}
		if most >= needsSteps {
			r.steps = &wavetime.Stream{FindWorkgroups: most >= needsWorkgroups}
		}
		for _, a := range analyzers {
			own := a.begin(s)
			r.analyzers = append(r.analyzers, own)
			if stepper, ok := own.(stepAnalyzer); ok {
				r.steppers = append(r.steppers, stepper)
			}
		}
		return r
	})
	if err != nil {
		return nil, nil, err
	}
	o, results := &outcome{diagnostics: trace.Diagnostics()}, new(Results)
	o.kernels, o.list = table.rank()
	for _, a := range analyzers {
		a.answer(results, o)
	}
	return results, o, nil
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
	return nil
}

func (r *streamRun) addPart(w *wavetime.Wave, part *record.Wave, list *wavetime.StepList) {
	for _, a := range r.steppers {
		a.AddPart(w, part, list)
	}
}

func (r *streamRun) Merge() error {
	kernels := r.table.merge(r.stream, &r.census)
	for _, a := range r.analyzers {
		a.merge(kernels)
	}
	return nil
}

func endsDispatch(s *att.Stream) bool { return s == s.Dispatch.Streams[len(s.Dispatch.Streams)-1] }
