package main

import (
	"fmt"
	"io"
	"os"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/record"
)

// warn prints diagnostics on standard error, after the result, and sets the exit status.
func (a *app) warn(diagnostics []att.Diagnostic) {
	a.out.Flush()
	a.account(diagnostics)
	printDiagnostics(a.stderr, diagnostics, func(line string) string { return "attdecode: " + line })
}

// account sets the exit status from diagnostics that have been shown.
func (a *app) account(diagnostics []att.Diagnostic) {
	a.reported = true
	if a.status == exitOK && slices.ContainsFunc(diagnostics, func(d att.Diagnostic) bool { return d.Severity == record.Error }) {
		a.status = exitDataLost
	}
}

// printCompleteness makes the diagnostics part of the summary. They go to
// standard error as well, unless that would show them twice.
func (a *app) printCompleteness(trace *att.Trace, diagnostics []att.Diagnostic) {
	switch {
	case len(diagnostics) > 0:
		fmt.Fprintln(a.out, "\nWhat is missing or assumed")
		printDiagnostics(a.out, diagnostics, func(line string) string { return "  " + line })
		if sameDestination(a.stdout, a.stderr) {
			a.account(diagnostics)
		}
	case trace.Accounted():
		fmt.Fprintln(a.out, "\nNothing is missing from the trace.")
	default:
		fmt.Fprintln(a.out, "\nNo loss was found in the streams that were read; whether the capture had others was not checked.")
	}
}

// printDiagnostics prints the gravest first, and only a few of each kind, since
// one cause often shows in every stream.
func printDiagnostics(w io.Writer, diagnostics []att.Diagnostic, format func(string) string) {
	const shownOfKind = 3
	type group struct {
		severity record.Severity
		kind     record.DiagnosticKind
	}
	var order []group
	members := map[group][]att.Diagnostic{}
	for _, d := range diagnostics {
		g := group{d.Severity, d.Kind}
		if members[g] == nil {
			order = append(order, g)
		}
		members[g] = append(members[g], d)
	}
	slices.SortStableFunc(order, func(a, b group) int { return int(b.severity) - int(a.severity) })
	for _, g := range order {
		for i, d := range members[g] {
			if i == shownOfKind {
				fmt.Fprintln(w, format(fmt.Sprintf("%s: and %d more of the kind %s; --json and the exports list them all", g.severity, len(members[g])-i, g.kind)))
				break
			}
			subject := d.Path
			if d.Dispatch != nil && d.Stream == nil {
				subject = fmt.Sprintf("%s, dispatch %d", d.Path, d.Dispatch.ID)
			}
			fmt.Fprintln(w, format(display.Safe(fmt.Sprintf("%s: %s: %s", d.Severity, subject, d.Message))))
		}
	}
}

// sameDestination reports whether two streams lead to one terminal, pipe or file.
func sameDestination(a, b io.Writer) bool {
	var infos [2]os.FileInfo
	for i, w := range []io.Writer{a, b} {
		file, ok := w.(*os.File)
		if !ok {
			return a == b
		}
		infos[i], _ = file.Stat()
	}
	return infos[0] != nil && infos[1] != nil && os.SameFile(infos[0], infos[1])
}
