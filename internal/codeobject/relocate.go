package codeobject

import (
	"debug/elf"
	"slices"
)

// The relocation types that debug sections use.
const (
	relocationAbs32Lo = 1
	relocationAbs64   = 3
	relocationAbs32   = 6
)

const withAddends = elf.SHT_RELA //nolint:misspell // ELF's own name

// Relocated is Data with the section's relocations applied, which debug/elf
// cannot do for AMDGPU.
func (f *File) Relocated(name string) []byte {
	data := f.Data(name)
	symbolTable := f.elf.SectionByType(elf.SHT_SYMTAB)
	if data == nil || !f.Relocatable() || symbolTable == nil {
		return data
	}
	target := slices.Index(f.Sections, f.elf.Section(name))
	i := slices.IndexFunc(f.Sections, func(s *elf.Section) bool {
		return (s.Type == withAddends || s.Type == elf.SHT_REL) && int(s.Info) == target
	})
	if i < 0 {
		return data
	}
	data = slices.Clone(data)
	symbols, explicit := f.Bytes(symbolTable), f.Sections[i].Type == withAddends
	size := 16
	if explicit {
		size = 24
	}
	for entries := f.Bytes(f.Sections[i]); len(entries) >= size; entries = entries[size:] {
		offset, kind, symbol := le.Uint64(entries), le.Uint32(entries[8:]), uint64(le.Uint32(entries[12:]))
		width := uint64(4)
		if kind == relocationAbs64 {
			width = 8
		} else if kind != relocationAbs32 && kind != relocationAbs32Lo {
			continue
		}
		if offset > uint64(len(data)) || width > uint64(len(data))-offset || symbol >= uint64(len(symbols)/elf.Sym64Size) {
			continue
		}
		var value [8]byte
		place := data[offset:][:width]
		copy(value[:], place)
		if explicit {
			copy(value[:], entries[16:])
		}
		address, _ := f.symbolAddress(symbols[symbol*elf.Sym64Size:])
		le.PutUint64(value[:], le.Uint64(value[:])+address)
		copy(place, value[:])
	}
	return data
}
