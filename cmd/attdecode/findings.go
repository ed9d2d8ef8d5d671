package main

import (
	"fmt"
	"strings"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
)

// printFindings prints causes and their changes. The commands that it suggests choose a
// dispatch, unless that is nil.
func (a *app) printFindings(findings []analysis.Finding, dispatch *int) {
	const indent = "     "
	paragraph := func(text string) {
		fmt.Fprintln(a.out, indent+display.Wrap(display.Safe(text), screenWidth-len(indent), indent))
	}
	for i, f := range findings {
		if i == 0 {
			a.printf("\nFindings")
		}
		a.printf("  %d. %s (%s)", i+1, f.Title, saving(&f))
		paragraph("→ " + f.Change)
		paragraph(f.Evidence)
		a.printf("%sattdecode %s %s", indent, f.Command, strings.Join(a.sameSelection(dispatch), " "))
	}
}

func saving(f *analysis.Finding) string { return fmt.Sprintf("at most %.0f%% to gain", 100*f.AtMost) }

// sameSelection returns the arguments with which another command reads the same kernel.
func (a *app) sameSelection(dispatch *int) (args []string) {
	add := func(flag string, values ...string) {
		for _, value := range values {
			args = append(args, flag, shellWord(value))
		}
	}
	if dispatch != nil && len(a.waves) == 0 { // choosing a dispatch would renumber the waves
		add("--dispatch", fmt.Sprint(*dispatch))
	} else if len(a.dispatches) > 0 {
		add("--dispatch", a.dispatches.String())
	}
	if len(a.engines) > 0 {
		add("--se", a.engines.String())
	}
	if a.kernel != "" {
		add("--kernel", a.kernel)
	}
	if len(a.waves) > 0 {
		add("--wave", a.waves.String())
	}
	if a.cycles != (timeRange{}) {
		add("--time", a.cycles.String())
	}
	add("--code", a.code...)
	add("--load", a.loads...)
	if len(a.inputs) > 2 {
		return append(args, "INPUT...")
	}
	for _, input := range a.inputs {
		args = append(args, shellWord(input))
	}
	return args
}

// shellWord quotes text for a POSIX shell, if it needs that.
func shellWord(text string) string {
	if !strings.ContainsAny(text, " \t\n'\"`$&|;<>()[]{}*?!#~^") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
