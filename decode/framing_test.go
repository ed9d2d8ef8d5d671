package decode_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

func (r *result) findings() (list []string) {
	for _, d := range r.Diagnostics {
		list = append(list, fmt.Sprint(d.Severity, " ", d.Kind))
	}
	return list
}

// cutOut opens a stream as a cut-out of a launch on pipe 1. It also returns a function
// that gives its bytes, without the opening clock and the padding of a recording.
func cutOut(s *encode.Stream, generation int) (*encode.Stream, func() []byte) {
	s.Header = encode.Fields{"double_buffered": 1}
	write := func(pipe, number, value uint64) {
		if generation == 9 {
			s.Token(0, token.RegCS, encode.Fields{"not_engine": 1, "pipe": pipe, "register": number, "value": value})
		} else {
			s.Token(0, token.Reg, encode.Fields{"compute": 1, "pipe": pipe, "register": number, "value": value})
		}
	}
	write(1, token.RegProgramLo, (base+entry)>>8&(1<<32-1))
	write(1, token.RegProgramHi, base>>40)
	write(0, token.RegThreadsX, 256)
	write(0, token.RegThreadsY, 2)
	write(0, token.RegThreadsZ, 1)
	write(0, token.RegRsrc1, 0x15)
	write(0, token.RegRsrc3, 0)
	s.EnableMarkers(0)
	s.Load(0, objectID, base, 1<<20)
	if generation == 9 {
		write(1, token.RegInitiator, token.InitiatorLaunch)
	} else {
		s.Token(0, token.RegInit, encode.Fields{"type": 2, "pipe": 1, "value": token.InitiatorLaunch})
	}
	return s, func() []byte {
		stream := s.Bytes()
		if generation == 9 {
			const resetAndStamp = 10
			stream = slices.Delete(stream, token.HeaderSize, token.HeaderSize+resetAndStamp)
		}
		return append(stream, 0, 0, 0, 0)
	}
}

func startOnPipe1(s *encode.Stream, time int64, place record.Place) encode.Wave {
	w := s.Wave(place)
	w.Token(time, token.Start, encode.Fields{"pipe": 1, "count": 64})
	return w
}

func TestCutOut(t *testing.T) {
	eachGeneration(t, []int{9, 12}, func(t *testing.T, generation int) {
		code := program(t, generation, "s_mov_b32 s0, 0", "s_endpgm")
		s, stream := cutOut(encode.New(generation), generation)
		own := startOnPipe1(s, 100, slot0)
		end := play(own, 120, salu)
		assert.Equal(t, []string{"error cut_off"}, decodeBytes(t, stream(), code).findings(), "its own wave lacks an end")

		finish(generation, own, end)
		r := decodeBytes(t, stream(), code)
		assert.Empty(t, r.findings())
		require.Len(t, r.Dispatches, 1)
		assert.Equal(t, [3]uint32{256, 2, 1}, r.Dispatches[0].WorkgroupSize)
		assert.EqualValues(t, 0x15, r.Dispatches[0].Rsrc1)
		assert.Equal(t, []int{0, 1}, r.lines(0))

		s.Header = nil
		assert.Equal(t, r, decodeBytes(t, stream(), code), "without the header's bit")

		// The dispatch before is still ending, and the next has begun.
		older := s.Wave(slot1)
		for time := int64(1000); time < 20_000; time += 1000 {
			s.Realtime(time, uint64(time))
		}
		finish(generation, older, play(older, 20_000, salu, salu))
		s.Wave(elsewhere).End(200)
		s.Launch(20_100, encode.Launch{Address: base + entry, Workgroup: [3]uint32{64, 1, 1}})
		play(s.Start(20_200, slot0), 20_220, salu)
		r = decodeBytes(t, stream(), code)
		assert.Equal(t, []string{"note started_late", "note cut_off"}, r.findings())
		assert.Equal(t, [3]uint32{64, 1, 1}, r.Dispatches[1].WorkgroupSize)
	})
}

func TestCutOutOfGfx1250(t *testing.T) {
	s, stream := cutOut(encode.NewGfx1250(), 12)
	startOnPipe1(s, 100, elsewhere).End(200)
	r := decodeBytes(t, stream(), decode.Options{})
	assert.Equal(t, []string{"note unverified_format"}, r.findings())
	assert.Equal(t, [3]uint32{256, 2, 1}, r.Dispatches[0].WorkgroupSize)
}

func TestCutOutCannotTimeItsFirstSilence(t *testing.T) {
	s, stream := cutOut(encode.New(9), 9)
	startOnPipe1(s, 100, elsewhere).End(50_000)
	assert.Equal(t, []string{"warning clock_restart"}, decodeBytes(t, stream(), decode.Options{}).findings())
}

// buffers gives a gfx9 recording the header chunk of one with several buffers.
func buffers(s *encode.Stream) []byte {
	s.Header = encode.Fields{"double_buffered": 1}
	return slices.Insert(s.Bytes(), token.HeaderSize, make([]byte, token.BlockSize-token.HeaderSize)...)
}

func TestJoinedBuffers(t *testing.T) {
	code := program(t, 9, "s_mov_b32 s0, 0", "s_endpgm")
	whole := launched(9)
	w := whole.Start(100, slot0)
	finish(9, w, play(w, 120, salu))
	want := decodeBytes(t, whole.Bytes(), code)
	assert.Equal(t, want, decodeBytes(t, buffers(whole), code))
	assert.Contains(t, decodeBytes(t, append(buffers(whole), 0, 0), code).findings(), "error damaged")

	r := decodeBytes(t, bytes.Repeat(buffers(whole), 2), code)
	assert.Equal(t, []string{"note clock_restart"}, slices.Compact(r.findings()), "a pause while no wave runs")
	assert.True(t, r.Waves[0].Complete && r.Waves[1].Complete)

	interrupted := launched(9)
	play(interrupted.Start(100, slot0), 120, salu)
	interrupted.Start(100, elsewhere)
	r = decodeBytes(t, slices.Concat(buffers(interrupted), buffers(whole)), code)
	assert.Equal(t, []string{"error packets_lost", "note clock_restart"}, r.findings())
	assert.True(t, r.Waves[0].Broken && r.Waves[1].Complete)
}

func TestChipInTheHeaderDecidesUnits(t *testing.T) {
	for chip, want := range map[uint64]int{4: 512, 5: 512, 6: 1280} {
		s := encode.New(9)
		s.Header = encode.Fields{"chip": chip}
		s.Launch(0, encode.Launch{Address: base, Rsrc2: 1 << 15})
		assert.Equal(t, want, decodeBytes(t, s.Bytes(), decode.Options{}).Dispatches[0].LDSBytes, chip)
	}
}

func TestContextSwitchesAreMarked(t *testing.T) {
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		s := launched(generation)
		w := s.Start(100, elsewhere)
		w.Token(200, token.Start, encode.Fields{"count": 66})
		if generation == 9 {
			w.End(240)
		}
		w.Token(300, token.Start, encode.Fields{"count": 68})
		w.End(400)
		var marks []bool
		for _, e := range decodeBytes(t, s.Bytes(), decode.Options{}).Occupancy {
			marks = append(marks, e.ContextSwitch)
		}
		assert.Equal(t, []bool{false, true, true, false}, marks)
	})
}
