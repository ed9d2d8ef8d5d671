package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/attkit/attkit/capture"
	"github.com/attkit/attkit/internal/display"
)

const mostTracesListed = 20

func (a *app) printSummary(result *capture.Result) {
	if len(result.Traces) == 0 {
		fmt.Fprintln(a.stderr, "attcapture: no trace was saved")
		a.printWarnings(result.Problems)
		return
	}
	var rows [][]any
	var total uint64
	var missed, early []capture.Trace
	headings := []string{">PID", ">GPU", ">DISPATCH", ">CU", ">SIZE", "STATE", "KERNEL"}
	ranked := slices.ContainsFunc(result.Traces, func(t capture.Trace) bool { return t.Rank != nil })
	if ranked {
		headings = slices.Insert(headings, 0, ">RANK")
	}
	for _, trace := range result.Traces {
		var size uint64
		for _, stream := range trace.Streams {
			size += stream.Bytes
		}
		total += size
		state, name := traceState(trace), clip(trace.Kernels[0])
		switch {
		case state != "ok" || a.options.OccupancyOnly:
		case !slices.ContainsFunc(trace.Streams, mayHaveWave):
			state, missed = "no wave", append(missed, trace)
		case trace.Missed:
			state, early = "early exit", append(early, trace)
		default: // this one makes up for the kernel's earlier misses
			sameKernel := func(t capture.Trace) bool {
				return t.Missed && t.PID == trace.PID && t.GPUIndex == trace.GPUIndex && t.Kernels[0] == trace.Kernels[0]
			}
			missed, early = slices.DeleteFunc(missed, sameKernel), slices.DeleteFunc(early, sameKernel)
		}
		if more := len(trace.Kernels) - 1; more > 0 {
			name += fmt.Sprintf(" and %d more", more)
		}
		row := []any{trace.PID, trace.GPUIndex, trace.Dispatch, trace.TargetCU, formatBytes(size), state, name}
		if trace.Rank != nil {
			row = slices.Insert(row, 0, any(*trace.Rank))
		} else if ranked {
			row = slices.Insert(row, 0, any("-"))
		}
		rows = append(rows, row)
	}

	fmt.Fprintf(a.stderr, "attcapture: saved %s (%s) in %s\n", display.Plural(len(rows), "trace"),
		formatBytes(total), display.Safe(a.options.Folder))
	printTable(a.stderr, "  ", rows[:min(len(rows), mostTracesListed)], headings...)
	if more := len(rows) - mostTracesListed; more > 0 {
		fmt.Fprintf(a.stderr, "  and %d more\n", more)
	}
	for _, note := range result.Notes {
		a.printProblem("note", capture.Problem{Cause: note})
	}
	a.printWarnings(result.Problems)
	a.warnOfMisses("no wave reached", missed, result.Kernels)
	a.warnOfMisses("waves worked elsewhere but exited early on", early, result.Kernels)
	fmt.Fprintf(a.stderr, "attcapture: next, run: attdecode %s\n", display.Safe(shellWord(a.options.Folder)))
}

func (a *app) warnOfMisses(what string, traces []capture.Trace, kernels []capture.Kernel) {
	if len(traces) == 0 {
		return
	}
	remedy := "launch more workgroups, add engines with --engine-mask, or try another --target-cu or --simd-select"
	launchedOnce := func(k capture.Kernel) bool { return k.Name == traces[0].Kernels[0] && k.Launches == 1 }
	if traces[0].Missed && slices.ContainsFunc(kernels, launchedOnce) {
		remedy = "launch the kernel twice more, so that attcapture can aim at its waves; or " + remedy
	}
	a.printProblem("warning", capture.Problem{
		Cause: fmt.Sprintf("%s target CU %d in %s, beginning with %s", what, traces[0].TargetCU,
			display.Plural(len(traces), "trace"), clip(traces[0].Kernels[0])),
		Remedy: remedy,
	})
}

func (a *app) printWarnings(problems []capture.Problem) {
	for _, problem := range problems {
		a.printProblem("warning", problem)
	}
}

// traceState returns the worst status of a trace's streams. A trace is empty
// only if they all are.
func traceState(trace capture.Trace) string {
	for _, status := range []string{"fault", "full", "ok"} {
		if slices.ContainsFunc(trace.Streams, func(s capture.Stream) bool { return s.Status == status }) {
			return status
		}
	}
	return "empty"
}

var plainWord = regexp.MustCompile(`^[\w./+,:@%=-]+$`)

// shellWord makes a path safe to paste as an argument.
func shellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if plainWord.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

func (a *app) printKernels(kernels []capture.Kernel) {
	kernels = slices.DeleteFunc(append([]capture.Kernel{}, kernels...), func(k capture.Kernel) bool {
		return !k.Selected && (a.options.Include != nil || a.options.Exclude != nil)
	})
	if a.json {
		a.printJSON(kernels)
		return
	}
	var rows [][]any
	for _, kernel := range kernels {
		rows = append(rows, []any{kernel.Launches, kernel.Name})
	}
	printTable(a.stdout, "", rows, ">LAUNCHES", "KERNEL")
}
