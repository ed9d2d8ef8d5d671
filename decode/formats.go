package decode

import (
	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/decode/internal/gfx9"
	"github.com/attkit/attkit/decode/internal/rdna"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/token"
)

// A wireFormat is how the streams of one [gpu.Wire] are read.
type wireFormat struct {
	tokens func() *token.Format
	family core.Family
}

var wireFormats = map[gpu.Wire]wireFormat{
	gpu.WireGfx9:    {token.Gfx9, gfx9.Family{}},
	gpu.WireGfx10:   {token.Gfx10, rdna.Family{}},
	gpu.WireGfx11:   {token.Gfx11, rdna.Family{}},
	gpu.WireGfx12:   {token.Gfx12, rdna.Family{}},
	gpu.WireGfx1250: {token.Gfx1250, rdna.Gfx1250Family{}},
}
