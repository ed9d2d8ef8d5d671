package critical

import (
	"slices"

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

// follow extends a path that has reached a time by a leg, and returns the time that it reaches then.
func (p *Path) follow(l *leg, reached int64) int64 {
	switch late := l.begin - reached; {
	case late <= 0:
	case l.barrier != 0:
		p.add(l.barrier, wavetime.Barrier, late)
	case len(l.pieces) > 0: // the wave started after its workgroup
		p.add(l.pieces[0].site, wavetime.Idle, late)
	default:
		p.add(wavetime.SiteIdleRest, wavetime.Idle, late)
	}
	// On gfx12 a wave can pass a barrier while another still works between its signal and its wait.
	covered := max(0, reached-l.begin)
	for _, piece := range l.pieces {
		if covered > 0 {
			gap := min(covered, piece.gap)
			own := min(covered-gap, piece.own)
			piece.gap, piece.own, covered = piece.gap-gap, piece.own-own, covered-gap-own
		}
		p.add(piece.site, piece.class, piece.own)
		p.Sites[piece.site][wavetime.Idle] += piece.gap
		p.Cycles += piece.gap
	}
	return max(reached, l.end)
}

// A leg is a wave's way from its start or a barrier to a barrier or its end.
type leg struct {
	begin, end int64
	// barrier is the one that it left, or 0.
	barrier wavetime.SiteID
	pieces  []piece
}

// A piece is the gap before an instruction, and its own time in one class.
type piece struct {
	site     wavetime.SiteID
	class    wavetime.Class
	gap, own int64
}

func (l *leg) add(p piece) {
	if len(l.pieces) == cap(l.pieces) {
		l.makeRoom()
	}
	l.pieces = append(l.pieces, p)
}

func (l *leg) addSplit(st *wavetime.Step, start int64, split *wavetime.ClassCycles) {
	l.add(piece{st.Site, wavetime.Idle, st.Begin - start, 0})
	for class, cycles := range split {
		if cycles > 0 {
			l.add(piece{st.Site, wavetime.Class(class), 0, cycles})
		}
	}
}

// makeRoom sums a long list by site and class, so that it grows with the code alone.
func (l *leg) makeRoom() {
	const longList = 4096
	if len(l.pieces) < longList {
		return
	}
	var positions [][wavetime.NumClasses]int32
	kept := l.pieces[:0]
	for _, p := range l.pieces {
		positions = reuse.Grown(positions, int(p.site)+1)
		if at := &positions[p.site][p.class]; *at == 0 {
			kept = append(kept, p)
			*at = int32(len(kept))
		} else {
			kept[*at-1].gap += p.gap
			kept[*at-1].own += p.own
		}
	}
	l.pieces = slices.Grow(kept, 3*len(kept))
}
