package flow

import (
	"cmp"
	"slices"

	"github.com/attkit/attkit/internal/wavetime"
)

// A Shape is a loop as a set of sites.
type Shape struct {
	Header wavetime.SiteID
	Totals *LoopTotals
	// Sites is the body in order of address. Loops share it, so it must not be changed.
	Sites    []wavetime.SiteID
	Children []*Shape
	// Before and After are the cycles of the code that leads to the loop and of the code
	// that follows it, within one iteration of its parent.
	Before, After int64

	parent *Shape
}

// Shapes returns the outermost loops, in order of address, and the number of all.
func (g *Graph) Shapes() (outermost []*Shape, count int) {
	var all []*Shape
	for _, id := range g.order {
		if totals := g.totals.nodes[id].loop; totals != nil {
			all = append(all, &Shape{Header: id, Totals: totals})
		}
	}
	if len(all) == 0 {
		return nil, 0
	}
	tree := g.searchTree()
	var body []wavetime.SiteID
	for _, s := range all {
		body = g.appendBody(body[:0], s, tree)
		s.Sites = g.sorted(body)
	}
	g.nest(all)
	for _, s := range all {
		if s.parent == nil {
			outermost = append(outermost, s)
		} else {
			s.parent.Children = append(s.parent.Children, s)
		}
	}
	region := newRegion(g)
	region.surround(outermost, g.order, 0)
	for _, s := range all {
		region.surround(s.Children, s.Sites, s.Header)
	}
	return outermost, len(all)
}

// A subtree numbers a site of a depth-first search from where waves start. Those that the search
// came to by way of it have the numbers from first to its own. It is zero for a site not reached.
type subtree struct{ first, own int32 }

func (g *Graph) searchTree() []subtree {
	isRoot := func(id wavetime.SiteID) bool { return g.totals.nodes[id].root }
	others := func(id wavetime.SiteID) bool { return !isRoot(id) }
	tree, count := make([]subtree, len(g.Sites)), int32(0)
	g.depthFirst(slices.DeleteFunc(slices.Clone(g.order), others), others, func(id wavetime.SiteID, leftBefore int32) {
		count++
		tree[id] = subtree{leftBefore + 1, count}
	})
	return tree
}

// appendBody fills an empty list with the natural loop: what leads to a latch without passing
// the header. If waves can come to any of that without passing the header, the loop has a
// second way in, and its body is what its cycles were seen to hold.
func (g *Graph) appendBody(body []wavetime.SiteID, s *Shape, tree []subtree) []wavetime.SiteID {
	add := func(ids ...wavetime.SiteID) {
		for _, id := range ids {
			if g.visited.add(id) {
				body = append(body, id)
			}
		}
	}
	g.visited.clear()
	add(s.Totals.latches...)
	for i, below := 0, tree[s.Header]; i < len(body); i++ {
		if at := tree[body[i]].own; at != 0 && (at < below.first || at > below.own) {
			return slices.AppendSeq(body[:0], s.Totals.seen.all())
		}
		if body[i] != s.Header {
			add(g.predecessors[body[i]]...)
		}
	}
	for id := range s.Totals.seen.all() {
		add(id)
	}
	return body
}

// sorted returns some sites in order of address. Most loops are one stretch of the
// kernel, which takes no sorting and no room.
func (g *Graph) sorted(ids []wavetime.SiteID) []wavetime.SiteID {
	first, end := int32(len(g.order)), int32(0)
	for _, id := range ids {
		first, end = min(first, g.rank[id]), max(end, g.rank[id]+1)
	}
	if int(end-first) == len(ids) {
		return g.order[first:end:end]
	}
	return slices.SortedFunc(slices.Values(ids), g.compareRanks)
}

// nest makes each loop a child of the smallest larger one that holds its header. That one then
// holds all of it, and with it the headers of any larger loops that it holds.
func (g *Graph) nest(all []*Shape) {
	bySize := slices.SortedStableFunc(slices.Values(all), func(a, b *Shape) int { return cmp.Compare(len(a.Sites), len(b.Sites)) })
	// orphans has, at the header of each loop that awaits a parent, its position in bySize plus one.
	orphans := make([]int32, len(g.Sites))
	var body []wavetime.SiteID
	var take func(outer *Shape, sites []wavetime.SiteID, above int32)
	take = func(outer *Shape, sites []wavetime.SiteID, above int32) {
		for _, id := range sites {
			if g.visited.add(id) {
				body = append(body, id)
			}
			if at := orphans[id]; at > above {
				orphans[id], bySize[at-1].parent = 0, outer
				take(outer, bySize[at-1].Sites, at)
			}
		}
	}
	for i, s := range bySize {
		body = body[:0]
		g.visited.clear()
		if take(s, s.Sites, 0); len(body) > len(s.Sites) {
			s.Sites = g.sorted(body)
		}
		orphans[s.Header] = int32(i + 1)
	}
}
