package critical

import (
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
)

// A leg is a wave's way from its start or a barrier to a barrier or its end. Few legs end up
// on a path, so one keeps a copy of its steps, which is much cheaper than their sums.
type leg struct {
	begin, end int64
	// barrier is the one that it left, and next the one that it came to, or 0.
	barrier, next wavetime.SiteID
	// steps each have one class, and end at listedTo. All their sites are below sites.
	steps    []wavetime.Step
	listedTo int64
	sites    int
	// rest sums the later steps of a long leg, so that it grows with the code alone.
	rest []wavetime.ClassCycles
	// timesOnly leaves steps and rest empty.
	timesOnly bool
}

func (l *leg) reset(begin int64, barrier wavetime.SiteID) {
	l.begin, l.end, l.listedTo, l.barrier, l.next = begin, begin, begin, barrier, 0
	l.steps, l.sites, l.rest = l.steps[:0], 0, l.rest[:0]
}

// add takes steps that each have one class, of a kernel with a number of sites.
func (l *leg) add(steps []wavetime.Step, sites int) {
	const shortLeg = 512
	if len(steps) == 0 {
		return
	}
	switch {
	case l.timesOnly:
	case len(l.rest) == 0 && len(l.steps) < shortLeg+sites:
		l.steps, l.listedTo, l.sites = append(l.steps, steps...), steps[len(steps)-1].End, sites
	default:
		l.rest = reuse.Grown(l.rest, sites)
		addSteps(l.rest, steps, l.end)
	}
	l.end = steps[len(steps)-1].End
}

// addSplit takes a step as one for each of its classes.
func (l *leg) addSplit(st wavetime.Step, split *wavetime.ClassCycles, sites int) {
	for class, cycles := range split {
		if cycles > 0 || class == 0 {
			st.Class, st.End = wavetime.Class(class), st.Begin+cycles
			l.add([]wavetime.Step{st}, sites)
			st.Begin = st.End
		}
	}
}

// firstSite returns that of the first step that takes time, or else where the leg ends.
func (l *leg) firstSite() wavetime.SiteID {
	for i := range l.steps {
		if l.steps[i].End > l.begin {
			return l.steps[i].Site
		}
	}
	if l.next != 0 {
		return l.next
	}
	return wavetime.SiteIdleRest
}
