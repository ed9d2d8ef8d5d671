package work

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/isa"
)

func parse(t *testing.T, text string) *isa.Inst {
	inst, err := isa.Parse(text, 8, isa.Mode{Target: isa.TargetsOf(text)[0]})
	require.NoError(t, err)
	return &inst
}

func TestMatrix(t *testing.T) {
	for text, want := range map[string][]any{
		"v_mfma_f32_16x16x32_bf16":          {16384, "bf16"},
		"v_mfma_f32_32x32x4_2b_f16":         {16384, "f16"},
		"v_mfma_f32_32x32x4f16":             {16384, "f16"},
		"v_mfma_f32_16x16x16bf16_1k":        {8192, "bf16"},
		"v_mfma_f64_4x4x4f64":               {512, "f64"},
		"v_mfma_f32_16x16x32_fp8_bf8":       {16384, "fp8"},
		"v_mfma_scale_f32_16x16x128_f8f6f4": {65536, "f8f6f4"},
		"v_wmma_f32_16x16x16_f16":           {8192, "f16"},
		"v_add_f32":                         {0, ""},
	} {
		operations, dataType := Matrix(parse(t, text))
		assert.Equal(t, want, []any{int(operations), dataType}, text)
	}
}

func TestLaneBytes(t *testing.T) {
	for text, want := range map[string]int{
		"buffer_load_ushort": 2, "global_load_short_d16_hi": 2, "global_load_d16_b16": 2, "global_load_lds_dwordx4": 16,
		"global_store_b96": 12, "ds_read2st64_b64": 16, "ds_load_2addr_b32": 8, "ds_read_b64_tr_b16": 8,
		"global_atomic_add": 4, "global_atomic_pk_add_bf16": 4, "s_load_dwordx4": 0, "v_mov_b32": 0,
	} {
		assert.Equal(t, want, LaneBytes(parse(t, text)), text)
	}
}

func TestLaneFLOPs(t *testing.T) {
	for text, want := range map[string]int{
		"v_add_f32_e32 v0, v1, v2": 1, "v_fmac_f64_e32 v[0:1], v[2:3], v[4:5]": 2, "v_pk_fma_f32 v[0:1], v[2:3], v[4:5], v[6:7]": 4,
		"v_dual_fmac_f32 v0, v1, v2 :: v_dual_mul_f32 v3, v4, v5": 3, "v_dual_mov_b32 v0, v1 :: v_dual_fmac_f32 v3, v4, v5": 2,
		"v_dot2c_f32_f16_e32 v0, v1, v2": 4, "v_dot4_f32_fp8_bf8 v0, v1, v2, v3": 8, "v_fma_mix_f32 v0, v1, v2, v3": 2,
		"v_add_u32_e32 v0, v1, v2": 0, "v_dot4_i32_i8 v0, v1, v2, v3": 0, "v_max_f32_e32 v0, v1, v2": 0, "s_add_f32 s0, s1, s2": 0,
	} {
		assert.Equal(t, want, LaneFLOPs(text), text)
	}
}
