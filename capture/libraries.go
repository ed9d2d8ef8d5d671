package capture

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

const (
	runtimeName    = "libhsa-runtime64.so.1"
	aqlprofileName = "libhsa-amd-aqlprofile64.so"

	aqlprofileRemedy = "install the package hsa-amd-aqlprofile of ROCm 7.0 or newer, or give its library's path to --aqlprofile"
)

// libraryDirectories lists where ROCm's libraries may be, the likeliest first.
func (m *machine) libraryDirectories() []string {
	dirs := filepath.SplitList(m.getenv("LD_LIBRARY_PATH"))
	for _, variable := range []string{"ROCM_PATH", "CONDA_PREFIX"} {
		if prefix := m.getenv(variable); prefix != "" {
			dirs = append(dirs, filepath.Join(prefix, "lib"))
		}
	}
	versioned, _ := filepath.Glob(m.path("/opt/rocm-[0-9]*/lib"))
	slices.Reverse(versioned)
	dirs = append(append(dirs, m.path("/opt/rocm/lib")), versioned...)
	for _, dir := range []string{"/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"} {
		dirs = append(dirs, m.path(dir))
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
}

// findRuntime returns a path, or a bare name for the dynamic loader to look up.
func (m *machine) findRuntime() string {
	for _, dir := range m.libraryDirectories() {
		path := filepath.Join(dir, runtimeName)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return runtimeName
}

// findAqlprofile prefers the library that lies beside the program's runtime.
func (m *machine) findAqlprofile(runtimePath string) (string, error) {
	var refusal error
	for _, dir := range append([]string{filepath.Dir(runtimePath), filepath.Dir(realPath(runtimePath))}, m.libraryDirectories()...) {
		for _, name := range []string{aqlprofileName + ".1", aqlprofileName} {
			path := realPath(filepath.Join(dir, name))
			if _, err := os.Stat(path); err != nil || dir == "." {
				continue
			}
			err := checkAqlprofile(path)
			if release := rocmRelease(path); release != nil && release[0] < 7 {
				err = Problem{fmt.Sprintf("%s is from ROCm %d.%d, which cannot record thread traces", path, release[0], release[1]),
					aqlprofileRemedy}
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
		refusal = Problem{"aqlprofile (" + aqlprofileName + ".1) was not found", aqlprofileRemedy}
	}
	return "", refusal
}

func checkAqlprofile(path string) error {
	file, err := elf.Open(path)
	if err != nil {
		return Problem{fmt.Sprintf("%s cannot be read as a library: %v", path, err), aqlprofileRemedy}
	}
	defer file.Close()
	symbols, _ := file.DynamicSymbols()
	if !slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == "aqlprofile_att_create_packets" }) {
		return Problem{path + " lacks aqlprofile's thread-trace functions", aqlprofileRemedy}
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
