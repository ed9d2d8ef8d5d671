package decode_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/assembly"
	"github.com/attkit/attkit/internal/testkit/asmtest"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/internal/token/encode"
)

// decodeBothWays requires the assembly and Go loops to give the same records.
func decodeBothWays(t testing.TB, stream []byte, options decode.Options) {
	t.Helper()
	fast := decodeBytes(t, stream, options)
	if !assembly.Enabled {
		return // only a fuzz target gets here, and its batches have been checked
	}
	var portable *result
	asmtest.Without(func() { portable = decodeBytes(t, stream, options) })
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
	asmtest.Need(t)
	eachStream(t, 1500, func(t *testing.T, stream []byte, options decode.Options) { decodeBothWays(t, stream, options) })
}

// A token that the end cuts short is dropped, wherever the assembly's last block begins.
func TestAssemblyEqualsGoAtEveryCut(t *testing.T) {
	asmtest.Need(t)
	s := launched(9)
	s.Start(100, elsewhere).End(900)
	for filler := range 40 {
		last := encode.New(9)
		for range filler {
			last.Token(0, token.Misc, nil)
		}
		last.Wave(elsewhere).Data(0, 7)
		last.Counters(0, 0, 0, [4]uint64{1, 2, 3, 4})
		stream := append(s.Bytes(), last.Bytes()[token.HeaderSize:]...)
		for length := len(s.Bytes()); length <= len(stream); length++ {
			decodeBothWays(t, stream[:length], decode.Options{})
		}
	}
}
