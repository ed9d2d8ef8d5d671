package flow

import (
	"slices"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

const (
	maxCallDepth = 32
	// maxDetour is how far a last iteration may stray through code that no earlier
	// one ran.
	maxDetour = 256
	// returnSlack allows for instructions that leave no trace after a call.
	returnSlack = 16
)

// A waypoint is an instruction on a path, and the wave's state on reaching it.
type waypoint struct {
	// work is the wave's matrix cycles so far, and free when its pipe will have done them.
	time, work, free int64
	site             wavetime.SiteID
}

// A visit is a wave's stay in a loop that has iterated at least once.
type visit struct {
	loop *LoopTotals
	// header is the loop's position on the path.
	header int
	entry  waypoint
	trips  int64
	// lap is nil, or a cycle that this visit has run.
	lap *lap
}

type call struct {
	site wavetime.SiteID
	// base is the caller's, and before what the wave had done at the call.
	base   int
	before Effort
}

type path struct {
	points []waypoint
	// position may be stale: it holds only where the waypoint names the site back.
	position []int32
	// base is where the current function's part of the path starts.
	base     int
	visits   []visit
	calls    []call
	previous wavetime.SiteID
	done     Effort
	free     int64

	// broken is that of the wave, and resumed is set from its first gap on.
	broken, resumed bool
	// interrupted has the loops that it was in at a gap, until it is seen in them again.
	interrupted map[*LoopTotals]bool
}

func (p *path) reset() {
	*p = path{points: p.points[:0], position: p.position, visits: p.visits[:0], calls: p.calls[:0]}
}

// runOn extends the path by the steps that take a known edge to an instruction
// that is not on it, and returns how many there were. It does so in two loops, because
// one would run out of registers.
func (p *path) runOn(steps []wavetime.Step, start int64, nodes []node, sites []wavetime.Site) int {
	length := len(p.points)
	n := p.addSites(steps[:min(len(steps), cap(p.points)-length)], nodes)
	if n > 0 {
		p.points, p.previous = p.points[:length+n], steps[n-1].Site
		p.addTimes(p.points[length:], steps, start, sites)
		p.done.Instructions += int64(n)
	}
	return n
}

func (p *path) addSites(steps []wavetime.Step, nodes []node) int {
	points, position := p.points[:cap(p.points)], p.position[:len(nodes)]
	length, expected := uint(len(p.points)), nodes[p.previous].next
	for i := range steps {
		site := steps[i].Site
		if site != expected || site == 0 || steps[i].Extra {
			return i
		}
		if at := uint(position[site]); at < length && points[at].site == site {
			return i
		}
		points[length].site, position[site], expected = site, int32(length), nodes[site].next
		length++
	}
	return len(steps)
}

//go:noinline
func (p *path) addTimes(points []waypoint, steps []wavetime.Step, start int64, sites []wavetime.Site) {
	steps = steps[:len(points)]
	for i := range points {
		st, point := &steps[i], &points[i]
		point.time, point.work, point.free, start = start, p.done.MatrixCycles, p.free, st.End
		if st.Class == wavetime.Matrix {
			p.addMatrix(st.Issued, int64(sites[st.Site].PipeCycles))
		}
	}
}

// takeTurn takes a step that runOn cannot: a new edge, a call, a return or a loop's header.
func (w *wave) takeTurn(st *wavetime.Step, start int64) {
	p := &w.path
	if st.Extra {
		return
	}
	if st.Site < wavetime.FirstRealSite {
		if p.broken && st.Site != wavetime.SiteID(record.CategoryContext) {
			w.breakPath(start)
		}
		p.previous = 0
		return
	}
	w.link(st, start)
	if at := int(p.position[st.Site]); at < len(p.points) && p.points[at].site == st.Site && at >= p.base {
		w.repeat(at, start)
	} else if p.resumed {
		w.enterAfterGap(st.Site, start)
	}
	p.position[st.Site], p.previous = int32(len(p.points)), st.Site
	p.points = append(p.points, waypoint{start, p.done.MatrixCycles, p.free, st.Site})
	p.done.Instructions++
	if st.Class == wavetime.Matrix {
		p.addMatrix(st.Issued, int64(w.Kernel.Sites[st.Site].PipeCycles))
	}
}

func (p *path) addMatrix(issued, cycles int64) {
	p.done.Matrix++
	p.done.MatrixCycles += cycles
	p.free = max(p.free, issued) + cycles
	if cycles == 0 {
		p.done.Unsure++
	}
}

// link records the edge to a step, and follows calls and returns.
func (w *wave) link(st *wavetime.Step, now int64) {
	k, p := w.Kernel, &w.path
	nodes, from := w.totals.nodes, p.previous
	if from == 0 {
		nodes[st.Site].root = nodes[st.Site].root || !p.resumed
		return
	}
	p.done.Cycles = now
	switch top := len(p.calls) - 1; {
	case !k.Sites[from].Inst.Traits.Has(isa.Indirect):
		nodes[from].next = st.Site
	case top >= 0 && returnsTo(&k.Sites[p.calls[top].site], k.Sites[st.Site].Address):
		c := p.calls[top]
		w.leaveLoops(p.base, now, true)
		p.points, p.base, p.calls = p.points[:p.base], c.base, p.calls[:top]
		nodes[c.site].called.Add(p.done, 1)
		nodes[c.site].called.Add(c.before, -1)
		from, p.previous = c.site, c.site
	case k.Sites[from].Inst.Traits.Has(isa.Call) && len(p.calls) < maxCallDepth:
		p.calls, p.base = append(p.calls, call{from, p.base, p.done}), len(p.points)
		nodes[st.Site].root = true
		return
	}
	nodes[from].successors = appendNew(nodes[from].successors, st.Site)
}

func returnsTo(call *wavetime.Site, to record.Address) bool {
	return to.CodeObject == call.Address.CodeObject && to.PC-call.Address.PC-uint64(call.Inst.Size) <= returnSlack
}

// repeat erases the cycle from the waypoint at a position to now.
func (w *wave) repeat(at int, now int64) {
	p := &w.path
	w.leaveLoops(at+1, now, true)
	header := p.points[at]
	if top := len(p.visits) - 1; top < 0 || p.visits[top].header != at {
		n := &w.totals.nodes[header.site]
		if n.loop == nil {
			n.loop = new(LoopTotals)
		}
		p.visits = append(p.visits, visit{n.loop, at, header, 1, nil})
	}
	v := &p.visits[len(p.visits)-1]
	v.trips++
	v.loop.Iterations.Add(now - header.time)
	if p.previous != 0 {
		v.loop.latches = appendNew(v.loop.latches, p.previous)
		v.loop.seen.add(p.previous)
	}
	// An iteration as long as the one before it is taken to have run the same code.
	if cycle := p.points[at:]; len(cycle) != v.loop.length {
		v.loop.length = len(cycle)
		for i := range cycle {
			v.loop.seen.add(cycle[i].site)
		}
	}
	w.chooseLap(v, p.points[at:])
	p.points = p.points[:at]
}

// leaveLoops ends the visits whose headers are at or after a position. A loop's
// last iteration is still on the path, and ends with its last instruction there.
func (w *wave) leaveLoops(from int, now int64, whole bool) {
	p := &w.path
	for top := len(p.visits) - 1; top >= 0 && p.visits[top].header >= from; top-- {
		v := &p.visits[top]
		last := v.header
		for i := last + 1; i < len(p.points) && i <= last+maxDetour; i++ {
			if v.loop.seen.has(p.points[i].site) {
				last = i
			} else if last == i-1 && slices.Contains(v.loop.latches, p.points[last].site) {
				break
			}
		}
		exit := waypoint{time: now, work: p.done.MatrixCycles, free: p.free}
		if last+1 < len(p.points) {
			exit = p.points[last+1]
		}
		l := v.loop
		if whole || last+1 < len(p.points) {
			l.Iterations.Add(exit.time - p.points[v.header].time)
		}
		if !p.resumed {
			l.Trips.Add(v.trips)
		}
		l.Repeats += v.trips - 1
		if work := exit.work - v.entry.work; work > 0 || l.Work > 0 {
			end := max(exit.time, exit.free, v.entry.time+work)
			l.Work += work
			l.WaveCycles += end - v.entry.time
			l.simds[w.SIMD.SIMD%gpu.SIMDsPerCU].Add(v.entry.time, end, work)
		}
		p.visits = p.visits[:top]
	}
}
