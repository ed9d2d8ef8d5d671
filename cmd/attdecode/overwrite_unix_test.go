//go:build unix

package main

import (
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/record"
)

func TestReplacedFilesKeepTheirPermissions(t *testing.T) {
	input := exporttest.Eventful(t)
	lines := []string{"demo -o out", "report -o out/page.html " + input, "waits -o out " + input}
	for format := range exportFormats {
		lines = append(lines, "export -o out/ --format "+format+" "+input)
	}
	for _, line := range lines {
		t.Chdir(t.TempDir())
		mustWrite(t, line)
		want := map[string]fs.FileMode{}
		require.NoError(t, filepath.WalkDir("out", func(path string, entry fs.DirEntry, err error) error {
			require.NoError(t, err)
			want[path] = []fs.FileMode{0o600, 0o664, 0o440}[len(want)%3]
			if entry.IsDir() {
				want[path] = fs.ModeDir | 0o710
			}
			return os.Chmod(path, want[path])
		}))
		mustWrite(t, line)
		for path, mode := range want {
			info, err := os.Stat(path)
			require.NoError(t, err)
			assert.Equal(t, mode, info.Mode(), "%s: %s", line, path)
		}
	}
}

// startWaiting starts a command that has made a temporary file, and waits for its standard input.
func startWaiting(t *testing.T, cmd *exec.Cmd, temp string) io.WriteCloser {
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	require.Eventually(t, func() bool { made, _ := os.ReadDir(temp); return len(made) > 0 }, time.Minute, time.Millisecond)
	return in
}

func TestHangupCleansUpAsTerminationDoes(t *testing.T) {
	// A child inherits an ignored SIGHUP, but not a caught one.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	defer signal.Reset(syscall.SIGHUP)
	for _, signals := range [][]os.Signal{{syscall.SIGTERM}, {syscall.SIGHUP}, {syscall.SIGHUP, syscall.SIGHUP}} {
		out := t.TempDir()
		cmd, stderr, temp := program(t, "export", "-o", out, "-")
		startWaiting(t, cmd, temp)
		for _, s := range signals {
			require.NoError(t, cmd.Process.Signal(s))
		}
		require.Error(t, cmd.Wait())
		assert.Equal(t, exitInterrupted, cmd.ProcessState.ExitCode())
		assert.Equal(t, "attdecode: interrupted\n", stderr.String())
		assertEmptyDir(t, temp)
		assertEmptyDir(t, out)
	}
}

func TestHangupStaysIgnoredUnderNohup(t *testing.T) {
	out := t.TempDir()
	cmd, stderr, temp := program(t, "export", "-o", out, "-")
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `trap '' HUP && exec "$0" "$@"`}, cmd.Args...)
	in := startWaiting(t, cmd, temp)
	require.NoError(t, cmd.Process.Signal(syscall.SIGHUP))
	_, err := io.Copy(in, demoStream(t))
	require.NoError(t, err)
	in.Close()
	require.NoError(t, cmd.Wait(), stderr)
	assert.FileExists(t, filepath.Join(out, "waves.arrow"))
}

func TestEmbeddedSourceIsNamedOrWithheld(t *testing.T) {
	text := strings.Repeat("made-up text\n", 200)
	home, err := filepath.EvalSymlinks(exporttest.Save(t, map[string]string{
		".cache/triton/k.py": text, ".ssh/id_ed25519": text, ".netrc": text, "key.cl": "-----BEGIN RSA PRIVATE KEY-----\n" + text,
	}))
	require.NoError(t, err)
	input := saveDemo(t)
	source := filepath.Join(input, "tiled_gemm.cl")
	notes := func(args ...string) (found map[string]string) {
		o := invoke(t, append(args, "--json", input)...)
		var result struct{ Diagnostics []record.DiagnosticRow }
		require.NoError(t, json.Unmarshal([]byte(o.stdout), &result), o.stderr)
		found = map[string]string{}
		for _, d := range result.Diagnostics {
			found[d.Kind] = d.Message
			assert.Contains(t, o.stderr, d.Message)
		}
		return found
	}
	page := filepath.Join(t.TempDir(), "page.html")
	assert.Empty(t, notes("report", "-o", page))
	for name, kind := range map[string]string{
		".cache/triton/k.py": "outside_source", ".ssh/id_ed25519": "withheld_source", ".netrc": "withheld_source", "key.cl": "withheld_source",
	} {
		require.NoError(t, os.Remove(source))
		require.NoError(t, os.Symlink(filepath.Join(home, name), source))
		out := t.TempDir()
		for _, args := range [][]string{{"report", "-o", page}, {"export", "--format", "viewer", "-o", out}} {
			found := notes(args...)
			assert.Len(t, found, 1)
			assert.Contains(t, found[kind], filepath.Join(home, name))
		}
		assert.NotContains(t, notes("report", "-o", page, "--source-dir", home), "outside_source")
		assert.Empty(t, notes("report", "-o", page, "--no-source"))
		copied := exporttest.Files(t, out)["ui_output_agent_1_dispatch_1/source_0_tiled_gemm.cl"]
		assert.Equal(t, kind == "outside_source", copied != "", name)
		assert.Equal(t, kind == "outside_source", strings.Contains(invoke(t, "annotate", input).stdout, "made-up text"), name)
	}
}
