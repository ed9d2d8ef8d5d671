package replay

import (
	"github.com/attkit/attkit/record"
)

const (
	// FullLength is how many of a wave's instructions are all replayed. After that, code that
	// the wave has already run is skipped, and whatever it writes becomes unknown.
	FullLength = 1 << 15
	// maxStretches bounds the memory of a path, which ends early if it would have more.
	maxStretches = 1 << 14
)

// A stretch is instructions that ran one after the other. Only its last can be a jump.
type stretch struct {
	first, last    record.CodeID
	taken, skipped bool
}

// A Path is where one wave went. The zero value is ready for the wave's first part.
type Path struct {
	// Length is the number of instructions to replay.
	Length int

	stretches []stretch
	// current has begun if its first is not 0.
	current stretch
	ended   bool
	// skipping has the first of each stretch that has run, and whether it has been
	// skipped since the last that was replayed. It is nil until FullLength.
	skipping map[record.CodeID]bool
	skipped  []record.CodeID
}

// A Tracer follows the waves of one stream. The zero value is ready for use.
type Tracer struct {
	// stops is set for the code that ends a stretch.
	stops []bool
	// covered has, for the code that starts a stretch, a bit for each position in the
	// workgroup from which a kept path ran it.
	covered []uint32
}

// Update takes in a batch's new code.
func (t *Tracer) Update(code []record.Code) {
	for id := len(t.stops); id < len(code); id++ {
		t.stops, t.covered = append(t.stops, id == 0 || leaves(&code[id].Inst)), append(t.covered, 0)
	}
}

// Extend adds a wave's next instructions to its path, which ends at one without an address.
func (t *Tracer) Extend(p *Path, instructions []record.Instruction) {
	for stops := t.stops; len(instructions) > 0 && !p.ended; {
		n := 0
		for n < len(instructions)-1 && !stops[instructions[n].Code] {
			n++
		}
		last := &instructions[n]
		if p.current.first == 0 {
			p.current.first = instructions[0].Code
			_, p.current.skipped = p.skipping[p.current.first]
		}
		if p.ended = last.Code == 0 || last.Category == record.CategoryNone; !p.ended {
			p.current.last, p.current.taken = last.Code, last.Category == record.CategoryJump
		} else if n > 0 {
			p.current.last = instructions[n-1].Code
		}
		if !p.current.skipped {
			p.Length += n + 1
		}
		if p.ended || stops[last.Code] {
			p.endStretch()
		}
		instructions = instructions[n+1:]
	}
}

func (p *Path) endStretch() {
	s := p.current
	p.current = stretch{}
	switch {
	case s.last == 0, s.skipped && p.skipping[s.first]:
		return
	case s.skipped:
		p.skipping[s.first], p.skipped = true, append(p.skipped, s.first)
	case p.skipping != nil:
		for _, first := range append(p.skipped, s.first) {
			p.skipping[first] = false
		}
		p.skipped = p.skipped[:0]
	}
	p.stretches = append(p.stretches, s)
	p.ended = p.ended || len(p.stretches) == maxStretches
	if p.skipping == nil && (p.Length >= FullLength || len(p.stretches) >= maxStretches/2) {
		p.skipping = map[record.CodeID]bool{}
		for _, s := range p.stretches {
			p.skipping[s.first] = false
		}
	}
}

// Finish ends the path of a workgroup's wave, and reports whether it has code that no kept path
// of that position has.
func (t *Tracer) Finish(p *Path, position int) (novel bool) {
	p.endStretch()
	for _, s := range p.stretches {
		if t.covered[s.first]>>position&1 == 0 {
			return true
		}
	}
	return false
}

// Reset readies a path for another wave.
func (p *Path) Reset() { *p = Path{stretches: p.stretches[:0]} }

// Keep returns a finished path as a route, which needs the stream no more. It ends where the
// path leaves its first code object.
func (t *Tracer) Keep(p *Path, position int, code []record.Code) Route {
	r := Route{Length: p.Length, Legs: make([]Leg, 0, len(p.stretches))}
	for i, s := range p.stretches {
		t.covered[s.first] |= 1 << position
		first, last := code[s.first].Address, code[s.last].Address
		if i == 0 {
			r.CodeObject = first.CodeObject
		}
		if len(r.Legs) == i && first.CodeObject == r.CodeObject && last.CodeObject == r.CodeObject {
			r.Legs = append(r.Legs, Leg{first.PC, last.PC, s.taken, s.skipped})
		}
	}
	return r
}
