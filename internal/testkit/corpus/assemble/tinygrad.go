package main

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A chip is a GPU's name and its number in an ELF header's flags.
type chip struct {
	name string
	mach uint32
}

// chips is indexed by the driver's gfx_target_version.
var chips = map[int64]chip{
	90500: {"gfx950", 0x4f}, 110000: {"gfx1100", 0x41}, 120000: {"gfx1200", 0x48}, 120001: {"gfx1201", 0x4e},
}

func field[T any](o *object, name string) T {
	value, _ := o.fields[name].(T)
	return value
}

// unpackTinygrad turns a pickled list of profile events into files named as rocprofv3 would.
func unpackTinygrad(profile []byte) (map[string][]byte, error) {
	value, err := unpickle(profile)
	if err != nil {
		return nil, err
	}
	list, ok := value.(*object)
	if !ok {
		return nil, errors.New("the profile is not a list")
	}
	events := map[string][]*object{}
	for _, item := range list.items {
		if event, ok := item.(*object); ok {
			events[event.class] = append(events[event.class], event)
		}
	}
	gpu, err := chipOf(events["ProfileDeviceEvent"])
	if err != nil {
		return nil, err
	}
	files, err := codeObjects(events["ProfileProgramEvent"], gpu)
	if err != nil {
		return nil, err
	}
	// The events have no dispatch number, but each dispatch lists its engines in rising order.
	dispatch, previous := 0, int64(math.MaxInt64)
	for _, event := range events["ProfileSQTTEvent"] {
		se := field[int64](event, "se")
		if se <= previous {
			dispatch++
		}
		previous = se
		files[fmt.Sprintf("trace_shader_engine_%d_%d.att", se, dispatch)] = field[[]byte](event, "blob")
	}
	return files, nil
}

func chipOf(devices []*object) (chip, error) {
	for _, device := range devices {
		if properties := field[*object](device, "props"); properties != nil {
			if gpu, known := chips[field[int64](properties, "gfx_target_version")]; known {
				return gpu, nil
			}
		}
	}
	return chip{}, errors.New("the profile names no known GPU")
}

// codeObjects also lists where each was loaded, since these streams have no markers.
func codeObjects(programs []*object, gpu chip) (map[string][]byte, error) {
	programs = slices.DeleteFunc(programs, func(p *object) bool { return !strings.HasPrefix(field[string](p, "device"), "AMD") })
	files := map[string][]byte{}
	var loads []byte
	for i, program := range programs {
		image, err := repairELF(field[[]byte](program, "lib"), gpu)
		if err != nil {
			return nil, err
		}
		name := fmt.Sprintf("trace_%s_code_object_id_%d.out", gpu.name, i+1)
		files[name] = image
		loads = fmt.Appendf(loads, "%s %#x\n", name, field[int64](program, "base"))
	}
	files["load-addresses.txt"] = loads
	return files, nil
}

// repairELF makes a valid code object of what tinygrad's own assembler writes: a
// header with only the place of the section table, and no null section.
func repairELF(image []byte, gpu chip) ([]byte, error) {
	const headerSize, sectionSize, osABIHSA, codeObjectV6 = 64, 64, 64, 4
	var h elf.Header64
	if _, err := binary.Decode(image, binary.LittleEndian, &h); err != nil {
		return nil, fmt.Errorf("a code object's header: %w", err)
	}
	if h.Machine != 0 {
		return image, nil
	}
	start, size := h.Shoff, sectionSize*uint64(h.Shnum)
	if start < headerSize || start > uint64(len(image)) || size > uint64(len(image))-start {
		return nil, errors.New("a code object's section table lies outside it")
	}
	padding := -start % 8

	copy(h.Ident[:], elf.ELFMAG)
	copy(h.Ident[elf.EI_CLASS:], []byte{byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT), osABIHSA, codeObjectV6})
	h.Type, h.Machine, h.Version, h.Flags = uint16(elf.ET_DYN), uint16(elf.EM_AMDGPU), uint32(elf.EV_CURRENT), gpu.mach
	h.Ehsize, h.Shentsize = headerSize, sectionSize
	h.Shoff, h.Shnum, h.Shstrndx = start+padding, h.Shnum+1, h.Shstrndx+1

	header, err := binary.Append(nil, binary.LittleEndian, &h)
	parts := [][]byte{header, image[headerSize:start], make([]byte, padding+sectionSize), image[start : start+size]}
	return bytes.Join(parts, nil), err
}
