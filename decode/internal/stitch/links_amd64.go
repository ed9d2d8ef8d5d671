//go:build !purego

package stitch

import (
	"unsafe"

	"github.com/attkit/attkit/record"
)

// The assembly finds a node by shifting.
var _ = [1]struct{}{}[unsafe.Sizeof(node{})-64]

// followLinksAssembly is followLinks. Every category must be below 16.
//
//go:noescape
func followLinksAssembly(insts []record.Instruction, i int, nodes []node, cursor record.CodeID) (stop int, at record.CodeID)
