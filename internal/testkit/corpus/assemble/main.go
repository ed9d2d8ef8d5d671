// Assemble makes the corpus of real captures, or the real kernels, from clones of
// the repositories that published them. docs/testing.md says how to use it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	list := flag.String("sources", "testdata/corpus/sources.tsv", "the `file` that lists the sources")
	out := flag.String("o", "", "the `folder` to write")
	flag.Parse()
	if *out == "" {
		log.Fatal("usage: assemble [-sources FILE] -o FOLDER CLONE...")
	}
	sources, err := readSources(*list)
	if err == nil {
		err = assemble(*out, sources, flag.Args())
	}
	if err != nil {
		log.Fatal(err)
	}
}

// assemble writes what the clones hold, and marks the folder complete if that is all.
func assemble(out string, sources []source, clones []string) error {
	mark := filepath.Join(out, "COMPLETE")
	if err := os.Remove(mark); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	var lacking []string
	for _, s := range sources {
		at := slices.IndexFunc(clones, func(dir string) bool { return clone(dir).has(s.commit) })
		if at < 0 {
			lacking = append(lacking, s.repository+" "+s.commit)
			continue
		}
		files, err := s.files(clone(clones[at]))
		if err == nil {
			err = write(out, filepath.Join(s.name, s.destination), files)
		}
		if err != nil {
			return fmt.Errorf("%s, from %s: %w", s.name, s.path, err)
		}
	}
	if lacking != nil {
		slices.Sort(lacking)
		return fmt.Errorf("no clone has these commits; get each with git fetch origin COMMIT:\n%s", strings.Join(slices.Compact(lacking), "\n"))
	}
	return os.WriteFile(mark, nil, 0o666)
}

func write(out, destination string, files map[string][]byte) error {
	if len(files) == 0 {
		return errors.New("no file matches")
	}
	for name, content := range files {
		path := filepath.Join(destination, name)
		if !filepath.IsLocal(path) {
			return fmt.Errorf("%q lies outside the folder", path)
		}
		path = filepath.Join(out, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666)); err != nil {
			return err
		}
	}
	return nil
}
