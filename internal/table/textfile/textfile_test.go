package textfile_test

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/table"
	"github.com/attkit/attkit/internal/table/textfile"
)

func TestAppendInt(t *testing.T) {
	numbers := []int64{0, math.MinInt64, math.MaxInt64}
	for power := int64(1); power <= 1e18 && power > 0; power *= 10 {
		numbers = append(numbers, power-1, power, power+1, -power)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		numbers = append(numbers, random.Int64()>>random.IntN(63))
	}
	for _, n := range numbers {
		require.Equal(t, "x"+strconv.FormatInt(n, 10), string(textfile.AppendInt([]byte("x"), n)))
	}
}

func TestFormats(t *testing.T) {
	schema := &table.Schema{Columns: []table.Column{
		{Name: "n", Type: table.Int64}, {Name: "u", Type: table.Uint64}, {Name: "s", Type: table.String},
		{Name: "e", Type: table.Enum, Names: []string{"a", "b"}}, {Name: "f", Type: table.Float64}, {Name: "b", Type: table.Bool},
	}}
	write := func(format table.Format) string {
		var out strings.Builder
		w, err := format.NewWriter(&out, schema)
		require.NoError(t, err)
		b := table.NewBuilder(schema, w)
		b.Int(-5).Uint(1<<53 - 1).String(` =1+"x"`).Int(1).Float(0.5).Bool(true).End()
		b.Int(-1 << 53).Uint(math.MaxUint64).String("").Null().Float(math.NaN()).Null().End()
		require.NoError(t, b.Close())
		return out.String()
	}
	assert.Equal(t, `{"n":-5,"u":9007199254740991,"s":" =1+\"x\"","e":"b","f":0.5,"b":true}
{"n":"-9007199254740992","u":"18446744073709551615","s":"","e":null,"f":null,"b":null}
`, write(textfile.JSON()))
	assert.Equal(t, `n,u,s,e,f,b
-5,9007199254740991,"' =1+""x""",b,0.5,true
-9007199254740992,18446744073709551615,"",,,
`, write(textfile.CSV()))
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"", "@a", "\t=1", "a,\"b\"\r\n", "\x1b[0m\u009b\u202e\U000e0001", "\xff\\"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		asJSON, asCSV := textfile.AppendJSONString(nil, text), textfile.AppendCSVString(nil, text)
		require.False(t, strings.ContainsFunc(string(asJSON)+string(asCSV), unicode.IsControl))
		var decoded string
		require.NoError(t, json.Unmarshal(asJSON, &decoded))
		require.Equal(t, string([]rune(text)), decoded)
		row, err := csv.NewReader(strings.NewReader(string(asCSV))).Read()
		require.NoError(t, err)
		require.Len(t, row, 1)
		require.NotRegexp(t, `^\s*[=+@-]`, row[0])
	})
}
