package capture

import (
	"errors"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/simgpu"
)

func TestTheClockLevelIsHeldForTheWholeTrace(t *testing.T) {
	need := func(t *testing.T, err error) {
		if errors.Is(err, simgpu.ErrUnavailable) {
			t.Skip(err)
		}
		require.NoError(t, err)
	}
	kit, err := simgpu.NewKit(t.TempDir())
	need(t, err)
	for name, c := range map[string]struct {
		target, level string
		leave, held   bool
		warnings      int
	}{
		"auto":        {"gfx1100", "auto", false, true, 0},
		"turned off":  {"gfx1100", "auto", true, false, 1},
		"set by hand": {"gfx1100", "manual", false, false, 1},
		"steady":      {"gfx1100", "profile_peak", false, false, 0},
		"Instinct":    {"gfx942", "auto", false, false, 0},
	} {
		t.Run(name, func(t *testing.T) {
			var device atomic.Pointer[os.File]
			var heldAtStop atomic.Bool
			isHeld := func() bool {
				_, err := device.Load().Stat()
				return err == nil
			}
			app, errApp := kit.App()
			kernels, errKernels := kit.Kernels(c.target)
			need(t, errors.Join(errApp, errKernels))
			machine, err := kit.NewMachine(simgpu.Config{Target: c.target, PowerLevel: c.level, Fill: func(r *simgpu.Recording) {
				r.Data = []byte("data")
				heldAtStop.Store(isHeld())
			}})
			need(t, err)
			defer machine.Close()

			cmd, options := exec.Command(app, "init", "load", kernels, "queue", "64", "launch", simgpu.Fill, "1", "wait"), DefaultOptions()
			cmd.Env, options.Folder, options.LeaveClock = machine.Environment, t.TempDir(), c.leave
			s, err := newSession(cmd, options)
			require.NoError(t, err)
			s.machine.ioctl = func(file *os.File, request uint32, argument *[4]uint32) error {
				assert.EqualValues(t, 0xc0106442, request)
				if *argument == [4]uint32{1} {
					argument[0] = 77
				} else if assert.Equal(t, [4]uint32{6, 1, 77}, *argument) {
					assert.Nil(t, device.Swap(file), "once is enough")
				}
				return nil
			}
			require.NoError(t, s.start(nil))
			result, err := s.Wait()
			require.NoError(t, err)
			require.Len(t, result.Traces, 1)
			assert.Equal(t, c.held, heldAtStop.Load())
			assert.Equal(t, c.held, len(result.Notes) == 1)
			assert.Len(t, result.Problems, c.warnings)
			assert.False(t, isHeld())
		})
	}
}
