package staging_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/staging"
)

func TestWriteNewFileYieldsToOneThatAppearsMeanwhile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	path := filepath.Join(dir, "a")
	err := staging.WriteNewFile(path, func(io.Writer) error {
		return staging.WriteNewFile(path, func(w io.Writer) error {
			_, err := io.WriteString(w, "first")
			return err
		})
	})
	require.ErrorIs(t, err, fs.ErrExist)
	require.NoError(t, staging.Probe(dir))

	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "first", string(content))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestLongStringsAndCopiesPassTheBuffer(t *testing.T) {
	path, long := filepath.Join(t.TempDir(), "a"), strings.Repeat("x", 1<<20)
	require.NoError(t, staging.WriteFile(path, func(w io.Writer) error {
		_, copyErr := io.Copy(w, iotest.HalfReader(strings.NewReader(long)))
		_, writeErr := io.WriteString(w, long)
		return errors.Join(copyErr, writeErr)
	}))
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.True(t, long+long == string(content))
}
