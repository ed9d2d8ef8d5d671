package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/attkit/attkit/capture"
	"github.com/attkit/attkit/internal/testkit/simgpu"
)

func TestWithoutAGPUEverythingFailsAtOnce(t *testing.T) {
	r := &rig{T: t, environment: []string{"ATTCAPTURE_SYSROOT=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}, folder: filepath.Join(t.TempDir(), "out")}
	for _, args := range [][]string{r.arguments("", "echo", "started"), {"doctor"}, {"agents"}} {
		out := r.run(args...)
		assert.Equal(t, exitFailure, out.status.ExitStatus())
		assert.Contains(t, out.stdout+out.stderr, "the amdgpu driver is not loaded")
		assert.Contains(t, out.stdout+out.stderr, "sudo modprobe amdgpu")
		assert.NotContains(t, out.stdout, "started")
	}
	assert.NoDirExists(t, r.folder)
}

func TestWhatIsSureToFailNeverStarts(t *testing.T) {
	r, root := newBareRig(t, simgpu.Config{Target: "gfx1100"})
	for flags, says := range map[string]string{
		"--engine-mask 0x40":   "selects none of the 6 shader engines",
		"--buffer-size 1G":     "--buffer-size 511M or less",
		"--gpu 1":              "there is no GPU 1",
		"--aqlprofile /bin/sh": "lacks aqlprofile's thread-trace functions",
		"--output " + root + "/dev/kfd/impossible": "cannot write to",
	} {
		out := r.run(r.arguments(flags, "echo", "started")...)
		assert.Equal(t, exitFailure, out.status.ExitStatus(), flags)
		assert.Contains(t, out.stderr, says)
		assert.Empty(t, out.stdout)
	}
	assert.Equal(t, exitNotFound, r.run(r.arguments("", "no-such-program")...).status.ExitStatus())
	assert.Equal(t, exitNotExecutable, r.run(r.arguments("", root+"/dev/kfd")...).status.ExitStatus())
	r.environment = append(r.environment, "ROCP_TOOL_LIBRARIES=sdk.so")
	assert.Contains(t, r.run(r.arguments("", "true")...).stderr, "under rocprofv3")
	assert.NoDirExists(t, r.folder)
}

func TestStreamsStatusAndEnvironmentPassThrough(t *testing.T) {
	r, _ := newBareRig(t, simgpu.Config{})
	r.environment = append(r.environment, "HSA_TOOLS_LIB=other.so", "DEBUG_CLR_DIRECT_DOORBELL=1")
	cmd := r.command(r.arguments("", "sh", "-c", `cat; echo $HSA_TOOLS_LIB $HSA_TOOLS_DISABLE_REGISTER $DEBUG_CLR_DIRECT_DOORBELL $0 >&2; exit 42`, "--verbose")...)
	cmd.Stdin = strings.NewReader("input")
	out := r.finish(cmd)
	assert.Equal(t, 42, out.status.ExitStatus())
	assert.Equal(t, "input", out.stdout)
	library, rest, _ := strings.Cut(out.stderr, " ")
	assert.True(t, strings.HasPrefix(rest, "other.so 1 0 --verbose\n"))
	assert.NoFileExists(t, library, "the private directory is removed")
}

func TestSignalsPassThrough(t *testing.T) {
	r, _ := newBareRig(t, simgpu.Config{})
	for _, s := range []syscall.Signal{syscall.SIGTERM, syscall.SIGUSR1} {
		c := r.begin(r.command(r.arguments("", "sh", "-c", "echo ready; exec cat")...))
		c.expect(c.stdout, "ready")
		require.NoError(t, c.cmd.Process.Signal(s))
		c.expect(c.stderr, "the program ended with signal: "+s.String())
		require.Error(t, c.cmd.Wait())
		assert.Equal(t, s, c.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal())
	}
}

// A terminal sends Ctrl-C to the program itself. Here the signal goes to
// attcapture alone, so the program sees it only if it is forwarded.
func TestCtrlCIsNotDeliveredTwice(t *testing.T) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skip("no pseudo-terminal: ", err)
	}
	defer master.Close()
	require.NoError(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	defer terminal.Close()

	r, _ := newBareRig(t, simgpu.Config{})
	cmd := r.command(r.arguments("", "sh", "-c", "echo ready; exec cat")...)
	cmd.ExtraFiles, cmd.SysProcAttr.Setctty, cmd.SysProcAttr.Ctty = []*os.File{terminal}, true, 3
	c := r.begin(cmd)
	c.expect(c.stdout, "ready")
	require.NoError(t, errors.Join(cmd.Process.Signal(syscall.SIGINT), cmd.Process.Signal(syscall.SIGTERM)))
	c.expect(c.stderr, "signal: terminated")
	_, _ = io.Copy(io.Discard, c.stderr)
	assert.Error(t, cmd.Wait())
}

func TestAgents(t *testing.T) {
	r := newRig(t, simgpu.Config{Target: "gfx1100", GPUs: 2})
	assert.Regexp(t, `\n +1 +2 +gfx1100 +0000:04:00.0 +1 +6 +2 +16 +32 +amdgcn-amd-amdhsa--gfx1100`, r.run("agents").stdout)

	var system capture.System
	require.NoError(t, json.Unmarshal([]byte(r.run("agents", "--json").stdout), &system))
	require.Len(t, system.Agents, 3)
	assert.Equal(t, "cpu", system.Agents[0].Kind)
	assert.Equal(t, 96, system.Agents[1].ComputeUnits)
	assert.Equal(t, capture.MemoryPool{
		Segment: "global", Flags: []string{"coarse-grained"}, Bytes: 16 << 30, Allocatable: true, Granule: 4096, Alignment: 4096,
	}, system.Agents[1].Pools[0])
}

func (r *rig) doctor() (findings []string, status int) {
	out := r.run("doctor", "--json")
	var checks []capture.Check
	require.NoError(r, json.Unmarshal([]byte(out.stdout), &checks))
	for _, check := range checks {
		findings = append(findings, check.Name+" "+string(check.Status))
		assert.Equal(r, check.Status == capture.Passed, check.Remedy == "", check.Name)
	}
	return findings, out.status.ExitStatus()
}

func TestDoctor(t *testing.T) {
	r := newRig(t, simgpu.Config{Target: "gfx1200", PowerLevel: "auto"})
	findings, status := r.doctor()
	assert.Equal(t, []string{"driver ok", "/dev/kfd ok", "/dev/dri/renderD128 ok", "power warning", "runtime ok", "aqlprofile ok", "tracing ok"}, findings)
	assert.Zero(t, status)
	assert.Regexp(t, "did not let attcapture hold.*\n.*amd-smi set -l stable_std", r.trace("", oneLaunch).stderr, "the render node is a plain file")
	assert.Regexp(t, "the trace unit\n.*amd-smi set -l stable_std", r.trace("--leave-clock", oneLaunch).stderr)

	require.NoError(t, os.Remove(r.machine.Aqlprofile()))
	findings, status = r.doctor()
	assert.Equal(t, []string{"runtime ok", "aqlprofile failed"}, findings[4:])
	assert.Equal(t, exitFailure, status)

	broken := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(broken, "libhsa-runtime64.so.1"), nil, 0o644))
	r.environment = append(r.environment, "LD_LIBRARY_PATH="+broken)
	findings, _ = r.doctor()
	assert.Equal(t, []string{"runtime failed"}, findings[4:])
}
