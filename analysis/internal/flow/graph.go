package flow

import (
	"cmp"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/isa"
)

// A Shape is a loop as a set of sites.
type Shape struct {
	Header wavetime.SiteID
	Totals *LoopTotals
	// Sites is the body in order of address.
	Sites    []wavetime.SiteID
	Children []*Shape

	body   *bitset.BitSet
	parent *Shape
}

// A Graph is a kernel's executed control flow.
type Graph struct {
	*wavetime.Profile
	totals                   *Totals
	successors, predecessors [][]wavetime.SiteID
}

// Graph links the totals of all streams. The profile has their sites.
func (f *Totals) Graph(profile *wavetime.Profile) *Graph {
	n := len(profile.Sites)
	f.nodes = reuse.Grown(f.nodes, n)
	g := &Graph{profile, f, make([][]wavetime.SiteID, n), make([][]wavetime.SiteID, n)}
	for id := range f.nodes {
		g.successors[id] = f.nodes[id].successors
		for _, to := range g.successors[id] {
			g.predecessors[to] = append(g.predecessors[to], wavetime.SiteID(id))
		}
	}
	return g
}

// reachable returns the sites that edges lead to from some, which it includes. It
// goes from one site to the next only where follow allows.
func reachable(edges [][]wavetime.SiteID, from []wavetime.SiteID, follow func(from, to wavetime.SiteID) bool) *bitset.BitSet {
	found := bitset.New(uint(len(edges)))
	for _, id := range from {
		found.Set(uint(id))
	}
	for todo := slices.Clone(from); len(todo) > 0; {
		id := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		for _, next := range edges[id] {
			if !found.Test(uint(next)) && follow(id, next) {
				found.Set(uint(next))
				todo = append(todo, next)
			}
		}
	}
	return found
}

// body returns the natural loop: what leads to a latch without passing the
// header. If that reaches back to where waves start, the loop has a second way
// in, and its body is what its cycles were seen to hold.
func (g *Graph) body(header wavetime.SiteID, totals *LoopTotals) *bitset.BitSet {
	body := reachable(g.predecessors, totals.latches, func(from, _ wavetime.SiteID) bool { return from != header })
	for id := range body.EachSet() {
		if g.totals.nodes[id].root && wavetime.SiteID(id) != header {
			return totals.seen.Clone()
		}
	}
	return body.Union(&totals.seen)
}

// Shapes returns the outermost loops, in order of address.
func (g *Graph) Shapes() (outermost []*Shape) {
	var all []*Shape
	for _, id := range g.InOrder() {
		if totals := g.totals.nodes[id].loop; totals != nil {
			all = append(all, &Shape{Header: id, Totals: totals, body: g.body(id, totals)})
		}
	}
	bySize := slices.SortedStableFunc(slices.Values(all), func(a, b *Shape) int { return cmp.Compare(a.body.Count(), b.body.Count()) })
	for i, inner := range bySize {
		at := slices.IndexFunc(bySize[i+1:], func(outer *Shape) bool { return outer.body.Test(uint(inner.Header)) })
		if at >= 0 {
			inner.parent = bySize[i+1+at]
			inner.parent.body.InPlaceUnion(inner.body)
		}
	}
	for _, s := range all {
		for id := range s.body.EachSet() {
			s.Sites = append(s.Sites, wavetime.SiteID(id))
		}
		slices.SortFunc(s.Sites, g.CompareSites)
		if s.parent == nil {
			outermost = append(outermost, s)
		} else {
			s.parent.Children = append(s.parent.Children, s)
		}
	}
	return outermost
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

// Around returns the cycles of the code that leads to a loop and of the code that
// follows it, within one iteration of its parent.
func (g *Graph) Around(s *Shape) (before, after int64) {
	inside := func(from, to wavetime.SiteID) bool {
		return s.parent == nil || to != s.parent.Header && s.parent.body.Test(uint(from)) && s.parent.body.Test(uint(to))
	}
	earlier := reachable(g.predecessors, s.Sites, func(to, from wavetime.SiteID) bool { return inside(from, to) })
	later := reachable(g.successors, s.Sites, inside)
	ends := false
	for id := range earlier.Union(later).Difference(s.body).EachSet() {
		if cycles := g.EffortAt(wavetime.SiteID(id)).Cycles; earlier.Test(id) {
			before += cycles
		} else {
			after += cycles
			ends = ends || g.Sites[id].Inst.Traits.Has(isa.EndProgram)
		}
	}
	if ends {
		after += g.Sites[wavetime.SiteIdleRest].Cycles()
	}
	return before, after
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
			case g.CompareSites(to, id) > 0 || !s.body.Test(uint(to)):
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
