//go:build !amd64 || purego

package wavetime

import "github.com/attkit/attkit/record"

func (*runs) layFast(_ []Step, _ []record.Instruction, _ int, cursor, _ int64) (int, int64) {
	return 0, cursor
}
