package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/attkit/attkit/capture"
	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/record"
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
	var missed []capture.Trace
	for _, trace := range result.Traces {
		var size uint64
		for _, stream := range trace.Streams {
			size += stream.Bytes
		}
		total += size
		state, name := traceState(trace), clip(trace.Kernels[0])
		if state == "ok" && !a.options.OccupancyOnly && !slices.ContainsFunc(trace.Streams, mayHaveWave) {
			state, missed = "no wave", append(missed, trace)
		}
		if more := len(trace.Kernels) - 1; more > 0 {
			name += fmt.Sprintf(" and %d more", more)
		}
		rows = append(rows, []any{trace.PID, trace.GPUIndex, trace.Dispatch, formatBytes(size), state, name})
	}

	fmt.Fprintf(a.stderr, "attcapture: saved %s (%s) in %s\n", display.Plural(len(rows), "trace"),
		formatBytes(total), display.Safe(a.options.Folder))
	printTable(a.stderr, "  ", rows[:min(len(rows), mostTracesListed)], ">PID", ">GPU", ">DISPATCH", ">SIZE", "STATE", "KERNEL")
	if more := len(rows) - mostTracesListed; more > 0 {
		fmt.Fprintf(a.stderr, "  and %d more\n", more)
	}
	a.printWarnings(result.Problems)
	if len(missed) > 0 {
		a.printProblem("warning", capture.Problem{
			Cause: fmt.Sprintf("no wave reached target CU %d in %s, beginning with %s", a.options.TargetCU,
				display.Plural(len(missed), "trace"), clip(missed[0].Kernels[0])),
			Remedy: "launch more workgroups, add engines with --engine-mask, or try another --target-cu or --simd-select",
		})
	}
	fmt.Fprintf(a.stderr, "attcapture: next, run: attdecode %s\n", display.Safe(shellWord(a.options.Folder)))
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

// mayHaveWave decodes a stream as far as its first wave on the target CU. It
// leaves a stream that cannot be decoded for attdecode to explain.
func mayHaveWave(stream capture.Stream) bool {
	if stream.Status == "empty" {
		return false
	}
	file, err := os.Open(stream.Path)
	if err != nil {
		return true
	}
	defer file.Close()
	decoder, err := decode.New(file, decode.Options{})
	for err == nil {
		var batch *record.Batch
		batch, err = decoder.Next()
		if err == nil && (len(batch.Waves) > 0 || batch.Last) {
			return len(batch.Waves) > 0 ||
				slices.ContainsFunc(batch.Diagnostics, func(d record.Diagnostic) bool { return d.Kind == record.Damaged })
		}
	}
	return true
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
