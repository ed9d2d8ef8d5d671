package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
)

func init() { commands = append(commands, newWaves) }

func newWaves(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "waves INPUT...",
		Short: "Show how long waves live, and where the slowest lose their time",
	}
	newAnalysis(a, command, analysis.PartWaves, func(c *analysisCommand, results *analysis.Results) error {
		r := results.Waves
		if command.Flags().Changed("top") {
			for i := range r.Waves {
				r.Waves[i].Slowest = limit(c, r.Waves[i].Slowest)
			}
		}
		return c.deliver(r, func() { c.eachKernel(r.Kernels, func(k *analysis.Kernel) { c.printLifetimes(&r.Waves[k.ID]) }) })
	}).addTopFlag("slow waves of each kernel", 3)
	return command
}

func (c *analysisCommand) printLifetimes(l *analysis.Lifetimes) {
	if len(l.Histogram) == 0 {
		c.printf("\nThe trace holds no wave from its start to its end.")
		return
	}
	c.printf("\nWave duration in cycles")
	if l.All.Count > 0 {
		c.printf("  all %s: %s", display.Plural(l.All.Count, "wave"), describeSpread(l.All))
	}
	if l.Detailed.Count > 0 {
		c.printf("  the %s instruction-traced: %s", display.Count(l.Detailed.Count), describeSpread(l.Detailed))
	}
	if l.Cut > 0 {
		c.printf("  left out, as their end or other tokens are missing: %s", display.Plural(l.Cut, "instruction-traced wave"))
	}
	var tallest int64
	for _, bin := range l.Histogram {
		tallest = max(tallest, bin.All, bin.Detailed)
	}
	t := display.NewTable(">from", ">to", ">waves", ">traced", "")
	for _, bin := range l.Histogram {
		t.Add(display.Count(bin.From), display.Count(bin.To-1), display.Count(bin.All), display.Count(bin.Detailed),
			display.Bar(float64(max(bin.All, bin.Detailed))/float64(tallest), chartWidth*3/4))
	}
	c.printTable(t)
	if len(l.Slowest) == 0 {
		return
	}
	c.printf("\nThe slowest instruction-traced waves, against a typical one: %s cycles, %s",
		display.Count(l.Median.Lifetime), display.Plural(l.Median.Instructions, "instruction"))
	for _, w := range limit(c, l.Slowest) {
		c.printf("\n%s: %s cycles (+%s, +%s), %s", waveName(&w.WaveRef), display.Count(w.Lifetime), display.Count(w.Excess),
			display.Percent(w.Excess, l.Median.Lifetime), display.Plural(w.Instructions, "instruction"))
		c.printExtra(float64(w.Excess), w.Classes, w.Sites)
	}
}

func waveName(w *analysis.WaveRef) string {
	return fmt.Sprintf("dispatch %d, SE %d, SIMD %d, slot %d, from %s", w.Dispatch, w.SE, w.SIMD, w.Slot, display.Count(w.Begin))
}
