// Package parquet exports the tables of docs/tables.md as a Parquet dataset that many
// machines write side by side, for Spark, DuckDB, Polars and the like:
//
//	<table>/run=<run>/host=<host>/rank=<rank>/part-<number>.parquet
//
// docs/cluster.md describes it.
package parquet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/internal/records"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/staging/guard"
	"github.com/attkit/attkit/internal/table"
	"github.com/attkit/attkit/internal/table/parquetfile"
	"github.com/attkit/attkit/record"
)

// DefaultRun is the run of an export that names none.
const DefaultRun = "default"

// Options adjust an export. The zero value writes everything.
type Options struct {
	// Selection applies to each part, whose waves it numbers from 0.
	export.Selection
	// Run names the job that the trace is of. Give all its machines the same.
	Run string
	// Host and Rank, if set, take the place of what the trace says. The trace must then
	// not have several.
	Host string
	Rank *int
}

// Write decodes a trace into the dataset under dir. It writes a part for each host and
// rank, or for each process that has no rank. A part takes the place of an earlier one of
// the same run, and leaves all others alone. On an error, the parts before it stay written.
func Write(ctx context.Context, trace *att.Trace, dir string, options Options) (diagnostics []att.Diagnostic, err error) {
	parts, err := partsOf(trace, options)
	if err != nil {
		return nil, err
	}
	// Staging finds a folder that cannot be written before the trace is decoded, and removes
	// a new one if nothing comes of it.
	probe, err := guard.Begin(dir, trace.Reads)
	if err != nil {
		return nil, err
	}
	defer probe.Discard()
	source, err := records.Prepare(ctx, trace)
	if err != nil {
		return nil, err
	}
	diagnostics = trace.Diagnostics()
	for _, p := range parts {
		own, err := p.write(ctx, trace, source, dir, options.Selection)
		if err != nil {
			return nil, err
		}
		diagnostics = append(diagnostics, own...)
	}
	return diagnostics, nil
}

// write returns the diagnostics that the trace does not have.
func (p *part) write(ctx context.Context, trace *att.Trace, source *records.Source, dir string, selection export.Selection) (notes []att.Diagnostic, err error) {
	out, err := guard.Begin(dir, trace.Reads)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	claim, replaces := filepath.Join(dir, filepath.FromSlash(p.claim())), false
	out.Guard = func(path string) error {
		if path != claim {
			return guard.Check(path, trace.Reads)
		}
		owner := string(files.At(claim).Head(maxClaim))
		if owner != "" && owner != p.identity() {
			return guard.Refusal(path, fmt.Sprintf("the part %q has the same ids by chance, so give this run another name", owner))
		}
		_, err := os.Lstat(filepath.Join(dir, filepath.FromSlash(p.file("streams"))))
		replaces = err == nil
		return nil
	}
	file, err := out.Create(p.claim())
	if err == nil {
		_, err = file.WriteString(p.identity())
	}
	var tables []*table.Builder
	for _, schema := range records.Schemas() {
		if err != nil {
			return nil, err
		}
		var w table.Writer
		if file, err = out.Create(p.file(schema.Name)); err == nil {
			w, err = newPartWriter(file, schema, parquetfile.Format(), p)
		}
		tables = append(tables, table.NewBuilder(schema, w))
	}
	if err != nil {
		return nil, err
	}
	findings, err := source.Fill(ctx, tables, p.streams, selection)
	if err == nil {
		err = out.Commit()
	}
	if err != nil {
		return nil, err
	}
	if selection.Waves != nil || selection.Time != (export.Range{}) {
		notes = append(notes, findings[len(findings)-1])
	}
	if replaces {
		notes = append(notes, att.Diagnostic{Path: dir, Diagnostic: record.Diagnosticf(record.Note, record.EarlierExport,
			"the earlier part %s was replaced; to keep both, give each its own --run", p.folder)})
	}
	return notes, nil
}
