package report

import (
	"context"
	"maps"
	"slices"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/export/report/internal/detail"
	"github.com/attkit/attkit/export/report/internal/page"
)

// The limits of a report, besides Options.DetailBytes. docs/report.md lists them.
const (
	// codeBytes is for the kernels' costs, listings and source.
	codeBytes = 7 << 20
	// chartBytes is for the dispatches' occupancy curves and counters.
	chartBytes = 3 << 20

	maxListedDispatches  = 1000
	maxChartedDispatches = 48
	maxListings          = 200
	maxNameLength        = 4000
)

// A builder adds one trace to a page.
type builder struct {
	Input
	page *page.Page
	// The rooms are the compressed bytes that are left.
	detailRoom, codeRoom, chartRoom int64

	results  *analysis.Results
	rollCall *detail.RollCall
	index    traceIndex
}

type traceIndex struct {
	Name           string           `json:"name"`
	Synthetic      bool             `json:"synthetic"`
	Bytes          int64            `json:"bytes"`
	Streams        int              `json:"streams"`
	Waves          int64            `json:"waves"`
	DetailedWaves  int64            `json:"detailed_waves"`
	Instructions   int64            `json:"instructions"`
	DispatchCount  int              `json:"dispatch_count"`
	KernelCount    int              `json:"kernel_count"`
	Kept           detail.Kept      `json:"kept"`
	Notices        []notice         `json:"notices"`
	OutsideSource  []string         `json:"outside_source"`
	WithheldSource []string         `json:"withheld_source"`
	Kernels        []kernelEntry    `json:"kernels"`
	Dispatches     []*dispatchEntry `json:"dispatches"`
	Completeness   completeness     `json:"completeness"`
	// ChartedInstructions counts those of the dispatches that have a timeline.
	ChartedInstructions int64 `json:"charted_instructions"`
	// DiffPart compares it with the report's first trace.
	DiffPart *int `json:"diff_part"`
}

type kernelEntry struct {
	analysis.Kernel
	Part *int `json:"part"`
	// Active counts the waves that have instructions.
	Active int64 `json:"active_waves"`
	// Counterpart is the id in the first trace of the kernel that it is compared with, or of itself.
	Counterpart *int `json:"counterpart"`
}

func (b *builder) build(ctx context.Context) (err error) {
	streams := b.Trace.Streams()
	// The analysis holds the curves of every stream, so many streams get coarser ones.
	const allPoints, fewestPoints, mostPoints = 1 << 19, 16, 512
	points := min(max(allPoints/len(streams), fewestPoints), mostPoints)
	const parts = analysis.AllParts | analysis.PartExplain | analysis.PartMemory | analysis.PartRegisters
	b.rollCall = new(detail.RollCall)
	if dispatches := b.Trace.Dispatches(); len(dispatches) <= maxChartedDispatches {
		b.rollCall = detail.NewRollCall(dispatches)
	}
	if b.results, err = analysis.RunFollowed(ctx, b.Trace, analysis.Options{Parts: parts, Points: points}, b.rollCall.Begin); err != nil {
		return err
	}
	summary := b.results.Summary
	b.index = traceIndex{
		Name: b.Name, Streams: len(streams),
		Waves: summary.Waves, DetailedWaves: summary.DetailedWaves, Instructions: summary.Instructions,
		DispatchCount: len(summary.Dispatches), KernelCount: len(b.results.Hotspots.Kernels),
	}
	for _, s := range streams {
		b.index.Bytes += s.Size
	}
	b.listDispatches()
	b.index.addNotices(summary.Diagnostics)
	if err := b.addKernels(); err != nil {
		return err
	}
	if b.Sources != nil {
		b.index.OutsideSource, b.index.WithheldSource = b.Sources.Outside(), b.Sources.Withheld()
	}
	return b.addDispatches(ctx)
}

// addKernels adds the kernels of the listed dispatches, with the code of as many as fit.
func (b *builder) addKernels() error {
	listed := map[int]bool{}
	for _, d := range b.index.Dispatches {
		for _, r := range d.Runs {
			listed[r.KernelID] = true
		}
	}
	b.index.Kernels = []kernelEntry{}
	code := indexByKernel(b.results)
	for i, id := range slices.Sorted(maps.Keys(listed)) {
		entry := kernelEntry{Kernel: b.results.Hotspots.Kernels[id]}
		entry.Name, entry.Active = shortName(entry.Name), entry.ActiveWaves()
		if i < maxListings {
			var err error
			part := code.part(entry.Kernel, b.Sources)
			if entry.Part, err = page.AddJSONWithList(b.page, part, "rows", part.Rows, &b.codeRoom); err != nil {
				return err
			}
		}
		b.index.Kernels = append(b.index.Kernels, entry)
	}
	return nil
}
