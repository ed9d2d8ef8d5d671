package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/export/arrow"
	"github.com/attkit/attkit/internal/testkit/exporttest"
)

func TestExportChosenTables(t *testing.T) {
	input := exporttest.Eventful(t)
	t.Chdir(t.TempDir())
	exportLine(t, "export -o all", input)
	exportLine(t, "export -o some", saveDemo(t))
	_, printed := exportLine(t, "export --tables code,waves -o some", input)
	assert.Contains(t, printed, "earlier export")

	written, err := filepath.Glob("some/*.arrow")
	require.NoError(t, err)
	for i, path := range written {
		written[i] = filepath.Base(path)
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		want, err := os.ReadFile(filepath.Join("all", written[i]))
		require.NoError(t, err)
		assert.Equal(t, want, got, path)
	}
	assert.Equal(t, []string{"code.arrow", "diagnostics.arrow", "kernels.arrow", "streams.arrow", "waves.arrow"}, written)

	status, printed := exportLine(t, "export --tables wave -o some", input)
	assert.Equal(t, exitUsage, status)
	assert.Contains(t, printed, `--tables "wave" is none of`)
}

func TestEachTableAloneIsThatOfAWholeExport(t *testing.T) {
	for _, input := range []string{exporttest.Eventful(t), saveDemo(t)} {
		t.Chdir(t.TempDir())
		exportLine(t, "export -o all", input)
		for _, name := range arrow.Tables() {
			exportLine(t, "export --tables "+name+" -o one", input)
			want, err := os.ReadFile(filepath.Join("all", name+".arrow"))
			require.NoError(t, err)
			got, err := os.ReadFile(filepath.Join("one", name+".arrow"))
			require.NoError(t, err)
			assert.True(t, bytes.Equal(want, got), name)
		}
	}
}
