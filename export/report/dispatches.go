package report

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/export/report/internal/detail"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/manifest"
)

type dispatchEntry struct {
	analysis.DispatchRef
	Index   int    `json:"index"`
	GPU     string `json:"gpu"`
	Product string `json:"product,omitempty"`
	// HasWGP says whether its compute units are workgroup processors.
	HasWGP       bool    `json:"has_wgp,omitempty"`
	Runs         []run   `json:"runs"`
	Part         *int    `json:"part"`
	TimelinePart *int    `json:"timeline_part"`
	Notice       *notice `json:"notice,omitempty"`

	source *att.Dispatch
}

// A run is one kernel in one dispatch. The kernel has the name.
type run struct {
	analysis.KernelSummary
	Occupancy *analysis.KernelOccupancy `json:"occupancy"`
	// SlowestEngine is the one whose time is the kernel's, or nil if that is unknown.
	SlowestEngine *int `json:"slowest_engine"`
	// Arguments ends the commands that its findings suggest.
	Arguments string `json:"arguments"`
}

type dispatchPart struct {
	Engines  []engineChart      `json:"engines"`
	Counters []analysis.Counter `json:"counters"`
}

// An engineChart has the curves of one engine's kernels in waves per SIMD.
type engineChart struct {
	analysis.EngineOccupancy
	Cycles      int64   `json:"cycles"`
	PeakPerSIMD float64 `json:"peak_per_simd"`
	// UnitMeans has each unit's mean waves per SIMD, over the engine's time.
	UnitMeans []float64 `json:"unit_means"`
}

// A runKey identifies a run.
type runKey struct {
	analysis.DispatchRef
	codeObject, pc uint64
}

// listDispatches fills the index with the most important dispatches, in order.
func (b *builder) listDispatches() {
	occupancies := map[runKey]analysis.KernelOccupancy{}
	for _, o := range b.results.Occupancy.Kernels {
		o.Kernel = ""
		occupancies[runKey{o.DispatchRef, o.CodeObject, o.PC}] = o
	}
	slowest := map[runKey]*int{}
	for _, e := range b.results.Occupancy.Engines {
		for _, k := range e.Kernels {
			if key := (runKey{e.DispatchRef, k.CodeObject, k.PC}); slowest[key] == nil && k.End > k.Begin && k.End-k.Begin == occupancies[key].Cycles {
				slowest[key] = new(e.SE)
			}
		}
	}
	dispatchesOf := map[int][]int{}
	for _, d := range b.results.Summary.Dispatches {
		for _, k := range d.Kernels {
			dispatchesOf[k.KernelID] = append(dispatchesOf[k.KernelID], d.Dispatch)
		}
	}
	entries := []*dispatchEntry{}
	for i, source := range b.Trace.Dispatches() {
		d := &b.results.Summary.Dispatches[i]
		b.index.Synthetic = b.index.Synthetic || d.Product == manifest.SyntheticProduct
		entry := &dispatchEntry{
			DispatchRef: analysis.DispatchRef{Process: d.Process, Agent: d.Agent, Dispatch: d.Dispatch},
			Index:       i, GPU: d.GPU, Product: d.Product, Runs: []run{}, source: source,
			HasWGP: gpu.ArchOf(source.GPU().Generation).HasWGP,
		}
		for _, k := range d.Kernels {
			k.Name, k.TopStalls = "", nil
			key := runKey{entry.DispatchRef, k.CodeObject, k.PC}
			r := run{KernelSummary: k, SlowestEngine: slowest[key], Arguments: b.arguments(dispatchesOf[k.KernelID], d.Dispatch)}
			if o, ok := occupancies[key]; ok {
				r.Occupancy = &o
			}
			entry.Runs = append(entry.Runs, r)
		}
		slices.SortStableFunc(entry.Runs, largerFirst)
		entries = append(entries, entry)
	}
	rankDispatches(entries)
	b.index.Dispatches = first(entries, maxListedDispatches)
}

// arguments chooses the dispatches that a kernel's findings are about or, of very many, the one shown.
func (b *builder) arguments(all []int, shown int) string {
	const mostNamed = 8
	if slices.Contains(strings.Fields(b.Arguments), "--wave") {
		return b.Arguments
	}
	if len(all) > mostNamed {
		all = []int{shown}
	}
	return "--dispatch " + strings.Join(mapped(all, strconv.Itoa), ",") + " " + cmp.Or(b.Arguments, "INPUT")
}

func largerFirst(a, b run) int { return a.Compare(&b.KernelSummary) }

// rankDispatches puts the largest dispatch of every kernel before the second largest of any.
func rankDispatches(entries []*dispatchEntry) {
	lead := func(d *dispatchEntry) run {
		if len(d.Runs) == 0 {
			return run{}
		}
		return d.Runs[0]
	}
	slices.SortStableFunc(entries, func(a, b *dispatchEntry) int { return largerFirst(lead(a), lead(b)) })
	seen := map[int]int{}
	turns := map[*dispatchEntry]int{}
	for _, d := range entries {
		turns[d] = math.MaxInt
		for _, r := range d.Runs {
			turns[d] = min(turns[d], seen[r.KernelID])
			seen[r.KernelID]++
		}
	}
	slices.SortStableFunc(entries, func(a, b *dispatchEntry) int { return cmp.Compare(turns[a], turns[b]) })
}

// addDispatches adds the charts and timelines of the first dispatches.
func (b *builder) addDispatches(ctx context.Context) error {
	var charted []*dispatchEntry
	var sources []*att.Dispatch
	for _, d := range first(b.index.Dispatches, maxChartedDispatches) {
		var err error
		if d.Part, err = b.page.AddJSON(b.chartsOf(d.DispatchRef), &b.chartRoom); err != nil {
			return err
		}
		if d.Part != nil {
			charted, sources = append(charted, d), append(sources, d.source)
			for _, r := range d.Runs {
				b.index.ChartedInstructions += r.Instructions
			}
		}
	}
	timelines, err := detail.Collect(ctx, b.Trace, b.rollCall, sources, b.namedWaves(charted), b.detailRoom)
	for i := 0; i < len(timelines) && err == nil; i++ {
		for _, s := range timelines[i].Streams {
			s.Part = b.page.Add(s.Packed)
			b.index.Kept.Add(s.Kept)
		}
		charted[i].TimelinePart, err = b.page.AddJSON(timelines[i], nil)
	}
	return err
}

// chartsOf keeps only the curves that the page draws, at the precision that it shows.
func (b *builder) chartsOf(ref analysis.DispatchRef) dispatchPart {
	part := dispatchPart{[]engineChart{}, []analysis.Counter{}}
	for _, engine := range b.results.Occupancy.Engines {
		if engine.DispatchRef != ref {
			continue
		}
		engine.Resident = nil
		simds, cycles := float64(max(len(engine.Units), 1)*gpu.SIMDsPerCU), max(engine.End-engine.Begin, 0)
		for i := range engine.Units {
			engine.Units[i].Resident = nil
		}
		for k := range engine.Kernels {
			curve := &engine.Kernels[k]
			curve.Kernel = ""
			for i, waves := range curve.Resident {
				curve.Resident[i] = math.Round(waves/simds*100) / 100
			}
		}
		part.Engines = append(part.Engines, engineChart{engine, cycles, float64(engine.Peak) / simds, mapped(engine.Units, func(u analysis.UnitCurve) float64 {
			return float64(u.WaveCycles) / float64(max(cycles, 1)*gpu.SIMDsPerCU)
		})})
	}
	for _, counter := range b.results.Counters.Counters {
		if counter.DispatchRef == ref {
			part.Counters = append(part.Counters, counter)
		}
	}
	return part
}

// namedWaves returns the waves of some dispatches that the lifetime analysis names.
func (b *builder) namedWaves(dispatches []*dispatchEntry) map[detail.Wave]detail.Reason {
	named := map[detail.Wave]detail.Reason{}
	for _, d := range dispatches {
		name := func(w analysis.WaveRef, reason detail.Reason) {
			if w.Dispatch == d.Dispatch {
				named[detail.Wave{Dispatch: d.source, SE: w.SE, SIMD: w.SIMD, Slot: w.Slot, Begin: w.Begin}] = reason
			}
		}
		for _, r := range d.Runs {
			lifetimes := &b.results.Waves.Waves[r.KernelID]
			for _, w := range lifetimes.Slowest {
				name(w.WaveRef, detail.Slow)
			}
			if lifetimes.Median != nil {
				name(*lifetimes.Median, detail.Median)
			}
		}
	}
	return named
}
