package main

import (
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
	failAbove string
}

type diffResult struct {
	analysis.Diff
	// Gate is nil without --fail-above.
	Gate *gate `json:"gate"`
}

type gate struct {
	FailAbove float64 `json:"fail_above"`
	Failed    bool    `json:"failed"`
	// Kernels names those whose mean wave rose by more than FailAbove.
	Kernels []string `json:"kernels"`
}

func newDiff(a *app) *cobra.Command {
	d := &diffCommand{}
	command := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Compare two traces by kernel, stall class, loop and instruction",
		Long: `Compares two traces. Kernels are paired by name, and loops and instructions by
their opcodes, so addresses and registers may differ. --kernel, --dispatch and
--se apply to both.

With --fail-above, the exit status is 4 if any kernel's mean wave lives longer
by more than that share.`,
	}
	d.analysisCommand = newAnalysis(a, command, 0, nil)
	command.Args, command.RunE = needsTwoInputs, d.run
	d.addTopFlag("opcodes and instructions", 8)
	command.Flags().StringVar(&d.failAbove, "fail-above", "", "exit with status 4 if a mean wave rises by more than `PERCENT`, as in 5%")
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

func (d *diffCommand) gate() (*gate, error) {
	if !d.command.Flags().Changed("fail-above") {
		return nil, nil
	}
	// A bare 0.05 could mean 5% or 0.05%.
	number, isPercent := strings.CutSuffix(strings.TrimSpace(d.failAbove), "%")
	limit, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || math.IsNaN(limit) || math.IsInf(limit, 0) || limit < 0 || !isPercent && limit > 0 && limit < 1 {
		return nil, usagef("--fail-above %q: write a percentage, as in 5%% or 0.5%%", d.failAbove)
	}
	return &gate{FailAbove: limit / 100, Kernels: []string{}}, nil
}

func (d *diffCommand) run(command *cobra.Command, inputs []string) error {
	g, err := d.gate()
	if err != nil {
		return err
	}
	if d.top < 0 {
		return usagef("--top must not be negative; 0 lists all")
	}
	var traces [2]*att.Trace
	for i := range traces {
		if traces[i], err = d.open(command.Context(), inputs[i:i+1]); err != nil {
			return err
		}
		defer traces[i].Close()
	}
	diff, err := analysis.Compare(command.Context(), traces[0], traces[1])
	d.progress.clear()
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(diff.Kernels, func(k analysis.KernelDiff) bool { return k.MeanWave != nil }) {
		d.warn(diff.Diagnostics)
		return errors.New("nothing to compare: no kernel has whole waves in both traces; choose one kernel of each with --kernel 'OLD|NEW'")
	}
	r := diffResult{*diff, g}
	r.Kernels = slices.Clone(r.Kernels)
	for i := range r.Kernels {
		k := &r.Kernels[i]
		if command.Flags().Changed("top") {
			k.Opcodes, k.Instructions = limit(d.analysisCommand, k.Opcodes), limit(d.analysisCommand, k.Instructions)
		}
		if g != nil && k.Slower(g.FailAbove) {
			g.Failed, g.Kernels, d.status = true, append(g.Kernels, k.Kernel), exitSlower
		}
	}
	err = d.deliver(r, func() { d.printDiff(diff, g) })
	d.warn(diff.Diagnostics)
	return err
}

func (d *diffCommand) printDiff(diff *analysis.Diff, g *gate) {
	for i := range diff.Kernels[:min(len(diff.Kernels), shownKernels)] {
		if i > 0 {
			d.printf("\n%s", strings.Repeat("─", screenWidth))
		}
		d.printKernel(&diff.Kernels[i])
	}
	d.printLeftOut(len(diff.Kernels))
	for i, k := range limit(d.analysisCommand, diff.Unmatched) {
		if i == 0 {
			d.printf("")
		}
		d.printf("Only %s: %s", k.Side, display.Shorten(k.Kernel, screenWidth))
	}
	d.printRest(len(limit(d.analysisCommand, diff.Unmatched)), len(diff.Unmatched), "kernel")
	switch {
	case g == nil:
	case g.Failed:
		d.printf("\nFAILED: the mean wave rose by more than %.4g%% in %s", 100*g.FailAbove,
			display.Shorten(strings.Join(g.Kernels, ", "), 2*screenWidth))
	default:
		d.printf("\nPassed: no mean wave rose by more than %.4g%%", 100*g.FailAbove)
	}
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

func verdict(c analysis.Change) string {
	switch {
	case c.Delta == 0:
		return "no change"
	case c.Noise == nil:
		return "noise unknown, which takes two instruction-traced workgroups"
	case !c.Changed():
		return "within the noise of " + noise(c)
	case c.Delta < 0:
		return "faster, beyond the noise of " + noise(c)
	}
	return "slower, beyond the noise of " + noise(c)
}

func (d *diffCommand) printKernel(k *analysis.KernelDiff) {
	d.printField("Kernel", "%s", display.Shorten(k.Kernel, 2*screenWidth))
	if k.KernelAfter != k.Kernel {
		d.printField("Now named", "%s", display.Shorten(k.KernelAfter, 2*screenWidth))
	}
	if k.MeanWave == nil {
		d.printField("Mean wave", "unknown: a trace holds no wave from its start to its end")
		return
	}
	which := "instruction-traced"
	if !k.Detailed {
		which = "on any compute unit"
	}
	d.printField("Mean wave", "%s cycles (%s): %s", fromTo(*k.MeanWave), relative(*k.MeanWave), verdict(*k.MeanWave))
	d.printField("Waves", "%s %s, with a standard deviation of %s cycles", fromTo(k.Waves), which, fromTo(k.Spread))
	d.printField("Dispatch", "%s cycles (%s), %s waves on the traced engines",
		fromTo(k.DispatchCycles), relative(k.DispatchCycles), fromTo(k.DispatchWaves))
	if k.Detailed {
		d.printField("Executed", "%s instructions per wave (%s)", fromTo(k.InstructionsPerWave), relative(k.InstructionsPerWave))
	}
	if u := k.MatrixUtilization; u != nil {
		d.printField("Matrix", "busy %s → %s per SIMD", percent(u.Before), percent(u.After))
	}
	if k.WaveMisleads() {
		d.printNote("Warning: wave duration does not follow the dispatch's time here, as when the grid or the occupancy changes. " +
			"Judge by the dispatch.")
	}
	d.printChanges(k)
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
			display.Shorten(i.Text, 40), inlinestack.Short(i.Source))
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
