package main

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/spf13/cobra"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/inlinestack"
)

func init() { commands = append(commands, newAnnotate) }

type annotateCommand struct {
	*analysisCommand
	all     bool
	results *analysis.Results
}

type annotateResult struct {
	Kernels     []analysis.Kernel `json:"kernels"`
	Lines       []analysis.Line   `json:"instructions"`
	Loops       []analysis.Loop   `json:"loops"`
	Diagnostics []att.Diagnostic  `json:"diagnostics"`
}

func newAnnotate(a *app) *cobra.Command {
	n := &annotateCommand{}
	command := &cobra.Command{
		Use:   "annotate INPUT...",
		Short: "List a kernel's code with its costs, source lines, loops, bank conflicts and live registers",
	}
	n.analysisCommand = newAnalysis(a, command, analysis.PartHotspots|analysis.PartLoops|analysis.PartMemory|analysis.PartRegisters, n.show)
	command.Flags().BoolVar(&n.all, "all", false, "also list long stretches of code that never ran")
	n.addTopFlag("instructions of each kernel, the costliest, in the order of the code", 0)
	return command
}

func (n *annotateCommand) show(c *analysisCommand, results *analysis.Results) error {
	n.results = results
	h := results.Hotspots
	r := annotateResult{h.Kernels, n.costliest(results.Annotate()), results.Loops.Loops, h.Diagnostics}
	return c.deliver(r, func() {
		c.eachKernel(r.Kernels, func(k *analysis.Kernel) {
			if c.hasCode(k) {
				n.printListing(k, linesOf(r.Lines, k.ID))
			}
		})
	})
}

// linesOf returns one kernel's part of a listing, which is in order of kernel.
func linesOf(lines []analysis.Line, kernelID int) []analysis.Line {
	start := func(id int) int { return sort.Search(len(lines), func(i int) bool { return lines[i].KernelID >= id }) }
	return lines[start(kernelID):start(kernelID+1)]
}

// costliest applies --top to a listing.
func (n *annotateCommand) costliest(lines []analysis.Line) []analysis.Line {
	const inBrief = 20
	top := n.top
	if top == 0 && n.brief {
		top = inBrief
	}
	if top == 0 {
		return lines
	}
	ranked := make([]int, len(lines))
	for i := range ranked {
		ranked[i] = i
	}
	slices.SortFunc(ranked, func(i, j int) int {
		return cmp.Or(cmp.Compare(lines[j].Exposed, lines[i].Exposed), cmp.Compare(lines[j].Cycles, lines[i].Cycles), cmp.Compare(i, j))
	})
	kept, counts := make([]bool, len(lines)), map[int]int{}
	for _, i := range ranked {
		counts[lines[i].KernelID]++
		kept[i] = counts[lines[i].KernelID] <= top
	}
	costliest := lines[:0]
	for i := range lines {
		if kept[i] {
			costliest = append(costliest, lines[i])
		}
	}
	return costliest
}

// A listing prints lines whose first columns are costs.
type listing struct {
	*app
	// widths has 0 for a column that is left out.
	widths [len(columns)]int
}

// cells are those of a line before its instruction.
type cells = [9]string

var columns = cells{"share", "exposed", "cycles", "hits", "stall", "issue", "idle", "conflict", "live"}

const conflictColumn, liveColumn = 7, 8

func newListing(a *app, lines []analysis.Line) listing {
	out, width := listing{app: a}, len("exposed")
	for i := range lines {
		line := &lines[i]
		width = max(width, len(display.Count(max(line.Cycles, line.Latency, line.Idle, line.Hits))))
		if line.Conflict != nil {
			out.widths[conflictColumn] = len(columns[conflictColumn])
		}
		if line.LiveVGPRs != nil {
			out.widths[liveColumn] = len(columns[liveColumn])
		}
	}
	for i := range conflictColumn {
		out.widths[i] = width
	}
	return out
}

func (l listing) row(costs cells, depth int, text string) {
	line := fmt.Sprintf("%6s", costs[0])
	for i := 1; i < len(costs); i++ {
		if l.widths[i] > 0 {
			line += fmt.Sprintf(" %*s", l.widths[i], costs[i])
		}
	}
	l.printf("%s", strings.TrimRight(line+"  "+strings.Repeat("│ ", depth)+text, " "))
}

func (l listing) remark(depth int, format string, args ...any) {
	l.row(cells{}, depth, fmt.Sprintf(format, args...))
}

func (n *annotateCommand) printListing(k *analysis.Kernel, lines []analysis.Line) {
	out := newListing(n.app, lines)
	whole := n.results.Hotspots.Total(k.ID)
	n.printf("")
	out.row(columns, 0, "address and instruction")
	var function, source string
	announced := map[int]bool{}
	for i := 0; i < len(lines); i++ {
		line := &lines[i]
		if line.Function != function {
			function, source = line.Function, ""
			out.remark(0, "%s:", display.Shorten(function, screenWidth))
		}
		if cold := coldRun(lines[i:]); cold > 0 && !n.all {
			out.remark(line.Depth, "… %s that never ran (--all lists them)", display.Plural(cold, "instruction"))
			i += cold - 1
			continue
		}
		n.announce(out, line.Loop, announced, k)
		if line.Source != source {
			source = line.Source
			n.printSource(out, line)
		}
		var costs cells
		if line.Hits > 0 {
			costs = cells{display.Percent(line.Exposed, whole.Exposed), display.Count(line.Exposed), display.Count(line.Cycles),
				display.Count(line.Hits), display.Count(line.Stall), display.Count(line.Issue), display.Count(line.Idle)}
		}
		if line.Conflict != nil {
			costs[conflictColumn] = conflictText(*line.Conflict, line.Rule)
		}
		if line.LiveVGPRs != nil {
			costs[liveColumn] = fmt.Sprint(*line.LiveVGPRs + *line.LiveAGPRs)
		}
		out.row(costs, line.Depth, fmt.Sprintf("%s  %s%s", hex(line.PC), line.Readable(), branchRemark(line)))
	}
	if out.widths[conflictColumn] > 0 {
		n.printNote("conflict is LDS passes over the ideal; ? marks a bank rule that is assumed. `attdecode memory` has more.")
	}
	if out.widths[liveColumn] > 0 {
		n.printNote("live counts VGPRs and AGPRs. `attdecode registers` has more.")
	}
}

// coldRun returns the number of leading lines that never ran, if they are worth folding.
func coldRun(lines []analysis.Line) int {
	const worthFolding = 5
	n := 0
	for n < len(lines) && lines[n].Hits == 0 && lines[n].Function == lines[0].Function {
		n++
	}
	for n > 0 && lines[n-1].Silent { // these may have run
		n--
	}
	if n < worthFolding {
		return 0
	}
	return n
}

// announce heads a loop, and those around it, the first time that they come up.
func (n *annotateCommand) announce(out listing, id *int, announced map[int]bool, k *analysis.Kernel) {
	if id == nil || announced[*id] {
		return
	}
	announced[*id] = true
	loop := &n.results.Loops.Loops[*id]
	n.announce(out, loop.Parent, announced, k)
	out.remark(loop.Depth-1, "┌ loop to %s: %s trips, %s cycles an iteration, %s of wave time", hex(loop.EndPC),
		meanTrips(loop), figure(loop.CyclesEach()), display.Percent(loop.Cycles, k.WaveTime))
}

func (n *annotateCommand) printSource(out listing, line *analysis.Line) {
	frames := n.results.Hotspots.Frames(&line.Instruction)
	if len(frames) == 0 || frames[0].Line == 0 {
		return
	}
	place := inlinestack.Short(line.Source)
	if len(frames) > 1 {
		place += " in " + inlinestack.Short(inlinestack.Format(frames[len(frames)-1:]))
	}
	text, _ := n.sources.Line(frames[0].File, frames[0].Line)
	out.remark(line.Depth, "; %s  %s", place, display.Shorten(strings.Join(strings.Fields(text), " "), screenWidth))
}

func branchRemark(line *analysis.Line) (remark string) {
	if line.Target != nil && line.Readable() == line.Text {
		remark = "  → " + hex(*line.Target)
	}
	if line.Taken != nil {
		remark += "  taken " + display.Percent(*line.Taken, line.Hits)
	}
	return remark
}
