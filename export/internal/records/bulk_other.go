//go:build !amd64 || purego

package records

import "github.com/attkit/attkit/record"

func fillAssembly(*instructionColumns, []record.Instruction, []int32) int { return 0 }
