package att

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/record"
)

// maxObjectBytes is the size of the largest code object that is read.
const maxObjectBytes = 1 << 30

// An objectFile is a code object that is read on first use.
type objectFile struct {
	path string
	// read's errors name the file.
	read func() (*addresstable.Object, error)
}

func newObjectFile(path string, read func() (*addresstable.Object, error)) *objectFile {
	return &objectFile{path: path, read: sync.OnceValues(read)}
}

// objectCache makes all mentions of a file share one objectFile. It is filled
// while the trace is opened.
type objectCache map[string]*objectFile

func (c *objectCache) at(file *files.File) *objectFile {
	key, err := filepath.Abs(file.Local)
	if err != nil {
		key = file.Local
	}
	if *c == nil {
		*c = objectCache{}
	}
	if (*c)[key] == nil {
		(*c)[key] = newObjectFile(file.Path, func() (*addresstable.Object, error) {
			image, err := file.ReadAll(maxObjectBytes)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file.Path, err)
			}
			return addresstable.New(file.Path, image)
		})
	}
	return (*c)[key]
}

// readCodeOptions reads the code that the user named, and returns its placements.
func (t *Trace) readCodeOptions() (given []placement, err error) {
	for _, load := range t.options.Loads {
		placed := t.place(files.At(load.Path), files.Load{Address: load.Address})
		if _, err := placed.file.read(); err != nil {
			return nil, err
		}
		given = append(given, placed)
	}
	for _, path := range t.options.Code {
		if err := t.addCode(path); err != nil {
			return nil, err
		}
	}
	return given, nil
}

// addCode adds the code objects in a file, or in the files under a folder.
func (t *Trace) addCode(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%s: %w; give a code object, a host binary, an offload bundle or a folder of them", path, files.Cause(err))
	}
	if !info.IsDir() {
		return t.extractCode(path)
	}
	before := len(t.extra)
	err = filepath.WalkDir(path+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			_ = t.extractCode(file) // most files of a build folder hold no GPU code
		}
		return err
	})
	if err == nil && len(t.extra) == before {
		t.report(path, record.Warning, record.MissingCode, errors.New("no GPU code object is in this folder"))
	}
	return err
}

func (t *Trace) extractCode(path string) error {
	objects, err := addresstable.Extract(path)
	for _, object := range objects {
		t.extra = append(t.extra, newObjectFile(object.Name(), func() (*addresstable.Object, error) { return object, nil }))
	}
	return err
}
