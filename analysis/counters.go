package analysis

import (
	"slices"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

// Counters has the performance counters that were sampled into the trace.
type Counters struct {
	// Counters has an entry for each counter of each dispatch.
	Counters    []Counter        `json:"counters" table:"totals"`
	Diagnostics []att.Diagnostic `json:"diagnostics"`
}

// A Counter is one performance counter during one dispatch.
type Counter struct {
	DispatchRef
	// Index is its position in the capture's list. Name is nil if that is lost.
	Index int     `json:"index" unit:"index" doc:"Position in the capture's list of counters"`
	Name  *string `json:"name" unit:"text" doc:"Name"`
	Total int64   `json:"total" unit:"count" doc:"Sum of the samples"`
	// Utilization is the share of the SIMDs' busy time that the counted unit was
	// at work. It is nil for a counter that measures no such thing, and without
	// SQ_BUSY_CU_CYCLES.
	Utilization *float64        `json:"utilization" unit:"fraction" doc:"Share of the time in which the unit was at work"`
	Series      []CounterSeries `json:"series"`
}

// A CounterSeries is a counter over time, summed over one engine's compute units.
type CounterSeries struct {
	SE    int   `json:"se" unit:"index" doc:"Shader engine"`
	Total int64 `json:"total" unit:"count" doc:"Sum of the samples"`
	// Values[i] counts the events in the Step cycles from Origin+i*Step.
	Origin int64   `json:"origin" unit:"cycles" doc:"Time of the series' first point"`
	Step   int64   `json:"step" unit:"cycles" doc:"Time between the series' points"`
	Values []int64 `json:"values" unit:"count" doc:"Events during the step"`
	// TimeUS is the length of the whole series, or nil without a clock.
	TimeUS *float64 `json:"time_us" unit:"microseconds" doc:"Length of the series"`
}

const (
	countersPerBank = 4
	maxCounters     = 4 * countersPerBank
	// busyCounter counts, for each SIMD of a compute unit, one in every 4 cycles in
	// which the unit holds a wave. That makes it the unit's busy cycles.
	busyCounter = "SQ_BUSY_CU_CYCLES"
)

type countersAnalyzer struct {
	points int
	names  []string
	done   []Counter
	// current has the counters of the dispatch being merged.
	current [maxCounters]*Counter
}

func newCountersAnalyzer(options Options) analyzer {
	return &countersAnalyzer{points: options.Points, names: options.CounterNames}
}

func (*countersAnalyzer) needs() needs { return needsBatches }

func (a *countersAnalyzer) begin(s *att.Stream) streamAnalyzer {
	return &streamCounters{analyzer: a, stream: s}
}

func (a *countersAnalyzer) answer(r *Results, o *outcome) {
	r.Counters = &Counters{Counters: orEmpty(a.done), Diagnostics: o.diagnostics}
}

type streamCounters struct {
	analyzer *countersAnalyzer
	stream   *att.Stream
	// origin is the time of the first sample, which counts the period before it.
	origin, period int64
	// step starts as the time between two samples of one counter, and doubles.
	step   int64
	latest [record.MaxCUsPerArray][maxCounters / countersPerBank]int64
	// early holds the samples until step is known.
	early  []record.Counter
	values [maxCounters][]int64
	clock  streamClock
}

func (s *streamCounters) add(b *record.Batch) {
	s.clock.add(b)
	for _, sample := range b.Counters {
		if s.step > 0 {
			s.addSample(sample)
			continue
		}
		s.early = append(s.early, sample)
		latest := &s.latest[sample.CU%record.MaxCUsPerArray][sample.Bank&3]
		if *latest != 0 && sample.Time > *latest {
			s.start(sample.Time - *latest)
			continue
		}
		*latest = sample.Time
		if len(s.early) > 1<<10 {
			s.start(max(1, b.Info.CounterInterval))
		}
	}
	if b.Last && len(s.early) > 0 {
		s.start(max(1, b.Info.CounterInterval))
	}
}

// start sets the bins so that each holds as many samples as the next.
func (s *streamCounters) start(period int64) {
	s.step, s.period, s.origin = period, period, s.early[0].Time
	for _, sample := range s.early {
		s.origin = min(s.origin, sample.Time)
	}
	for _, sample := range s.early {
		s.addSample(sample)
	}
	s.early = nil
}

func (s *streamCounters) addSample(sample record.Counter) {
	offset := max(0, sample.Time-s.origin)
	for offset/s.step >= int64(s.analyzer.points) {
		s.step *= 2
		for c, values := range s.values {
			for i, value := range values {
				values[i] = 0
				values[i/2] += value
			}
			s.values[c] = values[:(len(values)+1)/2]
		}
	}
	bin := int(offset / s.step)
	for i, value := range sample.Values {
		values := &s.values[int(sample.Bank&3)*countersPerBank+i]
		*values = reuse.Grown(*values, bin+1)
		(*values)[bin] += int64(value)
	}
}

func (s *streamCounters) merge([]streamKernel) {
	a, points := s.analyzer, 0
	for _, values := range s.values {
		points = max(points, len(values))
	}
	for index, values := range s.values {
		if values == nil {
			continue
		}
		if a.current[index] == nil {
			a.current[index] = &Counter{DispatchRef: refOf(s.stream.Dispatch), Index: index}
		}
		series := CounterSeries{SE: s.stream.SE, Origin: s.origin - s.period, Step: s.step, Values: reuse.Grown(values, points)}
		series.TimeUS = s.clock.between(series.Origin, series.Origin+series.Step*int64(points)).mean(1).TimeUS
		for _, value := range values {
			series.Total += value
		}
		c := a.current[index]
		c.Total, c.Series = c.Total+series.Total, append(c.Series, series)
	}
	if endsDispatch(s.stream) {
		a.closeDispatch(s.stream.Dispatch)
	}
}

func (a *countersAnalyzer) closeDispatch(d *att.Dispatch) {
	names := a.names
	if len(names) == 0 {
		names = d.CounterNames
	}
	var busy int64
	if at := slices.Index(names, busyCounter); at >= 0 && at < maxCounters && a.current[at] != nil {
		busy = a.current[at].Total
	}
	for index, c := range a.current {
		// The rest of a bank that is partly used counts nothing.
		if c == nil || len(names) > 0 && index >= len(names) && c.Total == 0 {
			continue
		}
		if index < len(names) && names[index] != "" {
			c.Name, c.Utilization = &names[index], utilization(names[index], c.Total, busy)
		}
		a.done = append(a.done, *c)
	}
	a.current = [maxCounters]*Counter{}
}

// utilization turns a counter into a share of the time of a busy unit's SIMDs.
func utilization(name string, total, busy int64) *float64 {
	const quad = 4
	var cycles int64
	switch {
	case name == "SQ_VALU_MFMA_BUSY_CYCLES":
		cycles = total
	case strings.HasPrefix(name, "SQ_ACTIVE_INST_") && !strings.Contains(name, ":"):
		cycles = total * quad
	default:
		return nil
	}
	// Some of these count once for each wave. Above 1 the figure is no share.
	return ifKnown(busy > 0 && cycles <= busy*gpu.SIMDsPerCU, ratio(cycles, busy*gpu.SIMDsPerCU))
}
