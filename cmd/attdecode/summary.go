package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/inlinestack"
)

func init() { commands = append(commands, newSummary) }

func newSummary(a *app) *cobra.Command {
	return a.withSummaryFlags(&cobra.Command{
		Use:   "summary INPUT...",
		Short: "Summarise a trace, as attdecode does with no command",
		Args:  needsInput,
		RunE:  a.onTrace(a.summary),
	})
}

func (a *app) withSummaryFlags(command *cobra.Command) *cobra.Command {
	a.addNarrowingFlags(command)
	command.Flags().Func("top", "list the `N` longest kernels, or all with 0 (default 10); --json lists all dispatches unless this is given", func(text string) error {
		n, err := strconv.ParseUint(text, 10, 31)
		a.summaryTop = new(int(n))
		return err
	})
	return command
}

// What fits one screen.
const (
	screenWidth   = 110
	listedKernels = 10
)

func (a *app) summary(ctx context.Context, trace *att.Trace) error {
	s, err := analysis.Summarize(ctx, trace)
	if err != nil {
		return err
	}
	if a.json {
		a.keepLongest(s)
		return a.printJSON(s)
	}
	rows := kernelRows(s)
	if len(rows) == 0 {
		a.printOverview(s)
		a.printCompleteness(trace, s.Diagnostics)
		return nil
	}
	longest := slices.MinFunc(rows, largerFirst)
	a.printAnswer(longest, len(rows))
	fmt.Fprintln(a.out)
	a.printOverview(s)
	a.printKernel(longest)
	if len(rows) > 1 {
		a.printKernelList(rows)
	}
	a.printCompleteness(trace, s.Diagnostics)
	return nil
}

// printAnswer opens the summary with a kernel's time, its bound and what to change.
func (a *app) printAnswer(k kernelRow, kernels int) {
	a.printField("Kernel", "%s", display.Shorten(k.Name, 2*screenWidth))
	var dispatch *int
	if kernels > 1 {
		dispatch = &k.dispatch.Dispatch
		a.printField("", "the longest of %s, in dispatch %d; choose another with --dispatch or --kernel", display.Count(kernels), *dispatch)
	}
	a.printField("Time", "%s", describeTime(float64(k.Cycles), k.Timing))
	a.printParagraph("Bound", k.BoundReason)
	a.printFindings(k.Findings, dispatch)
	if k.Instructions > 0 {
		sample := ""
		if k.Sampled {
			sample = "; these findings are from the first workgroups, and --full follows all"
		}
		a.printf("\nattdecode explain %s shows the critical path and the peaks%s", strings.Join(a.sameSelection(dispatch), " "), sample)
	}
}

// keepLongest puts the longest dispatches first if only some will be shown.
func (a *app) keepLongest(s *analysis.Summary) {
	if a.summaryTop == nil && !a.brief {
		return
	}
	cycles := func(d *analysis.DispatchSummary) (longest int64) {
		for i := range d.Kernels {
			longest = max(longest, d.Kernels[i].Cycles)
		}
		return longest
	}
	slices.SortStableFunc(s.Dispatches, func(a, b analysis.DispatchSummary) int { return cmp.Compare(cycles(&b), cycles(&a)) })
	if a.summaryTop != nil && *a.summaryTop > 0 {
		s.Dispatches = s.Dispatches[:min(len(s.Dispatches), *a.summaryTop)]
	}
}

// A kernelRow is one kernel in one dispatch.
type kernelRow struct {
	dispatch *analysis.DispatchSummary
	*analysis.KernelSummary
}

func largerFirst(a, b kernelRow) int { return a.Compare(b.KernelSummary) }

func kernelRows(s *analysis.Summary) (rows []kernelRow) {
	for i := range s.Dispatches {
		for k := range s.Dispatches[i].Kernels {
			rows = append(rows, kernelRow{&s.Dispatches[i], &s.Dispatches[i].Kernels[k]})
		}
	}
	return rows
}

func (a *app) printField(label, format string, args ...any) {
	fmt.Fprintf(a.out, "%-11s%s\n", label, display.Safe(fmt.Sprintf(format, args...)))
}

func (a *app) printOverview(s *analysis.Summary) {
	var gpus []string
	var streams int
	var bytes int64
	for _, d := range s.Dispatches {
		name := d.GPU
		if d.Product != "" {
			name += " (" + d.Product + ")"
		}
		if name != "" && !slices.Contains(gpus, name) {
			gpus = append(gpus, name)
		}
		streams, bytes = streams+len(d.Engines), bytes+d.Bytes
	}
	a.printField("GPU", "%s", strings.Join(gpus, ", "))
	a.printField("Trace", "%s, %s, %s: %s, %s instruction-traced, %s",
		display.Plural(len(s.Dispatches), "dispatch"), display.Plural(streams, "stream"), display.Bytes(bytes),
		display.Plural(s.Waves, "wave"), display.Count(s.DetailedWaves), display.Plural(s.Instructions, "instruction"))
}

func (a *app) printKernelList(rows []kernelRow) {
	first := rows[0].dispatch
	manyProcesses := slices.ContainsFunc(rows, func(r kernelRow) bool { return r.dispatch.Process != first.Process })
	manyGPUs := slices.ContainsFunc(rows, func(r kernelRow) bool { return r.dispatch.Agent != first.Agent })
	shown := rows
	if listed := *cmp.Or(a.summaryTop, new(listedKernels)); listed > 0 && len(rows) > listed {
		shown = slices.SortedStableFunc(slices.Values(rows), largerFirst)[:listed]
	}
	t := display.NewTable("process", ">agent", ">dispatch", ">cycles", ">time", ">waves", ">traced", ">instructions", "kernel")
	for _, r := range shown {
		var process, agent string
		if manyProcesses {
			process = r.dispatch.Process
		}
		if manyGPUs {
			agent = fmt.Sprint(r.dispatch.Agent)
		}
		t.Add(process, agent, fmt.Sprint(r.dispatch.Dispatch), display.Count(r.Cycles), orElse(r.TimeUS, microseconds, ""), display.Count(r.Waves),
			display.Count(r.DetailedWaves), display.Count(r.Instructions), display.Shorten(r.Name, screenWidth/2))
	}
	fmt.Fprintln(a.out)
	t.Print(a.out)
	if len(shown) < len(rows) {
		fmt.Fprintf(a.out, "and %s shorter ones; --json lists them all\n", display.Count(len(rows)-len(shown)))
	}
}

func (a *app) printKernel(k kernelRow) {
	if launched := k.dispatch.Launched; launched != "" && launched != k.Name {
		a.printField("Launched", "%s", display.Shorten(launched, 2*screenWidth))
	}
	a.printResources(k.Resources)
	a.printField("Occupancy", "%s on %s in %s cycles; waves/SIMD: mean %.2f, peak %d", display.Plural(k.Waves, "wave"),
		display.Plural(k.ComputeUnits, "compute unit"), display.Count(k.Cycles), k.MeanWavesPerSIMD, k.PeakWavesPerSIMD)
	if k.Limit != nil {
		a.printField("", "theoretical occupancy: %s", describeLimit(k.Limit))
	}
	if k.Instructions == 0 {
		return
	}
	duration := "unknown"
	if k.MeanWaveCycles() > 0 {
		duration = display.Round(k.MeanWaveCycles()) + " cycles"
	}
	a.printField("Traced", "%s on the target CU, mean wave duration %s, %s", display.Plural(k.DetailedWaves-k.EmptyWaves, "wave"),
		duration, display.Plural(k.Instructions, "instruction"))
	a.printEmptyWaves(k.EmptyWaves)
	total := k.States.Total()
	a.printField("Wave time", "exec %s, wait %s, stall %s, idle %s", display.Percent(k.States.Exec, total),
		display.Percent(k.States.Wait, total), display.Percent(k.States.Stall, total), display.Percent(k.States.Idle, total))
	if k.MatrixUtilization != nil {
		a.printField("Matrix", "busy %s of the time in which a SIMD holds a wave", percent(*k.MatrixUtilization))
	}
	if len(k.TopStalls) == 0 {
		return
	}
	fmt.Fprintln(a.out, "\nTop stalls")
	t := display.NewTable(">cycles", ">of wave time", ">hits", ">address", "instruction", "source")
	t.Indent = "  "
	for _, s := range k.TopStalls {
		t.Add(display.Count(s.Stall), display.Percent(s.Stall, k.WaveTime()), display.Count(s.Hits), hex(s.PC),
			display.Shorten(analysis.Site{PC: s.PC, Text: s.Text}.Readable(), 44), inlinestack.Short(s.Source))
	}
	t.Print(a.out)
}
