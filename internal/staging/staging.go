// Package staging makes output appear whole or not at all. Files are written
// under a hidden folder beside their final place, and moved only when all of
// them are complete, so a failure leaves an earlier export as it was.
package staging

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// partialSuffix keeps an unfinished file from matching a reader's pattern, should
// the process be killed before it can clean up.
const partialSuffix = ".partial"

// A Dir is an output folder that is being filled.
type Dir struct {
	// Guard, if set, says why a file or subfolder must not be written or removed. It
	// is asked when one is started, to fail early, and again at the commit.
	Guard func(path string) error

	path, hidden string
	// created is set if the folder was not there before.
	created bool
	files   []*File
	folders []*Folder
	// temps counts the names given out under hidden.
	temps int
}

// Begin prepares to write files under a folder, creating it if need be. Defer
// [Dir.Discard], and call [Dir.Commit] on success.
func Begin(path string) (*Dir, error) {
	path = filepath.Clean(path) // as joining a name to it will
	_, err := os.Stat(path)
	d := &Dir{path: path, created: errors.Is(err, fs.ErrNotExist)}
	err = os.MkdirAll(path, 0o777)
	if err == nil {
		d.hidden, err = os.MkdirTemp(path, ".attkit-*"+partialSuffix)
	}
	if err != nil {
		if info, statErr := os.Stat(path); statErr == nil && !info.IsDir() {
			return nil, fmt.Errorf("cannot write to %s: it is a file; name a folder with -o", path)
		}
		return nil, explain(path, err)
	}
	return d, nil
}

func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // without the temporary name
	}
	remedy := "choose another place with -o"
	if errors.Is(err, syscall.ENOSPC) {
		remedy = "free some space, or " + remedy
	}
	return fmt.Errorf("cannot write %s: %w; %s", path, err, remedy)
}

// Create starts the file with a slash-separated name under the folder.
func (d *Dir) Create(name string) (*File, error) {
	final, err := d.place(name)
	if err != nil {
		return nil, err
	}
	f := &File{temp: d.tempName(), final: final}
	f.file, err = os.Create(f.temp)
	if err != nil {
		return nil, explain(f.final, err)
	}
	f.Writer = bufio.NewWriterSize(explainingWriter{f}, 32<<10)
	d.files = append(d.files, f)
	return f, nil
}

func (d *Dir) place(name string) (string, error) {
	final, err := d.pathOf(name)
	if err != nil {
		return "", err
	}
	return final, d.Check(final)
}

func (d *Dir) pathOf(name string) (string, error) {
	if !filepath.IsLocal(filepath.FromSlash(name)) {
		return "", fmt.Errorf("cannot write %q: it would lie outside %s", name, d.path)
	}
	return filepath.Join(d.path, filepath.FromSlash(name)), nil
}

// Check asks the guard before the commit. Another commit may be halfway, and its files then look
// like nobody's, so a refusal counts only if it still holds in this one's turn.
func (d *Dir) Check(path string) error {
	refusal := d.guard(path)
	if refusal == nil {
		return nil
	}
	unlock, err := lock(d.path)
	if err != nil {
		return refusal
	}
	defer unlock()
	return d.guard(path)
}

func (d *Dir) guard(path string) error {
	if d.Guard == nil {
		return nil
	}
	return d.Guard(path)
}

func (d *Dir) tempName() string {
	d.temps++
	return filepath.Join(d.hidden, fmt.Sprint(d.temps, partialSuffix))
}

// Discard removes what has not been committed.
func (d *Dir) Discard() {
	for _, f := range d.files {
		if f.file != nil {
			f.file.Close()
		}
	}
	d.files, d.folders = nil, nil
	os.RemoveAll(d.hidden)
	if d.created {
		os.Remove(d.path)
	}
}
