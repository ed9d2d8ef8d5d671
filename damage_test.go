package att_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

var pages = flag.Int("pages", 6, "number of positions in each real stream at which a page is zeroed, and dropped")

const pageSize = 4096

// A specimen is one real stream, in a copy of its case where it can be replaced.
type specimen struct {
	name, path string
	sound      []byte
	options    att.Options
}

// specimens returns the corpus's sound streams of 16 KiB and more.
func specimens(t *testing.T) (list []specimen) {
	for _, path := range corpus.Glob(t, "*/*.att") {
		dir := filepath.Dir(path)
		sound, err := os.ReadFile(path)
		require.NoError(t, err)
		if len(sound) < 16<<10 || filepath.Base(dir) == "gfx9-damaged" {
			continue
		}
		s := specimen{name: filepath.Join(filepath.Base(dir), filepath.Base(path)), sound: sound}
		s.path = filepath.Join(t.TempDir(), filepath.Base(path))
		beside, err := filepath.Glob(filepath.Join(dir, "*.*"))
		require.NoError(t, err)
		for _, other := range beside {
			if other != path {
				require.NoError(t, os.Symlink(other, filepath.Join(filepath.Dir(s.path), filepath.Base(other))))
			}
		}
		require.NoError(t, os.WriteFile(s.path, sound, 0o666))
		for _, stream := range open(t, att.Options{}, filepath.Dir(s.path)).Streams() {
			if stream.Path == s.path {
				s.options = att.Options{Dispatches: []int{stream.Dispatch.ID}, Engines: []int{stream.SE}}
			}
		}
		require.NotEmpty(t, s.options.Engines, path)
		list = append(list, s)
	}
	return list
}

// A verdict is what the summary of a stream says.
type verdict struct {
	kinds []record.DiagnosticKind
	// named is set if an error names the stream.
	named                           bool
	cycles, instructions, addressed int64
}

func (s specimen) judge(t *testing.T, stream []byte) (v verdict) {
	require.NoError(t, os.WriteFile(s.path, stream, 0o666))
	trace, err := att.Open(t.Context(), []string{filepath.Dir(s.path)}, s.options)
	require.NoError(t, err)
	defer trace.Close()
	summary, err := analysis.Summarize(t.Context(), trace)
	require.NoError(t, err)
	for _, d := range summary.Diagnostics {
		if d.Severity > record.Note {
			v.kinds = append(v.kinds, d.Kind)
		}
		v.named = v.named || d.Severity == record.Error && d.Path == s.path
	}
	for _, k := range summary.Dispatches[0].Kernels {
		v.cycles = max(v.cycles, k.Cycles)
		v.instructions, v.addressed = v.instructions+k.Instructions, v.addressed+k.Instructions-k.Unresolved
	}
	return v
}

// A rate sums the trials of one kind of damage.
type rate struct {
	trials, reported, blamedCode int
	instructions, addressed      int64
}

func (r *rate) add(sound, v verdict) {
	r.trials++
	if v.named {
		r.reported++
	}
	if slices.ContainsFunc(v.kinds, func(k record.DiagnosticKind) bool {
		return k == record.WrongCode || k == record.CodeMismatch || k == record.Unstitched
	}) {
		r.blamedCode++
	}
	if sound.addressed > 0 {
		r.instructions, r.addressed = r.instructions+v.instructions, r.addressed+v.addressed
	}
}

func (r *rate) String() string {
	return fmt.Sprintf("%d of %d reported, %d blame the code, %.1f%% of instructions keep an address",
		r.reported, r.trials, r.blamedCode, 100*float64(r.addressed)/float64(max(1, r.instructions)))
}

// docs/damage.md has the rates of a longer run.
func TestDamagedPagesOfRealStreams(t *testing.T) {
	var zeroed, dropped rate
	for seed, s := range specimens(t) {
		sound, random, missed := s.judge(t, s.sound), rand.New(rand.NewPCG(uint64(seed), 1)), 0
		require.False(t, sound.named, s.name)
		for trial := range *pages {
			// The page follows the header. Every other one is aligned as a disk's.
			at := token.HeaderSize + random.IntN(len(s.sound)-pageSize-token.HeaderSize)
			if trial%2 == 0 {
				at = max(pageSize, at/pageSize*pageSize)
			}
			z := s.judge(t, slices.Concat(s.sound[:at], make([]byte, pageSize), s.sound[at+pageSize:]))
			d := s.judge(t, slices.Concat(s.sound[:at], s.sound[at+pageSize:]))
			zeroed.add(sound, z)
			dropped.add(sound, d)
			assert.True(t, z.named, "%s, zeroed at %d", s.name, at)
			for _, v := range []verdict{z, d} {
				if slices.Contains(v.kinds, record.Damaged) {
					assert.Less(t, v.cycles, 2*sound.cycles, "%s, at %d", s.name, at)
				}
			}
			if !d.named {
				missed++
			}
		}
		if missed > 0 {
			t.Logf("%s: %d dropped pages were not noticed", s.name, missed)
		}
	}
	t.Logf("zeroed: %v\ndropped: %v", &zeroed, &dropped)
	assert.GreaterOrEqual(t, 100*dropped.reported, 85*dropped.trials)
	assert.Zero(t, zeroed.blamedCode)
	assert.LessOrEqual(t, 100*dropped.blamedCode, 3*dropped.trials)
	assert.GreaterOrEqual(t, 100*zeroed.addressed, 95*zeroed.instructions)
	assert.GreaterOrEqual(t, 100*dropped.addressed, 95*dropped.instructions)
}

func TestJoinedRecordingsAreSound(t *testing.T) {
	for _, s := range specimens(t) {
		sound := s.judge(t, s.sound)
		joined := s.judge(t, slices.Concat(s.sound, bytes.Repeat(s.sound[token.HeaderSize:], 4)))
		assert.Equal(t, sound.kinds, joined.kinds, s.name)
		assert.Equal(t, 5*sound.addressed, joined.addressed, s.name)
	}
}

func TestDeadEngineIsAnErrorThatAdvisesAnother(t *testing.T) {
	files := capture()
	files["42_7_shader_engine_1_3.att"] = slices.Concat(marked(1, "svw")[:token.HeaderSize], make([]byte, pageSize))
	trace := open(t, att.Options{}, files.write(t))
	summary, err := analysis.Summarize(t.Context(), trace)
	require.NoError(t, err)
	require.Len(t, summary.Diagnostics, 1)
	d := summary.Diagnostics[0]
	assert.Equal(t, []any{record.Error, record.EmptyStream, 1}, []any{d.Severity, d.Kind, d.Stream.SE})
	assert.Contains(t, d.Message, "another engine")
}

func TestDamageDoesNotRefuseTheCodeObject(t *testing.T) {
	s := marked(1, "svvwsvvw")
	files := fileSet{"42_gfx942_code_object_id_1.out": object("_Z4gemmv", "svvwsvvw")}
	files["42_7_shader_engine_0_3.att"] = slices.Concat(s[:len(s)-64], make([]byte, pageSize), s[len(s)-32:])
	got := read(t, att.Options{}, files.write(t))
	assert.Equal(t, []record.DiagnosticKind{record.Damaged}, got.kinds)
	require.Len(t, got.waves, 1)
	assert.Contains(t, got.waves[0], "gemm()")
}
