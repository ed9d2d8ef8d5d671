package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/record"
)

// maxObjectBytes is the size of the largest code object that is read.
const maxObjectBytes = 1 << 30

// An ObjectFile is a code object that is read on first use.
type ObjectFile struct {
	Path string
	// Read's errors name the file.
	Read func() (*addresstable.Object, error)
}

// NewObjectFile returns the object that read gives, which it calls at most once.
func NewObjectFile(path string, read func() (*addresstable.Object, error)) *ObjectFile {
	return &ObjectFile{Path: path, Read: sync.OnceValues(read)}
}

// Object returns the code object in a file. All mentions of a file share one.
func (s *Search) Object(file *files.File) *ObjectFile {
	key, err := filepath.Abs(file.Local)
	if err != nil {
		key = file.Local
	}
	if s.objects[key] == nil {
		s.objects[key] = NewObjectFile(file.Path, func() (*addresstable.Object, error) {
			image, err := file.ReadAll(maxObjectBytes)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file.Path, err)
			}
			return addresstable.New(file.Path, image)
		})
	}
	return s.objects[key]
}

func (s *Search) readUserCode(options Options) error {
	for _, load := range options.Loads {
		file := files.At(load.Path)
		name, _ := ParseObjectName(file.Original)
		placed := Placement{Address: load.Address, ID: name.ID, File: s.Object(file)}
		if _, err := placed.File.Read(); err != nil {
			return err
		}
		s.Given = append(s.Given, placed)
	}
	for _, path := range options.Code {
		if err := s.addCode(path); err != nil {
			return err
		}
	}
	return nil
}

// addCode adds the code objects in a file, or in the files under a folder.
func (s *Search) addCode(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%s: %w; give a code object, a host binary, an offload bundle or a folder of them", path, files.Cause(err))
	}
	if !info.IsDir() {
		return s.extractCode(path)
	}
	before := len(s.UserCode)
	err = filepath.WalkDir(path+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			_ = s.extractCode(file) // most files of a build folder hold no GPU code
		}
		return err
	})
	if err == nil && len(s.UserCode) == before {
		s.Report(path, record.Warning, record.MissingCode, errors.New("no GPU code object is in this folder"))
	}
	return err
}

func (s *Search) extractCode(path string) error {
	objects, err := addresstable.Extract(path)
	for _, object := range objects {
		s.UserCode = append(s.UserCode, NewObjectFile(object.Name(), func() (*addresstable.Object, error) { return object, nil }))
	}
	return err
}

// ParseAddress reads a hexadecimal address that begins with 0x, or a decimal one.
func ParseAddress(text string) (uint64, error) {
	digits, base := text, 10
	if hex, ok := strings.CutPrefix(strings.ToLower(text), "0x"); ok {
		digits, base = hex, 16
	}
	address, err := strconv.ParseUint(digits, base, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not an address such as 0x7f0000000000", text)
	}
	return address, nil
}
