package arrowfile

import (
	"fmt"
	"os"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
)

// Content is a whole table, as tests compare it.
type Content struct {
	Rows int
	// Columns holds each column's values: int64 for every kind of integer, string
	// for text and enumerations, bool, float64, and nil for null.
	Columns map[string][]any
	// Metadata is the schema's, and FieldMetadata each column's.
	Metadata      map[string]string
	FieldMetadata map[string]map[string]string
}

// Read loads a table. It is meant for tests, and for files that we wrote.
func Read(path string) (*Content, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader, err := ipc.NewFileReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer reader.Close()
	c := &Content{Columns: map[string][]any{}, Metadata: reader.Schema().Metadata().ToMap(), FieldMetadata: map[string]map[string]string{}}
	for _, field := range reader.Schema().Fields() {
		c.Columns[field.Name], c.FieldMetadata[field.Name] = nil, field.Metadata.ToMap()
	}
	for n := range reader.NumRecords() {
		batch, err := reader.Record(n)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		c.Rows += int(batch.NumRows())
		for i, column := range batch.Columns() {
			values := c.Columns[batch.ColumnName(i)]
			for row := range column.Len() {
				values = append(values, valueAt(column, row))
			}
			c.Columns[batch.ColumnName(i)] = values
		}
	}
	return c, nil
}

func valueAt(column arrow.Array, row int) any {
	if column.IsNull(row) {
		return nil
	}
	switch c := column.(type) {
	case *array.Int32:
		return int64(c.Value(row))
	case *array.Uint64:
		return int64(c.Value(row))
	case *array.Dictionary:
		return valueAt(c.Dictionary(), c.GetValueIndex(row))
	}
	return column.GetOneForMarshal(row)
}
