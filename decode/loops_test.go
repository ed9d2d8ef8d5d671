package decode_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/assembly"
	"github.com/attkit/attkit/internal/testkit/asmtest"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/internal/token/encode"
)

// decodeEveryWay requires the hot loops, in Go and where it runs in assembly, to give
// the records that taking the tokens one by one gives.
func decodeEveryWay(t testing.TB, stream []byte, options decode.Options) {
	t.Helper()
	want := decodeTokenByToken(t, stream, options)
	check := func(loop string) {
		got := decodeBytes(t, stream, options)
		require.Len(t, got.Waves, len(want.Waves), loop)
		for i, w := range want.Waves {
			requireSame(t, loop, i, w.Instructions, got.Waves[i].Instructions)
			requireSame(t, loop, i, w.States, got.Waves[i].States)
			got.Waves[i].Instructions, got.Waves[i].States = w.Instructions, w.States // spares the slow comparison
		}
		require.True(t, assert.ObjectsAreEqual(want, got), loop)
	}
	asmtest.Without(func() { check("Go") })
	if assembly.Enabled {
		check("assembly")
	}
}

func decodeTokenByToken(t testing.TB, stream []byte, options decode.Options) *result {
	core.TokenByToken = true
	defer func() { core.TokenByToken = false }()
	return decodeBytes(t, stream, options)
}

// requireSame shows only the first place at which a wave's lists differ.
func requireSame[T comparable](t testing.TB, loop string, wave int, want, got []T) {
	t.Helper()
	if slices.Equal(want, got) {
		return
	}
	at := 0
	for at < min(len(want), len(got)) && want[at] == got[at] {
		at++
	}
	around := func(list []T) []T { return list[max(0, at-2):min(len(list), at+3)] }
	t.Fatalf("wave %d differs at %d in %s:\nwant %v\ngot  %v", wave, at, loop, around(want), around(got))
}

func TestEveryLoopAgreesOnWholeStreams(t *testing.T) {
	eachStream(t, 1500, func(t *testing.T, stream []byte, options decode.Options) { decodeEveryWay(t, stream, options) })
}

// A token that the end cuts short is dropped, wherever a hot loop's last block begins.
func TestEveryLoopAgreesAtEveryCut(t *testing.T) {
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
			decodeEveryWay(t, stream[:length], decode.Options{})
		}
	}
}
