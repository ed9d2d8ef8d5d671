package decode

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/isa"
)

func TestEveryGPUHasAWireFormat(t *testing.T) {
	for target := isa.GFX908; target.Generation() != 0; target++ {
		format, listed := wireFormats[gpu.OfTarget(target).Wire]
		require.True(t, listed, target)
		assert.Equal(t, gpu.OfTarget(target).Wire, format.tokens().Wire, target)
		assert.Equal(t, target.Generation(), format.tokens().Generation, target)
	}
}
