package att

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/record"
)

// A Diagnostic is something lost, doubtful or assumed, and what it is about.
type Diagnostic struct {
	record.Diagnostic
	// Path is the file or folder concerned.
	Path string
	// Dispatch is nil for one about no dispatch in particular, and Stream
	// for one about no stream in particular.
	Dispatch *Dispatch
	Stream   *Stream
}

// Row returns the diagnostic as JSON and tables have it.
func (d Diagnostic) Row() record.DiagnosticRow {
	row := record.DiagnosticRow{Severity: d.Severity.String(), Kind: string(d.Kind), Count: d.Count, Message: d.Message, Path: d.Path}
	if d.Dispatch != nil {
		row.Dispatch = new(d.Dispatch.ID)
	}
	if d.Stream != nil {
		row.SE = new(d.Stream.SE)
	}
	return row
}

// MarshalJSON gives the diagnostic the form that attdecode's --json has. The
// fields "dispatch" and "se" are null where Dispatch and Stream are nil.
func (d Diagnostic) MarshalJSON() ([]byte, error) { return json.Marshal(d.Row()) }

// UnmarshalJSON reads what MarshalJSON wrote. The Dispatch and Stream that it makes
// have their numbers, but belong to no trace: they have no code and no bytes.
func (d *Diagnostic) UnmarshalJSON(text []byte) error {
	var row record.DiagnosticRow
	if err := json.Unmarshal(text, &row); err != nil {
		return err
	}
	*d = Diagnostic{Diagnostic: row.Diagnostic(), Path: row.Path}
	if row.Dispatch != nil {
		d.Dispatch = newDispatch(0, &source.Dispatch{ID: *row.Dispatch, Listing: func() source.Listing { return source.Listing{} }})
	}
	if row.SE != nil {
		d.Stream = &Stream{Dispatch: d.Dispatch, SE: *row.SE, Path: row.Path}
	}
	return nil
}

// Diagnostics returns those of [Open] and of the latest [Trace.Walk] or
// [Trace.Accumulate]. A result is whole only if none has the severity [record.Error].
func (t *Trace) Diagnostics() []Diagnostic {
	if latest := t.latest.Load(); latest != nil {
		return slices.Clone(*latest)
	}
	return append([]Diagnostic{}, t.opening...)
}

// failure turns the errors among some diagnostics into one error, or returns nil.
func failure(diagnostics []Diagnostic) error {
	const shown = 5
	var lines []string
	for _, d := range diagnostics {
		if d.Severity == record.Error {
			lines = append(lines, d.Path+": "+d.Message)
		}
	}
	if len(lines) > shown {
		lines = append(lines[:shown], fmt.Sprintf("and %d more", len(lines)-shown))
	}
	if len(lines) == 0 {
		return nil
	}
	return errors.New(strings.Join(lines, "\n"))
}
