package critical

import (
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
)

// A Path sums the critical paths of some workgroups.
type Path struct {
	Workgroups, Cycles int64
	// Longest is the longest of the paths, and MostWaves the most traced waves of a workgroup.
	Longest   int64
	MostWaves int
	// Sites divides Cycles. The gap before an instruction has the class idle.
	Sites []wavetime.ClassCycles
}

func (p *Path) add(site wavetime.SiteID, class wavetime.Class, cycles int64) {
	if int(site) >= len(p.Sites) {
		p.Sites = reuse.Grown(p.Sites, int(site)+1)
	}
	p.Sites[site][class] += cycles
	p.Cycles += cycles
}

func (p *Path) merge(other *Path, ids []wavetime.SiteID) {
	p.Workgroups += other.Workgroups
	p.Longest, p.MostWaves = max(p.Longest, other.Longest), max(p.MostWaves, other.MostWaves)
	for site := range other.Sites {
		for class, cycles := range &other.Sites[site] {
			p.add(ids[site], wavetime.Class(class), cycles)
		}
	}
}

// follow extends a path that has reached a time by a leg.
func (p *Path) follow(l *leg, reached int64) {
	switch late := l.begin - reached; {
	case late <= 0:
	case l.barrier != 0:
		p.add(l.barrier, wavetime.Barrier, late)
	default: // the wave started after its workgroup
		p.add(l.firstSite(), wavetime.Idle, late)
	}
	// On gfx12 a wave can pass a barrier while another still works between its signal and its wait.
	steps, start := l.steps, max(reached, l.begin)
	for ; len(steps) > 0 && steps[0].Begin < start; steps = steps[1:] {
		p.add(steps[0].Site, steps[0].Class, max(0, steps[0].End-start))
		start = max(start, steps[0].End)
	}
	p.Sites = reuse.Grown(p.Sites, l.sites)
	p.Cycles += addSteps(p.Sites, steps, start) - start
	covered := max(0, reached-l.listedTo)
	for site := range l.rest {
		for class, cycles := range &l.rest[site] {
			cut := min(covered, cycles)
			p.add(wavetime.SiteID(site), wavetime.Class(class), cycles-cut)
			covered -= cut
		}
	}
}

// addSteps sums steps that each have one class, and returns their end.
//
//go:noinline
func addSteps(sites []wavetime.ClassCycles, steps []wavetime.Step, start int64) int64 {
	for i := range steps {
		st := &steps[i]
		at := &sites[st.Site]
		at[wavetime.Idle] += st.Begin - start
		at[st.Class] += st.End - st.Begin
		start = st.End
	}
	return start
}
