package contract

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/stretchr/testify/require"
)

// A table is written even if it has no rows, so one input shows every column.
func TestColumns(t *testing.T) {
	capture, columns := stored("capture.tar.gz"), facts{}
	write := func(command string, inputs ...string) {
		dir := t.TempDir()
		attdecode(t, append([]string{command, "-o", dir}, inputs...)...)
		paths, err := filepath.Glob(filepath.Join(dir, "*.arrow"))
		require.NoError(t, err)
		for _, path := range paths {
			for _, field := range fields(t, path) {
				columns.add(command, strings.TrimSuffix(filepath.Base(path), ".arrow")+"."+field.Name, typeName(field.Type))
			}
		}
	}
	write("export", capture)
	for _, command := range analyses {
		write(command, capture)
	}
	write("diff", capture, capture)
	columns.keep(t, "columns.txt", "Command, table.column and Arrow type: the record tables of export, and the result tables of -o.")
}

func fields(t *testing.T, path string) []arrow.Field {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	reader, err := ipc.NewFileReader(file)
	require.NoError(t, err)
	defer reader.Close()
	return reader.Schema().Fields()
}

func typeName(t arrow.DataType) string {
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		return "dictionary<" + dictionary.IndexType.Name() + "," + dictionary.ValueType.Name() + ">"
	}
	return t.Name()
}
