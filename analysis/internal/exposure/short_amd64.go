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
	rowSize    = unsafe.Sizeof(pipes.Row{})
	stepSize   = unsafe.Sizeof(wavetime.Step{})
	stepBegin  = unsafe.Offsetof(wavetime.Step{}.Begin)
	stepEnd    = unsafe.Offsetof(wavetime.Step{}.End)
	stepIssued = unsafe.Offsetof(wavetime.Step{}.Issued)
	stepSite   = unsafe.Offsetof(wavetime.Step{}.Site)
	stepPipe   = unsafe.Offsetof(wavetime.Step{}.Role) + unsafe.Offsetof(wavetime.Role{}.Pipe)
)

// The assembly takes the matrix pipe to be 0.
var _ = [1]struct{}{}[wavetime.PipeMatrix]

// resolveShortAssembly is resolveShort. It stops at a site that is out of range.
//
//go:noescape
func resolveShortAssembly(page *pipes.Page, first int64, steps []wavetime.Step, sites []Hidden, start int64) int
