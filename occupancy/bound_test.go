package occupancy_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/occupancy"
)

func ExampleBoundOf() {
	bound, _ := occupancy.BoundOf(occupancy.LeastNeeds{Targets: []isa.Target{isa.GFX942, isa.GFX950}, VGPRs: 158})
	fmt.Println(bound.Waves, bound.Limiters, bound.UpperBound)
	// Output: 3 [vgprs] true
}

func TestNoLaunchExceedsItsBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, chip := range []string{"gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1102", "gfx1201"} {
		target, err := isa.ParseTarget(chip)
		require.NoError(t, err)
		for range 200 {
			needs := occupancy.Needs{
				Threads: 1 + random.IntN(1024), WaveSize: 64, VGPRs: 1 + random.IntN(256), SGPRs: random.IntN(104), LDSBytes: random.IntN(64 << 10),
			}
			if target.Generation() > 9 {
				needs.WaveSize, needs.HalfUnit = 32<<random.IntN(2), random.IntN(2) == 0
			}
			exact, fits := occupancy.LimitOf(chip, needs)
			bound, ok := occupancy.BoundOf(occupancy.LeastNeeds{Targets: []isa.Target{target}, VGPRs: needs.VGPRs, SGPRs: needs.SGPRs, LDSBytes: needs.LDSBytes})
			if fits {
				require.True(t, ok, "%s %+v", chip, needs)
				require.GreaterOrEqual(t, bound.Waves, exact.Waves, "%s %+v", chip, needs)
			}
		}
	}
}
