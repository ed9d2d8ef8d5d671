package isa_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/isa/internal/encoding"
	"github.com/attkit/attkit/isa/internal/objdump"
)

// Real kernels hold words like these, whose unused fields are not as LLVM wants them.
func TestGfx1250WordsThatLLVMRejects(t *testing.T) {
	for words, text := range map[string]string{
		"CC350000 00020100 CC880000 04020100": "v_wmma_scale_f32_32x16x128_f4 v[0:15], v[0:15], v[0:7], v[0:15], v0, v0",
		"CC880000 1C020100":                   "v_wmma_f32_32x16x128_f4 v[0:15], v[0:15], v[0:7], v[0:15]",
		"D0310000 00000000 7C7C0400":          "tensor_load_to_lds s[0:3], s[4:11]",
	} {
		in := decode(t, isa.GFX1250, words)
		assert.Equal(t, text, in.String())
		assert.Len(t, parseWords(t, words), int(in.Size), text)
	}
}

func TestGfx1250Literals(t *testing.T) {
	in := decode(t, isa.GFX1250, "BE8001FE 23456789 00000001")
	assert.Equal(t, "s_mov_b64 s[0:1], 0x123456789", in.String())
	assert.EqualValues(t, 0x123456789, in.Operands()[1].Value)
	assert.EqualValues(t, 12, decode(t, isa.GFX1250, "460C0902 12345678 405EC000").Size, "v_fmamk_f64")
	assert.EqualValues(t, 4, decode(t, isa.GFX1200, "BE8001FE 23456789 00000001").Size)
}

func TestGfx1250ClassesAndTraits(t *testing.T) {
	for text, want := range map[string]struct {
		class  isa.Class
		traits isa.Traits
	}{
		"s_set_vgpr_msb 0":              {isa.ClassSilent, 0},
		"s_wait_alu 0":                  {isa.ClassSilent, 0},
		"s_delay_alu 0":                 {isa.ClassSilent, 0},
		"s_wait_xcnt 0":                 {isa.ClassImmed, isa.WaitTranslation},
		"s_wait_tensorcnt 0":            {isa.ClassImmed, isa.WaitCount},
		"s_monitor_sleep 1":             {isa.ClassImmed, 0},
		"s_barrier_wait 0xffff":         {isa.ClassImmed, isa.Barrier},
		"s_setprio_inc_wg 1":            {isa.ClassSALU, 0},
		"s_get_pc_i64":                  {isa.ClassSALU, 0},
		"s_add_pc_i64":                  {isa.ClassSALU, isa.Indirect},
		"s_swap_pc_i64":                 {isa.ClassSALU, isa.Indirect | isa.Call},
		"tensor_load_to_lds":            {isa.ClassVMEM, isa.Load},
		"flat_load_monitor_b32":         {isa.ClassFLAT, isa.Load},
		"v_wmma_scale_f32_32x16x128_f4": {isa.ClassVALU, isa.Matrix | isa.ScaledMatrix},
		"v_wmma_ld_scale_paired_b32":    {isa.ClassVALU, 0},
		"v_mov_b64_e32":                 {isa.ClassVALU, isa.WideMove},
	} {
		in := parse(t, isa.GFX1250, text)
		assert.Equal(t, want.class, in.Class, text)
		assert.Equal(t, want.traits, in.Traits, text)
	}
}

func TestGfx1170HasTheMatrixOpcodesOfGfx1200(t *testing.T) {
	const wmma, add = "CC404000 1C020100", "06000100"
	assert.Equal(t, decode(t, isa.GFX1200, wmma).String(), decode(t, isa.GFX1170, wmma).String())
	assert.NotEqual(t, decode(t, isa.GFX1150, wmma).String(), decode(t, isa.GFX1170, wmma).String())
	assert.Equal(t, decode(t, isa.GFX1150, add).String(), decode(t, isa.GFX1170, add).String())
}

func TestVGPRBanks(t *testing.T) {
	mode := decode(t, isa.GFX1250, "BF8600E4").NextMode()
	in, err := isa.Decode(parseWords(t, "D6130001 04120702"), mode)
	require.NoError(t, err)
	assert.Equal(t, "v_fma_f32 v1 /*v769*/, v2, v3 /*v259*/, v4 /*v516*/", in.String())
	assert.EqualValues(t, 769, in.Operands()[0].Register)
	assert.Equal(t, mode, in.NextMode())
}

// Every opcode of the stored sample follows an s_set_vgpr_msb that gives its operands different banks.
func TestVGPRBanksOfEveryOpcode(t *testing.T) {
	needLLVM(t)
	var probes []encoding.Words
	for _, s := range readSamples(t) {
		if s.mode.Target == isa.GFX1250 && len(s.Code) <= 16 {
			for _, banks := range []uint32{0xe4, 0x1b} {
				w := encoding.Words{0xBF860000 | banks}
				for i := range len(s.Code) / 4 {
					w[1+i] = binary.LittleEndian.Uint32(s.Code[4*i:])
				}
				probes = append(probes, w)
			}
		}
	}
	all := newTally()
	require.NoError(t, objdump.ListProbes("gfx1250", probes, func(probe int, offset uint64, line objdump.Line) {
		mode := isa.Mode{Target: isa.GFX1250, VGPRBanks: uint8(probes[probe][0])}
		in, _ := isa.Decode(line.Code, mode)
		pastTheLast := func(o isa.Operand) bool { return o.Register+uint16(o.Count) > 1024 } // LLVM cannot name those
		if offset == 4 && !line.Flawed() && !slices.ContainsFunc(in.Operands(), pastTheLast) {
			all.compare(line.Code, line, mode)
		}
	}))
	require.Greater(t, all.compared, 5000)
	all.check(t, "gfx1250 with banks")
}
