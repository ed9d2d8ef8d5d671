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

func init() { commands = append(commands, newLoops) }

func newLoops(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "loops INPUT...",
		Short: "Show the loops, the cost of an iteration, and how busy the matrix unit is",
	}
	newAnalysis(a, command, analysis.PartLoops, showLoops).addTopFlag("loops of each kernel", 20)
	return command
}

// largestLoops returns each kernel's --top loops by cycles, still in order. A
// loop has no fewer cycles than one inside it, so none loses its parent.
func largestLoops(loops []analysis.Loop, cut func([]analysis.Loop) []analysis.Loop) []analysis.Loop {
	loops = slices.Clone(loops)
	slices.SortStableFunc(loops, func(a, b analysis.Loop) int { return cmp.Compare(b.Cycles, a.Cycles) })
	loops = cut(loops)
	slices.SortFunc(loops, func(a, b analysis.Loop) int { return cmp.Compare(a.ID, b.ID) })
	return loops
}

func showLoops(c *analysisCommand, results *analysis.Results) error {
	r := results.Loops
	limited := *r
	limited.Loops = largestLoops(r.Loops, func(loops []analysis.Loop) []analysis.Loop {
		return limitEach(c, loops, func(l analysis.Loop) int { return l.KernelID })
	})
	return c.deliver(limited, func() {
		c.eachKernel(r.Kernels, func(k *analysis.Kernel) {
			if !c.hasCode(k) {
				return
			}
			c.printLoops(k, r)
			for _, use := range where(r.Matrix, func(m *analysis.MatrixUse) bool { return m.KernelID == k.ID }) {
				c.printMatrixUse(&use)
			}
		})
	})
}

func loopName(l *analysis.Loop) string { return hex(l.StartPC) + "-" + hex(l.EndPC) }

func (c *analysisCommand) printLoops(k *analysis.Kernel, r *analysis.Loops) {
	loops := where(r.Loops, func(l *analysis.Loop) bool { return l.KernelID == k.ID })
	if len(loops) == 0 {
		c.printf("\nNo loop iterated: the code is straight, or unrolled.")
		c.printPhases(where(r.Phases, func(p *analysis.Phase) bool { return p.KernelID == k.ID }), k.ActiveWaves(), "wave")
		return
	}
	shown := largestLoops(loops, func(loops []analysis.Loop) []analysis.Loop { return limit(c, loops) })
	t := display.NewTable("loop", ">of wave time", ">entries", ">trips", ">iterations",
		">cycles each", ">instructions each", ">matrix busy", "source")
	for _, l := range shown {
		trips, busy := meanTrips(&l), ""
		if l.Trips.Min != l.Trips.Max {
			trips += fmt.Sprintf(" (%s-%s)", display.Count(l.Trips.Min), display.Count(l.Trips.Max))
		}
		if l.MatrixInstructions > 0 {
			busy = orElse(l.SIMDUtilization, percent, "unknown")
		}
		t.Add(strings.Repeat("  ", l.Depth-1)+loopName(&l), display.Percent(l.Cycles, k.WaveTime), display.Count(l.Entries), trips,
			display.Count(l.Iterations), figure(l.CyclesEach()), mean(l.Instructions, l.Iterations), busy, inlinestack.Short(l.Source))
	}
	c.printTable(t)
	c.printRest(len(shown), len(loops), "loop")
	for _, l := range r.Hottest(k.ID) {
		c.printLoop(k, &l)
		c.printPhases(where(r.Phases, func(p *analysis.Phase) bool { return p.Loop != nil && *p.Loop == l.ID }), l.Iterations, "iteration")
	}
}

func meanTrips(l *analysis.Loop) string {
	if l.Trips.Count == 0 {
		return "unknown"
	}
	return figure(l.Trips.Mean)
}

func describeSpread(d analysis.Distribution) string {
	about := ""
	if !d.Exact {
		about = "about "
	}
	return fmt.Sprintf("mean %s ± %s, median %s%s, 80%% within %s-%s, range %s-%s", figure(d.Mean), figure(d.StdDev), about, figure(d.Median),
		figure(d.P10), figure(d.P90), display.Count(d.Min), display.Count(d.Max))
}

func (c *analysisCommand) printLoop(k *analysis.Kernel, l *analysis.Loop) {
	c.printf("")
	c.printField("Loop", "%s", strings.TrimSpace(loopName(l)+"  "+inlinestack.Short(l.Source)))
	c.printField("Iteration", "%s cycles", describeSpread(l.IterationCycles))
	within := ""
	if l.Parent != nil {
		within = " (within the loop around it)"
	}
	c.printField("Wave time", "prologue %s, loop %s, epilogue %s%s", display.Percent(l.PrologueCycles, k.WaveTime),
		display.Percent(l.Cycles, k.WaveTime), display.Percent(l.EpilogueCycles, k.WaveTime), within)
	switch {
	case l.MatrixInstructions == 0:
	case l.MatrixCycles == nil:
		c.printField("Matrix", "%s instructions per iteration, of unknown cycles", mean(l.MatrixInstructions, l.Iterations))
	default:
		c.printField("Matrix", "%s instructions and %s cycles per iteration; busy %s per SIMD, %s per wave",
			mean(l.MatrixInstructions, l.Iterations), mean(*l.MatrixCycles, l.Iterations),
			orElse(l.SIMDUtilization, percent, "unknown"), orElse(l.WaveUtilization, percent, "unknown"))
	}
}

func (c *analysisCommand) printPhases(phases []analysis.Phase, runs int64, run string) {
	if len(phases) == 0 {
		return
	}
	var whole int64
	for _, p := range phases {
		whole += p.Cycles
	}
	t := display.NewTable("phase", ">share", ">cycles", ">at barrier", ">for memory", ">instructions", ">matrix instructions")
	t.Indent = "  "
	shown := limit(c, phases)
	for _, p := range shown {
		t.Add(hex(p.StartPC)+"-"+hex(p.EndPC), display.Percent(p.Cycles, whole), mean(p.Cycles, runs), mean(p.BarrierCycles, runs),
			mean(p.MemoryCycles, runs), mean(p.Instructions, runs), mean(p.MatrixInstructions, runs))
	}
	c.printf("\nPhases between barriers, per %s", run)
	t.Print(c.out)
	if slices.ContainsFunc(shown, func(p analysis.Phase) bool { return p.StartPC > p.EndPC }) {
		c.printf("  A phase that starts above its end wraps: it runs to the loop's branch, and on from the loop's top.")
	}
	c.printRest(len(shown), len(phases), "phase")
}

func (c *analysisCommand) printMatrixUse(use *analysis.MatrixUse) {
	c.printf("\nMatrix unit, over the whole kernel")
	if use.MatrixCycles == nil {
		reason := "many instructions have no address"
		if len(use.UnknownOpcodes) > 0 {
			reason = "AMD gives no cycles for " + strings.Join(use.UnknownOpcodes, ", ")
		}
		c.printf("  %s; utilisation is unknown, as %s", display.Plural(use.MatrixInstructions, "matrix instruction"), reason)
		return
	}
	least, most := use.SIMDRange()
	c.printf("  %s hold it for %s cycles, by AMD's table for this GPU",
		display.Plural(use.MatrixInstructions, "matrix instruction"), display.Count(*use.MatrixCycles))
	c.printf("  per SIMD %6s  (%s-%s over %s)  = matrix cycles / cycles in which the SIMD holds a wave of the kernel",
		percent(*use.SIMDUtilization), percent(least), percent(most), display.Plural(len(use.SIMDs), "SIMD"))
	c.printf("  per wave %6s  (%s-%s)  = matrix cycles / the wave's lifetime; %.2f waves share a SIMD",
		percent(*use.WaveUtilization), percent(*use.MinWaveUtilization), percent(*use.MaxWaveUtilization), use.WavesPerSIMD)
}
