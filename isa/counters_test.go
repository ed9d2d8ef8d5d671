package isa_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/attkit/attkit/isa"
)

type counterCase struct {
	target     isa.Target
	text, want string
}

// Parse is checked against Decode for every opcode, so text stands for code here.
func TestCounts(t *testing.T) {
	for _, c := range []counterCase{ // "?" marks unordered
		{isa.GFX942, "v_add_f32_e32", ""},
		{isa.GFX942, "global_store_dword", "vmcnt+1"},
		{isa.GFX942, "buffer_wbl2 sc1", "vmcnt+1"},
		{isa.GFX942, "flat_load_dword", "vmcnt+1? lgkmcnt+1?"},
		{isa.GFX942, "ds_read_b128", "lgkmcnt+1"},
		{isa.GFX942, "s_load_dword", "lgkmcnt+1?"},
		{isa.GFX942, "s_buffer_load_dwordx4", "lgkmcnt+2?"},
		{isa.GFX942, "s_memrealtime", "lgkmcnt+2?"},
		{isa.GFX1030, "global_atomic_add v0, v1, s[0:1]", "vscnt+1"},
		{isa.GFX1030, "global_atomic_add v2, v0, v1, s[0:1] glc", "vmcnt+1"},
		{isa.GFX1030, "ds_add_u32 v0, v1 gds", "lgkmcnt+1? expcnt+1"},
		{isa.GFX1030, "exp", "expcnt+1"},
		{isa.GFX1100, "flat_store_b32", "vscnt+1? lgkmcnt+1?"},
		{isa.GFX1100, "image_sample", "vmcnt+1"},
		{isa.GFX1100, "lds_param_load", "expcnt+1"},
		{isa.GFX1100, "s_sendmsg_rtn_b32", "lgkmcnt+2?"},
		{isa.GFX1200, "buffer_atomic_add_u32 v0, off, s[0:3], null th:TH_ATOMIC_NT_RETURN", "loadcnt+1"},
		{isa.GFX1200, "buffer_atomic_add_u32 v0, off, s[0:3], null th:TH_ATOMIC_NT", "storecnt+1"},
		{isa.GFX1200, "global_inv", "loadcnt+1"},
		{isa.GFX1200, "global_wb", "storecnt+1"},
		{isa.GFX1200, "image_load", "loadcnt+1"},
		{isa.GFX1200, "image_gather4", "samplecnt+1"},
		{isa.GFX1200, "image_bvh_intersect_ray", "bvhcnt+1"},
		{isa.GFX1200, "ds_bvh_stack_push4_pop1_rtn_b32", "dscnt+1"},
		{isa.GFX1200, "s_load_b96", "kmcnt+2?"},
		{isa.GFX1200, "s_prefetch_inst", ""},
		{isa.GFX1250, "global_load_async_to_lds_b128", "asynccnt+1"},
		{isa.GFX1250, "cluster_load_async_to_lds_b32", "asynccnt+1"},
		{isa.GFX1250, "ds_atomic_async_barrier_arrive_b64", "asynccnt+1"},
		{isa.GFX1250, "global_store_async_from_lds_b8", "asynccnt+1?"},
		{isa.GFX1250, "tensor_load_to_lds", "tensorcnt+1"},
		{isa.GFX1250, "tensor_store_from_lds", "tensorcnt+1"},
		{isa.GFX1250, "cluster_load_b64", "loadcnt+1"},
		{isa.GFX1250, "global_prefetch_b8", ""},
		{isa.GFX1250, "flat_prefetch_b8", ""},
	} {
		var got []string
		for counter, count := range parse(t, c.target, c.text).Counts() {
			if count.N != 0 {
				got = append(got, fmt.Sprintf("%v+%d%s", isa.Counter(counter).Name(c.target), count.N, map[bool]string{true: "?"}[count.Unordered]))
			}
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c.text)
	}
}

func TestWaits(t *testing.T) {
	for _, c := range []counterCase{
		{isa.GFX942, "s_nop 0", ""},
		{isa.GFX942, "s_waitcnt vmcnt(40) lgkmcnt(0)", "vmcnt=40 lgkmcnt=0"},
		{isa.GFX942, "s_waitcnt vmcnt(63) expcnt(7) lgkmcnt(15)", ""},
		{isa.GFX942, "s_waitcnt 0", "vmcnt=0 lgkmcnt=0 expcnt=0"},
		{isa.GFX1030, "s_waitcnt lgkmcnt(15)", "lgkmcnt=15"},
		{isa.GFX1100, "s_waitcnt 0x0bf7", "vmcnt=2"},
		{isa.GFX1100, "s_waitcnt_vscnt null, 0x3", "vscnt=3"},
		{isa.GFX1100, "s_waitcnt_depctr 0xfff", ""},
		{isa.GFX1100, "v_interp_p10_f32 v0, v0, v0, v0 wait_exp:2", "expcnt=2"},
		{isa.GFX1200, "s_wait_kmcnt 0x0", "kmcnt=0"},
		{isa.GFX1200, "s_wait_loadcnt_dscnt 0x301", "loadcnt=3 dscnt=1"},
		{isa.GFX1200, "s_wait_storecnt_dscnt 0x23f", "storecnt=2"},
		{isa.GFX1200, "s_wait_idle", "expcnt=0 loadcnt=0 storecnt=0 samplecnt=0 bvhcnt=0 dscnt=0 kmcnt=0"},
		{isa.GFX1250, "s_wait_asynccnt 0x28", "asynccnt=40"},
		{isa.GFX1250, "s_wait_tensorcnt 0x2", "tensorcnt=2"},
		{isa.GFX1250, "s_wait_xcnt 0x7", "xcnt=7"},
		{isa.GFX1250, "s_wait_idle", "xcnt=0 loadcnt=0 storecnt=0 tensorcnt=0 asynccnt=0 dscnt=0 kmcnt=0"},
	} {
		var got []string
		for counter, wait := range parse(t, c.target, c.text).Waits() {
			if wait.Active {
				got = append(got, fmt.Sprintf("%v=%d", isa.Counter(counter).Name(c.target), wait.N))
			}
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c.text)
	}
}
