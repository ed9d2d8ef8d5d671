package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-json"
	"github.com/spf13/cobra"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source"
)

// app is what all commands share: the streams, the common flags and the outcome.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// out buffers stdout. A write error stays in it, and ends the run.
	out *bufio.Writer

	json, brief bool
	jobs        int
	kernel      string
	dispatches  numberList
	engines     numberList
	loads       []string
	code        []string
	sourceDirs  []string

	// waves and cycles narrow the commands that analyse.
	waves      waveRanges
	cycles     timeRange
	summaryTop *int

	// inputs is how a suggested command names the inputs, if not as they were given.
	inputs []string

	// started is set once the command line has been accepted.
	started bool
	status  int
	// reported is set once a command has shown the diagnostics itself.
	reported bool
	progress progressBar
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	return &app{stdin: stdin, stdout: stdout, stderr: stderr, out: bufio.NewWriterSize(stdout, 64<<10)}
}

func (a *app) addCommonFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print JSON instead of text")
	flags.BoolVar(&a.brief, "brief", false, "print JSON of about 20 kB at most, by cutting its lists short")
	flags.IntVarP(&a.jobs, "jobs", "j", 0, "decode `N` streams at once (default: one per processor)")
	flags.StringVar(&a.kernel, "kernel", "", "keep the kernels whose name matches `REGEX`")
	flags.Var(&a.dispatches, "dispatch", "keep these dispatches, as in 3 or 1,4-6")
	flags.Var(&a.engines, "se", "keep these shader engines, as in 0 or 0,2-3")
	flags.StringArrayVar(&a.loads, "load", nil, "place a code object, for streams without markers (`FILE@ADDRESS`, repeatable)")
	flags.StringArrayVar(&a.code, "code", nil, "look for code objects in this .hsaco, binary, bundle or folder (`PATH`, repeatable)")
	flags.StringArrayVar(&a.sourceDirs, "source-dir", nil, "look for source files under `DIR` (repeatable)")
	for _, name := range []string{"jobs", "kernel", "dispatch", "se"} {
		_ = root.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions) // fails only for an unknown flag
	}
	_ = root.MarkPersistentFlagDirname("source-dir")
}

func (a *app) addNarrowingFlags(command *cobra.Command) {
	command.Flags().Var(&a.waves, "wave", "keep these instruction-traced waves, numbered as in the exports, as in 3 or 1,4-6")
	command.Flags().Var(&a.cycles, "time", "keep these cycles of each stream, as in 20000-50000 or 20000-")
}

// kernelPattern returns the value of --kernel, or nil.
func (a *app) kernelPattern() (*regexp.Regexp, error) {
	if a.kernel == "" {
		return nil, nil
	}
	pattern, err := regexp.Compile(a.kernel)
	if err != nil {
		return nil, usagef("--kernel: %w; put a backslash before characters such as ( and [ to match them", err)
	}
	return pattern, nil
}

// open opens inputs under the common flags.
func (a *app) open(ctx context.Context, inputs []string) (*att.Trace, error) {
	pattern, err := a.kernelPattern()
	if err != nil {
		return nil, err
	}
	if a.jobs < 0 {
		return nil, usagef("--jobs must not be negative")
	}
	options := att.Options{
		Kernel: pattern, Code: a.code, Stdin: a.stdin, Jobs: a.jobs, Progress: a.progress.on(a.stderr),
		Keep: func(dispatch, se int) bool { return a.dispatches.keeps(dispatch) && a.engines.keeps(se) },
	}
	options.From, options.To = a.cycles.From, a.cycles.To
	if len(a.waves) > 0 {
		options.KeepWave = func(id int64) bool {
			return slices.ContainsFunc(a.waves, func(r export.Range) bool { return r.Contains(id) })
		}
	}
	for _, load := range a.loads {
		at := strings.LastIndex(load, "@")
		address, err := source.ParseAddress(load[at+1:])
		if at <= 0 || err != nil {
			return nil, usagef("--load %q: write FILE@ADDRESS, as in kernel.hsaco@0x7f0000000000", load)
		}
		options.Loads = append(options.Loads, att.Load{Path: load[:at], Address: address})
	}
	// Sources that were copied into a capture's folder are found without a flag.
	for _, path := range inputs {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			a.sourceDirs = append(a.sourceDirs, path)
		}
	}
	return att.Open(ctx, inputs, options)
}

// onTrace makes a command of a function of the trace that the arguments name.
// It reports the trace's diagnostics afterwards.
func (a *app) onTrace(do func(context.Context, *att.Trace) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, inputs []string) error {
		trace, err := a.open(command.Context(), inputs)
		if err != nil {
			return err
		}
		defer trace.Close()
		if a.inputs == nil {
			a.inputs = inputs
		}
		err = do(command.Context(), trace)
		a.progress.clear()
		if err == nil && !a.reported {
			a.warn(trace.Diagnostics())
		}
		return err
	}
}

// printJSON prints a result as one indented JSON document.
func (a *app) printJSON(result any) error {
	if a.brief {
		return a.printBrief(result)
	}
	encoder := json.NewEncoder(a.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil || path == files.Stdin
}
