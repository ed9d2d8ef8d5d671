package main

import (
	"fmt"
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
		Short: "List a kernel's code with its costs, source lines, branches and loops",
	}
	n.analysisCommand = newAnalysis(a, command, analysis.PartHotspots|analysis.PartLoops, n.show)
	command.Flags().BoolVar(&n.all, "all", false, "also list long stretches of code that never ran")
	return command
}

func (n *annotateCommand) show(c *analysisCommand, results *analysis.Results) error {
	n.results = results
	h := results.Hotspots
	r := annotateResult{h.Kernels, analysis.Annotate(h, results.Loops), results.Loops.Loops, h.Diagnostics}
	return c.deliver(r, func() {
		c.eachKernel(r.Kernels, func(k *analysis.Kernel) {
			if c.hasCode(k) {
				n.printListing(k, where(r.Lines, func(l *analysis.Line) bool { return l.KernelID == k.ID }))
			}
		})
	})
}

// A listing prints lines whose first columns are costs.
type listing struct {
	*app
	width int
}

func (l listing) row(costs [7]string, depth int, text string) {
	line := fmt.Sprintf("%6s", costs[0])
	for _, cell := range costs[1:] {
		line += fmt.Sprintf(" %*s", l.width, cell)
	}
	l.printf("%s", strings.TrimRight(line+"  "+strings.Repeat("│ ", depth)+text, " "))
}

func (l listing) remark(depth int, format string, args ...any) {
	l.row([7]string{}, depth, fmt.Sprintf(format, args...))
}

func (n *annotateCommand) printListing(k *analysis.Kernel, lines []analysis.Line) {
	out := listing{n.app, len("exposed")}
	for i := range lines {
		out.width = max(out.width, len(display.Count(max(lines[i].Cycles, lines[i].Latency, lines[i].Idle, lines[i].Hits))))
	}
	whole := n.results.Hotspots.Total(k.ID)
	n.printf("")
	out.row([7]string{"share", "exposed", "cycles", "hits", "stall", "issue", "idle"}, 0, "address and instruction")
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
		var costs [7]string
		if line.Hits > 0 {
			costs = [7]string{display.Percent(line.Exposed, whole.Exposed), display.Count(line.Exposed), display.Count(line.Cycles),
				display.Count(line.Hits), display.Count(line.Stall), display.Count(line.Issue), display.Count(line.Idle)}
		}
		out.row(costs, line.Depth, fmt.Sprintf("%s  %s%s", hex(line.PC), line.Text, branchRemark(line)))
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
	if line.Target != nil {
		remark = "  → " + hex(*line.Target)
	}
	if line.Taken != nil {
		remark += ", taken " + display.Percent(*line.Taken, line.Hits)
	}
	return remark
}
