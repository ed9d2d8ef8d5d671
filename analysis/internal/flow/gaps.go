package flow

import "github.com/attkit/attkit/internal/wavetime"

// A broken wave may lack instructions wherever one has no address. Its path ends there,
// and a new one begins where the addresses resume. The iteration with the gap is no
// iteration, and none of the wave's visits that are open or still to come has trips.

// distrustPath makes the loops on a path that has had no gap count as broken entries.
func (w *wave) distrustPath() {
	for _, point := range w.path.points {
		w.totals.nodes[point.site].brokenEntries++
	}
	w.path.resumed = true
}

// breakPath ends the path at a gap.
func (w *wave) breakPath(now int64) {
	p := &w.path
	if !p.resumed {
		w.distrustPath()
	}
	if p.interrupted == nil {
		p.interrupted = map[*LoopTotals]bool{}
	}
	for i := range p.visits {
		p.interrupted[p.visits[i].loop] = true
	}
	w.restartPath(now)
}

func (w *wave) restartPath(now int64) {
	p := &w.path
	w.leaveLoops(0, now, false)
	p.points, p.calls, p.base = p.points[:0], p.calls[:0], 0
}

// enterAfterGap takes a site that is not on a path which began after a gap.
func (w *wave) enterAfterGap(site wavetime.SiteID, now int64) {
	p, n, sites := &w.path, &w.totals.nodes[site], w.Kernel.Sites
	// The path may have begun in the middle of a loop, and that place is not to become
	// a second header. So it begins again at a header that lies behind it.
	if len(p.points) > 0 && len(p.calls) == 0 {
		first := p.points[0].site
		known, backward := n.loop != nil && n.loop.seen.has(first), sites[site].Address.Compare(sites[first].Address) < 0
		if known || backward && !w.totals.nodes[first].loop.holds(site) {
			w.restartPath(now)
		}
	}
	if n.loop != nil && p.interrupted[n.loop] {
		delete(p.interrupted, n.loop)
		n.loop.Repeats++ // the visit goes on, so this is no entry
	} else {
		n.brokenEntries++
	}
}

func (l *LoopTotals) holds(site wavetime.SiteID) bool { return l != nil && l.seen.has(site) }
