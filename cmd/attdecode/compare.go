package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/files"
)

func init() { commands = append(commands, newCompare) }

func newCompare(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "compare (VARIANT... | RANKS)",
		Short: "Rank variants of a kernel by their time, or find the slowest rank of a parallel job",
		Long: `Ranks the longest kernel of the first trace, or the one chosen with --kernel, against
its counterpart in each of the others. Captures of one ISA are reruns, and give the noise.

With one input that holds several ranks, shows for each kernel the slowest rank and
where it differs from a typical one.`,
	}
	c := newAnalysis(a, command, 0, nil)
	c.addTopFlag("variants, the fastest first, or kernels of a parallel job", 0)
	byRank := command.Flags().Bool("by-rank", false, "take all the inputs as ranks of one job, not as variants")
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usagef("compare takes two inputs or more, one for each variant, or a capture of several ranks")
		}
		if at := slices.Index(args, files.Stdin); at >= 0 && slices.Contains(args[at+1:], files.Stdin) {
			return usagef("only one of the inputs can be standard input")
		}
		return nil
	}
	command.RunE = func(command *cobra.Command, inputs []string) error {
		if c.top < 0 {
			return errNegativeTop
		}
		if *byRank || len(inputs) == 1 {
			return a.onTrace(c.compareRanks)(command, inputs)
		}
		traces := make([]analysis.NamedTrace, len(inputs))
		for i, input := range inputs {
			trace, err := a.open(command.Context(), []string{input})
			if err != nil {
				return err
			}
			defer trace.Close()
			traces[i] = analysis.NamedTrace{Name: input, Trace: trace}
		}
		ranking, err := analysis.Rank(command.Context(), traces)
		a.progress.clear()
		if err != nil {
			return err
		}
		ranking.Variants = limit(c, ranking.Variants)
		err = c.deliver(ranking, func() { a.printRanking(ranking) })
		a.warn(ranking.Diagnostics)
		return err
	}
	return command
}

func (a *app) printRanking(r *analysis.Ranking) {
	oneName := !slices.ContainsFunc(r.Variants, func(v analysis.Variant) bool { return v.Kernel != r.Variants[0].Kernel })
	if oneName {
		a.printField("Kernel", "%s", display.Shorten(r.Variants[0].Kernel, 2*screenWidth))
	}
	a.printField("Noise", "%s", orElse(r.Noise, func(n float64) string { return "reruns of one ISA differ by up to " + percent(n) },
		"not measured; add a second capture of one variant"))
	t := display.NewTable(">rank", "variant", "kernel", ">ISA", ">time", ">cycles", ">to fastest", ">matrix", "bound", "main finding")
	number := func(n int) string { return fmt.Sprint(n) }
	for _, v := range r.Variants {
		relative := orElse(v.Relative, func(x float64) string { return fmt.Sprintf("%.2f×", x) }, "")
		if v.Verdict == analysis.VerdictSame && *v.Rank > 1 {
			relative = "≈ " + relative
		}
		t.Add(orElse(v.Rank, number, "-"), v.Name, map[bool]string{false: display.Shorten(v.Kernel, 24)}[oneName], orElse(v.ISA, number, "?"), orElse(v.TimeUS, microseconds, ""), display.Round(v.Cycles), relative,
			orElse(v.MatrixUtilization, percent, ""), string(v.Bound)+map[bool]string{true: " (ceiling)"}[v.AtCeiling],
			orElse(v.Finding, func(f analysis.Finding) string {
				return fmt.Sprintf("%s, at most %.0f%%", spaced(f.Kind), 100*f.AtMost)
			}, ""))
	}
	a.printTable(t)
	if slices.ContainsFunc(r.Variants[1:], func(v analysis.Variant) bool { return v.Verdict == analysis.VerdictSame }) {
		a.printf("≈ marks what is within the noise of the fastest.")
	}
	for _, v := range where(r.Variants, func(v *analysis.Variant) bool { return v.Rank == nil }) {
		a.printNote(fmt.Sprintf("%s has no rank: %s.", v.Name, v.Reason))
	}
	for _, w := range r.Warnings {
		a.printNote("Warning: " + w.Message)
	}
}
