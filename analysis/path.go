package analysis

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/attkit/attkit/analysis/internal/pipes"
	"github.com/attkit/attkit/analysis/internal/stats"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// Loops are found while the waves run, with no look at code that did not. Each
// wave keeps its path from the kernel's entry with all cycles erased. Coming to an
// instruction that is on the path closes a cycle: that instruction is a loop's
// header, and the time since it ran is an iteration. A call starts a path of its
// own, so that a function called twice is no loop.

const (
	maxCallDepth = 32
	// maxDetour is how far a last iteration may stray through code that no earlier
	// one ran.
	maxDetour = 256
	// returnSlack allows for instructions that leave no trace after a call.
	returnSlack = 16
)

// An effort counts what a wave, or some code, has done.
type effort struct {
	cycles, instructions         int64
	matrix, matrixCycles, unsure int64 // unsure counts matrix instructions of unknown cycles
}

func (e *effort) add(other effort, sign int64) {
	e.cycles += sign * other.cycles
	e.instructions += sign * other.instructions
	e.matrix += sign * other.matrix
	e.matrixCycles += sign * other.matrixCycles
	e.unsure += sign * other.unsure
}

// A node is a site in the graph of executed control flow. A call leads to the
// instruction after it.
type node struct {
	// next is the successor seen last, unless it may call or return.
	next siteID
	// root is set where a wave or a call begins, or the addresses resume.
	root       bool
	successors []siteID
	loop       *loopTotals
	// called is the effort in the functions that it called.
	called effort
}

type loopTotals struct {
	// seen has the sites of its cycles, and latches those that led back to its header.
	seen    bitset.BitSet
	latches []siteID
	// length is the number of sites in its latest cycle.
	length int
	// These cover the visits that went round: repeats sums their trips less one.
	trips, iterations stats.Sketch
	repeats           int64
	// work is the visits' matrix cycles, and waveCycles and simdCycles their length.
	work, waveCycles, simdCycles int64
	simds                        [4]pipes.Stretches
}

type flowTotals struct{ nodes []node }

func appendNew(ids []siteID, id siteID) []siteID {
	if slices.Contains(ids, id) {
		return ids
	}
	return append(ids, id)
}

// close ends a stream.
func (f *flowTotals) close() {
	for i := range f.nodes {
		if l := f.nodes[i].loop; l != nil {
			for simd := range l.simds {
				l.simdCycles += l.simds[simd].Cycles()
			}
		}
	}
}

func (f *flowTotals) merge(other *flowTotals, ids []siteID) {
	if len(other.nodes) == 0 {
		return
	}
	f.nodes = grown(f.nodes, int(slices.Max(ids))+1)
	for i := range other.nodes {
		from, to := &other.nodes[i], &f.nodes[ids[i]]
		to.root = to.root || from.root
		to.called.add(from.called, 1)
		for _, id := range from.successors {
			to.successors = appendNew(to.successors, ids[id])
		}
		if from.loop == nil {
			continue
		}
		if to.loop == nil {
			to.loop = new(loopTotals)
		}
		to.loop.merge(from.loop, ids)
	}
}

func (l *loopTotals) merge(other *loopTotals, ids []siteID) {
	for id := range other.seen.EachSet() {
		l.seen.Set(uint(ids[id]))
	}
	for _, id := range other.latches {
		l.latches = appendNew(l.latches, ids[id])
	}
	l.trips.Merge(&other.trips)
	l.iterations.Merge(&other.iterations)
	l.repeats += other.repeats
	l.work += other.work
	l.waveCycles += other.waveCycles
	l.simdCycles += other.simdCycles
}

// A waypoint is an instruction on a path, and the wave's state on reaching it.
type waypoint struct {
	// work is the wave's matrix cycles so far, and free when its pipe will have done them.
	time, work, free int64
	site             siteID
}

// A visit is a wave's stay in a loop that has gone round at least once.
type visit struct {
	loop *loopTotals
	// header is the loop's position on the path.
	header int
	entry  waypoint
	trips  int64
}

type call struct {
	site siteID
	// base is the caller's, and before what the wave had done at the call.
	base   int
	before effort
}

type path struct {
	points []waypoint
	// position may be stale: it holds only where the waypoint names the site back.
	position []int32
	// base is where the current function's part of the path starts.
	base     int
	visits   []visit
	calls    []call
	previous siteID
	done     effort
	free     int64
}

func (p *path) reset() {
	*p = path{points: p.points[:0], position: p.position, visits: p.visits[:0], calls: p.calls[:0]}
}

func (w *wave) followFlow(list *stepList, part *record.Wave) {
	k, p := w.kernel, &w.path
	k.flow.nodes, p.position = grown(k.flow.nodes, len(k.sites)), grown(p.position, len(k.sites))
	nodes, workBefore := k.flow.nodes, p.done.matrixCycles
	for steps, start := list.steps, list.start; ; steps = steps[1:] {
		if n := p.runOn(steps, start, nodes, k.sites); n > 0 {
			start, steps = steps[n-1].end, steps[n:]
		}
		if len(steps) == 0 {
			break
		}
		w.takeTurn(&steps[0], start)
		start = steps[0].end
	}
	k.matrix.add(w, p.done.matrixCycles-workBefore, part.Last)
	if part.Last {
		w.leaveLoops(0, w.cursor, part.Complete)
	}
}

// runOn extends the path by the steps that take a known edge to an instruction
// that is not on it, and returns how many there were. As one loop, its two would
// run out of registers.
func (p *path) runOn(steps []step, start int64, nodes []node, sites []site) int {
	length := len(p.points)
	n := p.addSites(steps[:min(len(steps), cap(p.points)-length)], nodes)
	if n > 0 {
		p.points, p.previous = p.points[:length+n], steps[n-1].site
		p.addTimes(p.points[length:], steps, start, sites)
		p.done.instructions += int64(n)
	}
	return n
}

func (p *path) addSites(steps []step, nodes []node) int {
	points, position := p.points[:cap(p.points)], p.position[:len(nodes)]
	length, expected := uint(len(p.points)), nodes[p.previous].next
	for i := range steps {
		site := steps[i].site
		if site != expected || site == 0 || steps[i].extra {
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
func (p *path) addTimes(points []waypoint, steps []step, start int64, sites []site) {
	steps = steps[:len(points)]
	for i := range points {
		st, point := &steps[i], &points[i]
		point.time, point.work, point.free, start = start, p.done.matrixCycles, p.free, st.end
		if st.class == ClassMatrix {
			p.addMatrix(st.issued, int64(sites[st.site].pipeCycles))
		}
	}
}

// takeTurn takes any step.
func (w *wave) takeTurn(st *step, start int64) {
	p := &w.path
	if st.extra {
		return
	}
	if st.site < firstRealSite {
		p.previous = 0
		return
	}
	w.link(st, start)
	if at := int(p.position[st.site]); at < len(p.points) && p.points[at].site == st.site && at >= p.base {
		w.repeat(at, start)
	}
	p.position[st.site], p.previous = int32(len(p.points)), st.site
	p.points = append(p.points, waypoint{start, p.done.matrixCycles, p.free, st.site})
	p.done.instructions++
	if st.class == ClassMatrix {
		p.addMatrix(st.issued, int64(w.kernel.sites[st.site].pipeCycles))
	}
}

func (p *path) addMatrix(issued, cycles int64) {
	p.done.matrix++
	p.done.matrixCycles += cycles
	p.free = max(p.free, issued) + cycles
	if cycles == 0 {
		p.done.unsure++
	}
}

// link records the edge to a step, and follows calls and returns.
func (w *wave) link(st *step, now int64) {
	k, p := w.kernel, &w.path
	nodes, from := k.flow.nodes, p.previous
	if from == 0 {
		nodes[st.site].root = true
		return
	}
	p.done.cycles = now
	switch top := len(p.calls) - 1; {
	case !k.sites[from].Inst.Traits.Has(isa.Indirect):
		nodes[from].next = st.site
	case top >= 0 && returnsTo(&k.sites[p.calls[top].site], k.sites[st.site].Address):
		c := p.calls[top]
		w.leaveLoops(p.base, now, true)
		p.points, p.base, p.calls = p.points[:p.base], c.base, p.calls[:top]
		nodes[c.site].called.add(p.done, 1)
		nodes[c.site].called.add(c.before, -1)
		from, p.previous = c.site, c.site
	case k.sites[from].Inst.Traits.Has(isa.Call) && len(p.calls) < maxCallDepth:
		p.calls, p.base = append(p.calls, call{from, p.base, p.done}), len(p.points)
		nodes[st.site].root = true
		return
	}
	nodes[from].successors = appendNew(nodes[from].successors, st.site)
}

func returnsTo(call *site, to record.Address) bool {
	return to.CodeObject == call.Address.CodeObject && to.PC-call.Address.PC-uint64(call.Inst.Size) <= returnSlack
}

// repeat erases the cycle from the waypoint at a position to now.
func (w *wave) repeat(at int, now int64) {
	p := &w.path
	w.leaveLoops(at+1, now, true)
	header := p.points[at]
	if top := len(p.visits) - 1; top < 0 || p.visits[top].header != at {
		n := &w.kernel.flow.nodes[header.site]
		if n.loop == nil {
			n.loop = new(loopTotals)
		}
		p.visits = append(p.visits, visit{n.loop, at, header, 1})
	}
	v := &p.visits[len(p.visits)-1]
	v.trips++
	v.loop.iterations.Add(now - header.time)
	if p.previous != 0 {
		v.loop.latches = appendNew(v.loop.latches, p.previous)
		v.loop.seen.Set(uint(p.previous))
	}
	// An iteration as long as the one before it is taken to have run the same code.
	if cycle := p.points[at:]; len(cycle) != v.loop.length {
		v.loop.length = len(cycle)
		for i := range cycle {
			v.loop.seen.Set(uint(cycle[i].site))
		}
	}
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
			if v.loop.seen.Test(uint(p.points[i].site)) {
				last = i
			} else if last == i-1 && slices.Contains(v.loop.latches, p.points[last].site) {
				break
			}
		}
		exit := waypoint{time: now, work: p.done.matrixCycles, free: p.free}
		if last+1 < len(p.points) {
			exit = p.points[last+1]
		}
		l := v.loop
		if whole || last+1 < len(p.points) {
			l.iterations.Add(exit.time - p.points[v.header].time)
		}
		l.trips.Add(v.trips)
		l.repeats += v.trips - 1
		if work := exit.work - v.entry.work; work > 0 || l.work > 0 {
			end := max(exit.time, exit.free, v.entry.time+work)
			l.work += work
			l.waveCycles += end - v.entry.time
			l.simds[w.simd.SIMD&3].Add(v.entry.time, end, work)
		}
		p.visits = p.visits[:top]
	}
}
