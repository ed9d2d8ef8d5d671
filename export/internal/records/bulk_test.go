package records

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/record"
)

func TestInstructionColumnsHoldTheirRows(t *testing.T) {
	random, ids := rand.New(rand.NewPCG(1, 2)), []int32{0, 70, 30, 1 << 30, 9}
	for n := range 120 {
		insts, anyUnknown := make([]record.Instruction, n), false
		for i := range insts {
			insts[i] = record.Instruction{
				Time: random.Int64(), Stall: random.Int64(), Duration: random.Int64(),
				Code: record.CodeID(min(1+random.IntN(4), random.IntN(60))), Category: record.Category(random.IntN(13)),
			}
			anyUnknown = anyUnknown || insts[i].Code == 0
		}
		c := instructionColumns{make([]int64, n), make([]int64, n), make([]int64, n), make([]uint8, n), make([]int32, n)}
		require.Equal(t, anyUnknown, c.fill(insts, ids))
		for i, inst := range insts {
			require.Equal(t,
				[]any{inst.Time, inst.Stall, inst.Duration, uint8(inst.Category), ids[inst.Code]},
				[]any{c.times[i], c.stalls[i], c.durations[i], c.categories[i], c.codes[i]})
		}
	}
}
