package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path"
	"strings"
)

// A source is a row of the list: where some files of a case were published.
type source struct {
	name, repository, commit, path string
	// kind is file, dir, zip or tinygrad. pattern chooses among the files of a dir or zip.
	kind, pattern string
	// destination is a folder within the case, or for one file its name.
	destination string
}

func readSources(list string) (sources []source, err error) {
	text, err := os.ReadFile(list)
	if err != nil {
		return nil, err
	}
	rows := strings.Split(strings.TrimSpace(string(text)), "\n")
	for i, row := range rows[1:] {
		f := strings.Split(strings.TrimSpace(row), "\t")
		if len(f) != 6 {
			return nil, fmt.Errorf("%s:%d: want 6 columns", list, i+2)
		}
		kind, pattern, _ := strings.Cut(f[4], " ")
		sources = append(sources, source{f[0], f[1], f[2], f[3], kind, pattern, f[5]})
	}
	return sources, nil
}

// files returns the source's files, by their names within the destination.
func (s source) files(c clone) (map[string][]byte, error) {
	if s.kind == "dir" {
		return s.folder(c)
	}
	content, err := c.read(s.commit, s.path)
	if err != nil {
		return nil, err
	}
	switch s.kind {
	case "file":
		return map[string][]byte{".": content}, nil
	case "zip":
		return s.unzip(content)
	case "tinygrad":
		return unpackTinygrad(content)
	}
	return nil, fmt.Errorf("unknown kind of source %q", s.kind)
}

func (s source) folder(c clone) (map[string][]byte, error) {
	names, err := c.list(s.commit, s.path)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, name := range names {
		if !s.matches(name) {
			continue
		}
		content, err := c.read(s.commit, path.Join(s.path, name))
		if err != nil {
			// A partial clone lacks a few large files, which no test reads.
			log.Printf("warning: %s: cannot read %s from the clone, so it is left out", s.name, name)
			continue
		}
		files[name] = content
	}
	return files, nil
}

func (s source) unzip(content []byte) (map[string][]byte, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, file := range archive.File {
		if !s.matches(file.Name) {
			continue
		}
		if files[path.Base(file.Name)], err = fs.ReadFile(archive, file.Name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// matches is path.Match, except that a star also matches slashes.
func (s source) matches(name string) bool {
	flat := strings.NewReplacer("/", "\x00")
	matched, _ := path.Match(flat.Replace(s.pattern), flat.Replace(name)) // a bad pattern matches nothing, which is reported
	return matched
}
