package contract

import (
	"bytes"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/internal/testkit/runner"
)

var programs = flag.String("programs", "", "test the attdecode and attcapture in this `folder` instead of building them")

func TestMain(m *testing.M) {
	flag.Parse()
	if *programs == "" {
		dir, err := os.MkdirTemp("", "contract")
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(dir)
		*programs = dir
	}
	m.Run()
}

const module = "github.com/attkit/attkit"

// moduleRoot is relative to this package, where tests run.
var moduleRoot = filepath.Join("..", "..", "..")

func stored(name string) string { return filepath.Join(moduleRoot, "testdata", "contract", name) }

// command returns attdecode or attcapture, which it builds on first use.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	path := filepath.Join(*programs, program)
	if _, err := exec.LookPath(path); err != nil {
		exporttest.WatchSources(t, moduleRoot)
		out, err := exec.Command("go", "build", "-o", *programs, module+"/cmd/"+program).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	return runner.Command(t.Context(), path, args...)
}

// output returns what a command prints, if it ends with one of the statuses or with 0.
func output(t *testing.T, cmd *exec.Cmd, statuses ...int) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		require.Contains(t, statuses, cmd.ProcessState.ExitCode(), "%s: %v\n%s", cmd, err, &stderr)
	}
	return out
}

// The statuses of attdecode, besides 0, that come with a result.
const exitDataLost, exitSlower = 3, 4

func attdecode(t *testing.T, args ...string) []byte {
	t.Helper()
	return output(t, command(t, "attdecode", args...), exitDataLost, exitSlower)
}
