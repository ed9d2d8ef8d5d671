package analysis_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/record"
)

func TestWavesWithoutInstructionsAreInNoShareOrMean(t *testing.T) {
	alone, crowded := waiters(400), waiters(400)
	for slot := range uint8(5) {
		crowded.Start(1000, record.Place{SIMD: 1, Slot: slot}).End(9000)
	}
	want, got := alone.analyse(t), crowded.analyse(t)
	k, summary := got.Hotspots.Kernels[0], got.Summary.Dispatches[0].Kernels[0]
	assert.Equal(t, []int64{5, 5, 1}, []int64{k.EmptyWaves, summary.EmptyWaves, k.ActiveWaves()})
	assert.Equal(t, want.Hotspots.Kernels[0].WaveCycles, k.WaveTime)
	assert.Equal(t, want.Hotspots.Classes, got.Hotspots.WaveTime(0))
	assert.Equal(t, want.Waves.Waves[0].Detailed, got.Waves.Waves[0].Detailed)
	assert.Equal(t, want.Summary.Dispatches[0].Kernels[0].States, summary.States)
	assert.InDelta(t, k.WaveTime, summary.MeanWaveCycles(), 1e-9)

	diff := compare(t, alone.saved(t), crowded.saved(t)).Kernels[0]
	assert.Zero(t, diff.MeanWave.Delta)
	assert.Zero(t, diff.InstructionsPerWave.Delta)
}

func TestTheLongestKernelComesFirst(t *testing.T) {
	long, wide := &analysis.KernelSummary{Cycles: 900, WaveCycles: 900}, &analysis.KernelSummary{Cycles: 300, WaveCycles: 9000}
	assert.Negative(t, long.Compare(wide))
}

func TestASlowWaveIsMeasuredAgainstManyWaves(t *testing.T) {
	c := newCapture(9, 64, globalLoad, waitVM(0), dsRead, waitLGKM(0), sEnd)
	for i := range int64(16) {
		memory, shared := int64(400), 400+4*i
		switch i {
		case 7: // the median wave, which spends its time unlike any other
			memory, shared = 40, shared+360
		case 15:
			shared += 200
		}
		c.start(1000, record.Place{SIMD: uint8(i % 4), Slot: uint8(i / 4)}).run(flat).wait(memory).run(lds).wait(shared).end()
	}
	slowest := c.analyse(t).Waves.Waves[0].Slowest[0]
	assert.Equal(t, analysis.ClassLDS, slowest.Classes[0].Class)
	assert.EqualValues(t, entry+20, slowest.Sites[0].PC)
}

func TestOneLineWithMostInstructionsIsNoUsefulMapping(t *testing.T) {
	h := &analysis.Hotspots{Kernels: make([]analysis.Kernel, 1)}
	lines := func(rows int) []analysis.Group {
		return []analysis.Group{{Line: 1, Instructions: rows, Cost: analysis.Cost{Cycles: 60}}, {Line: 2, Instructions: 10, Cost: analysis.Cost{Cycles: 40}}}
	}
	assert.True(t, h.Coverage(lines(10))[0].Useful)
	assert.False(t, h.Coverage(lines(90))[0].Useful)

	h = analyse(t, corpus.Kernel(t, "attention")).Hotspots
	coverage := h.Coverage(h.Group(analysis.ByLine))[0]
	assert.InDelta(t, 0.91, coverage.MostInstructions, 0.01)
	assert.False(t, coverage.Useful)
}

func TestACounterSampleCountsSinceTheOneBefore(t *testing.T) {
	c := waiters(100)
	for i := range int64(4) {
		c.Counters(1000+i*200, 0, 0, [4]uint64{uint64(i)})
	}
	series := c.analyse(t).Counters.Counters[0].Series[0]
	assert.Equal(t, analysis.CounterSeries{Total: 6, Origin: 800, Step: 200, Values: []int64{0, 1, 2, 3}}, series)
}

func TestCounterSeriesAgreeWithTheTracedMatrixInstructions(t *testing.T) {
	trace := open(t, corpus.Case(t, "gfx950-counters-32se"), att.Options{})
	r, err := analysis.Run(t.Context(), trace, analysis.Options{Parts: analysis.PartCounters, Points: 1 << 12})
	require.NoError(t, err)
	// The middle of the matrix work of each engine, by its instructions.
	sums, counts := map[int]float64{}, map[int]float64{}
	require.NoError(t, trace.Walk(t.Context(), func(s *att.Stream, b *record.Batch) error {
		for _, w := range b.Waves {
			for _, inst := range w.Instructions {
				if cycles, matrix := b.Code[inst.Code].Inst.MatrixCycles(); matrix {
					sums[s.SE] += float64(inst.Time+inst.Stall) + float64(cycles)/2
					counts[s.SE]++
				}
			}
		}
		return nil
	}))
	require.NotEmpty(t, counts)
	for _, series := range r.Counters.Counters[1].Series {
		if counts[series.SE] == 0 {
			continue
		}
		var middle float64
		for i, busy := range series.Values {
			middle += (float64(series.Origin) + (float64(i)+0.5)*float64(series.Step)) * float64(busy) / float64(series.Total)
		}
		assert.InDelta(t, sums[series.SE]/counts[series.SE], middle, float64(series.Step)/2, "engine %d", series.SE)
	}
}
