package analysis

import (
	"cmp"
	"fmt"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/record"
)

// An engineGrid is how one kernel's waves filled the compute units of one engine.
type engineGrid struct {
	units [record.MaxArrays * record.MaxCUsPerArray]struct {
		waves, end int64
	}
	started    bool
	begin, end int64
	// waveCycles is whole once no wave is resident.
	waveCycles, resident, peak int64
}

func (g *engineGrid) add(e *record.Occupancy) {
	unit := &g.units[e.Place.Index()/slotsPerCU]
	if !e.Start {
		unit.end, g.end = e.Time, max(g.end, e.Time)
		g.resident, g.waveCycles = g.resident-1, g.waveCycles+e.Time
		return
	}
	if !g.started || e.Time < g.begin {
		g.started, g.begin = true, e.Time
	}
	unit.waves++
	g.resident, g.waveCycles = g.resident+1, g.waveCycles-e.Time
	g.peak = max(g.peak, g.resident)
}

// A grid is how a kernel filled the traced engines in one dispatch.
type grid struct {
	// units counts the compute units that ran it, and unitCycles sums their time until their last wave's end.
	units, unitCycles int64
	// fewest and most are the waves that one unit ran, and peak sums the most that each engine held.
	waves, fewest, most, peak int64
	waveCycles                int64
}

func (g *grid) merge(engine *engineGrid) {
	for _, unit := range &engine.units {
		if unit.waves > 0 {
			g.units, g.unitCycles, g.waves = g.units+1, g.unitCycles+max(0, unit.end-engine.begin), g.waves+unit.waves
			g.fewest, g.most = min(cmp.Or(g.fewest, unit.waves), unit.waves), max(g.most, unit.waves)
		}
	}
	g.peak += engine.peak
	g.waveCycles += engine.waveCycles + engine.resident*engine.end
}

// A device is the GPU that a kernel ran on, as far as its peaks need.
type device struct {
	gpu.Size
	arch *gpu.Arch
	// whole says that Size is the whole GPU's, and assumed that it is the chip's usual one.
	whole, assumed bool
	// fewestUnits is how many compute units an engine surely has.
	fewestUnits int
}

func deviceOf(d *att.Dispatch) device {
	g := d.GPU()
	dev := device{arch: gpu.ArchFor(g.Generation, g.Target)}
	usual, named := gpu.UsualSize(g.Chip)
	switch {
	case g.ComputeUnits > 0 && g.ShaderEngines > 0:
		dev.Size, dev.whole = gpu.Size{ComputeUnits: g.ComputeUnits, ShaderEngines: g.ShaderEngines, DRAMBytesPerSecond: usual.DRAMBytesPerSecond}, true
		if dev.arch.HasWGP && !dev.arch.NoCUMode { // the driver counts each workgroup processor as two
			dev.ComputeUnits /= 2
		}
	case named && len(d.Streams) <= usual.ShaderEngines:
		dev.Size, dev.whole, dev.assumed = usual, true, true
	default:
		dev.Size = dev.arch.SafeSize()
	}
	dev.fewestUnits = cmp.Or(dev.FewestUnits, dev.unitsPerEngine())
	return dev
}

func (d device) unitsPerEngine() int { return d.ComputeUnits / max(1, d.ShaderEngines) }

func (d device) String() string {
	return fmt.Sprintf("the chip's usual %d compute units in %d shader engines", d.ComputeUnits, d.ShaderEngines)
}
