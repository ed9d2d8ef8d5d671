package analysis

import (
	"cmp"
	"context"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/stats"
	"github.com/attkit/attkit/record"
)

// defaultPoints lowers the resolution of series where there are many streams.
func defaultPoints(streams int) int { return max(8, min(128, (1<<17)/max(1, streams))) }

// A question is an analysis, or several that share their work.
type question interface {
	// begin returns the accumulator of one stream.
	begin(*att.Stream) att.Accumulator
	// answer is called once all streams are merged.
	answer(*Results, []att.Diagnostic)
}

// Run decodes a trace once and returns the chosen analyses. Its errors are those
// of [att.Trace.Accumulate].
func Run(ctx context.Context, trace *att.Trace, options Options) (*Results, error) {
	points := cmp.Or(max(0, options.Points), defaultPoints(len(trace.Streams())))
	var questions []question
	if options.Parts&PartSummary != 0 {
		questions = append(questions, &summarizer{})
	}
	if options.Parts&(PartHotspots|PartLoops|PartWaits|PartWaves|PartMarkers) != 0 {
		questions = append(questions, newProfiler(options.Parts))
	}
	if options.Parts&PartOccupancy != 0 {
		questions = append(questions, &occupancyQuestion{points: points})
	}
	if options.Parts&PartCounters != 0 {
		questions = append(questions, &counterQuestion{points: points, names: options.CounterNames})
	}
	return ask(ctx, trace, questions...)
}

func ask(ctx context.Context, trace *att.Trace, questions ...question) (*Results, error) {
	err := trace.Accumulate(ctx, func(s *att.Stream) att.Accumulator {
		all := make(accumulators, len(questions))
		for i, q := range questions {
			all[i] = q.begin(s)
		}
		return all
	})
	if err != nil {
		return nil, err
	}
	results := &Results{}
	for _, q := range questions {
		q.answer(results, trace.Diagnostics())
	}
	return results, nil
}

type accumulators []att.Accumulator

func (all accumulators) Add(b *record.Batch) error {
	for _, a := range all {
		if err := a.Add(b); err != nil {
			return err
		}
	}
	return nil
}

func (all accumulators) Merge() error {
	for _, a := range all {
		if err := a.Merge(); err != nil {
			return err
		}
	}
	return nil
}

func endsDispatch(s *att.Stream) bool { return s == s.Dispatch.Streams[len(s.Dispatch.Streams)-1] }

func refOf(d *att.Dispatch) DispatchRef { return DispatchRef{d.Process, d.Agent, d.ID} }

func distributionOf(s *stats.Sketch) Distribution {
	return Distribution{
		Count: s.Count, Mean: s.Mean(), StdDev: s.StdDev(), Min: s.Min, Max: s.Max, Exact: s.Exact(),
		P10: s.Quantile(0.1), Median: s.Quantile(0.5), P90: s.Quantile(0.9),
	}
}

// ratio returns part/whole, or 0 if whole is 0.
func ratio[T int | int64 | float64](part, whole T) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// ifKnown returns a pointer to a value, or nil.
func ifKnown[T any](known bool, value T) *T {
	if !known {
		return nil
	}
	return &value
}

// grown lengthens a slice to at least n, with zeros.
func grown[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	return append(s, make([]T, n-len(s))...)
}

// orEmpty makes a list print as [] in JSON, not as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func compareAddresses(a, b record.Address) int {
	return cmp.Or(cmp.Compare(a.CodeObject, b.CodeObject), cmp.Compare(a.PC, b.PC))
}

// A pool keeps things for reuse, as they were left.
type pool[T any] []*T

func (p *pool[T]) put(things ...*T) { *p = append(*p, things...) }

func (p *pool[T]) get() *T {
	last := len(*p) - 1
	if last < 0 {
		return new(T)
	}
	thing := (*p)[last]
	*p = (*p)[:last]
	return thing
}
