//go:build !purego

package exposure

import (
	"unsafe"

	"github.com/attkit/attkit/analysis/internal/pipes"
	"github.com/attkit/attkit/internal/wavetime"
)

//nolint:unused // for the assembly, which sees only this package's constants
const (
	pageCycles = pipes.PageCycles
	fromCycles = pipes.FromCycles
	stepSize   = unsafe.Sizeof(wavetime.Step{})
	stepBegin  = unsafe.Offsetof(wavetime.Step{}.Begin)
	stepEnd    = unsafe.Offsetof(wavetime.Step{}.End)
	stepIssued = unsafe.Offsetof(wavetime.Step{}.Issued)
	stepSite   = unsafe.Offsetof(wavetime.Step{}.Site)
	stepPipe   = unsafe.Offsetof(wavetime.Step{}.Role) + unsafe.Offsetof(wavetime.Role{}.Pipe)
)

// The assembly indexes steps and sites by shifts.
var _, _ = [1]struct{}{}[unsafe.Sizeof(wavetime.Step{})-32], [1]struct{}{}[unsafe.Sizeof(Hidden{})-16]

// rowOffsets has, by pipe, where in a page the rows of hidesWaiting and hidesIssue are.
//
//nolint:unused // for the assembly
var rowOffsets = func() (offsets [len(hidesWaiting)][2]uint32) {
	const rowSize = uint32(unsafe.Sizeof(pipes.Row{}))
	for pipe := range offsets {
		offsets[pipe] = [2]uint32{uint32(hidesWaiting[pipe]) * rowSize, uint32(hidesIssue[pipe]) * rowSize}
	}
	return offsets
}()

// resolveShortAssembly is resolveShort. It stops at a site that is out of range.
//
//go:noescape
func resolveShortAssembly(page *pipes.Page, first int64, steps []wavetime.Step, sites []Hidden, start int64) int
