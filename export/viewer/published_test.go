package viewer_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export/viewer"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/occupancy"
)

func readJSON[T any](t *testing.T, path ...string) (value T) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &value), "%s", path)
	return value
}

func readCSV(t *testing.T, path string) [][]string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	return rows
}

func glob(dir, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, pattern))
	return paths
}

// TestPublished compares our files with those that rocprofv3 wrote from the same captures.
func TestPublished(t *testing.T) {
	for _, published := range corpus.Glob(t, "*/published") {
		t.Run(filepath.Base(filepath.Dir(published)), func(t *testing.T) {
			out := write(t, att.Options{}, viewer.Options{}, filepath.Dir(published))
			for _, theirs := range glob(published, "stats_*.csv") {
				compareStats(t, readCSV(t, theirs), readCSV(t, filepath.Join(out, filepath.Base(theirs))))
			}
			for _, theirs := range glob(published, "ui_output_*") {
				ours := filepath.Join(out, filepath.Base(theirs))
				compareCode(t, theirs, ours)
				compareWaves(t, theirs, ours)
				compareOccupancy(t, theirs, ours)
				compareStates(t, theirs, ours)
				for _, file := range glob(theirs, "se*_perfcounter.json") {
					assert.Equal(t, readCounters(t, file), readCounters(t, ours, filepath.Base(file)), file)
				}
				for _, file := range glob(theirs, "source_*") {
					copies := glob(ours, "source_*_"+strings.SplitN(filepath.Base(file), "_", 3)[2])
					require.Len(t, copies, 1)
					want, _ := os.ReadFile(file)
					got, _ := os.ReadFile(copies[0])
					assert.Equal(t, want, got)
				}
			}
		})
	}
}

// readCounters leaves out samples of zeros. The hardware sends none, and decoders
// later than the one that made the published files add them to end a curve.
func readCounters(t *testing.T, path ...string) [][7]int64 {
	rows := readJSON[struct{ Data [][7]int64 }](t, path...).Data
	return slices.DeleteFunc(rows, func(row [7]int64) bool { return [4]int64(row[1:]) == [4]int64{} })
}

func compareStats(t *testing.T, theirs, ours [][]string) {
	require.Equal(t, len(theirs), len(ours))
	for i, row := range theirs {
		if strings.HasPrefix(row[2], ";") { // demanglers differ in how they word lambdas
			row[7], _, _ = strings.Cut(row[7], "<")
			ours[i][7], _, _ = strings.Cut(ours[i][7], "<")
		}
		require.Equal(t, row, ours[i])
	}
}

func compareCode(t *testing.T, theirs, ours string) {
	type code struct{ Code [][]any }
	want, got := readJSON[code](t, theirs, "code.json").Code, readJSON[code](t, ours, "code.json").Code
	if last := want[len(want)-1]; len(last) == 8 && last[6] == 0.0 {
		want = want[:len(want)-1] // early versions listed one instruction past the function's end
	}
	require.Equal(t, len(want), len(got))
	for i, row := range want {
		require.Equal(t, row[0], got[i][0])
		if len(row) == 8 { // nor did they follow inlining
			got[i][3], _, _ = strings.Cut(got[i][3].(string), " -> ")
		}
		row[3] = strings.NewReplacer("> > >", ">>>", "> >", ">>").Replace(row[3].(string)) // as older demanglers close templates
		require.Equal(t, row[2:], got[i][2:len(row)])
	}
}

type waveFile struct {
	Name     string
	Duration int64
	Insts    int `json:"num_insts"`
	Stitched int `json:"num_stitched"`
	Wave     struct {
		ID, Begin, End, CU, SIMD, Slot int64
		Instructions                   [][5]int64
		Timeline                       [][2]int64
		Waitcnt                        []any
	}
}

func readWave(t *testing.T, path ...string) waveFile {
	w := readJSON[waveFile](t, path...)
	var joined [][2]int64
	for _, segment := range w.Wave.Timeline {
		if n := len(joined); n > 0 && joined[n-1][0] == segment[0] {
			joined[n-1][1] += segment[1]
		} else if segment[1] > 0 {
			joined = append(joined, segment)
		}
	}
	w.Wave.Timeline, w.Wave.Waitcnt = joined, append([]any(nil), w.Wave.Waitcnt...)
	return w
}

func compareWaves(t *testing.T, theirs, ours string) {
	want, got := readJSON[map[string]any](t, theirs, "filenames.json"), readJSON[map[string]any](t, ours, "filenames.json")
	delete(got, "attkit")
	require.Equal(t, want, got)
	files := glob(theirs, "se*_wv*.json")
	require.Len(t, glob(ours, "se*_wv*.json"), len(files))
	for _, file := range files {
		if want, got := readWave(t, file), readWave(t, ours, filepath.Base(file)); !reflect.DeepEqual(want, got) {
			require.Equal(t, want.Wave.Waitcnt, got.Wave.Waitcnt, file)
			require.Equal(t, want, got, file)
		}
	}
}

func compareOccupancy(t *testing.T, theirs, ours string) {
	type file = map[string]json.RawMessage
	want, got := readJSON[file](t, theirs, "occupancy.json"), readJSON[file](t, ours, "occupancy.json")
	var theirNames, ourNames map[int64]string
	require.NoError(t, json.Unmarshal(want["dispatches"], &theirNames))
	require.NoError(t, json.Unmarshal(got["dispatches"], &ourNames))
	for key, text := range want {
		if _, err := strconv.Atoi(key); err != nil {
			continue
		}
		var theirRows, ourRows [][6]int64
		require.NoError(t, json.Unmarshal(got[key], &ourRows))
		if _, unpacked := want["version"]; unpacked {
			require.NoError(t, json.Unmarshal(text, &theirRows))
		} else {
			var words []uint64
			require.NoError(t, json.Unmarshal(text, &words))
			for i, word := range words {
				e := occupancy.Unpack(word)
				start := map[bool]int64{true: 1}[e.Start]
				theirRows = append(theirRows, [6]int64{e.Time, int64(e.Place.CU), int64(e.Place.SIMD), int64(e.Place.Slot), start, int64(e.Kernel)})
				ourRows[i][0] &^= 7
			}
		}
		require.Len(t, ourRows, len(theirRows))
		for i, row := range theirRows {
			require.Equal(t, row[:5], ourRows[i][:5])
			if name := theirNames[row[5]]; !strings.Contains(name, " / 0x") { // else left unresolved
				require.Equal(t, name, ourNames[ourRows[i][5]])
			}
		}
	}
}

// steps returns the changes of a wstates curve, without repeated values.
func steps(t *testing.T, dir string, state int) (changes [][2]int64) {
	curve := readJSON[struct{ Time, State []int64 }](t, dir, fmt.Sprintf("wstates%d.json", state))
	var previous int64
	for i, waves := range curve.State {
		if waves != previous {
			changes, previous = append(changes, [2]int64{curve.Time[i], waves}), waves
		}
	}
	return changes
}

func compareStates(t *testing.T, theirs, ours string) {
	for state := 1; state <= 4; state++ {
		require.True(t, reflect.DeepEqual(steps(t, theirs, state), steps(t, ours, state)), "wstates%d", state)
	}
}
