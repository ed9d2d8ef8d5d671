package occupancy_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/attkit/attkit/occupancy"
)

func TestLimitOf(t *testing.T) {
	type needs = occupancy.Needs
	for _, c := range []struct {
		chip  string
		needs needs
		want  string
	}{
		{"gfx942", needs{Threads: 256, WaveSize: 64, VGPRs: 64, SGPRs: 96}, "8 [slots]"},
		{"gfx942", needs{Threads: 256, WaveSize: 64, VGPRs: 130}, "3 [vgprs]"},
		{"gfx942", needs{Threads: 64, WaveSize: 64, VGPRs: 8, SGPRs: 112}, "7 [sgprs]"},
		{"gfx942", needs{Threads: 64, WaveSize: 64, VGPRs: 8, LDSBytes: 20 << 10}, "0.75 [lds]"},
		{"gfx942", needs{Threads: 256, WaveSize: 64, VGPRs: 256, LDSBytes: 32 << 10}, "2 [vgprs lds]"},
		{"gfx942", needs{Threads: 768, WaveSize: 64, VGPRs: 8}, "6 [workgroup_size]"},
		{"gfx950", needs{Threads: 256, WaveSize: 64, VGPRs: 8, LDSBytes: 32 << 10}, "4 [lds]"},
		{"gfx908", needs{Threads: 128, WaveSize: 64, VGPRs: 8}, "8 [workgroups]"},
		{"gfx1100", needs{Threads: 128, WaveSize: 32, VGPRs: 104}, "12 [vgprs]"},
		{"gfx1102", needs{Threads: 128, WaveSize: 32, VGPRs: 104}, "9 [vgprs]"},
		{"gfx1201", needs{Threads: 256, WaveSize: 64, VGPRs: 128}, "5 [vgprs]"},
		{"gfx1201", needs{Threads: 128, WaveSize: 32, VGPRs: 8, LDSBytes: 40 << 10}, "3 [lds]"},
		{"gfx1201", needs{Threads: 128, WaveSize: 32, VGPRs: 8, LDSBytes: 40 << 10, HalfUnit: true}, "2 [lds]"},
		{"gfx1250", needs{Threads: 128, WaveSize: 32, VGPRs: 8, LDSBytes: 320 << 10, HalfUnit: true}, "1 [lds]"}, // it has no CU mode
		{"gfx1250", needs{Threads: 128, WaveSize: 32, VGPRs: 8, LDSBytes: 106<<10 + 1}, "2 [lds]"},
		{"gfx1251", needs{Threads: 128, WaveSize: 32, VGPRs: 1024}, "1 [vgprs]"},
		{"gfx1250", needs{Threads: 128, WaveSize: 32, VGPRs: 65}, "12 [vgprs]"},
		{"gfx1170", needs{Threads: 128, WaveSize: 32, VGPRs: 256}, "4 [vgprs]"},
		{"gfx942", needs{Threads: 64, WaveSize: 64, VGPRs: 8, LDSBytes: 100 << 10}, "unknown"},
		{"gfx942", needs{WaveSize: 64, VGPRs: 8}, "unknown"},
		{"", needs{Threads: 64, WaveSize: 64, VGPRs: 8}, "unknown"},
	} {
		got := "unknown"
		if limit, known := occupancy.LimitOf(c.chip, c.needs); known {
			got = fmt.Sprint(limit.Waves, limit.Limiters)
		}
		assert.Equal(t, c.want, got, "%s %+v", c.chip, c.needs)
	}
}

func ExampleLimitOf() {
	limit, _ := occupancy.LimitOf("gfx950", occupancy.Needs{Threads: 512, WaveSize: 64, VGPRs: 120, SGPRs: 64, LDSBytes: 136 << 10})
	fmt.Println(limit.Waves, "of", limit.Slots, limit.Limiters)
	// Output: 2 of 8 [lds]
}
