package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/internal/testkit/runner"
	"github.com/attkit/attkit/internal/testkit/simgpu"
)

const actAsCommand = "ATTCAPTURE_TEST_MAIN"

var (
	kit      *simgpu.Kit
	programs string // a folder for what the tests build
)

// The test binary doubles as attcapture, so -race covers the launcher too.
func TestMain(m *testing.M) {
	if os.Getenv(actAsCommand) != "" {
		main()
	}
	dir, err := os.MkdirTemp("", "simgpu")
	if err == nil {
		kit, err = simgpu.NewKit(dir)
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	programs = dir
	m.Run()
}

func need(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, simgpu.ErrUnavailable) {
		t.Skip(err)
	}
	require.NoError(t, err)
}

// rig is a place to run attcapture, with or without a simulated GPU.
type rig struct {
	*testing.T
	machine     *simgpu.Machine
	environment []string
	folder      string
	app         string
	kernels     string
}

// newBareRig has the files of a machine with a GPU, but no runtime.
func newBareRig(t *testing.T, config simgpu.Config) (r *rig, root string) {
	root = t.TempDir()
	sysroot, err := simgpu.Install(root, config)
	require.NoError(t, err)
	return &rig{T: t, environment: []string{sysroot, "PATH=" + os.Getenv("PATH")}, folder: filepath.Join(t.TempDir(), "out")}, root
}

func newRig(t *testing.T, config simgpu.Config) *rig {
	r := &rig{T: t, folder: filepath.Join(t.TempDir(), "out")}
	var err error
	r.app, err = kit.App()
	need(t, err)
	if config.Target == "" {
		config.Target = "gfx942"
	}
	r.kernels, err = kit.Kernels(config.Target)
	need(t, err)
	config.Wheel = config.Wheel || os.Getenv("ATT_WHEEL") != ""
	r.machine, err = kit.NewMachine(config)
	need(t, err)
	r.app, err = r.machine.Install(r.app)
	require.NoError(t, err)
	r.environment = r.machine.Environment
	t.Cleanup(func() {
		r.machine.Close()
		assert.Empty(t, r.machine.Log().Violations)
	})
	return r
}

// standIn returns the flag for the stand-in aqlprofile, and has it be the one
// whose control records have the given size.
func (r *rig) standIn(recordBytes int) string {
	path, err := kit.StandIn()
	need(r.T, err)
	r.environment = append(r.environment, fmt.Sprint("SIMGPU_RECORD_BYTES=", recordBytes))
	return " --aqlprofile " + path
}

// command returns attcapture with the given arguments, in a session of its own.
func (r *rig) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	r.Cleanup(cancel)
	self, err := os.Executable()
	require.NoError(r, err)
	cmd := runner.Command(ctx, self, args...)
	cmd.Env = slices.Concat(r.environment, []string{actAsCommand + "=1", "GORACE=atexit_sleep_ms=0", "TMPDIR=" + r.TempDir(), "GOCOVERDIR=" + r.TempDir()})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

type outcome struct {
	stdout, stderr string
	status         syscall.WaitStatus
}

func (r *rig) finish(cmd *exec.Cmd) outcome {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		require.ErrorAs(r, err, new(*exec.ExitError))
	}
	r.Logf("%v\n%s%s", cmd.ProcessState, &stdout, &stderr)
	assert.NotContains(r, stderr.String(), "DATA RACE")
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.Sys().(syscall.WaitStatus)}
}

func (r *rig) run(args ...string) outcome { return r.finish(r.command(args...)) }

// script returns the command line of the HSA program. The word "start" stands
// for the usual beginning, "load" needs no file, and "scale" no mangling.
func (r *rig) script(text string) []string {
	words := []string{r.app}
	for _, word := range strings.Fields(strings.ReplaceAll(text, "start", "init load queue 1024")) {
		words = append(words, strings.ReplaceAll(word, "scale", simgpu.Scale))
		if word == "load" {
			words = append(words, r.kernels)
		}
	}
	return words
}

func (r *rig) arguments(flags string, program ...string) []string {
	return slices.Concat([]string{"-o", r.folder}, strings.Fields(flags), []string{"--"}, program)
}

// trace runs a script that must succeed.
func (r *rig) trace(flags, script string) outcome {
	out := r.run(r.arguments(flags, r.script(script)...)...)
	require.Zero(r, out.status)
	return out
}

func (r *rig) manifests() (all []*manifest.Manifest) {
	paths, err := filepath.Glob(filepath.Join(r.folder, manifest.FileName("*")))
	require.NoError(r, err)
	for _, path := range paths {
		m, err := manifest.ReadFile(path)
		require.NoError(r, err)
		all = append(all, m)
	}
	return all
}

func (r *rig) manifest() *manifest.Manifest {
	all := r.manifests()
	require.Len(r, all, 1)
	return all[0]
}

// traced lists each trace as its kernels' names and iterations, such as "fill#2 offset#1".
func (r *rig) traced() (traces []string) {
	for _, m := range r.manifests() {
		for _, trace := range m.Traces {
			var launches []string
			for _, d := range trace.Dispatches {
				launches = append(launches, fmt.Sprintf("%s#%d", strings.ReplaceAll(d.Symbol, simgpu.Scale, "scale"), d.Iteration))
			}
			traces = append(traces, strings.Join(launches, " "))
		}
	}
	return traces
}

func (r *rig) read(name string) []byte {
	if !filepath.IsAbs(name) {
		name = filepath.Join(r.folder, name)
	}
	data, err := os.ReadFile(name)
	require.NoError(r, err)
	return data
}

// assertAllSaved checks that the folder holds just what the GPU recorded, byte
// for byte and under the right engine, and nothing that no manifest lists.
func (r *rig) assertAllSaved() {
	var recorded, saved, listed, present []string
	for _, recording := range r.machine.Log().Recordings {
		recorded = append(recorded, fmt.Sprint(recording.Queue.PID, recording.Queue.GPU, recording.Engine, string(recording.Data)))
	}
	for _, m := range r.manifests() {
		listed = append(listed, manifest.FileName(strings.Split(m.CodeObjects[0].File, "_")[0]))
		for _, object := range m.CodeObjects {
			listed = append(listed, object.File)
		}
		for _, trace := range m.Traces {
			agent := m.Agent(trace.Agent)
			for _, stream := range trace.Streams {
				data := r.read(stream.File)
				assert.EqualValues(r, len(data), stream.Bytes)
				if strings.HasPrefix(agent.Name, "gfx9") {
					assert.Equal(r, []byte{0x11, 0x80, byte(0xf | *trace.TargetCU<<4), byte(stream.Engine << 2), 0, 0, 0, 0}, data[:8])
					data = data[8:]
				}
				saved = append(saved, fmt.Sprint(m.PID, agent.GPUIndex, stream.Engine, string(data)))
				listed = append(listed, stream.File)
			}
		}
	}
	slices.Sort(recorded)
	slices.Sort(saved)
	require.NotEmpty(r, saved)
	assert.True(r, slices.Equal(recorded, saved), "%d streams recorded, %d saved", len(recorded), len(saved))
	entries, err := os.ReadDir(r.folder)
	require.NoError(r, err)
	for _, entry := range entries {
		present = append(present, entry.Name())
	}
	assert.ElementsMatch(r, listed, present)
}
