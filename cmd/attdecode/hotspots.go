package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/inlinestack"
)

func init() { commands = append(commands, newHotspots) }

var groupings = map[string]analysis.Grouping{
	"block": analysis.ByBlock, "line": analysis.ByLine, "outer-line": analysis.ByOuterLine, "function": analysis.ByFunction, "opcode": analysis.ByOpcode,
}

var sortKeys = map[string]func(*analysis.Cost) int64{
	"exposed": func(c *analysis.Cost) int64 { return c.Exposed },
	"cycles":  func(c *analysis.Cost) int64 { return c.Cycles },
	"stall":   func(c *analysis.Cost) int64 { return c.Stall },
	"issue":   func(c *analysis.Cost) int64 { return c.Issue },
	"idle":    func(c *analysis.Cost) int64 { return c.Idle },
	"hits":    func(c *analysis.Cost) int64 { return c.Hits },
}

type hotspotsCommand struct {
	*analysisCommand
	by, sort string
}

type hotspotsResult struct {
	By string `json:"by"`
	analysis.Hotspots
	Groups   []analysis.Group    `json:"groups"`
	Coverage []analysis.Coverage `json:"source_coverage"`
}

func newHotspots(a *app) *cobra.Command {
	h := &hotspotsCommand{}
	units := []string{"instruction", "block", "line", "outer-line", "function", "opcode", "class"}
	keys := slices.Sorted(maps.Keys(sortKeys))
	command := &cobra.Command{
		Use:   "hotspots [--by UNIT] INPUT...",
		Short: "Rank instructions, blocks, source lines or stall classes by their cost",
		Long: `Ranks a kernel's code by exposed cycles: the wave time that no other work on the
same SIMD hides. "line" is the innermost source line, and "outer-line" the line
of the function that the code was inlined into.`,
		PreRunE: func(*cobra.Command, []string) error {
			if !slices.Contains(units, h.by) {
				return usagef("--by %q is none of %s", h.by, strings.Join(units, ", "))
			}
			if sortKeys[h.sort] == nil {
				return usagef("--sort %q is none of %s", h.sort, strings.Join(keys, ", "))
			}
			return nil
		},
	}
	h.analysisCommand = newAnalysis(a, command, analysis.PartHotspots, h.show)
	h.addTopFlag("rows of each kernel", 20)
	command.Flags().StringVar(&h.by, "by", "instruction", "sum by `UNIT`: "+strings.Join(units, ", "))
	command.Flags().StringVar(&h.sort, "sort", "exposed", "rank by `FIGURE`: "+strings.Join(keys, ", "))
	for flag, values := range map[string][]string{"by": units, "sort": keys} {
		_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	return command
}

// ranked sorts each kernel's rows by --sort.
func ranked[T any](h *hotspotsCommand, rows []T, of func(*T) (int, *analysis.Cost)) []T {
	key := sortKeys[h.sort]
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(x, y T) int {
		kernelX, costX := of(&x)
		kernelY, costY := of(&y)
		return cmp.Or(cmp.Compare(kernelX, kernelY), cmp.Compare(key(costY), key(costX)), cmp.Compare(costY.Cycles, costX.Cycles))
	})
	return rows
}

func groupCost(g *analysis.Group) (int, *analysis.Cost) { return g.KernelID, &g.Cost }

func (h *hotspotsCommand) show(c *analysisCommand, results *analysis.Results) error {
	all := results.Hotspots
	r := hotspotsResult{By: h.by, Hotspots: *all, Groups: []analysis.Group{}, Coverage: []analysis.Coverage{}}
	if by, grouped := groupings[h.by]; grouped {
		r.Groups = ranked(h, all.Group(by), groupCost)
		if by == analysis.ByLine || by == analysis.ByOuterLine {
			r.Coverage = all.Coverage(r.Groups)
		}
	}
	r.Instructions = ranked(h, r.Instructions, func(i *analysis.Instruction) (int, *analysis.Cost) { return i.KernelID, &i.Cost })
	r.Classes = ranked(h, r.Classes, classCost)
	limited := r
	limited.Instructions = limitEach(c, r.Instructions, func(i analysis.Instruction) int { return i.KernelID })
	limited.Groups = limitEach(c, r.Groups, func(g analysis.Group) int { return g.KernelID })
	return c.deliver(limited, func() {
		if c.eachKernel(r.Kernels, func(k *analysis.Kernel) { h.printKernel(k, &r, all) }) {
			c.printNote("All figures but hits are cycles, summed over the waves. \"cycles\" is stall, issue and idle without overlap. " +
				"\"exposed\" is the part of it that no other work on the same SIMD hides. The shares are of all exposed cycles, and of wave time.")
		}
	})
}

func classCost(c *analysis.ClassCost) (int, *analysis.Cost) { return c.KernelID, &c.Cost }

// A costTable prints costs, and after them what they are of.
type costTable struct {
	*display.Table
	whole analysis.Cost
}

func newCostTable(whole analysis.Cost, headings ...string) costTable {
	costs := []string{">exposed", ">share", ">cycles", ">share", ">hits", ">stall", ">issue", ">idle"}
	return costTable{display.NewTable(append(costs, headings...)...), whole}
}

func (t costTable) add(c analysis.Cost, cells ...string) {
	t.Add(append([]string{
		display.Count(c.Exposed), display.Percent(c.Exposed, t.whole.Exposed),
		display.Count(c.Cycles), display.Percent(c.Cycles, t.whole.Cycles),
		display.Count(c.Hits), display.Count(c.Stall), display.Count(c.Issue), display.Count(c.Idle),
	}, cells...)...)
}

func (h *hotspotsCommand) printKernel(k *analysis.Kernel, r *hotspotsResult, all *analysis.Hotspots) {
	whole := r.Total(k.ID)
	if k.Instructions > 0 {
		h.printField("Exposed", "%s cycles, %s of wave time", display.Count(whole.Exposed), display.Percent(whole.Exposed, whole.Cycles))
	}
	switch hasCode := h.hasCode(k); {
	case k.Instructions == 0:
	case h.by == "class" || !hasCode:
		t := newCostTable(whole, "class")
		for _, c := range ranked(h, r.WaveTime(k.ID), classCost) {
			if c.Cycles+c.Hits > 0 {
				t.add(c.Cost, className(c.Class))
			}
		}
		h.printTable(t.Table)
	case h.by == "instruction":
		rows := where(r.Instructions, func(i *analysis.Instruction) bool { return i.KernelID == k.ID })
		t := newCostTable(whole, ">address", "instruction", "source")
		shown := limit(h.analysisCommand, rows)
		for _, i := range shown {
			t.add(i.Cost, hex(i.PC), display.Shorten(i.Readable(), 36), inlinestack.Short(i.Source))
		}
		h.printTable(t.Table)
		h.printRest(len(shown), len(rows), "instruction")
	case len(r.Coverage) == 0:
		h.printGroups(k, whole, r.Groups, h.by)
	default:
		coverage := r.Coverage[k.ID]
		h.printField("Source", "lines cover %s of the cycles; one line has up to %s of the cycles and %s of the instructions",
			percent(coverage.Covered), percent(coverage.Largest), percent(coverage.MostInstructions))
		if coverage.Covered > 0 {
			h.printGroups(k, whole, r.Groups, "line")
		}
		if !coverage.Useful {
			h.printNote("Warning: " + lineAdvice(coverage) + " Here are the basic blocks instead; `attdecode loops` shows the loops.")
			h.printGroups(k, whole, ranked(h, all.Group(analysis.ByBlock), groupCost), "block")
		}
	}
}

func lineAdvice(c analysis.Coverage) string {
	if c.Covered < 0.5 {
		return "most of this kernel has no source lines; compile it with -g or -gline-tables-only."
	}
	return "most of this kernel maps to one line, which says little."
}

func (h *hotspotsCommand) printGroups(k *analysis.Kernel, whole analysis.Cost, groups []analysis.Group, unit string) {
	rows := where(groups, func(g *analysis.Group) bool { return g.KernelID == k.ID })
	t := newCostTable(whole, unit, "source")
	shown := limit(h.analysisCommand, rows)
	for _, g := range shown {
		name, text := g.Name, ""
		if g.Line > 0 {
			name = inlinestack.Short(g.Name)
			text, _ = h.sources.Line(g.File, g.Line)
		}
		t.add(g.Cost, display.Shorten(cmp.Or(name, "(unknown)"), screenWidth/2),
			display.Shorten(strings.Join(strings.Fields(text), " "), 40))
	}
	h.printTable(t.Table)
	h.printRest(len(shown), len(rows), unit)
}
