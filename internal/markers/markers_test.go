package markers

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/attkit/attkit/record"
)

// follow sends values 10 cycles apart from one wave, which ends at 1000.
func follow(section string, values ...uint32) (regions []string, unmatched int64) {
	b := &record.Batch{Kernels: make([]record.Address, 1), Last: true, Occupancy: []record.Occupancy{{Start: true}, {Time: 1000}}}
	for i, value := range values {
		b.ShaderData = append(b.ShaderData, record.ShaderData{Time: 10 * int64(i), Value: value})
	}
	t := Tracker{Lookup: func(record.Address) *Map { return Parse([]byte(section)) }, Visit: func(r *Region) {
		regions = append(regions, fmt.Sprintf("%s %s %d-%d self %d depth %d cut %t", r.Kind, r.Name, r.Begin, r.End, r.Self, len(r.Outer), r.Cut))
	}}
	t.Add(b)
	return regions, t.Unmatched
}

func TestNesting(t *testing.T) {
	regions, unmatched := follow("U:1:a@b\r\n\nF:2:f@x.hip:1\x00K:k\nZ:3:later", 1, 1<<2|opens, 2<<2|opens, 3<<2|opens|closes, 1)
	assert.Equal(t, []string{
		"function f 20-30 self 10 depth 1 cut false",
		"unnamed #3 30-40 self 10 depth 1 cut false",
		"user a@b 10-1000 self 970 depth 0 cut true",
	}, regions)
	assert.EqualValues(t, 1, unmatched)
}

func TestPayloadsAreNoMarkers(t *testing.T) {
	regions, unmatched := follow("P:1:value\nR:1:extra_payload_count=2", 1<<2, 1, 6, 2<<2)
	assert.Equal(t, []string{"point value 0-0 self 0 depth 0 cut false", "point #2 30-30 self 0 depth 0 cut false"}, regions)
	assert.Zero(t, unmatched)
}

func TestClockBits(t *testing.T) {
	regions, _ := follow("U:1:a\nM:shader_clock_bits=12;shader_clock_shift=4", 0xabc<<20|1<<2|opens, 0xabd<<20|closes)
	assert.Equal(t, []string{"user a 0-10 self 10 depth 0 cut false"}, regions)
}

func TestDepthIsBounded(t *testing.T) {
	values := make([]uint32, 2*(MaxDepth+10))
	for i := range values {
		values[i] = map[bool]uint32{true: 1<<2 | opens, false: closes}[i < len(values)/2]
	}
	regions, _ := follow("", values[:100]...)
	assert.Len(t, regions, MaxDepth)
}

func FuzzMarkers(f *testing.F) {
	f.Add("U:1:a\nR:1:extra_payload_count=1\nM:shader_clock_bits=29;shader_clock_shift=0", []byte{6, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0})
	f.Fuzz(func(t *testing.T, section string, data []byte) {
		var values []uint32
		for ; len(data) >= 4; data = data[4:] {
			values = append(values, binary.LittleEndian.Uint32(data))
		}
		regions, _ := follow(section, values...)
		assert.LessOrEqual(t, len(regions), len(values))
	})
}

func TestWhoseValuesTheyAre(t *testing.T) {
	const a, b, point = 1<<2 | opens, 2<<2 | opens, 3 << 2
	start, end, loss := record.Occupancy{Start: true}, record.Occupancy{}, record.EventPacketsLost
	save, restore := record.Occupancy{ContextSwitch: true}, record.Occupancy{Start: true, ContextSwitch: true}
	for name, c := range map[string]struct {
		// script has what happens in one slot, 10 cycles apart.
		script []any
		want   []string
	}{
		"a late value":          {[]any{start, a, end, closes}, []string{"a 10-30"}},
		"never closed":          {[]any{start, a, end, start, closes, end}, []string{"a 10-20 cut"}},
		"one of two closed":     {[]any{start, a, b, end, closes}, []string{"b 20-40", "a 10-40 cut"}},
		"saved around another":  {[]any{start, a, save, start, b, closes, end, restore, closes, end}, []string{"b 40-50", "a 10-80"}},
		"saved amid a payload":  {[]any{start, a, point, save, restore, closes, closes, end}, []string{"p 20-20", "a 10-60"}},
		"never restored":        {[]any{start, a, save, start, b}, []string{"b 40-50 cut", "a 10-50 cut"}},
		"restored from nowhere": {[]any{restore, a, closes, end}, nil},
		"a loss":                {[]any{start, a, loss, b, closes, end, start, b, closes, end}, []string{"a 10-20 cut", "b 70-80"}},
	} {
		for _, batchSize := range []int{1, len(c.script) + 1} {
			var got []string
			tracker := Tracker{
				Lookup: func(record.Address) *Map { return Parse([]byte("U:1:a\nU:2:b\nP:3:p\nR:3:extra_payload_count=1")) },
				Visit: func(r *Region) {
					got = append(got, fmt.Sprintf("%s %d-%d", r.Name, r.Begin, r.End)+map[bool]string{true: " cut"}[r.Cut])
				},
				SkipUnplaced: true,
			}
			batch := &record.Batch{Kernels: make([]record.Address, 1)}
			for i, step := range c.script {
				switch time := 10 * int64(i); step := step.(type) {
				case record.Occupancy:
					step.Time = time
					batch.Occupancy = append(batch.Occupancy, step)
				case record.EventKind:
					batch.Events = append(batch.Events, record.Event{Time: time, Kind: step})
				case int:
					batch.ShaderData = append(batch.ShaderData, record.ShaderData{Time: time, Value: uint32(step)})
				}
				if (i+1)%batchSize == 0 {
					tracker.Add(batch)
					batch.Reset()
				}
			}
			batch.Last, batch.Time = true, 10*int64(len(c.script))
			tracker.Add(batch)
			assert.Equal(t, c.want, got, name)
		}
	}
}
