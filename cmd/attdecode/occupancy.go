package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/occupancy"
)

func init() { commands = append(commands, newOccupancy) }

// chartWidth is the room for a series over time.
const chartWidth = 64

func newOccupancy(a *app) *cobra.Command {
	var units bool
	command := &cobra.Command{
		Use:   "occupancy INPUT...",
		Short: "Show resident waves over time, what limits them, and the ramp and tail",
	}
	c := newAnalysis(a, command, analysis.PartOccupancy, func(c *analysisCommand, results *analysis.Results) error {
		limited := *results.Occupancy
		if command.Flags().Changed("top") && c.top > 0 {
			limited.Engines = slices.SortedStableFunc(slices.Values(limited.Engines), func(a, b analysis.EngineOccupancy) int { return cmp.Compare(b.End-b.Begin, a.End-a.Begin) })
			limited.Engines = limitEach(c, limited.Engines, func(e analysis.EngineOccupancy) analysis.DispatchRef { return e.DispatchRef })
		}
		return c.deliver(limited, func() { c.printOccupancy(&limited, units) })
	})
	c.addPointsFlag()
	c.addTopFlag("engines of each dispatch, the slowest first", 0)
	command.Flags().BoolVar(&units, "units", false, "also draw each compute unit")
	return command
}

func (c *analysisCommand) printOccupancy(r *analysis.Occupancy, units bool) {
	if len(r.Kernels) == 0 {
		c.printf("No wave ran on the traced engines.")
		return
	}
	largest := slices.SortedStableFunc(slices.Values(r.Kernels), func(a, b analysis.KernelOccupancy) int {
		return cmp.Compare(b.Cycles, a.Cycles)
	})
	mixed := slices.ContainsFunc(largest, func(k analysis.KernelOccupancy) bool {
		return k.Process != largest[0].Process || k.Agent != largest[0].Agent
	})
	for i, k := range largest[:min(len(largest), shownKernels)] {
		if i > 0 {
			c.printf("\n%s", strings.Repeat("─", screenWidth))
		}
		c.printField("Kernel", "%s (%s, dispatch %d)", display.Shorten(k.Kernel, 2*screenWidth), k.GPU, k.Dispatch)
		if mixed {
			c.printField("Process", "%s, agent %d", k.Process, k.Agent)
		}
		c.printKernelOccupancy(&k)
		c.printEngines(&k, where(r.Engines, func(e *analysis.EngineOccupancy) bool { return e.DispatchRef == k.DispatchRef }), units)
	}
	c.printLeftOut(len(largest))
}

var limiterNames = map[string]string{
	"slots": "the hardware's wave slots", "vgprs": "VGPRs", "sgprs": "SGPRs", "lds": "LDS",
	"workgroups": "the workgroups that a CU can hold", "workgroup_size": "the workgroup size",
}

func describeLimit(l *occupancy.Limit) string {
	names := make([]string, len(l.Limiters))
	for i, limiter := range l.Limiters {
		names[i] = limiterNames[limiter]
	}
	if l.UpperBound {
		return fmt.Sprintf("at most %g of %g waves/SIMD, a bound from %s", l.Waves, l.Slots, l.RestsOn)
	}
	return fmt.Sprintf("%g of %g waves/SIMD, limited by %s", l.Waves, l.Slots, strings.Join(names, " and "))
}

func (a *app) printResources(r *analysis.Resources) {
	if r == nil {
		return
	}
	scratch := ""
	if r.Scratch {
		scratch = ", uses scratch"
	}
	a.printField("Resources", "%d×%d×%d threads, wave%d, %d VGPRs, %d SGPRs, %s LDS%s",
		r.WorkgroupSize[0], r.WorkgroupSize[1], r.WorkgroupSize[2], r.WaveSize, r.VGPRs, r.SGPRs,
		display.Bytes(int64(r.LDSBytes)), scratch)
}

func (c *analysisCommand) printKernelOccupancy(k *analysis.KernelOccupancy) {
	c.printField("Time", "%s", describeTime(float64(k.Cycles), k.Timing))
	c.printResources(k.Resources)
	reached := ""
	switch l := k.Limit; {
	case l != nil && l.UpperBound:
		c.printField("Occupancy", "theoretical: %s", describeLimit(l))
		if float64(k.PeakWavesPerSIMD) == l.Waves {
			c.printField("", "the trace reaches this bound")
		} else {
			c.printField("", "the launch's LDS and workgroup size may allow fewer; give the .att files for the exact limit")
		}
	case k.Resources == nil:
		c.printField("Occupancy", "theoretical: unknown, as the trace does not hold the kernel's launch")
	case l == nil:
		c.printField("Occupancy", "theoretical: unknown, as nothing names the chip exactly, or the launch does not fit it")
	default:
		c.printField("Occupancy", "theoretical: %s", describeLimit(l))
		c.printField("", "each alone allows: VGPRs %g, SGPRs %g, LDS %g, workgroups %g", l.ByVGPRs, l.BySGPRs, l.ByLDS, l.ByWorkgroups)
		reached = fmt.Sprintf(" (%s of theoretical)", display.Percent(k.MeanWavesPerSIMD, l.Waves))
	}
	c.printField("", "achieved: mean %.2f waves/SIMD%s, peak %d; %s on %s in %s cycles", k.MeanWavesPerSIMD, reached, k.PeakWavesPerSIMD,
		display.Plural(k.Waves, "wave"), display.Plural(k.ComputeUnits, "compute unit"), display.Count(k.Cycles))
	if float64(k.Waves) < k.Capacity() {
		c.printField("", "these CUs could hold %s waves at once, more than they were given", figure(k.Capacity()))
	}
	c.printField("Edges", "ramp %s and tail %s of the time, with occupancy below 75%% of peak", percent(k.RampShare), percent(k.TailShare))
	if k.Engines > 1 {
		c.printField("Imbalance", "the mean of %s finishes %s sooner than the slowest", display.Plural(k.Engines, "engine"), percent(k.Imbalance))
	}
}

func (c *analysisCommand) printEngines(k *analysis.KernelOccupancy, engines []analysis.EngineOccupancy, units bool) {
	t := display.NewTable("engine", ">waves", ">cycles", ">mean", ">peak", ">ramp", ">tail", "resident waves over "+display.Count(k.Cycles)+" cycles")
	own := func(curve *analysis.KernelCurve) bool { return curve.CodeObject == k.CodeObject && curve.PC == k.PC }
	var peak, unitPeak int
	for _, e := range engines {
		for _, curve := range where(e.Kernels, own) {
			peak = max(peak, curve.Peak)
		}
		for _, unit := range e.Units {
			unitPeak = max(unitPeak, unit.Peak)
		}
	}
	for _, e := range engines {
		for _, curve := range where(e.Kernels, own) {
			add := func(name string, of *occupancy.Curve, ramp, tail string, top int) {
				t.Add(name, display.Count(of.Waves), display.Count(of.End-of.Begin), fmt.Sprintf("%.1f", of.Mean()),
					display.Count(of.Peak), ramp, tail,
					display.Sparkline(of.Resample(curve.Begin, k.Cycles, chartWidth*3/4), float64(top), chartWidth))
			}
			add(fmt.Sprint("SE ", e.SE), &curve.Curve, display.Count(curve.RampCycles), display.Count(curve.TailCycles), peak)
			for i := 0; units && i < len(e.Units); i++ {
				add(fmt.Sprintf("  SA %d CU %d", e.Units[i].SA, e.Units[i].CU), &e.Units[i].Curve, "", "", unitPeak)
			}
		}
	}
	c.printTable(t)
	if units {
		c.printf("A compute unit's line counts the waves of all kernels.")
	}
}
