package isa_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/isa"
)

func ExampleParseOperations() {
	operations, _ := isa.ParseOperations("s_and_saveexec_b64 s[2:3], vcc", isa.Mode{Target: isa.GFX942})
	fmt.Println("reads", operations[0].Reads, "and writes", operations[0].Writes)
	// Output: reads [vcc exec] and writes [s[2:3] exec src_scc]
}

func TestReadsAndWrites(t *testing.T) {
	for target, cases := range map[isa.Target]map[string]string{
		isa.GFX950: {
			"v_fmac_f32_e32 v1, -|s2|, v3":                                       "[v1 s2 v3 exec] [v1]",
			"v_addc_co_u32_e32 v1, vcc, 0, v3, vcc":                              "[v3 vcc exec] [v1 vcc]",
			"v_cmpx_eq_u32_e32 vcc, 0, v0":                                       "[v0 exec] [vcc exec]",
			"v_div_fmas_f32 v0, v1, v2, v3":                                      "[v1 v2 v3 vcc exec] [v0]",
			"v_mfma_f32_16x16x16_bf16 a[0:3], v[0:1], v[2:3], 0":                 "[v[0:1] v[2:3] exec] [a[0:3]]",
			"v_permlane32_swap_b32_e32 v1, v2":                                   "[v1 v2 exec] [v1 v2]",
			"v_mov_b32_dpp v1, v2 row_shr:1 row_mask:0xf bank_mask:0xf":          "[v1 v2 exec] [v1]",
			"v_mov_b32_dpp v1, v2 quad_perm:[1,0,3,2] row_mask:0xf":              "[v2 exec] [v1]",
			"v_writelane_b32 v1, s2, 3":                                          "[v1 s2] [v1]",
			"buffer_load_dwordx4 v2, s[8:11], 0 offen sc0 lds":                   "[v2 s[8:11] exec m0] []",
			"buffer_atomic_add v1, v2, s[8:11], 0 offen sc0":                     "[v1 v2 s[8:11] exec] [v1]",
			"global_atomic_add v[0:1], v2, off":                                  "[v[0:1] v2 exec] []",
			"ds_read_u16_d16_hi v1, v2 offset:4":                                 "[v2 exec] [v1.h]",
			"s_addc_u32 s1, s2, 0":                                               "[s2 src_scc] [s1 src_scc]",
			"s_addk_i32 s1, 0x10":                                                "[s1] [s1 src_scc]",
			"s_mul_i32 s1, s2, s3 // a comment":                                  "[s2 s3] [s1]",
			"s_cbranch_vccnz 12":                                                 "[vcc] []",
			"s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s2":                          "[s2] []",
			"v_or_b32_sdwa v1, v2, v3 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE": "[v1 v2 v3 exec] [v1]",
		},
		isa.GFX1200: {
			"v_cmpx_eq_u32_e32 0, v0":                                      "[v0 exec_lo] [exec_lo]",
			"v_dual_mov_b32 v1, 0 :: v_dual_cndmask_b32 v4, v2, v3":        "[exec_lo] [v1] [v2 v3 vcc_lo exec_lo] [v4]",
			"s_add_nc_u64 s[0:1], s[4:5], s[0:1]":                          "[s[4:5] s[0:1]] [s[0:1]]",
			"global_atomic_add_u32 v1, v2, v3, s[0:1] th:TH_ATOMIC_RETURN": "[v2 v3 s[0:1] exec_lo] [v1]",
		},
	} {
		for text, want := range cases {
			operations, err := isa.ParseOperations(text, isa.Mode{Target: target})
			require.NoError(t, err, text)
			var got []string
			for _, op := range operations {
				got = append(got, fmt.Sprint(op.Reads, op.Writes))
			}
			assert.Equal(t, want, strings.Join(got, " "), text)
		}
	}
}

func TestOperationsOfUnknownTextAreRefused(t *testing.T) {
	for _, text := range []string{"", "::", ".long 0x1", "v_nonsense v1, v2", "unknown_vop3 /* D1FF0000 00000000 */"} {
		_, err := isa.ParseOperations(text, isa.Mode{Target: isa.GFX942})
		assert.Error(t, err, text)
	}
	_, err := isa.ParseOperations("s_nop 0", isa.Mode{})
	assert.Error(t, err)
}

// The tables know each opcode's destinations from LLVM, apart from the rules that read text.
func TestOperationsAgreeWithTheOpcodeTables(t *testing.T) {
	registers := func(operands []isa.Operand) (list []string) {
		for _, o := range operands {
			if o.Kind < isa.KindSpecial {
				list = append(list, fmt.Sprint(o.Kind, o.Register, o.Count, o.Dest))
			}
		}
		return list
	}
	compared := 0
	for _, s := range readSamples(t) {
		if _, err := isa.ParseOperations("s_nop 0", s.mode); err != nil {
			continue // a target whose operations are not described
		}
		if s.mode.Target == isa.GFX908 && strings.HasPrefix(s.Text, "buffer_atomic") && strings.Contains(s.Text, "add_f") {
			continue // they cannot return a value, though LLVM gives them a destination
		}
		if inPlace := !strings.HasPrefix(s.Text, "flat_") && !strings.HasPrefix(s.Text, "global_"); inPlace &&
			(strings.Contains(s.Text, "TH_ATOMIC_CASCADE") || strings.Contains(s.Text, "TH_ATOMIC_0x")) {
			continue // these hints, which no compiler gives with a result, do not show whether there is one
		}
		inst := s.decode(t)
		operations, err := isa.ParseOperations(inst.String(), s.mode)
		require.NoError(t, err, s.Text)
		var operands []isa.Operand
		for _, op := range operations {
			operands = append(operands, op.Operands...)
		}
		if want, got := fmt.Sprint(registers(inst.Operands())), fmt.Sprint(registers(operands)); want != got {
			t.Errorf("%v: %s: the tables give %s, and the text %s", s.mode.Target, inst, want, got)
		}
		compared++
	}
	assert.Greater(t, compared, 10_000)
}
