//go:build !purego

package analysis

import (
	"unsafe"

	"github.com/attkit/attkit/analysis/internal/pipes"
)

// For the assembly, which sees only this package's constants.
//
//nolint:unused // see above
const (
	pageCycles = pipes.PageCycles
	wordSize   = unsafe.Sizeof(pipes.Word{})
)

// The assembly takes the matrix pipe to be 0.
var _ = [1]struct{}{}[pipes.Matrix]

// resolveShortAssembly is resolveShort. It stops at a site that is out of range.
//
//go:noescape
func resolveShortAssembly(page *pipes.Page, first int64, steps []step, sites []site, start int64) int
