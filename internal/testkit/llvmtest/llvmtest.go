// Package llvmtest runs the programs of LLVM 22 for tests.
package llvmtest

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/attkit/attkit/internal/testkit/corpus"
)

// Run returns all that a program such as "clang" prints, or skips the test if it is not installed.
func Run(t testing.TB, program string, args ...string) string {
	t.Helper()
	corpus.SkipIfShort(t)
	for _, needed := range []string{program, "ld.lld"} {
		if _, err := exec.LookPath(needed + "-22"); err != nil {
			t.Skipf("%s-22 is not installed", needed)
		}
	}
	out, err := exec.Command(program+"-22", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out)
}

// OpenCL compiles a file for a GPU, which may be followed by more flags.
func OpenCL(t testing.TB, source, gpu, output string) {
	t.Helper()
	Run(t, "clang", append(strings.Fields("-x cl -target amdgcn-amd-amdhsa -nogpulib -O2 -mcpu="+gpu), source, "-o", output)...)
}
