package isa_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/isa"
)

func parse(t *testing.T, target isa.Target, text string) isa.Inst {
	t.Helper()
	in, err := isa.Parse(text, 0, isa.Mode{Target: target})
	require.NoError(t, err)
	return in
}

func TestMatrixCycles(t *testing.T) {
	for _, c := range []struct {
		target isa.Target
		text   string
		cycles int
	}{
		{isa.GFX908, "v_mfma_f32_32x32x8f16", 64},
		{isa.GFX90A, "v_mfma_f32_4x4x4bf16_1k", 8},
		{isa.GFX942, "v_mfma_f32_32x32x8_f16", 32},
		{isa.GFX942, "v_mfma_f32_16x16x4_f32", 32},
		{isa.GFX942, "v_mfma_f64_16x16x4_f64", 32},
		{isa.GFX950, "v_mfma_f64_16x16x4_f64", 64},
		{isa.GFX950, "v_mfma_f32_16x16x32_bf16", 16},
		{isa.GFX950, "v_smfmac_i32_32x32x64_i8", 32},
		{isa.GFX950, "v_mfma_f32_16x16x128_f8f6f4", 32},
		{isa.GFX950, "v_mfma_f32_16x16x128_f8f6f4 cbsz:2 blgp:4", 16},
		{isa.GFX950, "v_mfma_scale_f32_32x32x64_f8f6f4 cbsz:4 blgp:4", 32},
		{isa.GFX950, "v_mfma_scale_f32_32x32x64_f8f6f4 cbsz:4 blgp:1", 64},
		{isa.GFX1100, "v_wmma_f32_16x16x16_f16", 32},
		{isa.GFX1200, "v_wmma_f32_16x16x16_f16", 16},
		{isa.GFX1200, "v_swmmac_f32_16x16x32_fp8_bf8", 8},
		{isa.GFX1250, "v_wmma_scale_f32_32x16x128_f4", 8},
		{isa.GFX1250, "v_wmma_f32_16x16x32_bf16", 0},
		{isa.GFX1170, "v_swmmac_f32_16x16x32_fp8_bf8", 0},
		{isa.GFX1170, "v_wmma_f32_16x16x16_f16", 0},
		{isa.GFX950, "v_mfma_ld_scale_b32", 0},
		{isa.GFX950, "v_add_f32_e32", 0},
	} {
		cycles, known := parse(t, c.target, c.text).MatrixCycles()
		assert.Equal(t, c.cycles, cycles, c.text)
		assert.Equal(t, c.cycles != 0, known, c.text)
	}
}

func TestParseBranch(t *testing.T) {
	for text, want := range map[string]uint64{
		"s_cbranch_scc1 65533":                            0xf8,
		"\ts_branch -3 // 000000001900: BF82FFFD <k+0x4>": 0xf8,
		"s_call_b64 s[0:1], 2\r":                          0x10c,
	} {
		target, ok := parse(t, isa.GFX942, text).BranchTarget(0x100)
		assert.True(t, ok, text)
		assert.Equal(t, want, target, text)
	}
	_, ok := parse(t, isa.GFX942, "s_branch label_0040").BranchTarget(0x100)
	assert.False(t, ok)
}

func TestParseErrors(t *testing.T) {
	mode := isa.Mode{Target: isa.GFX942}
	for _, text := range []string{"", "; kernel", "s_wait_loadcnt 0x0", "_e32"} {
		_, err := isa.Parse(text, 4, mode)
		assert.ErrorIs(t, err, isa.ErrUnknownMnemonic, text)
	}
	for _, text := range []string{"s_waitcnt", "s_waitcnt vmcnt(x)", "v_mfma_f32_32x32x8_f16 cbsz:"} {
		_, err := isa.Parse(text, 4, mode)
		assert.ErrorContains(t, err, "cannot read the operands", text)
	}
	_, err := isa.Parse("s_nop 0", 256, mode)
	assert.ErrorContains(t, err, "size")
	_, err = isa.Parse("s_nop 0", 4, isa.Mode{Target: 200})
	assert.ErrorIs(t, err, isa.ErrUnknownMnemonic)
}

func TestTargetsOf(t *testing.T) {
	assert.Equal(t, []isa.Target{isa.GFX942, isa.GFX950}, isa.TargetsOf("v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], 0"))
	assert.Len(t, isa.TargetsOf("v_add_f32_e64_dpp"), 10)
	assert.Empty(t, isa.TargetsOf("mov"))
}
