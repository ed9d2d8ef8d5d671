package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// A file has no owner and no time, so that the same source gives the same release.
type file struct {
	name       string
	content    []byte
	executable bool
}

// fileTime is the earliest that a zip file can hold in every time zone.
var fileTime = time.Date(1980, time.January, 2, 0, 0, 0, 0, time.UTC)

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

// readFiles returns the files that patterns match, and those in the folders that they match.
func readFiles(from fs.FS, patterns ...string) (files []file, err error) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(from, pattern) // fails only for a malformed pattern
		if len(matches) == 0 {
			return nil, fmt.Errorf("%s: %w", pattern, fs.ErrNotExist)
		}
		for _, match := range matches {
			err := fs.WalkDir(from, match, func(name string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				content, err := fs.ReadFile(from, name)
				files = append(files, file{name: name, content: content})
				return err
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// inFolder returns the files moved into a folder.
func inFolder(folder string, files ...file) []file {
	moved := slices.Clone(files)
	for i := range moved {
		moved[i].name = path.Join(folder, moved[i].name)
	}
	return moved
}

// archive packs the programs with the licence and the manual.
func (b build) archive() (file, error) {
	manual, err := readFiles(b.repository, "README.md", "LICENSE", "docs")
	if err != nil {
		return file{}, err
	}
	name := fmt.Sprintf("attkit-%s-%s", b.version, strings.ReplaceAll(b.platform, "/", "-"))
	files := inFolder(name, slices.Concat(b.programs, manual)...)
	if strings.HasPrefix(b.platform, "windows/") {
		return zipped(name+".zip", files)
	}
	return tarred(name+".tar.gz", files)
}

func zipped(name string, files []file) (file, error) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: fileTime}
		header.SetMode(f.mode())
		entry, err := w.CreateHeader(header)
		if err == nil {
			_, err = entry.Write(f.content)
		}
		if err != nil {
			return file{}, err
		}
	}
	err := w.Close()
	return file{name: name, content: out.Bytes()}, err
}

func tarred(name string, files []file) (file, error) {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	w := tar.NewWriter(compressor)
	for _, f := range files {
		err := w.WriteHeader(&tar.Header{Name: f.name, Size: int64(len(f.content)), Mode: int64(f.mode()), ModTime: fileTime})
		if err == nil {
			_, err = w.Write(f.content)
		}
		if err != nil {
			return file{}, err
		}
	}
	err := errors.Join(w.Close(), compressor.Close())
	return file{name: name, content: out.Bytes()}, err
}
