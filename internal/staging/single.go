package staging

import (
	"bufio"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteFile makes one file appear whole or not at all. A device or pipe cannot be
// replaced, so it is written directly.
func WriteFile(path string, write func(io.Writer) error) error {
	return WriteGuardedFile(path, nil, write)
}

// WriteGuardedFile is [WriteFile] with a [Dir.Guard], which sees both a link and its target.
func WriteGuardedFile(path string, guard func(path string) error, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return explain(path, err)
		}
		f := &File{file: device, final: path}
		f.Writer = bufio.NewWriter(explainingWriter{f})
		return closeAfter(write(f), f.Close)
	}
	if guard != nil {
		if err := guard(path); err != nil {
			return err
		}
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return stageFile(path, guard, write, func(out *Dir, _ *File) error { return out.Commit() })
}

// WriteNewFile is [WriteFile] for a file that must not replace another, even one that
// appears meanwhile. The error is then [fs.ErrExist].
func WriteNewFile(path string, write func(io.Writer) error) error {
	return stageFile(path, nil, write, func(_ *Dir, f *File) error {
		if os.Link(f.temp, path) == nil {
			return nil
		}
		if _, err := os.Lstat(path); err == nil {
			return explain(path, fs.ErrExist)
		}
		return explain(path, rename(f.temp, path)) // some file systems have no links
	})
}

// Probe tests that a file can be written in a folder, and leaves nothing there.
func Probe(folder string) error {
	write := func(w io.Writer) error {
		_, err := io.WriteString(w, "test")
		return err
	}
	return stageFile(filepath.Join(folder, "test"), nil, write, func(*Dir, *File) error { return nil })
}

// stageFile writes a file under a hidden name, and if all went well calls publish.
func stageFile(path string, guard func(string) error, write func(io.Writer) error, publish func(*Dir, *File) error) error {
	out, err := Begin(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer out.Discard()
	out.Guard = guard
	file, err := out.Create(filepath.Base(path))
	if err != nil {
		return err
	}
	if err := closeAfter(write(file), file.Close); err != nil {
		return err
	}
	return publish(out, file)
}

func closeAfter(err error, close func() error) error {
	if closeErr := close(); err == nil {
		return closeErr
	}
	return err
}
