package parquet_test

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/arrow"
	"github.com/attkit/attkit/export/internal/records"
	"github.com/attkit/attkit/export/parquet"
	"github.com/attkit/attkit/internal/table/arrowfile"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/record"
)

func write(t *testing.T, dir string, options parquet.Options, inputs ...string) []record.DiagnosticKind {
	t.Helper()
	diagnostics, err := parquet.Write(t.Context(), exporttest.Open(t, att.Options{}, inputs...), dir, options)
	require.NoError(t, err)
	return exporttest.Kinds(diagnostics)
}

func glob(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are valid
	return names
}

func folders(dir string) (names []string) {
	for _, name := range glob(dir, "waves/*/*/*/*") {
		names = append(names, strings.TrimPrefix(path.Dir(name), "waves/"))
	}
	return names
}

// column returns a column of a table over all parts.
func column(t *testing.T, dir, table, name string) (values []any) {
	for _, file := range glob(dir, table+"/*/*/*/*.parquet") {
		values = append(values, exporttest.ReadParquet(t, filepath.Join(dir, file))[name]...)
	}
	return values
}

func compareWithArrow(t *testing.T, input string) (parquetBytes, arrowBytes int) {
	dataset, tables := t.TempDir(), t.TempDir()
	write(t, dataset, parquet.Options{}, input)
	_, err := arrow.Write(t.Context(), exporttest.Open(t, att.Options{}, input), tables, arrow.Options{})
	require.NoError(t, err)
	first := column(t, dataset, "streams", "stream")[0].(int64)
	for _, schema := range records.Schemas() {
		want, err := arrowfile.Read(filepath.Join(tables, schema.Name+".arrow"))
		require.NoError(t, err)
		got := exporttest.ReadParquet(t, filepath.Join(dataset, glob(dataset, schema.Name+"/*/*/*/*")[0]))
		for _, c := range schema.Columns {
			for i, value := range want.Columns[c.Name] {
				if id, known := value.(int64); known && c.Key {
					want.Columns[c.Name][i] = first + id
				}
			}
			if c.Name == "host" || c.Name == "rank" {
				assert.NotContains(t, got, c.Name)
			} else {
				assert.True(t, slices.Equal(want.Columns[c.Name], got[c.Name]), "%s.%s", schema.Name, c.Name)
			}
		}
	}
	size := func(dir string) (bytes int) {
		for _, content := range exporttest.Files(t, dir) {
			bytes += len(content)
		}
		return bytes
	}
	return size(dataset), size(tables)
}

func TestRowsAreThoseOfArrow(t *testing.T) { compareWithArrow(t, exporttest.Eventful(t)) }

func TestUnderAFifthOfArrow(t *testing.T) {
	parquetBytes, arrowBytes := compareWithArrow(t, corpus.Case(t, "gfx950-triton-gemm-a"))
	assert.Less(t, 5*parquetBytes, arrowBytes)
}

func TestARankHasTheSameRowsAloneAsAmongOthers(t *testing.T) {
	ranks, together, apart := exporttest.Ranks(10), t.TempDir(), t.TempDir()
	ranks[3].Lossy = true
	write(t, together, parquet.Options{}, exporttest.Job(t, ranks...))
	for _, r := range ranks {
		write(t, apart, parquet.Options{}, exporttest.Job(t, r))
	}
	require.Len(t, folders(together), len(ranks))
	for _, schema := range records.Schemas() {
		for _, c := range schema.Columns {
			if c.Name != "process" && c.Name != "path" {
				assert.Equal(t, column(t, apart, schema.Name, c.Name), column(t, together, schema.Name, c.Name), "%s.%s", schema.Name, c.Name)
			}
		}
	}
}

func TestIDsAreUniqueAcrossParts(t *testing.T) {
	job, dir := exporttest.Job(t, exporttest.Ranks(3)...), t.TempDir()
	write(t, dir, parquet.Options{Run: "a"}, job)
	write(t, dir, parquet.Options{Run: "b"}, job)
	for table, id := range map[string]string{"waves": "wave", "kernels": "kernel", "code": "code", "streams": "stream"} {
		ids, seen := column(t, dir, table, id), map[any]bool{}
		for _, id := range ids {
			seen[id] = true
			assert.Positive(t, id)
		}
		assert.Len(t, seen, len(ids), table)
		assert.GreaterOrEqual(t, len(ids), 6)
	}
	assert.Subset(t, column(t, dir, "code", "code"), column(t, dir, "iterations", "loop"))
}

func TestAPartReplacesOnlyItself(t *testing.T) {
	ranks, dir := exporttest.Ranks(2), t.TempDir()
	assert.Empty(t, write(t, dir, parquet.Options{}, exporttest.Job(t, ranks...)))
	before := exporttest.Files(t, dir)

	ranks[1].PID, ranks[1].Trips = 7, 3
	assert.Equal(t, []record.DiagnosticKind{record.EarlierExport}, write(t, dir, parquet.Options{}, exporttest.Job(t, ranks[1])))
	after := exporttest.Files(t, dir)
	require.ElementsMatch(t, slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	for name := range before {
		assert.True(t, strings.Contains(name, "rank=1") || before[name] == after[name], name)
	}
	assert.Len(t, column(t, dir, "iterations", "wave"), 4*(20+3))

	ctx, cancel := context.WithCancel(t.Context())
	passes := 0
	trace := exporttest.Open(t, att.Options{Jobs: 1, Progress: func(done, total int64) {
		if passes > 0 {
			cancel()
		}
		passes += int(done / total)
	}}, exporttest.Demo(t))
	_, err := parquet.Write(ctx, trace, dir, parquet.Options{Host: "node0", Rank: new(1)})
	require.ErrorIs(t, err, context.Canceled)
	assert.True(t, maps.Equal(after, exporttest.Files(t, dir)), "an interrupted export changed the dataset")
}

func TestProcessesWithoutARankAreEachAPart(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, parquet.Options{}, exporttest.Job(t, exporttest.Rank{PID: 1}, exporttest.Rank{PID: 2}))
	write(t, dir, parquet.Options{}, exporttest.Job(t, exporttest.Rank{PID: 2}, exporttest.Rank{PID: 3}))
	const folder = "run=default/host=__HIVE_DEFAULT_PARTITION__/rank=__HIVE_DEFAULT_PARTITION__"
	assert.Equal(t, []string{folder, folder, folder}, folders(dir))
}

func TestProcessesOfOneRankShareAPart(t *testing.T) {
	ranks, dir := exporttest.Ranks(3), t.TempDir()
	ranks[2].Rank = ranks[0].Rank
	write(t, dir, parquet.Options{}, exporttest.Job(t, ranks...))
	assert.Len(t, folders(dir), 2)
	assert.Len(t, slices.Compact(column(t, dir, "waves", "wave")), 3*4)
}

func TestARankWithoutTheKernelGetsAnEmptyPart(t *testing.T) {
	ranks, dir := exporttest.Ranks(2), t.TempDir()
	ranks[0].Kernel = "other"
	trace := exporttest.Open(t, att.Options{Kernel: regexp.MustCompile("gemm")}, exporttest.Job(t, ranks...))
	diagnostics, err := parquet.Write(t.Context(), trace, dir, parquet.Options{Selection: export.Selection{Waves: []export.Range{{To: 1}}}})
	require.NoError(t, err)
	assert.Contains(t, exporttest.Kinds(diagnostics), record.LeftOut)
	assert.Len(t, folders(dir), 2)
	assert.Len(t, column(t, dir, "waves", "wave"), 1)
}

func TestOddNamesStayInTheirFolder(t *testing.T) {
	for host, want := range map[string]string{
		"gpu-1.example": "gpu-1.example", "../a=b c%": "..%2Fa%3Db%20c%25", "..": ".%2E", "é\n": "%C3%A9%0A", "NULL": "%4EULL",
	} {
		dir := t.TempDir()
		write(t, dir, parquet.Options{Run: host}, exporttest.Job(t, exporttest.Rank{Host: host, Rank: new(0)}))
		assert.Equal(t, []string{"run=" + want + "/host=" + want + "/rank=0"}, folders(dir))
	}
}

func TestRefusals(t *testing.T) {
	trace, dir := exporttest.Open(t, att.Options{}, exporttest.Job(t, exporttest.Ranks(9)...)), filepath.Join(t.TempDir(), "new")
	for want, options := range map[string]parquet.Options{
		"has 9 ranks": {Rank: new(0)}, "has 2 hosts": {Host: "a"}, "--rank must be": {Rank: new(-1)}, "shorter one with --run": {Run: strings.Repeat("/", 81)},
	} {
		_, err := parquet.Write(t.Context(), trace, dir, options)
		assert.ErrorContains(t, err, want)
		assert.NoDirExists(t, dir)
	}
}

func TestAPartWithAnothersNumberIsRefused(t *testing.T) {
	job, dir := exporttest.Job(t, exporttest.Ranks(1)...), t.TempDir()
	write(t, dir, parquet.Options{}, job)
	require.NoError(t, os.WriteFile(filepath.Join(dir, glob(dir, "_parts/*")[0]), []byte("run=other/host=a/rank=5\n"), 0o666))
	_, err := parquet.Write(t.Context(), exporttest.Open(t, att.Options{}, job), dir, parquet.Options{})
	assert.ErrorContains(t, err, "run=other/host=a/rank=5")
}
