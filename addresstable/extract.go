package addresstable

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/attkit/attkit/addresstable/internal/bundle"
	"github.com/attkit/attkit/internal/codeobject"
)

const (
	// maxKeptBytes is how much code Extract keeps in memory.
	maxKeptBytes = 32 << 20
	maxExtracted = 1 << 16
)

// Extract returns every code object in a file: a code object itself (.hsaco, .co,
// .out), a clang offload bundle, compressed or not, or a host program or library
// built with HIP. An embedded object is named "path#N", counting from 1.
//
// Objects for unsupported GPUs are passed over, and are an error only if there is
// no other. If part of the file is damaged, the sound objects come with the error.
//
// Past the first 32 MiB of code, an object is read from the file again when a
// method first needs its content. If the file has changed by then, the object is empty.
func Extract(path string) ([]*Object, error) {
	return extract(path, maxKeptBytes)
}

func extract(path string, keep int) ([]*Object, error) {
	f, size, head, err := openFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if !errors.Is(checkHeader(head), errNotELF) {
		o, err := Open(path)
		if err != nil {
			return nil, err
		}
		return []*Object{o}, nil
	}

	var (
		objects     []*Object
		unsupported = map[string]bool{}
		count       int
		damage      error
	)
	err = bundle.Walk(io.NewSectionReader(f, 0, size), func(place bundle.Place, image []byte) {
		count++
		if count > maxExtracted {
			damage = fmt.Errorf("%s: only its first %d code objects are read: unbundle the one you need", path, maxExtracted)
			return
		}
		o, err := New(fmt.Sprintf("%s#%d", path, count), image)
		if refusal, ok := errors.AsType[unsupportedError](err); ok {
			unsupported[refusal.chip] = true
			return
		}
		if err != nil {
			damage = cmp.Or(damage, err)
			return
		}
		keep -= len(image)
		if keep < 0 {
			o.file = rereader(path, place, image)
		}
		objects = append(objects, o)
	})
	if err != nil {
		damage = cmp.Or(damage, fmt.Errorf("%s: %w: copy or build the file again", path, err))
	}
	switch {
	case len(objects) > 0 || damage != nil:
		return objects, damage
	case len(unsupported) > 0:
		chips := strings.Join(slices.Sorted(maps.Keys(unsupported)), ", ")
		return nil, fmt.Errorf("%s: its code is all for other GPUs: %w", path, unsupportedError{chips})
	}
	return nil, fmt.Errorf("%s: no AMDGPU code object found: "+
		"give a .out, .hsaco or .co file, an offload bundle, or a linked HIP program or library", path)
}

// rereader returns a function that reads image again, without holding on to it meanwhile.
func rereader(path string, place bundle.Place, image []byte) func() *codeobject.File {
	seed := maphash.MakeSeed()
	hash := maphash.Bytes(seed, image)
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return sync.OnceValue(func() *codeobject.File {
		f, size, _, err := openFile(path)
		if err != nil {
			return nil
		}
		defer f.Close()
		again, err := bundle.Read(io.NewSectionReader(f, 0, size), place)
		if err != nil || maphash.Bytes(seed, again) != hash {
			return nil
		}
		file, _ := codeobject.Parse(again) // these bytes have parsed before
		return file
	})
}
