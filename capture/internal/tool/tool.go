// Package tool holds the C library that runs inside a traced program: its
// source in src, and a build of it for x86-64.
package tool

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

//go:generate go run ./gen

// FileName is the name of the library.
const FileName = "libattcapture.so"

//go:embed src
var source embed.FS

//go:embed libattcapture.so
var prebuilt []byte

// Library returns the embedded library. With compile set, or on another CPU,
// it builds one with $CC or cc instead.
func Library(compile bool) ([]byte, error) {
	if !compile && runtime.GOARCH == "amd64" {
		return prebuilt, nil
	}
	compiler := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
	return build(slices.Concat(compiler, compileArguments, []string{"-ldl", "-lpthread"}))
}

// Reproduce builds the embedded library, byte for byte, with clang and lld 22.
// It reads no header or library of the machine. Empty libraries of the right
// names stand in for glibc's, so that no symbol version is recorded and any
// glibc from 2.17 on can load the result.
func Reproduce() ([]byte, error) {
	clang := []string{"clang-22", "--no-default-config", "--target=x86_64-linux-gnu", "--ld-path=ld.lld-22", "-nostdlib", "-nostdlibinc"}
	glibc := []string{"libc.so.6", "libdl.so.2", "libpthread.so.0"}
	var commands [][]string
	for _, name := range glibc {
		commands = append(commands, slices.Concat(clang, []string{"-shared", "-xc", os.DevNull, "-Wl,-soname," + name, "-o", name}))
	}
	return build(append(commands,
		slices.Concat(clang, compileArguments, glibc, []string{
			"-fno-stack-protector", "-Wl,--build-id=none,--hash-style=both,--no-as-needed",
		}),
		// This section names the compiler's patch release.
		[]string{"llvm-objcopy-22", "--remove-section=.comment", FileName},
	)...)
}

// Without nodelete the runtime would unload the library while aqlprofile still
// holds its callbacks.
var compileArguments = append([]string{
	"-std=gnu11", "-O2", "-ffreestanding", "-fPIC", "-fvisibility=hidden", "-fno-strict-aliasing",
	"-fasynchronous-unwind-tables", "-shared", "-Wl,-z,nodelete,-z,now,-z,noexecstack", "-o", FileName,
}, sourceFiles()...)

func sourceFiles() []string {
	entries, _ := source.ReadDir("src")
	var files []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".c") {
			files = append(files, "src/"+entry.Name())
		}
	}
	return files
}

func build(commands ...[]string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "attcapture-build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, source); err != nil {
		return nil, err
	}
	for _, command := range commands {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %w %s", command[0], err, output)
		}
	}
	return os.ReadFile(filepath.Join(dir, FileName))
}
