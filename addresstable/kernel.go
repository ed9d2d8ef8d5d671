package addresstable

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"math"
	"strings"

	"github.com/attkit/attkit/addresstable/internal/span"
	"github.com/attkit/attkit/internal/codeobject"
	"github.com/attkit/attkit/internal/gpu"
)

// Kernel is an HSA kernel or a PAL shader, and what its waves need. Its names are
// empty in an object without symbols.
//
// Reserved counts come from the kernel descriptor, which is what the hardware
// is told and so what limits occupancy. Used counts come from the metadata
// note, and are 0 without one. A PAL shader has no descriptor, so both are its
// metadata's. For a kernel from [FromListing], every count is 0, unknown.
type Kernel struct {
	Function
	// Entry is where waves start.
	Entry uint64
	// PreloadsArguments means that waves may also start at Entry+256, past the
	// code that loads the arguments when firmware does not.
	PreloadsArguments bool

	// VGPRs is the vector registers reserved per lane, a whole number of
	// the descriptor's blocks of 4 or 8. RDNA hardware rounds it up further. On
	// gfx90a, gfx942 and gfx950, which have one register file for both kinds,
	// it includes the AGPRs. On gfx908 it is reserved in each of the two files.
	VGPRs int
	// AGPRs is the accumulation registers used. Without metadata, it is the
	// part of VGPRs that the descriptor sets aside for them.
	AGPRs int
	// SGPRs is the scalar registers reserved per wave, in blocks of 8.
	// RDNA gives every wave a full set, so there it equals UsedSGPRs.
	SGPRs int
	// UsedVGPRs and UsedSGPRs are the compiler's counts before rounding.
	// UsedVGPRs includes AGPRs where VGPRs does.
	UsedVGPRs, UsedSGPRs int
	// VGPRSpills and SGPRSpills count the registers that the compiler spilled.
	VGPRSpills, SGPRSpills int

	// LDSBytes is the static LDS of a workgroup. A dispatch can add to it, and
	// Triton's kernels get all of theirs that way.
	LDSBytes int
	// ScratchBytes is the fixed private memory per lane.
	ScratchBytes int
	// DynamicStack means that calls can need scratch beyond ScratchBytes.
	DynamicStack bool

	// WaveSize is 32 or 64, or 0 if unknown.
	WaveSize int
	// MaxWorkgroupSize is the most work-items that a dispatch may put in a
	// workgroup, or 0 if unknown.
	MaxWorkgroupSize int

	// Rsrc1, Rsrc2 and Rsrc3 are the descriptor's COMPUTE_PGM_RSRC words, or 0 without one.
	Rsrc1, Rsrc2, Rsrc3 uint32
}

// Kernel returns the kernel whose own code contains pc. A function that kernels call belongs to none.
func (o *Object) Kernel(pc uint64) (Kernel, bool) {
	if s := span.Find(o.symbols().kernels, pc); s != nil {
		return o.kernel(s), true
	}
	return Kernel{}, false
}

// Kernels returns all kernels in address order.
func (o *Object) Kernels() []Kernel { return collect(o.symbols().kernels, o.kernel) }

func (o *Object) kernel(s *symbolSpan) Kernel {
	m, hasMetadata := o.metadata().Kernels[s.Value.metadataKey]
	k := Kernel{
		Function: function(s), Entry: s.Start,
		VGPRs: m.VGPRs, AGPRs: m.AGPRs, SGPRs: m.SGPRs, UsedVGPRs: m.VGPRs, UsedSGPRs: m.SGPRs,
		VGPRSpills: m.VGPRSpills, SGPRSpills: m.SGPRSpills,
		LDSBytes: m.LDSBytes, ScratchBytes: m.ScratchBytes, DynamicStack: m.DynamicStack,
		WaveSize: m.WaveSize, MaxWorkgroupSize: m.MaxWorkgroupSize,
	}
	if !o.choosesWaveSize() {
		k.WaveSize = 64
	}
	d := s.Value.descriptor
	if d == nil {
		return k
	}
	k.LDSBytes, k.ScratchBytes = d.size(offsetLDS), d.size(offsetScratch)
	k.Rsrc1, k.Rsrc2, k.Rsrc3 = d.word(offsetRsrc1), d.word(offsetRsrc2), d.word(offsetRsrc3)
	k.DynamicStack = k.DynamicStack || d.word(offsetProperties)&propertyDynamicStack != 0
	k.PreloadsArguments = d.word(offsetProperties)&propertyPreloadLength != 0

	chip := gpu.OfTarget(o.target)
	k.WaveSize = 64
	if chip.Wave32Only || chip.HasWGP && d.wave32() {
		k.WaveSize = 32
	}
	k.VGPRs = chip.ReservedVGPRs(k.Rsrc1, k.WaveSize)
	if chip.SGPRs > 0 {
		k.SGPRs = 8 * int(k.Rsrc1>>6&0xf+1)
	}
	if chip.UnifiedAGPRs && !hasMetadata {
		firstAGPR := 4 * int(k.Rsrc3&0x3f+1)
		k.AGPRs = max(k.VGPRs-firstAGPR, 0)
	}
	return k
}

// descriptor is the 64 bytes from which the command processor launches a kernel.
type descriptor []byte

const (
	descriptorSize = 64
	entryAlignment = 256

	offsetLDS        = 0
	offsetScratch    = 4
	offsetEntry      = 16
	offsetReserved   = 24
	offsetRsrc3      = 44
	offsetRsrc1      = 48
	offsetRsrc2      = 52
	offsetProperties = 56 // with the preload field in the upper half

	propertyWave32        = 1 << 10
	propertyDynamicStack  = 1 << 11
	propertyPreloadLength = 0x7f << 16
)

func (d descriptor) word(offset int) uint32 { return binary.LittleEndian.Uint32(d[offset:]) }
func (d descriptor) size(offset int) int    { return int(min(d.word(offset), math.MaxInt32)) }
func (d descriptor) wave32() bool           { return d.word(offsetProperties)&propertyWave32 != 0 }

// entry returns where the kernel of the descriptor at address starts. Hardware
// drops the low bits, and some assemblers rely on that.
func (d descriptor) entry(address uint64) uint64 {
	return (address + binary.LittleEndian.Uint64(d[offsetEntry:])) &^ (entryAlignment - 1)
}

// kernelClaims finds the descriptors by their symbols, whose names end in ".kd".
func kernelClaims(f *codeobject.File, symbols []codeobject.Symbol, code []codeRange) []claim {
	// Before linking, a descriptor's entry is a pending relocation.
	unlinked := map[string]uint64{}
	if f.Relocatable() {
		for _, s := range symbols {
			unlinked[s.Name] = s.Address
		}
	}
	var claims []claim
	for _, s := range symbols {
		name, isDescriptor := strings.CutSuffix(s.Name, ".kd")
		data, at := f.Bytes(s.Section), s.Address-s.Section.Addr
		if !isDescriptor || len(data) < descriptorSize || at > uint64(len(data)-descriptorSize) {
			continue
		}
		d := descriptor(data[at:][:descriptorSize])
		entry, ok := unlinked[name]
		if !ok {
			entry = d.entry(s.Address)
		}
		claims = append(claims, claim{name: name, start: entry, rank: kernelEntry, descriptor: d})
	}
	if len(claims) == 0 {
		return unnamedKernelClaims(f, code)
	}
	return claims
}

// unnamedKernelClaims serves hand-assembled objects, whose .rodata starts with
// descriptors that have no symbols.
func unnamedKernelClaims(f *codeobject.File, code []codeRange) []claim {
	var claims []claim
	var rodata *elf.Section
	for _, s := range f.Sections {
		if s.Name == ".rodata" {
			rodata = cmp.Or(rodata, s)
		}
	}
	if rodata == nil {
		return nil
	}
	for data, at := f.Bytes(rodata), 0; at+descriptorSize <= len(data); at += descriptorSize {
		d := descriptor(data[at:][:descriptorSize])
		entry := d.entry(rodata.Addr + uint64(at))
		reserved := d[offsetReserved:offsetRsrc3]
		if d.word(offsetEntry) == 0 || strings.Trim(string(reserved), "\x00") != "" || span.Find(code, entry) == nil {
			break
		}
		claims = append(claims, claim{start: entry, rank: kernelEntry, descriptor: d})
	}
	return claims
}
