//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/exporttest"
)

// A limit on the size of files makes writes fail part way, as on a full disk.
func TestExportThatCannotBeWrittenHarmsNothing(t *testing.T) {
	small, large := exporttest.Eventful(t), exporttest.Demo(t)
	for format := range exportFormats {
		dir := t.TempDir()
		exportLine(t, "export --format "+format+" -o", dir, small)
		earlier := exporttest.Files(t, dir)
		require.NotEmpty(t, earlier)
		for _, out := range []string{dir, filepath.Join(dir, "new")} {
			cmd, stderr, _ := program(t, "export", "--format", format, "-o", out, large)
			shell, err := exec.LookPath("sh")
			require.NoError(t, err)
			cmd.Path, cmd.Args = shell, append([]string{"sh", "-c", `ulimit -f 2 && exec "$@"`, "sh"}, cmd.Args...)
			require.Error(t, cmd.Run())
			assert.Equal(t, exitNoResult, cmd.ProcessState.ExitCode(), format)
			assert.Regexp(t, `^attdecode: cannot write .*: file too large`, stderr.String())
			assert.NotContains(t, stderr.String(), ".partial")
			assert.True(t, reflect.DeepEqual(earlier, exporttest.Files(t, dir)), format)
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				assert.False(t, entry.Name() == "new" || strings.HasPrefix(entry.Name(), "."), "%s is left by %s", entry.Name(), format)
			}
		}
	}
}

func TestOneFileOutputsWriteThroughALink(t *testing.T) {
	input := exporttest.Eventful(t)
	for _, command := range []string{"report", "export --format pprof", "export --format perfetto"} {
		target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
		require.NoError(t, os.WriteFile(target, nil, 0o666))
		require.NoError(t, os.Symlink(target, link))
		_, printed := exportLine(t, command+" -o", link, input)
		leadsTo, err := os.Readlink(link)
		require.NoError(t, err, command)
		assert.Equal(t, target, leadsTo)
		content, err := os.ReadFile(target)
		require.NoError(t, err)
		assert.NotEmpty(t, content, printed)
	}
}
