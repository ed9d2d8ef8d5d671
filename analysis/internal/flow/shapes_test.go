package flow

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/isa"
)

type sites = map[wavetime.SiteID]bool

// randomGraph has short loops and jumps, second ways in, and code that nothing leads to.
func randomGraph(random *rand.Rand, n int) *Graph {
	const first = int(wavetime.FirstRealSite)
	profile, totals := &wavetime.Profile{Sites: make([]wavetime.Site, first+n)}, &Totals{nodes: make([]node, first+n)}
	profile.Sites[wavetime.SiteIdleRest].Gap = 1 << 40
	// Sites are numbered as they first run, which need not be by address.
	ids := random.Perm(n)
	at := func(i int) wavetime.SiteID { return wavetime.SiteID(first + ids[min(max(i, 0), n-1)]) }
	for i := range n {
		site, own := &profile.Sites[at(i)], &totals.nodes[at(i)]
		site.Address.PC, site.Own, own.root = uint64(4*i), random.Int64N(1000), i == 0 || random.IntN(60) == 0
		if i == n-1 || random.IntN(40) == 0 {
			site.Inst.Traits = isa.EndProgram
			continue
		}
		own.successors = []wavetime.SiteID{at(i + 1)}
		switch span := random.IntN(1 << random.IntN(5)); random.IntN(6) {
		case 0:
			own.successors = appendNew(own.successors, at(i+span+1))
		case 1, 2:
			header := &totals.nodes[at(i-span)]
			header.loop = cmp.Or(header.loop, new(LoopTotals))
			own.successors, header.loop.latches = appendNew(own.successors, at(i-span)), append(header.loop.latches, at(i))
			for j := i - span; j <= i; j++ {
				header.loop.seen.add(at(j))
			}
		}
	}
	return totals.Graph(profile, profile.InOrder())
}

func reach(edges [][]wavetime.SiteID, from []wavetime.SiteID, follow func(from, to wavetime.SiteID) bool) sites {
	found := sites{}
	for todo := slices.Clone(from); len(todo) > 0; todo = todo[1:] {
		if id := todo[0]; !found[id] {
			found[id] = true
			todo = append(todo, slices.DeleteFunc(slices.Clone(edges[id]), func(to wavetime.SiteID) bool { return !follow(id, to) })...)
		}
	}
	return found
}

// A plainShape is found by the definitions, with a search of the whole graph for each loop.
type plainShape struct {
	header        wavetime.SiteID
	body          sites
	parent        *plainShape
	before, after int64
}

func plainShapes(g *Graph) (all []*plainShape) {
	for _, header := range g.order {
		if l := g.totals.nodes[header].loop; l != nil {
			body := reach(g.predecessors, l.latches, func(from, _ wavetime.SiteID) bool { return from != header })
			if slices.ContainsFunc(g.order, func(id wavetime.SiteID) bool { return body[id] && id != header && g.totals.nodes[id].root }) {
				clear(body)
			}
			for id := range l.seen.all() {
				body[id] = true
			}
			all = append(all, &plainShape{header: header, body: body})
		}
	}
	slices.SortStableFunc(all, func(a, b *plainShape) int { return len(a.body) - len(b.body) })
	for i, s := range all {
		if at := slices.IndexFunc(all[i+1:], func(outer *plainShape) bool { return outer.body[s.header] }); at >= 0 {
			s.parent = all[i+1+at]
			maps.Copy(s.parent.body, s.body)
		}
	}
	for _, s := range all {
		s.surround(g)
	}
	return all
}

func (s *plainShape) surround(g *Graph) {
	inside := func(from, to wavetime.SiteID) bool {
		return s.parent == nil || to != s.parent.header && s.parent.body[from] && s.parent.body[to]
	}
	body := slices.Collect(maps.Keys(s.body))
	earlier := reach(g.predecessors, body, func(to, from wavetime.SiteID) bool { return inside(from, to) })
	later, rest := reach(g.successors, body, inside), int64(0)
	for _, id := range g.order {
		switch {
		case s.body[id]:
		case earlier[id]:
			s.before += g.Sites[id].Own
		case later[id]:
			if s.after += g.Sites[id].Own; g.Sites[id].Inst.Traits.Has(isa.EndProgram) {
				rest = g.Sites[wavetime.SiteIdleRest].Gap
			}
		}
	}
	s.after += rest
}

func TestShapesFollowTheirDefinitions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 200 {
		n := 2 + random.IntN(80)
		if round%40 == 0 {
			n = 900 // for more than 64 loops side by side
		}
		g := randomGraph(random, n)
		found := map[wavetime.SiteID]*Shape{}
		todo, count := g.Shapes()
		for ; len(todo) > 0; todo = append(todo[1:], todo[0].Children...) {
			found[todo[0].Header] = todo[0]
		}
		want := plainShapes(g)
		require.Len(t, want, count)
		for _, plain := range want {
			s := found[plain.header]
			require.Equal(t, slices.SortedFunc(maps.Keys(plain.body), g.CompareSites), s.Sites, "round %d", round)
			require.Equal(t, [2]int64{plain.before, plain.after}, [2]int64{s.Before, s.After}, "round %d", round)
			require.True(t, plain.parent == nil && s.parent == nil || s.parent == found[plain.parent.header], "round %d", round)
		}
	}
}
