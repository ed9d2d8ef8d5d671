package replay

import "github.com/attkit/attkit/isa"

// A Route is a wave's path through one code object.
type Route struct {
	CodeObject uint64
	Legs       []Leg
	// Length is the number of instructions to replay.
	Length int
}

// A Leg runs straight from the instruction at First to the one at Last.
type Leg struct {
	First, Last uint64
	// Taken is set if it ends in a branch that was taken. A Skipped leg ran any number of
	// times, and in any order with its skipped neighbours.
	Taken, Skipped bool
}

// Checks counts the conditional branches whose condition the replay knew, and those of
// them that went the other way in the trace.
type Checks struct{ Branches, Wrong int64 }

// preloadSkip is how far past its entry a wave starts if its arguments are preloaded.
const preloadSkip = 256

// Run replays a route as a given wave of its workgroup, and visits each access, which is valid
// until visit returns. It stops at a wrong branch, and where route and code part ways. It returns false,
// and does nothing, unless the route starts at the entry of its kernel.
func (p *Program) Run(route *Route, entry uint64, launch *Launch, wave int, visit func(*Access)) (c Checks, started bool) {
	if len(route.Legs) == 0 {
		return c, false
	}
	start := route.Legs[0].First
	preloaded := !p.startsAt(entry, start)
	if preloaded && !p.startsAt(entry+preloadSkip, start) {
		return c, false
	}
	m := newMachine(&p.facts, p.width, launch, wave, preloaded)
	m.visit = visit
	// A trace lacks some instructions, so a leg starts where the branch before it leads.
	var expected *uint64
	for _, leg := range route.Legs {
		if expected != nil && !leg.Skipped {
			leg.First = *expected
		}
		last := p.runLeg(m, leg)
		if expected = nil; last == nil {
			break
		}
		if leg.Skipped {
			continue
		}
		if taken, known := m.decides(last); known {
			if c.Branches++; taken != leg.Taken {
				c.Wrong++
				break
			}
		}
		if last.tests != 0 && !leg.Taken {
			expected = &last.end
		} else if last.tests != 0 || leg.Taken {
			expected = last.target
		}
	}
	return c, true
}

// startsAt reports whether a wave that starts at entry can have first as its first traced instruction.
func (p *Program) startsAt(entry, first uint64) bool {
	for entry < first {
		inst, ok := p.code.Inst(entry)
		if !ok || inst.Size == 0 || inst.Class != isa.ClassSilent && inst.Class != isa.ClassImmed {
			return false
		}
		entry += uint64(inst.Size)
	}
	return entry == first
}

// runLeg returns the leg's last instruction, or nil if the code does not lead there.
func (p *Program) runLeg(m *machine, leg Leg) *instruction {
	for in := p.at(leg.First); in != nil && in.pc <= leg.Last; in = in.next {
		if m.step(in, leg.Skipped); in.pc == leg.Last {
			return in
		}
		if in.leaves {
			break
		}
		if in.next == nil {
			in.next = p.at(in.end)
		}
	}
	return nil
}
