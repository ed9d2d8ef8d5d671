// Package textfile writes tables as JSON Lines and as CSV.
package textfile

import (
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/attkit/attkit/internal/table"
)

// maxExact is the largest integer that every JSON reader keeps, since many hold
// numbers as float64.
const maxExact = 1<<53 - 1

// JSON returns the format that has one object on each line. An integer beyond
// 2^53-1 is written as a string of its digits.
func JSON() table.Format {
	return table.Format{Extension: ".jsonl", NewWriter: func(out io.Writer, schema *table.Schema) (table.Writer, error) {
		w := &writer{out: out, null: "null", end: "}\n", quoteLarge: true, appendString: AppendJSONString}
		for i, c := range schema.Columns {
			opening := ","
			if i == 0 {
				opening = "{"
			}
			w.addColumn(c, string(AppendJSONString([]byte(opening), c.Name))+":", `"`)
		}
		return w, nil
	}}
}

// CSV returns the format of RFC 4180, with a header and lines that end in LF.
// Text is quoted, and a null is an empty field.
func CSV() table.Format {
	return table.Format{Extension: ".csv", NewWriter: func(out io.Writer, schema *table.Schema) (table.Writer, error) {
		w := &writer{out: out, end: "\n", appendString: AppendCSVString}
		var names []string
		for i, c := range schema.Columns {
			w.addColumn(c, ","[:min(i, 1)], "")
			names = append(names, c.Name)
		}
		_, err := io.WriteString(out, strings.Join(names, ",")+"\n")
		return w, err
	}}
}

type writer struct {
	out          io.Writer
	columns      []column
	null, end    string
	quoteLarge   bool
	appendString func([]byte, string) []byte
	text         []byte
}

type column struct {
	kind table.Type
	// prefix comes before each value, and names are an Enum's values as written.
	prefix string
	names  []string
	// nulls are the chunk's null rows that are still to come.
	nulls []int32
}

func (w *writer) addColumn(c table.Column, prefix, enumQuote string) {
	added := column{kind: c.Type, prefix: prefix}
	for _, name := range c.Names {
		added.names = append(added.names, enumQuote+name+enumQuote)
	}
	w.columns = append(w.columns, added)
}

func (w *writer) Write(chunk *table.Chunk) error {
	const flushBytes = 128 << 10
	for i := range w.columns {
		w.columns[i].nulls = chunk.Vectors[i].Nulls
	}
	for row := range chunk.Rows {
		w.text = w.appendRow(w.text, chunk.Vectors, row)
		if len(w.text) >= flushBytes {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) appendRow(b []byte, vectors []table.Vector, row int) []byte {
	for i := range w.columns {
		c, v := &w.columns[i], &vectors[i]
		if len(c.prefix) == 1 {
			b = append(b, c.prefix[0]) // saves CSV a call for each value
		} else {
			b = append(b, c.prefix...)
		}
		if len(c.nulls) > 0 && int(c.nulls[0]) == row {
			b, c.nulls = append(b, w.null...), c.nulls[1:]
			continue
		}
		switch c.kind {
		case table.Int32:
			b = AppendInt(b, int64(v.Int32s[row]))
		case table.Int64:
			if n := v.Int64s[row]; -maxExact <= n && n <= maxExact {
				b = AppendInt(b, n)
			} else {
				b = w.appendLarge(b, strconv.FormatInt(n, 10))
			}
		case table.Uint64:
			if n := v.Uint64s[row]; n <= maxExact {
				b = AppendInt(b, int64(n))
			} else {
				b = w.appendLarge(b, strconv.FormatUint(n, 10))
			}
		case table.Enum:
			b = append(b, c.names[v.Enums[row]]...)
		case table.Bool:
			b = strconv.AppendBool(b, v.Bools[row])
		case table.String:
			b = w.appendString(b, v.Strings[row])
		case table.Float64:
			if f := v.Float64s[row]; math.IsNaN(f) || math.IsInf(f, 0) {
				b = append(b, w.null...)
			} else {
				b = strconv.AppendFloat(b, f, 'g', -1, 64)
			}
		}
	}
	return append(b, w.end...)
}

func (w *writer) appendLarge(b []byte, digits string) []byte {
	if w.quoteLarge {
		return AppendJSONString(b, digits)
	}
	return append(b, digits...)
}

func (w *writer) flush() error {
	_, err := w.out.Write(w.text)
	w.text = w.text[:0]
	return err
}

func (w *writer) Close() error { return w.flush() }
