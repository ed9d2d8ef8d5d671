package analysis

import (
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/pipes"
	"github.com/attkit/attkit/internal/inlinestack"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// A siteID indexes a profile's sites. The first few stand for time without an
// address: one for each record.Category, and two for the end of a wave.
type siteID int32

const (
	siteUnknownRest siteID = 14 // the rest of a wave that is cut or has no instructions
	siteIdleRest    siteID = 15 // from a wave's last instruction to its end
	firstRealSite   siteID = 16
)

type classCycles [numClasses]int64

// A site is a static instruction and the totals of its executions.
type site struct {
	// hits, latency and stall are AMD's totals. A wave's life is divided, without
	// overlap, into the gap before each instruction and its own time.
	hits, latency, stall int64
	gap, own             int64
	hiddenGap, hiddenOwn int64
	traits
	// pipeCycles is a matrix instruction's time in its pipe, or 0 if unknown.
	pipeCycles int32

	// idleBeyondGap is AMD's idle total less gap. They seldom differ.
	idleBeyondGap int64
	taken         int64
	// wait is set for a wait, whose own time has the classes of its causes.
	wait *waitTotals
	record.Code
}

func (s *site) cycles() int64 { return s.gap + s.own }

func (s *site) idle() int64 { return s.gap + s.idleBeyondGap }

// ownByClass divides the site's own time.
func (s *site) ownByClass() (classes classCycles) {
	if s.wait != nil {
		return s.wait.classes
	}
	classes[s.class] = s.own
	return classes
}

func classOf(inst *isa.Inst) (Class, pipes.Pipe) {
	switch {
	case inst.Traits.Has(isa.Matrix):
		return ClassMatrix, pipes.Matrix
	case inst.Traits.Has(isa.Barrier | isa.BarrierSignal):
		return ClassBarrier, pipes.None
	case inst.Traits.Has(isa.WaitCount):
		return ClassOther, pipes.None
	}
	switch inst.Class {
	case isa.ClassVALU:
		return ClassALU, pipes.Vector
	case isa.ClassSALU:
		return ClassALU, pipes.Scalar
	case isa.ClassSMEM:
		return ClassScalarMemory, pipes.Scalar
	case isa.ClassVMEM, isa.ClassFLAT, isa.ClassBVH:
		return ClassVectorMemory, pipes.Memory
	case isa.ClassLDS:
		return ClassLDS, pipes.Memory
	case isa.ClassBranch:
		return ClassALU, pipes.None
	}
	if inst.Mnemonic() == "s_nop" {
		return ClassALU, pipes.None
	}
	return ClassOther, pipes.None
}

var addresslessSites = func() (sites [firstRealSite]site) {
	for i := range sites {
		sites[i] = site{traits: traits{class: ClassUnknown, pipe: pipes.None, replayed: 1}}
	}
	set := func(class Class, pipe pipes.Pipe, categories ...record.Category) {
		for _, c := range categories {
			sites[c].class, sites[c].pipe = class, pipe
		}
	}
	set(ClassScalarMemory, pipes.Scalar, record.CategorySMEM)
	set(ClassALU, pipes.Scalar, record.CategorySALU)
	set(ClassALU, pipes.Vector, record.CategoryVALU)
	set(ClassALU, pipes.None, record.CategoryJump, record.CategoryNext)
	set(ClassVectorMemory, pipes.Memory, record.CategoryVMEM, record.CategoryFLAT, record.CategoryBVH)
	set(ClassLDS, pipes.Memory, record.CategoryLDS)
	set(ClassOther, pipes.None, record.CategoryContext, record.CategoryMessage)
	return sites
}()

// A profile holds one kernel's totals, of one stream or of all.
type profile struct {
	sites                   []site
	waves, waveCycles       int64
	emptyWaves, emptyCycles int64

	flow     flowTotals
	matrix   matrixTotals
	barriers map[siteID]*barrierTotals
	lives    lifeTotals
	noise    noiseTotals
	markers  markerTree
}

func (p *profile) addSite(code record.Code) siteID {
	s := site{Code: code}
	s.class, s.pipe = classOf(&code.Inst)
	if s.class == ClassMatrix {
		cycles, _ := code.Inst.MatrixCycles()
		s.pipeCycles = int32(cycles)
	}
	if code.Inst.Traits.Has(isa.WaitCount) {
		s.wait = new(waitTotals)
	}
	p.sites = append(p.sites, s)
	return siteID(len(p.sites) - 1)
}

// A kernelProfile is the profile of a kernel over all streams.
type kernelProfile struct {
	profile
	Kernel
	byAddress map[record.Address]siteID
	// latest is the last dispatch merged.
	latest *att.Dispatch
	// order has the real sites in order of address, once all streams are merged.
	order []siteID
	// spans sums, over the dispatches, the longest time that it ran on an engine.
	spans, latestSpan int64
}

func (k *kernelProfile) ref() KernelRef { return KernelRef{k.ID, k.Name} }

func (k *kernelProfile) merge(s *att.Stream, part *profile) {
	if k.latest != s.Dispatch {
		k.latest, k.latestSpan = s.Dispatch, 0
		k.Dispatches++
	}
	span := max(k.latestSpan, part.lives.end-part.lives.begin)
	k.spans, k.latestSpan = k.spans+span-k.latestSpan, span
	k.waves += part.waves
	k.waveCycles += part.waveCycles
	k.EmptyWaves += part.emptyWaves
	k.EmptyCycles += part.emptyCycles

	ids := make([]siteID, len(part.sites))
	for i := range part.sites {
		id, known := siteID(i), true
		if id >= firstRealSite {
			id, known = k.byAddress[part.sites[i].Address]
		}
		if !known {
			id = k.addSite(part.sites[i].Code)
			k.byAddress[part.sites[i].Address] = id
		}
		ids[i] = id
	}
	for i, id := range ids {
		k.sites[id].merge(&part.sites[i], ids)
	}
	k.flow.merge(&part.flow, ids)
	k.matrix.merge(&part.matrix)
	k.mergeBarriers(part.barriers, ids)
	k.lives.merge(&part.lives)
	k.noise.merge(&part.noise, ids)
	k.markers.merge(&part.markers)
}

func (s *site) merge(other *site, ids []siteID) {
	s.hits += other.hits
	s.latency += other.latency
	s.stall += other.stall
	s.idleBeyondGap += other.idleBeyondGap
	s.gap += other.gap
	s.own += other.own
	s.taken += other.taken
	s.hiddenGap += other.hiddenGap
	s.hiddenOwn += other.hiddenOwn
	if s.wait != nil && other.wait != nil {
		s.wait.merge(other.wait, ids)
	}
}

// finish completes the Kernel, but for its ID.
func (k *kernelProfile) finish() {
	k.Waves, k.WaveCycles = k.waves, k.waveCycles
	for id := range k.sites {
		k.Instructions += k.sites[id].hits
		if siteID(id) < firstRealSite {
			k.Unresolved += k.sites[id].hits
		} else {
			k.order = append(k.order, siteID(id))
		}
	}
	slices.SortFunc(k.order, k.compareSites)
}

func (k *kernelProfile) compareSites(a, b siteID) int {
	return compareAddresses(k.sites[a].Address, k.sites[b].Address)
}

func (k *kernelProfile) describe(id siteID) Site { return describe(k.Dispatch, k.sites[id].Code) }

func describe(d *att.Dispatch, code record.Code) Site {
	s := Site{CodeObject: code.Address.CodeObject, PC: code.Address.PC}
	if object := d.Object(s.CodeObject); object != nil {
		s.Text, s.Source = object.Text(s.PC), inlinestack.Format(object.Frames(s.PC))
	}
	if s.Text == "" {
		s.Text = code.Inst.String()
	}
	return s
}
