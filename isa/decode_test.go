package isa_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/isa"
)

func decode(t *testing.T, target isa.Target, words string) isa.Inst {
	t.Helper()
	in, err := isa.Decode(parseWords(t, words), isa.Mode{Target: target})
	require.NoError(t, err)
	return in
}

func TestParseTarget(t *testing.T) {
	for name, want := range map[string]isa.Target{
		"gfx908": isa.GFX908, "gfx90a:sramecc+:xnack-": isa.GFX90A, "gfx940": isa.GFX942, "amdgcn-amd-amdhsa--gfx950": isa.GFX950,
		"gfx1036": isa.GFX1030, "gfx11-generic": isa.GFX1100, "gfx1151": isa.GFX1150, " GFX1201\r\n": isa.GFX1200,
		"gfx1154": isa.GFX1150, "gfx1172": isa.GFX1170, "gfx1251": isa.GFX1250,
	} {
		got, err := isa.ParseTarget(name)
		require.NoError(t, err)
		assert.Equal(t, want, got, name)
	}
	for _, name := range []string{"gfx1310", "gfx900", "gfx1010", "unknown", ""} {
		_, err := isa.ParseTarget(name)
		assert.ErrorContains(t, err, `"`+name+`"`)
	}
	assert.Equal(t, "gfx1150", isa.GFX1150.String())
	assert.Equal(t, 11, isa.GFX1150.Generation())
	assert.Equal(t, "unknown", isa.Target(99).String())
}

func TestClassesAndTraits(t *testing.T) {
	for _, c := range []struct {
		target isa.Target
		text   string
		class  isa.Class
		traits isa.Traits
	}{
		{isa.GFX942, "s_endpgm", isa.ClassImmed, isa.EndProgram},
		{isa.GFX942, "s_barrier", isa.ClassImmed, isa.Barrier},
		{isa.GFX942, "s_branch 1", isa.ClassBranch, 0},
		{isa.GFX942, "s_cbranch_execz 1", isa.ClassBranch, isa.Conditional},
		{isa.GFX942, "s_swappc_b64", isa.ClassSALU, isa.Indirect | isa.Call},
		{isa.GFX942, "s_setpc_b64", isa.ClassSALU, isa.Indirect},
		{isa.GFX942, "s_set_gpr_idx_off", isa.ClassSALU, 0},
		{isa.GFX942, "s_setvskip", isa.ClassImmed, 0},
		{isa.GFX942, "s_memtime", isa.ClassSMEM, 0},
		{isa.GFX942, "s_ttracedata", isa.ClassImmed, isa.TraceData},
		{isa.GFX942, "s_wakeup", isa.ClassImmed, isa.Wakeup},
		{isa.GFX942, "v_mov_b64_e32", isa.ClassVALU, 0},
		{isa.GFX942, "ds_read2_b32", isa.ClassLDS, isa.Load},
		{isa.GFX942, "ds_write2st64_b64", isa.ClassLDS, isa.Store},
		{isa.GFX942, "ds_add_rtn_u32", isa.ClassLDS, isa.Atomic},
		{isa.GFX942, "ds_bpermute_b32", isa.ClassLDS, 0},
		{isa.GFX942, "flat_atomic_add", isa.ClassFLAT, isa.Atomic},
		{isa.GFX942, "scratch_load_dword", isa.ClassVMEM, isa.Scratch | isa.Load},
		{isa.GFX950, "v_mfma_scale_f32_16x16x128_f8f6f4", isa.ClassVALU, isa.Matrix | isa.ScaledMatrix},
		{isa.GFX1030, "s_denorm_mode", isa.ClassSALU, 0},
		{isa.GFX1030, "exp", isa.ClassSilent, 0},
		{isa.GFX1100, "s_delay_alu", isa.ClassSilent, 0},
		{isa.GFX1100, "s_waitcnt_depctr 0xfffe", isa.ClassImmed, isa.WaitCount},
		{isa.GFX1100, "s_waitcnt_vscnt null, 0", isa.ClassImmed, isa.WaitCount | isa.WaitRegister},
		{isa.GFX1100, "s_sendmsg_rtn_b32", isa.ClassImmed, isa.SendMessage},
		{isa.GFX1100, "ds_bvh_stack_rtn_b32", isa.ClassLDS, 0},
		{isa.GFX1100, "image_bvh_intersect_ray", isa.ClassBVH, 0},
		{isa.GFX1200, "ds_bvh_stack_push4_pop1_rtn_b32", isa.ClassBVH, 0},
		{isa.GFX1200, "s_wait_alu 0xfffe", isa.ClassSilent, 0},
		{isa.GFX1200, "s_wait_loadcnt 0", isa.ClassImmed, isa.WaitCount},
		{isa.GFX1200, "s_barrier_signal -1", isa.ClassImmed, isa.BarrierSignal},
		{isa.GFX1200, "s_barrier_wait -1", isa.ClassImmed, isa.Barrier},
		{isa.GFX1200, "s_prefetch_data", isa.ClassSMEM, 0},
	} {
		in := parse(t, c.target, c.text)
		assert.Equal(t, c.class, in.Class, c.text)
		assert.Equal(t, c.traits, in.Traits, c.text)
	}
}

func TestWordsThatLLVMRejects(t *testing.T) {
	for _, c := range []struct {
		target isa.Target
		words  string
		class  isa.Class
		text   string
	}{
		{isa.GFX1100, "D8000000 01010201", isa.ClassLDS, "ds_add_u32 v1, v2"},
		{isa.GFX942, "7E0002D1", isa.ClassVALU, "v_mov_b32_e32 v0, invalid(209)"},
		{isa.GFX942, "D1010000 000200FF", isa.ClassVALU, "v_add_f32_e64 v0, invalid(255), v0"},
		{isa.GFX942, "7E0004FA 00000000", isa.ClassVALU, "v_readfirstlane_b32 /* 7E0004FA 00000000 */"},
		{isa.GFX1200, "64030582", isa.ClassVALU, "v_add_f16_e32 v1, v2.h, v2.h"},
		{isa.GFX1200, "7F003910", isa.ClassVALU, "v_mov_b16_e32 v0.h, v16"},
		{isa.GFX942, "BFFF0000", isa.ClassImmed, "unknown_sopp /* BFFF0000 */"},
		{isa.GFX1200, "D7FF0000 000000FF 12345678", isa.ClassVALU, "unknown_vop3 /* D7FF0000 000000FF 12345678 */"},
		{isa.GFX1200, "EE3FC000 00000000 00000000", isa.ClassVMEM, "unknown_global /* EE3FC000 00000000 00000000 */"},
		{isa.GFX1100, "CA3E0100 00000100", isa.ClassVALU, "v_dual_mov_b32 /* CA3E0100 00000100 */"},
	} {
		in := decode(t, c.target, c.words+" BF800000 BF800000")
		assert.Len(t, parseWords(t, c.words), int(in.Size), c.text)
		assert.Equal(t, c.class, in.Class, c.text)
		assert.Equal(t, c.text, in.String())
	}
}

func TestErrors(t *testing.T) {
	_, err := isa.Decode(bytesOf(0xffffffff), isa.Mode{Target: isa.GFX942})
	assert.ErrorIs(t, err, isa.ErrUnknownEncoding)
	_, err = isa.Decode(bytesOf(0xbf800000), isa.Mode{})
	assert.ErrorIs(t, err, isa.ErrUnknownEncoding)

	var zero isa.Inst
	assert.Empty(t, zero.String())
	assert.Empty(t, zero.Operands())
	assert.Zero(t, zero.Counts())
	assert.Zero(t, zero.Waits())
}

func TestOperands(t *testing.T) {
	type want struct {
		kind            isa.Kind
		register, count int
		dest            bool
	}
	for words, c := range map[string]struct {
		target   isa.Target
		operands []want
	}{
		// v_add_co_u32_e32 v1, vcc, s2, v3
		"32020602": {isa.GFX942, []want{{isa.KindVGPR, 1, 1, true}, {isa.KindVCC, 0, 2, true}, {isa.KindSGPR, 2, 1, false}, {isa.KindVGPR, 3, 1, false}}},
		// global_load_dwordx4 a[4:7], v[2:3], off
		"DC5C8000 04FF0002": {isa.GFX942, []want{{isa.KindAGPR, 4, 4, true}, {isa.KindVGPR, 2, 2, false}, {isa.KindOff, 0, 0, false}}},
		// buffer_atomic_add v1, off, s[4:7], 0, with and without sc0
		"E1084000 80010100": {isa.GFX942, []want{{isa.KindVGPR, 1, 1, true}, {isa.KindOff, 0, 0, false}, {isa.KindSGPR, 4, 4, false}, {isa.KindInteger, 0, 0, false}}},
		"E1080000 80010100": {isa.GFX942, []want{{isa.KindVGPR, 1, 1, false}, {isa.KindOff, 0, 0, false}, {isa.KindSGPR, 4, 4, false}, {isa.KindInteger, 0, 0, false}}},
		// s_cmpk_eq_i32 s3, 0x1
		"B1030001": {isa.GFX942, []want{{isa.KindSGPR, 3, 1, false}, {isa.KindImmediate, 0, 0, false}}},
		// v_dual_mov_b32 v0, 1.0 :: v_dual_mov_b32 v3, exec_lo
		"CA1000F2 0002007E": {isa.GFX1100, []want{{isa.KindVGPR, 0, 1, true}, {isa.KindFloat, 0, 0, false}, {isa.KindVGPR, 3, 1, true}, {isa.KindExec, 0, 1, false}}},
	} {
		in := decode(t, c.target, words)
		var got []want
		for _, o := range in.Operands() {
			got = append(got, want{o.Kind, int(o.Register), int(o.Count), o.Dest})
		}
		assert.Equal(t, c.operands, got, in.String())
	}
}

func TestOverlaps(t *testing.T) {
	v := func(first uint16, count uint8, half isa.Half) isa.Operand {
		return isa.Operand{Kind: isa.KindVGPR, Register: first, Count: count, Half: half}
	}
	assert.True(t, v(4, 4, isa.Whole).Overlaps(v(7, 1, isa.HighHalf)))
	assert.False(t, v(4, 4, isa.Whole).Overlaps(v(8, 1, isa.Whole)))
	assert.False(t, v(4, 1, isa.LowHalf).Overlaps(v(4, 1, isa.HighHalf)))
	assert.False(t, v(4, 1, isa.Whole).Overlaps(isa.Operand{Kind: isa.KindAGPR, Register: 4, Count: 1}))
}

// checkInvariants holds for any bytes in any mode.
func checkInvariants(t *testing.T, code []byte, mode isa.Mode) {
	in, err := isa.Decode(code, mode)
	if err != nil {
		require.Zero(t, in)
		return
	}
	again, err := isa.Decode(code[:in.Size], mode)
	text := in.String()
	for _, o := range in.Operands() {
		if o.Kind == 0 || o.String() == "" {
			t.Fatalf("%v %x: %s has an empty operand", mode, code, text)
		}
	}
	// Plain comparisons, since this runs millions of times.
	if err != nil || again != in || in.Size%4 != 0 || in.Class == isa.ClassUnknown || text == "" || in.Counts() != again.Counts() || in.Waits() != again.Waits() {
		t.Fatalf("%v %x: %s is not self-contained (%v)", mode, code, text, err)
	}
	_, _ = in.MatrixCycles()
}

func TestRandomBytes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range 400_000 {
		first := rng.Uint32() | uint32(i%4)<<30 // three formats fill half of all words
		code := bytesOf(first, rng.Uint32(), rng.Uint32(), rng.Uint32(), rng.Uint32())
		checkInvariants(t, code, isa.Mode{Target: isa.Target(rng.IntN(10)), Wave64: rng.IntN(2) == 0})
	}
}

func FuzzDecode(f *testing.F) {
	for i, s := range readSamples(f) {
		if i%97 == 0 {
			f.Add(s.Code, uint8(s.mode.Target), s.mode.Wave64)
		}
	}
	f.Fuzz(func(t *testing.T, code []byte, target uint8, wave64 bool) {
		checkInvariants(t, code, isa.Mode{Target: isa.Target(target), Wave64: wave64})
	})
}

func FuzzParse(f *testing.F) {
	for i, s := range readSamples(f) {
		if i%97 == 0 {
			f.Add(s.Text, len(s.Code), uint8(s.mode.Target))
		}
	}
	f.Fuzz(func(t *testing.T, text string, size int, target uint8) {
		if in, err := isa.Parse(text, size, isa.Mode{Target: isa.Target(target)}); err == nil {
			assert.Contains(t, isa.TargetsOf(text), isa.Target(target))
			assert.Contains(t, facts(in), in.String())
		}
	})
}
