package capture

import (
	"cmp"
	"context"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	runtimeName    = "libhsa-runtime64.so.1"
	aqlprofileName = "libhsa-amd-aqlprofile64.so"
)

// The folders of site-packages in which wheels have ROCm.
const sdkWheel, torchWheel = "_rocm_sdk_core/lib", "torch/lib"

// aqlprofileRemedy names what holds aqlprofile in the kind of installation that a
// library belongs to.
func aqlprofileRemedy(library string) string {
	install := "install the package hsa-amd-aqlprofile of ROCm 7.0 or newer"
	switch paths := library + " " + realPath(library); {
	case strings.Contains(paths, sdkWheel):
		install = "reinstall the wheel rocm-sdk-core"
	case strings.Contains(paths, torchWheel):
		install = "install a PyTorch wheel for ROCm 7.0 or newer"
	case strings.Contains(paths, "/rocm/core"):
		install = "install the package amdrocm-profiler-base"
	}
	return install + ", or give the library's path to --aqlprofile"
}

// chosenDirectories lists the places that the user has named.
func (m *machine) chosenDirectories() []string {
	dirs := filepath.SplitList(m.getenv("LD_LIBRARY_PATH"))
	if prefix := m.getenv("ROCM_PATH"); prefix != "" {
		dirs = append(dirs, filepath.Join(prefix, "lib"))
	}
	return dirs
}

// wheelDirectories asks Python, since only it knows where its packages are.
func (m *machine) wheelDirectories(ctx context.Context) (dirs []string) {
	python := exec.CommandContext(ctx, "python3", "-c", `import sys; print(*sys.path, sep="\n")`)
	python.Env = m.environment
	output, _ := python.Output() // without Python there are no wheels
	for line := range strings.Lines(string(output)) {
		if dir := strings.TrimSuffix(line, "\n"); filepath.IsAbs(dir) {
			dirs = append(dirs, filepath.Join(dir, sdkWheel), filepath.Join(dir, torchWheel))
		}
	}
	return dirs
}

var majorRelease = regexp.MustCompile(`-(\d+)[^/]*/lib$`)

// installedDirectories lists where packages put ROCm's libraries, the likeliest first.
func (m *machine) installedDirectories() (dirs []string) {
	if prefix := m.getenv("CONDA_PREFIX"); prefix != "" {
		dirs = append(dirs, filepath.Join(prefix, "lib"))
	}
	classic, _ := filepath.Glob(m.path("/opt/rocm-[0-9]*/lib"))
	split, _ := filepath.Glob(m.path("/opt/rocm/core-[0-9]*/lib"))
	versioned := append(classic, split...)
	major := func(dir string) int {
		n, _ := strconv.Atoi(majorRelease.FindStringSubmatch(dir)[1])
		return n
	}
	slices.SortFunc(versioned, func(a, b string) int { return cmp.Or(major(b)-major(a), cmp.Compare(b, a)) })
	dirs = append(append(dirs, m.path("/opt/rocm/lib")), versioned...)
	for _, dir := range []string{"/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"} {
		dirs = append(dirs, m.path(dir))
	}
	return dirs
}

// findRuntime returns a path, or a bare name for the dynamic loader to look up.
func (m *machine) findRuntime(ctx context.Context) string {
	find := func(dirs []string) string {
		for _, dir := range dirs {
			for _, name := range []string{runtimeName, strings.TrimSuffix(runtimeName, ".1")} {
				if _, err := os.Stat(filepath.Join(dir, name)); err == nil && dir != "" {
					return filepath.Join(dir, name)
				}
			}
		}
		return ""
	}
	if path := find(m.chosenDirectories()); path != "" {
		return path
	}
	return cmp.Or(find(m.wheelDirectories(ctx)), find(m.installedDirectories()), runtimeName)
}

// findAqlprofile prefers the library that lies beside the program's runtime.
func (m *machine) findAqlprofile(runtimePath string) (string, error) {
	var refusal error
	beside := []string{filepath.Dir(runtimePath), filepath.Dir(realPath(runtimePath))}
	for _, dir := range slices.Concat(beside, m.chosenDirectories(), m.installedDirectories()) {
		for _, name := range []string{aqlprofileName + ".1", aqlprofileName} {
			path := realPath(filepath.Join(dir, name))
			if _, err := os.Stat(path); err != nil || dir == "." || dir == "" {
				continue
			}
			err := checkAqlprofile(path)
			if release := rocmRelease(path); release != nil && release[0] < 7 {
				err = Problem{fmt.Sprintf("%s is from ROCm %d.%d, which cannot record thread traces", path, release[0], release[1]),
					aqlprofileRemedy(runtimePath)}
			}
			if err == nil {
				return path, nil
			}
			if refusal == nil {
				refusal = err
			}
		}
	}
	if refusal == nil {
		refusal = Problem{"aqlprofile (" + aqlprofileName + ".1) was not found", aqlprofileRemedy(runtimePath)}
	}
	return "", refusal
}

func checkAqlprofile(path string) error {
	file, err := elf.Open(path)
	if err != nil {
		return Problem{fmt.Sprintf("%s cannot be read as a library: %v", path, err), aqlprofileRemedy(path)}
	}
	defer file.Close()
	symbols, _ := file.DynamicSymbols()
	if !slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == "aqlprofile_att_create_packets" }) {
		return Problem{path + " lacks aqlprofile's thread-trace functions", aqlprofileRemedy(path)}
	}
	return nil
}

// AMD ends the names of its libraries with the release: 70001 is 7.0.1.
var releaseSuffix = regexp.MustCompile(`\.so\.\d+\.\d+\.(\d{5,6})$`)

// rocmRelease returns the three numbers of a library's release, or nil.
func rocmRelease(path string) []int {
	match := releaseSuffix.FindStringSubmatch(path)
	if match == nil {
		return nil
	}
	n, _ := strconv.Atoi(match[1])
	return []int{n / 10000, n / 100 % 100, n % 100}
}

// describeLibrary returns the file that a path leads to, and its release if known.
func describeLibrary(path string) string {
	path = realPath(path)
	if release := rocmRelease(path); release != nil {
		return fmt.Sprintf("%s (ROCm %d.%d.%d)", path, release[0], release[1], release[2])
	}
	return path
}

// realPath returns an absolute path without links, or else path itself.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		if absolute, err := filepath.Abs(resolved); err == nil {
			return absolute
		}
	}
	return path
}
