package parquetfile_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/table"
	"github.com/attkit/attkit/internal/table/parquetfile"
	"github.com/attkit/attkit/internal/testkit/exporttest"
)

var schema = &table.Schema{Name: "test", Columns: []table.Column{
	{Name: "time", Type: table.Int64, Instant: true, Nullable: true}, {Name: "count", Type: table.Int64}, {Name: "address", Type: table.Uint64},
	{Name: "kind", Type: table.Enum, Names: []string{"a", "b", "c"}}, {Name: "text", Type: table.String, Nullable: true}, {Name: "flag", Type: table.Bool},
}}

// fill writes steps of every width, and then a row group's worth of nulls.
func fill(t *testing.T, out io.Writer, rows int) (map[string][]any, error) {
	w, err := parquetfile.Format().NewWriter(out, schema)
	require.NoError(t, err)
	b, random, want := table.NewBuilder(schema, w), rand.New(rand.NewPCG(1, 2)), map[string][]any{}
	for i := range rows {
		n, known, kind := int64(random.Uint64())>>(i/256%64), i < 200_000 && i%7 != 0, random.IntN(3)
		row := []any{n, n, n, schema.Columns[3].Names[kind], fmt.Sprint("é", n), n < 0}
		if b.IntIf(known, n).Int(n).Uint(uint64(n)).Int(int64(kind)); known {
			b.String(row[4].(string))
		} else {
			b.Null()
			row[0], row[4] = nil, nil
		}
		b.Bool(n < 0).End()
		for c, value := range row {
			want[schema.Columns[c].Name] = append(want[schema.Columns[c].Name], value)
		}
	}
	return want, b.Close()
}

func save(t *testing.T, rows int) (path string, want map[string][]any) {
	var out bytes.Buffer
	want, err := fill(t, &out, rows)
	require.NoError(t, err)
	path = filepath.Join(t.TempDir(), "test.parquet")
	require.NoError(t, os.WriteFile(path, out.Bytes(), 0o666))
	return path, want
}

func TestRowsComeBack(t *testing.T) {
	for _, rows := range []int{0, 1, 2, 130, 300_000} {
		path, want := save(t, rows)
		got := exporttest.ReadParquet(t, path)
		require.Len(t, got, len(schema.Columns))
		for name, values := range got {
			assert.True(t, slices.Equal(want[name], values), "%s of %d rows", name, rows)
		}
	}
}

func TestOtherReadersAgree(t *testing.T) {
	python := exporttest.Python(t)
	path, want := save(t, 300_000)
	var sum uint64
	for _, time := range want["time"] {
		n, _ := time.(int64)
		sum += uint64(n)
	}
	const program = `import sys, duckdb, polars, pyarrow.parquet as pq
rows = duckdb.read_parquet(sys.argv[1]).fetchall()
assert rows == polars.read_parquet(sys.argv[1]).rows() == list(zip(*pq.read_table(sys.argv[1]).to_pydict().values()))
print(sum(row[0] or 0 for row in rows) % 2**64)`
	assert.Equal(t, fmt.Sprintln(sum), exporttest.Run(t, exec.Command(python, "-c", program, path)))
}

// A fullDisk takes some bytes.
type fullDisk int

func (d *fullDisk) Write(p []byte) (int, error) {
	if *d -= fullDisk(len(p)); *d < 0 {
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}

func TestAFailedWriteIsReportedWhereverItIs(t *testing.T) {
	disk := fullDisk(math.MaxInt)
	_, err := fill(t, &disk, 100)
	require.NoError(t, err)
	size := math.MaxInt - disk
	for _, room := range []fullDisk{0, size / 2, size - 1} {
		_, err := fill(t, &room, 100)
		assert.ErrorIs(t, err, io.ErrShortWrite)
	}
}

func TestRowGroupsAreNotKept(t *testing.T) {
	w, err := parquetfile.Format().NewWriter(io.Discard, &table.Schema{Name: "test", Columns: schema.Columns[:2]})
	require.NoError(t, err)
	values := make([]int64, 1<<18)
	for i := range values {
		values[i] = int64(i * i % 1009)
	}
	heapAfter := func(groups int) int64 {
		for range groups {
			require.NoError(t, w.Write(&table.Chunk{Rows: len(values), Vectors: []table.Vector{{Int64s: values}, {Int64s: values}}}))
		}
		runtime.GC()
		runtime.GC() // which empties the library's pools
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	// The first groups also make the compressors. After them only the footer grows.
	early := heapAfter(6)
	assert.Less(t, heapAfter(20)-early, int64(200<<10))
	require.NoError(t, w.Close())
}
