//go:build !amd64 || purego

package analysis

import "github.com/attkit/attkit/record"

// Assembly may leave any part of its work to Go. Where there is none, it leaves all.

func tallyFours(_ []tally, _ record.CodeID, _ []record.Instruction, reach int64) (done int, after int64) {
	return 0, reach
}
