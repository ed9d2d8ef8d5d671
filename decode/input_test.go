package decode_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

// busyStream has overlapping waves that run the loop of busyProgram.
func busyStream(generation, waves int) []byte {
	s, random := launched(generation), rand.New(rand.NewPCG(1, 2))
	for i := range waves {
		time := int64(100 + 400*i)
		w := s.Start(time, record.Place{Slot: uint8(i % 8)})
		s.Start(time, record.Place{CU: 2, Slot: uint8(i % 8)}).End(time + 900)
		for trips := 1 + random.IntN(12); trips > 0; trips-- {
			w.Ready(time + 8)
			time = play(w, time+12+4*random.Int64N(20), valu, lds, immed, map[bool]record.Category{true: jump, false: next}[trips > 1])
		}
		finish(generation, w, time)
	}
	return s.Bytes()
}

func busyProgram(t testing.TB, generation int) decode.Options {
	return program(t, generation, aVALU, "ds_nop", "s_nop 0", "s_cbranch_scc1 65532", "s_endpgm")
}

// eachStream runs a test on a synthetic stream of each generation, and on the
// busiest stream of some real captures.
func eachStream(t *testing.T, waves int, test func(*testing.T, []byte, decode.Options)) {
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		test(t, busyStream(generation, waves), busyProgram(t, generation))
	})
	for name, file := range map[string]string{
		"gfx950-gemm": "trace_shader_engine_0_3.att", "gfx942-loads-long": "3466015_52193_shader_engine_0_6.att",
		"gfx1100-gemm": "trace_shader_engine_0_3.att", "gfx1201-gemm": "trace_shader_engine_0_3.att",
	} {
		t.Run(name, func(t *testing.T) {
			stream, err := os.ReadFile(filepath.Join(corpus.Streams(t, name), file))
			require.NoError(t, err)
			test(t, stream, decode.Options{})
		})
	}
}

func TestReadSizesDoNotMatter(t *testing.T) {
	eachStream(t, 1500, func(t *testing.T, stream []byte, options decode.Options) {
		want := decodeBytes(t, stream, options)
		require.NotEmpty(t, want.Waves)
		for _, wrap := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			got, err := collect(wrap(bytes.NewReader(stream)), options)
			require.NoError(t, err)
			require.True(t, assert.ObjectsAreEqual(want, got))
		}
	})
}

// One decoder takes every stream in turn, each after a refusal and half of itself.
func TestResetLeavesNothingBehind(t *testing.T) {
	var d decode.Decoder
	eachStream(t, 1500, func(t *testing.T, stream []byte, options decode.Options) {
		require.ErrorIs(t, d.Reset(bytes.NewReader([]byte("this is no trace")), options), decode.ErrNotATrace)
		_, err := d.Next()
		require.ErrorIs(t, err, decode.ErrNotATrace)
		require.NoError(t, d.Reset(bytes.NewReader(stream), decode.Options{}))
		_, err = d.Next()
		require.NoError(t, err)

		require.NoError(t, d.Reset(bytes.NewReader(stream), options))
		got, err := drain(&d)
		require.NoError(t, err)
		require.True(t, assert.ObjectsAreEqual(decodeBytes(t, stream, options), got))
	})
}

func TestCutKeepsTheWavesThatEnded(t *testing.T) {
	eachStream(t, 10, func(t *testing.T, stream []byte, options decode.Options) {
		whole := decodeBytes(t, stream, options)
		var endsAt []int // the byte at which each wave's END is whole
		for token, err := range decode.Tokens(bytes.NewReader(stream)) {
			require.NoError(t, err)
			if token.Kind == "END" {
				endsAt = append(endsAt, (int(token.BitOffset)+token.Bits+7)/8)
			}
		}
		// Synthetic streams are cut at every byte, and real ones at about 200.
		for size := 9; size < len(stream); size += 1 + len(stream)/4000*19 {
			cut := decodeBytes(t, stream[:size], options)
			ended, _ := slices.BinarySearch(endsAt, size+1)
			resident := len(cut.Occupancy) - 2*ended
			require.True(t, slices.Equal(whole.Occupancy[:len(cut.Occupancy)], cut.Occupancy) && resident >= 0, "cut at %d", size)
			for i, w := range cut.Waves {
				endSeen := slices.ContainsFunc(cut.Occupancy, func(e record.Occupancy) bool {
					return !e.Start && e.Place == w.Place && e.Time == whole.Waves[i].End
				})
				require.Equal(t, endSeen, w.Complete, "wave %d, cut at %d", i, size)
				require.True(t, !w.Complete || slices.Equal(whole.Waves[i].States, w.States) &&
					slices.EqualFunc(whole.Waves[i].Instructions, w.Instructions, func(a, b record.Instruction) bool {
						sameCode := whole.Code[a.Code] == cut.Code[b.Code]
						a.Code = b.Code
						return sameCode && a == b
					}), "wave %d, cut at %d", i, size)
			}
			if resident > 0 || (len(stream)-size)%32 != 0 {
				require.True(t, slices.Contains(cut.kinds(), record.CutOff) || slices.Contains(cut.kinds(), record.Damaged), "cut at %d", size)
			}
		}
	})
}

func TestFailedReadKeepsWhatCameBefore(t *testing.T) {
	stream, broken := busyStream(11, 50), errors.New("disk on fire")
	r, err := collect(io.MultiReader(bytes.NewReader(stream), iotest.ErrReader(broken)), decode.Options{})
	require.ErrorIs(t, err, broken)
	assert.Len(t, r.Waves, 50)
	assert.Contains(t, fmt.Sprint(r.Diagnostics), "disk on fire")
}

func TestRefusals(t *testing.T) {
	future := encode.New(12)
	future.Header = encode.Fields{"version": 6}
	for want, stream := range map[string][]byte{
		"empty":           nil,
		"shorter":         {0x11, 0x80},
		"nothing follows": busyStream(9, 1)[:8],
		"only zero bytes": make([]byte, 4096),
		"known header":    []byte("CodeObj,Vaddr,Instruction,Hitcount\n"),
		"newer than":      future.Bytes(),
	} {
		_, err := decode.New(bytes.NewReader(stream), decode.Options{})
		require.ErrorContains(t, err, want)
		require.ErrorIs(t, err, map[bool]error{true: decode.ErrUnsupported, false: decode.ErrNotATrace}[want == "newer than"])
	}
}

func randomBytes(seed uint64, n int) []byte {
	noise := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(noise)
	return noise
}

func TestNoiseIsNotTurnedIntoWaves(t *testing.T) {
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		good := busyStream(generation, 200)
		for seed := range uint64(200) {
			noise := randomBytes(seed, 4096<<(seed%5))
			r := decodeBytes(t, slices.Concat(good[:8], noise), decode.Options{})
			require.Empty(t, r.Occupancy, "seed %d", seed)
			require.Empty(t, r.Waves, "seed %d", seed)
			require.Equal(t, []record.DiagnosticKind{record.Damaged}, r.kinds())

			r = decodeBytes(t, slices.Concat(good, noise), decode.Options{})
			require.Contains(t, r.kinds(), record.Damaged)
			require.True(t, r.Waves[199].Complete, "what precedes the noise is kept")
			require.Less(t, len(r.Waves), 210)
		}
		r := decodeBytes(t, slices.Concat(good[:8], make([]byte, 1<<20-len(good[:8])+len(good)%32)), decode.Options{})
		assert.Equal(t, []record.DiagnosticKind{record.EmptyStream}, r.kinds())
	})
}

func TestRealDamage(t *testing.T) {
	stream, err := os.ReadFile(filepath.Join(corpus.Streams(t, "gfx9-damaged"), "flash_fwd_splitkv_mla_kernel_v0_se1.att"))
	require.NoError(t, err)
	r := decodeBytes(t, stream, decode.Options{})
	assert.Equal(t, []record.DiagnosticKind{record.Damaged}, r.kinds())
	assert.Zero(t, len(r.Waves))
}

func fuzzFamily(f *testing.F, family []int) {
	programs := map[int]decode.Options{}
	for _, generation := range generations {
		programs[generation] = program(f, generation, aVALU, "ds_nop", "s_nop 0", "s_cbranch_scc1 65532",
			map[bool]string{true: "s_barrier_wait 0xffff", false: "s_ttracedata"}[generation == 12], "s_setpc_b64 s[0:1]", "s_branch 65529", "s_endpgm")
	}
	for i, generation := range family {
		f.Add(uint8(i), busyStream(generation, 3)[8:])
	}
	f.Fuzz(func(t *testing.T, which uint8, tokens []byte) {
		generation := family[int(which)%len(family)]
		s := launched(generation)
		if generation == 12 {
			s.Header = encode.Fields{"silent_barriers": 1}
		}
		header := s.Bytes()[:8]
		if which >= 240 { // the padding puts a batch's end among the tokens
			before, after := make([]byte, 60<<10-len(tokens)%4096/4*2), make([]byte, 8192)
			decodeEveryWay(t, slices.Concat(header, before, tokens, after), programs[generation])
			return
		}
		stream := slices.Concat(header, tokens, make([]byte, 1+which%2*31))
		decodeEveryWay(t, stream, programs[generation])
		for _, err := range decode.Tokens(bytes.NewReader(stream)) {
			if err != nil {
				t.Fatal(err)
			}
		}
	})
}

func FuzzGfx9(f *testing.F) { fuzzFamily(f, generations[:1]) }
func FuzzRDNA(f *testing.F) { fuzzFamily(f, rdna) }
