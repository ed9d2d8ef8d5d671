package viewer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/isa"
)

// No published directory has FLAT instructions or is of RDNA.
func TestWaitRules(t *testing.T) {
	for name, c := range map[string]struct {
		target        isa.Target
		program, want string
	}{
		"oldest first": {isa.GFX942, "global_load_dword; global_store_dword; s_waitcnt vmcnt(1); s_waitcnt vmcnt(0)", "[2,[[0,0]]],[3,[[1,0]]]"},
		"scalar loads": {isa.GFX942, "s_load_dword; ds_read_b32; s_waitcnt lgkmcnt(1); s_waitcnt lgkmcnt(0)", "[3,[[0,0],[1,0]]]"},
		"flat once":    {isa.GFX942, "global_load_dword; flat_load_dword; s_waitcnt vmcnt(0) lgkmcnt(0)", "[2,[[1,0]]],[2,[[0,0]]]"},
		"stores apart": {isa.GFX1100, "global_store_b32; global_load_b32; s_waitcnt vmcnt(0); s_waitcnt_vscnt null, 0", "[2,[[1,0]]],[3,[[0,0]]]"},
		"flat store":   {isa.GFX1100, "flat_store_b32; s_waitcnt lgkmcnt(0); ds_load_b32; s_waitcnt lgkmcnt(0)", "[3,[[0,0],[2,0]]]"},
		"two counters": {isa.GFX1200, "ds_load_b32; ds_load_b32; global_load_b32; s_wait_loadcnt_dscnt 0x1", "[3,[[2,0]]],[3,[[0,0]]]"},
		"idle":         {isa.GFX1200, "s_load_b32; global_store_b32; global_load_b32; s_wait_idle", "[3,[[2,0],[1,0],[0,0]]]"},
	} {
		t.Run(name, func(t *testing.T) {
			out := &list{Part: &staging.Part{}}
			var queues waitQueues
			for line, text := range strings.Split(c.program, "; ") {
				inst, err := isa.Parse(text, 4, isa.Mode{Target: c.target})
				require.NoError(t, err)
				queues.step(ruleOf(inst, gpu.OfTarget(c.target).Arch), int64(line), out)
			}
			assert.Equal(t, c.want, string(out.Buf))
		})
	}
}
