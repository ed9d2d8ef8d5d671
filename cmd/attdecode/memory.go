package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/inlinestack"
)

func init() { commands = append(commands, newMemory) }

func newMemory(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "memory INPUT...",
		Short: "Show each LDS instruction's bank conflicts, and how well each global access coalesces",
	}
	c := newAnalysis(a, command, analysis.PartMemory, showMemory)
	c.addTopFlag("LDS and global instructions of each kernel", 8)
	var size []uint
	command.Flags().UintSliceVar(&size, "workgroup", nil, "take `X,Y,Z` as the workgroup's size where the trace gives none")
	command.PreRunE = func(*cobra.Command, []string) error {
		const mostThreads = 1024
		if size == nil {
			return nil
		}
		all := append(size, 1, 1)
		if len(size) == 0 || len(size) > 3 || slices.Min(all) == 0 || slices.Max(all) > mostThreads || all[0]*all[1]*all[2] > mostThreads {
			return usagef("--workgroup takes one to three sizes, such as 256 or 16,16, of at most %d threads in all", mostThreads)
		}
		c.options.Workgroup = [3]uint32{uint32(all[0]), uint32(all[1]), uint32(all[2])}
		return nil
	}
	return command
}

// These put the instructions that waste the most first, and then those that cost the most.

func worseLDSFirst(a, b analysis.LDSAccess) int {
	return cmp.Or(cmp.Compare(a.KernelID, b.KernelID), cmp.Compare(b.Cycles-b.IdealCycles, a.Cycles-a.IdealCycles),
		cmp.Compare(b.Hits*int64(b.IdealPasses), a.Hits*int64(a.IdealPasses)))
}

func worseGlobalFirst(a, b analysis.GlobalAccess) int {
	aLines, aIdeal := totalLines(&a)
	bLines, bIdeal := totalLines(&b)
	return cmp.Or(cmp.Compare(a.KernelID, b.KernelID), cmp.Compare(bLines-bIdeal, aLines-aIdeal), cmp.Compare(bLines, aLines), cmp.Compare(b.Hits, a.Hits))
}

func totalLines(a *analysis.GlobalAccess) (lines, ideal float64) {
	if a.Lines == nil {
		return 0, 0
	}
	return *a.Lines * float64(a.Known), *a.IdealLines * float64(a.Known)
}

func showMemory(c *analysisCommand, results *analysis.Results) error {
	r := results.Memory
	lds, global := slices.SortedStableFunc(slices.Values(r.LDS), worseLDSFirst), slices.SortedStableFunc(slices.Values(r.Global), worseGlobalFirst)
	limited := *r
	if c.brief || c.command.Flags().Changed("top") && c.top > 0 {
		limited.LDS = append(r.LDS[:0:0], limitEach(c, lds, func(a analysis.LDSAccess) int { return a.KernelID })...)
		limited.Global = append(r.Global[:0:0], limitEach(c, global, func(a analysis.GlobalAccess) int { return a.KernelID })...)
	}
	return c.deliver(limited, func() {
		c.eachKernel(r.Kernels, func(k *analysis.Kernel) {
			if c.hasCode(k) {
				sample := &r.Samples[k.ID]
				c.printSample(sample)
				c.printLDS(where(lds, func(a *analysis.LDSAccess) bool { return a.KernelID == k.ID }),
					where(r.Remedies, func(m *analysis.Remedy) bool { return m.KernelID == k.ID }))
				c.printGlobal(where(global, func(a *analysis.GlobalAccess) bool { return a.KernelID == k.ID }), sample)
			}
		})
	})
}

func (c *analysisCommand) printSample(s *analysis.Sample) {
	if s.WavesReplayed+s.WavesRejected == 0 {
		c.printField("Replayed", "no wave: none has a whole path from the kernel's entry, or the GPU is not modelled")
		return
	}
	c.printField("Replayed", "%s; %s of %s wrong, %s of %s out of range", display.Plural(s.WavesReplayed, "wave"),
		display.Count(s.BranchesWrong), display.Plural(s.BranchesChecked, "known branch"),
		display.Count(s.AddressesOutside), display.Plural(s.AddressesChecked, "LDS access"))
	if s.WavesRejected > 0 {
		c.printField("", "nothing is reported from %s that failed these checks", display.Plural(s.WavesRejected, "wave"))
	}
	switch s.Workgroup {
	case "assumed":
		c.printField("", "the trace lacks the workgroup's size: one dimension and whole waves are assumed; see --workgroup")
	case "unknown":
		c.printField("", "the kernel uses threads' y or z, and the trace lacks the workgroup's size: give it with --workgroup X,Y,Z")
	}
}

// conflictText writes passes over the ideal.
func conflictText(conflict float64, rule string) string {
	if rule != analysis.RuleMeasured {
		return figure(conflict) + "×?"
	}
	return figure(conflict) + "× "
}

// atMost marks a figure that counts lanes which may have been off.
func atMost(e *analysis.Executions, text string) string {
	if e.UpperBound {
		return "≤" + text
	}
	return text
}

func knownShare(e *analysis.Executions) string {
	if e.Replayed == 0 {
		return "-"
	}
	return percent(e.KnownShare)
}

// printLDS takes the worst first.
func (c *analysisCommand) printLDS(all []analysis.LDSAccess, remedies []analysis.Remedy) {
	if len(all) == 0 {
		c.printf("\nLDS: no instruction ran.")
		return
	}
	var hits, known, cycles, ideal, assumedExcess int64
	for _, a := range all {
		hits, known, cycles, ideal = hits+a.Hits, known+a.Known, cycles+a.Cycles, ideal+a.IdealCycles
		if a.Rule != analysis.RuleMeasured {
			assumedExcess += a.Cycles - a.IdealCycles
		}
	}
	verdict := ""
	switch {
	case cycles > ideal:
		verdict = fmt.Sprintf("; conflicts are %s of their %s cycles", display.Percent(cycles-ideal, cycles), display.Count(cycles))
		if assumedExcess > 0 {
			verdict += fmt.Sprintf(" (%s by measured rules)", display.Percent(cycles-ideal-assumedExcess, cycles))
		}
	case known > 0:
		verdict = fmt.Sprintf("; they take %s cycles, with no conflict", display.Count(cycles))
	}
	c.printf("\nLDS: %s, %s known%s", display.Plural(hits, "execution"), display.Percent(known, hits), verdict)
	t := display.NewTable(">conflict", ">passes", ">ideal", ">hits", ">known", ">address", "instruction", "source")
	shown := limit(c, all)
	for _, a := range shown {
		conflict := orElse(a.Conflict(), func(x float64) string { return atMost(&a.Executions, conflictText(x, a.Rule)) }, "unknown")
		t.Add(conflict, orElse(a.Passes, figure, "-"), display.Count(a.IdealPasses), display.Count(a.Hits), knownShare(&a.Executions),
			hex(a.PC), shortInstruction(a.Text), inlinestack.Short(a.Source))
	}
	c.printTable(t)
	c.printRest(len(shown), len(all), "instruction")
	if slices.ContainsFunc(shown, func(a analysis.LDSAccess) bool { return a.Rule != analysis.RuleMeasured && a.Passes != nil }) {
		c.printf("? marks a bank rule that is assumed: it was not measured on this GPU, or the trace does not name the chip.")
	}
	if slices.ContainsFunc(shown, func(a analysis.LDSAccess) bool { return a.UpperBound }) {
		c.printf("≤ counts lanes that may have been off.")
	}
	if len(all[0].Example) > 0 {
		c.printCollision(&all[0])
		c.printRemedies(remedies, known == hits)
	}
}

// printCollision draws a row for each pass, with each lane under its first bank.
func (c *analysisCommand) printCollision(a *analysis.LDSAccess) {
	const shownPasses, shownBanks = 4, 16
	byBank, passes := map[int][]analysis.LaneAccess{}, 0
	var banks []int
	var worst []analysis.LaneAccess
	for _, lane := range a.Example {
		own := byBank[lane.Bank]
		if own == nil {
			banks = append(banks, lane.Bank)
		}
		// Lanes that ask for one word are served together.
		if a.Kind == "atomic" || !slices.ContainsFunc(own, func(other analysis.LaneAccess) bool { return other.Address/4 == lane.Address/4 }) {
			own = append(own, lane)
		}
		if byBank[lane.Bank] = own; len(own) > passes {
			passes, worst = len(own), own
		}
	}
	slices.Sort(banks)
	c.printf("\nAt %s these lanes are served together. Each stands under the first of the %d banks that it uses:\n", hex(a.PC), a.Banks)
	row := func(label string, cell func(bank int) string) {
		line := fmt.Sprintf("  %-7s", label)
		for _, bank := range banks[:min(len(banks), shownBanks)] {
			line += fmt.Sprintf("%4s", cell(bank))
		}
		if len(banks) > shownBanks {
			line += "  …"
		}
		c.printf("%s", strings.TrimRight(line, " "))
	}
	row("bank", display.Count[int])
	for pass := range min(passes, shownPasses) {
		row(fmt.Sprint("pass ", pass+1), func(bank int) string {
			if pass >= len(byBank[bank]) {
				return "·"
			}
			return display.Count(byBank[bank][pass].Lane)
		})
	}
	if passes > shownPasses {
		c.printf("  and %s", display.Plural(passes-shownPasses, "more pass"))
	}
	if passes > 1 {
		c.printf("  Lane %d is at byte %#x, and lane %d at %#x.", worst[0].Lane, worst[0].Address, worst[1].Lane, worst[1].Address)
	}
}

func (c *analysisCommand) printRemedies(remedies []analysis.Remedy, allKnown bool) {
	if len(remedies) == 0 && !allKnown {
		c.printNote("No remedy can be checked while some LDS addresses are unknown.")
	} else if len(remedies) == 0 {
		c.printNote("No padding or XOR swizzle was found that frees both reads and writes of conflicts.")
	}
	for _, r := range limit(c, remedies) {
		text := fmt.Sprintf("In LDS bytes %#x to %#x, %s", r.Start, r.End, r.Text)
		if r.PadBytes != 0 {
			text += fmt.Sprintf(" (%s more)", display.Bytes(int64(r.ExtraBytes)))
		}
		text += ". Every replayed read and write there then takes its ideal passes"
		if r.Rule != analysis.RuleMeasured {
			text += ", in part by assumed rules"
		}
		c.printNote(text + ".")
	}
	c.printRest(len(limit(c, remedies)), len(remedies), "buffer")
}

// printGlobal takes the worst first.
func (c *analysisCommand) printGlobal(all []analysis.GlobalAccess, sample *analysis.Sample) {
	if len(all) == 0 {
		c.printf("\nGlobal memory: no instruction ran.")
		return
	}
	var hits, known int64
	var lines, ideal float64
	for i := range all {
		own, ownIdeal := totalLines(&all[i])
		hits, known, lines, ideal = hits+all[i].Hits, known+all[i].Known, lines+own, ideal+ownIdeal
	}
	verdict := ""
	if ideal > 0 {
		verdict = fmt.Sprintf("; they touch %s× the ideal number of %d-byte lines", figure(lines/ideal), all[0].LineBytes)
	}
	c.printf("\nGlobal memory: %s, %s known%s", display.Plural(hits, "execution"), display.Percent(known, hits), verdict)
	t := display.NewTable(">lines", ">ideal", ">bytes", ">stride", ">lanes", ">hits", ">known", ">address", "instruction", "source")
	shown := limit(c, all)
	for _, a := range shown {
		bounded := func(x float64) string { return atMost(&a.Executions, figure(x)) }
		stride := orElse(a.Stride, display.Count, "-")
		if a.OtherStride != nil {
			stride += " / " + display.Count(*a.OtherStride)
		}
		t.Add(orElse(a.Lines, bounded, "unknown"), orElse(a.IdealLines, figure, "-"), display.Count(a.Bytes), stride, orElse(a.ActiveLanes, bounded, "-"),
			display.Count(a.Hits), knownShare(&a.Executions), hex(a.PC), display.Shorten(a.Text, 44), inlinestack.Short(a.Source))
	}
	c.printTable(t)
	c.printRest(len(shown), len(all), "instruction")
	if slices.ContainsFunc(shown, func(a analysis.GlobalAccess) bool { return a.OtherStride != nil }) {
		c.printf("A stride is in bytes from lane to lane: the commonest, and then the next commonest.")
	}
	if slices.ContainsFunc(shown, func(a analysis.GlobalAccess) bool { return a.UpperBound }) {
		c.printf("≤ counts lanes that may have been off.")
	}
	if known < hits && !sample.Arguments {
		c.printf("A stride that is a kernel argument is known only in a trace from attcapture, which saves the arguments.")
	}
}
