package budget

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
)

func TestShortStepsAreMarkedAsAnyStep(t *testing.T) {
	sites := []wavetime.Site{{}, {PipeCycles: 4}, {PipeCycles: 16}, {PipeCycles: 32}, {PipeCycles: 64}}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		fast, plain := timeline{pool: new(reuse.Pool[page])}, timeline{pool: new(reuse.Pool[page])}
		for range 1 + seed%4 { // waves, which queue for the matrix pipe
			steps, now := make([]wavetime.Step, 300), random.Int64N(pageCycles)
			for i := range steps {
				st := &steps[i]
				st.Begin = now + random.Int64N(1+int64(seed))
				st.End = st.Begin + random.Int64N(1<<random.IntN(8))
				st.Issued, now = st.Begin-4+random.Int64N(st.End-st.Begin+5), st.End
				st.Site, st.Pipe = wavetime.SiteID(random.IntN(len(sites))), wavetime.Pipe(random.IntN(int(wavetime.NoPipe)+1))
				st.Class = wavetime.Class(random.IntN(int(wavetime.NumClasses)))
				plain.markStep(st, sites)
			}
			fast.markSteps(steps, sites)
		}
		var got, want Totals
		fast.settle(&got, math.MaxInt64, 0, 0)
		plain.settle(&want, math.MaxInt64, 0, 0)
		require.Positive(t, want.Rows[Matrix])
		require.Equal(t, want, got, seed)
	}
}
