// Package arrow exports a trace as Apache Arrow IPC files (Feather version 2),
// one for each table, for pandas, Polars, DuckDB and the like. docs/tables.md
// describes the tables.
package arrow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/internal/joins"
	"github.com/attkit/attkit/export/internal/records"
	"github.com/attkit/attkit/internal/table/arrowfile"
)

// A Compression is a way of compressing the files' buffers. Arrow readers undo
// it by themselves, but cannot map such files into memory.
type Compression string

// The compressions.
const (
	Uncompressed Compression = ""
	Zstd         Compression = "zstd"
	LZ4          Compression = "lz4"
)

// Options adjust an export. The zero value writes everything, uncompressed.
type Options struct {
	export.Selection
	Compression Compression
	// Tables keeps only these of [Tables], besides streams, kernels and diagnostics.
	Tables []string
}

// Tables returns the names of the tables.
func Tables() []string { return records.Names() }

// Write decodes a trace into dir/<table>.arrow for every table, empty ones
// included. On an error it leaves dir as it was.
func Write(ctx context.Context, trace *att.Trace, dir string, options Options) ([]att.Diagnostic, error) {
	format := arrowfile.Format()
	switch options.Compression {
	case Uncompressed:
	case Zstd:
		format = arrowfile.Zstd()
	case LZ4:
		format = arrowfile.LZ4()
	default:
		return nil, fmt.Errorf("unknown compression %q; use zstd or lz4", options.Compression)
	}
	for _, name := range options.Tables {
		if !slices.Contains(Tables(), name) {
			return nil, fmt.Errorf("unknown table %q; use %s", name, strings.Join(Tables(), ", "))
		}
	}
	return records.Write(ctx, trace, dir, format, options.Selection, options.Tables...)
}

// WriteResult writes each list in a result of package analysis as a table whose name
// begins with name, and returns the names. The result must be of this trace, which is
// decoded once more to give the rows the ids that [Write] gives kernels, code, streams and waves.
func WriteResult(ctx context.Context, trace *att.Trace, dir, name string, result any) ([]string, error) {
	return joins.Write(ctx, trace, dir, name, result, arrowfile.Format())
}
