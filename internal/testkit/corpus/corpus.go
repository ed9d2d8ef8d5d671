// Package corpus finds the real captures that tests are judged by. They are
// other people's data and live outside the repository: see docs/testing.md.
package corpus

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Root returns the folder of cases. complete is false when it holds only raw
// streams and expected tables, without code objects, RGP files or published
// results. A complete corpus may lack the expected tables. The test is skipped if
// there is no corpus at all.
func Root(t testing.TB) (dir string, complete bool) {
	t.Helper()
	SkipIfShort(t)
	if dir, complete = assembled("ATT_CORPUS", "att-corpus"); complete {
		return dir, true
	}
	if dir = filepath.Join(moduleRoot, "..", "shared", "corpus", "cases"); exists(dir) {
		return dir, false
	}
	t.Skip("no corpus of real captures: set ATT_CORPUS (docs/testing.md)")
	return "", false
}

// assembled returns the folder that a variable names, or else the one in the user's cache.
func assembled(variable, name string) (dir string, complete bool) {
	dir = os.Getenv(variable)
	if home, err := os.UserHomeDir(); dir == "" && err == nil {
		dir = filepath.Join(home, ".cache", name)
	}
	return dir, exists(filepath.Join(dir, "COMPLETE"))
}

// Kernel returns the folder of one of the real kernels in testdata/corpus/kernels.tsv,
// or skips the test.
func Kernel(t testing.TB, name string) string {
	t.Helper()
	SkipIfShort(t)
	root, complete := assembled("ATT_KERNELS", "att-kernels")
	if !complete {
		t.Skip("no real kernels: set ATT_KERNELS (docs/testing.md)")
	}
	dir := filepath.Join(root, name)
	if !exists(dir) {
		t.Fatalf("%s has no kernel %q", root, name)
	}
	return dir
}

// SkipIfShort keeps a test of real captures, huge kernels or outside programs out of a run
// with -short, which is what the race detector gets.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// Case returns the folder of one case of the complete corpus, or skips the test.
func Case(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(completeRoot(t), name)
}

// Streams returns the folder of a case for a test that needs its raw streams
// only, which an incomplete corpus has too.
func Streams(t testing.TB, name string) string {
	t.Helper()
	dir, _ := Root(t)
	return filepath.Join(dir, name)
}

// Glob returns the paths in the complete corpus that match a pattern such as
// "*/*.out", or skips the test.
func Glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(completeRoot(t), pattern))
	if len(paths) == 0 && strings.Contains(pattern, "/expected") {
		t.Skip("the corpus in ATT_CORPUS has no tables from AMD's decoder (docs/testing.md)")
	}
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing in the corpus matches %q (%v)", pattern, err)
	}
	return paths
}

func completeRoot(t testing.TB) string {
	t.Helper()
	dir, complete := Root(t)
	if !complete {
		t.Skip("the corpus lacks code objects and published results: set ATT_CORPUS (docs/testing.md)")
	}
	return dir
}

// moduleRoot is found before any test can change directory.
var moduleRoot = func() string {
	dir, _ := os.Getwd()
	for !exists(filepath.Join(dir, "go.mod")) && filepath.Dir(dir) != dir {
		dir = filepath.Dir(dir)
	}
	return dir
}()

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
