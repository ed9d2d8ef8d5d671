// Package replay recovers the addresses of a wave's memory instructions. A trace has none, but
// it has the wave's path, and most addresses follow from the thread id, constants and the
// kernel's arguments. So the replay runs the path's integer instructions for every lane.
//
// A value is known, unknown, or a known offset from one unknown that all lanes share. What
// is not modelled makes its results unknown, as package isa lists them.
package replay

import (
	"encoding/binary"
	"math/bits"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/isa"
)

// A register indexes a machine's registers: a row for each isa.Kind that is one.
type register uint16

// rowSize leaves room for a range that starts at the last register.
const (
	rowSize      = 256 + 32
	numRegisters = int(isa.KindSpecial) * rowSize
)

func registerOf(kind isa.Kind, number int) register { return register(int(kind-1)*rowSize + number) }

var (
	firstVGPR = registerOf(isa.KindVGPR, 0)
	vcc       = registerOf(isa.KindVCC, 0)
	exec      = registerOf(isa.KindExec, 0)
	m0        = registerOf(isa.KindM0, 0)
	scc       = registerOf(isa.KindSpecial, int(isa.SCC().Register))
)

// A Launch is what is known of how a kernel's waves start.
type Launch struct {
	// Workgroup is the size in threads, or zero if the thread ids are unknown.
	Workgroup [3]uint32
	// ThreadIDs is how many of x, y and z the kernel asks for.
	ThreadIDs int
	// Grid is the size in threads, or zero.
	Grid [3]uint32
	// Rsrc2 is the register COMPUTE_PGM_RSRC2, or zero.
	Rsrc2 uint32
	// Arguments, unless empty, is the argument segment, and Registers leads to it.
	Arguments string
	Registers addresstable.ArgumentRegisters

	addedToYZ uint32
}

// argumentsBase is the shared unknown that is the argument segment's address.
const argumentsBase = 1

// A machine is the state of one wave.
type machine struct {
	facts *gpu.Memory
	// width is the number of lanes, and all has their bits.
	width int
	all   uint64

	registers [numRegisters]*value
	// results has what the current instruction will write.
	results [numRegisters]*value
	exec    *laneMask
	// indexing is set while m0 offsets the numbers of vector registers.
	indexing bool
	// spilled has the words of scratch memory, by their offset from the unknown spillBase.
	spilled   map[uint32]*value
	spillBase uint32

	arguments  string
	lastID     uint32
	scratchpad Lanes
	access     Access
	visit      func(*Access)
}

// newMachine starts a given wave of a workgroup.
func newMachine(facts *gpu.Memory, width int, launch *Launch, wave int, preloaded bool) *machine {
	m := &machine{facts: facts, width: width, all: ^uint64(0) >> (64 - width), spilled: map[uint32]*value{}, lastID: argumentsBase}
	m.setThreadIDs(launch, wave)
	m.setWorkgroupIDs(launch)
	if r := launch.Registers; launch.Arguments != "" {
		m.arguments = launch.Arguments
		m.registers[r.Pointer] = &value{lanes: &sameInAllLanes, id: argumentsBase, base: argumentsBase, spread: allBits &^ 15}
		for i := 0; preloaded && i < r.Preloaded; i++ {
			m.registers[r.FirstPreloaded+i] = m.argument(uint32(r.PreloadedOffset + 4*i))
		}
	}
	m.exec = m.maskAt(exec)
	return m
}

func (m *machine) setThreadIDs(launch *Launch, wave int) {
	size, active, given := launch.Workgroup, m.all, launch.ThreadIDs
	if threads := int(size[0] * size[1] * size[2]); threads > 0 {
		active >>= m.width - min(max(threads-wave*m.width, 0), m.width)
		var ids [3]Lanes
		for lane := range m.width {
			thread := uint32(wave*m.width + lane)
			ids[0][lane], ids[1][lane], ids[2][lane] = thread%size[0], thread/size[0]%size[1]+launch.addedToYZ, thread/size[0]/size[1]+launch.addedToYZ
		}
		for i := range min(given, len(ids)) {
			m.scratchpad = ids[i]
			if id := m.vector(^active); i == 0 || !m.facts.PackedThreadID {
				m.registers[firstVGPR+register(i)] = id
			} else {
				m.registers[firstVGPR] = m.or(m.registers[firstVGPR], m.shl(id, constant(uint32(10*i))))
			}
		}
	}
	m.registers[exec], m.registers[exec+1] = constant(uint32(active)), constant(uint32(active>>32))
}

// setWorkgroupIDs bounds them by the grid, which can settle a kernel's range checks.
func (m *machine) setWorkgroupIDs(launch *Launch) {
	var ids [3]*value
	for i := range ids {
		if launch.Grid[i] == 0 || launch.Workgroup[i] == 0 {
			return
		}
		ids[i] = m.shared(allBits >> bits.LeadingZeros32((launch.Grid[i]-1)/launch.Workgroup[i]))
	}
	next := int(launch.Rsrc2 >> 1 & 31) // after the user's SGPRs
	for i, id := range ids {
		switch enabled := launch.Rsrc2>>(7+i)&1 != 0; {
		case !enabled:
		case !m.facts.WorkgroupIDInTTMP:
			m.registers[next] = id
			next++
		case i == 0:
			m.registers[registerOf(isa.KindTTMP, 9)] = id
		case i == 1:
			m.registers[registerOf(isa.KindTTMP, 7)] = m.or(id, m.shl(ids[2], constant(16)))
		}
	}
}

func (m *machine) argument(offset uint32) *value {
	if uint64(offset)+4 > uint64(len(m.arguments)) {
		return nil
	}
	return constant(binary.LittleEndian.Uint32([]byte(m.arguments[offset : offset+4])))
}

// scalar reads a scalar register. An unknown one is still the same for all lanes, and for later reads.
func (m *machine) scalar(r register) *value {
	if m.registers[r] == nil {
		spread := allBits
		if r == scc {
			spread = 1
		}
		m.registers[r] = m.shared(spread)
	}
	return m.registers[r]
}

// visible returns what the active lanes hold of a vector. What is left in the others would
// hide that the active ones are uniform, or near each other.
func (m *machine) visible(v *value) *value {
	if v == nil {
		return nil
	}
	hidden := m.all &^ m.exec.maybe
	if v.guard == nil && (hidden&^v.unknown == 0 || v.uniform()) {
		return v
	}
	if v.guard != nil && v.guard != m.exec {
		hidden |= m.exec.possibly(andNot, v.guard)
	}
	seen := *v
	seen.guard, seen.unknown = nil, v.unknown|hidden
	if seen.unknown == m.all {
		return nil
	}
	if v.upperOf == 0 && !v.uniform() && seen.unknown != v.unknown {
		for lane := range m.width {
			m.scratchpad[lane] = v.at(lane)
		}
		active := m.vector(seen.unknown)
		seen.word, seen.lanes, seen.bits = active.word, active.lanes, active.bits
	}
	return &seen
}

// merged returns a vector after the active lanes have been written.
func (m *machine) merged(old, v *value) *value {
	switch active := m.exec.maybe; {
	case m.exec.ones == m.all:
		return v
	case active == 0:
		return old
	case v == nil:
		if old = old.without(active); old == nil || old.unknown == m.all {
			return nil
		}
		return old
	case !m.exec.certain():
		guarded := *v
		guarded.guard, guarded.held = m.exec, nil
		guarded.unknown |= m.all &^ active
		return &guarded
	case old == nil || old.guard != nil || m.all&^active&^old.unknown == 0:
		return v.without(m.all &^ active)
	default:
		both := m.choose(v, old, active, m.all&^active)
		if both != nil && both != v && both != old && !both.uniform() {
			both.id = v.id // so that an upper word still finds it
		}
		return both
	}
}

// forget makes everything unknown, after an instruction that may have written anything.
func (m *machine) forget() {
	clear(m.registers[:])
	clear(m.spilled)
	m.exec = m.maskAt(exec)
}

// step runs an instruction, or else only forgets what it writes.
func (m *machine) step(in *instruction, skipped bool) {
	if in.switchesIndexing != nil {
		m.indexing = *in.switchesIndexing
	}
	if in.opaque || m.indexing && in.isVector {
		m.forget()
	}
	for i := range in.operations {
		switch op := &in.operations[i]; {
		case skipped && op.writesScratch:
			clear(m.spilled)
		case !skipped && op.run != nil:
			op.run(m, op)
		}
	}
	for _, w := range in.writes {
		registers, results := m.registers[w.first:w.end], m.results[w.first:w.end]
		for i, v := range results {
			switch {
			case !w.masked || skipped:
				registers[i] = v
			case v != nil || registers[i] != nil:
				registers[i] = m.merged(registers[i], v)
			}
		}
	}
	if in.hasResults {
		for _, w := range in.writes {
			clear(m.results[w.first:w.end])
		}
	}
	if in.writesExec {
		m.exec = m.maskAt(exec)
	}
}

// decides returns whether a conditional branch is taken, if that is known.
func (m *machine) decides(in *instruction) (taken, known bool) {
	var ones, maybe uint64
	switch in.tests {
	case 0:
		return false, false
	case scc:
		t := treeOf(m.scalar(scc))
		ones, maybe = uint64(t.ones), uint64(t.maybe)
	default:
		k := m.maskAt(in.tests)
		ones, maybe = k.ones, k.maybe
	}
	return (ones != 0) == in.ifSet, ones != 0 || maybe == 0
}
