package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/internal/display"
)

// withLineLimit lets --top and --brief cut a command that prints a line for each item.
func (a *app) withLineLimit(command *cobra.Command) *cobra.Command {
	top := command.Flags().Uint("top", 0, "print the first `N` lines, or all with 0")
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if *top == 0 && !a.brief {
			return run(command, args)
		}
		whole, h := a.out, &head{out: a.out, lines: int(*top)}
		if a.brief {
			h.bytes = briefBytes
		}
		a.out = bufio.NewWriter(h)
		err := run(command, args)
		a.out.Flush() // an error stays in whole
		if a.out = whole; h.leftOut > 0 {
			fmt.Fprintf(a.stderr, "attdecode: note: %s left out\n", display.Plural(h.leftOut, "more line"))
		}
		return err
	}
	return command
}

// A head passes on whole lines until it has some lines or bytes, of which 0 is no limit.
type head struct {
	out          io.Writer
	lines, bytes int

	passedLines, passedBytes, leftOut int
	full                              bool
}

func (h *head) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		ends := bytes.HasSuffix(line, []byte("\n"))
		if h.full {
			h.leftOut += bytes.Count(line, []byte("\n"))
			continue
		}
		if _, err := h.out.Write(line); err != nil {
			return 0, err
		}
		if h.passedBytes += len(line); ends {
			h.passedLines++
			h.full = h.passedLines == h.lines || h.bytes > 0 && h.passedBytes >= h.bytes-500
		}
	}
	return len(p), nil
}
