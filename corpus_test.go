package att_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export/arrow"
	"github.com/attkit/attkit/internal/table/arrowfile"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/record"
)

// TestCorpus compares the Arrow export of every real capture with what AMD's
// decoder gives. docs/testing.md lists where the two may differ.
func TestCorpus(t *testing.T) {
	root, complete := corpus.Root(t)
	expected, err := filepath.Glob(filepath.Join(root, "*", "expected"))
	require.NoError(t, err)
	require.NotEmpty(t, expected)
	for _, dir := range expected {
		dir = filepath.Dir(dir)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			has := func(pattern string) bool {
				found, _ := filepath.Glob(filepath.Join(dir, pattern))
				return len(found) > 0
			}
			if !has("*.att") && !has("*.rgp") {
				t.Skip("its input comes only with the complete corpus")
			}
			c := comparison{T: t, dir: dir, export: t.TempDir(), hasCode: has("*.out") || has("*.rgp")}
			trace := open(t, att.Options{}, dir)
			diagnostics, err := arrow.Write(t.Context(), trace, c.export, arrow.Options{})
			require.NoError(t, err)
			for _, d := range diagnostics {
				assert.NotEqual(t, record.Error, d.Severity, d.Message)
				assert.NotContains(t, []record.DiagnosticKind{record.WrongCode, record.CodeMismatch, record.Unstitched}, d.Kind, d.Message)
			}
			c.plainTables()
			c.realtime()
			// The code places kernels, and adds to and retimes instructions.
			if complete || has("*_kernel.txt") {
				c.kernels()
				c.waves()
			}
		})
	}
}

type comparison struct {
	*testing.T
	dir, export string
	hasCode     bool
}

func (c comparison) want(table, columns string) [][]int64 {
	return corpus.Expected(c, c.dir, table, strings.Fields(columns)...)
}

func (c comparison) read(table string) *arrowfile.Content {
	content, err := arrowfile.Read(filepath.Join(c.export, table+".arrow"))
	require.NoError(c, err)
	return content
}

// got returns rows in the expected tables' terms: all numbers, null as 0, and
// the shader array in bit 7 of cu.
func (c comparison) got(table, columns string) [][]int64 {
	numbers := map[any]int64{nil: 0, false: 0, true: 1}
	for category := range record.CategoryBVH + 1 {
		numbers[category.String()] = int64(category)
	}
	for state := range record.StateStall + 1 {
		numbers[state.String()] = int64(state)
	}
	content, names := c.read(table), strings.Fields(columns)
	rows := make([][]int64, content.Rows)
	for i := range rows {
		rows[i] = make([]int64, len(names))
	}
	for at, name := range names {
		require.Contains(c, content.Columns, name)
		for i, value := range content.Columns[name] {
			number, known := value.(int64)
			if !known {
				if number, known = numbers[value]; !known {
					c.Fatalf("%s.%s has the value %v", table, name, value)
				}
			}
			if arrays := content.Columns["sa"]; name == "cu" && arrays != nil {
				number |= arrays[i].(int64) << 7
			}
			rows[i][at] = number
		}
	}
	return rows
}

func (c comparison) sameRows(what string, want, got [][]int64) {
	for i := range min(len(want), len(got)) {
		if !slices.Equal(want[i], got[i]) {
			c.Fatalf("%s: row %d is %v, want %v", what, i, got[i], want[i])
		}
	}
	require.Equal(c, len(want), len(got), "%s: number of rows", what)
}

func (c comparison) plainTables() {
	for table, columns := range map[string]string{
		"occupancy":   "dispatch se time cu simd slot start",
		"waves":       "dispatch se cu simd slot begin end",
		"counters":    "dispatch se time cu bank value0 value1 value2 value3",
		"shader_data": "dispatch se time cu simd slot flags value",
		"other_simd":  "dispatch se time cu category duration",
	} {
		want, got := c.want(table, columns), c.got(table, columns)
		slices.SortFunc(want, slices.Compare)
		slices.SortFunc(got, slices.Compare)
		c.sameRows(table, want, got)
	}
}

// addresses maps the ids of kernels or code to a code object and pc.
func (c comparison) addresses(table, id string) map[int64][2]int64 {
	byID := map[int64][2]int64{}
	for _, row := range c.got(table, id+" code_object pc") {
		byID[row[0]] = [2]int64(row[1:])
	}
	return byID
}

func (c comparison) kernels() {
	const event = "dispatch se time cu simd slot start"
	kernels, ours := c.addresses("kernels", "kernel"), map[[7]int64][2]int64{}
	for _, row := range c.got("occupancy", event+" kernel") {
		ours[[7]int64(row)] = kernels[row[7]]
	}
	for _, row := range c.want("occupancy", event+" code_object pc") {
		if resolved := row[7] != 0; resolved {
			require.Equal(c, [2]int64(row[7:]), ours[[7]int64(row)], "kernel of the event %v", row[:7])
		}
	}
}

// realtime allows for AMD's decoder averaging close samples, and misreading a
// stream's last one.
func (c comparison) realtime() {
	const columns = "dispatch se time realtime"
	byStream := func(rows [][]int64) map[[2]int64][][]int64 {
		streams := map[[2]int64][][]int64{}
		for _, row := range rows {
			streams[[2]int64(row)] = append(streams[[2]int64(row)], row[2:])
		}
		return streams
	}
	ours := byStream(c.got("realtime", columns))
	for stream, theirs := range byStream(c.want("realtime", columns)) {
		mine := ours[stream]
		slices.SortFunc(mine, slices.Compare)
		for _, sample := range theirs[:len(theirs)-1] {
			first, _ := slices.BinarySearchFunc(mine, sample[:1], slices.Compare)
			end, _ := slices.BinarySearchFunc(mine, []int64{sample[0] + 1}, slices.Compare)
			near := mine[max(0, first-1):min(len(mine), end+1)]
			exact := slices.ContainsFunc(near, func(s []int64) bool { return slices.Equal(s, sample) })
			between := len(near) > 1 && near[0][1] <= sample[1] && sample[1] <= near[len(near)-1][1]
			require.True(c, exact || between, "stream %v lacks the sample %v; near it are %v", stream, sample, near)
		}
	}
}

type waveKey [5]int64

const waveColumns = "dispatch se simd slot begin"

func (c comparison) waves() {
	keys, complete := map[int64]waveKey{}, map[waveKey]bool{}
	for _, row := range c.got("waves", waveColumns+" wave complete") {
		keys[row[5]], complete[waveKey(row)] = waveKey(row), row[6] == 1
	}
	theirs := func(table, columns string) map[waveKey][][]int64 {
		waves := map[waveKey][][]int64{}
		for _, row := range c.want(table, waveColumns+" "+columns) {
			waves[waveKey(row)] = append(waves[waveKey(row)], row[5:])
		}
		return waves
	}
	ours := func(table, columns string) map[waveKey][][]int64 {
		waves := map[waveKey][][]int64{}
		for _, row := range c.got(table, "wave "+columns) {
			waves[keys[row[0]]] = append(waves[keys[row[0]]], row[1:])
		}
		return waves
	}
	wantInsts, gotInsts := theirs("instructions", "time category stall duration code_object pc"), ours("instructions", "time category stall duration code")
	wantStates, gotStates := theirs("wave_states", "state duration"), ours("wave_states", "state duration")
	unreliable := theirs("unreliable_waves", "")
	addresses, code := c.addresses("code", "code"), c.read("code")

	for key := range complete {
		insts := gotInsts[key]
		if c.hasCode && complete[key] && len(insts) > 0 || unreliable[key] != nil {
			require.False(c, slices.ContainsFunc(insts, func(row []int64) bool { return row[4] == 0 }), "wave %v has no address somewhere", key)
			last := slices.Index(code.Columns["code"], any(insts[len(insts)-1][4]))
			require.Regexp(c, "^s_endpgm", code.Columns["text"][last], "last instruction of wave %v", key)
		}
		if unreliable[key] != nil {
			continue
		}
		for i, row := range insts {
			address := addresses[row[4]]
			if want := wantInsts[key]; i < len(want) && want[i][4] == 0 {
				address = [2]int64(want[i][4:]) // AMD's decoder left it unresolved
			}
			insts[i] = append(row[:4:4], address[:]...)
		}
		c.sameRows(fmt.Sprint("instructions of wave ", key), wantInsts[key], insts)
		c.sameRows(fmt.Sprint("states of wave ", key), mergedStates(wantStates[key]), mergedStates(gotStates[key]))
	}
}

func mergedStates(segments [][]int64) (merged [][]int64) {
	for _, segment := range segments {
		if last := len(merged) - 1; last >= 0 && merged[last][0] == segment[0] {
			merged[last][1] += segment[1]
		} else if segment[1] != 0 {
			merged = append(merged, segment)
		}
	}
	return merged
}
