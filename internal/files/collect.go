package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// A Folder is a directory's files, in order of name.
type Folder struct {
	Path  string
	Local string
	Files []*File
	// Subfolders has names.
	Subfolders []string

	// byOriginal is keyed by [File.Original] in lower case.
	byName, byOriginal map[string]*File
	walked             bool
}

// File returns the file with a given Name, or else one whose name differs only in
// case or by the marks of a copy, or else nil.
func (f *Folder) File(name string) *File {
	if file := f.byName[name]; file != nil {
		return file
	}
	return f.byOriginal[strings.ToLower(name)]
}

func (f *Folder) add(file *File) {
	// Names come sorted, so a file wins over a compressed copy of itself.
	if f.byName[file.Name] != nil {
		return
	}
	f.Files = append(f.Files, file)
	f.byName[file.Name] = file
	if key := strings.ToLower(file.Original); f.byOriginal[key] == nil || !file.IsMarked() {
		f.byOriginal[key] = file
	}
}

// A Problem is something under an input that could not be read.
type Problem struct {
	Path string
	Err  error
}

// A Set is everything that some paths hold.
type Set struct {
	Folders  []*Folder
	Problems []Problem
	Copies   []Copy
	// Paths is the number of paths that were given.
	Paths int

	ctx    context.Context
	byReal map[string]*Folder
	temp   string
}

// Collect lists the given files, folders and archives. It fails only for a path
// that is not there. The set must be closed.
func Collect(ctx context.Context, paths []string, stdin io.Reader) (*Set, error) {
	s := &Set{Paths: len(paths), ctx: ctx, byReal: map[string]*Folder{}}
	for _, path := range copiesLast(paths) {
		err := s.addPath(path, stdin)
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		if err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Close removes the copies made of archives and pipes.
func (s *Set) Close() error { return os.RemoveAll(s.temp) }

func (s *Set) addPath(path string, stdin io.Reader) error {
	if path == Stdin {
		return s.addPipe("standard input", stdin)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w; give a capture's folder, archive or .att file", path, Cause(err))
	case info.IsDir():
		s.walk(filepath.Clean(path), path)
		return nil
	case !info.Mode().IsRegular():
		pipe, err := os.Open(path)
		if err != nil {
			return err
		}
		defer pipe.Close()
		return s.addPipe(path, pipe)
	}
	file := At(path)
	file.Size = info.Size()
	if isArchive(file) {
		return s.addArchive(file)
	}
	// The folder is listed too, for the code objects that lie beside a stream.
	folder := s.list(filepath.Dir(path), filepath.Dir(path))
	folder.add(file)
	file = folder.File(file.Name)
	file.Path, file.Local, file.Size, file.Chosen, file.Named = path, path, info.Size(), true, true
	file.Unlinked = false // it may be another than the one listed
	return nil
}

// addPipe copies a pipe to disk, because streams are read more than once.
func (s *Set) addPipe(name string, r io.Reader) error {
	if r == nil {
		return errors.New("there is no standard input to read")
	}
	// A read from a pipe can block for ever, so a goroutine waits for it.
	relayed, relay := io.Pipe()
	defer relayed.Close()
	defer context.AfterFunc(s.ctx, func() { relay.CloseWithError(s.ctx.Err()) })()
	go func() {
		_, err := io.Copy(relay, r)
		relay.CloseWithError(err)
	}()
	file, err := s.spool(name, relayed)
	if err != nil {
		return err
	}
	if isArchive(file) {
		return s.addArchive(file)
	}
	s.Folders = append(s.Folders, &Folder{Path: name, Files: []*File{file}})
	return nil
}

func (s *Set) spool(name string, r io.Reader) (*File, error) {
	dir, err := s.tempDir()
	if err != nil {
		return nil, err
	}
	file := &File{Path: name, Local: filepath.Join(dir, "copy"), Chosen: true, Named: true}
	out, err := os.Create(file.Local)
	if err == nil {
		file.Size, err = s.copy(out, r)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: cannot copy it to a temporary file: %w; give a plain file, or set TMPDIR to a folder with room", name, Cause(err))
	}
	return file, nil
}

// copy fills and closes a file, giving up if the set's context ends.
func (s *Set) copy(out *os.File, r io.Reader) (size int64, err error) {
	const step = 4 << 20
	for err == nil {
		var n int64
		n, err = io.CopyN(out, r, step)
		if size += n; size > maxUnpackedBytes {
			err = errTooLarge
		} else if err == nil {
			err = s.ctx.Err()
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return size, errors.Join(err, out.Close())
}

// Plain returns the file itself, or a decompressed copy if it is compressed.
func (s *Set) Plain(f *File) (*File, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if !r.Compressed {
		return f, nil
	}
	return s.spool(f.Path, r)
}

func (s *Set) tempDir() (dir string, err error) {
	if s.temp == "" {
		s.temp, err = os.MkdirTemp("", "attkit-")
	}
	if err == nil {
		dir, err = os.MkdirTemp(s.temp, "")
	}
	if err != nil {
		return "", fmt.Errorf("%w; set TMPDIR to a writable folder", err)
	}
	return dir, nil
}

// walk chooses everything under a folder. It follows links, each folder once.
func (s *Set) walk(path, local string) {
	if s.passOverCopy(path, local) {
		return
	}
	folder := s.list(path, local)
	if folder.walked || s.ctx.Err() != nil {
		return
	}
	folder.walked = true
	for _, file := range folder.Files {
		file.Chosen = true
	}
	for _, name := range copiesLast(folder.Subfolders) {
		s.walk(filepath.Join(path, name), filepath.Join(local, name))
	}
}

// Listed returns the folder on disk at a path if it has been listed, or else nil.
func (s *Set) Listed(local string) *Folder { return s.byReal[RealPath(local)] }

// Near returns the folder at a path relative to another, or nil if there is none. One
// that the user did not give is listed, but not chosen, and is not among the set's Folders.
func (s *Set) Near(folder *Folder, relative string) *Folder {
	local := filepath.Join(RealPath(folder.Local), relative)
	if known := s.Listed(local); known != nil {
		return known
	}
	// Nothing outside an archive lies near what is in it.
	if s.temp != "" && strings.HasPrefix(RealPath(folder.Local), RealPath(s.temp)) {
		return nil
	}
	near := newFolder(filepath.Join(folder.Path, relative), local)
	if near.read() != nil {
		return nil
	}
	s.byReal[RealPath(local)] = near
	return near
}

// RealPath returns a path made absolute, with its links resolved if they can be.
func RealPath(local string) string {
	real, err := filepath.Abs(local)
	if resolved, linkErr := filepath.EvalSymlinks(real); err == nil && linkErr == nil {
		real = resolved
	}
	return real
}

// list returns a folder with its files. It reads each folder once.
func (s *Set) list(path, local string) *Folder {
	real := RealPath(local)
	if s.byReal[real] == nil {
		folder := newFolder(path, local)
		s.byReal[real], s.Folders = folder, append(s.Folders, folder)
		if err := folder.read(); err != nil {
			s.Problems = append(s.Problems, Problem{path, fmt.Errorf("cannot list this folder: %w", Cause(err))})
		}
	}
	return s.byReal[real]
}

func newFolder(path, local string) *Folder {
	return &Folder{Path: path, Local: local, byName: map[string]*File{}, byOriginal: map[string]*File{}}
}

func (f *Folder) read() error {
	entries, err := os.ReadDir(f.Local)
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, "._") || name == "__MACOSX" || name == ".git" {
			continue
		}
		file := newFile(filepath.Join(f.Path, name), filepath.Join(f.Local, name))
		// A file that cannot be examined is listed all the same, so that reading it reports why.
		switch info, err := os.Stat(file.Local); {
		case err != nil:
			f.add(file)
		case info.IsDir():
			f.Subfolders = append(f.Subfolders, name)
		case info.Mode()&fs.ModeType == 0:
			file.Size, file.Unlinked = info.Size(), entry.Type().IsRegular()
			f.add(file)
		}
	}
	return err
}
