package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/cmd/attdecode/internal/disasm"
	"github.com/attkit/attkit/internal/display"
)

func init() { commands = append(commands, newDisasm) }

type disasmCommand struct {
	*app
	source bool
	chip   string
}

func newDisasm(a *app) *cobra.Command {
	d := &disasmCommand{app: a}
	command := &cobra.Command{
		Use:   "disasm [flags] FILE...",
		Short: "Disassemble code objects",
		Long: `disasm lists GPU code with symbols, branch labels and, if asked, source lines.

A FILE is a code object (.out, .hsaco, .co), a clang offload bundle, or a HIP
program or library. With --json it prints one object per instruction.`,
		Args: func(_ *cobra.Command, files []string) error {
			if len(files) == 0 {
				return usagef("no file given; name a code object, an offload bundle or a HIP program")
			}
			return nil
		},
		RunE: func(command *cobra.Command, files []string) error { return d.run(command.Context(), files) },
	}
	command.Flags().BoolVar(&d.source, "source", false, "show source lines (implied by --source-dir)")
	command.Flags().StringVar(&d.chip, "chip", "", "keep the code objects built for this `GPU`, such as gfx942")
	_ = command.RegisterFlagCompletionFunc("chip", cobra.NoFileCompletions) // fails only for an unknown flag
	return d.withLineLimit(command)
}

func (d *disasmCommand) run(ctx context.Context, files []string) error {
	pattern, err := d.kernelPattern()
	if err != nil {
		return err
	}
	options := disasm.Options{JSON: d.json, Functions: pattern}
	if d.source || len(d.sourceDirs) > 0 {
		options.Sources = addresstable.NewSources(d.sourceDirs...)
	}
	objects, err := d.extract(files)
	if err != nil {
		return err
	}
	var anyListed, anyLines bool
	for i, object := range objects {
		listed, err := disasm.Write(cancelableWriter{ctx, d.out}, object, options)
		if err != nil {
			return err
		}
		anyListed = anyListed || listed
		anyLines = anyLines || listed && options.Sources != nil && object.Section(".debug_line") != nil
		objects[i] = nil // a library's objects need not all be in memory at once
	}
	switch {
	case !anyListed && pattern != nil:
		return fmt.Errorf("no function matches --kernel %q; leave it out to see them all", d.kernel)
	case !anyListed:
		return fmt.Errorf("%s: there are no instructions in it", strings.Join(files, ", "))
	case options.Sources != nil && !anyLines:
		fmt.Fprintln(d.stderr, "warning: the code has no line tables; compile it with -g or -gline-tables-only")
	}
	return nil
}

// extract returns the objects to list. A bad file is only a warning if others give some.
func (d *disasmCommand) extract(files []string) ([]*addresstable.Object, error) {
	var objects []*addresstable.Object
	var problems []error
	for _, file := range files {
		found, err := addresstable.Extract(file)
		objects = append(objects, found...)
		if err != nil {
			problems = append(problems, err)
		}
	}
	if len(objects) == 0 {
		return nil, errors.Join(problems...)
	}
	for _, problem := range problems {
		fmt.Fprintln(d.stderr, "error:", display.Safe(problem.Error()))
		d.status = exitDataLost
	}
	var others []string
	objects = slices.DeleteFunc(objects, func(o *addresstable.Object) bool {
		others = append(others, o.Chip())
		return d.chip != "" && o.Chip() != d.chip
	})
	if len(objects) == 0 {
		slices.Sort(others)
		return nil, fmt.Errorf("no code for --chip %q; there is code for %s", d.chip, strings.Join(slices.Compact(others), ", "))
	}
	return objects, nil
}

// cancelableWriter stops a long listing at Ctrl-C.
type cancelableWriter struct {
	ctx context.Context
	w   io.Writer
}

func (c cancelableWriter) Write(b []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.w.Write(b)
}
