package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/export/arrow"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/inlinestack"
	"github.com/attkit/attkit/internal/table/arrowfile"
	"github.com/attkit/attkit/internal/table/results"
)

const (
	// shownKernels is how many kernels a command describes on a terminal.
	shownKernels = 3
	// instructionWidth is the room for an instruction in a table.
	instructionWidth = 52
)

// analysisCommand is what the commands that analyse a trace share.
type analysisCommand struct {
	*app
	command *cobra.Command
	options analysis.Options
	output  string
	top     int
	// sources finds source text while a result is shown.
	sources *addresstable.Sources
	// trace is what a result is of, unless it is of several.
	trace *att.Trace
}

var errNegativeTop = usagef("--top must not be negative; 0 lists all")

type showFunc func(*analysisCommand, *analysis.Results) error

// newAnalysis completes a command that computes some analyses and shows them.
func newAnalysis(a *app, command *cobra.Command, parts analysis.Parts, show showFunc) *analysisCommand {
	c := &analysisCommand{app: a, command: command, options: analysis.Options{Parts: parts}}
	command.Args = needsInput
	command.RunE = func(command *cobra.Command, inputs []string) error {
		const mostPoints = 1 << 16
		if c.top < 0 {
			return errNegativeTop
		}
		if c.options.Points < 0 || c.options.Points > mostPoints {
			return usagef("--points must be from 1 to %d", mostPoints)
		}
		return a.onTrace(func(ctx context.Context, trace *att.Trace) error {
			results, err := analysis.Run(ctx, trace, c.options)
			a.progress.clear()
			if err != nil {
				return err
			}
			c.trace, c.sources = trace, trace.Sources(a.sourceDirs...)
			return show(c, results)
		})(command, inputs)
	}
	c.addOutputFlag()
	a.addNarrowingFlags(command)
	return c
}

func (c *analysisCommand) addOutputFlag() {
	c.command.Flags().StringVarP(&c.output, "output", "o", "", "also write the result as Arrow tables in the folder `DIR`")
	_ = c.command.MarkFlagDirname("output") // fails only for an unknown flag
}

func (c *analysisCommand) addTopFlag(what string, usual int) {
	c.command.Flags().IntVar(&c.top, "top", usual, "list `N` "+what+", or all with 0; --json lists all unless this is given")
}

func (c *analysisCommand) addPointsFlag() {
	c.command.Flags().IntVar(&c.options.Points, "points", 0, "give each series over time at most `N` points (default 128)")
}

// deliver writes a result's tables if asked to, and prints it as JSON or as text.
func (c *analysisCommand) deliver(result any, printText func()) error {
	var written []string
	if c.output != "" {
		var err error
		if written, err = c.writeTables(result); err != nil {
			return err
		}
	}
	if c.json {
		return c.printJSON(result)
	}
	printText()
	if written != nil {
		c.printf("\nWrote %s to %s", display.Plural(len(written), "Arrow table"), c.output)
	}
	return nil
}

func (c *analysisCommand) writeTables(result any) ([]string, error) {
	if c.trace == nil {
		return results.Write(c.output, c.command.Name(), result, arrowfile.Format(), nil)
	}
	defer c.progress.clear()
	return arrow.WriteResult(c.command.Context(), c.trace, c.output, c.command.Name(), result)
}

// printf prints a line. Only its format may hold control characters.
func (a *app) printf(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = display.Safe(text)
		}
	}
	fmt.Fprintf(a.out, format+"\n", args...)
}

// printNote prints a paragraph that explains what came before.
func (a *app) printNote(text string) {
	fmt.Fprintln(a.out, "\n"+display.Wrap(display.Safe(text), screenWidth, ""))
}

// printParagraph is printField for text that may take several lines.
func (a *app) printParagraph(label, text string) {
	const labelWidth = 11
	fmt.Fprintf(a.out, "%-*s%s\n", labelWidth, label, display.Wrap(display.Safe(text), screenWidth-labelWidth, strings.Repeat(" ", labelWidth)))
}

// limit returns the first --top rows.
func limit[T any](c *analysisCommand, rows []T) []T {
	if c.top == 0 {
		return rows
	}
	return rows[:min(len(rows), c.top)]
}

// limitEach applies a --top that was given to each kernel's rows.
func limitEach[T any, K comparable](c *analysisCommand, rows []T, kernel func(T) K) []T {
	if !c.command.Flags().Changed("top") || c.top == 0 {
		return rows
	}
	seen := map[K]int{}
	return slices.DeleteFunc(slices.Clone(rows), func(row T) bool {
		seen[kernel(row)]++
		return seen[kernel(row)] > c.top
	})
}

// where returns the rows for which keep is true.
func where[T any](rows []T, keep func(*T) bool) (kept []T) {
	for i := range rows {
		if keep(&rows[i]) {
			kept = append(kept, rows[i])
		}
	}
	return kept
}

func (c *analysisCommand) printRest(shown, all int, noun string) {
	if shown < all {
		c.printf("and %s; --top 0 lists all", display.Plural(all-shown, "more "+noun))
	}
}

// printLeftOut says how many kernels were not described.
func (a *app) printLeftOut(all int) {
	if all > shownKernels {
		a.printf("\n%s left out; choose with --kernel or --dispatch, or use --json", display.Plural(all-shownKernels, "more kernel"))
	}
}

// eachKernel describes the kernels that took longest, each under a heading. It reports
// whether there were any.
func (c *analysisCommand) eachKernel(kernels []analysis.Kernel, describe func(*analysis.Kernel)) bool {
	if len(kernels) == 0 {
		c.printf("No wave ran on the traced engines.")
		return false
	}
	mixed := slices.ContainsFunc(kernels, func(k analysis.Kernel) bool {
		return k.Process != kernels[0].Process || k.Agent != kernels[0].Agent
	})
	kernels = slices.SortedStableFunc(slices.Values(kernels), func(a, b analysis.Kernel) int {
		return cmp.Or(cmp.Compare(min(b.Instructions, 1), min(a.Instructions, 1)), cmp.Compare(b.AllCycles(), a.AllCycles()))
	})
	for i := range kernels[:min(len(kernels), shownKernels)] {
		k := &kernels[i]
		if i > 0 {
			c.printf("\n%s", strings.Repeat("─", screenWidth))
		}
		c.printField("Kernel", "%s", display.Shorten(k.Name, 2*screenWidth))
		if mixed {
			c.printField("Process", "%s, agent %d", k.Process, k.Agent)
		}
		dispatches := fmt.Sprint("dispatch ", k.Dispatch.ID)
		if k.Dispatches > 1 {
			dispatches = display.Plural(k.Dispatches, "dispatch") + " together"
		}
		c.printField("Time", "%s", describeTime(k.Cycles, k.Timing))
		c.printField("Traced", "%s, %s wave-cycles, %s (%s, %s)", display.Plural(k.ActiveWaves(), "wave"), display.Count(k.WaveTime),
			display.Plural(k.Instructions, "instruction"), k.GPU, dispatches)
		c.printEmptyWaves(k.EmptyWaves)
		describe(k)
	}
	c.printLeftOut(len(kernels))
	return true
}

// hasCode reports whether any of a kernel's instructions has an address, and
// says what is lacking.
func (c *analysisCommand) hasCode(k *analysis.Kernel) bool {
	switch {
	case k.Waves == 0:
		c.printf("\nNo wave of this kernel ran on the target CU; `attdecode occupancy` shows where they ran.")
	case k.Instructions == 0:
		c.printf("\nThe waves on the target CU hold no instructions; `attdecode waves` shows their lifetimes.")
	case k.Unresolved == k.Instructions:
		c.printf("\nNo instruction has an address; name the kernel's code object with --code.")
	case k.Unresolved > 0:
		c.printf("\n%s have no address, and count only in the classes and lifetimes.", display.Plural(k.Unresolved, "instruction"))
	}
	return k.Unresolved < k.Instructions
}

func (a *app) printEmptyWaves(n int64) {
	if n > 0 {
		a.printField("", "left out of every share and mean: %s without instructions in the trace", display.Plural(n, "wave"))
	}
}

func microseconds(us float64) string {
	if us < 10 {
		return fmt.Sprintf("%.2f µs", us)
	}
	return figure(us) + " µs"
}

func describeTime(cycles float64, t analysis.Timing) string {
	if t.TimeUS == nil {
		return display.Round(cycles) + " cycles; the trace has no clock to give them in µs"
	}
	text := fmt.Sprintf("%s: %s cycles at %.2f GHz", microseconds(*t.TimeUS), display.Round(cycles), *t.ClockGHz)
	if t.ClockAssumed {
		text += ", if the realtime clock runs at 100 MHz"
	}
	return text
}

func (a *app) printTable(t *display.Table) {
	fmt.Fprintln(a.out)
	t.Print(a.out)
}

func hex(pc uint64) string { return fmt.Sprintf("%#x", pc) }

func shortInstruction(text string) string { return display.Shorten(text, instructionWidth) }

func className(class analysis.Class) string { return strings.ReplaceAll(class.String(), "_", " ") }

// orElse formats a value that may be unknown.
func orElse[T any](value *T, format func(T) string, otherwise string) string {
	if value == nil {
		return otherwise
	}
	return format(*value)
}

func percent(share float64) string { return display.Percent(share, 1) }

// mean writes total/n, with a decimal where that matters.
func mean(total, n int64) string {
	if n == 0 {
		return "-"
	}
	return figure(float64(total) / float64(n))
}

func figure(x float64) string {
	if x > -100 && x < 100 {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", x), ".0")
	}
	return display.Round(x)
}

func signed(x float64) string {
	text := figure(x)
	if text == "0" || text == "-0" {
		return "0"
	}
	if x > 0 {
		return "+" + text
	}
	return text
}

// printExtra says where a wave spent more time than others did. It leaves out
// what is under a twentieth of the whole.
func (a *app) printExtra(whole float64, classes []analysis.ClassDelta, sites []analysis.SiteDelta) {
	var parts []string
	for _, c := range classes {
		if max(c.Cycles, -c.Cycles) >= whole/20 {
			parts = append(parts, className(c.Class)+" "+signed(c.Cycles))
		}
	}
	if parts != nil {
		a.printf("  by class: %s", strings.Join(parts, ", "))
	}
	for _, s := range sites[:min(len(sites), 3)] {
		if s.Cycles >= whole/20 {
			line := fmt.Sprintf("  %9s  %s  %-*s  %s", signed(s.Cycles), hex(s.PC), instructionWidth,
				shortInstruction(s.Readable()), inlinestack.Short(s.Source))
			a.printf("%s", strings.TrimRight(line, " "))
		}
	}
}
