package analysis

import (
	"cmp"
	"fmt"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/inlinestack"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/isa"
)

// A Finding is something that costs a kernel much of its time.
type Finding struct {
	// Kind is a stable name, such as "barrier" or "tail".
	Kind string `json:"kind"`
	// Share is the part that it takes of what ShareOf names: "wave time" or
	// "kernel time".
	Share   float64 `json:"share"`
	ShareOf string  `json:"share_of"`
	// Title says what it is, and Evidence gives the figures.
	Title    string `json:"title"`
	Evidence string `json:"evidence"`
	// Command is the attdecode command that shows more, without its input.
	Command string `json:"command"`
}

const (
	maxFindings = 4
	// minShare is the least share that makes a finding.
	minShare = 0.05

	ofWaveTime   = "wave time"
	ofKernelTime = "kernel time"
)

// A lossKind is a way of losing time that the totals of static instructions show.
type lossKind uint8

const (
	atBarrier lossKind = iota
	forVectorMemory
	forLDS
	forScalarMemory
	forLDSOrScalar
	forAnyMemory
	vectorMemoryFull
	ldsFull
	scratchFull
	matrixBusy
	aluBusy
	asleep
	atEnd
	atStart
	inGaps
	numLossKinds
)

var lossKinds = [numLossKinds]struct{ kind, title, noun, command string }{
	atBarrier:        {"barrier", "Waves wait for each other at barriers", "barrier", "waits"},
	forVectorMemory:  {"vector_memory_wait", "Waves wait for vector memory", "wait", "waits"},
	forLDS:           {"lds_wait", "Waves wait for LDS", "wait", "waits"},
	forScalarMemory:  {"scalar_memory_wait", "Waves wait for scalar memory", "wait", "waits"},
	forLDSOrScalar:   {"lds_or_scalar_memory_wait", "Waves wait for LDS or scalar memory", "wait", "waits"},
	forAnyMemory:     {"memory_wait", "Waves wait for memory, on several counters at once", "wait", "waits"},
	vectorMemoryFull: {"vector_memory_stall", "Vector memory instructions stall before they issue", "instruction", "hotspots"},
	ldsFull:          {"lds_stall", "LDS instructions stall before they issue", "instruction", "hotspots"},
	scratchFull:      {"scratch", "Waves move registers to and from scratch memory", "instruction", "hotspots"},
	matrixBusy:       {"matrix_stall", "Matrix instructions stall before they issue", "instruction", "loops"},
	aluBusy:          {"alu_stall", "Arithmetic stalls before it issues", "instruction", "hotspots"},
	asleep:           {"sleep", "Waves sleep or pad with no-ops", "instruction", "hotspots"},
	atEnd:            {"wave_end", "Waves linger after their last instruction", "instruction", "hotspots"},
	atStart:          {"wave_start", "Waves are resident long before their first instruction", "instruction", "waves"},
	inGaps:           {"idle", "Waves sit idle between instructions", "instruction", "hotspots"},
}

// stallLosses says what the stall of each kind of instruction counts as.
var stallLosses = map[wavetime.Kind]lossKind{
	wavetime.KindNop: asleep, wavetime.KindSleep: asleep, wavetime.KindMatrix: matrixBusy, wavetime.KindVMEM: vectorMemoryFull,
	wavetime.KindLDS: ldsFull, wavetime.KindVALU: aluBusy, wavetime.KindSALU: aluBusy,
}

// evidence sums the cycles of one kind of loss, and keeps the instruction with the most.
type evidence struct {
	cycles, most int64
	sites        int
	worst        *codeTally
}

func (e *evidence) add(c *codeTally, cycles int64) {
	if cycles <= 0 {
		return
	}
	e.cycles += cycles
	e.sites++
	if cycles > e.most {
		e.most, e.worst = cycles, c
	}
}

// findings names what takes most of a kernel's time. k.code is in order of address.
func (k *kernelDetail) findings(d *att.Dispatch, o *KernelOccupancy) []Finding {
	found := slices.DeleteFunc(slices.Concat(k.codeFindings(d), k.stateFindings(), occupancyFindings(o)),
		func(f Finding) bool { return f.Share < minShare || f.Share > 1 })
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(b.Share, a.Share) })
	return orEmpty(slices.Clone(found[:min(len(found), maxFindings)]))
}

func (k *kernelDetail) gatherEvidence(arch *gpu.Arch) (all [numLossKinds]evidence) {
	// pending has the kinds of operation on lgkmcnt since the last wait for all of them.
	var pending isa.Class
	const both = isa.ClassSilent
	vectorMemoryUsed := false
	for i := range k.code {
		c := &k.code[i]
		own, idle := c.cycles-c.idle, c.idle
		switch {
		case i > 0 && arch.BarrierTimeInNext && k.code[i-1].Inst.Traits.Has(isa.Barrier):
			idle = 0 // the barrier has taken it
		case i == 0:
			all[atStart].add(c, idle)
			idle = 0
		}
		all[inGaps].add(c, idle)

		switch kind := wavetime.KindOf(&c.Inst); kind {
		case wavetime.KindBarrier:
			if i+1 < len(k.code) && arch.BarrierTimeInNext {
				own += k.code[i+1].idle
			}
			all[atBarrier].add(c, own)
		case wavetime.KindWait:
			waits := c.Inst.Waits()
			if !vectorMemoryUsed && c.hits <= k.DetailedWaves-k.EmptyWaves { // so not in a loop
				waits[isa.CounterVM], waits[isa.CounterVS] = isa.Wait{}, isa.Wait{}
			}
			all[waitLoss(&waits, pending)].add(c, min(own, c.stall))
			if lgkm := waits[isa.CounterLGKM]; lgkm.Active && lgkm.N == 0 {
				pending = isa.ClassUnknown
			}
		case wavetime.KindScratch:
			all[scratchFull].add(c, own)
		case wavetime.KindEnd:
			all[atEnd].add(c, own)
		default:
			if loss, stalls := stallLosses[kind]; stalls {
				all[loss].add(c, min(own, c.stall))
			}
		}
		vectorMemoryUsed = vectorMemoryUsed || c.Inst.Class == isa.ClassVMEM || c.Inst.Class == isa.ClassFLAT
		if class := c.Inst.Class; class == isa.ClassLDS || class == isa.ClassSMEM || class == isa.ClassFLAT {
			pending = cmp.Or(pending, class)
			if pending != class {
				pending = both
			}
		}
	}
	return all
}

// waitLoss tells from its counters what a wait is for. Before gfx12, LDS and
// scalar memory share one, and the code just before the wait decides.
func waitLoss(waits *isa.Waits, pending isa.Class) lossKind {
	found := numLossKinds
	for counter, wait := range waits {
		s := forVectorMemory
		switch c := isa.Counter(counter); {
		case !wait.Active || c == isa.CounterExp:
			continue
		case c == isa.CounterDS || c == isa.CounterLGKM && pending == isa.ClassLDS:
			s = forLDS
		case c == isa.CounterKM || c == isa.CounterLGKM && pending == isa.ClassSMEM:
			s = forScalarMemory
		case c == isa.CounterLGKM:
			s = forLDSOrScalar
		}
		if found != numLossKinds && found != s {
			return forAnyMemory
		}
		found = s
	}
	return min(found, forAnyMemory)
}

func (k *kernelDetail) codeFindings(d *att.Dispatch) (found []Finding) {
	for id, e := range k.gatherEvidence(gpu.ArchOf(d.GPU().Generation)) {
		share, s := ratio(e.cycles, k.WaveTime()), lossKinds[id]
		if share < minShare {
			continue
		}
		at := describe(d, e.worst.Code)
		where := fmt.Sprintf("%s at %#x", e.worst.Inst.Mnemonic(), at.PC)
		if e.worst.Inst.Traits.Has(isa.WaitCount) {
			where = fmt.Sprintf("%s at %#x", at.Text, at.PC)
		}
		if lossKind(id) == inGaps || lossKind(id) == atStart {
			where = "the gap before " + where
		}
		if line := inlinestack.Short(at.Source); line != "" {
			where += " (" + line + ")"
		}
		each := display.Count((e.most + e.worst.hits/2) / e.worst.hits)
		text := fmt.Sprintf("%s cycles; %s takes %s each time", display.Count(e.cycles), where, each)
		if e.sites > 1 {
			text = fmt.Sprintf("%s cycles at %s; the worst is %s, with %s of wave time and %s cycles each time",
				display.Count(e.cycles), display.Plural(e.sites, s.noun), where, display.Percent(e.most, k.WaveTime()), each)
		}
		found = append(found, Finding{s.kind, share, ofWaveTime, s.title, text, s.command})
	}
	return found
}

// stateFindings stands in where most instructions have no address.
func (k *kernelDetail) stateFindings() []Finding {
	if 2*k.Unresolved <= k.Instructions {
		return nil
	}
	finding := func(kind, title string, cycles int64) Finding {
		text := display.Count(cycles) + " cycles; without the code object, the trace does not say at which instructions"
		return Finding{kind, ratio(cycles, k.States.Total()), ofWaveTime, title, text, "hotspots --by class"}
	}
	return []Finding{
		finding("wait", "Waves wait for memory, at barriers or in s_endpgm", k.States.Wait),
		finding("stall", "Instructions stall before they issue", k.States.Stall),
	}
}

func occupancyFindings(o *KernelOccupancy) []Finding {
	finding := func(kind, title string, share float64, format string, args ...any) Finding {
		return Finding{kind, share, ofKernelTime, title, fmt.Sprintf(format, args...), "occupancy"}
	}
	const thin = "occupancy is below 75%% of peak for an engine's %s %s cycles; %s"
	grid := fmt.Sprintf("%s ran on %s", display.Plural(o.Waves, "wave"), display.Plural(o.ComputeUnits, "compute unit"))
	if o.Limit != nil {
		grid += fmt.Sprintf(", enough to fill them %.2f times", ratio(float64(o.Waves), o.Capacity()))
	}
	meanEngine := float64(o.Cycles) * (1 - o.Imbalance)
	return []Finding{
		finding("tail", "The kernel ends with a tail of few waves", o.TailShare, thin, "last", display.Round(o.TailShare*meanEngine), grid),
		finding("ramp", "The engines fill slowly", o.RampShare, thin, "first", display.Round(o.RampShare*meanEngine), grid),
		finding("imbalance", "Some engines finish long before others", o.Imbalance, "the slowest of %s takes %s cycles, the mean one %s",
			display.Plural(o.Engines, "engine"), display.Count(o.Cycles), display.Round(meanEngine)),
	}
}
