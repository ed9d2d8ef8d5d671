package wavetime

import (
	"cmp"
	"slices"

	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// A SiteID indexes a profile's sites. The first few stand for time without an
// address: one for each record.Category, and two for the end of a wave.
type SiteID int32

// The sites that follow the categories.
const (
	SiteUnknownRest SiteID = 14 // the rest of a wave that is cut
	SiteIdleRest    SiteID = 15 // from a wave's last instruction to its end
	FirstRealSite   SiteID = 16
)

// A Site is a static instruction and the totals of its executions.
type Site struct {
	// Hits, Latency and Stall are AMD's totals. A wave's life is divided, without
	// overlap, into the Gap before each instruction and its Own time.
	Hits, Latency, Stall int64
	Gap, Own             int64
	Role
	// PipeCycles is a matrix instruction's time in its pipe, or 0 if unknown.
	PipeCycles int32

	// idleBeyondGap is AMD's idle total less Gap. They seldom differ.
	idleBeyondGap int64
	Taken         int64
	// Wait is set for a wait, whose own time has the classes of its causes.
	Wait *WaitTotals
	record.Code
}

// Cycles returns the wave time that the site took.
func (s *Site) Cycles() int64 { return s.Gap + s.Own }

// Idle returns AMD's idle total.
func (s *Site) Idle() int64 { return s.Gap + s.idleBeyondGap }

// OwnByClass divides the site's own time.
func (s *Site) OwnByClass() (classes ClassCycles) {
	if s.Wait != nil {
		return s.Wait.Classes
	}
	classes[s.Class] = s.Own
	return classes
}

// MainClass returns the class of most of the site's own time.
func (s *Site) MainClass() Class {
	main, classes := s.Class, s.OwnByClass()
	for class := range NumClasses {
		if classes[class] > classes[main] {
			main = class
		}
	}
	return main
}

func (s *Site) add(inst *record.Instruction, gap, own int64) {
	s.Gap += gap
	s.Own += own
	s.Hits++
	s.Latency += inst.Duration
	s.Stall += inst.Stall
	if inst.Category == record.CategoryJump {
		s.Taken++
	}
}

func (s *Site) merge(other *Site, ids []SiteID) {
	s.Hits += other.Hits
	s.Latency += other.Latency
	s.Stall += other.Stall
	s.idleBeyondGap += other.idleBeyondGap
	s.Gap += other.Gap
	s.Own += other.Own
	s.Taken += other.Taken
	if s.Wait != nil && other.Wait != nil {
		s.Wait.merge(other.Wait, ids)
	}
}

// A Profile holds one kernel's totals in one stream.
type Profile struct {
	Sites             []Site
	Waves, WaveCycles int64
	// EmptyWaves and EmptyCycles are the part of those that has no instructions.
	EmptyWaves, EmptyCycles int64
}

func newProfile() Profile {
	sites := make([]Site, FirstRealSite)
	for i := range sites {
		kind := KindOfCategory(record.Category(i))
		sites[i].Role = Role{Class: kind.Class(), Pipe: kind.Pipe(), replayed: true}
	}
	return Profile{Sites: sites}
}

func (p *Profile) addSite(code record.Code) SiteID {
	kind := KindOf(&code.Inst)
	s := Site{Code: code, Role: Role{Class: kind.Class(), Pipe: kind.Pipe()}}
	switch kind {
	case KindMatrix:
		cycles, _ := code.Inst.MatrixCycles()
		s.PipeCycles = int32(cycles)
	case KindWait:
		s.Wait = new(WaitTotals)
	}
	p.Sites = append(p.Sites, s)
	return SiteID(len(p.Sites) - 1)
}

// notePipeCycles takes the cycles of a gfx1250 matrix opcode that has no published figure from
// an execution, whose token carries them.
func (s *Site) notePipeCycles(inst *record.Instruction) {
	if s.Class != Matrix || s.PipeCycles != 0 || s.Inst.Mode().Target != isa.GFX1250 {
		return
	}
	cycles := inst.Duration - inst.Stall
	if s.Inst.Traits.Has(isa.ScaledMatrix) {
		cycles-- // the scale load
	}
	if cycles == 4 || cycles == 8 || cycles == 16 {
		s.PipeCycles = int32(cycles)
	}
}

// A Sum is one kernel's profiles of several streams, merged by address. The zero
// value is empty.
type Sum struct {
	Profile
	ByAddress map[record.Address]SiteID
}

// Merge adds a profile, and returns the id that each of its sites has in the sum.
func (s *Sum) Merge(part *Profile) []SiteID {
	if s.Sites == nil {
		s.Profile, s.ByAddress = newProfile(), make(map[record.Address]SiteID, len(part.Sites))
		s.Sites = slices.Grow(s.Sites, len(part.Sites))
	}
	s.Waves += part.Waves
	s.WaveCycles += part.WaveCycles
	s.EmptyWaves += part.EmptyWaves
	s.EmptyCycles += part.EmptyCycles
	ids := make([]SiteID, len(part.Sites))
	for i := range part.Sites {
		id, known := SiteID(i), true
		if id >= FirstRealSite {
			id, known = s.ByAddress[part.Sites[i].Address]
		}
		if !known {
			id = s.addSite(part.Sites[i].Code)
			s.ByAddress[part.Sites[i].Address] = id
		}
		s.Sites[id].PipeCycles = cmp.Or(s.Sites[id].PipeCycles, part.Sites[i].PipeCycles)
		ids[i] = id
	}
	for i, id := range ids {
		s.Sites[id].merge(&part.Sites[i], ids)
	}
	return ids
}

// CompareSites orders sites by address.
func (p *Profile) CompareSites(a, b SiteID) int {
	return p.Sites[a].Address.Compare(p.Sites[b].Address)
}

// InOrder returns the sites that have an address, in its order.
func (p *Profile) InOrder() (order []SiteID) {
	for id := FirstRealSite; int(id) < len(p.Sites); id++ {
		order = append(order, id)
	}
	slices.SortFunc(order, p.CompareSites)
	return order
}
