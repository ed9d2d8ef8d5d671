package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/inlinestack"
)

func init() { commands = append(commands, newDiff) }

type diffCommand struct {
	*analysisCommand
	failAbove, gateOn string
	diffOptions       analysis.DiffOptions
}

type diffResult struct {
	analysis.Diff
	// Gate is nil without --fail-above.
	Gate *analysis.Gate `json:"gate"`
}

func newDiff(a *app) *cobra.Command {
	d := &diffCommand{}
	command := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Compare two traces by kernel, stall class, loop and instruction",
		Long: `Compares two traces. Kernels are paired by name, and loops and instructions by
their opcodes, so addresses and registers may differ. --kernel, --dispatch and
--se apply to both.

The verdict follows the dispatch's cycles. With --fail-above, the exit status is 4
if they rose by more than that share in any kernel. A kernel that cannot be judged
gives 3 if trace data was lost, and else 5.`,
	}
	d.analysisCommand = newAnalysis(a, command, 0, nil)
	command.Args, command.RunE = needsTwoInputs, d.run
	d.addTopFlag("opcodes and instructions of each kernel", 8)
	command.Flags().StringVar(&d.failAbove, "fail-above", "", "exit with status 4 if a kernel is slower by more than `PERCENT`, as in 5%")
	command.Flags().StringVar(&d.gateOn, "gate-on", string(analysis.GateOnDispatch), "the `FIGURE` that --fail-above follows: dispatch, or wave for the mean wave duration")
	command.Flags().BoolVar(&d.diffOptions.Renamed, "renamed", false, "pair the one kernel of each trace that has no namesake, however unlike their code is")
	return command
}

func needsTwoInputs(_ *cobra.Command, args []string) error {
	switch {
	case len(args) != 2:
		return usagef("diff takes two inputs, BEFORE and AFTER, but was given %d", len(args))
	case args[0] == files.Stdin && args[1] == files.Stdin:
		return usagef("only one of the two inputs can be standard input")
	}
	return nil
}

// gateLimit returns the share of --fail-above, or nil.
func (d *diffCommand) gateLimit() (*float64, error) {
	switch gated := d.command.Flags().Changed("fail-above"); {
	case d.gateOn != string(analysis.GateOnDispatch) && d.gateOn != string(analysis.GateOnWave):
		return nil, usagef("--gate-on %q: write dispatch or wave", d.gateOn)
	case !gated && d.command.Flags().Changed("gate-on"):
		return nil, usagef("--gate-on needs a limit; add --fail-above 5%%")
	case !gated:
		return nil, nil
	}
	// A bare 0.05 could mean 5% or 0.05%.
	number, isPercent := strings.CutSuffix(strings.TrimSpace(d.failAbove), "%")
	limit, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || math.IsNaN(limit) || math.IsInf(limit, 0) || limit < 0 || !isPercent && limit > 0 && limit < 1 {
		return nil, usagef("--fail-above %q: write a percentage, as in 5%% or 0.5%%", d.failAbove)
	}
	return new(limit / 100), nil
}

func (d *diffCommand) run(command *cobra.Command, inputs []string) error {
	failAbove, err := d.gateLimit()
	if err != nil {
		return err
	}
	if d.top < 0 {
		return errNegativeTop
	}
	var traces [2]*att.Trace
	for i := range traces {
		if traces[i], err = d.open(command.Context(), inputs[i:i+1]); err != nil {
			return err
		}
		defer traces[i].Close()
	}
	diff, err := d.diffOptions.Compare(command.Context(), traces[0], traces[1])
	d.progress.clear()
	if err != nil {
		return err
	}
	if len(diff.Kernels) == 0 {
		d.warn(diff.Diagnostics)
		return errors.New("nothing to compare: the traces have no kernel in common, by name or by code; " +
			"to compare two all the same, add --kernel 'OLD|NEW' --renamed")
	}
	r := diffResult{Diff: *diff}
	if failAbove != nil {
		r.Gate = new(diff.Gate(*failAbove, analysis.GateFigure(d.gateOn)))
	}
	r.Kernels = slices.Clone(r.Kernels)
	for i := range r.Kernels {
		k := &r.Kernels[i]
		if command.Flags().Changed("top") {
			k.Opcodes, k.Instructions = limit(d.analysisCommand, k.Opcodes), limit(d.analysisCommand, k.Instructions)
		}
	}
	err = d.deliver(r, func() { d.printDiff(diff, r.Gate) })
	d.warn(diff.Diagnostics)
	switch g := r.Gate; {
	case g != nil && len(g.Kernels) > 0:
		d.status = exitSlower
	case g != nil && g.Failed:
		d.status = cmp.Or(d.status, exitUnjudged)
	}
	return err
}

func (d *diffCommand) printDiff(diff *analysis.Diff, g *analysis.Gate) {
	kernels := slices.SortedStableFunc(slices.Values(diff.Kernels), func(a, b analysis.KernelDiff) int {
		return cmp.Compare(b.DispatchCycles.Before, a.DispatchCycles.Before)
	})
	for i := range kernels[:min(len(kernels), shownKernels)] {
		if i > 0 {
			d.printf("\n%s", strings.Repeat("─", screenWidth))
		}
		d.printKernel(&kernels[i])
	}
	d.printLeftOut(len(diff.Kernels))
	for i, k := range limit(d.analysisCommand, diff.Unmatched) {
		if i == 0 {
			d.printf("")
		}
		d.printf("Only %s: %s", k.Side, display.Shorten(k.Kernel, screenWidth))
	}
	d.printRest(len(limit(d.analysisCommand, diff.Unmatched)), len(diff.Unmatched), "kernel")
	if g != nil {
		d.printGate(g)
	}
}

func (d *diffCommand) printGate(g *analysis.Gate) {
	figure := map[analysis.GateFigure]string{analysis.GateOnDispatch: "dispatch's cycles", analysis.GateOnWave: "mean wave duration"}[g.On]
	if !g.Failed {
		d.printf("\nPassed: no kernel's %s rose by more than %.4g%%", strings.TrimPrefix(figure, "dispatch's "), 100*g.FailAbove)
	}
	if len(g.Kernels) > 0 {
		d.printf("\nFAILED: the %s rose by more than %.4g%% in %s", figure, 100*g.FailAbove,
			display.Shorten(strings.Join(g.Kernels, ", "), 2*screenWidth))
	}
	shown := limit(d.analysisCommand, g.Unjudged)
	for _, u := range shown {
		d.printNote(fmt.Sprintf("FAILED: cannot judge %s: %s", cmp.Or(display.Shorten(u.Kernel, screenWidth), "the traces"), u.Reason))
	}
	d.printRest(len(shown), len(g.Unjudged), "kernel")
}

func relative(c analysis.Change) string {
	if c.Delta == 0 {
		return "0.0%"
	}
	return orElse(c.Relative, func(share float64) string { return fmt.Sprintf("%+.1f%%", 100*share) }, "new")
}

func noise(c analysis.Change) string {
	return orElse(c.Noise, func(n float64) string { return "±" + figure(n) }, "")
}

func fromTo(c analysis.Change) string { return figure(c.Before) + " → " + figure(c.After) }

func (d *diffCommand) printKernel(k *analysis.KernelDiff) {
	d.printField("Kernel", "%s", display.Shorten(k.Kernel, 2*screenWidth))
	if k.KernelAfter != k.Kernel {
		d.printField("Now named", "%s", display.Shorten(k.KernelAfter, 2*screenWidth))
	}
	d.printParagraph("Verdict", fmt.Sprintf("%s: %s", k.Verdict, k.Reason))
	if k.Verdict == analysis.VerdictUnknown {
		d.printField("", "The figures below are of what the traces hold, and do not say which is faster.")
	}
	d.printField("Dispatch", "%s cycles (%s), %s waves on the traced engines",
		fromTo(k.DispatchCycles), relative(k.DispatchCycles), fromTo(k.DispatchWaves))
	if t := k.TimeUS; t != nil {
		d.printField("Time", "%s → %s (%s), at %.2f → %.2f GHz", microseconds(t.Before), microseconds(t.After), relative(*t), k.ClockGHz.Before, k.ClockGHz.After)
	}
	defer d.printChanges(k)
	if k.MeanWave == nil {
		d.printField("Mean wave", "unknown: a trace holds no wave from its start to its end")
		return
	}
	which := "instruction-traced"
	if !k.Detailed {
		which = "on any compute unit"
	}
	d.printField("Mean wave", "%s cycles (%s), noise %s", fromTo(*k.MeanWave), relative(*k.MeanWave), cmp.Or(noise(*k.MeanWave), "unknown"))
	d.printField("Waves", "%s %s, with a standard deviation of %s cycles", fromTo(k.Waves), which, fromTo(k.Spread))
	if k.Detailed {
		d.printField("Executed", "%s instructions per wave (%s)", fromTo(k.InstructionsPerWave), relative(k.InstructionsPerWave))
	}
	if u := k.MatrixUtilization; u != nil {
		d.printField("Matrix", "busy %s → %s per SIMD", percent(u.Before), percent(u.After))
	}
}

func (d *diffCommand) printFindingChanges(changes []analysis.FindingChange) {
	if len(changes) == 0 {
		return
	}
	t := display.NewTable("finding", ">at most before", ">after", "")
	for _, c := range changes {
		t.Add(c.Status, orElse(c.Before, percent, "-"), orElse(c.After, percent, "-"), c.Title)
	}
	d.printTable(t)
}

// A changeTable prints changes, and after them what they are of.
type changeTable struct {
	*display.Table
	rows int
}

func newChangeTable(headings ...string) *changeTable {
	return &changeTable{Table: display.NewTable(append([]string{">before", ">after", ">change", ">noise"}, headings...)...)}
}

func (t *changeTable) add(c analysis.Change, cells ...string) {
	t.Add(append([]string{figure(c.Before), figure(c.After), signed(c.Delta), noise(c)}, cells...)...)
	t.rows++
}

func (d *diffCommand) printChanges(k *analysis.KernelDiff) {
	for _, w := range k.Warnings {
		d.printParagraph("Warning", w.Message)
	}
	d.printFindingChanges(k.Findings)
	classes := newChangeTable("class", "")
	for _, c := range where(k.Classes, func(c *analysis.ClassChange) bool { return c.Delta != 0 }) {
		classes.add(c.Change, className(c.Class), map[bool]string{false: "(noise)"}[c.Changed()])
	}
	loops := newChangeTable("loop before", "after", ">trips", ">cycles per iteration", ">standard deviation")
	for _, l := range limit(d.analysisCommand, where(k.Loops, func(l *analysis.LoopChange) bool { return l.Delta != 0 })) {
		loops.add(l.Change, orElse(l.StartPCBefore, hex, "-"), orElse(l.StartPCAfter, hex, "-"),
			fromTo(l.Trips), fromTo(l.IterationCycles), fromTo(l.Spread))
	}
	opcodes := newChangeTable("opcode", ">stall", ">executions")
	for _, o := range limit(d.analysisCommand, where(k.Opcodes, func(o *analysis.OpcodeChange) bool { return o.Changed() })) {
		opcodes.add(o.Change, o.Mnemonic, fromTo(o.Stall), fromTo(o.Hits))
	}
	instructions := newChangeTable("address", "now", "instruction", "source")
	for _, i := range limit(d.analysisCommand, where(k.Instructions, func(i *analysis.InstructionChange) bool { return i.Changed() })) {
		instructions.add(i.Change, orElse(i.PCBefore, hex, "-"), orElse(i.PCAfter, hex, "-"),
			display.Shorten(analysis.Site{PC: *cmp.Or(i.PCAfter, i.PCBefore), Text: i.Text}.Readable(), 40), inlinestack.Short(i.Source))
	}
	if classes.rows+loops.rows+opcodes.rows+instructions.rows == 0 {
		if k.Detailed {
			d.printf("\nNo change in any class, loop or instruction.")
		}
		return
	}
	d.printf("\nThe largest changes, in cycles per wave")
	for _, t := range []*changeTable{classes, loops, opcodes, instructions} {
		if t.rows > 0 {
			d.printTable(t.Table)
		}
	}
}
