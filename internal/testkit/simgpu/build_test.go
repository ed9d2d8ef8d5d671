package simgpu

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestKernelsAreUnavailableWithClangButNoLinker(t *testing.T) {
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "clang-22"), nil, 0o755))
	t.Setenv("PATH", bin)
	kit, err := NewKit(t.TempDir())
	require.NoError(t, err)
	_, err = kit.Kernels("gfx942")
	require.ErrorIs(t, err, ErrUnavailable)
}
