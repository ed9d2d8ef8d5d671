package capture

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseRanges(t *testing.T) {
	for text, want := range map[string][]Range{
		"3":            {{3, 3}},
		"[1, [4-6]]":   {{1, 1}, {4, 6}},
		"1,100-":       {{1, 1}, {100, math.MaxUint64}},
		"all":          {{1, math.MaxUint64}},
		"":             nil,
		"0":            nil,
		"6-4":          nil,
		"-4":           nil,
		"1-2-3, first": nil,
	} {
		got, err := ParseRanges(text)
		assert.Equal(t, want, got, text)
		assert.Equal(t, want == nil, err != nil, text)
	}
}

func FuzzParseRanges(f *testing.F) {
	f.Add("[1,[4-6]],5-9,2,90-")
	f.Fuzz(func(t *testing.T, text string) {
		ranges, err := ParseRanges(text)
		require.Equal(t, err == nil, len(ranges) > 0)
		for _, r := range ranges {
			require.False(t, r.invalid())
		}
	})
}

func FuzzParseCounter(f *testing.F) {
	f.Add("SQ_WAVES:0x3")
	f.Add("511")
	f.Fuzz(func(t *testing.T, text string) {
		if counter, err := parseCounter(text); err == nil {
			assert.True(t, counter.Event < 512 && counter.SIMDMask >= 1 && counter.SIMDMask <= 15)
		}
	})
}

func TestParameters(t *testing.T) {
	const cu, mask, size = 1 << 32, 5 | 1<<32, 10 | 256<<52
	for name, c := range map[string]struct {
		gpu    string
		change func(*Options)
		want   []uint64
	}{
		"only what ROCm 7.0 knows": {"gfx942", func(*Options) {}, []uint64{cu, mask, 8 | 0xf<<32, size}},
		"Radeon ignores counters":  {"gfx1201", func(o *Options) { o.Activity = true }, []uint64{cu, mask, 8, size}},
		"occupancy, large buffer": {
			"gfx90a", func(o *Options) { o.OccupancyOnly, o.BufferBytes, o.EngineMask, o.SIMDSelect = true, 5<<30, 0xffff, 3 },
			[]uint64{cu, 5 | 0xff<<32, 8 | 3<<32, 10 | 1<<62, 11 | 1<<32, 9 | 1<<32},
		},
		"counters of the target CU": {
			"gfx942", func(o *Options) { o.Counters, o.CountersTargetOnly, o.TargetCU = []string{"4"}, true, 3 },
			[]uint64{3 << 32, mask, 8 | 0xf<<32, size, 242 | (0xf<<28|4)<<32, 241 | 7<<32, 240 | 8<<32},
		},
		"counter and period": {
			"gfx950", func(o *Options) { o.Counters, o.CounterPeriod = []string{"SQ_ACTIVE_INST_LDS:5"}, 32 },
			[]uint64{cu, mask, 8 | 0xf<<32, size, 242 | (5<<28|119)<<32, 241 | 31<<32},
		},
	} {
		options := DefaultOptions()
		c.change(&options)
		plan, err := options.planFor(c.gpu, 8)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, plan.parameters, name)
	}
}

func TestActivityEvents(t *testing.T) {
	for gpu, want := range map[string][]int{
		"gfx908": {13, 72, 71, 70, 76, 73, 75},
		"gfx90a": {13, 72, 99, 98, 97, 103, 100, 102},
		"gfx942": {13, 77, 104, 103, 102, 108, 105, 107},
		"gfx950": {13, 93, 120, 119, 118, 124, 121, 123},
	} {
		counters, err := (&Options{Activity: true}).countersFor(gpu)
		require.NoError(t, err)
		var events []int
		for _, counter := range counters {
			events = append(events, counter.Event)
		}
		assert.Equal(t, want, events, gpu)
	}
}

func TestRefusedPlans(t *testing.T) {
	for says, c := range map[string]struct {
		gpu    string
		change func(*Options)
	}{
		"cannot record":         {"gfx803", func(*Options) {}},
		"0 selects nothing":     {"gfx942", func(o *Options) { o.SIMDSelect = 0 }},
		"less than 128 KiB":     {"gfx942", func(o *Options) { o.EngineMask, o.BufferBytes = 0xff, 1<<20 }},
		"no known counter":      {"gfx906", func(o *Options) { o.Activity = true }},
		"SQ_INSTS_VALU_MFMA_F8": {"gfx90a", func(o *Options) { o.Counters = []string{"SQ_INSTS_VALU_MFMA_F8"} }},
	} {
		options := DefaultOptions()
		c.change(&options)
		_, err := options.planFor(c.gpu, 32)
		assert.ErrorContains(t, err, says)
	}
}

func TestFilePrefix(t *testing.T) {
	assert.Equal(t, "7", filePrefix("node", nil, 7))
	assert.Equal(t, "gpu-1-rank0-7", filePrefix("gpu_1.example.org", new(0), 7))
	assert.Equal(t, "rank3-7", filePrefix("/", new(3), 7))
}
