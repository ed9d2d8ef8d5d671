package records_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/export/internal/records"
	"github.com/attkit/attkit/internal/table"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/tables.md")

var typeNames = [...]string{
	table.Bool: "bool", table.Int32: "int32", table.Int64: "int64", table.Uint64: "uint64", table.Float64: "float64", table.String: "string", table.Enum: "enum",
}

func TestDocsListEveryColumn(t *testing.T) {
	const path, marker = "../../../docs/tables.md", "<!-- The rest is written by: go test ./export/internal/records -update -->\n"
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	head, got, found := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), marker)
	require.True(t, found)

	var want strings.Builder
	for _, schema := range records.Schemas() {
		fmt.Fprintf(&want, "\n## %s\n\n%s.\n\n| Column | Type | Unit | Meaning |\n|---|---|---|---|\n", schema.Name, schema.Doc)
		for _, c := range schema.Columns {
			kind, doc := typeNames[c.Type], strings.NewReplacer("<", `\<`, "*", `\*`).Replace(c.Doc)
			if c.Nullable {
				kind += " or null"
			}
			if c.Names != nil {
				doc += ": `" + strings.Join(c.Names, "`, `") + "`"
			}
			fmt.Fprintf(&want, "| `%s` | %s | %s | %s |\n", c.Name, kind, c.Unit, doc)
		}
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(head+marker+want.String()), 0o666))
		return
	}
	assert.Equal(t, want.String(), got)
}
