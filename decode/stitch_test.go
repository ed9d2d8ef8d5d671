package decode_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

const (
	aSALU = "s_mov_b32 s0, 0"
	aVALU = "v_mov_b32 v0, 0"
)

func TestWalk(t *testing.T) {
	mismatch, stopped := []record.DiagnosticKind{record.CodeMismatch}, []record.DiagnosticKind{record.CodeMismatch, record.Unstitched}
	for _, c := range []struct {
		name       string
		generation int
		code       []string
		ran        []record.Category
		lines      []int
		kinds      []record.DiagnosticKind
	}{
		{"a loop", 9, []string{aSALU, aVALU, "s_cbranch_scc1 65534"}, []record.Category{salu, valu, jump, valu, next}, []int{0, 1, 2, 1, 2, 3}, nil},
		{"global reports as flat", 9, []string{aSALU, "global_load_dword v0, v[0:1], off"}, []record.Category{salu, flat}, []int{0, 1, 2}, nil},
		{"silent instructions", 11, []string{"s_delay_alu 0", aSALU, "s_delay_alu 0", aVALU}, []record.Category{salu, valu}, []int{1, 3, 4}, nil},
		{"a wait on a register", 11, []string{aSALU, "s_waitcnt_vscnt s0, 0x0"}, []record.Category{salu, salu}, []int{0, 1, 2}, nil},
		{"two swapped", 9, []string{aSALU, aVALU, "ds_read_b32 v0, v0"}, []record.Category{salu, lds, valu}, []int{0, 1, 2, 3}, nil},
		{"a skipped instruction", 11, []string{aSALU, aVALU, "s_waitcnt vmcnt(0)"}, []record.Category{salu, immed, valu}, []int{0, 1, 2, 3}, nil},
		{"one with no token", 10, []string{aSALU, aVALU, aSALU}, []record.Category{salu, salu}, []int{0, 2, 3}, mismatch},
		{"a branch stops it", 12, []string{aSALU, "s_branch 0", aVALU}, []record.Category{salu, valu}, []int{0, -1, -1}, stopped},
		{"a load stops it", 9, []string{aSALU, "s_load_dword s0, s[0:1], 0x0", aVALU}, []record.Category{salu, valu}, []int{0, -1, -1}, stopped},
		{"it ends too soon", 11, []string{aSALU, "s_nop 0"}, []record.Category{salu}, []int{0, 1}, mismatch},
	} {
		s := launched(c.generation)
		w := s.Start(100, slot0)
		finish(c.generation, w, play(w, 120, c.ran...))
		r := decodeBytes(t, s.Bytes(), program(t, c.generation, append(c.code, "s_endpgm")...))
		assert.Equal(t, c.lines, r.lines(0), c.name)
		assert.Equal(t, c.kinds, r.kinds(), c.name)
	}
}

func TestCallsRestartAStoppedWalk(t *testing.T) {
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		s := launched(generation)
		w := s.Start(100, slot0)
		w.JumpTo(120, base+entry+4*3)
		w.Issue(140, valu)
		w.JumpTo(160, base-4096) // into code that is not at hand
		w.Issue(180, valu)
		w.JumpTo(200, base+entry+4)
		finish(generation, w, play(w, 220, salu))
		r := decodeBytes(t, s.Bytes(), program(t, generation, "s_swappc_b64 s[0:1], s[2:3]", aSALU, "s_endpgm", aVALU, "s_setpc_b64 s[0:1]"))
		assert.Equal(t, []int{0, 3, 4, -1, -1, 1, 2}, r.lines(0))
		assert.Equal(t, []record.DiagnosticKind{record.Unstitched}, r.kinds())
		assert.EqualValues(t, 2, r.Diagnostics[0].Count)
	})
}

func TestGfx9MessagesAreRestoredButBarriersAreNot(t *testing.T) {
	s := launched(9)
	w := s.Start(100, slot0)
	finish(9, w, play(w, 120, salu, message, message, immed, message, immed))
	r := decodeBytes(t, s.Bytes(), program(t, 9, aSALU, "s_ttracedata", "s_sendmsg sendmsg(MSG_INTERRUPT)", "s_nop 0", "s_barrier", "s_endpgm"))
	assert.Equal(t, []int{0, 1, 2, 3, 4, 5}, r.lines(0))
	assert.Equal(t, []string{"message 128 0 4", "message 136 0 4", "immed 140 8 8", "immed 152 12 12"}, r.timings(0)[1:5])
}

func TestScaledMatrixTakesTheRoomAroundIt(t *testing.T) {
	const scaled = "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[0:7], v[0:7], v[0:3], v0, v0"
	for want, times := range map[string][2]int64{
		"valu 136 0 12": {140, 160}, "valu 136 0 8": {140, 144}, "valu 124 0 8": {124, 132}, "valu 124 0 4": {124, 128},
	} {
		s := launched(9)
		for i, place := range []record.Place{slot0, slot1} { // the second follows the first's links
			w, offset := s.Start(100, place), int64(i)*1000
			w.Issue(120+offset, salu)
			w.Issue(times[0]+offset, valu)
			finish(9, w, play(w, times[1]+offset, salu))
		}
		r := decodeBytes(t, s.Bytes(), program(t, 9, aSALU, scaled, aSALU, "s_endpgm"))
		r.Waves[1].Instructions[1].Time -= 1000
		assert.Equal(t, want, r.timings(0)[1])
		assert.Equal(t, want, r.timings(1)[1])
	}
}

// The loop is long enough for batches to end at every place in its body.
func TestSilentBarrierWaitsAcrossBatches(t *testing.T) {
	const trips = 60_000
	s := launched(12)
	s.Header = encode.Fields{"silent_barriers": 1}
	w := s.Start(100, slot0)
	w.Issue(101, salu)
	lines, timeline := []int{0}, []string{"idle 1"}
	for trip := range int64(trips) {
		time := 110 + 100*trip
		w.Issue(time, message)
		if waited := trip%7 != 0; !waited {
			w.Issue(time+1, immed)
		}
		w.Issue(time+60, immed)
		w.Issue(time+61, map[bool]record.Category{true: jump, false: next}[trip < trips-1])
		lines, timeline = append(lines, 1, 2, 3, 4), append(timeline, "exec 40", "wait 60")
	}
	w.End(110 + 100*trips)
	timeline[1] = "exec 10"
	r := decodeBytes(t, s.Bytes(), program(t, 12, aSALU, "s_barrier_signal -1", "s_barrier_wait 0xffff", "s_nop 0", "s_cbranch_scc1 65532", "s_endpgm"))
	assert.Greater(t, r.Batches, 10)
	require.True(t, slices.Equal(append(lines, 5), r.lines(0)))
	assert.True(t, slices.Equal(append(timeline, "exec 39"), r.timeline(0)))
	assert.Equal(t, []string{"message 210 0 1", "immed 211 0 1", "immed 212 59 59"}, r.timings(0)[5:8])
}

func TestSilentBarrierWaitFillsItsGap(t *testing.T) {
	s := launched(12)
	s.Header = encode.Fields{"silent_barriers": 1}
	w := s.Start(100, slot0)
	w.Issue(110, message)
	w.End(play(w, 200, valu))
	r := decodeBytes(t, s.Bytes(), program(t, 12, "s_barrier_signal -1", "s_barrier_wait 0xffff", aVALU, "s_endpgm"))
	assert.Equal(t, "immed 111 0 89", r.timings(0)[1])
	assert.Equal(t, []string{"idle 10", "exec 1", "wait 89", "exec 8"}, r.timeline(0))
}
