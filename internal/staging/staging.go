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
	"slices"
	"syscall"
)

// partialSuffix keeps an unfinished file from matching a reader's pattern, should
// the process be killed before it can clean up.
const partialSuffix = ".partial"

// A Dir is an output folder that is being filled.
type Dir struct {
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
	if !filepath.IsLocal(filepath.FromSlash(name)) {
		return "", fmt.Errorf("cannot write %q: it would lie outside %s", name, d.path)
	}
	return filepath.Join(d.path, filepath.FromSlash(name)), nil
}

func (d *Dir) tempName() string {
	d.temps++
	return filepath.Join(d.hidden, fmt.Sprint(d.temps, partialSuffix))
}

// Commit moves the files into place, replacing those of the same names.
func (d *Dir) Commit() error {
	// All that can be foreseen to fail comes before the first file is replaced.
	for _, f := range d.files {
		if err := f.Close(); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(f.final), 0o777); err != nil {
			return explain(f.final, err)
		}
		if info, err := os.Lstat(f.final); err == nil && info.IsDir() {
			return explain(f.final, errors.New("a folder has that name"))
		}
	}
	for _, f := range d.folders {
		if err := f.finish(); err != nil {
			return err
		}
	}
	var done moves
	if err := d.replace(&done); err != nil {
		if !done.undo() {
			err = fmt.Errorf("%w; the earlier files are in %s", err, d.hidden)
			d.hidden = ""
		}
		return err
	}
	d.created = false
	d.Discard()
	return nil
}

func (d *Dir) replace(done *moves) error {
	for _, f := range d.folders {
		if err := f.replace(done); err != nil {
			return explain(f.final, err)
		}
	}
	for _, f := range d.files {
		// One file replaces another in a single step. Of several, the old ones are
		// set aside, so that they can be put back.
		if _, err := os.Lstat(f.final); err == nil && len(d.files)+len(d.folders) > 1 {
			if err := done.rename(f.final, d.tempName()); err != nil {
				return explain(f.final, err)
			}
		}
		if err := done.rename(f.temp, f.final); err != nil {
			return explain(f.final, err)
		}
	}
	return nil
}

// moves are the renamings of a commit so far.
type moves [][2]string

// rename is replaced by tests, since a real one seldom fails.
var rename = os.Rename

func (m *moves) rename(from, to string) error {
	err := rename(from, to)
	if err == nil {
		*m = append(*m, [2]string{from, to})
	}
	return err
}

func (m moves) undo() (restored bool) {
	for _, move := range slices.Backward(m) {
		if rename(move[1], move[0]) != nil {
			return false
		}
	}
	return true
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
