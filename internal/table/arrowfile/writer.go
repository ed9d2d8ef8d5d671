// Package arrowfile writes and reads tables as Arrow IPC files. Only it and
// parquetfile import the Arrow library.
package arrowfile

import (
	"io"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/attkit/attkit/internal/table"
)

// Format returns the Arrow file format.
func Format() table.Format { return format(math.MaxInt) }

// Zstd returns the Arrow file format with buffers compressed by Zstandard.
func Zstd() table.Format {
	// For a buffer of 128 KiB or more, each table's compressor would keep 16 MiB of history.
	const batchRows = 16_000
	return format(batchRows, ipc.WithZstd())
}

// LZ4 returns the Arrow file format with buffers compressed by LZ4.
func LZ4() table.Format { return format(math.MaxInt, ipc.WithLZ4()) }

func format(batchRows int, options ...ipc.Option) table.Format {
	return table.Format{Extension: ".arrow", NewWriter: func(out io.Writer, schema *table.Schema) (table.Writer, error) {
		return newWriter(out, schema, batchRows, options)
	}}
}

var types = [...]arrow.DataType{
	table.Bool: arrow.FixedWidthTypes.Boolean, table.Int32: arrow.PrimitiveTypes.Int32, table.Int64: arrow.PrimitiveTypes.Int64,
	table.Uint64: arrow.PrimitiveTypes.Uint64, table.Float64: arrow.PrimitiveTypes.Float64, table.String: arrow.BinaryTypes.String,
	table.Enum: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String},
}

type writer struct {
	file   *ipc.FileWriter
	out    *sink
	table  *table.Schema
	schema *arrow.Schema
	// dictionaries has the names of each Enum column.
	dictionaries []*array.Data
	wrote        bool
	// batchRows is the most rows of a record batch.
	batchRows int
}

func newWriter(out io.Writer, schema *table.Schema, batchRows int, options []ipc.Option) (table.Writer, error) {
	w := &writer{out: &sink{out: out}, table: schema, batchRows: batchRows, dictionaries: make([]*array.Data, len(schema.Columns))}
	var fields []arrow.Field
	for i, c := range schema.Columns {
		fields = append(fields, arrow.Field{
			Name: c.Name, Type: types[c.Type], Nullable: c.Nullable,
			Metadata: arrow.NewMetadata([]string{"unit", "description"}, []string{c.Unit, c.Doc}),
		})
		if c.Type == table.Enum {
			w.dictionaries[i] = array.NewData(arrow.BinaryTypes.String, len(c.Names), buffers(nil, stringBytes(c.Names)...), nil, 0, 0)
		}
	}
	metadata := arrow.NewMetadata([]string{"format_version", "table", "description"},
		[]string{table.FormatVersion, schema.Name, schema.Doc})
	w.schema = arrow.NewSchema(fields, &metadata)
	var err error
	w.file, err = ipc.NewFileWriter(w.out, append([]ipc.Option{ipc.WithSchema(w.schema)}, options...)...)
	return w, err
}

// Write wraps the chunk's vectors without copying them.
func (w *writer) Write(chunk *table.Chunk) error {
	columns := make([]arrow.Array, len(chunk.Vectors))
	for i := range chunk.Vectors {
		v, kind := &chunk.Vectors[i], w.table.Columns[i].Type
		values := valueBytes(v, kind)
		w.out.lend(values)
		content := buffers(validity(v.Nulls, chunk.Rows), values...)
		if kind == table.Enum {
			data := array.NewDataWithDictionary(types[kind], chunk.Rows, content, len(v.Nulls), 0, w.dictionaries[i])
			columns[i] = array.MakeFromData(data)
		} else {
			columns[i] = array.MakeFromData(array.NewData(types[kind], chunk.Rows, content, nil, len(v.Nulls), 0))
		}
	}
	w.wrote = true
	batch := array.NewRecord(w.schema, columns, int64(chunk.Rows))
	for most := int64(w.batchRows); batch.NumRows() > most; batch = batch.NewSlice(most, batch.NumRows()) {
		if err := w.file.Write(batch.NewSlice(0, most)); err != nil {
			return w.out.flush(err)
		}
	}
	return w.out.flush(w.file.Write(batch))
}

// Close gives an empty table one empty batch, so that it has its dictionaries.
func (w *writer) Close() error {
	if !w.wrote {
		if err := w.Write(&table.Chunk{Vectors: make([]table.Vector, len(w.table.Columns))}); err != nil {
			return err
		}
	}
	return w.out.flush(w.file.Close())
}

func buffers(valid []byte, values ...[]byte) []*memory.Buffer {
	list := []*memory.Buffer{nil}
	if valid != nil {
		list[0] = memory.NewBufferBytes(valid)
	}
	for _, b := range values {
		list = append(list, memory.NewBufferBytes(b))
	}
	return list
}

func validity(nulls []int32, rows int) []byte {
	if len(nulls) == 0 {
		return nil
	}
	valid := make([]byte, bitutil.BytesForBits(int64(rows)))
	if len(nulls) == rows {
		return valid
	}
	bitutil.SetBitsTo(valid, 0, int64(rows), true)
	for _, row := range nulls {
		bitutil.ClearBit(valid, int(row))
	}
	return valid
}

func valueBytes(v *table.Vector, kind table.Type) [][]byte {
	switch kind {
	case table.Bool:
		packed := make([]byte, bitutil.BytesForBits(int64(len(v.Bools))))
		for i, value := range v.Bools {
			bitutil.SetBitTo(packed, i, value)
		}
		return [][]byte{packed}
	case table.Int32:
		return [][]byte{arrow.GetBytes(v.Int32s)}
	case table.Int64:
		return [][]byte{arrow.GetBytes(v.Int64s)}
	case table.Uint64:
		return [][]byte{arrow.GetBytes(v.Uint64s)}
	case table.Float64:
		return [][]byte{arrow.GetBytes(v.Float64s)}
	case table.String:
		return stringBytes(v.Strings)
	}
	return [][]byte{v.Enums}
}

func stringBytes(values []string) [][]byte {
	offsets, text := make([]int32, 1, len(values)+1), []byte{}
	for _, value := range values {
		text = append(text, value...)
		offsets = append(offsets, int32(len(text)))
	}
	return [][]byte{arrow.GetBytes(offsets), text}
}
