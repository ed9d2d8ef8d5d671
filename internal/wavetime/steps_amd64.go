//go:build !purego

package wavetime

import (
	"unsafe"

	"github.com/attkit/attkit/internal/assembly"
	"github.com/attkit/attkit/record"
)

//nolint:unused // for the assembly, which sees only this package's constants
const jump = record.CategoryJump

// The assembly moves a role as one word, and has one offset for an instruction and its step.
var _, _ = [1]struct{}{}[unsafe.Sizeof(Role{})-4], [1]struct{}{}[unsafe.Sizeof(Step{})-32]

func (w *Wave) layFast(steps []Step, insts []record.Instruction, limit int64) int {
	if !assembly.Enabled {
		return w.layPlain(steps, insts, limit)
	}
	k := w.Kernel
	done := layAssembly(steps[:len(insts)], insts, k.SiteOf.Values, k.SiteOf.First, k.Sites, w.Cursor, limit)
	if done > 0 {
		w.Cursor = steps[done-1].End
	}
	return done
}

// layAssembly is layPlain. steps is as long as insts.
//
//go:noescape
func layAssembly(steps []Step, insts []record.Instruction, siteOf []SiteID, first record.CodeID, sites []Site, cursor, limit int64) int
