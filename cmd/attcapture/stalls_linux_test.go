package main

import (
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/simgpu"
)

// The runtime's own queue is shared by the thread that loads code and the one that
// copies a trace, so its doorbell can get a lower index after a higher one. The
// program runs without attcapture here, to ring a hardware queue.
func TestTheSimulatedGPUTakesDoorbellsInAnyOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	cmd := r.command()
	cmd.Path, cmd.Args = r.app, r.script("start hold backwards queue 64 release wait")
	assert.Zero(t, r.finish(cmd).status)
}

func TestALostWakeUpIsMadeGood(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"-k fill", "-k none", "--list-kernels"} {
		r := newRig(t, simgpu.Config{})
		r.environment = append(r.environment, "SIMGPU_LATE_READ_INDEX=1")
		out := r.trace(flags, "init load queue 64 hold launch fill 100 queue 64 release wait say done")
		assert.True(t, strings.HasPrefix(out.stdout, "done\n"), flags)
	}
}

// skipTo reads standard error as far as a line with the text.
func (c *conversation) skipTo(text string) {
	c.Helper()
	for line := ""; !strings.Contains(line, text); {
		var err error
		line, err = c.stderr.ReadString('\n')
		require.NoError(c, err, "no line says %q", text)
	}
}

// expectAlert waits for a warning from a program that will never end, and kills it.
func (c *conversation) expectAlert(text string) {
	c.Helper()
	c.skipTo(text)
	require.NoError(c, syscall.Kill(-c.cmd.Process.Pid, syscall.SIGKILL))
	_, _ = io.Copy(io.Discard, c.stderr)
	assert.Error(c, c.cmd.Wait())
}

func TestEveryStallIsReported(t *testing.T) {
	t.Parallel()
	begin := func(r *rig, script string) *conversation {
		return r.begin(r.command(r.arguments("--watchdog 500ms", r.script(script)...)...))
	}
	t.Run("behind other work", func(t *testing.T) {
		t.Parallel()
		begin(newRig(t, simgpu.Config{}), "start hold launch fill 1 wait").expectAlert("fill has not begun on GPU 0 (gfx942) after 500ms")
	})
	t.Run("copy", func(t *testing.T) {
		t.Parallel()
		r := newRig(t, simgpu.Config{})
		r.environment = append(r.environment, "SIMGPU_STALL_COPIES=1")
		begin(r, oneLaunch).expectAlert("the trace of fill has not been copied from GPU 0 (gfx942) after 500ms")
	})
	t.Run("another process", func(t *testing.T) {
		t.Parallel()
		running := make(chan struct{}, 1)
		r := newRig(t, simgpu.Config{Finished: func(simgpu.Dispatch) bool {
			select {
			case running <- struct{}{}:
			default:
			}
			return false
		}})
		first := begin(r, oneLaunch)
		<-running
		begin(r, "start launch offset 1 wait").expectAlert("offset has waited 500ms for another process's trace")
		first.expectAlert("fill has kept GPU 0")
	})
}
