package capture

import (
	"errors"
	"fmt"
	"math/bits"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attkit/attkit/capture/internal/kfd"
	"github.com/attkit/attkit/capture/internal/system"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/internal/ranges"
)

// gpuAgent is a GPU agent as one process uses it.
type gpuAgent struct {
	Agent
	number    uint64 // the agent's number in file names
	selected  bool
	node      *kfd.GPU // nil if the driver has none at its address
	targets   []uint16 // a bit for each target CU that an engine has, as far as is known
	hostPool  uint64
	plan      *plan // nil until the first queue, and if the GPU is not traced
	ready     bool  // the tool has carried out the plan
	recording *recording
}

func (g *gpuAgent) String() string { return fmt.Sprintf("GPU %d (%s)", g.GPUIndex, g.Name) }

// A GPU's name becomes part of file names.
var plainName = regexp.MustCompile(`^[\w-]+$`)

func (p *process) gpu(handle uint64) (*gpuAgent, error) {
	if g := p.gpus[handle]; g != nil {
		return g, nil
	}
	i := slices.IndexFunc(p.system.Agents, func(a Agent) bool {
		return a.handle == handle && a.Kind == "gpu" && plainName.MatchString(a.Name)
	})
	if i < 0 {
		return nil, fmt.Errorf("unknown GPU %#x", handle)
	}
	g := &gpuAgent{Agent: p.system.Agents[i]}
	g.Name, _, _ = strings.Cut(g.Name, "-") // as in gfx1250-strict
	if i := slices.IndexFunc(p.session.gpus, func(node kfd.GPU) bool { return node.PCIAddress == g.PCIAddress }); i >= 0 {
		g.node = &p.session.gpus[i]
	}
	// AMD's tools name their output by agent and dispatch alone, so the number
	// has to tell processes apart too.
	g.number = uint64(p.pid)*100 + uint64(g.GPUIndex)
	g.selected = !p.options.CountOnly && p.options.selectsGPU(g.GPUIndex) && p.options.selectsRank(p.output.manifest.Rank)
	p.gpus[handle] = g
	p.log.Info("agent", "description", fmt.Sprintf("%+v", g.Agent))
	return g, nil
}

// planGPU returns the reply to Plan.
func (p *process) planGPU(g *gpuAgent) []uint64 {
	if !g.selected {
		return nil
	}
	if g.node != nil {
		g.targets = targetsOf(gpu.ArchNamed(g.Name), g.node.WorkingCUs(p.session.machine.root))
	}
	options := p.options.aimedAtWorkingUnits(g.targets)
	plan, err := options.planFor(g.Name, g.Engines)
	host, device := p.system.hostPool(&g.Agent), g.bufferPool()
	if err == nil {
		err = p.aqlprofileErr
	}
	if err == nil && (host == 0 || device == 0) {
		err = Problem{g.String() + " has no memory pool for trace buffers", reportRemedy}
	}
	if err != nil {
		p.fail(asProblem(err))
		return nil
	}
	g.plan, g.hostPool = plan, host
	if options.EngineMask != p.options.EngineMask || options.TargetCU != p.options.TargetCU {
		p.session.mention(fmt.Sprintf("%s is traced on %s, as the driver lists the default one as fused off", g, plan.target()))
	}
	p.warnAbout(g)
	if !p.options.AwaitTrigger {
		p.steadyClock(g)
	}
	p.output.addAgent(g, options.EngineMask)

	p.log.Info("plan", "gpu", g.GPUIndex, "host_pool", hex(host), "device_pool", hex(device), "engine_capacity", plan.capacity,
		"targets", fmt.Sprintf("%#x", g.targets))
	for _, parameter := range plan.parameters {
		p.log.Info("parameter", "gpu", g.GPUIndex, "id", uint32(parameter), "value", hex(parameter>>32))
	}
	return plan.toolPlan(host, device)
}

// warnAbout reports what may spoil a GPU's traces without preventing them.
func (p *process) warnAbout(g *gpuAgent) {
	if p.options.wantsCounters() && !g.plan.arch.TracesCounters {
		p.session.report(Problem{g.Name + " cannot put counters into a trace, so none are recorded", "leave out --counters and --activity"})
	}
	arrays := max(1, g.Engines*g.ArraysPerEngine)
	units, unit := (g.ComputeUnits+arrays-1)/arrays, unitName(g.plan.arch)
	if g.plan.arch.HasWGP {
		units = (units + 1) / 2
	}
	if engines := lacking(g.targets, g.plan.engineMask, g.plan.targetCU); len(engines) > 0 {
		p.session.report(Problem{
			fmt.Sprintf("the driver lists no %s %d on engine %s of %s, so no instructions will come from there",
				unit, g.plan.targetCU, ranges.Format(engines), g),
			"change or leave out --target-cu and --engine-mask",
		})
	} else if g.targets == nil && g.plan.targetCU >= units {
		p.session.report(Problem{
			fmt.Sprintf("%s has about %s in a shader array, so number %d may not exist", g, plural(units, unit), g.plan.targetCU),
			"lower --target-cu",
		})
	}
}

// target names what a plan traces, as in "CU 1 of engine 0".
func (p *plan) target() string {
	unit := fmt.Sprintf("%s %d", unitName(p.arch), p.targetCU)
	if !p.arch.TracesWholeCU {
		unit += fmt.Sprintf(", SIMD %d", p.simdSelect&3)
	}
	if count := bits.OnesCount32(p.engineMask); count > 1 {
		return fmt.Sprintf("%s of %d engines", unit, count)
	}
	return fmt.Sprintf("%s of engine %d", unit, bits.TrailingZeros32(p.engineMask))
}

func (p *process) steadyClock(g *gpuAgent) {
	if g.node == nil {
		return
	}
	if check, held := p.session.clocks.steady(*g.node); held {
		p.session.mention(g.String() + " ran at the fixed clocks of profile_standard; --leave-clock turns that off")
	} else if check.Status == Warned {
		p.session.report(check.problem())
	}
}

func (g *gpuAgent) describe() manifest.Agent {
	return manifest.Agent{
		Handle: g.number, GPUIndex: g.GPUIndex, Name: g.Name, Product: g.Product, PCIAddress: g.PCIAddress,
		ComputeUnits: g.ComputeUnits, SIMDsPerCU: g.SIMDsPerCU, Engines: g.Engines, XCDs: g.XCDs,
		WavesPerSIMD: g.WavesPerSIMD, WaveSize: g.WaveSize, LDSBytes: g.ldsBytes(), MaxClockMHz: g.MaxClockMHz,
		Counters: append([]manifest.Counter{}, g.plan.counters...),
	}
}

// beginTrace answers Lock. A GPU has one trace unit, which a second
// start would reset, so all captures on the machine share one lock file for it.
func (p *process) beginTrace(g *gpuAgent, slot uint64, canAim, spare bool) error {
	if slot >= uint64(len(p.kernels)) {
		return errors.New("trace of an unknown kernel")
	}
	name := "attcapture-gpu-" + g.PCIAddress + ".lock"
	lock, err := system.TryLock(filepath.Join(p.session.machine.path("/tmp"), name))
	if err != nil {
		p.session.report(Problem{"the GPU cannot be locked against other captures: " + err.Error(), "run one attcapture at a time on it"})
		lock, err = system.TryLock(filepath.Join(p.session.workspace.dir, name))
	}
	if lock == nil && err == nil {
		return p.reply(nil, nil)
	}
	p.steadyClock(g) // whoever held the level before may have ended
	order, plan := p.order(g, &p.kernels[slot], canAim, spare)
	g.recording = &recording{lock: lock, plan: plan, spare: spare, trace: manifest.Trace{
		Agent: g.number, TargetCU: &plan.targetCU, SIMDSelect: &plan.simdSelect, CodeObjects: []uint64{},
	}}
	return p.reply(order, nil)
}
