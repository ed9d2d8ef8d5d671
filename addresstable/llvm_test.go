package addresstable_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/testkit/corpus"
)

//go:generate sh -c "cd testdata && clang-22 -x hip -nogpulib -nogpuinc --offload-device-only --no-gpu-bundle-output --offload-arch=gfx1100 -O2 -g -fdebug-compilation-dir=/src -o kernels.hsaco kernels.hip"
const kernelsFile = "testdata/kernels.hsaco"

const (
	hip       = "-x hip -nogpulib -nogpuinc -O2 testdata/kernels.hip "
	hipDevice = hip + "--offload-device-only --no-gpu-bundle-output "
	openCL    = "-x cl -target amdgcn-amd-amdhsa -nogpulib -O2 testdata/kernels.cl "
)

// llvm runs a program of LLVM 22, or skips the test.
func llvm(t *testing.T, input, program string, args ...string) []byte {
	t.Helper()
	corpus.SkipIfShort(t)
	for _, needed := range []string{program, "ld.lld"} {
		if _, err := exec.LookPath(needed + "-22"); err != nil {
			t.Skipf("%s-22 is not installed", needed)
		}
	}
	var stderr bytes.Buffer
	cmd := exec.Command(program+"-22", args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s", cmd, &stderr)
	return out
}

func compile(t *testing.T, flags string, more ...string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	llvm(t, "", "clang", slices.Concat(strings.Fields(flags), more, []string{"-o", out})...)
	return out
}

// requireFramesOfLLVM compares every instruction, and returns the deepest stack.
func requireFramesOfLLVM(t *testing.T, path string) (depth int) {
	o := open(t, path)
	var addresses strings.Builder
	var pcs []uint64
	for pc := range o.Instructions(0, o.LoadSize()) {
		fmt.Fprintf(&addresses, "%#x\n", pc)
		pcs = append(pcs, pc)
	}
	answers := json.NewDecoder(bytes.NewReader(llvm(t, addresses.String(), "llvm-symbolizer", "--output-style=JSON", "--obj="+path)))
	for _, pc := range pcs {
		var answer struct {
			Symbol []struct {
				FunctionName, FileName string
				Line, Column           int
			}
		}
		require.NoError(t, answers.Decode(&answer))
		var want []addresstable.Frame
		for _, s := range answer.Symbol {
			// For an address without a line, LLVM still names the function.
			if answer.Symbol[0].FileName != "" {
				want = append(want, addresstable.Frame{Function: s.FunctionName, File: s.FileName, Line: s.Line, Column: s.Column})
			}
		}
		got := o.Frames(pc)
		if _, inFunction := o.Function(pc); !inFunction && len(want) > 0 {
			continue // padding, which LLVM names after the symbol before it
		}
		if !slices.Equal(want, got) {
			require.Equal(t, want, got, "%s at %#x", path, pc)
		}
		depth = max(depth, len(got))
	}
	return depth
}

func TestFramesEqualLLVMs(t *testing.T) {
	absolute, err := filepath.Abs("testdata/kernels.hip")
	require.NoError(t, err)
	for name, c := range map[string]struct {
		flags string
		more  []string
		depth int
	}{
		"DWARF 5":         {flags: hipDevice + "--offload-arch=gfx942 -g", depth: 3},
		"DWARF 4":         {flags: hipDevice + "--offload-arch=gfx1201 -gdwarf-4", depth: 3},
		"line tables":     {flags: hipDevice + "--offload-arch=gfx950 -gline-tables-only", depth: 3},
		"unoptimized":     {flags: hipDevice + "--offload-arch=gfx90a -g -O0", depth: 1},
		"relative":        {flags: hipDevice + "--offload-arch=gfx1030 -g -fdebug-compilation-dir=.", depth: 3},
		"embedded source": {flags: hipDevice + "--offload-arch=gfx1151 -g -gembed-source", depth: 3},
		"absolute": {
			flags: strings.Replace(hipDevice, "testdata/kernels.hip", "", 1) + "--offload-arch=gfx908 -g -fdebug-compilation-dir=/elsewhere",
			more:  []string{absolute}, depth: 3,
		},
		"OpenCL":              {flags: openCL + "-mcpu=gfx942 -g", depth: 3},
		"compressed":          {flags: openCL + "-mcpu=gfx942 -g -Wl,--compress-debug-sections=zlib", depth: 3},
		"relocatable":         {flags: openCL + "-mcpu=gfx1100 -g -c", depth: 3},
		"relocatable DWARF 4": {flags: openCL + "-mcpu=gfx1100 -gdwarf-4 -c", depth: 3},
		"no line tables":      {flags: openCL + "-mcpu=gfx1100", depth: 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, c.depth, requireFramesOfLLVM(t, compile(t, c.flags, c.more...)))
		})
	}
}

func TestFramesOfRealObjectsEqualLLVMs(t *testing.T) {
	withLines := 0
	for _, path := range corpus.Glob(t, "*/*.out") {
		if open(t, path).Section(".debug_line") != nil {
			assert.Positive(t, requireFramesOfLLVM(t, path), path)
			withLines++
		}
	}
	assert.GreaterOrEqual(t, withLines, 2)
}

// Each function has a section of its own here, all at address 0 until linked.
func TestRelocatableObjectReadsLikeItsLinkedForm(t *testing.T) {
	unlinked := filepath.Join(t.TempDir(), "kernels.o")
	assembly := compile(t, hipDevice+"--offload-arch=gfx1201 -g -S -ffunction-sections")
	llvm(t, "", "llvm-mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1201", "-filetype=obj", "-dwarf-version=5", "-o", unlinked, assembly)
	llvm(t, "", "ld.lld", "-shared", "-o", unlinked+".so", unlinked)

	describe := func(o *addresstable.Object) map[string][]any {
		all := map[string][]any{}
		for _, f := range o.Functions() {
			k, isKernel := o.Kernel(f.Start)
			k.Function, k.Entry = addresstable.Function{}, 0
			all[f.Name] = []any{k, isKernel}
			for pc, inst := range o.Instructions(f.Start, f.End) {
				require.NotEmpty(t, o.Frames(pc))
				all[f.Name] = append(all[f.Name], inst.Mnemonic(), o.Frames(pc))
			}
		}
		return all
	}
	want := describe(open(t, unlinked+".so"))
	require.Len(t, want, 3)
	assert.Equal(t, want, describe(open(t, unlinked)))
}

func TestWaveSizeComesFromTheKernel(t *testing.T) {
	for flags, want := range map[string]int{"-mcpu=gfx1100": 32, "-mcpu=gfx1201 -mwavefrontsize64": 64, "-mcpu=gfx90a": 64} {
		k := open(t, compile(t, openCL+flags)).Kernels()[0]
		assert.Equal(t, want, k.WaveSize, flags)
		assert.True(t, k.UsedVGPRs <= k.VGPRs && k.VGPRs < k.UsedVGPRs+8, "%s: %+v", flags, k)
	}
}

func TestExtractFromWhatClangBuilds(t *testing.T) {
	const gpus = "--offload-arch=gfx942 --offload-arch=gfx1201 --offload-arch=gfx803 "
	for _, c := range []struct{ flags, version string }{
		{"--offload-device-only", "3"},
		{"--offload-device-only --offload-compress", "2"},
		{"-c", "3"},
		{"-fPIC -shared -nostdlib -no-hip-rt --offload-compress", "3"},
	} {
		t.Run(c.flags, func(t *testing.T) {
			t.Setenv("COMPRESSED_BUNDLE_FORMAT_VERSION", c.version)
			path := compile(t, hip+gpus+c.flags)
			objects, err := addresstable.Extract(path)
			require.NoError(t, err)
			assert.ElementsMatch(t, []string{"gfx942", "gfx1201"}, chips(objects))
			for _, o := range objects {
				assert.Len(t, o.Kernels(), 2)
			}
			if strings.Contains(c.flags, "compress") {
				b, err := os.ReadFile(path)
				require.NoError(t, err)
				assert.True(t, bytes.Contains(b, []byte("CCOB"+string(c.version[0]-'0'))))
			}
		})
	}
}
