// Package jsonl exports the tables of docs/tables.md as JSON Lines: one object
// for each row. An integer beyond 2^53-1 is written as a string of its digits,
// so that readers which hold numbers as float64 keep it.
package jsonl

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

// Write decodes a trace into dir/<table>.jsonl for every table, empty ones
// included. On an error it leaves dir as it was.
func Write(ctx context.Context, trace *att.Trace, dir string, options Options) ([]att.Diagnostic, error) {
	return records.Write(ctx, trace, dir, textfile.JSON(), options.Selection)
}
