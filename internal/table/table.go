// Package table is the column store between the code that decides what a table
// holds and the code that writes it in some file format.
package table

import (
	"io"
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/staging"
)

// FormatVersion is stored with every table. It rises only when a column changes
// its meaning, not when one is added.
const FormatVersion = "1"

// chunkRows is how many rows are gathered before they are written.
const chunkRows = 1 << 15

// A Type is how a column's values are stored.
type Type uint8

// The types.
const (
	Bool Type = iota
	Int32
	Int64
	Uint64
	Float64
	String
	// Enum values are indices into Column.Names.
	Enum
)

// A Column describes one field of a table.
type Column struct {
	Name     string
	Type     Type
	Unit     string
	Doc      string
	Nullable bool
	// Key marks an id that is unique within an export, and that tables are joined on.
	Key bool
	// Instant marks a point in time, which differs little from the row before.
	Instant bool
	Names   []string
}

// OrNull returns the column, allowing nulls.
func (c Column) OrNull() Column {
	c.Nullable = true
	return c
}

// A Schema describes a table.
type Schema struct {
	Name    string
	Doc     string
	Columns []Column
}

// A Vector holds one column of a chunk, in the slice that suits its type.
type Vector struct {
	Bools    []bool
	Int32s   []int32
	Int64s   []int64
	Uint64s  []uint64
	Float64s []float64
	Strings  []string
	Enums    []uint8
	// Nulls lists, in order, the rows whose value is only a placeholder.
	Nulls []int32
}

// A Chunk is some consecutive rows.
type Chunk struct {
	Rows    int
	Vectors []Vector
}

// Clone returns a copy that shares no vector with the chunk.
func (c *Chunk) Clone() *Chunk {
	clone := &Chunk{Rows: c.Rows}
	for _, v := range c.Vectors {
		clone.Vectors = append(clone.Vectors, Vector{
			slices.Clone(v.Bools), slices.Clone(v.Int32s), slices.Clone(v.Int64s), slices.Clone(v.Uint64s),
			slices.Clone(v.Float64s), slices.Clone(v.Strings), slices.Clone(v.Enums), slices.Clone(v.Nulls),
		})
	}
	return clone
}

// A Writer writes one table's chunks. It does not keep them.
type Writer interface {
	Write(*Chunk) error
	// Close finishes the table. It does not close the underlying writer.
	Close() error
}

// A Format is a way of writing tables, one to a file.
type Format struct {
	// Extension ends the files' names, as in ".arrow".
	Extension string
	NewWriter func(io.Writer, *Schema) (Writer, error)
}

// A Builder gathers a table's rows and writes them a chunk at a time. A row is
// given value by value in the order of the columns, and closed by End. Bulk
// rows can be appended to the Vectors directly, and announced by Added.
type Builder struct {
	Chunk
	schema *Schema
	writer Writer
	column int
	err    error
}

// NewBuilder returns a builder that writes to w.
func NewBuilder(schema *Schema, w Writer) *Builder {
	return &Builder{Chunk: Chunk{Vectors: make([]Vector, len(schema.Columns))}, schema: schema, writer: w}
}

func (b *Builder) next() (*Vector, Type) {
	b.column++
	return &b.Vectors[b.column-1], b.schema.Columns[b.column-1].Type
}

// Int adds a value to a column of any integer type, or to an Enum.
func (b *Builder) Int(value int64) *Builder {
	switch v, kind := b.next(); kind {
	case Int32:
		v.Int32s = append(v.Int32s, int32(value))
	case Int64:
		v.Int64s = append(v.Int64s, value)
	case Uint64:
		v.Uint64s = append(v.Uint64s, uint64(value))
	default:
		v.Enums = append(v.Enums, uint8(value))
	}
	return b
}

// Uint adds a value to a Uint64 column.
func (b *Builder) Uint(value uint64) *Builder { return b.Int(int64(value)) }

// Bool adds a value to a Bool column.
func (b *Builder) Bool(value bool) *Builder {
	v, _ := b.next()
	v.Bools = append(v.Bools, value)
	return b
}

// Float adds a value to a Float64 column.
func (b *Builder) Float(value float64) *Builder {
	v, _ := b.next()
	v.Float64s = append(v.Float64s, value)
	return b
}

// String adds a value to a String column. Bytes that are not UTF-8 are replaced.
func (b *Builder) String(value string) *Builder {
	v, _ := b.next()
	v.Strings = append(v.Strings, strings.ToValidUTF8(value, "\uFFFD"))
	return b
}

// Null adds a null to a column of any type.
func (b *Builder) Null() *Builder {
	v := &b.Vectors[b.column]
	v.Nulls = append(v.Nulls, int32(b.Rows))
	switch b.schema.Columns[b.column].Type {
	case Bool:
		return b.Bool(false)
	case Float64:
		return b.Float(0)
	case String:
		return b.String("")
	}
	return b.Int(0)
}

// AddNulls adds n nulls to an Int64 column, among rows that are appended in bulk.
func (b *Builder) AddNulls(column, n int) {
	v := &b.Vectors[column]
	v.Int64s, v.Nulls = append(v.Int64s, make([]int64, n)...), slices.Grow(v.Nulls, n)[:len(v.Nulls)+n]
	nulls := v.Nulls[len(v.Nulls)-n:]
	for i := range nulls {
		nulls[i] = int32(b.Rows + i)
	}
}

// IntIf adds value if it is known, and else a null.
func (b *Builder) IntIf(known bool, value int64) *Builder {
	if known {
		return b.Int(value)
	}
	return b.Null()
}

// StringOrNull adds value, or a null if it is empty.
func (b *Builder) StringOrNull(value string) *Builder {
	if value == "" {
		return b.Null()
	}
	return b.String(value)
}

// End closes a row.
func (b *Builder) End() {
	if b.column != len(b.Vectors) {
		panic("table: a row of " + b.schema.Name + " lacks values")
	}
	b.column = 0
	b.Added(1)
}

// Added announces rows that were appended to every vector.
func (b *Builder) Added(rows int) {
	if b.Rows += rows; b.Rows >= chunkRows {
		b.flush()
	}
}

func (b *Builder) flush() {
	if b.err == nil && b.Rows > 0 {
		b.err = b.writer.Write(&b.Chunk)
	}
	b.Rows = 0
	for i, v := range b.Vectors {
		b.Vectors[i] = Vector{v.Bools[:0], v.Int32s[:0], v.Int64s[:0], v.Uint64s[:0], v.Float64s[:0], v.Strings[:0], v.Enums[:0], v.Nulls[:0]}
	}
}

// Err returns the first error that writing met.
func (b *Builder) Err() error { return b.err }

// Close writes the remaining rows and finishes the table.
func (b *Builder) Close() error {
	if b.flush(); b.err != nil {
		return b.err
	}
	return b.writer.Close()
}

// Create starts a table's file in a staged folder.
func Create(out *staging.Dir, schema *Schema, format Format) (*Builder, error) {
	file, err := out.Create(schema.Name + format.Extension)
	if err != nil {
		return nil, err
	}
	writer, err := format.NewWriter(file, schema)
	return NewBuilder(schema, writer), err
}
