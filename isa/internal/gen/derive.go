package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/attkit/attkit/isa/internal/survey"
)

// derive adds what LLVM 22 cannot be asked, from the targets that share it.
func derive(sets map[string][]*opcode) {
	// LLVM knows these two for gfx12 only in a mode which is off by default.
	for _, name := range []string{"gfx1200", "gfx1250"} {
		sets[name] = join(sets[name], where(sets["gfx1150"], func(op *opcode) bool {
			return op.Mnemonic == "v_mov_b16" || op.Mnemonic == "v_swap_b16"
		}))
	}

	// gfx1170 is gfx1150 with the matrix opcodes of gfx1200, at a speed that AMD has not published.
	isMatrix := func(op *opcode) bool {
		return strings.HasPrefix(op.Mnemonic, "v_wmma_") || strings.HasPrefix(op.Mnemonic, "v_swmmac_")
	}
	var matrix []*opcode
	for _, op := range where(sets["gfx1200"], isMatrix) {
		own := *op.Opcode
		own.Target = survey.Target{Name: "gfx1170", Generation: 11}
		matrix = append(matrix, &opcode{&own, op.forms})
	}
	sets["gfx1170"] = join(matrix, sets["gfx1150"])
}

func where(all []*opcode, keep func(*opcode) bool) []*opcode {
	return slices.DeleteFunc(slices.Clone(all), func(op *opcode) bool { return !keep(op) })
}

// join returns own and those of others whose places are free, by format and number.
func join(own, others []*opcode) []*opcode {
	order := func(a, b *opcode) int {
		return cmp.Or(cmp.Compare(a.Layout.Format, b.Layout.Format), cmp.Compare(a.Number, b.Number))
	}
	all := slices.Concat(own, others)
	slices.SortStableFunc(all, order)
	return slices.CompactFunc(all, func(a, b *opcode) bool { return order(a, b) == 0 })
}
