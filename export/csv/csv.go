// Package csv exports the tables of docs/tables.md as CSV that is safe to open in
// a spreadsheet: text that would run as a formula gets an apostrophe before it,
// and control characters become escapes. A null is an empty field.
package csv

import (
	"context"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/internal/records"
	"github.com/attkit/attkit/internal/table/textfile"
)

// Options adjust an export. The zero value writes everything.
type Options struct {
	export.Selection
}

// Write decodes a trace into dir/<table>.csv for every table, empty ones
// included. On an error it leaves dir as it was.
func Write(ctx context.Context, trace *att.Trace, dir string, options Options) ([]att.Diagnostic, error) {
	return records.Write(ctx, trace, dir, textfile.CSV(), options.Selection)
}
