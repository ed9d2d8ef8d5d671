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
