package capture

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/attkit/attkit/capture/internal/system"
	"github.com/attkit/attkit/internal/manifest"
)

// gpuAgent is a GPU agent as one process uses it.
type gpuAgent struct {
	Agent
	number    uint64 // the agent's number in file names
	selected  bool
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
	// AMD's tools name their output by agent and dispatch alone, so the number
	// has to tell processes apart too.
	g.number = uint64(p.pid)*100 + uint64(g.GPUIndex)
	g.selected = !p.options.CountOnly && p.options.selectsGPU(g.GPUIndex)
	p.gpus[handle] = g
	p.log.Info("agent", "description", fmt.Sprintf("%+v", g.Agent))
	return g, nil
}

// planGPU returns the reply to Plan.
func (p *process) planGPU(g *gpuAgent) []uint64 {
	if !g.selected {
		return nil
	}
	plan, err := p.options.planFor(g.Name, g.Engines)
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
	g.plan = plan
	p.warnAbout(g)
	p.output.addAgent(g)

	p.log.Info("plan", "gpu", g.GPUIndex, "host_pool", hex(host), "device_pool", hex(device), "engine_capacity", plan.capacity)
	for _, parameter := range plan.parameters {
		p.log.Info("parameter", "gpu", g.GPUIndex, "id", uint32(parameter), "value", hex(parameter>>32))
	}
	return append([]uint64{host, device}, plan.parameters...)
}

// warnAbout reports what may spoil a GPU's traces without preventing them.
func (p *process) warnAbout(g *gpuAgent) {
	if p.options.wantsCounters() && !g.plan.arch.TracesCounters {
		p.session.report(Problem{g.Name + " cannot put counters into a trace, so none are recorded", "leave out --counters and --activity"})
	}
	arrays := max(1, g.Engines*g.ArraysPerEngine)
	units, unit := (g.ComputeUnits+arrays-1)/arrays, "CU"
	if g.plan.arch.HasWGP {
		units, unit = (units+1)/2, "WGP"
	}
	if p.options.TargetCU >= units {
		p.session.report(Problem{
			fmt.Sprintf("%s has about %s in a shader array, so number %d may not exist", g, plural(units, unit), p.options.TargetCU),
			"lower --target-cu",
		})
	}
	for _, node := range p.session.gpus {
		if check, matters := p.session.machine.checkPower(node); node.PCIAddress == g.PCIAddress && matters && check.Status != Passed {
			p.session.report(check.problem())
		}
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

// beginTrace returns the reply to Lock. A GPU has one trace unit, which a second
// start would reset, so all captures on the machine share one lock file for it.
func (p *process) beginTrace(g *gpuAgent) []uint64 {
	name := "attcapture-gpu-" + g.PCIAddress + ".lock"
	lock, err := system.TryLock(filepath.Join(p.session.machine.path("/tmp"), name))
	if err != nil {
		p.session.report(Problem{"the GPU cannot be locked against other captures: " + err.Error(), "run one attcapture at a time on it"})
		lock, err = system.TryLock(filepath.Join(p.session.workspace.dir, name))
	}
	if lock == nil && err == nil {
		return nil
	}
	g.recording = &recording{lock: lock, trace: manifest.Trace{Agent: g.number, CodeObjects: []uint64{}}}
	return []uint64{1}
}
