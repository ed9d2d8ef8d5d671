package analysis

import (
	"fmt"

	"github.com/attkit/attkit/analysis/internal/match"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/wavetime"
)

// A spelling is the code that a kernel ran, with a letter for each opcode.
type spelling struct {
	*side
	// letters is indexed by site.
	letters []rune
}

func spell(s *side, alphabet map[string]rune) spelling {
	letters := make([]rune, len(s.profile.Sites))
	for _, id := range s.order {
		mnemonic := s.mnemonic(id)
		if alphabet[mnemonic] == 0 {
			alphabet[mnemonic] = rune(len(alphabet) + 1)
		}
		letters[id] = alphabet[mnemonic]
	}
	return spelling{s, letters}
}

func (s *side) mnemonic(id wavetime.SiteID) string { return s.profile.Sites[id].Inst.Mnemonic() }

func (s spelling) text(ids []wavetime.SiteID) []rune {
	text := make([]rune, len(ids))
	for i, id := range ids {
		text[i] = s.letters[id]
	}
	return text
}

func (s spelling) mixes() []match.Loop {
	mixes := make([]match.Loop, len(s.loops))
	for i := range s.loops {
		mixes[i] = match.NewLoop(s.text(s.body(&s.loops[i])), s.loops[i].Depth)
	}
	return mixes
}

// regions sorts the sites by their innermost loop among some. The last region
// has those in none.
func (s *side) regions(loops []*Loop) [][]wavetime.SiteID {
	type holder struct{ loop, depth int }
	innermost := make([]holder, len(s.profile.Sites))
	for i, l := range loops {
		for _, id := range s.body(l) {
			if innermost[id].depth < l.Depth {
				innermost[id] = holder{i, l.Depth}
			}
		}
	}
	regions := make([][]wavetime.SiteID, len(loops)+1)
	for _, id := range s.order {
		at := innermost[id].loop
		if innermost[id].depth == 0 {
			at = len(loops)
		}
		regions[at] = append(regions[at], id)
	}
	return regions
}

// A codePairing has the loops and the instructions of a kernel in two traces.
type codePairing struct {
	before, after spelling
	aligner       match.Aligner

	loops []pair[*Loop]
	sites []pair[wavetime.SiteID]
	// untriedLoops and untriedSites count those that are alone because of a limit on the work.
	untriedLoops, untriedSites int
}

func pairCode(before, after *side) *codePairing {
	alphabet := map[string]rune{}
	c := &codePairing{before: spell(before, alphabet), after: spell(after, alphabet)}
	c.pairLoops()
	c.pairSites()
	return c
}

// pairLoops pairs the loops whose opcodes are most alike, and of equals those
// nearest in depth and order.
func (c *codePairing) pairLoops() {
	before, after, leastOverlap := c.before.loops, c.after.loops, 0.4
	if len(before) == 1 && len(after) == 1 {
		leastOverlap = 0
	}
	partners, finished := match.Loops(c.before.mixes(), c.after.mixes(), leastOverlap)
	taken := make([]bool, len(after))
	for i, j := range partners {
		c.loops = append(c.loops, pair[*Loop]{before: &before[i]})
		if j >= 0 {
			c.loops[i].after, taken[j] = &after[j], true
		}
	}
	for j := range after {
		if !taken[j] {
			c.loops = append(c.loops, pair[*Loop]{after: &after[j]})
		}
	}
	if !finished {
		c.untriedLoops = 2*len(c.loops) - len(before) - len(after)
	}
}

// pairSites aligns the instructions within each pair of loops, and the rest.
func (c *codePairing) pairSites() {
	var inBefore, inAfter []*Loop
	for _, p := range c.loops {
		if p.before != nil && p.after != nil {
			inBefore, inAfter = append(inBefore, p.before), append(inAfter, p.after)
		}
	}
	afterRegions := c.after.regions(inAfter)
	for i, region := range c.before.regions(inBefore) {
		c.align(region, afterRegions[i])
	}
}

// align pairs the longest common sequence of opcodes, and then in order the
// instructions that the scheduler moved.
func (c *codePairing) align(a, b []wavetime.SiteID) {
	runs, found := c.aligner.Common(c.before.text(a), c.after.text(b))
	if !found {
		c.leaveAlone(a, b)
		return
	}
	var gone, added []wavetime.SiteID
	var i, j int
	for _, run := range runs {
		gone, added = append(gone, a[i:run.Before]...), append(added, b[j:run.After]...)
		for i, j = run.Before, run.After; i < run.Before+run.Length; i, j = i+1, j+1 {
			c.sites = append(c.sites, pair[wavetime.SiteID]{a[i], b[j]})
		}
	}
	c.sites = append(c.sites, pairByKey(append(gone, a[i:]...), append(added, b[j:]...), c.before.mnemonic, c.after.mnemonic)...)
}

func (c *codePairing) leaveAlone(a, b []wavetime.SiteID) {
	for _, id := range a {
		c.sites = append(c.sites, pair[wavetime.SiteID]{before: id})
	}
	for _, id := range b {
		c.sites = append(c.sites, pair[wavetime.SiteID]{after: id})
	}
	c.untriedSites += len(a) + len(b)
}

func (c *codePairing) warnings() (warnings []Warning) {
	add := func(count int, thing string) {
		if count > 0 {
			warnings = append(warnings, Warning{"unpaired", fmt.Sprintf(
				"The two kernels are too large and too unlike to pair all of their code: %s stand alone, though they may have a counterpart. "+
					"The verdict, the classes and the opcodes do not depend on it.", display.Plural(count, thing))})
		}
	}
	add(c.untriedLoops, "loop")
	add(c.untriedSites, "instruction")
	return warnings
}
