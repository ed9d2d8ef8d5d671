package analysis

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// A pair is a thing in two traces. The zero T means that a trace lacks it.
type pair[T comparable] struct{ before, after T }

// pairByKey pairs the nth thing of one key in before with the nth in after.
func pairByKey[T comparable](before, after []T, keyBefore, keyAfter func(T) string) (pairs []pair[T]) {
	open := map[string][]int{}
	for i, thing := range before {
		pairs, open[keyBefore(thing)] = append(pairs, pair[T]{before: thing}), append(open[keyBefore(thing)], i)
	}
	for _, thing := range after {
		if waiting := open[keyAfter(thing)]; len(waiting) > 0 {
			pairs[waiting[0]].after, open[keyAfter(thing)] = thing, waiting[1:]
		} else {
			pairs = append(pairs, pair[T]{after: thing})
		}
	}
	return pairs
}

// pairKernels pairs by name. If that leaves one kernel on each side, it was renamed,
// provided that their code is alike.
func pairKernels(before, after []*side, renamed bool) (pairs []pair[*side]) {
	name := func(s *side) string { return s.Name }
	for _, p := range pairByKey(before, after, name, name) {
		// An address, which stands in for a missing name, says nothing about the code.
		if p.before != nil && p.after != nil && !p.before.named() && len(p.before.order)*len(p.after.order) > 0 && !related(p.before.kernel, p.after.kernel) {
			pairs, p.before = append(pairs, pair[*side]{before: p.before}), nil
		}
		pairs = append(pairs, p)
	}
	var gone, added []int
	for i, p := range pairs {
		if p.after == nil {
			gone = append(gone, i)
		} else if p.before == nil {
			added = append(added, i)
		}
	}
	if len(gone) == 1 && len(added) == 1 && (renamed || related(pairs[gone[0]].before.kernel, pairs[added[0]].after.kernel)) {
		pairs[gone[0]].after = pairs[added[0]].after
		return slices.Delete(pairs, added[0], added[0]+1)
	}
	return pairs
}

func (k *kernel) named() bool {
	object := k.Dispatch.Object(k.CodeObject)
	if object == nil {
		return false
	}
	function, _ := object.Function(k.PC)
	return function.Name != ""
}

// related reports whether two kernels execute much the same mix of opcodes, as
// versions of one kernel do whatever their tiles and unrolling.
func related(a, b *kernel) bool {
	const leastOverlap = 0.65
	var overlap float64
	other := b.executedMix()
	for mnemonic, share := range a.executedMix() {
		overlap += min(share, other[mnemonic])
	}
	return overlap >= leastOverlap
}

func (k *kernel) executedMix() map[string]float64 {
	mix := map[string]float64{}
	for _, id := range k.order {
		mix[k.profile.Sites[id].Inst.Mnemonic()] += ratio(k.profile.Sites[id].Hits, k.Instructions)
	}
	return mix
}

func (s *side) mnemonic(id wavetime.SiteID) string { return s.profile.Sites[id].Inst.Mnemonic() }

func (s *side) body(l *Loop) []wavetime.SiteID {
	ids := make([]wavetime.SiteID, len(l.Body))
	for i, pc := range l.Body {
		ids[i] = s.profile.ByAddress[record.Address{CodeObject: l.CodeObject, PC: pc}]
	}
	return ids
}

// mixes returns each loop's share of each opcode. Unrolling changes them little.
func (s *side) mixes() []map[string]float64 {
	mixes := make([]map[string]float64, len(s.loops))
	for i := range s.loops {
		mixes[i] = map[string]float64{}
		for _, id := range s.body(&s.loops[i]) {
			mixes[i][s.mnemonic(id)] += 1 / float64(len(s.loops[i].Body))
		}
	}
	return mixes
}

// pairLoops pairs the loops whose opcodes are most alike, and of equals those
// nearest in depth and order.
func pairLoops(before, after *side) (pairs []pair[*Loop]) {
	const leastAlike, steps = 0.4, 1000
	type candidate struct{ i, j, likeness, depths int }
	var candidates []candidate
	afterMixes := after.mixes()
	for i, mix := range before.mixes() {
		for j, other := range afterMixes {
			likeness := 0
			for mnemonic, share := range mix {
				likeness += int(min(share, other[mnemonic]) * steps * steps)
			}
			if likeness >= leastAlike*steps*steps || len(before.loops) == 1 && len(after.loops) == 1 {
				depths := before.loops[i].Depth - after.loops[j].Depth
				candidates = append(candidates, candidate{i, j, (likeness + steps/2) / steps, depths * depths})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.likeness, a.likeness), cmp.Compare(a.depths, b.depths))
	})
	for i := range before.loops {
		pairs = append(pairs, pair[*Loop]{before: &before.loops[i]})
	}
	taken := make([]bool, len(after.loops))
	for _, c := range candidates {
		if pairs[c.i].after == nil && !taken[c.j] {
			pairs[c.i].after, taken[c.j] = &after.loops[c.j], true
		}
	}
	for j := range after.loops {
		if !taken[j] {
			pairs = append(pairs, pair[*Loop]{after: &after.loops[j]})
		}
	}
	return pairs
}

// regions sorts the sites by their innermost loop among some. The last region
// has those in none.
func (s *side) regions(loops []*Loop) [][]wavetime.SiteID {
	innermost := map[wavetime.SiteID]int{}
	for i, l := range loops {
		for _, id := range s.body(l) {
			if other, found := innermost[id]; !found || loops[other].Depth < l.Depth {
				innermost[id] = i
			}
		}
	}
	regions := make([][]wavetime.SiteID, len(loops)+1)
	for _, id := range s.order {
		at, found := innermost[id]
		if !found {
			at = len(loops)
		}
		regions[at] = append(regions[at], id)
	}
	return regions
}

// pairSites aligns the instructions within each pair of loops, and the rest.
func pairSites(before, after *side, loops []pair[*Loop]) (pairs []pair[wavetime.SiteID]) {
	var inBefore, inAfter []*Loop
	for _, p := range loops {
		if p.before != nil && p.after != nil {
			inBefore, inAfter = append(inBefore, p.before), append(inAfter, p.after)
		}
	}
	afterRegions := after.regions(inAfter)
	for i, region := range before.regions(inBefore) {
		pairs = append(pairs, align(before, after, region, afterRegions[i])...)
	}
	return pairs
}

// align pairs the longest common sequence of opcodes, and then in order the
// instructions that the scheduler moved.
func align(before, after *side, a, b []wavetime.SiteID) (pairs []pair[wavetime.SiteID]) {
	letters := map[string]rune{}
	spell := func(s *side, ids []wavetime.SiteID) []rune {
		text := make([]rune, len(ids))
		for i, id := range ids {
			if letters[s.mnemonic(id)] == 0 {
				letters[s.mnemonic(id)] = rune(len(letters) + 1)
			}
			text[i] = letters[s.mnemonic(id)]
		}
		return text
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // the result must not depend on the machine
	var gone, added []wavetime.SiteID
	for _, edit := range differ.DiffMainRunes(spell(before, a), spell(after, b), false) {
		switch n := utf8.RuneCountInString(edit.Text); edit.Type {
		case diffmatchpatch.DiffDelete:
			gone, a = append(gone, a[:n]...), a[n:]
		case diffmatchpatch.DiffInsert:
			added, b = append(added, b[:n]...), b[n:]
		default:
			for i := range n {
				pairs = append(pairs, pair[wavetime.SiteID]{a[i], b[i]})
			}
			a, b = a[n:], b[n:]
		}
	}
	return append(pairs, pairByKey(gone, added, before.mnemonic, after.mnemonic)...)
}
