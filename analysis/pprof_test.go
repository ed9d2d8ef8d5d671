package analysis_test

import (
	"bytes"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export/pprof"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/record"
)

// pprofCosts returns hits, latency, stall, idle and cycles by address.
func pprofCosts(t *testing.T, dir string) map[uint64][5]int64 {
	var out bytes.Buffer
	_, err := pprof.Write(t.Context(), open(t, dir, att.Options{}), &out, pprof.Options{})
	require.NoError(t, err)
	p, err := profile.Parse(&out)
	require.NoError(t, err)
	costs := map[uint64][5]int64{}
	for _, sample := range p.Sample {
		addCosts(costs, sample.Location[0].Address, sample.Value...)
	}
	return costs
}

func addCosts(costs map[uint64][5]int64, pc uint64, values ...int64) {
	sums := costs[pc]
	for i, value := range values {
		sums[i] += value
	}
	costs[pc] = sums
}

func TestPprofGivesAGfx11BarrierItsTime(t *testing.T) {
	barrier, end := words{0xbfbd0000}, words{0xbfb00000}
	c := newCapture(11, 32, barrier, vMov, end)
	c.start(200, record.Place{}).run(record.CategoryMessage).idle(1000).run(valu).end()
	costs := pprofCosts(t, c.save(t, t.TempDir(), "t", 1))
	assert.EqualValues(t, 1001, costs[entry][4], "the barrier's cycles")
	assert.Equal(t, [5]int64{1, 1, 0, 1000, 1}, costs[entry+4], "AMD's idle time stays where it shows")
}

func TestPprofEqualsHotspots(t *testing.T) {
	for _, name := range []string{"gfx1100-barriers", "gfx1100-gemm", "gfx1201-barriers", "gfx950-gemm"} {
		dir, want := corpus.Case(t, name), map[uint64][5]int64{}
		for _, i := range analyse(t, dir).Hotspots.Instructions {
			if i.Hits > 0 {
				addCosts(want, i.PC, i.Hits, i.Latency, i.Stall, i.Idle, i.Cycles)
			}
		}
		assert.Equal(t, want, pprofCosts(t, dir), name)
	}
}
