// Package elftest writes small synthetic ELF files for tests.
package elftest

import (
	"debug/elf"
	"encoding/binary"

	"github.com/vmihailenco/msgpack/v5"
)

// Values of Object.Mach.
const (
	GFX942  = 0x4c
	GFX950  = 0x4f
	GFX1100 = 0x41
	GFX1201 = 0x4e
	GFX1250 = 0x49
	GFX1010 = 0x33 // not supported
)

// Object describes an ELF file.
type Object struct {
	Mach        uint32 // e_flags; 0 makes an x86-64 host file
	Relocatable bool
	Sections    []Section
	Symbols     []Symbol
	Metadata    any // the AMDGPU metadata note, if not nil
}

// Section is one section. The type defaults to SHT_PROGBITS.
type Section struct {
	Name    string
	Type    elf.SectionType
	Flags   elf.SectionFlag
	Address uint64
	Data    []byte

	link uint32
}

// Symbol is a global symbol in Object.Sections[Section].
type Symbol struct {
	Name        string
	Type        elf.SymType
	Section     int
	Value, Size uint64
}

// Text returns a .text section.
func Text(address uint64, code []byte) Section {
	return Section{Name: ".text", Flags: elf.SHF_ALLOC | elf.SHF_EXECINSTR, Address: address, Data: code}
}

// Pack appends fixed-size values to b, little-endian.
func Pack(b []byte, values ...any) []byte {
	for _, v := range values {
		b = must(binary.Append(b, binary.LittleEndian, v))
	}
	return b
}

func must(b []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return b
}

// Bytes returns the file.
func (o Object) Bytes() []byte {
	sections := append([]Section{}, o.Sections...)
	if o.Metadata != nil {
		body := must(msgpack.Marshal(o.Metadata))
		note := Pack(nil, []uint32{7, uint32(len(body)), 32}, []byte("AMDGPU\x00\x00"), body, make([]byte, -len(body)&3))
		sections = append(sections, Section{Name: ".note", Type: elf.SHT_NOTE, Data: note})
	}
	names := []byte{0}
	intern := func(name string) uint32 {
		names = append(append(names, name...), 0)
		return uint32(len(names) - len(name) - 1)
	}
	if len(o.Symbols) > 0 {
		table := Pack(nil, elf.Sym64{})
		for _, s := range o.Symbols {
			table = Pack(table, elf.Sym64{
				Name: intern(s.Name), Info: elf.ST_INFO(elf.STB_GLOBAL, s.Type), Shndx: uint16(s.Section + 1), Value: s.Value, Size: s.Size,
			})
		}
		sections = append(sections, Section{Name: ".symtab", Type: elf.SHT_SYMTAB, Data: table, link: uint32(len(sections) + 2)})
	}
	sections = append(sections, Section{Name: ".strtab", Type: elf.SHT_STRTAB})

	const headerSize = 64
	var body []byte
	headers := []elf.Section64{{}}
	for i, s := range sections {
		name := intern(s.Name)
		if i == len(sections)-1 {
			s.Data = names
		}
		headers = append(headers, elf.Section64{
			Name: name, Type: uint32(max(s.Type, elf.SHT_PROGBITS)), Flags: uint64(s.Flags), Addr: s.Address,
			Off: uint64(headerSize + len(body)), Size: uint64(len(s.Data)), Link: s.link,
		})
		body = append(body, s.Data...)
	}
	header := elf.Header64{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(elf.ET_DYN), Machine: uint16(elf.EM_AMDGPU), Version: 1,
		Shoff: uint64(headerSize + len(body)), Flags: o.Mach, Ehsize: headerSize,
		Shentsize: 64, Shnum: uint16(len(headers)), Shstrndx: uint16(len(sections)),
	}
	if o.Relocatable {
		header.Type = uint16(elf.ET_REL)
	}
	if o.Mach == 0 {
		header.Machine = uint16(elf.EM_X86_64)
	}
	return Pack(nil, header, body, headers)
}
