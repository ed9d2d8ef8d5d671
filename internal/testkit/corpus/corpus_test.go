package corpus

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryListedKernelHasAViewerDirectory(t *testing.T) {
	list, err := os.ReadFile(filepath.Join(moduleRoot, "testdata", "corpus", "kernels.tsv"))
	require.NoError(t, err)
	for _, row := range strings.Split(strings.TrimSpace(string(list)), "\n")[1:] {
		name, _, _ := strings.Cut(row, "\t")
		found, err := filepath.Glob(filepath.Join(Kernel(t, name), "ui_output_*", "code.json"))
		require.NoError(t, err)
		assert.Len(t, found, 1, name)
	}
}

func TestADigestIgnoresOrderOnly(t *testing.T) {
	want := DigestOf([][]int64{{1, 2}, {3, 4}})
	assert.Equal(t, want, DigestOf([][]int64{{3, 4}, {1, 2}}))
	assert.NotEqual(t, want, DigestOf([][]int64{{1, 4}, {3, 2}}))
}
