package viewer

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/source/viewerdir"
	"github.com/attkit/attkit/internal/staging/guard"
	"github.com/attkit/attkit/record"
)

const statsPrefix, statsSuffix = "stats_", ".csv"

func statsName(directory string) string { return statsPrefix + directory + statsSuffix }

// mayReplace says why a directory or its CSV file must stay. Only the directory's index
// tells who wrote the two, since the CSV file is just as rocprofv3 writes it.
func mayReplace(trace *att.Trace, path string) error {
	name, isStats := strings.CutPrefix(filepath.Base(path), statsPrefix)
	directory := filepath.Join(filepath.Dir(path), strings.TrimSuffix(name, statsSuffix))
	switch {
	case trace.Reads(path) || trace.Reads(directory):
		return guard.Refusal(path, "it is also an input")
	case viewerdir.IsExport(directory):
		return nil
	case isStats:
		return guard.Check(path, nil)
	case guard.HoldsViewerFiles(directory):
		return guard.Refusal(path, "it is a viewer directory that attkit did not write")
	}
	return nil
}

// noteOthers tells of viewer directories in dir that this export did not replace.
func noteOthers(dir string, names []string) []att.Diagnostic {
	entries, _ := os.ReadDir(dir) // it is only a courtesy
	names = slices.Sorted(slices.Values(names))
	others := slices.DeleteFunc(entries, func(e os.DirEntry) bool {
		_, ours := slices.BinarySearch(names, e.Name())
		return ours || !strings.HasPrefix(e.Name(), viewerdir.Prefix) || !guard.HoldsViewerFiles(filepath.Join(dir, e.Name()))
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
