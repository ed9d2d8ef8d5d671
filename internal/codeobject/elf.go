// Package codeobject reads the container of AMDGPU code: ELF sections, symbols,
// the metadata note and DWARF sections. It guards the libraries it calls, which
// are not hardened against bad input, and shares the caller's bytes.
package codeobject

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

const (
	// HeaderSize is the size of a 64-bit ELF header.
	HeaderSize = 64
	// MaxSize bounds an image, and a section once it is decompressed.
	MaxSize = 1 << 30

	sectionHeaderSize = 64
	maxSections       = 1 << 20
	maxAddress        = 1 << 48
	maxAlignment      = 1 << 16
	// maxExpansion bounds what a compressed section may claim, as a multiple of
	// the image. Real DWARF shrinks about fivefold.
	maxExpansion = 64
	flagsOffset  = 0x30
)

var le = binary.LittleEndian

// File is a parsed ELF image. Its methods are safe for concurrent use.
type File struct {
	// Sections are those of the image, in its order. The loaded sections of a
	// relocatable object all claim address 0, so they are given addresses one
	// after another, code first.
	Sections []*elf.Section
	// LoadSize is the end of the highest loaded section or segment.
	LoadSize uint64

	elf   *elf.File
	image []byte
}

// IsELF reports whether head starts an ELF file for any machine.
func IsELF(head []byte) bool { return bytes.HasPrefix(head, []byte(elf.ELFMAG)) }

// Is reports whether head starts a 64-bit little-endian ELF file for AMDGPU.
func Is(head []byte) bool {
	return len(head) >= HeaderSize && IsELF(head) &&
		elf.Class(head[elf.EI_CLASS]) == elf.ELFCLASS64 && elf.Data(head[elf.EI_DATA]) == elf.ELFDATA2LSB &&
		elf.Machine(le.Uint16(head[18:])) == elf.EM_AMDGPU
}

// Guard runs a library's parser and turns its panic into an error.
func Guard(parse func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("malformed data: %v", r)
		}
	}()
	return parse()
}

// NewELF is elf.NewFile for untrusted files of any machine.
func NewELF(r io.ReaderAt) (f *elf.File, err error) {
	if err := checkSectionNames(r); err != nil {
		return nil, err
	}
	err = Guard(func() (err error) {
		f, err = elf.NewFile(r)
		return err
	})
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCut
	}
	return f, err
}

var errCut = errors.New("the file ends before its headers do")

// checkSectionNames refuses the tables of section names that would make
// elf.NewFile allocate hugely: it inflates a compressed one, and copies a name
// for every section however many share it.
func checkSectionNames(r io.ReaderAt) error {
	var header elf.Header64
	if binary.Read(io.NewSectionReader(r, 0, HeaderSize), le, &header) != nil {
		return errCut
	}
	if elf.Class(header.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 || elf.Data(header.Ident[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return errors.New("not a 64-bit little-endian ELF file")
	}
	if header.Shoff == 0 {
		return nil
	}
	if header.Shentsize < sectionHeaderSize {
		return errors.New("the section headers are too small")
	}
	section := func(i uint64) (s elf.Section64, err error) {
		at := int64(header.Shoff + i*uint64(header.Shentsize))
		if at < 0 || binary.Read(io.NewSectionReader(r, at, sectionHeaderSize), le, &s) != nil {
			return s, errCut
		}
		return s, nil
	}
	first, err := section(0)
	if err != nil {
		return err
	}
	count, index := uint64(header.Shnum), uint64(header.Shstrndx)
	if count == 0 {
		count = first.Size
	}
	if count > maxSections {
		return fmt.Errorf("it claims %d sections, over the limit of %d", count, maxSections)
	}
	if index == uint64(elf.SHN_XINDEX) {
		index = uint64(first.Link)
	}
	names, err := section(index)
	if err != nil || index == 0 {
		return err
	}
	if elf.SectionFlag(names.Flags)&elf.SHF_COMPRESSED != 0 || names.Size > MaxSize {
		return errors.New("the table of section names is compressed or too large")
	}
	if count*names.Size <= MaxSize/16 {
		return nil
	}
	table, err := io.ReadAll(io.NewSectionReader(r, int64(names.Off), int64(names.Size)))
	if err != nil {
		return errCut
	}
	var total uint64
	for i := range count {
		s, err := section(i)
		if err != nil {
			return err
		}
		total += uint64(len(cString(table, s.Name)))
		if total > MaxSize/4 {
			return errors.New("the section names are too long")
		}
	}
	return nil
}

// Parse reads the headers of an AMDGPU ELF image.
func Parse(image []byte) (*File, error) {
	if !Is(image) {
		return nil, errors.New("not an AMDGPU ELF file")
	}
	e, err := NewELF(bytes.NewReader(image))
	if err != nil {
		return nil, err
	}
	f := &File{Sections: e.Sections, elf: e, image: image}
	if f.Relocatable() {
		f.layOut()
	}
	if len(f.Sections) == 0 {
		f.sectionsFromSegments()
	}
	for _, s := range f.Sections {
		if s.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		if s.Addr > maxAddress || s.Size > maxAddress {
			return nil, fmt.Errorf("section %q lies outside the address space", s.Name)
		}
		if s.Type != elf.SHT_NOBITS && s.Size > 0 && f.Bytes(s) == nil {
			return nil, fmt.Errorf("the file ends before section %q does", s.Name)
		}
		f.LoadSize = max(f.LoadSize, s.Addr+s.Size)
	}
	for _, p := range e.Progs {
		if p.Type == elf.PT_LOAD && p.Vaddr <= maxAddress && p.Memsz <= maxAddress {
			f.LoadSize = max(f.LoadSize, p.Vaddr+p.Memsz)
		}
	}
	return f, nil
}

// Relocatable reports whether the object has not been linked.
func (f *File) Relocatable() bool { return f.elf.Type == elf.ET_REL }

// IsCode reports whether s holds instructions.
func IsCode(s *elf.Section) bool {
	const flags = elf.SHF_ALLOC | elf.SHF_EXECINSTR
	return s.Flags&flags == flags && s.Type != elf.SHT_NOBITS
}

func (f *File) layOut() {
	var next uint64
	for _, code := range []bool{true, false} {
		for _, s := range f.Sections {
			if s.Flags&elf.SHF_ALLOC == 0 || IsCode(s) != code {
				continue
			}
			if s.Addr == 0 {
				align := min(max(s.Addralign, 4), maxAlignment)
				s.Addr = (next + align - 1) / align * align
			}
			next = max(next, s.Addr+s.Size)
		}
	}
}

// sectionsFromSegments serves an image whose section table was stripped.
func (f *File) sectionsFromSegments() {
	for _, p := range f.elf.Progs {
		h := elf.SectionHeader{
			Type: elf.SHT_PROGBITS, Flags: elf.SHF_ALLOC, Addr: p.Vaddr, Offset: p.Off, Size: p.Filesz, FileSize: p.Filesz,
		}
		switch {
		case p.Type == elf.PT_NOTE:
			h.Type = elf.SHT_NOTE
		case p.Type != elf.PT_LOAD:
			continue
		case p.Flags&elf.PF_X != 0:
			h.Flags |= elf.SHF_EXECINSTR
		}
		f.Sections = append(f.Sections, &elf.Section{SectionHeader: h})
	}
}

// Bytes returns a section as it is stored in the image, or nil if it is not there.
func (f *File) Bytes(s *elf.Section) []byte {
	size := uint64(len(f.image))
	if s.Type == elf.SHT_NOBITS || s.Offset > size || s.FileSize > size-s.Offset {
		return nil
	}
	return f.image[s.Offset : s.Offset+s.FileSize : s.Offset+s.FileSize]
}

// Data returns the content of the named section, decompressed if need be, or
// nil if it is absent or unreadable.
func (f *File) Data(name string) []byte {
	s := f.elf.Section(name)
	if s == nil {
		return nil
	}
	if s.Flags&elf.SHF_COMPRESSED == 0 {
		return f.Bytes(s)
	}
	if s.Size > min(MaxSize, maxExpansion*uint64(len(f.image))) {
		return nil
	}
	var data []byte
	if Guard(func() (err error) { data, err = s.Data(); return err }) != nil {
		return nil
	}
	return data
}

// cString returns the NUL-terminated string at an offset of a string table.
func cString(table []byte, offset uint32) []byte {
	if uint64(offset) >= uint64(len(table)) {
		return nil
	}
	s, _, _ := bytes.Cut(table[offset:], []byte{0})
	return s
}
