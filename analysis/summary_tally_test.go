package analysis

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

func TestTalliesEqualPlainSums(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for n := range 200 {
		insts, segments := make([]record.Instruction, n), make([]record.Segment, n)
		begin := random.Int64N(1<<50) * int64(n%2)
		want, reach, states := make([]tally, 5), begin, map[record.State]int64{}
		for i := range insts {
			inst := record.Instruction{
				Time: begin + int64(8*i) - random.Int64N(20), Stall: random.Int64N(9), Duration: random.Int64N(1 + random.Int64N(90)),
				Code: record.CodeID(random.IntN(len(want))), Category: record.CategoryVALU,
			}
			sum := &want[inst.Code]
			*sum = tally{sum.hits + 1, sum.stall + inst.Stall, sum.idle + max(0, inst.Time-reach), sum.cycles + max(0, inst.End()-reach)}
			insts[i], reach = inst, max(reach, inst.End())
			segments[i] = record.Segment{Duration: inst.Duration, State: record.State(random.IntN(5))}
			states[segments[i].State] += inst.Duration
		}
		var got wavetime.CodeTable[tally]
		require.Equal(t, reach, tallyInstructions(&got, insts, begin))
		for id := range want {
			require.Equal(t, want[id], got.Get(record.CodeID(id)))
		}

		var sums stateTally
		sums.add(segments)
		for state := range record.StateStall + 1 {
			require.Equal(t, states[state], sums.of(state))
		}
	}
}
