// Package simgpu runs programs on AMD's real HSA and HIP runtimes without a
// GPU. A preloaded library plays the kernel driver and the command processor,
// and asks a model in this process what each packet does to the trace unit.
// docs/capture-internals.md says what that can and cannot show.
package simgpu

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
)

// ErrUnavailable means that something which the rig needs is not installed.
var ErrUnavailable = errors.New("not available")

// The symbols of the kernels in Kit.Kernels.
const (
	Scale  = "_Z5scaleIfEvPT_i"
	Offset = "offset"
	Fill   = "fill"
)

//go:embed src
var source embed.FS

// Kit builds the rig's programs and libraries, each on first use.
type Kit struct {
	dir   string
	mutex sync.Mutex
	built map[string]bool
}

// NewKit returns a Kit that works in an empty directory.
func NewKit(dir string) (*Kit, error) {
	return &Kit{dir: dir, built: map[string]bool{}}, os.CopyFS(dir, source)
}

// ROCm returns the prefix of the runtimes: $ATT_ROCM, or where .ci/capture-setup puts them.
func ROCm() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("ATT_ROCM"), filepath.Join(home, ".cache", "att-rocm"))
}

func (k *Kit) build(output, compiler string, arguments ...string) (string, error) {
	if _, err := exec.LookPath(compiler); err != nil || runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return "", fmt.Errorf("%s on x86-64 Linux is %w", compiler, ErrUnavailable)
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if !k.built[output] {
		cmd := exec.Command(compiler, append(arguments, "-o", output)...)
		cmd.Dir = k.dir
		if text, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s: %w\n%s", output, err, text)
		}
		k.built[output] = true
	}
	return filepath.Join(k.dir, output), nil
}

// buildOnROCm links with one of ROCm's libraries.
func (k *Kit) buildOnROCm(output, library string, arguments ...string) (string, error) {
	lib := filepath.Join(ROCm(), "lib")
	library = filepath.Join(lib, library)
	if _, err := os.Stat(library); err != nil {
		return "", fmt.Errorf("%s is %w: run .ci/capture-setup, or set ATT_ROCM", library, ErrUnavailable)
	}
	return k.build(output, "cc", append(arguments, "-O1", "-pthread", "-I"+filepath.Join(ROCm(), "include"),
		library, "-Wl,--allow-shlib-undefined,-rpath,$ORIGIN/../"+wheelLibraries+":"+lib)...)
}

// App returns the HSA program of app.c, whose arguments are a script.
func (k *Kit) App() (string, error) {
	return k.buildOnROCm("app", "libhsa-runtime64.so", "src/app.c", "-ldl")
}

// HIPApp returns the HIP program of hipapp.c.
func (k *Kit) HIPApp() (string, error) {
	return k.buildOnROCm("hipapp", "libamdhip64.so", "src/hipapp.c")
}

// Tables returns the program of tables.c, which needs no ROCm, and an
// aqlprofile for it.
func (k *Kit) Tables() (program, aqlprofile string, err error) { return k.tables("") }

// TablesFor is like Tables, but builds against the C library under sysroot.
func (k *Kit) TablesFor(sysroot string) (program, aqlprofile string, err error) {
	return k.tables("-sysroot", "--sysroot="+sysroot, "-B"+sysroot+"/usr/lib64", "-L"+sysroot+"/usr/lib64")
}

func (k *Kit) tables(suffix string, flags ...string) (program, aqlprofile string, err error) {
	if program, err = k.build("tables"+suffix, "cc", slices.Concat(flags, []string{"-O2", "-rdynamic", "src/tables.c", "-ldl"})...); err != nil {
		return "", "", err
	}
	aqlprofile, err = k.build("libunbound"+suffix+".so", "cc", slices.Concat(flags, []string{"-shared", "-fPIC", "src/aqlprofile.c"})...)
	return program, aqlprofile, err
}

// Aqlprofile returns the library that $ATT_AQLPROFILE names, or else the stand-in.
func (k *Kit) Aqlprofile() (string, error) {
	if real := os.Getenv("ATT_AQLPROFILE"); real != "" {
		return real, nil
	}
	return k.StandIn()
}

// StandIn returns the aqlprofile of aqlprofile.c.
func (k *Kit) StandIn() (string, error) {
	return k.buildOnROCm("libstandin.so", "libhsa-runtime64.so", "-shared", "-fPIC", "src/aqlprofile.c")
}

// ForeignAqlprofile returns an aqlprofile that depends on a runtime of its own,
// as the system's does in a program that bundles ROCm.
func (k *Kit) ForeignAqlprofile() (string, error) {
	other, err := k.build("libotherruntime.so", "cc", "-shared", "-fPIC", "-Dmain=hsa_init", "src/tables.c")
	if err != nil {
		return "", err
	}
	return k.build("libforeign.so", "cc", "-shared", "-fPIC", "src/aqlprofile.c", other)
}

// Roctx returns the library of roctx.c.
func (k *Kit) Roctx() (string, error) {
	return k.build("libroctx.so", "cc", "-shared", "-fPIC", "src/roctx.c", "-ldl")
}

// Kernels returns the code object of kernels.hip for a target.
func (k *Kit) Kernels(target string) (string, error) {
	// clang links a code object with lld, which is a package of its own.
	if _, err := exec.LookPath("ld.lld-22"); err != nil {
		return "", fmt.Errorf("ld.lld-22 is %w", ErrUnavailable)
	}
	return k.build(target+".hsaco", "clang-22", "-x", "hip", "--offload-arch="+target, "--offload-device-only",
		"--no-gpu-bundle-output", "-nogpuinc", "-nogpulib", "-mcode-object-version=5", "-O2", "-g", "src/kernels.hip")
}

func (k *Kit) driver() (string, error) {
	return k.build("libdriver.so", "cc", "-O1", "-Isrc", "-shared", "-fPIC", "-pthread", "src/driver.c", "src/events.c", "src/processor.c", "-ldl")
}
