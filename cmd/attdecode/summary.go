package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/inlinestack"
)

func init() { commands = append(commands, newSummary) }

func newSummary(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "summary INPUT...",
		Short: "Summarise a trace, as attdecode does with no command",
		Args:  needsInput,
		RunE:  a.onTrace(a.summary),
	}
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
		return a.printJSON(s)
	}
	a.printOverview(s)
	rows := kernelRows(s)
	if len(rows) == 0 {
		a.printCompleteness(s.Diagnostics)
		return nil
	}
	heaviest, many := slices.MinFunc(rows, largerFirst), len(rows) > 1
	if many {
		a.printKernelList(rows)
	}
	a.printKernel(heaviest, many)
	a.printCompleteness(s.Diagnostics)
	a.printFindings(heaviest, many)
	return nil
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
	if len(rows) > listedKernels {
		shown = slices.SortedStableFunc(slices.Values(rows), largerFirst)[:listedKernels]
	}
	t := display.NewTable("process", ">agent", ">dispatch", ">cycles", ">waves", ">traced", ">instructions", "kernel")
	for _, r := range shown {
		var process, agent string
		if manyProcesses {
			process = r.dispatch.Process
		}
		if manyGPUs {
			agent = fmt.Sprint(r.dispatch.Agent)
		}
		t.Add(process, agent, fmt.Sprint(r.dispatch.Dispatch), display.Count(r.Cycles), display.Count(r.Waves),
			display.Count(r.DetailedWaves), display.Count(r.Instructions), display.Shorten(r.Name, screenWidth/2))
	}
	fmt.Fprintln(a.out)
	t.Print(a.out)
	if len(shown) < len(rows) {
		fmt.Fprintf(a.out, "and %s shorter ones; --json lists them all\n", display.Count(len(rows)-len(shown)))
	}
}

func (a *app) printKernel(k kernelRow, oneOfMany bool) {
	fmt.Fprintln(a.out)
	if oneOfMany {
		fmt.Fprintf(a.out, "The longest, in dispatch %d (choose another with --dispatch or --kernel):\n", k.dispatch.Dispatch)
	}
	a.printField("Kernel", "%s", display.Shorten(k.Name, 2*screenWidth))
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
	a.printField("Traced", "%s on the target CU, mean wave duration %s cycles, %s", display.Plural(k.DetailedWaves-k.EmptyWaves, "wave"),
		display.Round(k.MeanWaveCycles()), display.Plural(k.Instructions, "instruction"))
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
			display.Shorten(s.Text, 44), inlinestack.Short(s.Source))
	}
	t.Print(a.out)
}

// printCompleteness makes the diagnostics part of the summary. They go to
// standard error as well, unless that would show them twice.
func (a *app) printCompleteness(diagnostics []att.Diagnostic) {
	if len(diagnostics) == 0 {
		fmt.Fprintln(a.out, "\nNothing is missing from the trace.")
		return
	}
	fmt.Fprintln(a.out, "\nWhat is missing or assumed")
	printDiagnostics(a.out, diagnostics, func(line string) string { return "  " + line })
	if sameDestination(a.stdout, a.stderr) {
		a.account(diagnostics)
	}
}

// printFindings ends the summary with what costs a kernel most.
func (a *app) printFindings(k kernelRow, oneOfMany bool) {
	if len(k.Findings) == 0 {
		return
	}
	fmt.Fprintln(a.out, "\nFindings")
	for i, f := range k.Findings {
		const indent = "     "
		a.printf("  %d. %s: %s of %s", i+1, f.Title, percent(f.Share), f.ShareOf)
		fmt.Fprintln(a.out, indent+display.Wrap(display.Safe(f.Evidence), screenWidth-len(indent), indent))
		a.printf("%sattdecode %s %s", indent, f.Command, strings.Join(a.sameSelection(k, oneOfMany), " "))
	}
}

// sameSelection returns the arguments with which another command reads the same kernel.
func (a *app) sameSelection(k kernelRow, oneOfMany bool) (args []string) {
	add := func(flag string, values ...string) {
		for _, value := range values {
			args = append(args, flag, shellWord(value))
		}
	}
	if oneOfMany || len(a.dispatches) > 0 {
		add("--dispatch", fmt.Sprint(k.dispatch.Dispatch))
	}
	if len(a.engines) > 0 {
		add("--se", a.engines.String())
	}
	if a.kernel != "" {
		add("--kernel", a.kernel)
	}
	add("--code", a.code...)
	add("--load", a.loads...)
	if len(a.inputs) > 2 {
		return append(args, "INPUT...")
	}
	for _, input := range a.inputs {
		args = append(args, shellWord(input))
	}
	return args
}

// shellWord quotes text for a POSIX shell, if it needs that.
func shellWord(text string) string {
	if !strings.ContainsAny(text, " \t\n'\"`$&|;<>()[]{}*?!#~^") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
