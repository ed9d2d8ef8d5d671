package detail

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

func open(t *testing.T, path string) *att.Trace {
	trace, err := att.Open(t.Context(), []string{path}, att.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { trace.Close() })
	return trace
}

// synthetic runs two slots of one SIMD side by side. Each runs waves with the
// given numbers of instructions, whose random stalls hardly compress.
func synthetic(t *testing.T, lengths ...int) *att.Trace {
	random := rand.New(rand.NewPCG(3, 4))
	stream := encode.New(9)
	stream.Launch(0, encode.Launch{Address: 0x1000, Workgroup: [3]uint32{64, 1, 1}})
	for slot := range uint8(2) {
		time := int64(100)
		for _, length := range lengths {
			wave := stream.Start(time, record.Place{Slot: slot})
			for range length {
				wave.Ready(time + 8)
				time += 12 + 4*random.Int64N(60)
				wave.Issue(time, record.CategoryVALU)
			}
			wave.End(time + 8)
			time += 40
		}
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "1_1_shader_engine_0_1.att"), stream.Bytes(), 0o666))
	return open(t, dir)
}

type execution struct {
	time, stall, duration int64
	pc                    uint64
}

// unpack reads a stream as the page does, and returns the instructions by wave.
func unpack(t *testing.T, timeline *Timeline, s *Stream) map[int][]execution {
	inflater, err := zlib.NewReader(bytes.NewReader(s.Packed))
	require.NoError(t, err)
	data, err := io.ReadAll(inflater)
	require.NoError(t, err)
	next := func(from *[]byte) int64 {
		value, size := binary.Varint(*from)
		*from = (*from)[size:]
		return value
	}
	fields := func(n int64) (values []int64) {
		for range n {
			values = append(values, next(&data))
		}
		return values
	}
	for range next(&data) {
		fields(4 * fields(3)[2])
	}
	var table [][]int64
	for range next(&data) {
		table = append(table, fields(10))
		fields(2 * next(&data)) // the legs
	}
	var columns [columnCount][]byte
	for i, size := range fields(columnCount) {
		columns[i], data = data[:size], data[size:]
	}
	require.Zero(t, len(data))
	waves := map[int][]execution{}
	var id, begin int64
	for _, entry := range table {
		id, begin = id+entry[0], begin+entry[6]
		code, end := int64(0), begin
		var codes []int64
		for range entry[9] {
			code += next(&columns[0])
			e := execution{time: end + next(&columns[1]), stall: next(&columns[2]), pc: timeline.Code[code].PC}
			e.duration = e.stall + next(&columns[3])
			waves[int(id)], end = append(waves[int(id)], e), e.time+e.duration
			codes = append(codes, code)
		}
		var wait int64
		for range next(&columns[4]) {
			wait += next(&columns[4])
			load, back, _ := codes[wait]+next(&columns[4]), next(&columns[4]), next(&columns[4])
			if whole := entry[8] == entry[9]; whole {
				require.Equal(t, codes[wait-back], load, "a cause is that far before its wait")
			}
		}
	}
	require.Zero(t, len(columns[4]))
	return waves
}

func collectAfterRollCall(t *testing.T, trace *att.Trace, named map[Wave]Reason, budget int64, entries int) []*Timeline {
	defer func(was int) { allRollEntries = was }(allRollEntries)
	allRollEntries = entries
	call := NewRollCall(trace.Dispatches())
	_, err := analysis.RunFollowed(t.Context(), trace, analysis.Options{}, call.Begin)
	require.NoError(t, err)
	timelines, err := Collect(t.Context(), trace, call, trace.Dispatches(), named, budget)
	require.NoError(t, err)
	return timelines
}

// collect checks that the timelines hold exactly the instructions in their windows, and are
// the same whichever pass took the census.
func collect(t *testing.T, trace *att.Trace, named map[Wave]Reason, budget int64) (timelines []*Timeline, kept Kept) {
	timelines, err := Collect(t.Context(), trace, new(RollCall), trace.Dispatches(), named, budget)
	require.NoError(t, err)
	for _, entries := range []int{allRollEntries, 8} {
		require.Equal(t, timelines, collectAfterRollCall(t, trace, named, budget, entries), "with room for %d", entries)
	}
	want := map[int][]execution{}
	require.NoError(t, trace.Walk(t.Context(), func(source *att.Stream, b *record.Batch) error {
		timeline := timelines[source.Dispatch.Index]
		for _, s := range timeline.Streams {
			if s.SE != source.SE {
				continue
			}
			for _, w := range b.Waves {
				for _, in := range w.Instructions {
					if s.Windows.overlap(window{in.Time, in.End()}) {
						want[s.FirstWave+w.ID] = append(want[s.FirstWave+w.ID], execution{in.Time, in.Stall, in.Duration, b.Code[in.Code].Address.PC})
					}
				}
			}
			if b.Last {
				require.True(t, assert.ObjectsAreEqual(want, unpack(t, timeline, s)), source.Path)
				require.EqualValues(t, len(want), s.Kept.Whole+s.Kept.Partial)
				kept.Add(s.Kept)
				clear(want)
			}
		}
		return nil
	}))
	return timelines, kept
}

func manyWaves(slowest int) []int {
	lengths := make([]int, 300)
	for i := range lengths {
		lengths[i] = 60 + i%5*20
	}
	lengths[slowest] = 400
	return lengths
}

func TestEverythingIsKeptIfItFits(t *testing.T) {
	_, kept := collect(t, synthetic(t, 10, 0, 30), nil, 1<<20)
	assert.Equal(t, Kept{Whole: 4, Instructions: 80}, kept)
}

func TestSlowestAndTypicalComeFirst(t *testing.T) {
	const budget = 8000
	timelines, kept := collect(t, synthetic(t, manyWaves(217)...), nil, budget)
	s := timelines[0].Streams[0]
	waves := unpack(t, timelines[0], s)
	assert.Equal(t, Slowest, s.Anchors[0].Reason)
	assert.Len(t, waves[s.Anchors[0].Wave], 400)
	assert.Equal(t, Typical, s.Anchors[1].Reason)
	assert.Len(t, waves[s.Anchors[1].Wave], 100)

	assert.Positive(t, kept.Partial, "the neighbours are kept for as long as they overlap")
	outlineAlone, _ := collect(t, synthetic(t, manyWaves(217)...), nil, 0)
	used := len(s.Packed) - len(outlineAlone[0].Streams[0].Packed)
	assert.LessOrEqual(t, used, budget)
	assert.Greater(t, used, budget*3/4)
}

func TestNamedWavesAreKept(t *testing.T) {
	trace := synthetic(t, manyWaves(217)...)
	timelines, _ := collect(t, trace, map[Wave]Reason{{Dispatch: trace.Dispatches()[0], Slot: 1, Begin: 100}: Median}, 8000)
	anchor := timelines[0].Streams[0].Anchors[1]
	assert.Equal(t, Anchor{Wave: 1, Slot: 1, Begin: 100, End: anchor.End, Reason: Median}, anchor)
}

func TestLongWavesAreClipped(t *testing.T) {
	timelines, kept := collect(t, synthetic(t, 20_000), nil, 5000)
	assert.Zero(t, kept.Whole)
	assert.EqualValues(t, 2, kept.Partial)
	assert.Greater(t, kept.Instructions, int64(2000))
	assert.True(t, timelines[0].Streams[0].Anchors[0].Clipped)
}

func TestNoBudgetLeavesTheOutline(t *testing.T) {
	timelines, kept := collect(t, synthetic(t, 50, 50), nil, 1)
	assert.Zero(t, kept)
	assert.Greater(t, timelines[0].Streams[0].End, timelines[0].Streams[0].Begin)
}

func TestRealCaptures(t *testing.T) {
	for name, instructions := range map[string]int64{"gfx950-triton-gemm-a": 396_912, "gfx1201-gemm": 6176, "gfx1100-barriers": 1200} {
		t.Run(name, func(t *testing.T) {
			trace := open(t, corpus.Case(t, name))
			_, kept := collect(t, trace, nil, 1<<20)
			assert.Equal(t, instructions, kept.Instructions)
			assert.Zero(t, kept.Partial)
			_, kept = collect(t, trace, nil, instructions/2)
			assert.Less(t, kept.Instructions, instructions)
			assert.Positive(t, kept.Instructions)
		})
	}
}
