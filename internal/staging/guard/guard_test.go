package guard

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCompressedFilesOfATraceAreKnownByName(t *testing.T) {
	for name, want := range map[string]string{
		"x.att.xz": stream, "x.ATT.BZ2": stream, "42_results.db.xz": sideFile, "c.tar.bz2": archive, "c.txz": archive, "c.tbz2": archive,
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o666))
		assert.ErrorContains(t, Check(filepath.Join(dir, name), nil), want)
		assert.Equal(t, want == stream, HoldsTrace(dir), name)
	}
}
