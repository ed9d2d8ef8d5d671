package main

import (
	"context"
	"fmt"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
)

// shownRanks is how many ranks a line of text names.
const shownRanks = 8

// compareRanks is compare for the ranks of one job.
func (c *analysisCommand) compareRanks(ctx context.Context, trace *att.Trace) error {
	if analysis.CountRanks(trace) < 2 {
		return usagef("compare takes two inputs or more, one for each variant, or a capture of several ranks; this has one process and one GPU")
	}
	skew, err := analysis.SkewOf(ctx, trace)
	c.progress.clear()
	if err != nil {
		return err
	}
	all := len(skew.Kernels)
	skew.Kernels = limit(c, skew.Kernels)
	return c.deliver(skew, func() { c.printSkew(skew, all) })
}

func (c *analysisCommand) printSkew(skew *analysis.Skew, all int) {
	c.printField("Ranks", "%d, with %s", skew.Ranks, display.Plural(all, "kernel"))
	t := display.NewTable("kernel", ">ranks", ">typical", "slowest rank", ">its time", ">excess", ">noise", "verdict")
	for _, k := range skew.Kernels {
		name, ranks := display.Shorten(k.Kernel, 28), fmt.Sprint(len(k.Ranks))
		if k.Slowest == nil {
			t.Add(name, ranks, "", "", "", "", "", "not compared")
			continue
		}
		verdict := map[analysis.Verdict]string{analysis.VerdictSlower: "slower", analysis.VerdictSame: "even", analysis.VerdictUnknown: "within scatter"}[k.Verdict]
		if k.Slowest.OtherWork != "" {
			verdict += ", other work"
		}
		t.Add(name, ranks, rankTime(&k, k.Typical), shortRank(k.Slowest), rankTime(&k, k.Slowest), excessOf(k.Slowest), percent(*k.Noise), verdict)
	}
	c.printTable(t)
	c.printRest(len(skew.Kernels), all, "kernel")
	for i := range skew.Kernels[:min(len(skew.Kernels), shownKernels)] {
		c.printKernelSkew(&skew.Kernels[i])
	}
	c.printLeftOut(len(skew.Kernels))
}

func (c *analysisCommand) printKernelSkew(k *analysis.KernelSkew) {
	c.printf("")
	c.printField("Kernel", "%s", display.Shorten(k.Kernel, 2*screenWidth))
	c.printParagraph("Skew", k.Reason)
	if k.Slowest != nil {
		c.printParagraph("Typical", fmt.Sprintf("%s: %s; the slowest is %s above the fastest", k.Typical.Name(), rankTime(k, k.Typical), percent(*k.Spread)))
	}
	if k.Verdict == analysis.VerdictSlower {
		c.printWhereRanksDiffer(k)
	}
	c.printRanks("Also slow", where(k.Ranks[1:], func(r *analysis.RankTime) bool { return r.Verdict == analysis.VerdictSlower }), excessOf)
	c.printRanks("Faster", where(k.Ranks, func(r *analysis.RankTime) bool { return r.Verdict == analysis.VerdictFaster }), excessOf)
	c.printRanks("Other work", where(k.Ranks, func(r *analysis.RankTime) bool { return r.OtherWork != "" }), func(r *analysis.RankTime) string { return r.OtherWork })
	c.printRanks("Left out", where(k.Ranks, func(r *analysis.RankTime) bool { return r.Reason != "" }), func(r *analysis.RankTime) string { return r.Reason })
	if k.Absent > 0 {
		c.printField("Absent", "from the traces of %s", display.Plural(k.Absent, "rank"))
	}
	for _, w := range k.Warnings {
		c.printParagraph("Warning", w.Message)
	}
}

func (c *analysisCommand) printWhereRanksDiffer(k *analysis.KernelSkew) {
	if len(k.Classes) == 0 {
		c.printField("Where", "the traced waves show no difference in cycles beyond their noise")
		return
	}
	var moved float64
	for _, class := range k.Classes {
		moved += max(class.Cycles, -class.Cycles)
	}
	c.printField("Where", "cycles of a traced wave, beyond the typical rank's")
	c.printExtra(moved, k.Classes, k.Sites)
}

func (a *app) printRanks(label string, ranks []analysis.RankTime, detail func(*analysis.RankTime) string) {
	var parts []string
	for i := range ranks[:min(len(ranks), shownRanks)] {
		parts = append(parts, fmt.Sprintf("%s (%s)", ranks[i].Name(), detail(&ranks[i])))
	}
	if len(ranks) > shownRanks {
		parts = append(parts, fmt.Sprintf("and %d more in --json", len(ranks)-shownRanks))
	}
	if parts != nil {
		a.printParagraph(label, strings.Join(parts, ", "))
	}
}

func excessOf(r *analysis.RankTime) string { return fmt.Sprintf("%+.1f%%", 100**r.Excess) }

func rankTime(k *analysis.KernelSkew, r *analysis.RankTime) string {
	if k.RankedBy == "cycles" {
		return display.Round(r.Cycles) + " cycles"
	}
	return microseconds(*r.TimeUS)
}

// shortRank keeps the end of a long name, where the paths of processes differ.
func shortRank(r *analysis.RankTime) string {
	const width = 28
	name := []rune(strings.TrimPrefix(r.Name(), "rank "))
	if r.Rank != nil || len(name) <= width {
		return display.Shorten(string(name), width)
	}
	return "…" + string(name[len(name)-width+1:])
}
