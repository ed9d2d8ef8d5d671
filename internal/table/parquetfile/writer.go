// Package parquetfile writes tables as Parquet files that Spark, DuckDB and Polars read alike.
package parquetfile

import (
	"cmp"
	"encoding/json"
	"io"
	"math"
	"sync"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/attkit/attkit/internal/table"
)

// A row group is kept in memory until it has this many rows.
const groupRows = 1 << 18

// Format returns the Parquet format. Spark has no unsigned integers, so a Uint64 is stored as
// the int64 with the same bits. An Enum is stored as text.
func Format() table.Format { return table.Format{Extension: ".parquet", NewWriter: newWriter} }

type writer struct {
	out     *sink
	file    *file.Writer
	columns []column
	// group is nil between row groups.
	group file.BufferedRowGroupWriter
	rows  int
}

// A sink keeps the first error to itself, since the library loses some errors and panics at others.
type sink struct {
	out io.Writer
	err error
}

func (s *sink) Write(p []byte) (int, error) {
	if s.err == nil {
		_, s.err = s.out.Write(p)
	}
	return len(p), nil
}

var physicalTypes = [...]parquet.Type{
	table.Bool: parquet.Types.Boolean, table.Int32: parquet.Types.Int32, table.Int64: parquet.Types.Int64, table.Uint64: parquet.Types.Int64,
	table.Float64: parquet.Types.Double, table.String: parquet.Types.ByteArray, table.Enum: parquet.Types.ByteArray,
}

func newWriter(out io.Writer, s *table.Schema) (table.Writer, error) {
	w := &writer{out: &sink{out: out}}
	properties := []parquet.WriterProperty{
		parquet.WithCreatedBy("attkit"), parquet.WithCompression(compress.Codecs.Zstd), parquet.WithCompressionLevel(zstdLevel), parquet.WithDictionaryDefault(false),
		// A column of a row group is one page: the library's delta encoder is not safe on
		// a later page that has only nulls.
		parquet.WithDataPageSize(math.MaxInt32), parquet.WithBatchSize(8 << 10),
	}
	type description struct {
		Unit        string `json:"unit"`
		Description string `json:"description"`
	}
	fields, descriptions := make(schema.FieldList, len(s.Columns)), map[string]description{}
	for i, c := range s.Columns {
		repetition, logical := parquet.Repetitions.Required, schema.LogicalType(schema.NoLogicalType{})
		if c.Nullable {
			repetition = parquet.Repetitions.Optional
		}
		if c.Type == table.String || c.Type == table.Enum {
			logical = schema.StringLogicalType{}
			properties = append(properties, parquet.WithDictionaryFor(c.Name, true), parquet.WithStatsFor(c.Name, false))
		}
		// Either halves the file, and costs no more time than compressing all eight bytes.
		if c.Type == table.Int64 && (c.Key || c.Instant) {
			properties = append(properties, parquet.WithEncodingFor(c.Name, parquet.Encodings.DeltaBinaryPacked))
		} else if c.Type == table.Int64 {
			properties = append(properties, parquet.WithDictionaryFor(c.Name, true))
		}
		var err error
		if fields[i], err = schema.NewPrimitiveNodeLogical(c.Name, repetition, logical, physicalTypes[c.Type], -1, -1); err != nil {
			return nil, err
		}
		w.columns, descriptions[c.Name] = append(w.columns, column{Column: c}), description{c.Unit, c.Doc}
	}
	root, err := schema.NewGroupNode(s.Name, parquet.Repetitions.Required, fields, -1)
	if err != nil {
		return nil, err
	}
	w.file = file.NewParquetWriter(w.out, root, file.WithWriterProps(parquet.NewWriterProperties(properties...)))
	described, err := json.Marshal(descriptions)
	for _, pair := range [][2]string{{"format_version", table.FormatVersion}, {"table", s.Name}, {"description", s.Doc}, {"columns", string(described)}} {
		err = cmp.Or(err, w.file.AppendKeyValueMetadata(pair[0], pair[1]))
	}
	return w, err
}

func (w *writer) Write(chunk *table.Chunk) error {
	first := w.group == nil
	if first {
		w.group, w.rows = w.file.AppendBufferedRowGroup(), 0
	}
	w.rows += chunk.Rows
	full := w.rows >= groupRows
	// Encoding takes several times as long as decoding, and each column has its own buffer.
	var encoders sync.WaitGroup
	errs := make([]error, len(w.columns))
	for i := range w.columns {
		var to file.ColumnChunkWriter
		if to, errs[i] = w.group.Column(i); errs[i] != nil {
			break
		}
		encoders.Go(func() {
			errs[i] = w.columns[i].write(to, &chunk.Vectors[i], chunk.Rows, first)
			if pager, ok := to.(interface{ FlushCurrentPage() error }); ok && full && errs[i] == nil {
				errs[i] = pager.FlushCurrentPage()
			}
		})
	}
	encoders.Wait()
	if err := cmp.Or(errs...); err != nil || !full {
		return cmp.Or(err, w.out.err)
	}
	return w.closeGroup()
}

func (w *writer) closeGroup() (err error) {
	if w.group != nil {
		err, w.group = w.group.Close(), nil
	}
	return cmp.Or(err, w.out.err)
}

func (w *writer) Close() error {
	if err := w.closeGroup(); err != nil {
		return err
	}
	return cmp.Or(w.file.FlushWithFooter(), w.out.err)
}
