package gpu

import "cmp"

// A Size is the extent and memory of a whole GPU, from AMD's data sheets.
type Size struct {
	ComputeUnits, ShaderEngines int
	// DRAMBytesPerSecond is the peak of its HBM or GDDR.
	DRAMBytesPerSecond float64
	// FewestUnits is the compute units per engine of the chip's smallest product, if that has fewer.
	FewestUnits int
}

// sizes has the largest common product of each chip, as one device.
var sizes = map[string]Size{
	"gfx908":  {120, 8, 1.23e12, 0}, // MI100
	"gfx90a":  {104, 8, 1.64e12, 0}, // MI210, or a die of MI250
	"gfx942":  {304, 32, 5.3e12, 5}, // MI300X
	"gfx950":  {256, 32, 8e12, 0},   // MI350X, MI355X
	"gfx1030": {40, 4, 0.512e12, 7}, // RX 6900 XT
	"gfx1100": {48, 6, 0.96e12, 6},  // RX 7900 XTX
	"gfx1101": {30, 3, 0.624e12, 9}, // RX 7800 XT
	"gfx1102": {16, 2, 0.288e12, 7}, // RX 7600
	"gfx1151": {20, 2, 0.256e12, 8}, // Ryzen AI Max+ 395
	"gfx1200": {16, 2, 0.32e12, 7},  // RX 9060 XT
	"gfx1201": {32, 4, 0.64e12, 6},  // RX 9070 XT
}

// UsualSize returns the size of a chip's usual product. Smaller ones share its name.
func UsualSize(chip string) (Size, bool) {
	size, known := sizes[chip]
	return size, known
}

// SafeSize returns, for a GPU of which only the generation is known, one engine with the
// fewest compute units and the fastest memory that any of the generation has.
func (a *Arch) SafeSize() (size Size) {
	var perUnit float64
	for name, s := range sizes {
		if ArchNamed(name) != a {
			continue
		}
		perUnit = max(perUnit, s.DRAMBytesPerSecond/float64(s.ComputeUnits))
		if units := cmp.Or(s.FewestUnits, s.ComputeUnits/s.ShaderEngines); size.ComputeUnits == 0 || units < size.ComputeUnits {
			size.ComputeUnits, size.ShaderEngines = units, 1
		}
	}
	size.DRAMBytesPerSecond = perUnit * float64(size.ComputeUnits)
	return size
}

// VectorCacheBytes returns the bytes in a cycle that a compute unit's vector caches can give,
// or 0 if that is not known.
func (a *Arch) VectorCacheBytes() int {
	if a == gfx1250 {
		return 0
	}
	if a.HasWGP {
		return 256 // two caches of 128
	}
	return 64
}
