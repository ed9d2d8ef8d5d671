//go:build !purego

package analysis

import (
	"unsafe"

	"github.com/attkit/attkit/record"
)

// The assembly adds to a tally's fields as one vector, in their order.
var _ = [1]struct{}{}[unsafe.Sizeof(tally{})-32]

// tallyFours is tallyEach for whole groups of four instructions. It stops at a
// group with a Code that is out of range.
//
//go:noescape
func tallyFours(byCode []tally, first record.CodeID, insts []record.Instruction, reach int64) (done int, after int64)
