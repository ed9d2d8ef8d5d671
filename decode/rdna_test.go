package decode_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

var rdna = generations[1:]

const trapEntry, trapReturn = 6, 117

func TestRDNATiming(t *testing.T) {
	eachGeneration(t, rdna, func(t *testing.T, generation int) {
		s := launched(generation)
		w := s.Start(100, slot0)
		w.Issue(110, salu)
		w.Ready(115)
		w.Issue(120, valu)
		w.Issue(200, immed)
		w.Token(210, token.Inst, encode.Fields{"op": 11, "wide": 1})
		w.End(250)
		r := decodeBytes(t, s.Bytes(), decode.Options{})
		assert.Equal(t, []string{"salu 110 0 1", "valu 115 5 6", "immed 121 79 80", "valu 210 0 8", "message 218 0 32"}, r.timings(0))
		assert.Equal(t, []string{"idle 10", "exec 5", "stall 5", "exec 1", "wait 80", "exec 49"}, r.timeline(0))
	})
}

// gfx12 writes READY on time, so it shows what the late READY of gfx10 and gfx11
// must come to, wherever in its cycle that is written.
func TestLateReadyEqualsPunctualReady(t *testing.T) {
	for seed := range uint64(300) {
		build := func(generation int) *result {
			random, s := rand.New(rand.NewPCG(seed, 1)), launched(generation)
			for time := int64(10); time < 200; time += 1 + random.Int64N(2) {
				var cycle []func()
				for range random.IntN(5) {
					place := record.Place{Slot: uint8(random.IntN(2))}
					w := s.Wave(place)
					cycle = append(cycle, []func(){
						func() { w.Ready(time - 1) }, func() { w.Ready(time - 1) }, func() { w.Ready(time - 1) },
						func() { w.Issue(time, valu) }, func() { w.Issue(time, valu) }, func() { w.Issue(time, salu) },
						func() { w.Issue(time, immed) }, func() { w.Op(time, 19) }, func() { s.Token(time, token.ALUExec, nil) },
						func() { s.Start(time, place) }, func() { w.End(time) }, func() { w.Op(time, trapEntry) }, func() { w.Op(time, trapReturn) },
					}[random.IntN(13)])
				}
				for _, add := range cycle {
					add()
				}
			}
			return decodeBytes(t, s.Bytes(), decode.Options{})
		}
		want := build(12)
		for _, generation := range []int{10, 11} {
			got := build(generation)
			require.Len(t, got.Waves, len(want.Waves))
			for i := range want.Waves {
				require.Equal(t, want.timings(i), got.timings(i), "seed %d, wave %d", seed, i)
				require.Equal(t, want.timeline(i), got.timeline(i), "seed %d, wave %d", seed, i)
			}
		}
	}
}

func TestRDNACyclesDependOnGenerationAndHeader(t *testing.T) {
	for _, c := range []struct {
		generation int
		op         uint64
		want       []string
	}{
		{10, 13, []string{"valu 110 0 16"}}, {11, 13, []string{"valu 110 0 2"}},
		{11, 10, []string{"valu 110 0 8"}}, {12, 147, []string{"valu 110 0 32"}},
		{10, 30, []string{"flat 110 0 1"}}, {11, 30, []string{"flat 110 0 4"}},
		{11, 118, []string{"lds 110 0 6"}}, {12, 118, []string{"bvh 110 0 6"}},
		{12, 255, []string{"vmem 110 0 34"}}, {11, 20, nil},
	} {
		s := launched(c.generation)
		s.Header = encode.Fields{"double_rate": 4, "derate": 2}
		s.Start(100, slot0).Op(110, c.op)
		assert.Equal(t, c.want, decodeBytes(t, s.Bytes(), decode.Options{}).timings(0), "%+v", c)
	}
}

func TestRDNAOtherSIMD(t *testing.T) {
	s := launched(11)
	s.Traced = record.Place{SA: 1, CU: 2, SIMD: 1}
	s.Start(100, s.Traced).Op(110, 92)
	r := decodeBytes(t, s.Bytes(), decode.Options{})
	assert.Equal(t, []record.OtherSIMD{{Time: 110, Duration: 3, SA: 1, CU: 2, Category: vmem}}, r.OtherSIMD)
	assert.Empty(t, r.Waves[0].Instructions)
}

func TestRDNATrapAndContextSave(t *testing.T) {
	eachGeneration(t, rdna, func(t *testing.T, generation int) {
		code := program(t, generation, "s_mov_b32 s0, 0", "v_mov_b32 v0, 0", "s_endpgm")
		resume := func(s *encode.Stream, w encode.Wave) *result {
			play(w, 320, valu, immed) // the handler's own
			w.Op(400, trapReturn)
			w.NewPC(404, base+entry+4)
			w.End(play(w, 420, valu))
			r := decodeBytes(t, s.Bytes(), code)
			assert.Equal(t, []int{0, -1, 1, 2}, r.lines(0))
			assert.Equal(t, "context 160 0 241", r.timings(0)[1])
			assert.Empty(t, r.Diagnostics)
			return r
		}
		s := launched(generation)
		w := s.Start(100, slot0)
		w.Issue(120, salu)
		w.Op(160, trapEntry)
		resume(s, w)

		s = launched(generation)
		w = s.Start(100, slot0)
		w.Issue(120, salu)
		s.Token(140, token.Misc, encode.Fields{"flags": 1 << 3})
		w.Issue(150, valu)
		w.Token(160, token.Start, encode.Fields{"count": 66})
		w.Token(200, token.Start, encode.Fields{"count": 80}) // ignored
		w.Token(300, token.Start, encode.Fields{"count": 68})
		r := resume(s, w)
		assert.Equal(t, 2, r.Waves[0].ContextSaves)
		assert.Equal(t, []string{"100 start 0x100", "160 end 0x100", "300 start 0x100", "428 end 0x100"}, r.residence())
	})
}

func TestRDNAStartInABusySlot(t *testing.T) {
	for _, lost := range []bool{false, true} {
		s := launched(11)
		s.Start(100, slot0).Issue(110, valu)
		want := []string{"100 start 0x100", "200 start 0x100", "300 end 0x100"}
		if lost {
			s.LosePackets(150)
			want = slices.Insert(want, 1, "199 end 0x0")
		}
		s.Start(200, slot0).End(300)
		r := decodeBytes(t, s.Bytes(), decode.Options{})
		assert.Equal(t, want, r.residence())
		assert.False(t, r.Waves[0].Complete)
		assert.EqualValues(t, 115, r.Waves[0].End)
		assert.True(t, r.Waves[1].Complete)
	}
}

func TestRDNAAddressThatTrailsTheEnd(t *testing.T) {
	const setPC = 5
	s := launched(11)
	w := s.Start(100, slot0)
	w.Op(110, setPC)
	w.End(130)
	for time := range int64(100_000) { // fills more than a batch
		s.Token(140+time, token.ALUExec, nil)
	}
	w.NewPC(200_000, base+entry+8)
	r := decodeBytes(t, s.Bytes(), program(t, 11, "s_setpc_b64 s[0:1]", "s_nop 0", "s_endpgm"))
	assert.Greater(t, r.Batches, 1)
	assert.Equal(t, []int{0, 2}, r.lines(0))
}

func TestGfx12LongStart(t *testing.T) {
	s := launched(12)
	w := s.Wave(slot1)
	w.Token(100, token.StartLong, encode.Fields{"count": 127, "workgroup": 9})
	s.Token(100, token.MemExec, encode.Fields{"unit": 3}) // begins with a 1, so it continues the start
	w.Issue(110, salu)
	w.End(120)
	r := decodeBytes(t, s.Bytes(), decode.Options{})
	assert.Equal(t, 9, r.Waves[0].Workgroup)
	assert.Equal(t, []string{"salu 110 0 1", "message 111 0 9"}, r.timings(0))
}

func TestRDNAShaderData(t *testing.T) {
	for generation, want := range map[int][]uint8{10: {1, 0}, 11: {1}, 12: {1, 2}} {
		s := launched(generation)
		w, flag := s.Wave(elsewhere), map[bool]string{false: "void", true: "origin"}[generation == 12]
		w.Token(100, token.DataShort, encode.Fields{"value": 200})
		w.Token(100, token.Data, encode.Fields{"value": 200, flag: 1})
		var flags []uint8
		for _, data := range decodeBytes(t, s.Bytes(), decode.Options{}).ShaderData {
			assert.Equal(t, record.ShaderData{Time: 100, Value: 200, Place: elsewhere, Flags: data.Flags}, data)
			flags = append(flags, data.Flags)
		}
		assert.Equal(t, want, flags, "gfx%d", generation)
	}
}

func TestRDNARoutineEventsOnRequest(t *testing.T) {
	s := launched(11)
	s.Token(10, token.Misc, encode.Fields{"flags": 1<<1 | 1<<6})
	s.Token(20, token.Misc, encode.Fields{"flags": 1 << 1})
	s.Token(30, token.Event, encode.Fields{"id": 7})
	throttle, flush := record.Event{Time: 10, Kind: record.EventThrottleBegin}, record.Event{Time: 30, Kind: record.EventComputeFlush}
	assert.Equal(t, []record.Event{throttle, flush}, decodeBytes(t, s.Bytes(), decode.Options{}).Events)
	assert.Equal(t,
		[]record.Event{{Time: 10, Kind: record.EventCacheRinse}, throttle, {Time: 20, Kind: record.EventCacheRinse}, flush},
		decodeBytes(t, s.Bytes(), decode.Options{RoutineEvents: true}).Events)
}
