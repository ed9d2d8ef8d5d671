package capture

import (
	"fmt"
	"math/bits"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/manifest"
)

// The ids of aqlprofile's parameters.
const (
	parameterTargetCU      = 0
	parameterEngineMask    = 5
	parameterSIMDSelect    = 8
	parameterOccupancyOnly = 9
	parameterBufferLow     = 10
	parameterBufferHigh    = 11 // ROCm 7.0 rejects it
	parameterCounterCUs    = 240
	parameterCounterPeriod = 241
	parameterCounter       = 242
)

const page = 4096

// plan is the options as they apply to one GPU.
type plan struct {
	arch        *gpu.Arch
	chip        string
	engines     int
	targetCU    int
	bufferBytes uint64
	engineMask  uint32
	simdSelect  int
	capacity    uint64 // of each engine's buffer, with the aqlprofile that gives least
	counters    []manifest.Counter
	parameters  []uint64 // an id in the low half, and its value in the high half
}

// planFor checks what aqlprofile does not: it takes a mask without any existing
// engine, and in ROCm 7.0 any size.
func (o *Options) planFor(chip string, engines int) (*plan, error) {
	p := &plan{
		arch: gpu.ArchNamed(chip), chip: chip, engines: engines,
		engineMask: o.EngineMask, targetCU: o.TargetCU, simdSelect: o.SIMDSelect, bufferBytes: o.BufferBytes,
	}
	if !p.arch.Known() {
		return nil, Problem{chip + " cannot record thread traces", "use a GPU of gfx9 or later"}
	}
	if engines < 32 {
		p.engineMask &= 1<<max(engines, 0) - 1
	}
	if p.engineMask == 0 {
		return nil, Problem{
			fmt.Sprintf("the engine mask %#x selects none of the %d shader engines of %s", o.EngineMask, engines, chip),
			"give --engine-mask lower bits, such as 0x1",
		}
	}
	if p.arch.TracesWholeCU && p.simdSelect == 0 {
		return nil, Problem{"on " + chip + " the SIMD selection is a mask, and 0 selects nothing", "use --simd-select 0xf"}
	}
	if p.simdSelect == AutoSIMD {
		p.simdSelect = 0
		if p.arch.TracesWholeCU {
			p.simdSelect = 0xf
		}
	}
	err := p.divideBuffer(chip, o.BufferBytes)
	if err == nil && p.arch.TracesCounters {
		p.counters, err = o.countersFor(chip)
	}
	if err != nil {
		return nil, err
	}
	p.listParameters(o)
	return p, nil
}

// divideBuffer shares out the buffer as older aqlprofiles do, which set a page
// aside for each of 64 possible engines that is not traced.
func (p *plan) divideBuffer(chip string, size uint64) error {
	traced := uint64(bits.OnesCount32(p.engineMask))
	p.capacity = (size - (64-traced)*page) / traced / page * page
	limit := p.arch.TraceUnit.BufferLimit
	switch {
	case p.capacity < 128<<10:
		return Problem{
			fmt.Sprintf("the buffer leaves each of %d engines less than 128 KiB", traced),
			"raise --buffer-size, or trace fewer engines with --engine-mask",
		}
	case p.capacity >= limit:
		return Problem{
			fmt.Sprintf("%s takes less than %d MiB of buffer per engine", chip, limit>>20),
			fmt.Sprintf("use --buffer-size %dM or less", limit>>20*traced-1),
		}
	}
	return nil
}

func (p *plan) listParameters(o *Options) {
	add := func(id, value uint64) { p.parameters = append(p.parameters, id|value<<32) }
	add(parameterTargetCU, uint64(o.TargetCU))
	add(parameterEngineMask, uint64(p.engineMask))
	add(parameterSIMDSelect, uint64(p.simdSelect))
	add(parameterBufferLow, o.BufferBytes)
	if high := o.BufferBytes >> 32; high != 0 {
		add(parameterBufferHigh, high)
	}
	if o.OccupancyOnly {
		add(parameterOccupancyOnly, 1)
	}
	for _, counter := range p.counters {
		add(parameterCounter, uint64(counter.Event)|uint64(counter.SIMDMask)<<28)
	}
	if len(p.counters) > 0 {
		add(parameterCounterPeriod, uint64(o.CounterPeriod-1))
		if o.CountersTargetOnly {
			add(parameterCounterCUs, 1<<o.TargetCU)
		}
	}
}

// toolPlan returns the tool's struct plan.
func (p *plan) toolPlan(hostPool, devicePool uint64) []uint64 {
	var doubtfulCapacity uint64
	if gpu.StreamSizeInDoubt(p.chip) {
		doubtfulCapacity = p.capacity
	}
	return append([]uint64{hostPool, devicePool, uint64(p.engines), word(p.arch.HasWGP), doubtfulCapacity}, p.parameters...)
}

// headerBytes is the size of what aqlprofile puts before each engine's data.
func (p *plan) headerBytes() uint64 {
	if len(p.arch.HeaderVersions) == 0 {
		return 8
	}
	return 0
}
