package main

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/inlinestack"
)

func init() { commands = append(commands, newExplain) }

const barWidth = 30

func newExplain(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "explain INPUT...",
		Short: "Say what limits each kernel, how far it is from the peak, and what to change",
	}
	c := newAnalysis(a, command, analysis.PartExplain, func(c *analysisCommand, results *analysis.Results) error {
		all := results.Explanation
		kernels, limited := make([]analysis.Kernel, len(all.Kernels)), *all
		limited.Kernels = slices.Clone(all.Kernels)
		for i := range limited.Kernels {
			k := &limited.Kernels[i]
			if kernels[i] = k.Kernel; command.Flags().Changed("top") {
				k.CriticalPath.Sites, k.CriticalPath.Lines = limit(c, k.CriticalPath.Sites), limit(c, k.CriticalPath.Lines)
			}
		}
		return c.deliver(limited, func() {
			c.eachKernel(kernels, func(k *analysis.Kernel) { c.printExplanation(&all.Kernels[k.ID], len(kernels) > 1) })
		})
	})
	c.addTopFlag("instructions and source lines of the critical path", 5)
	command.Flags().BoolVar(&c.options.Full, "full", false, "follow every workgroup, however long the trace is")
	return command
}

func (c *analysisCommand) printExplanation(k *analysis.KernelExplanation, oneOfMany bool) {
	c.printParagraph("Bound", k.BoundReason)
	c.printThroughput(k.Throughput)
	c.printBudget(k)
	c.printFloors(k.Loops)
	c.printCriticalPath(&k.CriticalPath)
	var dispatch *int
	if oneOfMany && k.Dispatches == 1 {
		dispatch = &k.Dispatch.ID
	}
	c.printFindings(k.Findings, dispatch)
	for _, note := range k.Notes {
		c.printNote(note.Message)
	}
}

func spaced(name string) string { return strings.ReplaceAll(name, "_", " ") }

func (a *app) printThroughput(all []analysis.Throughput) {
	if len(all) == 0 {
		return
	}
	a.printf("\nThroughput")
	t := display.NewTable("", ">per CU and cycle", ">peak", ">share", "", "whole GPU, estimated")
	t.Indent = "  "
	for _, r := range all {
		name, whole := strings.TrimSpace(strings.Replace(spaced(r.Resource), "alu", "ALU", 1)+" "+r.DataType), ""
		switch {
		case r.EstimatedTotal == nil:
		case r.Unit == "flops":
			whole = fmt.Sprintf("%.3g GFLOP", *r.EstimatedTotal/1e9) + orElse(r.EstimatedTera, func(x float64) string { return ", " + figure(x) + " TFLOPS" }, "") +
				orElse(r.PeakTera, func(x float64) string { return " of " + figure(x) }, "")
		default:
			whole = display.Bytes(int64(*r.EstimatedTotal)) + " requested" + orElse(r.EstimatedTera, func(x float64) string {
				return fmt.Sprintf(", %.2f TB/s", x) + orElse(r.PeakTera, func(x float64) string { return fmt.Sprintf(" (DRAM gives %.2g)", x) }, "")
			}, "")
		}
		t.Add(strings.Replace(name, "lds", "LDS", 1), figure(r.PerCUCycle)+" "+strings.Replace(r.Unit, "flops", "FLOPs", 1), orElse(r.PeakPerCUCycle, figure, "unknown"), orElse(r.Share, percent, ""),
			orElse(r.Share, func(share float64) string { return display.Bar(share, barWidth/2) }, ""), whole)
	}
	t.Print(a.out)
}

var budgetNames = map[string]string{
	"matrix": "matrix unit busy", "vector_alu": "vector ALU issuing", "other_issue": "other instructions issuing",
	"wait_vector_memory": "waiting for vector memory", "wait_lds": "waiting for LDS", "wait_scalar_memory": "waiting for scalar memory",
	"wait_arithmetic": "arithmetic stalled", "wait_other": "sleeping or ending", "wait_unknown": "waiting, for what is unknown",
	"wait_barrier": "waiting at a barrier", "idle": "between instructions", "no_wave": "no wave resident",
}

// visible is the least share that a table lists.
const visible = 0.0005

func (a *app) printBudget(k *analysis.KernelExplanation) {
	if len(k.Budget) == 0 {
		return
	}
	a.printf("\nSIMD budget: every cycle of the traced SIMDs, %s in all", display.Count(k.SIMDCycles))
	for _, row := range k.Budget {
		if row.Share >= visible {
			a.printShare(budgetNames[row.Use], row.Share)
		}
	}
}

func (a *app) printShare(name string, share float64) {
	a.printf("%s", strings.TrimRight(fmt.Sprintf("  %-29s %6s  %s", name, percent(share), display.Bar(share, barWidth)), " "))
}

func (c *analysisCommand) printFloors(loops []analysis.LoopFloor) {
	const leastShare = 0.05
	loops = limit(c, where(loops, func(l *analysis.LoopFloor) bool { return l.Share >= leastShare }))
	if len(loops) == 0 {
		return
	}
	c.printf("\nLoops: cycles per iteration, and the floor that the busiest pipe sets for each wave")
	t := display.NewTable("loop", ">of wave time", ">measured", ">floor", "pipe", ">waves/SIMD", "source")
	t.Indent = "  "
	for _, l := range loops {
		t.Add(strings.Repeat("  ", l.Depth-1)+hex(l.StartPC)+"-"+hex(l.EndPC), percent(l.Share), figure(l.IterationCycles), figure(l.FloorCycles),
			spaced(l.Pipe), figure(l.WavesPerSIMD), inlinestack.Short(l.Source))
	}
	t.Print(c.out)
}

func (c *analysisCommand) printCriticalPath(p *analysis.CriticalPath) {
	if p.Cycles == 0 {
		return
	}
	c.printf("\nCritical path: %s cycles in %s", display.Count(p.Cycles), display.Plural(p.Workgroups, "workgroup"))
	for _, class := range p.Classes {
		if share := float64(class.Cycles) / float64(p.Cycles); share >= visible {
			c.printShare(className(class.Class), share)
		}
	}
	sites := display.NewTable(">share", ">address", "instruction", "class", "source")
	sites.Indent = "  "
	for _, s := range limit(c, where(p.Sites, func(s *analysis.PathSite) bool { return s.Text != "" })) {
		sites.Add(display.Percent(s.Cycles, p.Cycles), hex(s.PC), display.Shorten(s.Readable(), 40), className(s.Class), inlinestack.Short(s.Source))
	}
	if p.Sites[0].Text != "" || len(p.Sites) > 1 {
		c.printTable(sites)
	}
	lines := limit(c, where(p.Lines, func(l *analysis.PathLine) bool { return l.Line > 0 }))
	if len(lines) == 0 {
		return
	}
	t := display.NewTable(">share", "line", "")
	t.Indent = "  "
	for _, l := range lines {
		text, _ := c.sources.Line(l.File, l.Line)
		t.Add(display.Percent(l.Cycles, p.Cycles), fmt.Sprintf("%s:%d", path.Base(l.File), l.Line), display.Shorten(strings.TrimSpace(text), 64))
	}
	c.printTable(t)
}
