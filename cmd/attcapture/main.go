// Command attcapture records thread traces from an unmodified HIP, HSA or
// PyTorch program. docs/capture.md is its manual.
package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/capture"
	"github.com/attkit/attkit/internal/buildinfo"
	"github.com/attkit/attkit/internal/display"
)

// attcapture's own exit statuses. Once the program has started, its status counts.
const (
	exitFailure       = 1
	exitUsage         = 2
	exitNotExecutable = 126
	exitNotFound      = 127
)

// app is one run of attcapture.
type app struct {
	stdout, stderr io.Writer
	options        capture.Options
	verbose, json  bool
	trigger        trigger
	status         int
	signal         os.Signal // what killed the program, if anything did
}

func main() {
	a := &app{stdout: os.Stdout, stderr: os.Stderr}
	a.run(os.Args[1:])
	if a.signal != nil {
		dieOf(a.signal)
	}
	os.Exit(a.status)
}

func (a *app) run(args []string) {
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	// Commands return errors of usage only, and call fail for all others.
	if cmd, err := root.ExecuteC(); err != nil {
		fmt.Fprintf(a.stderr, "attcapture: %s\nSee '%s --help'.\n", display.Safe(err.Error()), cmd.CommandPath())
		a.status = exitUsage
	}
}

func (a *app) rootCommand() *cobra.Command {
	a.options = capture.DefaultOptions()
	root := &cobra.Command{
		Use:   "attcapture [flags] -- PROGRAM [ARG...]",
		Short: "Record AMD GPU thread traces from a program",
		Long: `Runs a HIP, HSA or PyTorch program and records thread traces of its kernels,
by default of the first launch of each. attdecode and AMD's tools read the files.
rocprofv3's --att-* and --kernel-* flags are accepted too.

attcapture is tested on the real ROCm runtime over a simulated driver, and has
not yet run on a GPU. Please send us the file that "attcapture selftest" writes.`,
		Example: `  attcapture --list-kernels -- ./app
  attcapture --kernel gemm --iterations 3 --output trace -- python train.py`,
		Version:       buildinfo.Version(),
		Args:          cobra.ArbitraryArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRun: func(*cobra.Command, []string) {
			if a.verbose {
				a.options.Log = slog.New(slog.NewTextHandler(a.stderr, nil))
			}
		},
	}
	finishFlags := a.addTraceFlags(root)
	root.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("no program to run: put it after --, as in attcapture -- ./app")
		}
		if err := finishFlags(args[0]); err != nil {
			return err
		}
		a.trace(args)
		return nil
	}

	shared := root.PersistentFlags()
	shared.StringVar(&a.options.Aqlprofile, "aqlprofile", "", "use the aqlprofile library at `PATH`")
	shared.BoolVar(&a.options.CompileTool, "compile-tool", false, "build the in-process library with $CC instead of using the embedded one")
	shared.BoolVar(&a.options.LeaveClock, "leave-clock", false, "do not hold a Radeon at a steady performance level")
	shared.BoolVar(&a.json, "json", false, "print JSON (for --list-kernels and the commands)")
	shared.BoolVarP(&a.verbose, "verbose", "v", false, "log versions, paths, parameters and every status")
	root.AddCommand(a.agentsCommand(), a.doctorCommand(), a.selfTestCommand(), a.countersCommand())
	return root
}

func (a *app) fail(status int, err error) {
	a.status = status
	problem := capture.Problem{Cause: err.Error()}
	errors.As(err, &problem)
	a.printProblem("error", problem)
}

func (a *app) printProblem(level string, problem capture.Problem) {
	text := fmt.Sprintf("attcapture: %s: %s\n", level, display.Safe(problem.Cause))
	if problem.Remedy != "" {
		text += "  fix: " + display.Safe(problem.Remedy) + "\n"
	}
	fmt.Fprint(a.stderr, text)
}
