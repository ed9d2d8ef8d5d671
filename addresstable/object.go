// Package addresstable answers what is at an address of an AMDGPU code object:
// the instruction, the function, the kernel with its resources, and the source
// lines. It knows nothing of traces.
//
// Every address is an ELF virtual address, which is an offset from where the
// object was loaded. In a relocatable object the code starts at 0.
package addresstable

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/attkit/attkit/addresstable/internal/debuginfo"
	"github.com/attkit/attkit/internal/codeobject"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/isa"
)

// Object is one code object. Its methods are safe for concurrent use. Symbols,
// metadata and debug information are parsed when first needed, and no file stays open.
type Object struct {
	name, chip string
	target     isa.Target
	loadSize   uint64

	// listing is set for an object made by FromListing, whose file is nil.
	listing        []ListingRow
	listedSections []ListingSection

	file     func() *codeobject.File
	code     func() []codeRange
	symbols  func() *symbolTable
	metadata func() codeobject.Metadata
	debug    func() *debuginfo.Table
	// bankChanges is for gfx1250.
	bankChanges func() []bankChange
}

// Open reads the code object in a file. For a host binary or an offload bundle, use [Extract].
func Open(path string) (*Object, error) {
	f, size, head, err := openFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := checkHeader(head); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if size > codeobject.MaxSize {
		return nil, fmt.Errorf("%s: a code object may have at most %d MiB: build the traced kernels by themselves",
			path, codeobject.MaxSize>>20)
	}
	image := make([]byte, size)
	if _, err := f.ReadAt(image, 0); err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return New(path, image)
}

// openFile opens a regular file and reads its first bytes.
func openFile(path string) (f *os.File, size int64, head []byte, err error) {
	// Opening a named pipe would block, so look first.
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, 0, nil, fmt.Errorf("%s: not a regular file: give the file that holds the code object", path)
	}
	if err == nil {
		f, err = os.Open(path)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, 0, nil, fmt.Errorf("%s: %w: check the path and its permissions", path, pathErr.Err)
	}
	if err != nil {
		return nil, 0, nil, err
	}
	head = make([]byte, codeobject.HeaderSize)
	n, err := f.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		f.Close()
		return nil, 0, nil, err
	}
	return f, info.Size(), head[:n], nil
}

// New reads a code object from memory; name is for messages. The Object keeps
// image, which must not change afterwards.
func New(name string, image []byte) (*Object, error) {
	if err := checkHeader(image); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	o, err := newObject(name, codeobject.Chip(image))
	if err != nil {
		return nil, err
	}
	file, err := codeobject.Parse(image)
	if err != nil {
		return nil, fmt.Errorf("%s: the code object is damaged or cut off (%w): copy or capture it again", name, err)
	}
	o.loadSize = file.LoadSize
	o.file = func() *codeobject.File { return file }
	return o, nil
}

// unsupportedError is the refusal of a sound object for a GPU that package isa does not cover.
type unsupportedError struct{ chip string }

func (e unsupportedError) Error() string {
	return "no support for " + e.chip + ": use code built for gfx908, gfx90a, gfx942, gfx950, gfx103x, gfx110x, gfx115x or gfx120x"
}

// newObject returns an object that lacks only its file and size.
func newObject(name, chip string) (*Object, error) {
	target, err := isa.ParseTarget(chip)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, unsupportedError{chip})
	}
	o := &Object{name: name, chip: chip, target: target}
	o.code = lazily(o, codeRanges)
	o.metadata = lazily(o, (*codeobject.File).Metadata)
	o.debug = lazily(o, debuginfo.New)
	o.symbols = sync.OnceValue(o.readSymbols)
	o.bankChanges = sync.OnceValue(o.findBankChanges)
	return o, nil
}

// lazily defers reading a part of the file. Without a file, the part is its zero value.
func lazily[T any](o *Object, read func(*codeobject.File) T) func() T {
	return sync.OnceValue(func() (part T) {
		if f := o.file(); f != nil {
			part = read(f)
		}
		return part
	})
}

var errNotELF = errors.New("not an AMDGPU code object: give a .out, .hsaco or .co file")

func checkHeader(head []byte) error {
	switch {
	case codeobject.Is(head):
		return nil
	case len(head) == 0:
		return errors.New("the file is empty: copy or capture it again")
	case codeobject.IsELF(head) && len(head) < codeobject.HeaderSize:
		return errors.New("the code object is cut off in its header: copy or capture it again")
	}
	return cmp.Or(files.CheckFetched(head), errNotELF)
}

// Name returns the path or name that the object was opened by.
func (o *Object) Name() string { return o.name }

// Chip returns the GPU that the object was built for, such as "gfx1201".
func (o *Object) Chip() string { return o.chip }

// Target returns the object's instruction set.
func (o *Object) Target() isa.Target { return o.target }

// LoadSize returns the extent of the object's addresses: all are below it.
func (o *Object) LoadSize() uint64 { return o.loadSize }

// Section returns the content of the named section, or nil. The caller must not change it.
func (o *Object) Section(name string) []byte {
	if f := o.file(); f != nil {
		return f.Data(name)
	}
	for _, s := range o.listedSections {
		if s.Name == name {
			return s.Content
		}
	}
	return nil
}

// choosesWaveSize reports whether kernels may have 32 lanes as well as 64.
func (o *Object) choosesWaveSize() bool { return gpu.OfTarget(o.target).HasWGP }

// Frame is one level of the inline stack at an address.
type Frame struct {
	Function     string // demangled; empty if unknown
	File         string // as recorded by the compiler; see [Sources]
	Line, Column int    // from 1; 0 if the compiler recorded none
}

// Frames returns the source position of pc and then the call sites it was
// inlined through, innermost first. It returns nil where there is no line table.
func (o *Object) Frames(pc uint64) []Frame {
	if o.listing != nil {
		return o.listedFrames(pc)
	}
	found := o.debug().Frames(pc)
	if len(found) == 0 {
		return nil
	}
	frames := make([]Frame, len(found))
	for i, f := range found {
		frames[i] = Frame(f)
	}
	// With line tables only, DWARF has no name, or a short one, for the outermost function.
	if f, ok := o.Function(pc); ok {
		frames[len(frames)-1].Function = f.Name
	}
	return frames
}
