//go:build !purego

package analysis

import (
	"unsafe"

	"github.com/attkit/attkit/record"
)

//nolint:unused // for the assembly, which sees only this package's constants
const jump = record.CategoryJump

// The assembly moves traits as one word, and has one offset for an instruction and its step.
var _, _ = [1]struct{}{}[unsafe.Sizeof(traits{})-4], [1]struct{}{}[unsafe.Sizeof(step{})-32]

// layAssembly is wave.lay for the leading instructions that have a site and end
// within the limit, in a wave with no lag. steps is as long as insts.
//
//go:noescape
func layAssembly(steps []step, insts []record.Instruction, siteOf []siteID, first record.CodeID, sites []site, cursor, limit int64) int
