package staging

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A Leftover is a file or subfolder of earlier output.
type Leftover struct {
	// Name is its name in the folder.
	Name string
	// Owns is set for a subfolder, and chooses the files to remove. If it chooses
	// all, the subfolder goes too.
	Owns func(name string) bool
}

// Commit moves the files into place, replacing those of the same names. What is
// replaced passes on its permissions. Commits to one folder take turns.
func (d *Dir) Commit() error {
	_, err := d.Supersede(nil)
	return err
}

// Supersede is a [Dir.Commit] that also removes the rest of some earlier output, and
// returns its names. No other commit comes between the call of earlier and this one.
// What the guard objects to stays.
func (d *Dir) Supersede(earlier func() []Leftover) (removed []string, err error) {
	for _, f := range d.files {
		if err := f.Close(); err != nil {
			return nil, err
		}
	}
	for _, f := range d.folders {
		if err := f.finish(); err != nil {
			return nil, err
		}
	}
	if removed, err = d.publish(earlier); err != nil {
		return nil, err
	}
	d.created = false
	d.Discard()
	return removed, nil
}

func (d *Dir) publish(earlier func() []Leftover) (removed []string, err error) {
	// One file replaces another in a single step, which needs no turn and no undoing.
	several := len(d.files) > 1 || len(d.folders) > 0 || earlier != nil
	if several {
		unlock, err := lock(d.path)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	// All that can be foreseen to fail comes before the first file is replaced.
	if err := d.prepare(); err != nil {
		return nil, err
	}
	var done moves
	if earlier != nil {
		removed, err = d.remove(earlier(), &done)
	}
	if err == nil {
		err = d.replace(&done, several)
	}
	if err != nil && !done.undo() {
		err = fmt.Errorf("%w; the earlier files are in %s", err, d.hidden)
		d.hidden = ""
	}
	return removed, err
}

func (d *Dir) prepare() error {
	for _, f := range d.folders {
		if err := d.guard(f.final); err != nil {
			return err
		}
	}
	for _, f := range d.files {
		if err := d.guard(f.final); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(f.final), 0o777); err != nil {
			return explain(f.final, err)
		}
		if info, err := os.Lstat(f.final); err == nil && info.IsDir() {
			return explain(f.final, errors.New("a folder has that name"))
		}
		if err := inherit(f.temp, f.final); err != nil {
			return explain(f.final, err)
		}
	}
	return nil
}

// remove sets aside the leftovers that nothing is about to replace.
func (d *Dir) remove(leftovers []Leftover, done *moves) (removed []string, err error) {
	written := map[string]bool{}
	for _, f := range d.files {
		written[f.final], written[filepath.Dir(f.final)] = true, true
	}
	for _, f := range d.folders {
		written[f.final] = true
	}
	// The guard may judge one by another, so it sees them all before any is gone.
	leftovers = slices.DeleteFunc(leftovers, func(l Leftover) bool {
		path, err := d.pathOf(l.Name)
		return err != nil || d.guard(path) != nil || written[path]
	})
	for _, l := range leftovers {
		path := filepath.Join(d.path, l.Name)
		if err := d.setAside(path, l.Owns, done); err != nil {
			return nil, explain(path, err)
		}
		removed = append(removed, l.Name)
	}
	return removed, nil
}

func (d *Dir) setAside(path string, owns func(string) bool, done *moves) error {
	old := d.tempName()
	if owns == nil {
		return done.rename(path, old)
	}
	others, err := othersIn(path, owns)
	switch {
	case err != nil:
		return err
	case len(others) == 0:
		return done.rename(path, old)
	}
	empty := &Folder{dir: d, temp: old, final: path, owns: owns}
	if err := os.Mkdir(empty.temp, 0o777); err != nil {
		return err
	}
	return empty.replace(done)
}

func (d *Dir) replace(done *moves, undoable bool) error {
	for _, f := range d.folders {
		if err := f.replace(done); err != nil {
			return explain(f.final, err)
		}
	}
	for _, f := range d.files {
		if _, err := os.Lstat(f.final); err == nil && undoable {
			if err := d.setAside(f.final, nil, done); err != nil {
				return explain(f.final, err)
			}
		}
		if err := done.rename(f.temp, f.final); err != nil {
			return explain(f.final, err)
		}
	}
	return nil
}

// replace swaps the folder in, and carries over what is not ours in the old one.
func (f *Folder) replace(m *moves) error {
	if _, err := os.Lstat(f.final); errors.Is(err, fs.ErrNotExist) {
		return m.rename(f.temp, f.final)
	}
	others, err := othersIn(f.final, f.owns)
	if err == nil {
		err = EachName(f.temp, func(name string) error { return inherit(filepath.Join(f.temp, name), filepath.Join(f.final, name)) })
	}
	if err == nil {
		err = inherit(f.temp, f.final)
	}
	old := f.dir.tempName()
	if err == nil {
		err = m.rename(f.final, old)
	}
	if err == nil {
		err = m.rename(f.temp, f.final)
	}
	for i := 0; i < len(others) && err == nil; i++ {
		err = m.rename(filepath.Join(old, others[i]), filepath.Join(f.final, others[i]))
	}
	return err
}

// othersIn lists the entries of a folder that are not files for which owns holds.
func othersIn(folder string, owns func(string) bool) (others []string, err error) {
	if info, err := os.Lstat(folder); err == nil && !info.IsDir() {
		return nil, errors.New("a link has that name")
	}
	err = EachName(folder, func(name string) error {
		if info, err := os.Lstat(filepath.Join(folder, name)); err != nil || info.IsDir() || !owns(name) {
			others = append(others, name)
		}
		return nil
	})
	return others, err
}

// inherit gives a new file or folder the permissions of the one that it replaces, if any.
func inherit(path, replaced string) error {
	old, _ := os.Stat(replaced)
	if old == nil {
		return nil
	}
	fresh, err := os.Stat(path)
	if err != nil || fresh.Mode().Type() != old.Mode().Type() {
		return err
	}
	keepOwner(path, old)
	if fresh.Mode() == old.Mode() { // always so where the file system has no permissions to set
		return nil
	}
	return os.Chmod(path, old.Mode())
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
