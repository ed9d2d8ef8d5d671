package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export/report"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/files/sourcetext"
	"github.com/attkit/attkit/internal/staging/guard"
)

func init() { commands = append(commands, newReport) }

const mebibyte = 1 << 20

type reportCommand struct {
	*app
	output         string
	detailMiB      float64
	diff, noSource bool
}

func newReport(a *app) *cobra.Command {
	r := &reportCommand{app: a}
	command := &cobra.Command{
		Use:   "report [-o FILE] {INPUT... | --diff BEFORE AFTER...}",
		Short: "Write one HTML page with findings, timeline, instructions and source",
		Long: `Writes one HTML page that opens offline in any browser. Its totals cover the whole
trace. Its timeline has as many instructions as fit --detail-size, starting with
the slowest and the typical waves.

The page holds the kernels' instructions and the source lines around theirs.
Mind that before you send it on, or use --no-source. A note names the source
files that came from outside the inputs and --source-dir.`,
		Example: "  attdecode report -o report.html trace\n  attdecode report -o change.html --diff before after",
		Args:    needsInput,
		PreRunE: func(_ *cobra.Command, inputs []string) error { return r.check(inputs) },
		RunE: func(command *cobra.Command, inputs []string) error {
			if r.diff {
				return r.run(command.Context(), slices.Collect(slices.Chunk(inputs, 1))...)
			}
			return r.run(command.Context(), inputs)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&r.output, "output", "o", "report.html", "the `FILE` to write, or - for standard output")
	flags.BoolVar(&r.diff, "diff", false, "compare each later trace with the first, and rank them")
	flags.Float64Var(&r.detailMiB, "detail-size", report.DefaultDetailBytes/mebibyte,
		"spend at most this many `MiB` on the timeline's instructions")
	flags.BoolVar(&r.noSource, "no-source", false, "leave out the text of source files")
	_ = command.MarkFlagFilename("output", "html") // fails only for an unknown flag
	a.addNarrowingFlags(command)
	return command
}

func (r *reportCommand) check(inputs []string) error {
	const most = report.MaxDetailBytes / mebibyte
	info, err := os.Stat(r.output)
	switch {
	case r.diff && (len(inputs) < 2 || len(inputs) > report.MaxVariants):
		return usagef("--diff takes two inputs, BEFORE and AFTER, or up to %d variants, not %d", report.MaxVariants, len(inputs))
	case !(r.detailMiB >= 0 && r.detailMiB <= most):
		return usagef("--detail-size must be from 0 to %d MiB", most)
	case r.output == "-" && r.json:
		return usagef("--json and -o - both need standard output")
	case r.output == "-":
		return nil
	case r.output == "" || os.IsPathSeparator(r.output[len(r.output)-1]) || err == nil && !info.Mode().IsRegular():
		return usagef("-o %q: name a file, as in -o report.html, or - for standard output", r.output)
	case err == nil && slices.ContainsFunc(inputs, func(input string) bool { return isFile(input, info) }):
		return usagef("-o %q is also an input; name another file", r.output)
	}
	return nil
}

func isFile(path string, file os.FileInfo) bool {
	info, err := os.Stat(path)
	return err == nil && os.SameFile(info, file)
}

// run writes the report of one trace, or of several to compare.
func (r *reportCommand) run(ctx context.Context, pathLists ...[]string) error {
	var inputs []report.Input
	givenDirs := slices.Clip(r.sourceDirs)
	for _, paths := range pathLists {
		// Opening adds the trace's own folders, and one trace must not get the other's source.
		r.sourceDirs = givenDirs
		trace, err := r.open(ctx, paths)
		if err != nil {
			return err
		}
		defer trace.Close()
		input := report.Input{Trace: trace, Name: traceName(paths, pathLists), Arguments: r.arguments(paths)}
		if !r.noSource {
			input.Sources = trace.Sources(r.sourceDirs...)
		}
		inputs = append(inputs, input)
	}
	options := report.Options{DetailBytes: max(int64(r.detailMiB*mebibyte), 1)}
	err := r.toOutput(inputs, func(w io.Writer) error {
		defer r.progress.clear()
		if r.diff {
			return report.WriteVariants(ctx, w, inputs, options)
		}
		return report.Write(ctx, w, inputs[0], options)
	})
	if err != nil {
		return err
	}
	diagnostics := []att.Diagnostic{}
	var outside, withheld []string
	for _, input := range inputs {
		diagnostics = append(diagnostics, input.Trace.Diagnostics()...)
		if input.Sources != nil {
			outside, withheld = append(outside, input.Sources.Outside()...), append(withheld, input.Sources.Withheld()...)
		}
	}
	for _, note := range sourcetext.Notes(outside, withheld) {
		diagnostics = append(diagnostics, att.Diagnostic{Diagnostic: note, Path: r.output})
	}
	if r.output != "-" {
		err = r.printResult(diagnostics)
	}
	r.warn(diagnostics)
	return err
}

// arguments returns those that read a trace again, as report.Input.Arguments wants them.
func (r *reportCommand) arguments(paths []string) string {
	r.inputs = paths
	return strings.TrimPrefix(strings.Join(r.sameSelection(new(0)), " "), "--dispatch 0 ")
}

// traceName is the last part of a trace's path, or the path as given if another ends alike.
func traceName(paths []string, all [][]string) string {
	base := func(path string) string {
		if absolute, err := filepath.Abs(path); err == nil && path != "-" {
			return filepath.Base(absolute)
		}
		return "standard input"
	}
	name := base(paths[0])
	if slices.ContainsFunc(all, func(other []string) bool { return other[0] != paths[0] && base(other[0]) == name }) {
		name = paths[0]
	}
	if len(paths) > 1 {
		name += fmt.Sprintf(" and %d more", len(paths)-1)
	}
	return name
}

func (r *reportCommand) toOutput(inputs []report.Input, write func(io.Writer) error) error {
	if r.output == "-" {
		return write(r.out)
	}
	isInput := func(path string) bool {
		return slices.ContainsFunc(inputs, func(input report.Input) bool { return input.Trace.Reads(path) })
	}
	return guard.WriteFile(r.output, isInput, write)
}

func (r *reportCommand) printResult(diagnostics []att.Diagnostic) error {
	info, err := os.Stat(r.output)
	if err != nil {
		return err
	}
	if r.json {
		return r.printJSON(struct {
			Output      string           `json:"output"`
			Bytes       int64            `json:"bytes"`
			Diagnostics []att.Diagnostic `json:"diagnostics"`
		}{r.output, info.Size(), diagnostics})
	}
	fmt.Fprintf(r.out, "Wrote %s (%s). It opens in any browser, offline.\n", display.Safe(r.output), display.Bytes(info.Size()))
	return nil
}
