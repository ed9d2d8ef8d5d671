package records

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/table"
	"github.com/attkit/attkit/internal/table/arrowfile"
	"github.com/attkit/attkit/internal/table/textfile"
)

// formatsByExtension has every way in which an earlier export may be written.
var formatsByExtension = [][]table.Format{{arrowfile.Format(), arrowfile.Zstd(), arrowfile.LZ4()}, {textfile.CSV()}, {textfile.JSON()}}

// An origin holds the small tables that say which trace and selection an export is of.
type origin []*recorder

// A recorder keeps the rows that it passes on.
type recorder struct {
	table.Writer
	schema *table.Schema
	chunks []*table.Chunk
}

func (r *recorder) Write(chunk *table.Chunk) error {
	r.chunks = append(r.chunks, chunk.Clone())
	return r.Writer.Write(chunk)
}

// recording returns a format that also fills the origin.
func (o *origin) recording(format table.Format) table.Format {
	return table.Format{Extension: format.Extension, NewWriter: func(out io.Writer, schema *table.Schema) (table.Writer, error) {
		w, err := format.NewWriter(out, schema)
		if err != nil || !slices.Contains(originTables, schema.Name) {
			return w, err
		}
		r := &recorder{Writer: w, schema: schema}
		*o = append(*o, r)
		return r, nil
	}}
}

// otherTables lists the tables in dir that an export of another origin wrote in another format.
func (o origin) otherTables(dir string, own table.Format) (found []staging.Leftover) {
	for _, formats := range formatsByExtension {
		extension := formats[0].Extension
		if extension == own.Extension || !holdsExport(dir, extension) || slices.ContainsFunc(formats, func(f table.Format) bool { return o.isIn(dir, f) }) {
			continue
		}
		for _, schema := range Schemas() {
			if info, err := os.Lstat(filepath.Join(dir, schema.Name+extension)); err == nil && !info.IsDir() {
				found = append(found, staging.Leftover{Name: schema.Name + extension})
			}
		}
	}
	return found
}

// holdsExport looks for columns of the table streams, which every format names near its start.
func holdsExport(dir, extension string) bool {
	const headSize = 64 << 10
	head := files.At(filepath.Join(dir, "streams"+extension)).Head(headSize)
	return bytes.Contains(head, []byte("traced_simds")) && bytes.Contains(head, []byte("format_version"))
}

// isIn reports whether dir has the very files that the origin gives in a format.
func (o origin) isIn(dir string, format table.Format) bool {
	return !slices.ContainsFunc(o, func(r *recorder) bool {
		want, err := r.render(format)
		if err != nil {
			return true
		}
		return !bytes.Equal(want, files.At(filepath.Join(dir, r.schema.Name+format.Extension)).Head(len(want)+1))
	})
}

func (r *recorder) render(format table.Format) ([]byte, error) {
	var out bytes.Buffer
	w, err := format.NewWriter(&out, r.schema)
	for i := 0; i < len(r.chunks) && err == nil; i++ {
		err = w.Write(r.chunks[i])
	}
	if err == nil {
		err = w.Close()
	}
	return out.Bytes(), err
}
