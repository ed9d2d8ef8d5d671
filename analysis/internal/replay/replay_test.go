package replay

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

const unknownStride = -1

// The last access of each synthetic program has a stride from lane to lane.
func TestStrides(t *testing.T) {
	const read, load = "ds_read_b32 v9, v1", "global_load_dword v9, v[2:3], off"
	for name, c := range map[string]struct {
		stride int
		text   []string
	}{
		"an unknown opcode forgets everything": {unknownStride, []string{"v_lshlrev_b32 v1, 2, v0", "unknown_vop1 /* 7E00FE00 */", read}},
		"so does an indexed write":             {unknownStride, []string{"v_lshlrev_b32 v1, 2, v0", "s_set_gpr_idx_on s2, gpr_idx(DST)", "v_mov_b32 v5, 0", read}},
		"a matrix result":                      {unknownStride, []string{"v_lshlrev_b32 v1, 2, v0", "v_mfma_f32_16x16x16_bf16 v[0:3], v[4:5], v[6:7], 0", read}},
		"an unknown stride":                    {unknownStride, []string{"v_mul_lo_u32 v1, v0, s4", read}},
		"a spilled address": {4, []string{
			"v_lshlrev_b32 v1, 2, v0", "scratch_store_dword off, v1, off offset:8", "v_exp_f32 v1, v1", "scratch_load_dword v1, off, off offset:8", read,
		}},
		"a spill that may be overwritten": {unknownStride, []string{
			"scratch_store_dword off, v0, off", "scratch_store_dword v5, v6, off", "scratch_load_dword v1, off, off", read,
		}},
		"a spilled scalar": {8, []string{
			"s_mov_b32 s4, 8", "v_writelane_b32 v7, s4, 3", "v_writelane_b32 v7, s5, 4", "v_readlane_b32 s6, v7, 3", "v_mul_lo_u32 v1, v0, s6", read,
		}},
		"16 bits of a table": {4, []string{"v_bitop3_b16 v1, v0, 63, 0 bitop3:0xc0", "v_and_b32 v1, 0xffff, v1", "v_lshlrev_b32 v1, 2, v1", read}},
		"the rest of them":   {unknownStride, []string{"v_bitop3_b16 v1, v0, 63, 0 bitop3:0xc0", read}},
		"a copied pair":      {1, []string{"v_mov_b32 v1, s4", "v_pk_mov_b32 v[2:3], v[0:1], v[0:1] op_sel:[0,1]", load}},
		"a shuffled address": {-4, []string{
			"v_lshlrev_b32 v1, 2, v0", "v_sub_u32 v2, 0xfc, v1", "ds_bpermute_b32 v1, v2, v1", read,
		}},
		"a signed index from an unknown block": {8, []string{
			"v_lshl_add_u32 v2, s2, 8, v0", "v_ashrrev_i32 v3, 31, v2", "v_lshlrev_b64 v[2:3], 3, v[2:3]", "v_mov_b32 v4, s5",
			"v_add_co_u32 v2, vcc, s4, v2", "v_addc_co_u32 v3, vcc, v4, v3, vcc", load,
		}},
		"upper words that differ":        {unknownStride, []string{"v_mov_b32 v2, s4", "v_mov_b32 v3, v0", load}},
		"an upper word of another value": {unknownStride, []string{"v_add_u32 v4, s2, v0", "v_ashrrev_i32 v3, 31, v4", "v_lshlrev_b32 v2, 2, v4", load}},
		"a stride beyond 32 bits":        {unknownStride, []string{"v_mov_b32 v1, 0", "v_lshlrev_b64 v[2:3], 30, v[0:1]", "v_lshl_add_u64 v[2:3], v[2:3], 4, s[4:5]", load}},
	} {
		stride := 0
		runFreely(t, programOf(t, isa.GFX950, 64, c.text...), 0, &oneWave, 0, func(a *Access) {
			if stride = unknownStride; a.Lanes != nil {
				stride = int(int32(a.Lanes[1] - a.Lanes[0]))
			}
		})
		assert.Equal(t, c.stride, stride, name)
	}
}

func TestExecIsWholeAfterAnUnknownIfAndElse(t *testing.T) {
	const read = "ds_read_b32 v9, v0"
	var sure []uint64
	runFreely(t, programOf(t, isa.GFX942, 64,
		"v_cmp_gt_f32 vcc, v5, v6", "s_and_saveexec_b64 s[2:3], vcc", "s_xor_b64 s[2:3], exec, s[2:3]", read,
		"s_or_saveexec_b64 s[2:3], s[2:3]", "s_xor_b64 exec, exec, s[2:3]", read, "s_or_b64 exec, exec, s[2:3]", read,
	), 0, &oneWave, 0, func(a *Access) { sure = append(sure, a.Sure) })
	assert.Equal(t, []uint64{0, 0, ^uint64(0)}, sure)
}

// follow returns the route of a wave that runs a program's instructions by number. A negative one is a taken branch.
func follow(p *Program, lines int, path []int) Route {
	code := make([]record.Code, 1)
	for i := range uint64(lines) {
		inst, _ := p.code.Inst(4 * i)
		code = append(code, record.Code{Address: record.Address{CodeObject: 1, PC: 4 * i}, Inst: inst})
	}
	var tracer Tracer
	var followed Path
	tracer.Update(code)
	for _, line := range path {
		inst := record.Instruction{Code: record.CodeID(1 + line), Category: record.CategoryNext}
		if line < 0 {
			inst = record.Instruction{Code: record.CodeID(1 - line), Category: record.CategoryJump}
		}
		tracer.Extend(&followed, []record.Instruction{inst})
	}
	tracer.Finish(&followed, 0)
	return tracer.Keep(&followed, 0, code)
}

func TestIDsThatAreUnpackedButUnusedNeedNoShape(t *testing.T) {
	for address, want := range map[string]bool{"v0": false, "v1": true} {
		p := programOf(t, isa.GFX942, 64, "v_lshrrev_b32 v1, 10, v0", "v_and_b32 v0, 0x3ff, v0", "ds_read_b32 v9, "+address)
		assert.True(t, p.UsesIDsBeyondX(0))
		assert.Equal(t, want, p.NeedsIDsBeyondX(new(follow(p, 4, []int{0, 1, 2, 3})), 0, oneWave, 0))
	}
}

func TestBranchesAreCheckedAgainstTheTrace(t *testing.T) {
	p := programOf(t, isa.GFX942, 64, "s_cmp_eq_u32 1, 1", "s_cbranch_scc1 1", "s_nop 0")
	for want, path := range map[Checks][]int{{Branches: 1}: {0, -1, 3}, {Branches: 1, Wrong: 1}: {0, 1, 2, 3}} {
		checks, started := p.Run(new(follow(p, 4, path)), 0, &oneWave, 0, nil)
		assert.True(t, started)
		assert.Equal(t, want, checks)
	}
	_, started := p.Run(new(follow(p, 4, []int{-1, 3})), 0, &oneWave, 0, nil)
	assert.False(t, started, "the wave was not traced from its start")
}

func TestALongLoopIsSkippedAndItsResultsForgotten(t *testing.T) {
	p := programOf(t, isa.GFX942, 64, "v_mov_b32 v1, v0", "v_add_u32 v1, v1, v0", "s_cbranch_vccz 65534", "ds_read_b32 v9, v1", "ds_read_b32 v9, v0")
	path := []int{0}
	for range 4 * FullLength {
		path = append(path, 1, -2)
	}
	route := follow(p, 6, append(path, 1, 2, 3, 4, 5))
	assert.Less(t, len(route.Legs), maxStretches)
	var known []bool
	_, started := p.Run(&route, 0, &oneWave, 0, func(a *Access) { known = append(known, a.Lanes != nil) })
	require.True(t, started)
	assert.Equal(t, []bool{false, true}, known)
}
