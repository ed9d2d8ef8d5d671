// Package report writes a thread trace as one HTML page that opens offline: its
// findings, occupancy, a timeline of the waves, and the instructions beside
// their source. docs/report.md describes the page.
//
// The figures are those of [github.com/attkit/attkit/analysis], and cover the
// whole trace. The page's size is bounded, and it says what was left out. The
// same trace and options always give the same bytes.
package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/export/report/internal/page"
	"github.com/attkit/attkit/internal/buildinfo"
	"github.com/attkit/attkit/internal/display"
)

// DefaultDetailBytes is what [Options.DetailBytes] is if left at 0.
const DefaultDetailBytes = 8 << 20

// MaxDetailBytes is the most that [Options.DetailBytes] may be. A browser needs
// up to 30 times as much memory.
const MaxDetailBytes = 64 << 20

// MaxVariants is the most traces that one report compares.
const MaxVariants = 16

// Options adjust what a report holds.
type Options struct {
	// DetailBytes bounds the part of the page that holds the timeline's instructions.
	DetailBytes int64
}

// An Input is a trace to report on.
type Input struct {
	Trace *att.Trace
	// Name is what the page calls it.
	Name string
	// Sources finds the text of source files: see [att.Trace.Sources]. With nil,
	// the report has their names and line numbers but none of their text. The
	// page names the files of [addresstable.Sources.Outside].
	Sources *addresstable.Sources
	// Arguments ends the attdecode commands that the page suggests: the flags and paths that
	// read this trace, quoted for a shell. It may be empty. The page adds --dispatch, unless
	// they have --wave, whose numbers that would change.
	Arguments string
}

// Write writes the report of a trace, of which it reads a part again. It writes
// nothing until the trace has been read.
func Write(ctx context.Context, w io.Writer, input Input, options Options) error {
	return write(ctx, w, options, input)
}

// WriteDiff writes a report that compares two traces, and has every view of
// each. They share the room that one trace has in [Write].
func WriteDiff(ctx context.Context, w io.Writer, before, after Input, options Options) error {
	return write(ctx, w, options, before, after)
}

// WriteVariants is [WriteDiff] for 2 to [MaxVariants] traces. It compares each with the
// first, and ranks them if there are more than two.
func WriteVariants(ctx context.Context, w io.Writer, variants []Input, options Options) error {
	if len(variants) < 2 || len(variants) > MaxVariants {
		return fmt.Errorf("report: a comparison takes 2 to %d traces, not %d", MaxVariants, len(variants))
	}
	return write(ctx, w, options, variants...)
}

// index is the part that the page starts from. internal/page/web/model.d.ts
// describes it and the others from the page's side.
type index struct {
	Version string       `json:"version"`
	Traces  []traceIndex `json:"traces"`
	Ranking *ranking     `json:"ranking"`
}

func write(ctx context.Context, w io.Writer, options Options, inputs ...Input) error {
	if options.DetailBytes < 0 || options.DetailBytes > MaxDetailBytes {
		return errors.New("report: DetailBytes must be from 0 to MaxDetailBytes")
	}
	share := func(bytes int64) int64 { return page.Capacity(bytes) / int64(len(inputs)) }
	var p page.Page
	root := index{Version: buildinfo.Version()}
	inputs = namedApart(inputs)
	var names []string
	for _, input := range inputs {
		names = append(names, input.Name)
		b := &builder{
			Input: input, page: &p,
			detailRoom: share(cmp.Or(options.DetailBytes, DefaultDetailBytes)), codeRoom: share(codeBytes), chartRoom: share(chartBytes),
		}
		if err := b.build(ctx); err != nil {
			return err
		}
		root.Traces = append(root.Traces, b.index)
	}
	if err := root.compare(ctx, &p, inputs); err != nil {
		return err
	}
	if _, err := p.AddJSON(root, nil); err != nil {
		return err
	}
	return p.Write(w, display.Safe(strings.Join(names, " → "))+" · attkit report")
}

// namedApart numbers the inputs whose name an earlier one has.
func namedApart(inputs []Input) []Input {
	inputs = slices.Clone(inputs)
	for i := range inputs {
		for slices.ContainsFunc(inputs[:i], func(earlier Input) bool { return earlier.Name == inputs[i].Name }) {
			inputs[i].Name += fmt.Sprintf(" (%d)", i+1)
		}
	}
	return inputs
}
