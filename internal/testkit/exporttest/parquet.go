package exporttest

import (
	"testing"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/stretchr/testify/require"
)

// ReadParquet returns a file's columns as arrowfile.Read does.
func ReadParquet(t testing.TB, path string) map[string][]any {
	t.Helper()
	reader, err := file.OpenParquetFile(path, false)
	require.NoError(t, err)
	defer reader.Close()
	columns := map[string][]any{}
	for i := range reader.MetaData().Schema.NumColumns() {
		var values []any
		for n := range reader.NumRowGroups() {
			group := reader.RowGroup(n)
			column, err := group.Column(i)
			require.NoError(t, err)
			switch column := column.(type) {
			case *file.BooleanColumnChunkReader:
				values = appendColumn(t, values, group.NumRows(), column, func(v bool) any { return v })
			case *file.Int32ColumnChunkReader:
				values = appendColumn(t, values, group.NumRows(), column, func(v int32) any { return int64(v) })
			case *file.Int64ColumnChunkReader:
				values = appendColumn(t, values, group.NumRows(), column, func(v int64) any { return v })
			case *file.Float64ColumnChunkReader:
				values = appendColumn(t, values, group.NumRows(), column, func(v float64) any { return v })
			case *file.ByteArrayColumnChunkReader:
				values = appendColumn(t, values, group.NumRows(), column, func(v parquet.ByteArray) any { return string(v) })
			}
		}
		columns[reader.MetaData().Schema.Column(i).Name()] = values
	}
	return columns
}

type columnReader[T any] interface {
	file.ColumnChunkReader
	ReadBatch(rows int64, values []T, levels, repetitions []int16) (int64, int, error)
}

func appendColumn[T any](t testing.TB, all []any, rows int64, column columnReader[T], convert func(T) any) []any {
	values, levels := make([]T, rows), make([]int16, rows)
	read, _, err := column.ReadBatch(rows, values, levels, nil)
	require.NoError(t, err)
	require.Equal(t, rows, read)
	for _, level := range levels {
		if level < column.Descriptor().MaxDefinitionLevel() {
			all = append(all, nil)
		} else {
			all, values = append(all, convert(values[0])), values[1:]
		}
	}
	return all
}
