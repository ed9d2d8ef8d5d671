package detail

import (
	"slices"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// A cause is a memory instruction that one execution of a wait was for.
type cause struct {
	code record.CodeID
	// back is how many of the wave's instructions it is before the wait.
	back int64
	// alike counts the earlier ones of its kind that may have finished after it.
	alike int64
}

// causesOf lists the latest cause of each kind. index is the wait's position in its wave.
func causesOf(list []cause, wait *wavetime.Wait, index int64, code []record.Code) []cause {
	if len(wait.Causes) == 1 {
		return append(list, cause{wait.Causes[0].Code, index - wait.Causes[0].Index, 0})
	}
	for _, op := range wait.Causes {
		kind := wavetime.KindOf(&code[op.Code].Inst)
		at := slices.IndexFunc(list, func(c cause) bool { return wavetime.KindOf(&code[c.code].Inst) == kind })
		if at < 0 {
			list = append(list, cause{op.Code, index - op.Index, 0})
			continue
		}
		c := &list[at]
		if c.alike++; index-op.Index < c.back {
			c.code, c.back = op.Code, index-op.Index
		}
	}
	return list
}
