package wavetime

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

func TestGfx1250MatrixCyclesComeFromTheToken(t *testing.T) {
	for _, c := range []struct {
		text            string
		duration, stall int64
		want            int32
	}{
		{"v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]", 14, 10, 4},
		{"v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[0:7], v40, v41", 9, 0, 8},
		{"v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]", 1, 0, 0}, // no lane was active
		{"v_add_f32_e32 v0, v1, v2", 4, 0, 0},
	} {
		part := newProfile()
		inst, _ := isa.Parse(c.text, 8, isa.Mode{Target: isa.GFX1250})
		id := part.addSite(record.Code{Inst: inst})
		part.Sites[id].notePipeCycles(&record.Instruction{Duration: c.duration, Stall: c.stall})
		var sum Sum
		id = sum.Merge(&part)[id]
		assert.Equal(t, c.want, sum.Sites[id].PipeCycles, c.text)
	}
}
