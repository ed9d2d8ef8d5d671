package main

import (
	"slices"
	"strings"
)

// learnSizes tabulates the size of a vector operand that depends on other fields.
func (l *learner) learnSizes(i int, spec *operandSpec) {
	if spec.coding == "codeVCC" || readRegister(l.seed.operands[i]).file == "s" {
		return
	}
	size := func(r *reading) int {
		if r == nil {
			return spec.count
		}
		text := l.operandIn(r, i)
		switch reg := readRegister(text); {
		case text == "":
			return omitted
		case text == "off":
			return 0
		case reg.file == "v" || reg.file == "a":
			return reg.count
		}
		return spec.count
	}
	bits := l.bitsWhere(func(r *reading) bool { return size(r) != spec.count })
	if names := l.sizingModifiers(i); names != nil {
		bits = nil
		for _, name := range names {
			bits = append(bits, l.modifierBits(name)...)
		}
		slices.Sort(bits)
	}
	if bits == nil {
		return
	}
	var sizes []int
	for _, r := range l.ask(everyValue(l.Seed, bits)...) {
		sizes = append(sizes, size(r))
	}
	if slices.Min(sizes) != slices.Max(sizes) {
		spec.sizedBy, spec.sizes = runsOf(bits), sizes
	}
}

// sizingModifiers names the fields that size an operand, where some of their
// bits matter only together and single flips would miss them.
func (l *learner) sizingModifiers(i int) []string {
	switch {
	case l.isImage():
		return map[int][]string{0: {"dmask", "d16", "tfe"}, 1: {"dim", "a16"}}[i]
	case strings.HasSuffix(l.Mnemonic, "_f8f6f4") && l.isGfx1250():
		return map[int][]string{1: {"matrix_a_fmt"}, 2: {"matrix_b_fmt"}}[i]
	case strings.HasSuffix(l.Mnemonic, "_f8f6f4"):
		return map[int][]string{1: {"cbsz"}, 2: {"blgp"}}[i]
	}
	return nil
}
