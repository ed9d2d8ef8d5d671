package decode_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

const (
	opTranscendental, opReplay, opSignal = 11, 79, 122
	opTensor, opWMMA8, opScaleLoad       = 171, 178, 183
)

func launched1250() *encode.Stream { return launchIn(encode.NewGfx1250()) }

// These are the categories and cycles that rocprofv3's results for a real capture show.
func TestGfx1250AsSeenInResults(t *testing.T) {
	s := launched1250()
	s.Header = encode.Fields{"fast_transcendentals": 1}
	w := s.Start(100, slot0)
	w.Op(110, opTranscendental)
	w.Op(112, opTensor)
	w.Issue(150, immed)
	w.Issue(160, immed)
	w.Op(161, opSignal)
	w.Issue(200, immed)
	for _, time := range []int64{210, 218} {
		w.Op(time-1, opScaleLoad)
		w.Op(time, opWMMA8)
	}
	w.Op(226, opWMMA8)
	w.End(240)
	const scaled = "v_wmma_scale_f32_32x16x128_f4"
	r := decodeBytes(t, s.Bytes(), programFor(t, isa.GFX1250,
		"v_exp_f32_e32", "s_set_vgpr_msb 1", "tensor_load_to_lds", "s_wait_alu 0", "s_wait_xcnt 0", "s_wait_tensorcnt 0", "s_delay_alu 0",
		"s_barrier_signal -1", "s_barrier_wait 0xffff", scaled, scaled, "v_wmma_f32_32x16x128_f4", "s_endpgm"))
	assert.Equal(t, []string{
		"valu 110 0 2", "vmem 112 0 1", "immed 113 37 38", "immed 151 9 10", "message 161 0 1", "immed 162 38 39",
		"valu 209 0 9", "valu 217 0 9", "valu 226 0 8", "message 234 0 6",
	}, r.timings(0))
	assert.Equal(t, []int{0, 2, 4, 5, 7, 8, 9, 10, 11, 12}, r.lines(0))
	require.Equal(t, []record.DiagnosticKind{record.UnverifiedFormat}, r.kinds())
	assert.Contains(t, r.Diagnostics[0].Message, "10 of its 10 instructions found their place in the code, with 0 mismatches")
	assert.Equal(t, isa.GFX1250, r.Info.Target)
}

// The bytes are written from the format's description, so they do not share the encoder's tables.
func TestGfx1250Bytes(t *testing.T) {
	stream := []byte{
		0x91, 0x82, 0x04, 0, 0, 0, 0, 0, // HEADER: version 5, WGP 9
		0x0c, 0xa4, 0x01, 0x80, // START: WGP 9, slot 3
		0x03,       // VALU of an empty place, 1 cycle on
		0x50,       // NOP
		0x3e,       // TIME, 4 on
		0xa6, 0x64, // TIME_MEDIUM, 100 on
		0x92, 0xb1, 0x00, // INST: 1 on, slot 3, op 11
		0x33,       // VALU of the first place, 4 on
		0x08,       // TIME, 1 on
		0x0d, 0x0d, // IMMED: 2 on, slot 3
		0x26, 0x01, 0x00, // LDS_CONFIG, 1 on
		0x82, 0x01, 0x10, // INST: slot 3, op 256
		0x51, 0x20, 0x00, // MISC: a trace stall begins
		0xc1, 0x22, 0x07, // END: 5 on, WGP 9, slot 3
	}
	r := decodeBytes(t, append(stream, make([]byte, -len(stream)&31)...), decode.Options{})
	assert.Equal(t, record.Place{CU: 9, Slot: 3}, r.Waves[0].Place)
	assert.Equal(t, []string{"valu 106 0 4", "valu 110 0 1", "immed 111 2 3", "message 114 0 5"}, r.timings(0))
	assert.Equal(t, []record.Event{{Time: 114, Kind: record.EventTraceStallBegin}}, r.Events)
	assert.NotContains(t, r.kinds(), record.Damaged)
	assert.Contains(t, r.Diagnostics[len(r.Diagnostics)-1].Message, "none of it could be held against code")
}

func TestGfx1250RecentList(t *testing.T) {
	var recent token.Recent
	for _, slot := range []uint8{1, 2, 3, 1, 4, 5, 6, 4} {
		recent.Touch(slot)
	}
	assert.Equal(t, token.Recent{Slots: [5]uint8{4, 6, 5, 1, 3}, Len: 5}, recent)
	for code, want := range map[uint64][2]int64{0: {0, 1}, 7: {1, 4}, 11: {2, 4}, 12: {3, 1}, 13: {3, 2}, 14: {4, 1}, 15: {4, 2}} {
		place, delta := token.Gfx1250VALU(code)
		assert.Equal(t, want, [2]int64{int64(place), delta}, code)
	}
}

// Seven waves do not fit the list, and the stream is several batches long.
func TestGfx1250VALUTokensFindTheirWaves(t *testing.T) {
	s, rng := launched1250(), rand.New(rand.NewPCG(1, 2))
	var waves []encode.Wave
	for slot := range uint8(7) {
		waves = append(waves, s.Start(10, record.Place{Slot: 2 * slot}))
	}
	want, time := make([][]int64, len(waves)), int64(20)
	for range 100_000 {
		i := rng.IntN(1 + rng.IntN(len(waves)))
		time += 1 + rng.Int64N(4)
		waves[i].Issue(time, valu)
		want[i] = append(want[i], time)
	}
	stream := s.Bytes()
	require.Less(t, len(stream), 200_000, "most are VALU tokens, of one byte")
	r := decodeBytes(t, stream, decode.Options{})
	require.Greater(t, r.Batches, 1)
	for i, w := range r.Waves {
		var got []int64
		for _, inst := range w.Instructions {
			got = append(got, inst.Time)
		}
		require.True(t, slices.Equal(want[i], got), "wave %d", i)
	}
}

func TestGfx1250Replay(t *testing.T) {
	// The padding moves the end of the first batch through the tokens of the replay.
	for padding := 0; padding < 40; padding++ {
		s := launched1250()
		w := s.Start(100, slot0)
		w.Issue(110, valu)
		w.Issue(120, vmem)
		w.Issue(125, immed)
		w.Issue(130, immed)
		w.Op(140, opReplay)
		w.Ready(150)
		w.Issue(160, vmem)
		w.Ready(160)
		w.Issue(165, immed)
		w.Issue(170, immed)
		w.Ready(175)
		w.Issue(180, valu)
		w.End(190)
		stream := bytes.TrimRight(s.Bytes(), "\x00")
		filler := bytes.Repeat([]byte{0x10}, 60<<10-len(stream)+padding) // NOP tokens
		stream = slices.Concat(stream[:8], filler, stream[8:], make([]byte, 8192))
		r := decodeBytes(t, stream, programFor(t, isa.GFX1250, aVALU, "global_load_b32", "s_wait_xcnt 0", "s_wait_loadcnt 0", aVALU, "s_endpgm"))
		require.Equal(t, []string{"valu 110 0 1", "vmem 119 41 42", "immed 161 4 5", "immed 166 4 5", "valu 175 5 6", "message 181 0 9"}, r.timings(0))
		require.Equal(t, []int{0, 1, 2, 3, 4, 5}, r.lines(0))
		require.Equal(t, []string{"idle 10", "exec 9", "stall 41", "exec 1", "wait 10", "exec 4", "stall 5", "exec 10"}, r.timeline(0))
	}
}

func TestGfx1250WideMoveTakesTwoCycles(t *testing.T) {
	s := launched1250()
	w := s.Start(100, slot0)
	play(w, 110, salu, valu, jump, valu, next)
	w.End(150)
	r := decodeBytes(t, s.Bytes(), programFor(t, isa.GFX1250, "s_mov_b32", "v_mov_b64_e32", "s_cbranch_scc1 65534", "s_endpgm"))
	assert.Equal(t, []string{"salu 110 0 1", "valu 118 0 2", "jump 126 0 1", "valu 134 0 2", "next 142 0 1", "message 143 0 7"}, r.timings(0))
}

func TestGfx1250Dispatch(t *testing.T) {
	s := encode.NewGfx1250()
	s.Launch(0, encode.Launch{Address: base, Rsrc1: 63, Rsrc2: 160<<15 | 32<<1})
	d := decodeBytes(t, s.Bytes(), decode.Options{}).Dispatches[0]
	assert.Equal(t, []int{32, 1024, 32, 320 << 10}, []int{d.WaveSize, d.VGPRs, d.UserSGPRs, d.LDSBytes})
}

func TestGfx1250Damage(t *testing.T) {
	s := launched1250()
	s.Start(100, slot0).End(120)
	good := s.Bytes()
	for _, unknown := range []byte{0x0f, 0x0a, 0x15} {
		r := decodeBytes(t, slices.Concat(good[:8], []byte{unknown}, good[8:], make([]byte, 31)), decode.Options{})
		assert.Contains(t, r.kinds(), record.Damaged)
		assert.Equal(t, []string{"100 start 0x100", "120 end 0x100"}, r.residence(), "one byte is skipped")
	}
	noise := make([]byte, 1<<16)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	r := decodeBytes(t, slices.Concat(good[:8], noise), decode.Options{})
	assert.Contains(t, r.kinds(), record.Damaged)
	assert.Empty(t, r.Waves)
}

func FuzzGfx1250(f *testing.F) {
	code := programFor(f, isa.GFX1250, "v_mov_b64_e32", "global_load_b32", "s_wait_xcnt 0", "v_wmma_scale_f32_32x16x128_f4",
		"s_cbranch_scc1 65531", "s_add_pc_i64", "s_endpgm")
	opening := launched1250()
	opening.Start(1, slot1)
	opening.Token(1, token.Time, nil)
	head := bytes.TrimRight(opening.Bytes(), "\x00")
	s := encode.NewGfx1250()
	w := s.Start(0, slot0)
	for i, op := range []uint64{10, 10, 47, opReplay, 47, 19, opScaleLoad, opWMMA8, 4, 5, 6, 117} {
		w.Ready(int64(3 * i))
		w.Op(int64(3*i+2), op)
	}
	w.NewPC(40, base+entry)
	w.End(50)
	f.Add(false, s.Bytes()[8:])
	f.Add(true, s.Bytes()[8:])
	f.Fuzz(func(t *testing.T, split bool, tokens []byte) {
		stream := slices.Concat(head, tokens)
		if split { // the padding puts a batch's end among the tokens
			stream = slices.Concat(head, make([]byte, 60<<10-len(head)-len(tokens)%4096/2), tokens, make([]byte, 8192))
		}
		for _, wave := range decodeBytes(t, stream, code).Waves {
			for _, inst := range wave.Instructions {
				require.GreaterOrEqual(t, inst.Time, wave.Begin)
			}
		}
		for tok, err := range decode.Tokens(bytes.NewReader(slices.Concat(head, tokens))) {
			require.True(t, err == nil && tok.BitOffset%8 == 0 && tok.Bits > 0, "%+v %v", tok, err)
		}
	})
}
