package main

import (
	"github.com/spf13/cobra"

	"github.com/attkit/attkit/internal/buildinfo"
)

// commands lists the subcommands. Each command's file adds its own.
var commands []func(*app) *cobra.Command

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "attdecode [flags] INPUT...",
		Short: "Decode, analyse and export AMD GPU thread traces",
		Long: `attdecode reads AMD GPU thread traces (ATT, SQTT). With no command it prints a summary.

An INPUT is a profiler's output folder, an archive of one, an .att or .rgp file,
or - for standard input. No trace at hand? Try: attdecode demo

Exit status: 0 a result; 1 no result; 2 wrong usage; 3 a result, but trace data
was lost, cut off or damaged; 4 diff --fail-above found a kernel slower;
5 it could not judge one.`,
		Version:       buildinfo.Version(),
		Args:          needsInput,
		RunE:          a.onTrace(a.summary),
		SilenceErrors: true,
		SilenceUsage:  true,
		// Errors before this point are cobra's own, so about usage.
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := command.ValidateRequiredFlags()
			a.started, a.json = err == nil, a.json || a.brief
			return err
		},
		SuggestionsMinimumDistance: 2,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.out)
	root.SetErr(a.stderr)
	a.addCommonFlags(a.withSummaryFlags(root))
	for _, newCommand := range commands {
		root.AddCommand(newCommand(a))
	}
	return root
}

// needsInput is the argument check of every command that reads a trace.
func needsInput(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usagef("no input given; name a capture's folder or file, or try `attdecode demo`")
	}
	if similar := command.SuggestionsFor(args[0]); len(args) > 1 && len(similar) > 0 && !exists(args[0]) {
		return usagef("%q is neither a command nor a file; did you mean %q?", args[0], similar[0])
	}
	return nil
}
