//go:build !purego

package records

import "github.com/attkit/attkit/record"

// fillAssembly is instructionColumns.fill for the leading groups of four instructions
// whose codes are known and within ids. It returns how many instructions it took.
//
//go:noescape
func fillAssembly(c *instructionColumns, insts []record.Instruction, ids []int32) int
