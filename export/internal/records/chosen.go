package records

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/table"
)

// originTables say what an export is of and what it lacks, so every export has them.
var originTables = []string{"streams", "kernels", "diagnostics"}

// Names returns the names of the tables.
func Names() (names []string) {
	for _, schema := range Schemas() {
		names = append(names, schema.Name)
	}
	return names
}

// chosen names the tables to write. If it is empty, all are written.
type chosen []string

func (c chosen) has(name string) bool {
	return len(c) == 0 || slices.Contains(c, name) || slices.Contains(originTables, name)
}

func (c chosen) create(out *staging.Dir, schema *table.Schema, format table.Format) (*table.Builder, error) {
	if !c.has(schema.Name) {
		return table.NewBuilder(schema, discard{}), nil
	}
	return table.Create(out, schema, format)
}

// rest lists an earlier export's tables that this one does not replace, and would be taken for its own.
func (c chosen) rest(dir string, format table.Format) (found []staging.Leftover) {
	for _, name := range slices.DeleteFunc(Names(), c.has) {
		if info, err := os.Lstat(filepath.Join(dir, name+format.Extension)); err == nil && !info.IsDir() && holdsExport(dir, format.Extension) {
			found = append(found, staging.Leftover{Name: name + format.Extension})
		}
	}
	return found
}

type discard struct{}

func (discard) Write(*table.Chunk) error { return nil }
func (discard) Close() error             { return nil }
