// Package guard keeps output from replacing a file of any trace, whether or not
// that trace is being read. A capture may be the only one of its kind, so in doubt
// the file stays.
package guard

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/staging"
)

// IsInput reports whether a path leads to something that this run reads. It may be nil.
type IsInput func(path string) bool

// Begin is [staging.Begin] for files that [Check] must allow.
func Begin(dir string, isInput IsInput) (*staging.Dir, error) {
	out, err := staging.Begin(dir)
	if err == nil {
		out.Guard = func(path string) error { return Check(path, isInput) }
	}
	return out, err
}

// WriteFile is [staging.WriteFile] for a file that the user named. A wildcard after -o
// can name any file of a capture, so beside a trace only earlier output is replaced.
func WriteFile(path string, isInput IsInput, write func(io.Writer) error) error {
	return staging.WriteGuardedFile(path, func(path string) error {
		if err := Check(path, isInput); err != nil {
			return err
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !isOutput(path) && HoldsTrace(folderOf(path)) {
			return Refusal(path, "it lies beside a trace, and is no earlier report or export")
		}
		return nil
	}, write)
}

// Check returns an error if writing a file at path would harm a trace.
func Check(path string, isInput IsInput) error {
	if kind := kindOf(path); kind != "" {
		return Refusal(path, "it is "+kind)
	}
	if isInput != nil && isInput(path) {
		return Refusal(path, "it is also an input")
	}
	return nil
}

// Refusal is the error for a path that stays as it is.
func Refusal(path, reason string) error {
	return fmt.Errorf("will not write %s: %s; choose another place with -o", path, reason)
}

// folderOf does not clean the path, which would change where ".." leads after a link.
func folderOf(path string) string {
	folder, _ := filepath.Split(path)
	return folder + "."
}

// isOutput reports whether a file looks like a report, a timeline or a profile.
func isOutput(path string) bool {
	if slices.Contains([]string{".html", ".htm", ".pftrace", ".pb", ".pprof"}, filepath.Ext(plainName(filepath.Base(path)))) {
		return true
	}
	// Both protocol buffers begin with a message of four bytes in field 1.
	head := files.At(path).Head(headSize)
	return bytes.HasPrefix(head, []byte("\x0a\x04")) || strings.HasPrefix(string(head), "<!doctype html>")
}
