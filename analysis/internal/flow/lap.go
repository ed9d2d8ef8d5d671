package flow

import (
	"slices"

	"github.com/attkit/attkit/internal/wavetime"
)

// A lap is one way round a loop, with no call and no inner loop that iterates. Most iterations
// repeat the one before. One that repeats a lap tells nothing new of the graph and leaves
// nothing on the path, so it is taken whole.
type lap struct {
	// sites begins after the header, and ends with it.
	sites []wavetime.SiteID
	// matrix has the positions of the matrix instructions, apart from the header.
	matrix []int32
}

func (l *lap) is(cycle []waypoint) bool {
	return l != nil && len(l.sites) == len(cycle) &&
		slices.EqualFunc(l.sites[:len(cycle)-1], cycle[1:], func(site wavetime.SiteID, at waypoint) bool { return site == at.site })
}

// newLap returns nil unless the cycle follows edges that are known and need no turn.
func (w *wave) newLap(cycle []waypoint) *lap {
	l := new(lap)
	for i := range cycle {
		to := cycle[(i+1)%len(cycle)].site
		if w.totals.nodes[cycle[i].site].next != to {
			return nil
		}
		if l.sites = append(l.sites, to); w.Kernel.Sites[to].Class == wavetime.Matrix && i+1 < len(cycle) {
			l.matrix = append(l.matrix, int32(i))
		}
	}
	return l
}

// chooseLap lets a visit expect more of the cycle that it has just run. A new lap is made only
// at every doubling of the trips, lest a loop whose branches alternate make one each time.
func (w *wave) chooseLap(v *visit, cycle []waypoint) {
	renew := v.trips > 2 && v.trips&(v.trips-1) == 0
	switch {
	case v.lap != nil && !renew || w.path.previous == 0:
	case v.loop.lap.is(cycle):
		v.lap = v.loop.lap
	case renew:
		v.lap = w.newLap(cycle)
		v.loop.lap = v.lap
	}
}

// runLaps takes whole iterations, if the wave is at the header of a loop that has a lap.
// It returns the number of their steps.
func (w *wave) runLaps(steps []wavetime.Step, start int64) (taken int) {
	p := &w.path
	if len(p.visits) == 0 || p.resumed {
		return 0
	}
	v, sites := &p.visits[len(p.visits)-1], w.Kernel.Sites
	if v.lap == nil || v.header != len(p.points)-1 || p.previous != p.points[v.header].site || len(v.lap.sites) != v.loop.length {
		return 0
	}
	header, length := &p.points[v.header], len(v.lap.sites)
	for ; len(steps) >= length && v.lap.begins(steps); steps, taken = steps[length:], taken+length {
		for _, i := range v.lap.matrix {
			p.addMatrix(steps[i].Issued, int64(sites[steps[i].Site].PipeCycles))
		}
		if length > 1 {
			start = steps[length-2].End
		}
		v.trips++
		v.loop.Iterations.Add(start - header.time)
		header.time, header.work, header.free = start, p.done.MatrixCycles, p.free
		last := &steps[length-1]
		if start = last.End; last.Class == wavetime.Matrix {
			p.addMatrix(last.Issued, int64(sites[last.Site].PipeCycles))
		}
	}
	p.done.Instructions += int64(taken)
	return taken
}

// begins reports whether some steps, of which there are enough, begin with the lap. None
// with an address is extra, since only a part's first can be.
//
//go:noinline
func (l *lap) begins(steps []wavetime.Step) bool {
	sites, i := l.sites, 0
	steps = steps[:len(sites)]
	for ; i < len(sites)-7; i += 8 {
		a, b := (*[8]wavetime.Step)(steps[i:i+8]), (*[8]wavetime.SiteID)(sites[i:i+8])
		if (a[0].Site^b[0])|(a[1].Site^b[1])|(a[2].Site^b[2])|(a[3].Site^b[3])|
			(a[4].Site^b[4])|(a[5].Site^b[5])|(a[6].Site^b[6])|(a[7].Site^b[7]) != 0 {
			return false
		}
	}
	for ; i < len(sites); i++ {
		if steps[i].Site != sites[i] {
			return false
		}
	}
	return true
}
