package arrowfile_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/table"
	"github.com/attkit/attkit/internal/table/arrowfile"
)

func TestCompressionKeepsEveryRow(t *testing.T) {
	schema := &table.Schema{Columns: []table.Column{
		{Name: "n", Type: table.Int64, Nullable: true}, {Name: "s", Type: table.String}, {Name: "b", Type: table.Bool},
		{Name: "e", Type: table.Enum, Names: []string{"a", "b", "c"}},
	}}
	roundTrip := func(format table.Format) (*arrowfile.Content, int) {
		var out bytes.Buffer
		w, err := format.NewWriter(&out, schema)
		require.NoError(t, err)
		b := table.NewBuilder(schema, w)
		for n := range int64(50_003) { // several batches of every format
			b.IntIf(n%7 != 0, n).String(fmt.Sprint(n % 1000)).Bool(n%3 == 0).Int(n % 3).End()
		}
		require.NoError(t, b.Close())
		path := filepath.Join(t.TempDir(), "t.arrow")
		require.NoError(t, os.WriteFile(path, out.Bytes(), 0o666))
		content, err := arrowfile.Read(path)
		require.NoError(t, err)
		return content, out.Len()
	}
	want, plainSize := roundTrip(arrowfile.Format())
	for _, format := range []table.Format{arrowfile.Zstd(), arrowfile.LZ4()} {
		got, size := roundTrip(format)
		assert.True(t, reflect.DeepEqual(want, got))
		assert.Less(t, size, plainSize*3/4)
	}
}
