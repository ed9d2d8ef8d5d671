// Release builds the release archives and wheels, and their checksums:
//
//	go run ./internal/release [-o DIR] [-version V] [OS/ARCH...]
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

func main() {
	log.SetFlags(0)
	out := flag.String("o", "dist", "folder for the archives and wheels")
	version := flag.String("version", "", "version to stamp (default: from git describe)")
	flag.Parse()
	if flag.NArg() > 0 {
		platforms = flag.Args()
	}
	if _, err := os.Stat("go.mod"); err != nil {
		log.Fatalf("%v; run this from the root of the repository", err)
	}
	if *version == "" {
		described, err := exec.Command("git", "describe", "--tags", "--always", "--dirty").Output()
		if err != nil {
			log.Fatalf("git describe: %v; give -version", err)
		}
		*version = strings.TrimSpace(string(described))
	}
	if err := release(*out, *version); err != nil {
		log.Fatal(err)
	}
}

func release(out, version string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		programs, err := compile(platform, version)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		packages, err := build{os.DirFS("."), platform, version, programs}.packages()
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		for _, p := range packages {
			if err := os.WriteFile(filepath.Join(out, p.name), p.content, 0o666); err != nil {
				return err
			}
			fmt.Println(filepath.Join(out, p.name))
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(p.content), p.name)
		}
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o666)
}

// A build is what one platform's archive and wheel are made of.
type build struct {
	repository        fs.FS
	platform, version string
	programs          []file
}

// packages returns the archive and, if Python has a name for the platform, the wheel.
func (b build) packages() ([]file, error) {
	archive, err := b.archive()
	if err != nil || wheelPlatforms[b.platform] == nil {
		return []file{archive}, err
	}
	wheel, err := b.wheel()
	return []file{archive, wheel}, err
}

// compile returns the programs that a platform has.
func compile(platform, version string) ([]file, error) {
	dir, err := os.MkdirTemp("", "attkit-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	commands := []string{"./cmd/attdecode"}
	if platform == "linux/amd64" { // ROCm, and so the embedded tool library, is for x86-64 Linux
		commands = append(commands, "./cmd/attcapture")
	}
	command := exec.Command("go", append([]string{
		"build", "-trimpath", "-o", dir + string(filepath.Separator),
		"-ldflags", "-s -w -X github.com/attkit/attkit/internal/buildinfo.version=" + version,
	}, commands...)...)
	goos, goarch, _ := strings.Cut(platform, "/")
	// A wheel's tag promises every processor of its kind, whatever the builder's own settings.
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch, "GOAMD64=v1", "GOARM64=v8.0")
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		return nil, err
	}
	programs, err := readFiles(os.DirFS(dir), ".")
	for i := range programs {
		programs[i].executable = true
	}
	return programs, err
}
