package decode_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

func TestGraphicsWavesAreNotGivenTheComputeKernel(t *testing.T) {
	s := launched(11)
	pixels := s.Wave(slot1)
	pixels.Token(90, token.Start, encode.Fields{"queue": 0, "count": 64})
	finish(11, pixels, play(pixels, 100, lds, vmem, salu))
	compute := s.Start(200, slot0)
	finish(11, compute, play(compute, 210, valu))

	r := decodeBytes(t, s.Bytes(), program(t, 11, aVALU, "s_endpgm"))
	assert.Equal(t, []string{"90 start 0x0", "132 end 0x0", "200 start 0x100", "226 end 0x100"}, r.residence())
	assert.Equal(t, []int{-1, -1, -1, -1}, r.lines(0))
	assert.Equal(t, []int{0, 1}, r.lines(1))
	assert.Equal(t, []record.DiagnosticKind{record.GraphicsWaves}, r.kinds())
}
