package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/internal/demo"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/staging/guard"
)

func init() { commands = append(commands, newDemo) }

func newDemo(a *app) *cobra.Command {
	var output string
	var tuned bool
	command := &cobra.Command{
		Use:   "demo [-o DIR]",
		Short: "Summarise or save a synthetic trace, to try attdecode without a GPU",
		Long: `Prints the summary of a synthetic trace of a tiled matrix multiplication.
The kernel is really compiled, with line tables; the timings come from a model.
With -o the trace is saved as a capture, for every other command to read.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			dir := output
			if dir == "" {
				temp, err := os.MkdirTemp("", "attkit-demo-")
				if err != nil {
					return fmt.Errorf("%w; set TMPDIR to a writable folder, or use -o DIR", err)
				}
				defer os.RemoveAll(temp)
				dir, a.inputs = temp, []string{"demo"}
			}
			if guard.HoldsTrace(dir) && !demo.IsSavedIn(dir) {
				return fmt.Errorf("cannot write to %s: it holds a trace, which the synthetic one would mix with; choose another folder with -o", dir)
			}
			if err := demo.Save(dir, tuned); err != nil {
				return err
			}
			if !a.json {
				fmt.Fprint(a.out, "A synthetic trace: the kernel is real, but its timings come from a model, not a GPU.\n\n")
			}
			if err := a.onTrace(a.summary)(command, []string{dir}); err != nil || a.json {
				return err
			}
			if output == "" {
				fmt.Fprintln(a.out, "\nTo explore it, save it first: attdecode demo -o demo")
			} else {
				fmt.Fprintf(a.out, "\nSaved in %s. Next: attdecode report -o report.html %[1]s\n", display.Safe(output))
			}
			return nil
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "save the trace in the folder `DIR`")
	command.Flags().BoolVar(&tuned, "tuned", false, "use the kernel's variant that loads each tile a step ahead")
	return command
}
