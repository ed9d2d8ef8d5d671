package analysis

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/attkit/attkit/analysis/internal/flow"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// No stream can show this today: every opcode in the tables has its cycles.
func TestUnknownMatrixCyclesAreNotGuessed(t *testing.T) {
	code := record.Code{Inst: isa.Inst{Traits: isa.Matrix}}
	k := new(kernel)
	k.profile.Merge(&wavetime.Profile{Sites: append(make([]wavetime.Site, wavetime.FirstRealSite), wavetime.Site{Code: code, Hits: 3})})
	k.order = k.profile.InOrder()
	use := k.matrixUse(new(flow.MatrixTotals))
	assert.EqualValues(t, 3, use.MatrixInstructions)
	assert.Len(t, use.UnknownOpcodes, 1)
	assert.Nil(t, use.MatrixCycles)
	assert.Nil(t, use.SIMDUtilization)

	summary := kernelDetail{simdCycles: 100, code: []codeTally{{code, tally{hits: 3}}}}
	assert.Nil(t, summary.matrixUtilization())
}
