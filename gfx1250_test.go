package att_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/testkit/gfx1250test"
)

func TestGfx1250IsToldFromTheRestOfItsGeneration(t *testing.T) {
	dir := gfx1250test.Write(t)
	path := filepath.Join(dir, "synthetic_gfx1250_code_object_id_1.out")
	image, err := os.ReadFile(path)
	require.NoError(t, err)
	const machine, gfx1201 = 0x30, 0x4e
	image[machine] = gfx1201
	require.NoError(t, os.Remove(path))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "synthetic_gfx1201_code_object_id_1.out"), image, 0o666))

	assert.Contains(t, read(t, att.Options{}, dir).messages, "it is for gfx1201, and the trace is from a gfx1250 GPU")
	assert.Equal(t, "gfx1250", open(t, att.Options{}, dir).Dispatches()[0].GPU().Chip, "the header tells, without any code")
}
