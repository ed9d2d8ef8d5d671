// Package viewer exports a trace as the ui_output_* directories and stats_*.csv
// files that rocprofv3 writes, for ROCprof Compute Viewer and the scripts that
// read them. att.Open reads such directories back.
package viewer

import (
	"context"
	"path/filepath"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/internal/walk"
	"github.com/attkit/attkit/internal/files/sourcetext"
	"github.com/attkit/attkit/internal/source/viewerdir"
	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/staging/guard"
)

// Options adjust an export. The zero value writes everything.
type Options struct {
	export.Selection
	// SourceDirs are searched for the source files to copy, as by att.Trace.Sources.
	SourceDirs []string
}

// Write decodes a trace into a directory and a CSV file under dir for each
// dispatch. It takes the place of an earlier export of that dispatch, and keeps the files
// that are no part of the layout. It fails rather than replace a directory that attkit
// did not write, or that the trace is read from. On an error it leaves dir as it was.
func Write(ctx context.Context, trace *att.Trace, dir string, options Options) ([]att.Diagnostic, error) {
	out, err := staging.Begin(dir)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	out.Guard = func(path string) error { return mayReplace(trace, path) }
	names := walk.FolderNames(trace.Dispatches())
	for i := range names {
		names[i] = viewerdir.Prefix + names[i]
	}
	for _, name := range names { // to fail before the first dispatch is decoded
		if err := out.Check(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	var outside, withheld []string
	var current *directory
	var indexes []*index
	diagnostics, err := walk.Walk(ctx, trace, options.Selection, func(p *walk.Piece) error {
		d := p.Stream.Dispatch
		if current == nil {
			folder, err := out.Folder(names[d.Index], guard.IsViewerFile)
			if err != nil {
				return err
			}
			current = newDirectory(folder, d)
			indexes = append(indexes, current.index)
		}
		current.add(p)
		if !p.EndsDispatch() {
			return current.err()
		}
		finished := current
		current = nil
		stats, err := out.Create(statsName(names[d.Index]))
		if err != nil {
			return err
		}
		sources := d.Sources(options.SourceDirs...)
		err = finished.finish(ctx, stats, sources)
		outside, withheld = append(outside, sources.Outside()...), append(withheld, sources.Withheld()...)
		return err
	})
	if err != nil {
		return nil, err
	}
	byDispatch := map[*att.Dispatch][]att.Diagnostic{}
	for _, d := range diagnostics {
		byDispatch[d.Dispatch] = append(byDispatch[d.Dispatch], d)
	}
	for i, d := range trace.Dispatches() {
		indexes[i].finish(slices.Concat(byDispatch[d], byDispatch[nil]))
	}
	if err := out.Commit(); err != nil {
		return nil, err
	}
	for _, note := range sourcetext.Notes(outside, withheld) {
		diagnostics = append(diagnostics, att.Diagnostic{Diagnostic: note, Path: dir})
	}
	return slices.Concat(diagnostics, noteOthers(dir, names)), nil
}
