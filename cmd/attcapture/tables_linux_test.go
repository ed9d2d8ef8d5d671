package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/internal/testkit/simgpu"
)

// onTables runs a scenario of tables.c, which needs a C compiler but no ROCm.
func onTables(t *testing.T, flags, scenario string) (*rig, outcome) {
	program, aqlprofile, err := kit.Tables()
	need(t, err)
	r, _ := newBareRig(t, simgpu.Config{})
	out := r.run(r.arguments(flags+" --buffer-size 1M --aqlprofile "+aqlprofile, program, scenario)...)
	require.Zero(t, out.status)
	return r, out
}

const (
	untouchedBatch = "write 0002#0 0002#1 0002#2 0002#3\n"
	tracedBatch    = "write 0002#0 1503 1503 0100 0000 0102#1 0100 1503 1503 1503 0100 0000 0102#2 0100 1503 0002#3\n"
)

func TestABatchIsOneWriteInOrder(t *testing.T) {
	for _, scenario := range []string{"wrapped", "outside-ring"} {
		r, out := onTables(t, "-k ^k[12]$", scenario)
		assert.True(t, strings.HasSuffix(out.stdout, tracedBatch))
		assert.NotContains(t, out.stdout, "a second write")
		assert.Equal(t, []string{"k1#1", "k2#1"}, r.traced())

		_, out = onTables(t, "-k none", scenario)
		assert.True(t, strings.HasSuffix(out.stdout, untouchedBatch))
	}
}

func TestARewriteNeverFillsTheRing(t *testing.T) {
	r, out := onTables(t, "-k ^k[12]$", "small-ring")
	assert.True(t, strings.HasSuffix(out.stdout, "write 0002#0 1503 1503 0100 0000 0102#1 0100 1503 0002#2 0002#3\n"))
	assert.Equal(t, []string{"k1#1"}, r.traced())
	assert.Contains(t, out.stderr, "1 selected launch went untraced")
}

func TestBuffersAreExecutableClearedAndInTheRightPools(t *testing.T) {
	r, out := onTables(t, "-k ^k0$", "wrapped")
	const host, device = "allocate pool 1 flags 4\n", "allocate pool 2 flags 4\n"
	assert.Contains(t, out.stdout, "type 0\n"+host+device+host+host+host+"write")
	assert.Equal(t, []manifest.Status{manifest.Empty}, r.statuses(), "the memory was dirty, which must not read as a fault")
}

func TestQueuesMadeFromDescriptors(t *testing.T) {
	r, out := onTables(t, "-k ^k[12]$", "descriptors")
	assert.Regexp(t, "^plain queue of 64, type 0\nplain queue of 16, type 0\nintercepted queue of 64, type 0\n(allocate.*\n)+"+
		"destroy queue of 64\npriority 2\nCU mask 0xf0 of 32 bits\nstatus 0x1000\n", out.stdout)
	assert.Contains(t, out.stdout, "flags 4 and 3\n", "the ring of an intercepted queue is not in GPU memory")
	assert.Equal(t, []string{"k1#1", "k2#1"}, r.traced())
}

func TestExtendedDispatchPackets(t *testing.T) {
	r, out := onTables(t, "-k ^k1$", "extended")
	assert.Contains(t, out.stdout, "write 0000#0 1503(other queue) 1503 0100 0000 0100#1 0100 1503 0000#2 0000#3\n",
		"the queue asks for its turn only once the launch could begin")
	m := r.manifest()
	assert.Equal(t, "gfx1250", m.Agents[0].Name)
	assert.Equal(t, manifest.Dispatch{
		ID: 2, Kernel: "k1", Symbol: "k1", CodeObject: 1, Iteration: 1,
		Grid: [3]uint32{7 * 4 * 64, 6 * 3 * 2, 5 * 2}, Workgroup: [3]uint32{64, 2, 1}, LDSBytes: 512, ScratchBytes: 16,
	}, m.Traces[0].Dispatches[0])
}

func TestWhatCannotBeInterceptedIsLeftAlone(t *testing.T) {
	for scenario, says := range map[string]string{
		"new-descriptor": "unknown format (version 2)",
		"old-step":       "launched no kernel",
		"cpu-queue":      "launched no kernel",
		"cooperative":    "cooperative queues are neither traced nor counted",
		"old-major":      "API tables that attcapture does not know",
		"short-table":    "API tables that attcapture does not know",
	} {
		_, out := onTables(t, "", scenario)
		assert.NotContains(t, out.stdout, "intercepted", scenario)
		assert.Contains(t, out.stderr, says, scenario)
	}
}

func TestAFailedCopyIsNotSavedAsATrace(t *testing.T) {
	r, out := onTables(t, "-k ^k0$", "copy-fails")
	assert.Contains(t, out.stderr, "could not copy GPU memory")
	assert.NoDirExists(t, r.folder)
}

func TestTheToolRunsOnGlibc217(t *testing.T) {
	sysroot := filepath.Join(simgpu.ROCm(), "x86_64-conda-linux-gnu/sysroot")
	if _, err := os.Stat(sysroot); err != nil {
		t.Skip("glibc 2.17 is not available: run .ci/capture-setup")
	}
	program, aqlprofile, err := kit.TablesFor(sysroot)
	need(t, err)
	r, _ := newBareRig(t, simgpu.Config{})
	lib := filepath.Join(sysroot, "lib64")
	out := r.run(r.arguments("-k ^k[12]$ --buffer-size 1M --aqlprofile "+aqlprofile, lib+"/ld-2.17.so", "--library-path", lib, program, "wrapped")...)
	assert.True(t, strings.HasSuffix(out.stdout, tracedBatch))
	assert.Equal(t, []string{"k1#1", "k2#1"}, r.traced())
}
