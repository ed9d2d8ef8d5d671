package analysis

import "slices"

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
