package decode_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

var update = flag.Bool("update", false, "rewrite the goldens in testdata/timing")

const goldenLabel = `# Synthetic: what this decoder gives for streams from our own encoder. No GPU made them.
# Rewrite with: go test ./decode -run Golden -update
#
`

// A sweep decodes one small stream for each row of a timing table, and notes
// which rows the streams held. The tables are indexed by fields of the INST token.
type sweep struct {
	*testing.T
	generation int
	fields     [2]string
	reached    map[[2]uint64]bool
	rows       [][]string
}

func newSweep(t *testing.T, generation int, fields ...string) *sweep {
	return &sweep{T: t, generation: generation, fields: [2]string(fields), reached: map[[2]uint64]bool{}}
}

// values returns how many values the nth field can hold.
func (s *sweep) values(n int) uint64 {
	return token.FormatOf(s.generation).Spec(token.Inst).Field(s.fields[n]).Max() + 1
}

// The token under test is the INST at probeTime, between two scalar instructions.
const (
	probeTime = 140
	afterTime = 400
)

// probe returns the records of the token that add writes. The wave is refused
// from cycle 120.
func (s *sweep) probe(header encode.Fields, place record.Place, add func(encode.Wave)) string {
	stream := launched(s.generation)
	stream.Header = header
	w := stream.Start(100, place)
	w.Issue(108, salu)
	w.Ready(120)
	add(w)
	w.Issue(afterTime, salu)
	w.End(afterTime + 100)

	r := decodeBytes(s, stream.Bytes(), decode.Options{})
	require.Len(s, r.Waves, 1, "the probe is not on the traced unit")
	s.noteReached(stream.Bytes())
	var found []string
	for i, inst := range r.Waves[0].Instructions {
		if issued := inst.Time + inst.Stall; i > 0 && issued < afterTime {
			found = append(found, r.timings(0)[i])
		}
	}
	for _, other := range r.OtherSIMD {
		found = append(found, fmt.Sprint("other-SIMD ", other.Category, " ", other.Duration))
	}
	return cell(found)
}

func (s *sweep) noteReached(stream []byte) {
	for t, err := range decode.Tokens(bytes.NewReader(stream)) {
		require.NoError(s, err)
		if t.Kind != "INST" || t.Time != probeTime {
			continue
		}
		var row [2]uint64
		for _, field := range t.Fields {
			if n := slices.Index(s.fields[:], field.Name); n >= 0 {
				row[n] = field.Value
			}
		}
		s.reached[row] = true
	}
}

func (s *sweep) requireEveryRow() {
	for first := range s.values(0) {
		for second := range s.values(1) {
			require.True(s, s.reached[[2]uint64{first, second}], "no stream has %s %d with %s %d", s.fields[0], first, s.fields[1], second)
		}
	}
}

func cell(items []string) string {
	if len(items) == 0 {
		return "-"
	}
	return strings.Join(items, ", ")
}

// compareGolden compares rows with a file of testdata/timing, line by line.
func compareGolden(t *testing.T, name, legend string, rows [][]string) {
	text := bytes.NewBufferString(goldenLabel + legend + "\n")
	table := tabwriter.NewWriter(text, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	require.NoError(t, table.Flush())

	path := filepath.Join("..", "testdata", "timing", name+".txt")
	if *update {
		require.NoError(t, os.WriteFile(path, text.Bytes(), 0o666))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	wantLines, gotLines := slices.Collect(strings.Lines(string(want))), slices.Collect(strings.Lines(text.String()))
	require.Len(t, gotLines, len(wantLines), path)
	for i, line := range wantLines {
		assert.Equal(t, strings.Fields(line), strings.Fields(gotLines[i]), "%s:%d", path, i+1)
	}
}

const gfx9Legend = `# A wave is refused from cycle 120 and issues at 128. The INST token comes at 140, later
# than any allowance. Each SIMD is in another phase of the issue rotation.
# A cell is "category time stall duration". "Replays" is the earlier kind that this one stretches.
`

func TestGoldenGfx9Kinds(t *testing.T) {
	s := newSweep(t, 9, "kind", "simd")
	s.rows = [][]string{{"kind", "SIMD 0", "SIMD 1", "SIMD 2", "SIMD 3", "replays", "flow"}}
	for kind := range s.values(0) {
		row := []string{fmt.Sprint(kind)}
		for simd := range s.values(1) {
			row = append(row, s.probe(nil, record.Place{SIMD: uint8(simd)}, func(w encode.Wave) {
				w.Status(128, token.Gfx9Issued)
				w.Token(probeTime, token.Inst, encode.Fields{"kind": kind})
			}))
		}
		s.rows = append(s.rows, append(row, s.replayedBy(kind), s.flowOf(kind)))
	}
	s.requireEveryRow()
	compareGolden(t, "gfx9", gfx9Legend+flowLegend, s.rows)
}

// replayedBy returns the earlier kinds whose instruction a gfx9 kind makes longer.
func (s *sweep) replayedBy(kind uint64) string {
	var stretched []string
	for earlier := range s.values(0) {
		stream := launched(9)
		w := stream.Start(100, slot0)
		w.Op(120, earlier)
		w.Issue(128, salu)
		w.Op(200, kind)
		w.End(300)
		first := decodeBytes(s, stream.Bytes(), decode.Options{}).Waves[0].Instructions[0]
		if first.Time == 120 && first.Stall > 0 {
			stretched = append(stretched, fmt.Sprint(earlier))
		}
	}
	return cell(stretched)
}

const flowLegend = `# "Flow" says if the wave goes to the address of a NEW_PC token, stops being traced, or comes back from a trap.
`

// flowOf returns what a kind or op does to the instructions after it.
func (s *sweep) flowOf(op uint64) string {
	const target = 4
	trap := map[bool]uint64{true: 29, false: 6}[s.generation == 9]
	code := program(s, s.generation, aSALU, "ds_nop", "s_endpgm", "s_endpgm", "ds_nop", "s_endpgm")
	// run returns the line of the LDS instruction that follows some ops, and whether it is reported.
	run := func(ops ...uint64) (line int, reported bool) {
		stream := launched(s.generation)
		w := stream.Start(100, slot0)
		for i, op := range ops {
			w.Op(120+20*int64(i), op)
		}
		w.Issue(afterTime, lds)
		w.NewPC(afterTime+20, base+entry+4*target) // late, so only a jump claims it
		w.End(afterTime + 100)
		r := decodeBytes(s, stream.Bytes(), code)
		at := slices.IndexFunc(r.Waves[0].Instructions, func(i record.Instruction) bool { return i.Time == afterTime })
		if at < 0 {
			return 0, false
		}
		return r.lines(0)[at], true
	}
	var effects []string
	if line, reported := run(op); !reported {
		effects = append(effects, "traps")
	} else if line == target {
		effects = append(effects, "jumps")
	}
	if _, reported := run(trap, op); reported {
		effects = append(effects, "returns")
	}
	return cell(effects)
}

const rdnaLegend = `# A wave is refused from cycle 120, and the INST token comes at 140.
# A cell is "category time stall duration", or "other-SIMD category duration".
# "Slow FP64" is wave32 under a header with double_rate 3 and derate 1, where that differs.
`

func TestGoldenRDNAOps(t *testing.T) {
	eachGeneration(t, rdna, func(t *testing.T, generation int) {
		s := newSweep(t, generation, "op", "wide")
		s.rows = [][]string{{"op", "wave32", "wave64", "slow FP64", "flow"}}
		cells := func(kind token.Kind, fields encode.Fields) []string {
			probe := func(header encode.Fields, wide uint64) string {
				fields["wide"] = wide
				return s.probe(header, slot0, func(w encode.Wave) { w.Token(probeTime, kind, fields) })
			}
			narrow, slow := probe(nil, 0), probe(encode.Fields{"double_rate": 3, "derate": 1}, 0)
			if slow == narrow {
				slow = "-"
			}
			return []string{narrow, probe(nil, 1), slow}
		}
		for op := range s.values(0) {
			row := slices.Concat([]string{fmt.Sprint(op)}, cells(token.Inst, encode.Fields{"op": op}), []string{s.flowOf(op)})
			s.rows = append(s.rows, row)
		}
		s.rows = append(s.rows, slices.Concat([]string{"VALU"}, cells(token.VALU, encode.Fields{}), []string{"-"}))
		s.requireEveryRow()
		compareGolden(t, fmt.Sprint("gfx", generation), rdnaLegend+flowLegend, s.rows)
	})
}

const granuleLegend = `# A launch whose registers ask for 3 granules each of VGPRs and LDS, and on gfx9 for 2 of SGPRs.
`

func TestGoldenGranules(t *testing.T) {
	rows := [][]string{{"target", "wave size", "VGPRs", "SGPRs", "LDS bytes"}}
	for _, c := range []struct {
		target     isa.Target
		generation int
	}{
		{isa.GFX908, 9}, {isa.GFX90A, 9}, {isa.GFX942, 9}, {isa.GFX950, 9},
		{isa.GFX1030, 10}, {isa.GFX1100, 11}, {isa.GFX1150, 11}, {isa.GFX1200, 12},
	} {
		stream := encode.New(c.generation)
		launch := encode.Launch{Address: base, Rsrc1: 2 | 1<<7, Rsrc2: 3 << 15}
		stream.Launch(0, launch)
		if c.generation > 9 {
			launch.Wave32 = true
			stream.Launch(100, launch)
		}
		for _, d := range decodeBytes(t, stream.Bytes(), decode.Options{Target: c.target}).Dispatches {
			rows = append(rows, strings.Fields(fmt.Sprintln(c.target, d.WaveSize, d.VGPRs, d.SGPRs, d.LDSBytes)))
		}
	}
	compareGolden(t, "granules", granuleLegend, rows)
}
