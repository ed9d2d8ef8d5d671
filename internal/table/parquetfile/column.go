package parquetfile

import (
	"errors"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"

	"github.com/attkit/attkit/internal/table"
)

// A column turns vectors into what Parquet stores: the values without the nulls, and
// for each row a level of 1 if it has a value.
type column struct {
	table.Column
	levels []int16
	// dense holds the values of a chunk that has nulls.
	dense table.Vector
}

// write adds a vector to a row group, which it may be the first of.
func (c *column) write(to file.ColumnChunkWriter, v *table.Vector, rows int, first bool) (err error) {
	levels := c.levelsOf(v.Nulls, rows)
	switch to := to.(type) {
	case *file.BooleanColumnChunkWriter:
		_, err = to.WriteBatch(present(v.Bools, v.Nulls, &c.dense.Bools), levels, nil)
	case *file.Int32ColumnChunkWriter:
		_, err = to.WriteBatch(present(v.Int32s, v.Nulls, &c.dense.Int32s), levels, nil)
	case *file.Float64ColumnChunkWriter:
		_, err = to.WriteBatch(present(v.Float64s, v.Nulls, &c.dense.Float64s), levels, nil)
	case *file.Int64ColumnChunkWriter:
		values := v.Int64s
		if c.Type == table.Uint64 {
			values = arrow.GetData[int64](arrow.GetBytes(v.Uint64s))
		}
		_, err = to.WriteBatch(present(values, v.Nulls, &c.dense.Int64s), levels, nil)
	case *file.ByteArrayColumnChunkWriter:
		if c.Type == table.Enum && !c.Nullable {
			return c.writeIndices(to, v.Enums, first)
		}
		texts := make([]parquet.ByteArray, rows)
		for i := range texts {
			if c.Type == table.Enum {
				texts[i] = []byte(c.Names[v.Enums[i]])
			} else {
				texts[i] = []byte(v.Strings[i])
			}
		}
		_, err = to.WriteBatch(present(texts, v.Nulls, new([]parquet.ByteArray)), levels, nil)
	}
	return err
}

// writeIndices makes an Enum's names the dictionary, which saves looking up a name for each row.
func (c *column) writeIndices(to *file.ByteArrayColumnChunkWriter, values []uint8, first bool) error {
	if first {
		encoder, ok := to.CurrentEncoder().(interface{ PutDictionary(arrow.Array) error })
		if !ok {
			return errors.New("parquetfile: the column " + c.Name + " has no dictionary")
		}
		names := array.NewStringBuilder(memory.DefaultAllocator)
		names.AppendValues(c.Names, nil)
		if err := encoder.PutDictionary(names.NewArray()); err != nil {
			return err
		}
	}
	data := array.NewData(arrow.PrimitiveTypes.Uint8, len(values), []*memory.Buffer{nil, memory.NewBufferBytes(values)}, nil, 0, 0)
	return to.WriteDictIndices(array.NewUint8Data(data), nil, nil)
}

func (c *column) levelsOf(nulls []int32, rows int) []int16 {
	if !c.Nullable {
		return nil
	}
	levels := slices.Grow(c.levels[:0], rows)[:rows]
	for i := range levels {
		levels[i] = 1
	}
	for _, row := range nulls {
		levels[row] = 0
	}
	c.levels = levels
	return levels
}

// present returns the values that are not null, in room if that takes a copy.
func present[T any](values []T, nulls []int32, room *[]T) []T {
	if len(nulls) == 0 {
		return values
	}
	if len(nulls) == len(values) {
		return values[:0]
	}
	kept, from := (*room)[:0], 0
	for _, row := range nulls {
		kept, from = append(kept, values[from:row]...), int(row)+1
	}
	*room = append(kept, values[from:]...)
	return *room
}
