package flow

import (
	"slices"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
)

// A Graph is a kernel's executed control flow.
type Graph struct {
	*wavetime.Profile
	totals                   *Totals
	successors, predecessors [][]wavetime.SiteID
	// order has the sites by address, and rank each one's position there.
	order []wavetime.SiteID
	rank  []int32
	// visited and stack are for one search at a time.
	visited marks
	stack   []frame
}

// A frame is a site that a depth-first search has come to, and the next of its edges.
type frame struct {
	id               wavetime.SiteID
	edge, leftBefore int32
}

// Graph links the totals of all streams. The profile has their sites, and order is its
// [wavetime.Profile.InOrder].
func (f *Totals) Graph(profile *wavetime.Profile, order []wavetime.SiteID) *Graph {
	n := len(profile.Sites)
	f.nodes = reuse.Grown(f.nodes, n)
	g := &Graph{
		Profile: profile, totals: f, successors: make([][]wavetime.SiteID, n), predecessors: make([][]wavetime.SiteID, n),
		order: order, rank: make([]int32, n), visited: newMarks(n), stack: make([]frame, 0, n),
	}
	for id := range f.nodes {
		g.successors[id] = f.nodes[id].successors
		for _, to := range g.successors[id] {
			g.predecessors[to] = append(g.predecessors[to], wavetime.SiteID(id))
		}
	}
	for i, id := range order {
		g.rank[id] = int32(i)
	}
	return g
}

// marks is a set of sites that can be emptied at once.
type marks struct {
	rounds []uint32
	round  uint32
}

func newMarks(sites int) marks { return marks{make([]uint32, sites), 1} }

func (m *marks) clear() { m.round++ }

func (m *marks) has(id wavetime.SiteID) bool { return m.rounds[id] == m.round }

// add reports whether the site is new.
func (m *marks) add(id wavetime.SiteID) bool {
	isNew := !m.has(id)
	m.rounds[id] = m.round
	return isNew
}

// depthFirst visits what some sites lead to, by way of the sites that allow accepts. It calls
// leave when it is done with a site, with how many it had left before it came to that one.
func (g *Graph) depthFirst(from []wavetime.SiteID, allow func(wavetime.SiteID) bool, leave func(id wavetime.SiteID, leftBefore int32)) {
	stack, left := g.stack, int32(0)
	g.visited.clear()
	for _, first := range from {
		if g.visited.add(first) {
			stack = append(stack, frame{first, 0, left})
		}
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			if int(top.edge) == len(g.successors[top.id]) {
				leave(top.id, top.leftBefore)
				stack, left = stack[:len(stack)-1], left+1
				continue
			}
			to := g.successors[top.id][top.edge]
			if top.edge++; allow(to) && g.visited.add(to) {
				stack = append(stack, frame{to, 0, left})
			}
		}
	}
}

func (g *Graph) compareRanks(a, b wavetime.SiteID) int { return int(g.rank[a] - g.rank[b]) }

func (g *Graph) holds(s *Shape, id wavetime.SiteID) bool {
	_, found := slices.BinarySearchFunc(s.Sites, id, g.compareRanks)
	return found
}

// EffortAt returns the effort at a site and in the functions that it called.
func (g *Graph) EffortAt(id wavetime.SiteID) Effort {
	s, e := &g.Sites[id], g.totals.nodes[id].called
	e.Cycles += s.Cycles()
	e.Instructions += s.Hits
	if s.Class == wavetime.Matrix {
		e.Matrix += s.Hits
		e.MatrixCycles += s.Hits * int64(s.PipeCycles)
		if s.PipeCycles == 0 {
			e.Unsure += s.Hits
		}
	}
	return e
}

// BrokenEntries counts the entries of a loop whose trips are unknown, because the
// trace of the wave has a gap.
func (g *Graph) BrokenEntries(s *Shape) int64 { return g.totals.nodes[s.Header].brokenEntries }

// Called returns the effort in the functions that a site called.
func (g *Graph) Called(id wavetime.SiteID) Effort { return g.totals.nodes[id].called }

// BackwardBranch returns a loop's own branch. A compiler can put a rare block after
// the loop, from which it jumps back into the middle. The loop's own branch goes to
// its header, or else to its top.
func (g *Graph) BackwardBranch(s *Shape) wavetime.SiteID {
	branch, best := s.Sites[len(s.Sites)-1], 0
	for _, id := range s.Sites {
		for _, to := range g.successors[id] {
			rank := 1
			switch {
			case g.rank[to] > g.rank[id] || !g.holds(s, to):
				continue
			case to == s.Header:
				rank = 3
			case to == s.Sites[0]:
				rank = 2
			}
			if rank >= best {
				branch, best = id, rank
			}
		}
	}
	return branch
}
