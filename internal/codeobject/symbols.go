package codeobject

import "debug/elf"

// maxName bounds a symbol's name. Template kernels reach tens of kilobytes.
const maxName = 1 << 20

// Symbol is a symbol defined in a loaded section.
type Symbol struct {
	Name          string
	Address, Size uint64
	Type          elf.SymType
	Global        bool
	Section       *elf.Section
}

// Symbols returns the full symbol table, or the dynamic one of a stripped object.
// Unlike debug/elf, it cuts all names from one string, so that symbols which
// share a name cannot multiply its memory.
func (f *File) Symbols() []Symbol {
	table := f.elf.SectionByType(elf.SHT_SYMTAB)
	if table == nil {
		table = f.elf.SectionByType(elf.SHT_DYNSYM)
	}
	if table == nil || int(table.Link) >= len(f.Sections) {
		return nil
	}
	nameBytes := f.Bytes(f.Sections[table.Link])
	names := string(nameBytes)
	// Names overlap only where one is the tail of another.
	budget := 16*len(names) + maxName
	entries := f.Bytes(table)
	symbols := make([]Symbol, 0, len(entries)/elf.Sym64Size)
	for ; len(entries) >= elf.Sym64Size && budget > 0; entries = entries[elf.Sym64Size:] {
		address, section := f.symbolAddress(entries)
		if section == nil || section.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		at := le.Uint32(entries)
		n := len(cString(nameBytes, at))
		budget -= n
		if n == 0 || n > maxName {
			continue
		}
		symbols = append(symbols, Symbol{
			Name: names[at:][:n], Address: address, Size: le.Uint64(entries[16:]),
			Type: elf.ST_TYPE(entries[4]), Global: elf.ST_BIND(entries[4]) != elf.STB_LOCAL, Section: section,
		})
	}
	return symbols
}

// symbolAddress reads one entry of a symbol table. The section is nil for an
// undefined or absolute symbol.
func (f *File) symbolAddress(entry []byte) (uint64, *elf.Section) {
	index, value := elf.SectionIndex(le.Uint16(entry[6:])), le.Uint64(entry[8:])
	if index == elf.SHN_UNDEF || index >= elf.SHN_LORESERVE || int(index) >= len(f.Sections) {
		return value, nil
	}
	section := f.Sections[index]
	if f.Relocatable() {
		value += section.Addr
	}
	return value, section
}
