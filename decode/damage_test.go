package decode_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

// The body of loopProgram has runs that look alike, so one instruction does not place a wave.
var loopBody = []record.Category{valu, valu, lds, valu, valu, smem, immed, valu, valu, salu}

const loopTrips = 12

func loopProgram(t *testing.T, generation int) decode.Options {
	return program(t, generation, aSALU,
		aVALU, aVALU, "ds_nop", aVALU, aVALU, map[bool]string{true: "s_load_dword s0, s[0:1], 0x0", false: "s_load_b32 s0, s[0:1], 0x0"}[generation < 11],
		"s_nop 0", aVALU, aVALU, aSALU, "s_cbranch_scc1 65525", "s_endpgm")
}

// runLoop runs a wave of loopProgram without its instructions from one index to another,
// and returns the lines of the rest. Instruction i issues at begin+20+8*i.
func runLoop(s *encode.Stream, generation int, place record.Place, begin int64, from, to int) (lines []int) {
	ran, all := []record.Category{salu}, []int{0}
	for trip := range loopTrips {
		ran = append(append(ran, loopBody...), map[bool]record.Category{true: jump, false: next}[trip < loopTrips-1])
		for line := range len(loopBody) + 1 {
			all = append(all, 1+line)
		}
	}
	w := s.Start(begin, place)
	for i, category := range ran {
		if i < from || i >= to {
			w.Issue(begin+20+8*int64(i), category)
		}
	}
	finish(generation, w, begin+20+8*int64(len(ran)))
	return append(slices.Delete(all, from, to), len(loopBody)+2)
}

// requireFoundAgain requires a few instructions to lack an address, and the others to have the right one.
func requireFoundAgain(t *testing.T, want, got []int) {
	t.Helper()
	require.Len(t, got, len(want))
	unplaced := 0
	for i, line := range got {
		if line == -1 {
			unplaced++
		} else {
			require.Equal(t, want[i], line, "instruction %d", i)
		}
	}
	require.Positive(t, unplaced)
	require.LessOrEqual(t, unplaced, len(loopBody))
}

func (r *result) broken() (list []bool) {
	for _, w := range r.Waves {
		list = append(list, w.Broken && !w.Complete)
	}
	return list
}

func (r *result) requireOnly(t *testing.T, kind record.DiagnosticKind, words string) {
	t.Helper()
	require.Equal(t, []record.DiagnosticKind{kind}, r.kinds())
	require.Equal(t, record.Error, r.Diagnostics[0].Severity)
	require.Contains(t, r.Diagnostics[0].Message, words)
}

func TestAddressesAreFoundAfterAReportedLoss(t *testing.T) {
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		for lost := 1; lost <= 2*len(loopBody)+2; lost++ { // whole iterations too
			s := launched(generation)
			runLoop(s, generation, slot1, 100, 0, 0)
			want := runLoop(s, generation, slot0, 2000, 30, 30+lost)
			s.LosePackets(2020 + 8*int64(30+lost) - 4)
			runLoop(s, generation, slot1, 4000, 0, 0)
			r := decodeBytes(t, s.Bytes(), loopProgram(t, generation))
			r.requireOnly(t, record.PacketsLost, "(1 instruction-traced)")
			require.Equal(t, []bool{false, true, false}, r.broken())
			requireFoundAgain(t, want, r.lines(1))
			for i, e := range r.Occupancy {
				require.Equal(t, i == 3, e.Broken)
			}
		}
	})
}

func TestAWalkThatStopsFittingIsDamage(t *testing.T) {
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		s := launched(generation)
		want := runLoop(s, generation, slot0, 100, 28, 35)
		runLoop(s, generation, slot1, 104, 0, 0)
		runLoop(s, generation, slot0, 4000, 0, 0)
		r := decodeBytes(t, s.Bytes(), loopProgram(t, generation))
		r.requireOnly(t, record.Damaged, "stop following code that has fitted")
		assert.Equal(t, []bool{true, true, false}, r.broken(), "a wave that still fits may have lost whole iterations")
		requireFoundAgain(t, want, r.lines(0))
	})
}

func TestALaterWaveShowsThatTheCodeFits(t *testing.T) {
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		s := launched(generation)
		want := runLoop(s, generation, slot0, 100, 6, 13)
		runLoop(s, generation, slot0, 4000, 0, 0)
		r := decodeBytes(t, s.Bytes(), loopProgram(t, generation))
		r.requireOnly(t, record.Damaged, "stop following")
		requireFoundAgain(t, want, r.lines(0))
	})
}

func TestCodeThatFailsEveryWaveIsNoDamage(t *testing.T) {
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		s := launched(generation)
		runLoop(s, generation, slot0, 100, 0, 0)
		runLoop(s, generation, slot1, 4000, 0, 0)
		r := decodeBytes(t, s.Bytes(), program(t, generation, aSALU, aVALU, aVALU, "ds_nop", aVALU, "s_cbranch_scc1 65531", "s_endpgm"))
		assert.Equal(t, []record.DiagnosticKind{record.CodeMismatch, record.Unstitched}, r.kinds())
		assert.Equal(t, []bool{false, false}, r.broken())
	})
}

func TestWavesAfterDamageAreNotWalkedThroughOtherCode(t *testing.T) {
	s := launched(11)
	s.Start(100, elsewhere)
	s.Start(200, elsewhere).End(300)
	runLoop(s, 11, slot0, 400, 0, 0)
	r := decodeBytes(t, s.Bytes(), program(t, 11, aSALU, aSALU, aVALU, "s_branch 65532"))
	r.requireOnly(t, record.Damaged, "(1 instruction-traced)")
	assert.Equal(t, slices.Repeat([]int{-1}, len(r.lines(0))-1), r.lines(0)[1:])
}

func TestZeroRuns(t *testing.T) {
	const window = 60 << 10
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		stream, options := busyStream(generation, 1500), busyProgram(t, generation)
		for _, c := range []struct{ at, length int }{
			{8, 512}, {5000, 512}, {5001, 4096}, {window - 513, 512}, {window - 512, 512}, {window - 300, 600}, {window + 4000, 512},
		} {
			damaged := slices.Clone(stream)
			clear(damaged[c.at : c.at+c.length])
			decodeEveryWay(t, damaged, options)
			r := decodeBytes(t, damaged, options)
			require.Equal(t, record.Damaged, r.kinds()[0], c)
			require.Contains(t, r.Diagnostics[0].Message, "all zero (runs: 1,", c)
			require.NotContains(t, r.kinds(), record.CodeMismatch, c)
			require.True(t, r.Waves[len(r.Waves)-1].Complete, "what follows the run is kept")
		}
		zeros := make([]byte, 3*window)
		r := decodeBytes(t, slices.Concat(stream, zeros, stream[len(stream)-64:]), options)
		assert.Contains(t, r.Diagnostics[0].Message, "all zero (runs: 1,", "a run may span batches")
		assert.Empty(t, decodeBytes(t, slices.Concat(stream, zeros), options).kinds(), "zeros at the end are padding")
		joined := slices.Concat(stream, zeros[:256], bytes.Repeat(stream[token.HeaderSize:], 4))
		assert.NotContains(t, decodeBytes(t, joined, options).kinds(), record.Damaged, "nor is a short run damage")
	})
}

func TestImpossibleClockStepsAreLeftOut(t *testing.T) {
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		step := map[bool]int64{true: 1 << 40, false: 1 << 34}[generation == 9]
		s := launched(generation)
		w := s.Start(100, slot0)
		w.Issue(120, salu)
		finish(generation, w, play(w, 200+step, valu))
		decodeEveryWay(t, s.Bytes(), decode.Options{})
		r := decodeBytes(t, s.Bytes(), program(t, generation, aSALU, aVALU, "s_endpgm"))
		r.requireOnly(t, record.Damaged, "impossible steps of the clock")
		assert.Equal(t, []bool{true}, r.broken())
		assert.Less(t, r.Time, int64(1000))

		s = launched(generation)
		runLoop(s, generation, slot0, step, 0, 0)
		assert.Empty(t, decodeBytes(t, s.Bytes(), loopProgram(t, generation)).kinds(), "an idle engine may be silent for that long")
	})
}

func TestStartsAndEndsMustTakeTurns(t *testing.T) {
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		s := launched(generation)
		s.Start(100, elsewhere)
		s.Start(300, elsewhere).End(400)
		decodeBytes(t, s.Bytes(), decode.Options{}).requireOnly(t, record.Damaged, "lack their start or end")

		s = launched(generation)
		s.Start(100, elsewhere).End(200)
		s.Wave(elsewhere).End(400)
		s.Start(380, record.Place{CU: 2})
		s.Token(90_000, token.Event, nil)
		r := decodeBytes(t, s.Bytes(), decode.Options{})
		r.requireOnly(t, record.Damaged, "lack their start or end")
		assert.Equal(t, []string{"100 start 0x100", "200 end 0x100", "380 start 0x100", "400 end 0x100"}, r.residence(),
			"no wave lasts from time 0, or to the end of the stream")
		assert.True(t, r.Occupancy[3].Broken)
	})
}

func TestGfx9IssuesAndInstsMustPair(t *testing.T) {
	for name, lose := range map[string]func(w encode.Wave){
		"an ISSUE":              func(w encode.Wave) { w.Token(140, token.Inst, encode.Fields{"kind": 5}) },
		"an INST, near the end": func(w encode.Wave) { w.Status(400, token.Gfx9Issued) },
		"an INST":               func(w encode.Wave) { w.Status(140, token.Gfx9Issued); w.Issue(160, immed) },
	} {
		s := launched(9)
		w := s.Start(100, slot0)
		w.Issue(120, salu)
		lose(w)
		w.Issue(300, valu)
		w.End(500)
		r := decodeBytes(t, s.Bytes(), decode.Options{})
		assert.Equal(t, record.Damaged, r.kinds()[0], name)
		assert.Contains(t, r.timings(0), "valu 300 0 4", name)
	}
}

func TestGfx9WaveThatAppearsLateHasLostItsStart(t *testing.T) {
	s := launched(9)
	w := s.Wave(slot1)
	finish(9, w, play(w, 50_000, salu, valu))
	r := decodeBytes(t, s.Bytes(), decode.Options{})
	r.requireOnly(t, record.Damaged, "lack their start")
	assert.Empty(t, r.Occupancy)
}

func TestFalseRealtimeSamplesAreDropped(t *testing.T) {
	s := launched(12)
	s.Realtime(100, 5000)
	s.LosePackets(200)
	s.Realtime(204, 1<<50)
	s.Realtime(900, 5100)
	assert.Equal(t, []record.Realtime{{Time: 100, Ticks: 5000}, {Time: 900, Ticks: 5100}}, decodeBytes(t, s.Bytes(), decode.Options{}).Realtime)
}
