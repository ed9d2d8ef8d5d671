package live

import (
	"cmp"
	"slices"

	"github.com/attkit/attkit/isa"
)

// Peak returns the first instruction with the most vector registers live, and the most of each kind anywhere.
func (f *Function) Peak() (index int, most Count) {
	for i := range f.Instructions {
		live := f.Instructions[i].Live
		if live.Vector() > f.Instructions[index].Live.Vector() {
			index = i
		}
		most = Count{max(most.VGPRs, live.VGPRs), max(most.AGPRs, live.AGPRs), max(most.SGPRs, live.SGPRs)}
	}
	return index, most
}

// A Value is neighbouring vector registers that stay live over about the same instructions.
type Value struct {
	Registers isa.Operand
	// First and Last index the instructions between which it is live, in order of address. Written is
	// set if the first one writes it.
	First, Last int
	Written     bool
	// Uses counts the instructions between them that read it.
	Uses int
}

// ValuesAt lists what the vector registers hold at an instruction, the longest-lived first.
func (f *Function) ValuesAt(at int) (values []Value) {
	for _, kind := range []isa.Kind{isa.KindVGPR, isa.KindAGPR} {
		for r := range 256 {
			if in := &f.Instructions[at]; !in.in.has(kind, r) {
				continue
			}
			v := f.valueAt(at, kind, r)
			if last := len(values) - 1; last >= 0 && values[last].takes(&v) {
				values[last].Registers.Count++
			} else {
				values = append(values, v)
			}
		}
	}
	slices.SortStableFunc(values, func(a, b Value) int { return cmp.Compare(b.Last-b.First, a.Last-a.First) })
	return values
}

func (f *Function) valueAt(at int, kind isa.Kind, r int) Value {
	v := Value{Registers: isa.Operand{Kind: kind, Register: uint16(r), Count: 1}, First: at, Last: at}
	for v.First > 0 && f.Instructions[v.First].in.has(kind, r) {
		v.First--
	}
	for v.Last+1 < len(f.Instructions) && f.Instructions[v.Last+1].in.has(kind, r) {
		v.Last++
	}
	v.Written = f.Instructions[v.First].writes.has(kind, r) && !f.Instructions[v.First].in.has(kind, r)
	for i := v.First; i <= v.Last; i++ {
		if f.Instructions[i].reads.has(kind, r) {
			v.Uses++
		}
	}
	return v
}

// takes reports whether the next register is of the same value: it is used as often, and lives as long to within a tenth.
func (v *Value) takes(next *Value) bool {
	near := func(a, b int) bool { return 10*max(a-b, b-a) <= v.Last-v.First }
	own := v.Registers
	return own.Kind == next.Registers.Kind && own.Register+uint16(own.Count) == next.Registers.Register && own.Count < 255 &&
		v.Uses == next.Uses && near(v.First, next.First) && near(v.Last, next.Last)
}
