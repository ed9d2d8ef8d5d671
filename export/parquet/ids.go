package parquet

import (
	"fmt"
	"io"
	"slices"

	"github.com/attkit/attkit/internal/table"
)

// A partWriter makes a table's ids unique in the dataset, and leaves out the columns
// that the folders' names give.
type partWriter struct {
	table.Writer
	schema *table.Schema
	part   *part
	first  int64
	// kept has the positions of the columns that are written.
	kept  []int
	chunk table.Chunk
}

func newPartWriter(out io.Writer, schema *table.Schema, format table.Format, p *part) (table.Writer, error) {
	w := &partWriter{schema: schema, part: p, first: p.number() * idsPerPart}
	written := &table.Schema{Name: schema.Name, Doc: schema.Doc}
	for i, c := range schema.Columns {
		if c.Name == "host" || c.Name == "rank" {
			continue
		}
		if c.Key {
			c.Type = table.Int64
		}
		w.kept, written.Columns = append(w.kept, i), append(written.Columns, c)
	}
	w.chunk.Vectors = make([]table.Vector, len(w.kept))
	var err error
	w.Writer, err = format.NewWriter(out, written)
	return w, err
}

func (w *partWriter) Write(chunk *table.Chunk) error {
	w.chunk.Rows = chunk.Rows
	for i, at := range w.kept {
		from, to := &chunk.Vectors[at], &w.chunk.Vectors[i]
		if !w.schema.Columns[at].Key {
			*to = *from
			continue
		}
		ids, largest := slices.Grow(to.Int64s[:0], chunk.Rows)[:len(from.Int32s)], int32(0)
		for row, id := range from.Int32s {
			ids[row], largest = w.first+int64(id), max(largest, id)
		}
		if largest >= idsPerPart {
			return fmt.Errorf("the part %s has more than %d values of %s; export it as several runs, with --dispatch or --se",
				w.part.folder, idsPerPart-1, w.schema.Columns[at].Name)
		}
		to.Int64s, to.Nulls = ids, from.Nulls
	}
	return w.Writer.Write(&w.chunk)
}
