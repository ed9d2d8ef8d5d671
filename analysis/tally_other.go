//go:build !amd64 || purego

package analysis

import "github.com/attkit/attkit/record"

func tallyFours(byCode []tally, insts []record.Instruction, reach int64) (done int, after int64) {
	return len(insts), tallyEach(byCode, insts, reach)
}
