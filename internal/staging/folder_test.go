package staging_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/testkit/exporttest"
)

var earlier = map[string]string{"top": "old", "sub/ours-1": "old", "sub/ours-stale": "old", "sub/theirs": "kept", "sub/more/ours-2": "kept"}

// stage prepares a file, and a folder whose file is pieced together on disk.
func stage(t *testing.T, dir string) (out *staging.Dir, content string) {
	out, err := staging.Begin(dir)
	require.NoError(t, err)
	file, err := out.Create("top")
	require.NoError(t, err)
	_, _ = file.WriteString("new")
	folder, err := out.Folder("sub", func(name string) bool { return strings.HasPrefix(name, "ours") })
	require.NoError(t, err)
	first, second, long := folder.Part(), folder.Part(), strings.Repeat("x", 200_000)
	first.Printf("head")
	second.Printf("%s", long)
	second.Printf("end")
	first.Take(second)
	second.Printf("again")
	first.Take(second)
	first.Keep("ours-1")
	return out, "head" + long + "endagain"
}

func TestFolderReplacesOnlyItsOwnFiles(t *testing.T) {
	dir := exporttest.Save(t, earlier)
	out, content := stage(t, dir)
	for name := range exporttest.Files(t, dir) {
		assert.True(t, earlier[name] != "" || strings.HasSuffix(name, ".partial"), "%s would look whole after a kill", name)
	}
	require.NoError(t, out.Commit())
	assert.Equal(t, map[string]string{"top": "new", "sub/ours-1": content, "sub/theirs": "kept", "sub/more/ours-2": "kept"}, exporttest.Files(t, dir))
}

func TestFailedCommitPutsEverythingBack(t *testing.T) {
	const renamings = 6
	for n := 1; n <= renamings; n++ {
		dir := exporttest.Save(t, earlier)
		out, _ := stage(t, dir)
		staging.FailRename(t, n)
		require.ErrorContains(t, out.Commit(), "refused")
		out.Discard()
		assert.Equal(t, earlier, exporttest.Files(t, dir), "renaming %d", n)
	}
}

func TestNamesStayInside(t *testing.T) {
	out, err := staging.Begin(t.TempDir())
	require.NoError(t, err)
	defer out.Discard()
	_, err = out.Create("../x")
	require.ErrorContains(t, err, "outside")
	folder, err := out.Folder("sub", nil)
	require.NoError(t, err)
	folder.Part().Keep("../x")
	assert.ErrorContains(t, out.Commit(), "no file name")
}

func TestWriteFile(t *testing.T) {
	dir := exporttest.Save(t, map[string]string{"file": "old"})
	write := func(path string, failure error) error {
		return staging.WriteFile(filepath.Join(dir, path), func(w io.Writer) error {
			_, _ = io.WriteString(w, "new")
			return failure
		})
	}
	require.Error(t, write("file", errors.New("stopped")))
	assert.Equal(t, map[string]string{"file": "old"}, exporttest.Files(t, dir))
	if os.Symlink("file", filepath.Join(dir, "link")) != nil {
		t.Skip("this system has no links")
	}
	require.NoError(t, write("link", nil))
	assert.Equal(t, map[string]string{"file": "new", "link": "new"}, exporttest.Files(t, dir))
}
