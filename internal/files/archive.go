package files

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Limits on what is unpacked from one archive or copied from one pipe.
const (
	maxUnpackedBytes = 64 << 30
	maxEntries       = 1_000_000
)

var errTooLarge = fmt.Errorf("it holds more than %d GiB or %d files", maxUnpackedBytes>>30, maxEntries)

const (
	zipMagic      = "PK\x03\x04"
	zipEntryMagic = "PK\x01\x02"
	tarMagic      = "ustar"
	tarMagicAt    = 257
	// ArchiveHeadSize is enough of a file for [IsArchive].
	ArchiveHeadSize = 512
)

// IsArchive reports whether some bytes begin a zip or tar file.
func IsArchive(head []byte) bool {
	return bytes.HasPrefix(head, []byte(zipMagic)) || len(head) >= ArchiveHeadSize && bytes.HasPrefix(head[tarMagicAt:], []byte(tarMagic))
}

func isArchive(f *File) bool { return IsArchive(f.Head(ArchiveHeadSize)) }

// addArchive unpacks an archive and adds what it holds. From a damaged archive
// it keeps what comes before the damage.
func (s *Set) addArchive(f *File) error {
	dir, err := s.tempDir()
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	u := unpacker{set: s, archive: f, root: root}
	if bytes.HasPrefix(f.Head(len(zipMagic)), []byte(zipMagic)) {
		err = u.zip()
	} else {
		err = u.tar()
	}
	if errors.Is(err, errTooLarge) {
		return fmt.Errorf("%s: %w; unpack it yourself and give the folder", f.Path, err)
	}
	if err != nil {
		s.Problems = append(s.Problems, Problem{f.Path,
			fmt.Errorf("cannot unpack all of this archive: %w; copy it again, or set TMPDIR to a folder with room", Cause(err))})
	}
	s.walk(f.Path, dir)
	return nil
}

// An unpacker writes regular files only, and only under its root.
type unpacker struct {
	set     *Set
	archive *File
	root    *os.Root
	bytes   int64
	entries int
}

func (u *unpacker) zip() error {
	plain, err := u.set.Plain(u.archive)
	if err != nil {
		return err
	}
	file, err := os.Open(plain.Local)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	guard := &directoryGuard{ReaderAt: file}
	archive, err := zip.NewReader(guard, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	guard.lifted = true
	for _, entry := range archive.File {
		if err := u.count(int64(min(entry.UncompressedSize64, maxUnpackedBytes+1))); err != nil {
			return err
		}
	}
	var failures error
	for _, entry := range archive.File {
		if !entry.Mode().IsRegular() || u.set.ctx.Err() != nil {
			continue
		}
		r, err := entry.Open()
		if err == nil {
			err = errors.Join(u.write(strings.ReplaceAll(entry.Name, `\`, "/"), r), r.Close())
		}
		if failures == nil {
			failures = err
		}
	}
	return failures
}

// A directoryGuard stops the reading of a zip file's directory, which is held whole
// in memory, once that is surely past the limit.
type directoryGuard struct {
	io.ReaderAt
	entries, bytes int
	lifted         bool
}

func (g *directoryGuard) ReadAt(p []byte, offset int64) (int, error) {
	// The search for the directory sees its last entries twice.
	const seenTwice, maxBytes = 4096, 256 * maxEntries
	n, err := g.ReaderAt.ReadAt(p, offset)
	if !g.lifted {
		g.entries, g.bytes = g.entries+bytes.Count(p[:n], []byte(zipEntryMagic)), g.bytes+n
		if g.entries > maxEntries+seenTwice || g.bytes > maxBytes {
			return 0, errTooLarge
		}
	}
	return n, err
}

func (u *unpacker) tar() error {
	r, err := u.archive.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	// Links become hard links at the end, when their targets are there.
	var links [][2]string
	defer func() {
		for _, link := range links {
			if name, err := u.prepare(link[0]); err == nil {
				_ = u.root.Link(filepath.FromSlash(link[1]), name) // one that leads outside is left out
			}
		}
	}()
	for archive := tar.NewReader(r); ; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, io.LimitReader(r, 1<<20)) // reaches the compressor's checksum
			return err
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if err := u.count(entry.Size); err != nil {
			return err
		}
		switch entry.Typeflag {
		case tar.TypeReg, tar.TypeGNUSparse:
			if err := u.write(entry.Name, archive); err != nil {
				return err
			}
		case tar.TypeLink:
			links = append(links, [2]string{entry.Name, inside(entry.Linkname)})
		case tar.TypeSymlink:
			links = append(links, [2]string{entry.Name, path.Join(path.Dir(inside(entry.Name)), entry.Linkname)})
		}
	}
}

func (u *unpacker) count(size int64) error {
	u.bytes += min(size, maxUnpackedBytes+1)
	if u.entries++; u.entries > maxEntries || u.bytes > maxUnpackedBytes {
		return errTooLarge
	}
	return u.set.ctx.Err()
}

// inside turns any name into one that stays under the root.
func inside(name string) string { return path.Clean("/" + name)[1:] }

func (u *unpacker) prepare(name string) (string, error) {
	name = filepath.FromSlash(inside(name))
	return name, u.root.MkdirAll(filepath.Dir(name), 0o700)
}

func (u *unpacker) write(name string, r io.Reader) error {
	name, err := u.prepare(name)
	if err != nil {
		return err
	}
	out, err := u.root.Create(name)
	if err != nil {
		return err
	}
	_, err = u.set.copy(out, r)
	return err
}
