package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/arrow"
	"github.com/attkit/attkit/export/csv"
	"github.com/attkit/attkit/export/jsonl"
	"github.com/attkit/attkit/export/packed"
	"github.com/attkit/attkit/export/parquet"
	"github.com/attkit/attkit/export/perfetto"
	"github.com/attkit/attkit/export/pprof"
	"github.com/attkit/attkit/export/viewer"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/staging/guard"
)

func init() { commands = append(commands, newExport) }

// standardOutput is the value of -o that sends a one-file format there.
const standardOutput = "-"

type exportCommand struct {
	*app
	format, output string
	selection      export.Selection
	compression    string
	categories     []string
	tables         []string
	maxEvents      int64
	cycles         bool
	dataset        parquet.Options
	rank           int
}

// An exportFormat writes a folder or, if it has a fileName, one file. Either way
// it returns the diagnostics that go with it.
type exportFormat struct {
	folder func(*exportCommand, context.Context, *att.Trace) ([]att.Diagnostic, error)
	file   func(*exportCommand, context.Context, *att.Trace, io.Writer) ([]att.Diagnostic, error)
	// fileName is used when -o names a folder.
	fileName string
	// flags are those that only this format takes.
	flags []string
}

var exportFormats = map[string]exportFormat{
	"arrow": {flags: []string{"compression", "tables"}, folder: func(e *exportCommand, ctx context.Context, t *att.Trace) ([]att.Diagnostic, error) {
		return arrow.Write(ctx, t, e.output, arrow.Options{Selection: e.selection, Compression: compressions[e.compression], Tables: e.tables})
	}},
	"parquet": {flags: []string{"run", "host", "rank"}, folder: func(e *exportCommand, ctx context.Context, t *att.Trace) ([]att.Diagnostic, error) {
		e.dataset.Selection = e.selection
		return parquet.Write(ctx, t, e.output, e.dataset)
	}},
	"json": {folder: func(e *exportCommand, ctx context.Context, t *att.Trace) ([]att.Diagnostic, error) {
		return jsonl.Write(ctx, t, e.output, jsonl.Options{Selection: e.selection})
	}},
	"csv": {folder: func(e *exportCommand, ctx context.Context, t *att.Trace) ([]att.Diagnostic, error) {
		return csv.Write(ctx, t, e.output, csv.Options{Selection: e.selection})
	}},
	"packed-occupancy": {folder: func(e *exportCommand, ctx context.Context, t *att.Trace) ([]att.Diagnostic, error) {
		return packed.Write(ctx, t, e.output, packed.Options{Selection: e.selection})
	}},
	"viewer": {folder: func(e *exportCommand, ctx context.Context, t *att.Trace) ([]att.Diagnostic, error) {
		return viewer.Write(ctx, t, e.output, viewer.Options{Selection: e.selection, SourceDirs: e.sourceDirs})
	}},
	"pprof":    {fileName: "trace.pb.gz", file: (*exportCommand).writePprof},
	"perfetto": {fileName: "trace.pftrace", flags: []string{"categories", "max-events", "cycles"}, file: (*exportCommand).writePerfetto},
}

var compressions = map[string]arrow.Compression{"none": arrow.Uncompressed, "zstd": arrow.Zstd, "lz4": arrow.LZ4}

func (e *exportCommand) writePprof(ctx context.Context, trace *att.Trace, w io.Writer) ([]att.Diagnostic, error) {
	return pprof.Write(ctx, trace, w, pprof.Options{Selection: e.selection, SourceDirs: e.sourceDirs})
}

func (e *exportCommand) writePerfetto(ctx context.Context, trace *att.Trace, w io.Writer) ([]att.Diagnostic, error) {
	options := perfetto.Options{Selection: e.selection, MaxEvents: e.maxEvents, Cycles: e.cycles}
	if e.maxEvents == 0 {
		options.MaxEvents = perfetto.NoLimit
	}
	for _, name := range e.categories {
		options.Categories = append(options.Categories, perfetto.Category(name))
	}
	return perfetto.Write(ctx, trace, w, options)
}

func perfettoCategories() (names []string) {
	for _, category := range perfetto.Categories() {
		names = append(names, string(category))
	}
	return names
}

func newExport(a *app) *cobra.Command {
	e := &exportCommand{app: a}
	command := &cobra.Command{
		Use:   "export --format FORMAT -o OUTPUT INPUT...",
		Short: "Write the trace for other tools: notebooks, AMD's viewer, Perfetto, pprof",
		Long: `Write the trace for other tools. The output appears whole or not at all. It
takes the place of an earlier export, and never of a file of a trace.

Formats that write a folder:
  arrow             tables for pandas, Polars and DuckDB
  parquet           the same tables as one dataset for many ranks, for Spark too
  json, csv         the same tables as JSON Lines or CSV
  viewer            ui_output_* directories for ROCprof Compute Viewer, and stats_*.csv
  packed-occupancy  occupancy.json with one 64-bit word per wave start and end

Formats that write one file, or standard output with -o -:
  perfetto          a timeline for ui.perfetto.dev
  pprof             cycles by instruction and source line, for "go tool pprof"`,
		Example: `  attdecode export -o tables capture
  attdecode export --format parquet --run baseline -o dataset capture
  attdecode export --format viewer -o viewer capture
  attdecode export --format perfetto --wave 0-7 --time 0-200000 -o gemm.pftrace capture`,
		Args:    needsInput,
		PreRunE: e.check,
		RunE:    a.onTrace(e.run),
	}
	flags := command.Flags()
	flags.StringVar(&e.format, "format", "arrow", "the `FORMAT` to write")
	flags.StringVarP(&e.output, "output", "o", "", "the `PATH` of the folder or file to write")
	flags.Var((*waveRanges)(&e.selection.Waves), "wave",
		"keep these instruction-traced waves, by their ids in the waves table, as in 3 or 0,8-15")
	flags.Var((*timeRange)(&e.selection.Time), "time", "keep these cycles of each stream, as in 20000-50000 or 20000-")
	flags.StringVar(&e.compression, "compression", "none", "arrow: the `CODEC`, one of none, zstd and lz4")
	flags.StringSliceVar(&e.tables, "tables", nil, "arrow: write only these `TABLES`, besides streams, kernels and diagnostics")
	flags.StringVar(&e.dataset.Run, "run", "", "parquet: the `NAME` of the job, the same on all its machines (default: that of the first input)")
	flags.StringVar(&e.dataset.Host, "host", "", "parquet: the `NAME` of the traced machine, in place of the capture's")
	flags.IntVar(&e.rank, "rank", 0, "parquet: the rank `N` of the traced process, in place of the capture's")
	flags.StringSliceVar(&e.categories, "categories", nil,
		"perfetto: keep these `KINDS` of event, of "+strings.Join(perfettoCategories(), ","))
	flags.Int64Var(&e.maxEvents, "max-events", perfetto.DefaultMaxEvents,
		"perfetto: leave out detail beyond about `N` events; 0 for no limit")
	flags.BoolVar(&e.cycles, "cycles", false, "perfetto: show cycles as nanoseconds, even if the trace has real time")
	_ = command.MarkFlagRequired("output") // these fail only for an unknown flag
	for name, choices := range e.choices() {
		_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}
	return command
}

func (e *exportCommand) choices() map[string][]string {
	return map[string][]string{
		"format": slices.Sorted(maps.Keys(exportFormats)), "compression": slices.Sorted(maps.Keys(compressions)),
		"categories": perfettoCategories(), "tables": arrow.Tables(),
	}
}

func (e *exportCommand) check(command *cobra.Command, inputs []string) error {
	given := map[string][]string{"format": {e.format}, "compression": {e.compression}, "categories": e.categories, "tables": e.tables}
	for _, flag := range slices.Sorted(maps.Keys(given)) {
		for _, value := range given[flag] {
			if choices := e.choices()[flag]; !slices.Contains(choices, value) {
				return usagef("--%s %q is none of %s", flag, value, strings.Join(choices, ", "))
			}
		}
	}
	for _, name := range e.choices()["format"] {
		for _, flag := range exportFormats[name].flags {
			if name != e.format && command.Flags().Changed(flag) {
				return usagef("--%s is for --format %s only", flag, name)
			}
		}
	}
	if command.Flags().Changed("rank") {
		e.dataset.Rank = &e.rank
	}
	// An unset variable in a job's script must not send its parts to some other run.
	for flag, value := range map[string]string{"run": e.dataset.Run, "host": e.dataset.Host} {
		if value == "" && command.Flags().Changed(flag) {
			return usagef("--%s is empty; give a name, or leave it out", flag)
		}
	}
	e.dataset.Run = cmp.Or(e.dataset.Run, runOf(inputs[0]))
	switch {
	case e.rank < 0:
		return usagef("--rank must not be negative")
	case e.maxEvents < 0:
		return usagef("--max-events must not be negative")
	case e.output == "":
		return usagef("say where to write with -o")
	case e.output != standardOutput:
	case exportFormats[e.format].file == nil:
		return usagef("--format %s writes several files, so -o must name a folder", e.format)
	case e.json || isTerminal(e.stdout):
		return usagef("-o - writes binary data to standard output; send that to a file or a pipe, without --json")
	}
	return nil
}

// runOf names a run after its input: a folder's name, or a file's without its endings.
func runOf(input string) string {
	path, err := filepath.Abs(input)
	if err != nil || input == files.Stdin {
		return ""
	}
	name := filepath.Base(path)
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		name = strings.TrimSuffix(name, filepath.Ext(name))
		name = strings.TrimSuffix(name, ".tar")
	}
	return name
}

func (e *exportCommand) run(ctx context.Context, trace *att.Trace) error {
	diagnostics, err := e.write(ctx, trace)
	if err != nil {
		return err
	}
	e.progress.clear()
	if e.json {
		err = e.printJSON(struct {
			Format      string           `json:"format"`
			Output      string           `json:"output"`
			Diagnostics []att.Diagnostic `json:"diagnostics"`
		}{e.format, e.output, diagnostics})
	} else if e.output != standardOutput {
		fmt.Fprintf(e.out, "Exported %s to %s\n", display.Plural(len(trace.Streams()), "stream"), display.Safe(e.output))
	}
	e.warn(diagnostics)
	return err
}

func (e *exportCommand) write(ctx context.Context, trace *att.Trace) (diagnostics []att.Diagnostic, err error) {
	format := exportFormats[e.format]
	if format.file == nil {
		return format.folder(e, ctx, trace)
	}
	if e.output == standardOutput {
		return format.file(e, ctx, trace, e.out)
	}
	if info, err := os.Stat(e.output); err == nil && info.IsDir() || os.IsPathSeparator(e.output[len(e.output)-1]) {
		e.output = filepath.Join(e.output, format.fileName)
	}
	err = guard.WriteFile(e.output, trace.Reads, func(w io.Writer) error {
		diagnostics, err = format.file(e, ctx, trace, w)
		return err
	})
	return diagnostics, err
}
