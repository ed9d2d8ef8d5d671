package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/internal/testkit/runner"
)

// The package's own tests run against a wheel that pip installed, away from the checkout.
func TestPythonPackage(t *testing.T) {
	if runner.Emulator() != "" {
		t.Skip("this machine's Python cannot run the wheel of an emulated processor")
	}
	python := filepath.Join(filepath.Dir(exporttest.Pytest(t)), "python")
	dir, repository := t.TempDir(), os.DirFS("../..")
	run := func(command ...string) {
		c := exec.CommandContext(t.Context(), command[0], command[1:]...)
		c.Dir, c.Env = dir, []string{"HOME=" + dir, "PATH=" + dir}
		out, err := c.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	write := func(files ...file) {
		for _, f := range files {
			path := filepath.Join(dir, f.name)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
			require.NoError(t, os.WriteFile(path, f.content, f.mode()))
		}
	}

	exporttest.WatchSources(t, "../..")
	// A plain build reuses what the other tests compiled, which compile's flags would not.
	exporttest.Run(t, exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(dir, "built"), "../../cmd/attdecode"))
	program, err := os.ReadFile(filepath.Join(dir, "built"))
	require.NoError(t, err)
	wheel, err := build{repository, runtime.GOOS + "/" + runtime.GOARCH, "v1.2.3-4-gabc", []file{{"attdecode", program, true}}}.wheel()
	require.NoError(t, err)
	tests, err := readFiles(repository, "python/pyproject.toml", "python/tests/*.py", "docs/notebooks.md", "examples/notebook/*.ipynb")
	require.NoError(t, err)
	write(append(tests, wheel)...)

	environment := filepath.Join(dir, "an environment é")
	run(python, "-m", "venv", "--without-pip", "--system-site-packages", environment)
	python = filepath.Join(environment, "bin", "python")
	run(python, "-m", "pip", "install", "--no-index", wheel.name)
	run(python, "-m", "pytest", "-q", "--tb=short", "--basetemp=pytest", "python")
}
