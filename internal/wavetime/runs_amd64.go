//go:build !purego

package wavetime

import (
	"unsafe"

	"github.com/attkit/attkit/internal/assembly"
	"github.com/attkit/attkit/record"
)

//nolint:unused // for the assembly, which sees only this package's constants
const jump = record.CategoryJump

// The assembly moves an origin as one word, and a step or its sums as one vector.
var _, _, _ = [1]struct{}{}[unsafe.Sizeof(Origin{})-8], [1]struct{}{}[unsafe.Sizeof(Step{})-32], [1]struct{}{}[unsafe.Sizeof(runSums{})-32]

// layFast begins a run, and returns what layPlain does.
func (r *runs) layFast(steps []Step, insts []record.Instruction, first int, cursor, limit int64) (int, int64) {
	if !assembly.Enabled || len(insts) < 4 {
		return 0, cursor
	}
	_ = steps[len(insts)-1]
	return layFours(&steps[0], &insts[0], &r.codes[first], &r.origins[first], &r.sums[first], len(insts), cursor, limit)
}

// layFours is layPlain for the leading groups of four instructions that do not end the run.
//
//go:noescape
func layFours(steps *Step, insts *record.Instruction, codes *record.CodeID, origins *Origin, sums *runSums, n int, cursor, limit int64) (done int, end int64)
