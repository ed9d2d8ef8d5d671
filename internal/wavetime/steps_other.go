//go:build !amd64 || purego

package wavetime

import "github.com/attkit/attkit/record"

func (w *Wave) layFast(steps []Step, insts []record.Instruction, limit int64) int {
	return w.layPlain(steps, insts, limit)
}
