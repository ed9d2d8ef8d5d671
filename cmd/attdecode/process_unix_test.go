//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/runner"
)

// asProgram makes the test binary act as attdecode.
const asProgram = "ATTDECODE_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	m.Run()
}

// program prepares a child process with its own folder for temporary files.
func program(t *testing.T, args ...string) (cmd *exec.Cmd, stderr *strings.Builder, temp string) {
	cmd, stderr, temp = runner.Command(t.Context(), os.Args[0], args...), new(strings.Builder), t.TempDir()
	cmd.Env = append(os.Environ(), asProgram+"=1", "TMPDIR="+temp)
	cmd.Stderr = stderr
	return cmd, stderr, temp
}

func demoStream(t *testing.T) *os.File {
	stream, err := os.Open(filepath.Join(saveDemo(t), demoStreamName))
	require.NoError(t, err)
	t.Cleanup(func() { stream.Close() })
	return stream
}

func assertEmptyDir(t *testing.T, dir string) {
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	cmd, stderr, temp := program(t, "tokens", "-")
	cmd.Stdin = demoStream(t)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	out.Close()
	require.Error(t, cmd.Wait())
	assert.Equal(t, exitClosedPipe, cmd.ProcessState.ExitCode())
	assert.Empty(t, stderr.String())
	assertEmptyDir(t, temp)
}

func TestInterruptCleansUp(t *testing.T) {
	interrupt := func(cmd *exec.Cmd, stderr *strings.Builder, temp string, meanwhile func()) {
		require.NoError(t, cmd.Process.Signal(os.Interrupt))
		meanwhile()
		require.Error(t, cmd.Wait())
		assert.Equal(t, exitInterrupted, cmd.ProcessState.ExitCode())
		assert.Equal(t, "attdecode: interrupted\n", stderr.String())
		assertEmptyDir(t, temp)
	}

	t.Log("while it waits for input that does not come")
	cmd, stderr, temp := program(t, "-")
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	defer in.Close()
	require.NoError(t, cmd.Start())
	require.Eventually(t, func() bool { made, _ := os.ReadDir(temp); return len(made) > 0 }, time.Minute, time.Millisecond)
	interrupt(cmd, stderr, temp, func() {})

	t.Log("while it prints")
	cmd, stderr, temp = program(t, "tokens", "-")
	cmd.Stdin = demoStream(t)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = out.Read(make([]byte, 1))
	require.NoError(t, err)
	interrupt(cmd, stderr, temp, func() { _, _ = io.Copy(io.Discard, out) })
}

func TestManyStreamsNeedFewOpenFiles(t *testing.T) {
	const streams = 500
	files, err := demoFiles()
	require.NoError(t, err)
	dir := t.TempDir()
	for process := range streams {
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(process, "_1_shader_engine_0_1.att")), files[demoStreamName][:8+32*30], 0o666))
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(process, "_gfx942_code_object_id_1.out")), files["synthetic_gfx942_code_object_id_1.out"], 0o666))
	}
	cmd, stderr, _ := program(t, "--json", "--jobs", "4", dir)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -n 32 && exec "$0" "$@"`}, cmd.Args...)
	out, _ := cmd.Output()
	assert.Equal(t, exitDataLost, cmd.ProcessState.ExitCode(), "the streams are cut")
	assert.NotContains(t, stderr.String(), "open files")
	assert.Equal(t, streams, strings.Count(string(out), `"name": "synthetic_tiled_gemm"`))
}

func TestProgressBarIsDrawnLateAndCleared(t *testing.T) {
	var screen strings.Builder
	bar := progressBar{since: time.Now()}
	assert.Nil(t, bar.on(&screen), "it is for terminals only")
	bar.since = time.Now().Add(time.Hour)
	bar.draw(&screen, 10, 100)
	assert.Empty(t, screen.String())

	bar.since = time.Now().Add(-progressDelay)
	bar.draw(&screen, 40, 100)
	assert.Contains(t, screen.String(), "decoding  40%")
	bar.draw(&screen, 100, 100)
	assert.Regexp(t, `\r +\r$`, screen.String())
}
