package main

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/simgpu"
	"github.com/attkit/attkit/record"
)

// testKernelTokens returns what the hardware reports of a wave that goes round the
// test kernel's loop so many times.
func testKernelTokens(target string, trips int) []record.Category {
	const scalar, vector, taken, notTaken = record.CategorySALU, record.CategoryVALU, record.CategoryJump, record.CategoryNext
	program := []record.Category{scalar}
	for trip := range trips {
		if trip%2 == 0 {
			program = append(program, vector, scalar, taken)
		} else {
			program = append(program, vector, scalar, notTaken, vector)
		}
		program = append(program, scalar, scalar, taken)
	}
	program[len(program)-1] = notTaken
	if generations[target] == 9 {
		program = append(program, record.CategoryMessage)
	}
	return program
}

func newSelfTestRig(t *testing.T, target string, trips int, places ...record.Place) *rig {
	var waves []placedWave
	for _, place := range places {
		waves = append(waves, placedWave{place: place})
	}
	return newRig(t, simgpu.Config{Target: target, Fill: func(recording *simgpu.Recording) {
		synthesize(target, recording, testKernelTokens(target, trips), waves...)
	}})
}

// selfTest returns the file to send, after checking that it has the report.
func (r *rig) selfTest(status int, says string) fs.FS {
	path := filepath.Join(r.TempDir(), "sent.zip")
	out := r.run("selftest", "-o", path)
	assert.Equal(r, status, out.status.ExitStatus())
	assert.Contains(r, out.stdout, says)
	archive, err := zip.OpenReader(path)
	require.NoError(r, err)
	r.Cleanup(func() { archive.Close() })
	report, err := fs.ReadFile(archive, "report.txt")
	require.NoError(r, err)
	assert.Contains(r, string(report), out.stdout)
	return archive
}

func TestSelfTestPasses(t *testing.T) {
	t.Parallel()
	for _, target := range simgpu.Targets {
		t.Run(target, func(t *testing.T) {
			sent := newSelfTestRig(t, target, 16, record.Place{CU: 1}, record.Place{CU: 1, Slot: 1}).selfTest(0, "2 waves took the known path of 106 instructions")
			files, err := fs.Glob(sent, "trace/*")
			require.NoError(t, err)
			assert.Len(t, files, 3, "a stream, a code object and the manifest")
			log, err := fs.ReadFile(sent, "log.txt")
			require.NoError(t, err)
			assert.Contains(t, string(log), "control=")
		})
	}
	newSelfTestRig(t, "gfx942", 16, record.Place{CU: 4}).selfTest(0, "1 wave took the known path")
}

func TestSelfTestFails(t *testing.T) {
	t.Parallel()
	newSelfTestRig(t, "gfx942", 14, record.Place{CU: 1}).selfTest(exitFailure, "1 of 1 wave left the known path")
	newSelfTestRig(t, "gfx1200", 16).selfTest(exitFailure, "no whole wave")
	noGPU := &rig{T: t, environment: []string{"ATTCAPTURE_SYSROOT=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}}
	noGPU.selfTest(exitFailure, "the amdgpu driver is not loaded")
}
