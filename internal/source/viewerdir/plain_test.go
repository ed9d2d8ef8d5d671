package viewerdir_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/record"
)

// A reading is what a wave's file gives.
type reading struct {
	waves    []record.Wave
	messages []string
}

var byteOffset = regexp.MustCompile(`byte \d+`)

func waveText(instructions, timeline string) string {
	// The shortcuts leave the end of a file alone.
	return fmt.Sprintf(`{"wave":{"cu":132,"instructions":%s,"timeline":%s,"waitcnt":[[1,[[0,0]]]],"name":"%0200d"}}`, instructions, timeline, 0)
}

func readWave(t *testing.T, text string) (r reading) {
	files := maps.Clone(sample)
	files["w.json"] = text
	trace, err := att.Open(t.Context(), []string{exporttest.Save(t, files)}, att.Options{Jobs: 1})
	require.NoError(t, err)
	defer trace.Close()
	var stream exporttest.Stream
	require.NoError(t, trace.Walk(t.Context(), func(_ *att.Stream, b *record.Batch) error {
		stream.Add(t, b)
		return nil
	}))
	for _, d := range trace.Diagnostics() {
		r.messages = append(r.messages, byteOffset.ReplaceAllString(d.Message, "byte"))
	}
	r.waves = stream.Waves
	return r
}

// spaced has the same meaning as its text, but no shortcut takes any of its rows.
var spaced = strings.NewReplacer("[", "[ ").Replace

// randomRows has numbers of every length, endings that recur, and a few misfits.
func randomRows(random *rand.Rand, count int, time int64) (instructions, timeline string) {
	anyLength := func(digits int) int64 { return random.Int64N(1 + int64(1)<<random.IntN(digits*10/3)) }
	var insts, states []string
	for range count {
		kind, stall := [][2]int{{3, 1}, {3, 1}, {11, 2}, {6, 0}}[random.IntN(4)], anyLength(1)
		switch random.IntN(200) {
		case 0:
			kind = [2]int{random.IntN(20), random.IntN(12)}
		case 1, 2, 3:
			stall = anyLength(12)
		}
		time += anyLength(4)
		insts = append(insts, fmt.Sprintf("[%d,%d,%d,%d,%d]", time, kind[0], stall, stall+4, kind[1]))
		states = append(states, fmt.Sprintf("[%d,%d]", random.IntN(5), anyLength(1+random.IntN(100)/99*9)))
	}
	return "[" + strings.Join(insts, ",") + "]", "[" + strings.Join(states, ",") + "]"
}

func TestPlainRowsMeanTheSameAsSpacedOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		rows  int
		first int64
	}{{300, 100}, {3000, 99e5}, {3000, 9999e6}, {300, 1e14}, {30_000, 100}} {
		instructions, timeline := randomRows(random, c.rows, c.first)
		want := readWave(t, waveText(spaced(instructions), spaced(timeline)))
		require.Len(t, want.waves[0].Instructions, c.rows)
		require.Equal(t, want, readWave(t, waveText(instructions, timeline)))

		var compressed bytes.Buffer
		w := gzip.NewWriter(&compressed)
		_, _ = w.Write([]byte(waveText(instructions, timeline)))
		require.NoError(t, w.Close())
		require.Equal(t, want, readWave(t, compressed.String()))
	}
}

func FuzzPlainRows(f *testing.F) {
	instructions, timeline := randomRows(rand.New(rand.NewPCG(2, 2)), 20, 9000)
	f.Add(instructions, timeline)
	for _, odd := range []string{"[1400,3,0,4]", "[1400,3,0,4,1,7]", "[1400,3,-1,4,1]", "[1400,3,0,4.5,1]", "[14x0,3,0,4,1]", "[1400,3,,4,1]", "[9,9]", "[2,]", "null"} {
		f.Add("[[1100,3,0,4,1],[1200,3,0,4,1],[1300,3,0,4,1],"+odd+",[1500,3,0,4,1]]", "[[2,4],[3,4],"+odd+",[2,4]]")
	}
	f.Fuzz(func(t *testing.T, instructions, timeline string) {
		if strings.Contains(instructions+timeline, `"`) { // a space would change a string
			return
		}
		want, got := readWave(t, waveText(spaced(instructions), spaced(timeline))), readWave(t, waveText(instructions, timeline))
		require.Equal(t, want.waves, got.waves)
		if require.Len(t, got.messages, len(want.messages)); !strings.Contains(strings.Join(want.messages, ""), `"`) { // some quote the file
			require.Equal(t, want.messages, got.messages)
		}
	})
}

func TestAnArrayThatClosesEarlyIsDamage(t *testing.T) {
	const row = "[110,3,0,4,1]"
	for _, text := range []string{
		waveText("["+row+"],["+row+"]", "[[2,4]]"),
		waveText("["+row+"]", "[[2,4]],[[3,4]]"),
		waveText("["+row+"]]", "[[2,4]]"),
	} {
		r := readWave(t, text)
		assert.Contains(t, strings.Join(r.messages, "\n"), "w.json cannot be read", text)
		assert.False(t, r.waves[0].Complete, text)
		assert.Len(t, r.waves[0].Instructions, 1, text)
	}
}
