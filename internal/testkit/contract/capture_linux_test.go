package contract

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/simgpu"
)

func TestAttcaptureJSON(t *testing.T) {
	need := func(err error) {
		if errors.Is(err, simgpu.ErrUnavailable) {
			t.Skip(err)
		}
		require.NoError(t, err)
	}
	kit, err := simgpu.NewKit(t.TempDir())
	need(err)
	app, err := kit.App()
	need(err)
	kernels, err := kit.Kernels("gfx942")
	need(err)
	machine, err := kit.NewMachine(simgpu.Config{})
	need(err)
	defer machine.Close()

	s := newShape()
	for name, args := range map[string][]string{
		"agents": nil, "counters": nil, "doctor": nil,
		"--list-kernels": {"--", app, "init", "load", kernels, "queue", "64", "launch", simgpu.Fill, "1", "wait"},
	} {
		cmd := command(t, "attcapture", slices.Concat([]string{name, "--json"}, args)...)
		cmd.Env = slices.Concat(machine.Environment, []string{"TMPDIR=" + t.TempDir()})
		s.read(t, name, output(t, cmd))
	}
	s.pin(t, "attcapture-json.txt")
}
