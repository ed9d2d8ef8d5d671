package capture

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/attkit/attkit/capture/internal/wire"
	"github.com/attkit/attkit/internal/gpu"
)

// spareLaunches is enough to find a small grid on all engines, and then to aim at it.
const spareLaunches = 2

// Finding is what [Options.Review] makes of a trace.
type Finding struct {
	// Missed means that no wave worked on the target CU.
	Missed bool
	// Elsewhere means that waves worked on another CU of the traced engines. CU and,
	// from gfx10 on, SIMD then name it.
	Elsewhere bool
	CU, SIMD  int
}

func (o *Options) mayChooseEngines() bool {
	return !o.KeepEngineMask && o.EngineMask == defaultEngineMask
}
func (o *Options) mayChooseCU() bool { return !o.KeepTargetCU && o.TargetCU == defaultTargetCU }

// aimsAgain reports whether a kernel that misses gets more launches traced.
func (o *Options) aimsAgain() bool {
	return o.Review != nil && o.mayChooseCU() && !o.OccupancyOnly && !o.SelectedRegions && o.ConsecutiveKernels <= 1
}

func unitName(arch *gpu.Arch) string {
	if arch.HasWGP {
		return "WGP"
	}
	return "CU"
}

// targetsOf turns each engine's working CUs into the targets that it has.
func targetsOf(arch *gpu.Arch, workingCUs []uint32) (targets []uint16) {
	for _, cus := range workingCUs[:min(len(workingCUs), 32)] {
		mask := uint16(cus)
		if arch.HasWGP {
			mask = 0
			for wgp := range 16 {
				mask |= uint16(min(1, cus>>(2*wgp)&3)) << wgp
			}
		}
		targets = append(targets, mask)
	}
	return targets
}

// lacking lists the engines of a mask that are known not to have a target.
func lacking(targets []uint16, engineMask uint32, cu int) (engines []int) {
	for engine, mask := range targets {
		if engineMask>>engine&1 != 0 && mask>>cu&1 == 0 {
			engines = append(engines, engine)
		}
	}
	return engines
}

// aimedAtWorkingUnits returns the options with an engine and a CU that exist in
// place of defaults that do not.
func (o Options) aimedAtWorkingUnits(targets []uint16) Options {
	mayChooseCU := o.mayChooseCU()
	if o.mayChooseEngines() {
		for engine, mask := range targets {
			if mayChooseCU && mask != 0 || mask>>o.TargetCU&1 != 0 {
				o.EngineMask = 1 << engine
				break
			}
		}
	}
	for cu := range 16 {
		if mayChooseCU && len(lacking(targets, o.EngineMask, cu)) < len(lacking(targets, o.EngineMask, o.TargetCU)) {
			o.TargetCU = cu
		}
	}
	return o
}

// order answers Lock for a kernel, and returns the plan that the trace will have.
func (p *process) order(g *gpuAgent, k *kernel, canAim, spare bool) ([]uint64, *plan) {
	switch {
	case spare && k.retries == 0:
		return []uint64{wire.LetPass}, g.plan
	case canAim && k.aim != nil:
		return append([]uint64{wire.TraceAimed}, k.aim.toolPlan(g.hostPool, g.bufferPool())...), k.aim
	}
	return []uint64{wire.TraceAsUsual}, g.plan
}

// review decides where a kernel's next trace goes, and returns the reply to End.
func (p *process) review(g *gpuAgent, r *recording, trace Trace) (reply []uint64, missed bool) {
	k := &p.kernels[r.slots[0]]
	finding := p.options.Review(trace)
	p.log.Info("review", "dispatch", trace.Dispatch, "finding", fmt.Sprintf("%+v", finding))
	retries := uint64(spareLaunches)
	if r.spare {
		retries = k.retries - 1
	}
	k.retries = 0
	if better := p.betterAim(g, r.plan, finding); better != nil {
		k.aim, k.retries = better, retries
	}
	return []uint64{word(k.aim != nil), k.retries}, finding.Missed
}

// betterAim returns nil if the trace hit, or if there is nothing else to try.
func (p *process) betterAim(g *gpuAgent, used *plan, finding Finding) *plan {
	next := *p.options
	next.EngineMask, next.TargetCU = used.engineMask, used.targetCU
	switch {
	case !finding.Missed:
		return nil
	case finding.Elsewhere:
		next.TargetCU = finding.CU
		if next.SIMDSelect == AutoSIMD && !used.arch.TracesWholeCU {
			next.SIMDSelect = finding.SIMD
		}
	case p.options.mayChooseEngines() && bits.OnesCount32(used.engineMask) == 1 && g.Engines > 1:
		next.EngineMask = math.MaxUint32
		for engine, mask := range g.targets {
			if mask == 0 {
				next.EngineMask &^= 1 << engine
			}
		}
	default:
		return nil
	}
	better, err := next.planFor(g.Name, g.Engines)
	if err != nil || next.Validate() != nil {
		return nil
	}
	return better
}
