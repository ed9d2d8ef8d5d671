package decode_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

func TestGfx9Timing(t *testing.T) {
	s := launched(9)
	w := s.Start(100, slot0)
	w.Issue(120, salu)
	w.Ready(128)
	w.Issue(140, valu)
	w.Issue(200, immed)
	w.Issue(208, message) // a barrier
	w.Issue(260, immed)
	w.Ready(268)
	finish(9, w, 276)
	r := decodeBytes(t, s.Bytes(), decode.Options{})
	assert.Equal(t, []string{"salu 120 0 4", "valu 128 12 16", "immed 144 60 60", "immed 208 56 56", "message 268 8 12"}, r.timings(0))
	assert.Equal(t, []string{"idle 20", "exec 8", "stall 12", "exec 4", "wait 60", "exec 4", "wait 56", "exec 4", "stall 12", "idle 4"}, r.timeline(0))
	assert.True(t, r.Waves[0].Complete)
}

func TestGfx9StallLongerThan32Bits(t *testing.T) {
	s := launched(9)
	w := s.Start(100, slot0)
	w.Issue(120, salu)
	w.Issue(120+1<<33, immed)
	finish(9, w, 128+1<<33)
	assert.EqualValues(t, 1<<33, decodeBytes(t, s.Bytes(), decode.Options{}).Waves[0].Instructions[1].Stall)
}

func TestGfx9Clock(t *testing.T) {
	reset, origin := encode.Fields{"kind": token.Gfx9MiscTimeReset}, uint64(1<<40)
	for name, c := range map[string]struct {
		stamps []uint64
		want   int64
		kinds  []record.DiagnosticKind
	}{
		"a stamp sets it":                   {[]uint64{origin + 5003}, 5000, nil},
		"one before the origin is ignored":  {[]uint64{origin - 400}, 100, nil},
		"it goes on across the wrap":        {[]uint64{origin + 1<<47 - 4}, 1<<47 - 4, nil},
		"joined recordings run end to end":  {[]uint64{origin + 5000, origin, origin + 1000}, 5996, []record.DiagnosticKind{record.ClockRestart}},
		"a reset with no stamp only passes": {nil, 100, nil},
	} {
		s := encode.New(9)
		for _, stamp := range c.stamps {
			s.Token(100, token.Misc, reset)
			s.Token(100, token.Alloc, nil)
			s.Token(100, token.Stamp, encode.Fields{"value": stamp})
		}
		s.Token(100, token.Misc, reset)
		s.Start(100, elsewhere).End(100)
		r := decodeBytes(t, s.Bytes(), decode.Options{})
		assert.Equal(t, c.want, r.Occupancy[0].Time, name)
		assert.Equal(t, c.kinds, r.kinds(), name)
	}
}

func TestGfx9CounterWrapsAround(t *testing.T) {
	s := encode.New(9)
	s.Token(100, token.Misc, encode.Fields{"kind": token.Gfx9MiscTimeReset})
	s.Token(100, token.Stamp, encode.Fields{"value": 9000})
	s.Start(100, elsewhere).End(100)
	stream := s.Bytes()
	copy(stream[12:18], []byte{0x18, 0xFC, 0xFF, 0xFF, 0xFF, 0xFF}) // the opening stamp, 1,000 before the wrap
	assert.EqualValues(t, 10000, decodeBytes(t, stream, decode.Options{}).Occupancy[0].Time)
}

func TestGfx9ReplayStretchesTheInstructionItRepeats(t *testing.T) {
	const bufferReadReplay = 21
	s := launched(9)
	w := s.Start(100, slot0)
	play(w, 120, vmem, salu)
	w.Op(200, bufferReadReplay)
	w.Op(300, bufferReadReplay) // has no instruction left to stretch
	w.End(400)
	assert.Equal(t, []string{"vmem 120 80 84", "salu 128 0 4"}, decodeBytes(t, s.Bytes(), decode.Options{}).timings(0))
}

func TestGfx9DeletedInstructionPassesOnItsStall(t *testing.T) {
	const export = 8
	s := launched(9)
	w := s.Start(100, slot0)
	w.Issue(120, salu)
	w.Ready(128)
	w.Status(136, token.Gfx9Issued)
	w.Status(140, token.Gfx9Issued)
	w.Token(140, token.Inst, encode.Fields{"kind": export})
	w.Token(140, token.Inst, encode.Fields{"kind": 5})
	w.End(200)
	assert.Equal(t, []string{"salu 120 0 4", "valu 128 12 16"}, decodeBytes(t, s.Bytes(), decode.Options{}).timings(0))
}

func TestGfx9TrapAndContextSave(t *testing.T) {
	const trapEntry, pcWrite = 29, 7
	code := program(t, 9, "s_mov_b32 s0, 0", "v_mov_b32 v0, 0", "s_endpgm")
	resume := func(s *encode.Stream, w encode.Wave) *result {
		play(w, 200, valu, valu) // the handler's own
		w.Token(400, token.Inst, encode.Fields{"kind": pcWrite})
		w.NewPC(404, base+entry+4)
		finish(9, w, play(w, 420, valu))
		r := decodeBytes(t, s.Bytes(), code)
		assert.Equal(t, []int{0, -1, 1, 2}, r.lines(0))
		assert.Equal(t, "context 160 0 244", r.timings(0)[1])
		assert.Equal(t, []string{"100 start 0x100", "436 end 0x100"}, r.residence())
		assert.Empty(t, r.Diagnostics)
		return r
	}

	s := launched(9)
	w := s.Start(100, slot0)
	w.Issue(120, salu)
	w.Op(160, trapEntry)
	assert.Zero(t, resume(s, w).Waves[0].ContextSaves)

	s = launched(9)
	w = s.Start(100, slot0)
	w.Issue(120, salu)
	s.Token(140, token.Misc, encode.Fields{"kind": token.Gfx9MiscContextSave})
	w.Token(160, token.Start, encode.Fields{"count": 66})
	w.End(180)
	w.Token(300, token.Start, encode.Fields{"count": 68})
	r := resume(s, w)
	assert.Equal(t, 1, r.Waves[0].ContextSaves)
	assert.Equal(t, []record.Event{{Time: 140, Kind: record.EventContextSave}}, r.Events)
}

func TestGfx9WaveCutAtTheStart(t *testing.T) {
	s := launched(9)
	w := s.Wave(slot1)
	finish(9, w, play(w, 120, salu, valu, valu))
	r := decodeBytes(t, s.Bytes(), program(t, 9, "s_nop 0"))
	assert.EqualValues(t, 120, r.Waves[0].Begin)
	assert.Equal(t, []int{-1, -1, -1}, r.lines(0), "the first instruction is lost, and none has an address")
	assert.Equal(t, []record.DiagnosticKind{record.StartedLate, record.Unstitched}, r.kinds())
}

func TestGfx9PendingInstructionsOfACutWave(t *testing.T) {
	s := launched(9)
	w := s.Start(100, slot0)
	w.Issue(120, salu)
	w.Ready(128)
	w.Status(140, token.Gfx9Issued)
	r := decodeBytes(t, s.Bytes(), decode.Options{})
	assert.Equal(t, []string{"salu 120 0 4", "none 140 0 0"}, r.timings(0))
	assert.EqualValues(t, 144, r.Waves[0].End)
}

func TestGfx9SlotThatDoesNotExist(t *testing.T) {
	s := launched(9)
	w := s.Start(100, slot0)
	s.Start(104, record.Place{Slot: 12})
	finish(9, w, play(w, 120, salu))
	r := decodeBytes(t, s.Bytes(), decode.Options{})
	assert.Equal(t, []string{"100 start 0x100", "136 end 0x100"}, r.residence())
	assert.Contains(t, r.kinds(), record.Damaged)
}

func TestGfx9CountersDropToZeroWhenIdle(t *testing.T) {
	sample := func(time int64, value uint16) record.Counter {
		return record.Counter{Time: time, CU: 2, Bank: 1, Values: [4]uint16{value, 0, 0, value}}
	}
	for name, c := range map[string]struct {
		intervalAt int64
		want       []record.Counter
	}{
		"interval first": {0, []record.Counter{sample(100, 8191), sample(140, 8191), sample(400, 0), sample(400, 8191), sample(440, 0)}},
		"interval last":  {1000, []record.Counter{sample(100, 8191), sample(140, 8191), sample(400, 8191), sample(180, 0)}},
	} {
		s := launched(9)
		s.CounterInterval(c.intervalAt, 40)
		for _, time := range []int64{100, 140, 400} {
			s.Counters(time, 2, 1, [4]uint64{8191, 0, 0, 8191})
		}
		s.Token(420, token.Perf, encode.Fields{"sa": 1, "count0": 5})
		assert.Equal(t, c.want, decodeBytes(t, s.Bytes(), decode.Options{}).Counters, name)
	}
}

func TestGfx9RealtimeLowHalfWraps(t *testing.T) {
	s := launched(9)
	for _, word := range []uint64{token.OpcodeRealtime, 0xFFFF_FFFE, 3, 1} {
		s.Token(40, token.Reg, encode.Fields{"write": 1, "register": token.RegUserdataRT, "value": word})
	}
	assert.Equal(t, []record.Realtime{{Time: 40, Ticks: 4<<32 | 1}}, decodeBytes(t, s.Bytes(), decode.Options{}).Realtime)
}
