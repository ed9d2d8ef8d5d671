package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/inlinestack"
	"github.com/attkit/attkit/isa"
)

func init() { commands = append(commands, newRegisters) }

func newRegisters(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "registers INPUT...",
		Short: "Show where the most registers are live, what they hold, and what one more wave would take",
	}
	newAnalysis(a, command, analysis.PartRegisters, showRegisters).addTopFlag("values of each kernel", 8)
	return command
}

func showRegisters(c *analysisCommand, results *analysis.Results) error {
	r := results.Registers
	kernels := make([]analysis.Kernel, len(r.Kernels))
	for i := range r.Kernels {
		k := &r.Kernels[i]
		kernels[i], k.Values = k.Kernel, limitEach(c, k.Values, func(analysis.LiveValue) int { return 0 })
	}
	return c.deliver(r, func() {
		c.eachKernel(kernels, func(k *analysis.Kernel) {
			own := &r.Kernels[k.ID]
			if own.Peak == nil && k.Dispatch.GPU().Target == isa.GFX1250 {
				c.printf("\nLive registers are not modelled for gfx1250.")
				return
			}
			if own.Peak == nil {
				c.printf("\nThe kernel's code is missing or cannot be read; name its code object with --code.")
				return
			}
			c.printRegisterCounts(own)
			c.printPeak(own, where(r.Instructions, func(l *analysis.LiveRegisters) bool { return l.KernelID == k.ID }))
		})
	})
}

func (c *analysisCommand) printRegisterCounts(k *analysis.KernelRegisters) {
	t := display.NewTable("", ">most live", ">used", ">spilled")
	t.Add("VGPRs", display.Count(*k.PeakVGPRs), display.Count(*k.UsedVGPRs), orElse(k.VGPRSpills, display.Count, "unknown"))
	if *k.UsedAGPRs > 0 {
		t.Add("AGPRs", display.Count(*k.PeakAGPRs), display.Count(*k.UsedAGPRs), "")
	}
	t.Add("SGPRs", display.Count(*k.PeakSGPRs), display.Count(*k.UsedSGPRs), orElse(k.SGPRSpills, display.Count, "unknown"))
	c.printTable(t)
	c.printf("")
	if k.AllocatedVGPRs != nil {
		c.printField("Allocated", "%s", display.Plural(*k.AllocatedVGPRs, "vector register"))
	}
	if k.ScratchStores+k.ScratchLoads > 0 {
		c.printField("Scratch", "%s stores and %s loads in each wave", mean(k.ScratchStores, k.ActiveWaves()), mean(k.ScratchLoads, k.ActiveWaves()))
	}
	if k.Next != nil {
		c.printNextWave(k.Next)
	} else {
		c.printField("Next wave", "no saving of registers or LDS is known to add one")
	}
	if !k.Complete {
		c.printField("Note", "calls, indexed registers or missing code hide some uses, so more may be live")
	}
}

func (c *analysisCommand) printNextWave(next *analysis.NextWave) {
	var savings []string
	if next.FreeVGPRs > 0 {
		savings = append(savings, fmt.Sprintf("%s (down to %d)", display.Plural(next.FreeVGPRs, "vector register"), next.MaxVGPRs))
	}
	if next.FreeSGPRs > 0 {
		savings = append(savings, display.Plural(next.FreeSGPRs, "SGPR"))
	}
	if next.FreeLDSBytes > 0 {
		savings = append(savings, display.Plural(next.FreeLDSBytes, "byte")+" of LDS")
	}
	c.printField("Next wave", "free %s, to go from %g to %g waves/SIMD", strings.Join(savings, " and "), next.WavesNow, next.Waves)
	if next.RegistersOnly {
		c.printField("", "by vector registers alone: the trace lacks the launch, whose LDS or workgroup size may allow fewer")
	}
}

func (c *analysisCommand) printPeak(k *analysis.KernelRegisters, code []analysis.LiveRegisters) {
	const width = 80
	// Each mark shows the most in its stretch of code, so that the peak cannot be averaged away.
	most := make([]int64, min(width, len(code)))
	for i, live := range code {
		mark := &most[i*len(most)/len(code)]
		*mark = max(*mark, int64(live.VGPRs+live.AGPRs))
	}
	c.printf("\nLive vector registers, from %s to %s:\n  %s", hex(code[0].PC), hex(code[len(code)-1].PC), display.Sparkline(most, 0, width))
	c.printf("\nThe peak of %d is first reached at\n  %s", *k.PeakVector,
		strings.TrimSpace(hex(k.Peak.PC)+"  "+shortInstruction(k.Peak.Readable())+"  "+inlinestack.Short(k.Peak.Source)))
	if len(k.Values) == 0 {
		return
	}
	c.printf("\nThe longest-lived values there:")
	t := display.NewTable("registers", ">live over", ">read by", ">from", ">to", "written by", "source")
	shown := limit(c, k.Values)
	for _, v := range shown {
		origin, source := "(the launch, or before a branch)", ""
		if v.Written {
			origin, source = display.Shorten(v.Text, 40), inlinestack.Short(v.Source)
		}
		t.Add(v.Registers, display.Count(v.Instructions), display.Count(v.Uses), hex(v.PC), hex(v.LastPC), origin, source)
	}
	c.printTable(t)
	c.printf("Both counts are of instructions in the code. A value that lives long and is read little is the one to recompute.")
}
