package staging

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// A Folder is a subfolder that replaces an earlier one as a whole. It may have
// millions of files: none stays open, and nothing is remembered of each.
type Folder struct {
	dir         *Dir
	temp, final string
	owns        func(name string) bool
	err         error
}

// Folder starts a subfolder. Of an earlier one by that name, the files for which
// owns holds are removed, and all else is kept.
func (d *Dir) Folder(name string, owns func(name string) bool) (*Folder, error) {
	final, err := d.place(name)
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: d, temp: d.tempName(), final: final, owns: owns}
	d.folders = append(d.folders, f)
	return f, explain(final, os.Mkdir(f.temp, 0o777))
}

// Err returns the first error that writing to the folder met.
func (f *Folder) Err() error { return f.err }

func (f *Folder) check(err error) {
	if f.err == nil {
		f.err = explain(f.final, err)
	}
}

// A Part is content on its way into a folder. It is held in memory until it
// grows large, and ends in Keep, Take or Remove. Errors go to [Folder.Err].
type Part struct {
	// Buf is the end of the content. After appending much to it, call Spill.
	Buf []byte

	folder *Folder
	// spilled is the file that has the content before Buf, if any.
	spilled string
}

// Part returns an empty part. One that has ended is empty again, for reuse.
func (f *Folder) Part() *Part { return &Part{folder: f} }

// Write appends to the content. It never fails.
func (p *Part) Write(b []byte) (int, error) {
	p.Buf = append(p.Buf, b...)
	p.Spill()
	return len(b), nil
}

// Printf appends formatted text.
func (p *Part) Printf(format string, args ...any) { fmt.Fprintf(p, format, args...) }

// Spill moves the content to disk if there is much in memory.
func (p *Part) Spill() {
	const heldBytes = 128 << 10
	if len(p.Buf) >= heldBytes {
		p.Flush()
	}
}

// Flush moves the content to disk.
func (p *Part) Flush() {
	if p.spilled == "" {
		p.spilled = p.folder.dir.tempName()
	}
	p.flushTo(p.spilled, nil)
}

// flushTo appends Buf to a file, and then all of another file.
func (p *Part) flushTo(path string, more *os.File) {
	text := p.Buf
	p.Buf = p.Buf[:0]
	if p.folder.err != nil {
		return
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		p.folder.check(err)
		return
	}
	_, err = file.Write(text)
	if err == nil && more != nil {
		_, err = io.Copy(file, more)
	}
	p.folder.check(err)
	p.folder.check(file.Close())
}

// Open returns a file with all of the content, or nil after an error.
func (p *Part) Open() *os.File {
	p.Flush()
	file, err := os.Open(p.spilled)
	p.folder.check(err)
	return file
}

// Take appends another part's content, and ends that part.
func (p *Part) Take(other *Part) {
	defer other.Remove()
	if other.spilled == "" {
		_, _ = p.Write(other.Buf)
	} else if file := other.Open(); file != nil {
		defer file.Close()
		p.Flush()
		p.flushTo(p.spilled, file)
	}
}

// Remove drops the content.
func (p *Part) Remove() {
	if p.spilled != "" {
		os.Remove(p.spilled)
	}
	p.Buf, p.spilled = p.Buf[:0], ""
}

// Keep makes the content a file of the folder. The name must not end in ".partial".
func (p *Part) Keep(name string) {
	if !filepath.IsLocal(name) || filepath.Base(name) != name {
		p.folder.check(fmt.Errorf("%q is no file name", name))
	}
	path := filepath.Join(p.folder.temp, name+partialSuffix)
	if p.spilled != "" && p.folder.err == nil {
		p.folder.check(os.Rename(p.spilled, path))
	}
	p.spilled = ""
	p.flushTo(path, nil)
}

// finish gives the files their names.
func (f *Folder) finish() error {
	if info, err := os.Stat(f.final); f.err == nil && err == nil && !info.IsDir() {
		f.check(errors.New("a file has that name"))
	}
	// A listing that is read while it changes may miss names, so go until none is left.
	for renamed := true; renamed && f.err == nil; {
		renamed = false
		f.check(EachName(f.temp, func(name string) error {
			plain, partial := strings.CutSuffix(name, partialSuffix)
			if !partial {
				return nil
			}
			renamed = true
			return os.Rename(filepath.Join(f.temp, name), filepath.Join(f.temp, plain))
		}))
	}
	return f.err
}

// EachName calls do for each entry of a folder until it fails, in constant memory.
func EachName(path string, do func(name string) error) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	for {
		names, err := folder.Readdirnames(1024)
		if errors.Is(err, io.EOF) {
			return nil
		}
		for i := 0; i < len(names) && err == nil; i++ {
			err = do(names[i])
		}
		if err != nil {
			return err
		}
	}
}
