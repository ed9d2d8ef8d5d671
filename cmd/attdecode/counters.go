package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
)

func init() { commands = append(commands, newCounters) }

func newCounters(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "counters INPUT...",
		Short: "Show the performance counters that were sampled into the trace",
		Long: `Shows the performance counters that were sampled into the trace (Instinct GPUs only).
A raw trace does not name them. attcapture and viewer directories keep the names;
for other captures, give --names the list that the profiler was given.`,
	}
	c := newAnalysis(a, command, analysis.PartCounters, func(c *analysisCommand, results *analysis.Results) error {
		limited := *results.Counters
		limited.Counters = limitEach(c, limited.Counters, func(c analysis.Counter) analysis.DispatchRef { return c.DispatchRef })
		return c.deliver(limited, func() { c.printCounters(results.Counters.Counters) })
	})
	c.addPointsFlag()
	c.addTopFlag("counters of each dispatch", 0)
	command.Flags().StringSliceVar(&c.options.CounterNames, "names", nil, "name the counters, in the order they were captured (`A,B,...`)")
	return command
}

func (c *analysisCommand) printCounters(counters []analysis.Counter) {
	if len(counters) == 0 {
		c.printf("The trace has no counter samples. On Instinct GPUs, choose counters when capturing (rocprofv3: --att-perfcounters).")
		return
	}
	unnamed := slices.ContainsFunc(counters, func(c analysis.Counter) bool { return c.Name == nil })
	measured := slices.ContainsFunc(counters, func(c analysis.Counter) bool { return c.Utilization != nil })
	for shown := 0; len(counters) > 0; shown++ {
		if shown == shownKernels {
			c.printf("\nLater dispatches are left out; choose with --dispatch, or use --json")
			break
		}
		if shown > 0 {
			c.printf("")
		}
		own := where(counters, func(other *analysis.Counter) bool { return other.DispatchRef == counters[0].DispatchRef })
		c.printDispatchCounters(own)
		counters = counters[len(own):]
	}
	if measured {
		c.printNote("Utilisation is the share of the SIMDs' time in which the unit was at work, while their compute unit held a wave.")
	}
	if unnamed {
		c.printNote("The trace does not name its counters. Give --names the list that the profiler was given, in its order.")
	}
}

func (c *analysisCommand) printDispatchCounters(counters []analysis.Counter) {
	first := counters[0]
	// Engines have clocks of their own, so one is drawn: the busiest.
	drawn := slices.MaxFunc(first.Series, func(a, b analysis.CounterSeries) int { return cmp.Compare(a.Total, b.Total) })
	c.printField("Dispatch", "%d of %s, agent %d", first.Dispatch, first.Process, first.Agent)
	c.printField("Sampled", "%s", display.Plural(len(first.Series), "engine"))
	span := display.Count(drawn.Step*int64(len(drawn.Values))) + " cycles" + orElse(drawn.TimeUS, func(us float64) string { return ", " + microseconds(us) }, "")
	t := display.NewTable("counter", ">total", ">utilisation", fmt.Sprintf("SE %d over %s", drawn.SE, span))
	for _, counter := range limit(c, counters) {
		name, chart := fmt.Sprint("counter ", counter.Index), ""
		if counter.Name != nil {
			name = *counter.Name
		}
		for _, series := range where(counter.Series, func(s *analysis.CounterSeries) bool { return s.SE == drawn.SE }) {
			chart = display.Sparkline(series.Values, 0, chartWidth)
		}
		t.Add(name, display.Count(counter.Total), orElse(counter.Utilization, percent, ""), chart)
	}
	c.printTable(t)
	c.printRest(len(limit(c, counters)), len(counters), "counter")
}
