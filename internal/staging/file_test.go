package staging_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/staging"
)

func TestGatheredPiecesKeepTheirPlaceAmongOtherWrites(t *testing.T) {
	var pieces [][]byte
	for i := range 3000 {
		pieces = append(pieces, bytes.Repeat([]byte{byte(i)}, i%300))
	}
	dir := t.TempDir()
	out, err := staging.Begin(dir)
	require.NoError(t, err)
	defer out.Discard()
	file, err := out.Create("a")
	require.NoError(t, err)
	_, _ = file.WriteString("before")
	require.NoError(t, file.WriteGathered(pieces))
	require.NoError(t, file.WriteGathered(nil))
	_, _ = file.WriteString("after")
	require.NoError(t, out.Commit())

	got, err := os.ReadFile(filepath.Join(dir, "a"))
	require.NoError(t, err)
	require.True(t, "before"+string(bytes.Join(pieces, nil))+"after" == string(got))
}
