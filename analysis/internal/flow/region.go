package flow

import (
	"math/bits"
	"slices"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/isa"
)

// A region is a kernel, or one iteration of a loop, as a graph without cycles: the sites that
// all lead to each other are one component. It tells what comes before and after the loops in it.
type region struct {
	*Graph
	inside      marks
	componentOf []int32
	// components and edges are in an order in which no edge leads back.
	components []component
	edges      []edge
	// finished and todo are only kept for their room.
	finished, todo []wavetime.SiteID
}

type component struct {
	cycles int64
	// ends is set if it holds an end of the program.
	ends bool
	// leadsTo and follows have a bit for each of the loops in hand.
	leadsTo, follows uint64
}

type edge struct{ from, to int32 }

func newRegion(g *Graph) *region {
	return &region{Graph: g, inside: newMarks(len(g.Sites)), componentOf: make([]int32, len(g.Sites))}
}

// surround sets Before and After of the loops among some sites. header is that of the
// loop around them, or 0.
func (r *region) surround(loops []*Shape, sites []wavetime.SiteID, header wavetime.SiteID) {
	if len(loops) == 0 {
		return
	}
	r.condense(sites, header)
	for some := range slices.Chunk(loops, 64) {
		r.spread(some)
		r.sum(some)
	}
}

// condense finds the components by Kosaraju's method, without the edges to the header.
func (r *region) condense(sites []wavetime.SiteID, header wavetime.SiteID) {
	r.inside.clear()
	for _, id := range sites {
		r.inside.add(id)
	}
	r.finished, r.components, r.edges = r.finished[:0], r.components[:0], r.edges[:0]
	r.depthFirst(sites, func(to wavetime.SiteID) bool { return to != header && r.inside.has(to) },
		func(id wavetime.SiteID, _ int32) { r.finished = append(r.finished, id) })
	r.visited.clear()
	for _, first := range slices.Backward(r.finished) {
		if r.visited.add(first) {
			r.addComponent(first, header)
		}
	}
}

// addComponent gathers the sites that lead to one and are in no component yet.
func (r *region) addComponent(first, header wavetime.SiteID) {
	var c component
	own := int32(len(r.components))
	r.todo, r.componentOf[first] = append(r.todo[:0], first), own
	for i := 0; i < len(r.todo); i++ {
		id := r.todo[i]
		c.cycles += r.EffortAt(id).Cycles
		c.ends = c.ends || r.Sites[id].Inst.Traits.Has(isa.EndProgram)
		for _, from := range r.predecessors[id] {
			switch {
			case id == header || !r.inside.has(from):
			case r.visited.add(from):
				r.todo, r.componentOf[from] = append(r.todo, from), own
			case r.componentOf[from] != own:
				r.edges = append(r.edges, edge{r.componentOf[from], own})
			}
		}
	}
	r.components = append(r.components, c)
}

// spread marks what leads to each of up to 64 loops, and what follows it. Both include the loop.
func (r *region) spread(loops []*Shape) {
	all := r.components
	for i := range all {
		all[i].leadsTo, all[i].follows = 0, 0
	}
	for i, s := range loops {
		for _, id := range s.Sites {
			c := &all[r.componentOf[id]]
			c.leadsTo, c.follows = c.leadsTo|1<<i, c.follows|1<<i
			s.Before -= r.EffortAt(id).Cycles
		}
	}
	for _, e := range r.edges {
		all[e.to].follows |= all[e.from].follows
	}
	for _, e := range slices.Backward(r.edges) {
		all[e.from].leadsTo |= all[e.to].leadsTo
	}
}

// sum adds up what spread marked, a run of components with the same marks at a time.
func (r *region) sum(loops []*Shape) {
	var ending uint64
	var cycles int64
	for i, c := range r.components {
		cycles += c.cycles
		after := c.follows &^ c.leadsTo
		if c.ends {
			ending |= after
		}
		if i+1 < len(r.components) && r.components[i+1].leadsTo == c.leadsTo && r.components[i+1].follows == c.follows {
			continue
		}
		for set := c.leadsTo; set != 0; set &= set - 1 {
			loops[bits.TrailingZeros64(set)].Before += cycles
		}
		for ; after != 0; after &= after - 1 {
			loops[bits.TrailingZeros64(after)].After += cycles
		}
		cycles = 0
	}
	for ; ending != 0; ending &= ending - 1 {
		loops[bits.TrailingZeros64(ending)].After += r.Sites[wavetime.SiteIdleRest].Cycles()
	}
}
