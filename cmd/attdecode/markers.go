package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/inlinestack"
)

func init() { commands = append(commands, newMarkers) }

func newMarkers(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "markers INPUT...",
		Short: "Show the time in the regions that a kernel marks with s_ttracedata",
	}
	newAnalysis(a, command, analysis.PartMarkers, func(c *analysisCommand, results *analysis.Results) error {
		r := results.Markers
		limited := *r
		limited.Markers = limitEach(c, r.Markers, func(m analysis.Marker) int { return m.KernelID })
		return c.deliver(limited, func() { c.printMarkers(r) })
	}).addTopFlag("markers of each kernel", 40)
	return command
}

func (c *analysisCommand) printMarkers(r *analysis.Markers) {
	if len(r.Markers) == 0 {
		c.printf("The trace has no markers: no wave opened a region or marked a point with s_ttracedata.")
	} else {
		marked := map[int][]analysis.Marker{}
		for _, m := range r.Markers {
			marked[m.KernelID] = append(marked[m.KernelID], m)
		}
		kernels := where(r.Kernels, func(k *analysis.Kernel) bool { return marked[k.ID] != nil })
		c.eachKernel(kernels, func(k *analysis.Kernel) { c.printRegions(marked[k.ID], r.MarkedCycles(k.ID)) })
		c.printNote("Waves on every compute unit send markers, not only the target CU's. Shares are of the time in outermost regions.")
	}
	if slices.ContainsFunc(r.Markers, func(m analysis.Marker) bool { return strings.HasPrefix(m.Name, "#") }) {
		c.printNote("Markers shown as #N are not named in the code object's .sqtt_funcmap section. They may be plain data instead.")
	}
	if r.Unmatched > 0 {
		c.printf("%s found no open region.", display.Plural(r.Unmatched, "closing marker"))
	}
	if r.Dropped > 0 {
		c.printf("%s left out, as a kernel has too many different ones.", display.Plural(r.Dropped, "marker"))
	}
}

func (c *analysisCommand) printRegions(markers []analysis.Marker, whole int64) {
	t := display.NewTable("region", ">share", ">cycles", ">self", ">hits", ">mean", ">median", ">longest", ">never closed", "source")
	shown := limit(c, markers)
	for _, m := range shown {
		name, source, cut := strings.Repeat("  ", m.Depth-1)+display.Shorten(m.Name, 40), inlinestack.Short(m.Source), ""
		if m.Cut > 0 {
			cut = display.Count(m.Cut)
		}
		if m.Kind == "point" {
			t.Add(name+" (point)", "", "", "", display.Count(m.Hits), "", "", "", "", source)
			continue
		}
		t.Add(name, display.Percent(m.Cycles, whole), display.Count(m.Cycles), display.Count(m.SelfCycles), display.Count(m.Hits),
			figure(m.Duration.Mean), figure(m.Duration.Median), display.Count(m.Duration.Max), cut, source)
	}
	c.printTable(t)
	c.printRest(len(shown), len(markers), "marker")
}
