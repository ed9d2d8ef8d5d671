package analysis

import (
	"iter"
	"math/bits"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/budget"
	"github.com/attkit/attkit/analysis/internal/critical"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// evidenceAnalyzer gathers what only an explanation needs.
type evidenceAnalyzer struct {
	kernels perKernel[kernelEvidence]
}

type kernelEvidence struct {
	critical critical.Kernel
	budget   budget.Totals
	// simdCycles is the whole of the budget.
	simdCycles int64
	sampled    bool
	effort     effortFit
	// grids has one for each of the kernel's runs.
	grids []grid
}

func (*evidenceAnalyzer) needs() needs { return needsWorkgroups }

func (*evidenceAnalyzer) answer(*Results, *outcome) {}

func (a *evidenceAnalyzer) begin(s *att.Stream) streamAnalyzer {
	own := &streamEvidence{analyzer: a}
	own.critical.EarlyBelow = func(kernel record.Address) int64 {
		const smallPart = 4
		if code := codeOf(s.Dispatch, kernel); code.stores {
			return code.instructions / smallPart
		}
		return 0
	}
	return own
}

// A codeCensus describes a kernel's code, whether it ran or not.
type codeCensus struct {
	instructions, matrix int64
	stores               bool
}

func codeOf(d *att.Dispatch, kernel record.Address) (c codeCensus) {
	for _, inst := range instructionsOf(d, kernel) {
		c.instructions++
		if inst.Traits.Has(isa.Matrix) {
			c.matrix++
		}
		c.stores = c.stores || wavetime.KindOf(&inst) == wavetime.KindVMEM && inst.Traits.Has(isa.Store|isa.Atomic)
	}
	return c
}

// instructionsOf yields the code of the function at an address, or nothing without it.
func instructionsOf(d *att.Dispatch, at record.Address) iter.Seq2[uint64, isa.Inst] {
	if object := d.Object(at.CodeObject); object != nil {
		if function, found := object.Function(at.PC); found {
			return object.Instructions(function.Start, function.End)
		}
	}
	return func(func(uint64, isa.Inst) bool) {}
}

type streamEvidence struct {
	analyzer *evidenceAnalyzer
	critical critical.Tracker
	budget   budget.Tracker
	// These are indexed by record.KernelID.
	efforts reuse.Table[effortFit]
	engines reuse.Table[engineGrid]
	info    record.StreamInfo
}

func (s *streamEvidence) stopAt(kernel record.KernelID, time int64) {
	s.budget.Kernels.At(int(kernel)).Until = time
}

func (s *streamEvidence) AddPart(w *wavetime.Wave, part *record.Wave, list *wavetime.StepList) {
	s.critical.AddPart(w, part, list)
	s.budget.AddPart(w, part, list)
	if part.Last && part.Complete && w.Executed > 0 {
		s.efforts.At(int(part.Kernel)).add(w.Cursor-w.Begin, w.Executed)
	}
}

func (s *streamEvidence) add(b *record.Batch) {
	s.critical.Settle(b)
	s.budget.Settle(b)
	for i := range b.Occupancy {
		s.engines.At(int(b.Occupancy[i].Kernel)).add(&b.Occupancy[i])
	}
	s.info = b.Info
}

func (s *streamEvidence) merge(kernels []streamKernel) {
	for _, k := range kernels {
		e, own, engine := s.analyzer.kernels.of(k.whole), s.budget.Kernels.At(k.id), s.engines.At(k.id)
		e.critical.Merge(s.critical.Kernels.At(k.id), k.sites)
		e.effort.merge(s.efforts.At(k.id))
		e.grids = reuse.Grown(e.grids, len(k.whole.runs))
		e.grids[len(e.grids)-1].merge(engine)
		e.budget.Add(&own.Totals)
		end := engine.end
		if own.Until != 0 {
			e.sampled, end = true, own.Until
		}
		// A SIMD whose waves have no instructions was not traced, whatever the stream says.
		if simds := bits.OnesCount8(own.Active | s.info.TracedSIMDs&^own.Empty); own.Active != 0 {
			e.simdCycles += max(own.Occupied(), int64(simds)*(end-engine.begin))
		}
	}
}

// An effortFit is the line through the traced waves' lifetimes and instructions. It tells
// how much the untraced waves did, of which only the lifetimes are known.
type effortFit struct {
	waves, life, instructions, lifeSquared, product float64
	least, most                                     int64
}

func (f *effortFit) add(life, instructions int64) {
	x, y := float64(life), float64(instructions)
	f.merge(&effortFit{1, x, y, x * x, x * y, instructions, instructions})
}

func (f *effortFit) merge(other *effortFit) {
	if f.waves == 0 || other.waves > 0 && other.least < f.least {
		f.least = other.least
	}
	f.most = max(f.most, other.most)
	f.waves += other.waves
	f.life += other.life
	f.instructions += other.instructions
	f.lifeSquared += other.lifeSquared
	f.product += other.product
}

// at returns the instructions of a wave with a lifetime.
func (f *effortFit) at(life float64) float64 {
	meanLife, mean := ratio(f.life, f.waves), ratio(f.instructions, f.waves)
	slope := max(0, ratio(f.product-float64(f.life*mean), f.lifeSquared-float64(f.life*meanLife)))
	return min(max(mean+float64(slope*(life-meanLife)), float64(f.least)), float64(f.most))
}
