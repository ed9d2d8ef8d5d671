package wavetime

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDivide(t *testing.T) {
	for _, c := range []struct{ lds, memory, want int64 }{
		{math.MaxInt64, math.MaxInt64, 50}, {40, 500, 20}, {-10, 500, 0}, {20, 30, 10},
	} {
		parts := divide(101, []suspect{{class: LDS, reach: c.lds}, {class: VectorMemory, reach: c.memory}})
		assert.Equal(t, ClassCycles{LDS: c.want, VectorMemory: 101 - c.want}, parts, "%+v", c)
	}
}
