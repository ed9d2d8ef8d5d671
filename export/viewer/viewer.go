// Package viewer exports a trace as the ui_output_* directories and stats_*.csv
// files that rocprofv3 writes, for ROCprof Compute Viewer and the scripts that
// read them. att.Open reads such directories back.
package viewer

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/internal/walk"
	"github.com/attkit/attkit/internal/source/viewerdir"
	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/record"
)

// Options adjust an export. The zero value writes everything.
type Options struct {
	export.Selection
	// SourceDirs are searched for the source files to copy, as by att.Trace.Sources.
	SourceDirs []string
}

// layoutFile matches every name that the layout has a use for.
var layoutFile = regexp.MustCompile(`^(?:(?:filenames|code|occupancy|realtime|snapshots|wstates\d|` +
	`se\d+_(?:sm\d+_sl\d+_wv\d+|perfcounter)|shaderdata_\d+_\d+|other_simd_se\d+_\d+)\.json|source_\d+_.+)$`)

// Write decodes a trace into a directory and a CSV file under dir for each
// dispatch. An earlier directory of the same name is replaced, except for files
// that are no part of the layout. On an error it leaves dir as it was.
func Write(ctx context.Context, trace *att.Trace, dir string, options Options) ([]att.Diagnostic, error) {
	out, err := staging.Begin(dir)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	names := walk.FolderNames(trace.Dispatches())
	for i := range names {
		names[i] = viewerdir.Prefix + names[i]
	}
	var current *directory
	var indexes []*index
	diagnostics, err := walk.Walk(ctx, trace, options.Selection, func(p *walk.Piece) error {
		d := p.Stream.Dispatch
		if current == nil {
			folder, err := out.Folder(names[d.Index], layoutFile.MatchString)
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
		stats, err := out.Create("stats_" + names[d.Index] + ".csv")
		if err != nil {
			return err
		}
		return finished.finish(ctx, stats, d.Sources(options.SourceDirs...))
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
	return append(diagnostics, noteOthers(dir, names)...), out.Commit()
}

// noteOthers tells of directories in dir that this export does not replace.
func noteOthers(dir string, names []string) []att.Diagnostic {
	entries, _ := os.ReadDir(dir) // it is only a courtesy
	names = slices.Sorted(slices.Values(names))
	others := slices.DeleteFunc(entries, func(e os.DirEntry) bool {
		_, ours := slices.BinarySearch(names, e.Name())
		return ours || !e.IsDir() || !strings.HasPrefix(e.Name(), viewerdir.Prefix)
	})
	if len(others) == 0 {
		return nil
	}
	return []att.Diagnostic{{Path: dir, Diagnostic: record.Diagnostic{
		Severity: record.Note, Kind: record.ViewerDirectory, Count: int64(len(others)),
		Message: fmt.Sprintf("viewer directories that are not of this export (%d, such as %s) were left as they are",
			len(others), others[0].Name()),
	}}}
}
