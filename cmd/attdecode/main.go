// Attdecode decodes, analyses and exports AMD GPU thread traces.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/attkit/attkit/internal/display"
)

// The exit statuses.
const (
	exitOK          = 0
	exitNoResult    = 1
	exitUsage       = 2
	exitDataLost    = 3
	exitSlower      = 4
	exitUnjudged    = 5
	exitInterrupted = 130
	exitClosedPipe  = 141
)

func main() { os.Exit(runProcess()) }

func runProcess() int {
	// With no spare processor the runtime wakes a thread for each long read or write,
	// which costs a tenth of an export's time on one core.
	if runtime.GOMAXPROCS(0) == 1 && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(2)
	}
	// With SIGPIPE caught, a closed pipe is a write error and clean-up still runs.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	stopping := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		stopping = append(stopping, syscall.SIGHUP)
		// A closing terminal sends it twice, and the second must not cut the clean-up short.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stopping...)
	defer stop()
	// Work that does not watch the context gets a moment, and a second Ctrl-C none.
	const grace = 2 * time.Second
	defer context.AfterFunc(ctx, func() {
		stop()
		time.AfterFunc(grace, func() { os.Exit(exitInterrupted) })
	})()
	return run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// run executes one command line and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := newApp(stdin, stdout, stderr)
	root := newRoot(a)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if flushErr := a.out.Flush(); err == nil && flushErr != nil {
		err = fmt.Errorf("cannot write to standard output: %w", flushErr)
	}
	switch {
	case err == nil:
		return a.status
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "attdecode: interrupted")
		return exitInterrupted
	case errors.Is(err, syscall.EPIPE):
		return exitClosedPipe
	}
	for line := range strings.Lines("attdecode: " + err.Error()) {
		fmt.Fprintln(stderr, display.Safe(strings.TrimSuffix(line, "\n")))
	}
	status := exitNoResult
	if _, misused := errors.AsType[usageError](err); misused || !a.started {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", command.CommandPath())
		status = exitUsage
	}
	// The flags may not have been read as far as --json.
	if a.json || slices.Contains(args, "--json") || slices.Contains(args, "--brief") {
		a.brief = false
		_ = a.printJSON(failure{err.Error(), status}) // standard error has it too
		a.out.Flush()
	}
	return status
}

// A failure is an error as --json prints it.
type failure struct {
	Error  string `json:"error"`
	Status int    `json:"status"`
}

// A usageError is a fault in the command line that a command found itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
