package analysis

import (
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/live"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// Registers says how many registers hold a value that is still needed, by each kernel's
// static control flow. docs/memory.md has the method.
type Registers struct {
	// Kernels has every kernel, in order of ID.
	Kernels []KernelRegisters `json:"kernels"`
	// Instructions has each kernel's own code, whether it ran or not, in order of address.
	Instructions []LiveRegisters  `json:"instructions"`
	Diagnostics  []att.Diagnostic `json:"diagnostics"`
}

// KernelRegisters is one kernel's use of registers. Its pointers are nil if the code is missing.
type KernelRegisters struct {
	Kernel
	// The peaks need not be at one instruction. Peak is the first with PeakVector.
	PeakVGPRs  *int  `json:"peak_vgprs" unit:"registers" doc:"Most VGPRs live at once, without AGPRs"`
	PeakAGPRs  *int  `json:"peak_agprs" unit:"registers" doc:"Most AGPRs live at once"`
	PeakVector *int  `json:"peak_vector" unit:"registers" doc:"Most VGPRs and AGPRs live at once"`
	PeakSGPRs  *int  `json:"peak_sgprs" unit:"registers" doc:"Most SGPRs live at once, without vcc"`
	Peak       *Site `json:"peak" doc:"First instruction with the most vector registers live"`
	// Values has the longest-lived of those at the peak.
	Values []LiveValue `json:"values"`
	// Complete is false if calls, indexed registers or code that is missing hide some use.
	Complete bool `json:"complete" unit:"boolean" doc:"No call, indexed register or missing code hides a use"`

	// The used counts reach to the highest register that the code names.
	UsedVGPRs *int `json:"used_vgprs" unit:"registers" doc:"One more than the highest VGPR in the code"`
	UsedAGPRs *int `json:"used_agprs" unit:"registers" doc:"One more than the highest AGPR in the code"`
	UsedSGPRs *int `json:"used_sgprs" unit:"registers" doc:"One more than the highest SGPR in the code"`
	// AllocatedVGPRs includes the AGPRs where one file holds both.
	AllocatedVGPRs *int `json:"allocated_vgprs" unit:"registers" doc:"Vector registers that a wave is given"`

	// The compiler's counts of spills come from the code object's metadata.
	VGPRSpills    *int  `json:"vgpr_spills" unit:"registers" doc:"VGPRs that the compiler spilled"`
	SGPRSpills    *int  `json:"sgpr_spills" unit:"registers" doc:"SGPRs that the compiler spilled"`
	ScratchStores int64 `json:"scratch_stores" unit:"count" doc:"Executions of scratch stores"`
	ScratchLoads  int64 `json:"scratch_loads" unit:"count" doc:"Executions of scratch loads"`

	// Next is nil if the GPU is unknown, or no saving would add a wave.
	Next *NextWave `json:"next" doc:"For one more wave"`
}

// LiveRegisters counts those in use before an instruction or after it, whichever are more.
type LiveRegisters struct {
	KernelRef
	Site
	VGPRs int `json:"vgprs" unit:"registers" doc:"Live VGPRs"`
	AGPRs int `json:"agprs" unit:"registers" doc:"Live AGPRs"`
	SGPRs int `json:"sgprs" unit:"registers" doc:"Live SGPRs"`
}

// A LiveValue is neighbouring vector registers that are live over about the same instructions.
type LiveValue struct {
	Registers string `json:"registers" unit:"text" doc:"Registers in LLVM's syntax"`
	Count     int    `json:"count" unit:"registers" doc:"Number of registers"`
	// Site is the instruction that writes the first of them or, unless Written is set, where it comes in.
	Site
	Written bool   `json:"written" unit:"boolean" doc:"The instruction writes it; otherwise it comes from the launch or a branch"`
	LastPC  uint64 `json:"last_pc" unit:"address" doc:"Last instruction at which it is live"`
	// Instructions and Uses count static instructions, from Site to LastPC.
	Instructions int `json:"instructions" unit:"count" doc:"Instructions over which it is live"`
	Uses         int `json:"uses" unit:"count" doc:"Those that read it"`
}

// listedValues is how many values describe a peak.
const listedValues = 16

type registersAnalyzer struct{ firstLaunches }

func newRegistersAnalyzer(Options) analyzer { return new(registersAnalyzer) }

func (a *registersAnalyzer) answer(r *Results, o *outcome) {
	r.Registers = &Registers{Kernels: []KernelRegisters{}, Instructions: []LiveRegisters{}, Diagnostics: o.diagnostics}
	for _, k := range o.kernels {
		own, launch := KernelRegisters{Kernel: k.Kernel, Values: []LiveValue{}}, *a.of(k)
		own.countScratch(k)
		if code, f := k.liveness(launch); f != nil {
			own.describePeak(k, f)
			own.describeAllocation(&code, f.Named, launch)
			r.Registers.Instructions = slices.Grow(r.Registers.Instructions, len(f.Instructions))
			for i := range f.Instructions {
				in := &f.Instructions[i]
				r.Registers.Instructions = append(r.Registers.Instructions, LiveRegisters{k.ref(), k.siteOf(in), in.Live.VGPRs, in.Live.AGPRs, in.Live.SGPRs})
			}
		}
		r.Registers.Kernels = append(r.Registers.Kernels, own)
	}
}

// liveness returns a nil function if the kernel's code is missing. launch may be nil.
func (k *kernel) liveness(launch *record.Dispatch) (kernelCode, *live.Function) {
	code, ok := k.code(launch)
	if !ok {
		return code, nil
	}
	return code, live.Analyze(code.object, isa.Mode{Target: code.object.Target(), Wave64: code.WaveSize == 64}, code.Entry, code.End)
}

func (k *kernel) siteOf(in *live.Instruction) Site {
	return describe(k.Dispatch, record.Code{Address: record.Address{CodeObject: k.CodeObject, PC: in.PC}, Inst: in.Inst})
}

func (r *KernelRegisters) countScratch(k *kernel) {
	for _, id := range k.order {
		switch s := &k.profile.Sites[id]; {
		case !s.Inst.Traits.Has(isa.Scratch):
		case s.Inst.Traits.Has(isa.Store):
			r.ScratchStores += s.Hits
		default:
			r.ScratchLoads += s.Hits
		}
	}
}

func (r *KernelRegisters) describePeak(k *kernel, f *live.Function) {
	at, most := f.Peak()
	r.PeakVGPRs, r.PeakAGPRs, r.PeakSGPRs, r.PeakVector = &most.VGPRs, &most.AGPRs, &most.SGPRs, new(f.Instructions[at].Live.Vector())
	r.Peak, r.Complete = new(k.siteOf(&f.Instructions[at])), f.Complete
	values := f.ValuesAt(at)
	for _, v := range values[:min(len(values), listedValues)] {
		r.Values = append(r.Values, LiveValue{
			Registers: v.Registers.String(), Count: int(v.Registers.Count), Site: k.siteOf(&f.Instructions[v.First]), Written: v.Written,
			LastPC: f.Instructions[v.Last].PC, Instructions: v.Last - v.First, Uses: v.Uses,
		})
	}
}

func (r *KernelRegisters) describeAllocation(code *kernelCode, named live.Count, launch *record.Dispatch) {
	r.UsedVGPRs, r.UsedAGPRs, r.UsedSGPRs = &named.VGPRs, &named.AGPRs, &named.SGPRs
	r.AllocatedVGPRs = ifKnown(code.VGPRs > 0, code.VGPRs)
	if launch != nil && launch.VGPRs > 0 {
		r.AllocatedVGPRs = &launch.VGPRs
	}
	hasMetadata := code.UsedVGPRs > 0
	r.VGPRSpills, r.SGPRSpills = ifKnown(hasMetadata, code.VGPRSpills), ifKnown(hasMetadata, code.SGPRSpills)
	r.Next = nextWave(r.Dispatch.GPU().Chip, code, named, launch)
}
