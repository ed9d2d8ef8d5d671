// Package files finds the files behind the paths that a user gives: in folders, in
// archives, compressed, or on standard input. It knows no trace format.
package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// DatabaseMagic begins an SQLite file.
const DatabaseMagic = "SQLite format 3"

// A File is one regular file. It is open only while it is read.
type File struct {
	// Path is what messages call it. Inside an archive it is no real path.
	Path string
	// Name is its base name without the ending of a compressor, such as .gz.
	Name string
	// Original is Name without the marks of a copy, such as " (1)".
	Original string
	// Local is where its bytes are.
	Local string
	// Size is the size on disk, so before decompression.
	Size int64
	// Chosen is false for a file that merely lies beside one the user named.
	Chosen bool
	// Named is set if the user named this very file.
	Named bool
	// Unlinked is set if the listing of its folder showed it to be no link.
	Unlinked bool
}

// At returns the file at a path, which need not exist.
func At(path string) *File { return newFile(path, path) }

func newFile(path, local string) *File {
	name := UncompressedName(filepath.Base(local))
	return &File{Path: path, Name: name, Original: OriginalName(name), Local: local}
}

// A Reader reads a file's content, decompressed if need be.
type Reader struct {
	io.Reader
	// Compressed is set if the bytes on disk are not the content.
	Compressed bool

	file         *os.File
	start        int64
	decompressor io.Closer
}

// Open opens the file. Errors do not repeat its name.
func (f *File) Open() (*Reader, error) {
	if info, err := os.Stat(f.Local); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	file, err := os.Open(f.Local)
	if err != nil {
		return nil, Cause(err)
	}
	r := &Reader{Reader: file, file: file}
	var buffer [len(lfsSignature)]byte
	n, _ := file.ReadAt(buffer[:], 0)
	head := buffer[:n]
	if err := CheckFetched(head); err != nil {
		file.Close()
		return nil, err
	}
	if c := compressionOf(head); c != nil {
		if err := r.decompress(c); err != nil {
			r.Close()
			return nil, fmt.Errorf("cannot decompress it (%w); copy the file again", err)
		}
	}
	return r, nil
}

// ReadOnDisk reads the file's own bytes at an offset, whether they are compressed or not.
func (f *File) ReadOnDisk(p []byte, offset int64) (int, error) {
	// The flag saves four system calls, and keeps a pipe that took the file's place from blocking.
	file, err := os.OpenFile(f.Local, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.ReadAt(p, offset)
}

// decompress fails if not even the first byte can be had, as when a large block is cut short.
func (r *Reader) decompress(c *compression) error {
	content, err := c.open(r.file)
	if err != nil {
		return err
	}
	buffered := bufio.NewReader(content)
	r.Reader, r.Compressed = buffered, true
	r.decompressor, _ = content.(io.Closer)
	if _, err := buffered.Peek(1); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// Position returns how many bytes on disk have been read.
func (r *Reader) Position() int64 {
	position, _ := r.file.Seek(0, io.SeekCurrent)
	return position - r.start
}

// OpenSection opens a part of an uncompressed file.
func (f *File) OpenSection(offset, size int64) (*Reader, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	if err := r.Section(offset, size); err != nil {
		r.Close()
		return nil, Cause(err)
	}
	return r, nil
}

// Section limits an uncompressed file's reader to a part of it.
func (r *Reader) Section(offset, size int64) error {
	_, err := r.file.Seek(offset, io.SeekStart)
	r.Reader, r.start = io.LimitReader(r.file, size), offset
	return err
}

// Close closes the file.
func (r *Reader) Close() error {
	if r.decompressor != nil {
		r.decompressor.Close()
	}
	return r.file.Close()
}

// Head returns up to n bytes from the start of the content, or none on an error.
func (f *File) Head(n int) []byte {
	r, err := f.Open()
	if err != nil {
		return nil
	}
	defer r.Close()
	head := make([]byte, n)
	n, _ = io.ReadFull(r, head)
	return head[:n]
}

// ReadAll returns the content, unless that is longer than limit.
func (f *File) ReadAll(limit int64) ([]byte, error) {
	size, err := f.contentSize(limit)
	if err != nil {
		return nil, Cause(err)
	}
	if size > limit {
		return nil, fmt.Errorf("larger than the %d MiB that such a file may have; check that it is the right file", limit>>20)
	}
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	content := make([]byte, size)
	_, err = io.ReadFull(r, content)
	return content, Cause(err)
}

// contentSize measures a compressed file by reading it, up to just past limit,
// so that one which expands without end costs no memory.
func (f *File) contentSize(limit int64) (int64, error) {
	r, err := f.Open()
	if err != nil {
		return 0, err
	}
	defer r.Close()
	if r.Compressed {
		return io.Copy(io.Discard, io.LimitReader(r, limit+1))
	}
	return r.file.Seek(0, io.SeekEnd)
}

// Cause strips the operation and path from a file-system error, since the path
// may be a temporary one and messages name the file themselves.
func Cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
