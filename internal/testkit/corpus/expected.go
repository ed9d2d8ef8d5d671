package corpus

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Expected returns some columns of one of a case's expected tables, which hold
// what AMD's decoder gives. A table that is absent has no rows.
func Expected(t testing.TB, dir, table string, columns ...string) (rows [][]int64) {
	t.Helper()
	file, err := os.Open(filepath.Join(dir, "expected", table+".tsv.gz"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	require.NoError(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	require.NoError(t, err)

	lines := bufio.NewScanner(text)
	require.True(t, lines.Scan())
	header, positions := strings.Fields(lines.Text()), make([]int, len(columns))
	for i, name := range columns {
		positions[i] = slices.Index(header, name)
		require.GreaterOrEqual(t, positions[i], 0, "%s has no column %s", table, name)
	}
	for lines.Scan() {
		fields, row := strings.Fields(lines.Text()), make([]int64, len(columns))
		for i, position := range positions {
			if row[i], err = strconv.ParseInt(fields[position], 10, 64); err != nil {
				t.Fatal(err)
			}
		}
		rows = append(rows, row)
	}
	require.NoError(t, lines.Err())
	return rows
}
