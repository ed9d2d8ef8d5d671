package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/inlinestack"
)

func init() { commands = append(commands, newWaits) }

func newWaits(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "waits INPUT...",
		Short: "Show which memory instruction each wait is for, and who holds up each barrier",
	}
	newAnalysis(a, command, analysis.PartWaits, showWaits).addTopFlag("waits and barriers of each kernel", 8)
	return command
}

func showWaits(c *analysisCommand, results *analysis.Results) error {
	r := results.Waits
	limited := *r
	limited.Waits = limitEach(c, r.Waits, func(w analysis.Wait) int { return w.KernelID })
	limited.Barriers = limitEach(c, r.Barriers, func(b analysis.Barrier) int { return b.KernelID })
	return c.deliver(limited, func() {
		c.eachKernel(r.Kernels, func(k *analysis.Kernel) {
			if c.hasCode(k) {
				waits, barriers := r.Stalls(k.ID)
				c.printWaits(k, waits, where(r.Waits, func(w *analysis.Wait) bool { return w.KernelID == k.ID }))
				c.printBarriers(k, barriers, where(r.Barriers, func(b *analysis.Barrier) bool { return b.KernelID == k.ID }))
			}
		})
	})
}

func (c *analysisCommand) printWaits(k *analysis.Kernel, total int64, waits []analysis.Wait) {
	const shownCauses = 4
	c.printf("\nWaits for memory: %s cycles, %s of wave time", display.Count(total), display.Percent(total, k.WaveTime))
	if len(waits) == 0 {
		return
	}
	t := display.NewTable(">stall", ">of wave time", ">each", ">address", "wait, and under it its causes", "issued before it", "source")
	shown, shared := limit(c, waits), false
	for _, w := range shown {
		t.Add(display.Count(w.Stall), display.Percent(w.Stall, k.WaveTime), mean(w.Stall, w.Hits), hex(w.PC),
			display.Shorten(w.Readable(), 40), "", inlinestack.Short(w.Source))
		for i, cause := range w.Causes {
			if i == shownCauses && c.top != 0 {
				t.Add("", "", "", "", "  and "+display.Plural(len(w.Causes)-i, "more cause"))
				break
			}
			shared = shared || cause.Shared
			t.Add(display.Count(cause.Stall), "", mean(cause.Stall, cause.Hits), orElse(cause.PC, hex, ""),
				causeText(&cause), causeDistance(&cause), inlinestack.Short(cause.Source))
		}
	}
	c.printTable(t)
	c.printRest(len(shown), len(waits), "wait")
	if shared {
		c.printf("≈ marks operations that can finish in any order. Each class gets at most what its latency elsewhere in the trace allows.")
	}
}

func causeText(cause *analysis.Cause) string {
	switch {
	case cause.PC == nil && cause.Class == analysis.ClassUnknown:
		return "  ← unknown: earlier code has no address"
	case cause.PC == nil:
		return "  ← nothing was outstanding"
	case cause.Shared:
		return "  ≈ " + display.Shorten(cause.Text, 36)
	}
	return "  ← " + display.Shorten(cause.Text, 36)
}

func causeDistance(cause *analysis.Cause) string {
	if cause.PC == nil {
		return ""
	}
	return fmt.Sprintf("%s cycles, %s instr.", display.Round(*cause.DistanceCycles), display.Round(*cause.DistanceInstructions))
}

func (c *analysisCommand) printBarriers(k *analysis.Kernel, total int64, barriers []analysis.Barrier) {
	if len(barriers) == 0 {
		return
	}
	c.printf("\nBarriers: %s cycles, %s of wave time", display.Count(total), display.Percent(total, k.WaveTime))
	shown := limit(c, barriers)
	for i, b := range shown {
		// The small ones get a line each.
		small := i > 0 && c.top != 0 && b.Stall < k.WaveTime/100
		if !small || shown[i-1].Stall >= k.WaveTime/100 || i == 1 {
			c.printf("")
		}
		c.printf("%s: %s cycles, %s of wave time, %s each", strings.TrimSpace(hex(b.PC)+"  "+b.Text+"  "+inlinestack.Short(b.Source)),
			display.Count(b.Stall), display.Percent(b.Stall, k.WaveTime), mean(b.Stall, b.Hits))
		if !small {
			c.printLatecomers(&b)
		}
	}
	c.printRest(len(shown), len(barriers), "barrier")
}

func (c *analysisCommand) printLatecomers(b *analysis.Barrier) {
	if b.Meetings == 0 {
		c.printf("  the last to arrive is unknown: no two waves of one workgroup were seen here together")
		return
	}
	var last []string
	for _, l := range b.Last[:min(len(b.Last), 4)] {
		last = append(last, fmt.Sprintf("wave %d (%s)", l.Wave, display.Percent(l.Meetings, b.Meetings)))
	}
	c.printf("  last to arrive, in %s: %s", display.Plural(b.Meetings, "barrier instance"), strings.Join(last, ", "))
	c.printf("  it trails the others by %s cycles; since the barrier before, it spent more than they did", figure(b.Lateness))
	c.printExtra(b.Lateness, b.Classes, b.Sites)
}
