package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/internal/testkit/simgpu"
)

func TestTheTraceSurvivesEveryEnding(t *testing.T) {
	t.Parallel()
	for ending, status := range map[string]syscall.WaitStatus{
		"wait":                         0,
		"wait quit 7":                  7 << 8,
		"wait crash":                   syscall.WaitStatus(syscall.SIGSEGV),
		"wait fork launch fill 1 wait": 0,
		"fork":                         0,
		"":                             0, // exits without waiting
		"destroy quit 0":               0,
		"shutdown":                     0,
	} {
		t.Run(ending, func(t *testing.T) {
			r := newRig(t, simgpu.Config{Finished: slow()})
			out := r.run(r.arguments("", r.script("start launch fill 1 "+ending)...)...)
			assert.Equal(t, status, out.status)
			assert.Equal(t, []string{"fill#1"}, r.traced())
			assert.NotRegexp(t, "lost|untraced", out.stderr)
			r.assertAllSaved()
		})
	}
}

func TestReinitialisation(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	out := r.trace("", "init shutdown start launch fill 1 wait destroy shutdown start launch offset 1 wait")
	assert.Equal(t, []string{"fill#1"}, r.traced(), "a first look without a queue does no harm")
	assert.Contains(t, out.stderr, "shut HSA down and started it again")
	r.assertAllSaved()
}

func (r *rig) statuses() (statuses []manifest.Status) {
	for _, stream := range r.manifest().Traces[0].Streams {
		statuses = append(statuses, stream.Status)
	}
	return statuses
}

func TestEachEnginesStatus(t *testing.T) {
	t.Parallel()
	for _, target := range []string{"gfx90a", "gfx1030", "gfx1100"} {
		for status, warning := range map[manifest.Status]string{
			manifest.Full:  "the buffer filled in 1 stream (engine 1 of fill)",
			manifest.Fault: "memory fault in 1 stream (engine 1 of fill)",
			manifest.Empty: "wrote nothing in 1 stream (engine 1 of fill)",
		} {
			t.Run(target+"/"+string(status), func(t *testing.T) {
				r := newRig(t, simgpu.Config{Target: target, Fill: func(recording *simgpu.Recording) {
					size := 640
					if recording.Engine == 1 {
						size = map[manifest.Status]int{manifest.Full: 1 << 20, manifest.Fault: 640}[status]
						recording.Fault = status == manifest.Fault
					}
					recording.Data = bytes.Repeat([]byte{byte(recording.Engine + 1)}, size)
				}})
				out := r.trace("--engine-mask 7 --buffer-size 1M", "start launch fill 1 wait")
				assert.Equal(t, []manifest.Status{manifest.OK, status, manifest.OK}, r.statuses())
				assert.Contains(t, out.stderr, warning)
				r.assertAllSaved()
			})
		}
	}
}

func TestABufferOfZerosIsNotCalledFull(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{Target: "gfx1100", Fill: func(r *simgpu.Recording) { r.Data = make([]byte, r.Capacity) }})
	out := r.trace("--buffer-size 1M", "start launch fill 1 wait")
	assert.Equal(t, []manifest.Status{manifest.Empty}, r.statuses())
	assert.Contains(t, out.stderr, "try another engine")
	assert.NotContains(t, out.stderr, "--buffer-size")
}

// untraced runs a program that must come to no harm and yield no trace.
func (r *rig) untraced(flags, script string, says ...string) {
	r.Helper()
	out := r.trace(flags, script+" say done")
	assert.Equal(r, "done\n", out.stdout)
	for _, text := range append(says, "no trace was saved") {
		assert.Contains(r, out.stderr, text)
	}
	assert.Equal(r, 1, strings.Count(out.stderr[strings.Index(out.stderr, "no trace was saved"):], "warning:"))
	assert.NoDirExists(r, r.folder)
}

const oneLaunch = "start launch fill 1 wait"

func TestNothingIsSilentlyEmpty(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{GPUs: 2})
	r.untraced("", "", "never loaded", "sudo")
	r.untraced("", "start", "launched no kernel")
	r.untraced("-k gemm", oneLaunch, "no kernel matched", "most often fill", "--list-kernels")
	r.untraced("-i 5", oneLaunch, "more than 1 launch", "--iterations")
	r.untraced("--gpu 1", oneLaunch, "other GPUs", "--gpu")
	r.untraced("--watchdog 50ms", "start hold launch fill 2", "1 selected launch went untraced")
}

func TestMissingAqlprofile(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	require.NoError(t, os.Remove(r.machine.Aqlprofile()))
	r.untraced("", oneLaunch, "was not found", "--aqlprofile")
	assert.Contains(t, r.trace("--list-kernels", oneLaunch).stdout, "fill")
}

func TestAqlprofileIsNotLeftToAbort(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	foreign, err := kit.ForeignAqlprofile()
	need(t, err)
	r.untraced("--aqlprofile "+foreign, oneLaunch, "libotherruntime.so and abort")
}

func TestBufferThatAqlprofileOrTheGPUCannotTake(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{MemoryMiB: 512})
	r.untraced("--buffer-size 1G", oneLaunch, "lower --buffer-size")

	old := r.standIn(16)
	r.untraced("--buffer-size 5G"+old, oneLaunch, "under 4G")
	r.trace("--engine-mask 0x11"+old, oneLaunch)
	r.assertAllSaved()
}

// conversation is a running attcapture whose program says words and waits for input.
type conversation struct {
	*rig
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr *bufio.Reader
}

func (r *rig) begin(cmd *exec.Cmd) *conversation {
	stdin, errIn := cmd.StdinPipe()
	stdout, errOut := cmd.StdoutPipe()
	stderr, errErr := cmd.StderrPipe()
	require.NoError(r, errors.Join(errIn, errOut, errErr, cmd.Start()))
	return &conversation{r, cmd, stdin, bufio.NewReader(stdout), bufio.NewReader(stderr)}
}

func (c *conversation) expect(from *bufio.Reader, text string) {
	c.Helper()
	line, err := from.ReadString('\n')
	require.NoError(c, err)
	require.Contains(c, line, text)
}

func TestTheProgramOutlivesTheLauncher(t *testing.T) {
	t.Parallel()
	var blocked atomic.Bool
	reached := make(chan struct{}, 1)
	r := newRig(t, simgpu.Config{Finished: func(simgpu.Dispatch) bool {
		if !blocked.Load() {
			return true
		}
		select {
		case reached <- struct{}{}:
		default:
		}
		return false
	}})
	c := r.begin(r.command(r.arguments("-i all", r.script("start launch fill 1 wait say saved input launch fill 5 wait load queue 64 launch offset 5 wait say done")...)...))
	c.expect(c.stdout, "saved")
	blocked.Store(true)
	c.stdin.Close()
	<-reached // in the middle of a trace, with more behind it
	require.NoError(t, c.cmd.Process.Kill())
	_, err := c.cmd.Process.Wait()
	require.NoError(t, err)
	blocked.Store(false)
	c.expect(c.stdout, "done")
	assert.Equal(t, []string{"fill#1"}, r.traced())
}

func TestTheWatchdogNamesAKernelThatNeverEnds(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"", "destroy", "shutdown"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, simgpu.Config{Finished: func(simgpu.Dispatch) bool { return false }})
			c := r.begin(r.command(r.arguments("--watchdog 300ms", r.script("start launch fill 1 input "+ending)...)...))
			c.skipTo("fill has kept GPU 0 (gfx942) for more than 300ms")
			c.stdin.Close()
			rest, err := io.ReadAll(c.stderr)
			require.NoError(t, err)
			assert.Contains(t, string(rest), "the trace of fill is lost")
			assert.NoError(t, c.cmd.Wait())
		})
	}
}

func TestAnEarlierCaptureIsKept(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	const sameProcessID = `echo old > "$0/$$_gfx942_code_object_id_1.out"; exec "$@"`
	out := r.run(r.arguments("", slices.Concat([]string{"sh", "-c", sameProcessID, r.folder}, r.script(oneLaunch))...)...)
	require.Zero(t, out.status)
	m := r.manifest()
	assert.Equal(t, fmt.Sprintf("%d-2_gfx942_code_object_id_1.out", m.PID), m.CodeObjects[0].File)
	assert.Equal(t, "old\n", string(r.read(fmt.Sprintf("%d_gfx942_code_object_id_1.out", m.PID))))
}

func TestAFileThatCannotBeWrittenIsReported(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	c := r.begin(r.command(r.arguments("", r.script("start say loaded input launch fill 1 wait say done")...)...))
	c.expect(c.stdout, "loaded")
	require.NoError(t, os.Rename(r.folder, filepath.Join(t.TempDir(), "moved")))
	c.stdin.Close()
	c.expect(c.stdout, "done")
	summary, err := io.ReadAll(c.stderr)
	require.NoError(t, err)
	assert.Contains(t, string(summary), "cannot write to "+r.folder)
	assert.NotContains(t, string(summary), "--verbose")
	assert.NoError(t, c.cmd.Wait())
}
