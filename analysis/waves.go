package analysis

import (
	"cmp"
	"sync"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/stats"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

const histogramBins = 16

// Waves says how long waves live, and why some live longer.
type Waves struct {
	Kernels []Kernel `json:"kernels"`
	// Waves has an entry for each kernel, in the same order.
	Waves       []Lifetimes      `json:"waves" table:"lifetimes"`
	Diagnostics []att.Diagnostic `json:"diagnostics"`
}

// Lifetimes describes one kernel's waves whose start and end the trace holds.
type Lifetimes struct {
	KernelRef
	// All covers every compute unit, and Detailed the waves that have instructions.
	All      Distribution `json:"all" unit:"cycles" doc:"Lifetime of all waves"`
	Detailed Distribution `json:"detailed" unit:"cycles" doc:"Lifetime of the instruction-traced waves"`
	// Cut counts the detailed waves left out because their end is missing.
	Cut int64 `json:"cut_waves" unit:"count" doc:"Instruction-traced waves whose end is missing"`
	// Histogram has bins of equal width from the shortest life to the longest.
	Histogram []Bin `json:"histogram"`
	// Median is the wave whose lifetime the Slowest are compared with. Both need instructions.
	Median  *WaveRef   `json:"median_wave" doc:"Median wave"`
	Slowest []SlowWave `json:"slowest"`
}

// A Bin counts the waves that lived at least From cycles and less than To.
type Bin struct {
	From     int64 `json:"from" unit:"cycles" doc:"Shortest lifetime in the bin"`
	To       int64 `json:"to" unit:"cycles" doc:"Shortest lifetime beyond the bin"`
	All      int64 `json:"all_waves" unit:"count" doc:"Waves on any compute unit"`
	Detailed int64 `json:"detailed_waves" unit:"count" doc:"Instruction-traced waves"`
}

// A WaveRef names a wave that was instruction-traced.
type WaveRef struct {
	Dispatch     int   `json:"dispatch" unit:"id" doc:"Number of the dispatch; unique only within a process"`
	SE           int   `json:"se" unit:"index" doc:"Shader engine"`
	SA           int   `json:"sa" unit:"index" doc:"Shader array"`
	CU           int   `json:"cu" unit:"index" doc:"Compute unit; on RDNA the workgroup processor"`
	SIMD         int   `json:"simd" unit:"index" doc:"SIMD within the compute unit"`
	Slot         int   `json:"slot" unit:"index" doc:"Wave slot within the SIMD"`
	Begin        int64 `json:"begin" unit:"cycles" doc:"Start, from the stream's own zero"`
	Lifetime     int64 `json:"lifetime" unit:"cycles" doc:"Time from start to end"`
	Instructions int64 `json:"instructions" unit:"count" doc:"Instructions executed"`
}

func waveRef(s *att.Stream, w *record.Wave) WaveRef {
	p := w.Place
	return WaveRef{Dispatch: s.Dispatch.ID, SE: s.SE, SA: int(p.SA), CU: int(p.CU), SIMD: int(p.SIMD), Slot: int(p.Slot), Begin: w.Begin}
}

// A SlowWave is one of the waves that lived longest.
type SlowWave struct {
	WaveRef
	// Excess is how much longer it lived than the median wave. Classes sum to it,
	// and Sites has the instructions that took most of it. Both are measured against the
	// mean profile of the middle half of the waves, scaled to the median's lifetime.
	Excess  int64        `json:"excess" unit:"cycles" doc:"Lifetime beyond the median wave's"`
	Classes []ClassDelta `json:"classes"`
	Sites   []SiteDelta  `json:"sites"`
}

type wavesAnalyzer struct {
	// totalsOnly leaves out the median and the slowest waves.
	totalsOnly bool
	totals     perKernel[lifeTotals]
	// kept has a *keptWaves for each att.KernelKey. Streams add to it while they run.
	kept sync.Map
}

func newWavesAnalyzer(Options) analyzer { return new(wavesAnalyzer) }

func (*wavesAnalyzer) needs() needs { return needsSteps }

func (a *wavesAnalyzer) begin(s *att.Stream) streamAnalyzer {
	return &streamWaves{analyzer: a, stream: s}
}

type lifeTotals struct {
	all, detailed stats.Sketch
	cut           int64
	kept          *keptWaves
}

type streamWaves struct {
	analyzer *wavesAnalyzer
	stream   *att.Stream
	kernels  reuse.Table[lifeTotals]
	spent    reuse.Table[wavetime.Spending]
	// starts has the start time, plus 1, of the wave in each slot, by compute unit.
	starts reuse.Table[[slotsPerCU]int64]
}

const slotsPerCU = record.MaxSIMDsPerCU * record.MaxSlotsPerSIMD

func (s *streamWaves) add(b *record.Batch) {
	for i := range b.Occupancy {
		e := &b.Occupancy[i]
		slot := e.Place.Index()
		switch start := &s.starts.At(slot / slotsPerCU)[slot%slotsPerCU]; {
		case e.Inferred:
		case e.Broken:
			*start = 0
		case e.Start:
			*start = e.Time + 1
		case *start != 0:
			s.kernels.At(int(e.Kernel)).all.Add(e.Time - (*start - 1))
			*start = 0
		}
	}
	if b.Last {
		s.spent, s.starts = nil, nil
	}
}

func (s *streamWaves) AddPart(w *wavetime.Wave, part *record.Wave, list *wavetime.StepList) {
	spent := s.spent.At(w.Slot)
	if !s.analyzer.totalsOnly {
		spent.AddSteps(w.Kernel, list)
	}
	if !part.Last {
		return
	}
	totals := s.kernels.At(int(part.Kernel))
	switch {
	case !part.Complete:
		totals.cut++
	case w.Executed > 0:
		totals.detailed.Add(w.Cursor - w.Begin)
		if !s.analyzer.totalsOnly {
			s.offer(totals, w, part, spent)
		}
	}
	spent.Reset()
}

// offer puts a wave forward as the median or as one of the slowest.
func (s *streamWaves) offer(totals *lifeTotals, w *wavetime.Wave, part *record.Wave, spent *wavetime.Spending) {
	d, ref := s.stream.Dispatch, waveRef(s.stream, part)
	ref.Lifetime, ref.Instructions = w.Cursor-w.Begin, w.Executed
	if totals.kept == nil {
		shared, _ := s.analyzer.kept.LoadOrStore(d.KernelKey(w.Kernel.Address), new(keptWaves))
		totals.kept = shared.(*keptWaves)
	}
	totals.kept.offer(keptWave{sampleKey: scramble(uint64(s.stream.Index)<<40 + uint64(part.ID)), WaveRef: ref}, func(kept *keptWave) {
		kept.classes, kept.sites = spent.Classes, make([]addressCycles, 0, len(spent.Touched))
		for _, id := range spent.Touched {
			if id >= wavetime.FirstRealSite {
				kept.sites = append(kept.sites, addressCycles{w.Kernel.Sites[id].Address, spent.BySite[id]})
			}
		}
	})
}

func (s *streamWaves) merge(kernels []streamKernel) {
	for _, k := range kernels {
		to, from := s.analyzer.totals.of(k.whole), s.kernels.At(k.id)
		to.cut, to.kept = to.cut+from.cut, cmp.Or(to.kept, from.kept)
		to.all.Merge(&from.all)
		to.detailed.Merge(&from.detailed)
	}
}

func (a *wavesAnalyzer) answer(r *Results, o *outcome) {
	r.Waves = &Waves{Kernels: o.list, Waves: []Lifetimes{}, Diagnostics: o.diagnostics}
	for _, k := range o.kernels {
		t := a.totals.of(k)
		l := Lifetimes{
			KernelRef: k.ref(), All: distributionOf(&t.all), Detailed: distributionOf(&t.detailed), Cut: t.cut,
			Histogram: histogram(&t.all, &t.detailed), Slowest: []SlowWave{},
		}
		if t.kept != nil {
			median, typical := k.typicalWave(t.kept.sample)
			l.Median = &median.WaveRef
			for _, w := range t.kept.slowest {
				if w.Lifetime > median.Lifetime {
					l.Slowest = append(l.Slowest, k.compareWaves(w, median, typical))
				}
			}
		}
		r.Waves.Waves = append(r.Waves.Waves, l)
	}
}

func histogram(all, detailed *stats.Sketch) []Bin {
	var both stats.Sketch
	both.Merge(all)
	both.Merge(detailed)
	if both.Count == 0 {
		return []Bin{}
	}
	width := (both.Max-both.Min)/histogramBins + 1
	bins := make([]Bin, (both.Max-both.Min)/width+1)
	for i := range bins {
		bins[i].From, bins[i].To = both.Min+int64(i)*width, both.Min+int64(i+1)*width
	}
	for value, n := range all.All() {
		bins[(value-both.Min)/width].All += n
	}
	for value, n := range detailed.All() {
		bins[(value-both.Min)/width].Detailed += n
	}
	return bins
}
