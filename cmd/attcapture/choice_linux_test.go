package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/testkit/simgpu"
	"github.com/attkit/attkit/record"
)

func TestSelectedRegions(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, script string
		want         []string
	}{
		{"two", "start launch fill 2 wait resume launch fill 1 launch scale 2 pause launch offset 1 wait resume launch offset 1 pause quit 0",
			[]string{"fill#3 scale#1 scale#2", "offset#2"}},
		{"before the runtime", "resume start launch fill 1 pause pause resume pause", []string{"fill#1"}},
		{"never paused", "start resume resume launch fill 2", []string{"fill#1 fill#2"}},
		{"queues that wait for each other", "start resume launch fill 1 wait hold launch offset 1 queue 64 launch scale 1 release pause",
			[]string{"fill#1 offset#1 scale#1"}},
		{"queue destroyed", "start resume queue 64 launch fill 1 wait destroy use 0 launch offset 1 pause", []string{"fill#1 offset#1"}},
		{"code unloaded", "start resume launch fill 1 wait unload load launch fill 1 pause", []string{"fill#1", "fill#1"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, simgpu.Config{Target: "gfx1100"})
			assert.NotContains(t, r.trace("--selected-regions", c.script).stderr, "warning")
			assert.Equal(t, c.want, r.traced())
			r.assertAllSaved()
			for i, recording := range r.machine.Log().Recordings {
				assert.Len(t, recording.Dispatches, len(strings.Fields(c.want[i])))
			}
		})
	}
}

func TestRoctxCalledThroughItsHandle(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	roctx, err := kit.Roctx()
	need(t, err)
	program := append([]string{r.app, "roctx", roctx}, r.script("start launch fill 1 wait resume launch fill 1 pause launch fill 1 wait")[1:]...)
	require.Zero(t, r.run(r.arguments("--selected-regions", program...)...).status)
	assert.Equal(t, []string{"fill#2"}, r.traced())
}

func TestTriggers(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "go")
	require.NoError(t, os.WriteFile(file, nil, 0o644), "one that is left from before does not count")
	for event, fire := range map[string]func(*conversation, int) error{
		"SIGUSR1": func(c *conversation, _ int) error { return c.cmd.Process.Signal(syscall.SIGUSR1) },
		file:      func(_ *conversation, n int) error { return os.Chtimes(file, time.Time{}, time.Unix(int64(1+n), 0)) },
	} {
		r := newRig(t, simgpu.Config{})
		const round = "launch fill 3 launch offset 3 wait say ready input "
		c := r.begin(r.command(r.arguments("-k fill -i 2 --trigger "+event, r.script("start "+strings.Repeat(round, 3))...)...))
		c.expect(c.stderr, "to begin tracing, run: ")
		for n := range 2 {
			c.expect(c.stdout, "ready")
			assert.Len(t, r.traced(), n)
			require.NoError(t, fire(c, n))
			c.skipTo("triggered")
			_, err := io.WriteString(c.stdin, "\n")
			require.NoError(t, err)
		}
		c.stdin.Close()
		summary, err := io.ReadAll(c.stderr)
		require.NoError(t, err)
		assert.NoError(t, c.cmd.Wait(), "the signal is not passed on")
		assert.NotContains(t, string(summary), "untraced")
		assert.Equal(t, []string{"fill#5", "fill#8"}, r.traced())
	}
}

func TestTheManifestOfARunningServerListsEveryTrace(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	c := r.begin(r.command(r.arguments("-i all", r.script("start launch fill 50 wait say idle input")...)...))
	c.expect(c.stdout, "idle")
	assert.Eventually(t, func() bool { return len(r.traced()) == 50 }, time.Minute, 100*time.Millisecond)
	c.stdin.Close()
	assert.NoError(t, c.cmd.Wait())
}

func TestWhatWasNeverChosenIsExplained(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	r.untraced("--selected-regions", oneLaunch, "no kernel was launched between")
	r.untraced("--trigger SIGUSR2", oneLaunch, "the trigger never came")
	r.untraced("--ranks 0", oneLaunch, "no process that launched kernels has a rank", "--rank-variable")
	r.environment = append(r.environment, "SLURM_PROCID=3")
	r.untraced("--ranks 0-2,4-", oneLaunch, "rank 3 is not among")
}

func TestWhereARankComesFrom(t *testing.T) {
	t.Parallel()
	for variables, want := range map[string]*int{
		"":                                      nil,
		"RANK=first":                            nil,
		"SLURM_PROCID=0":                        new(0),
		"SLURM_PROCID=0 OMPI_COMM_WORLD_RANK=5": new(5),
		"SLURM_PROCID=1 RANK=9":                 new(9),
		"PMI_RANK=2 RANK=":                      new(2),
	} {
		r := newRig(t, simgpu.Config{})
		r.run(r.arguments("", slices.Concat([]string{"env"}, strings.Fields(variables), r.script(oneLaunch))...)...)
		assert.Equal(t, want, r.manifest().Rank, variables)
	}
}

func TestManyRanksInOneFolder(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{Fill: func(recording *simgpu.Recording) {
		synthesize("gfx942", recording, []record.Category{record.CategorySMEM}, placedWave{place: record.Place{CU: 1}})
	}})
	const launcher = `for rank in 0 1 2 10; do WORKER=$rank "$@" $rank launch fill 1 wait & done; wait`
	out := r.run(r.arguments("--ranks 0,2- --rank-variable WORKER", slices.Concat([]string{"sh", "-c", launcher, "sh"}, r.script("start arguments"))...)...)
	assert.Contains(t, out.stderr, "RANK")
	r.assertAllSaved()
	r.trace("", "start arguments none launch fill 1 wait")

	trace, err := att.Open(context.Background(), []string{r.folder}, att.Options{})
	require.NoError(t, err)
	defer trace.Close()
	host, _ := os.Hostname()
	var ranks []string
	for _, d := range trace.Dispatches() {
		rank := "none"
		if d.Rank != nil {
			rank = fmt.Sprint(*d.Rank)
			assert.Regexp(t, fmt.Sprintf(`^[\w-]+-rank%s-%d_%d_shader_engine_0_1\.att$`, rank, d.PID, d.Agent), filepath.Base(d.Streams[0].Path))
		}
		assert.Equal(t, host, d.Host)
		assert.Equal(t, rank+strings.Repeat("\x00", 12-len(rank)), d.Launches[0].Arguments)
		assert.NotNil(t, d.Object(1))
		ranks = append(ranks, rank)
	}
	assert.ElementsMatch(t, []string{"0", "2", "10", "none"}, ranks)
}
