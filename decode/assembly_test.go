package decode_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/assembly"
	"github.com/attkit/attkit/internal/encode"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// decodeBothWays requires the assembly and Go loops to give the same records.
func decodeBothWays(t testing.TB, stream []byte, options decode.Options) {
	t.Helper()
	fast := decodeBytes(t, stream, options)
	defer func(was bool) { assembly.Enabled = was }(assembly.Enabled)
	assembly.Enabled = false
	portable := decodeBytes(t, stream, options)
	require.Len(t, fast.Waves, len(portable.Waves))
	for i, w := range portable.Waves {
		requireSame(t, i, w.Instructions, fast.Waves[i].Instructions)
		requireSame(t, i, w.States, fast.Waves[i].States)
	}
	require.True(t, assert.ObjectsAreEqual(portable, fast))
}

// requireSame shows only the first place at which a wave's lists differ.
func requireSame[T comparable](t testing.TB, wave int, want, got []T) {
	t.Helper()
	if slices.Equal(want, got) {
		return
	}
	at := 0
	for at < min(len(want), len(got)) && want[at] == got[at] {
		at++
	}
	around := func(list []T) []T { return list[max(0, at-2):min(len(list), at+3)] }
	t.Fatalf("wave %d differs at %d:\nGo       %v\nassembly %v", wave, at, around(want), around(got))
}

func TestAssemblyEqualsGoOnWholeStreams(t *testing.T) {
	eachStream(t, 1500, func(t *testing.T, stream []byte, options decode.Options) { decodeBothWays(t, stream, options) })
}

// Tokens in any order, closely timed, reach the cases that hardware rarely makes.
func TestAssemblyEqualsGoOnShuffledTokens(t *testing.T) {
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		random, s := rand.New(rand.NewPCG(3, 4)), launched(generation)
		for time := int64(100); time < 100_000; {
			place := record.Place{Slot: uint8(random.IntN(3))}
			switch w, choice := s.Wave(place), random.IntN(100); {
			case choice < 1:
				s.Start(time, place)
			case choice < 2 && random.IntN(2) == 0:
				w.End(time)
			case generation == 9 && choice < 45:
				s.Token(time, token.Issue, encode.Fields{"statuses": random.Uint64N(64) & random.Uint64N(64)})
			case generation == 9:
				w.Token(time, token.Inst, encode.Fields{"kind": []uint64{5, 5, 1, 6, 0, 12, 15, random.Uint64N(29)}[random.IntN(8)]})
			case choice < 30:
				w.Token(time, token.VALU, encode.Fields{"wide": random.Uint64N(2)})
			case choice < 45:
				w.Token(time, token.Inst, encode.Fields{"op": 7 + random.Uint64N(120), "wide": random.Uint64N(2)})
			case choice < 70:
				s.Token(time, token.Ready, encode.Fields{"mask": random.Uint64N(8)})
			case choice < 80:
				w.Issue(time, immed)
			default:
				s.Token(time, []token.Kind{token.ALUExec, token.MemExec, token.Nop, token.Reg, token.Misc, token.Stamp, token.Util}[random.IntN(7)], nil)
			}
			time += []int64{0, 0, 0, 1, 1, 2, 9}[random.IntN(7)] * map[bool]int64{true: 4, false: 1}[generation == 9]
		}
		decodeBothWays(t, s.Bytes(), busyProgram(t, generation))
	})
}
