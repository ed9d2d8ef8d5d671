package att_test

import (
	"flag"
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

var updateDigests = flag.Bool("update-digests", false, "rewrite testdata/corpus/digests.tsv from a corpus that has the expected tables")

// TestCorpus compares the Arrow export of every real capture with what AMD's
// decoder gives: row by row if the corpus has the expected tables, and always by
// digest. docs/testing.md lists where the two may differ.
func TestCorpus(t *testing.T) {
	root, complete := corpus.Root(t)
	digests := corpus.ReadDigests(t)
	names := digests.Cases()
	expected, err := filepath.Glob(filepath.Join(root, "*", "expected"))
	require.NoError(t, err)
	for _, dir := range expected {
		names = append(names, filepath.Base(filepath.Dir(dir)))
	}
	require.NotEmpty(t, names)
	if *updateDigests {
		require.True(t, complete && len(expected) > 0, "digests need the complete corpus, with its expected tables")
		t.Cleanup(func() {
			if !t.Failed() {
				digests.Write(t)
			}
		})
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			compareCase(t, filepath.Join(root, name), complete, digests)
		})
	}
}

func compareCase(t *testing.T, dir string, complete bool, digests *corpus.Digests) {
	has := func(pattern string) bool {
		found, _ := filepath.Glob(filepath.Join(dir, pattern))
		return len(found) > 0
	}
	if !complete && !has("*.att") {
		t.Skip("its input comes only with the complete corpus: set ATT_CORPUS (docs/testing.md)")
	}
	c := comparison{dir: dir, export: t.TempDir(), digests: digests, hasCode: has("*.out") || has("*.rgp"), hasTables: has("expected")}
	diagnostics, err := arrow.Write(t.Context(), open(t, att.Options{}, dir), c.export, arrow.Options{})
	require.NoError(t, err)
	for _, d := range diagnostics {
		assert.NotEqual(t, record.Error, d.Severity, d.Message)
		assert.NotContains(t, []record.DiagnosticKind{record.WrongCode, record.CodeMismatch, record.Unstitched}, d.Kind, d.Message)
	}
	t.Run("events", func(t *testing.T) {
		c.T = t
		c.plainTables()
		c.realtime()
	})
	t.Run("instructions", func(t *testing.T) {
		// The code places kernels, and adds to and retimes instructions. rocprofv2's captures never had any.
		if !complete && !strings.Contains(filepath.Base(dir), "rocprofv2") {
			t.Skip("kernels, instructions and states need the code objects: set ATT_CORPUS (docs/testing.md)")
		}
		c.T = t
		c.kernels()
		c.waves()
	})
}

type comparison struct {
	*testing.T
	dir, export string
	digests     *corpus.Digests
	// hasTables is set if the case has AMD's records, and not just their digests.
	hasCode, hasTables bool
}

// digest compares our rows with the stored digest. Theirs only decide how a new one is labelled.
func (c comparison) digest(records string, ours, theirs [][]int64) {
	name, got := filepath.Base(c.dir), corpus.DigestOf(ours)
	if *updateDigests {
		require.True(c, c.hasTables, "a digest is stored only for rows that were compared")
		c.digests.Set(name, records, got, got == corpus.DigestOf(theirs))
	}
	if c.hasTables && !slices.Contains(c.digests.Cases(), name) {
		return // a new case, whose rows were compared
	}
	assert.Equal(c, c.digests.Get(name, records), got, "%s differ from testdata/corpus/digests.tsv", records)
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
		if c.hasTables {
			c.sameRows(table, want, got)
		}
		c.digest(table, got, want)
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
	got, want := c.got("occupancy", event+" kernel"), c.want("occupancy", event+" code_object pc")
	for i, row := range got {
		address := kernels[row[7]]
		ours[[7]int64(row)], got[i] = address, append(row[:7], address[:]...)
	}
	for _, row := range want {
		if resolved := row[7] != 0; resolved {
			require.Equal(c, [2]int64(row[7:]), ours[[7]int64(row)], "kernel of the event %v", row[:7])
		}
	}
	c.digest("kernels", got, want)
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
	got, want := c.got("realtime", columns), c.want("realtime", columns)
	ours := byStream(got)
	for stream, theirs := range byStream(want) {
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
	c.digest("realtime", got, want)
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
		doubles := map[int]bool{}
		for i, row := range insts {
			if strings.HasPrefix(filepath.Base(c.dir), "gfx11") && row[1] == int64(record.CategoryVALU) && row[3]-row[2] == 32 {
				text, _ := code.Columns["text"][slices.Index(code.Columns["code"], any(row[4]))].(string)
				doubles[i] = strings.Contains(text, "f64")
			}
			address := addresses[row[4]]
			insts[i] = append(row[:4:4], address[:]...)
		}
		wantStates[key], gotStates[key] = mergedStates(wantStates[key]), mergedStates(gotStates[key])
		if c.hasTables && unreliable[key] == nil {
			c.sameRows(fmt.Sprint("instructions of wave ", key), wantInsts[key], resolvedAs(wantInsts[key], halved(insts, wantInsts[key], doubles)))
			c.sameRows(fmt.Sprint("states of wave ", key), wantStates[key], gotStates[key])
		}
	}
	c.digest("instructions", flatten(gotInsts, 0, 4), flatten(wantInsts, 0, 4))
	c.digest("addresses", flatten(gotInsts, 4, 6), flatten(wantInsts, 4, 6))
	c.digest("wave_states", flatten(gotStates, 0, 2), flatten(wantStates, 0, 2))
}

// halved returns our instructions with 16 cycles for those of double precision to which
// release 0.1.6 of AMD's decoder gives that. Later releases give 32, as we do.
func halved(ours, theirs [][]int64, doubles map[int]bool) [][]int64 {
	ours = slices.Clone(ours)
	for i, double := range doubles {
		if double && i < len(theirs) && theirs[i][3]-theirs[i][2] == 16 {
			ours[i] = slices.Clone(ours[i])
			ours[i][3] -= 16
		}
	}
	return ours
}

// resolvedAs returns our instructions without the addresses that AMD's decoder left unresolved.
func resolvedAs(theirs, ours [][]int64) [][]int64 {
	ours = slices.Clone(ours)
	for i := range min(len(theirs), len(ours)) {
		if theirs[i][4] == 0 {
			ours[i] = slices.Concat(ours[i][:4], theirs[i][4:])
		}
	}
	return ours
}

// flatten returns some columns of all waves' rows, each after its wave and its index there.
func flatten(waves map[waveKey][][]int64, from, to int) (all [][]int64) {
	for key, rows := range waves {
		for i, row := range rows {
			all = append(all, slices.Concat(key[:], []int64{int64(i)}, row[from:to]))
		}
	}
	return all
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
