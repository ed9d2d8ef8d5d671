package replay

import (
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/isa"
)

// A Space is where an access goes.
type Space uint8

// The spaces.
const (
	LDS     Space = iota
	Shuffle       // through the LDS unit, from lane to lane, with no memory
	Global        // global, buffer and flat
	Fill          // the LDS side of a load straight into LDS
)

// A Site is a static memory instruction. One that loads into LDS has two.
type Site struct {
	// Index is its position in Program.Sites.
	Index int
	PC    uint64
	Space Space
	// Bytes is 0 if the opcode does not tell. Only Bytes, Write and Atomic apply outside LDS.
	gpu.LDSAccess
	// Offsets are added to a lane's address, one for each address that the instruction has.
	Offsets []uint32
}

// An Access is one execution of a site.
type Access struct {
	Site *Site
	// Active has the lanes that may take part, and Sure those that certainly do.
	Active, Sure uint64
	// Lanes is nil if an active lane's address is unknown. Otherwise the low word of the address is
	// Lanes[lane] + Offset + one of the site's offsets + an unknown that all lanes share,
	// which has no bits outside Spread.
	Lanes          *Lanes
	Offset, Spread uint32
}

var accessBytes = map[string]int{
	"b8": 1, "u8": 1, "i8": 1, "byte": 1, "ubyte": 1, "sbyte": 1,
	"b16": 2, "u16": 2, "i16": 2, "short": 2, "ushort": 2, "sshort": 2,
	"b32": 4, "u32": 4, "i32": 4, "f32": 4, "f16": 4, "bf16": 4, "dword": 4, // 16-bit floats come in pairs
	"b64": 8, "u64": 8, "i64": 8, "f64": 8, "dwordx2": 8, "x2": 8,
	"b96": 12, "dwordx3": 12, "b128": 16, "dwordx4": 16,
}

// Describe returns the site of a memory instruction, or nil for one that has none: a scalar,
// scratch or image instruction, or one that uses the LDS unit for something else.
func Describe(op *isa.Operation) *Site {
	words := strings.Split(op.Mnemonic, "_")
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(op.Mnemonic, part) })
	}
	s := &Site{Offsets: []uint32{0}}
	if i := slices.IndexFunc(words, func(word string) bool { return accessBytes[word] != 0 }); i >= 0 {
		s.Bytes = accessBytes[words[i]]
	}
	switch _, gds := op.Modifier("gds"); words[0] {
	case "ds":
		if gds || has("_gws_", "_nop", "_param_", "_direct_", "_gs_", "ordered") {
			return nil
		}
		if has("permute", "swizzle") {
			s.Space = Shuffle
			return s
		}
		s.Write = !has("_read", "_load")
		s.Atomic = s.Write && !has("ds_write", "ds_store_")
		s.Paired, s.Transposed = has("read2", "write2", "xchg2", "2addr"), has("_tr_")
	case "global", "buffer", "tbuffer", "flat":
		if !has("_load", "_store", "_atomic") {
			return nil
		}
		s.Space, s.Write, s.Atomic = Global, !has("_load"), has("_atomic")
		if s.Atomic && s.Bytes == 0 {
			s.Bytes = 4
		}
	default:
		return nil
	}
	return s
}

func (p *Program) addSite(pc uint64, s *Site) *Site {
	s.Index, s.PC = len(p.Sites), pc
	p.Sites = append(p.Sites, s)
	return s
}

// report hands on an access at the sum of a vector and a scalar, either of which may be unknown.
func (m *machine) report(site *Site, vector, scalar *value, dropped uint64) {
	a := &m.access
	*a = Access{Site: site, Active: m.exec.maybe &^ dropped, Sure: m.exec.ones &^ dropped}
	switch {
	case a.Active == 0:
		a.Lanes = &sameInAllLanes
	case vector != nil && scalar.uniform() && (vector.unknown|scalar.unknown)&a.Active == 0 && site.Bytes != 0:
		a.Lanes, a.Offset, a.Spread = vector.lanes, vector.word+scalar.word, sumBits(vector.spread, scalar.spread)
	}
	m.visit(a)
}

// memoryOperation returns nil for one that has no site and no result that is modelled.
func (p *Program) memoryOperation(pc uint64, op *operation) handler {
	offset, hasOffset := op.setting("offset")
	switch {
	case strings.HasPrefix(op.Mnemonic, "s_load_"):
		return argumentLoad(op, offset, hasOffset)
	case strings.HasPrefix(op.Mnemonic, "scratch_"):
		return scratchAccess(op, offset, hasOffset)
	}
	site := Describe(&op.Operation)
	if site == nil {
		return nil
	}
	p.addSite(pc, site).Offsets[0] = offset
	// first is the operand after the results.
	first := max(0, slices.IndexFunc(op.Operands, func(o isa.Operand) bool { return !o.Dest }))
	_, scaled := op.Modifier("scale_offset")
	var run handler
	switch {
	case site.Space == Shuffle:
		return func(m *machine, op *operation) {
			m.report(site, zero, zero, 0)
			if op.Mnemonic == "ds_bpermute_b32" && len(op.Operands) == 3 && hasOffset {
				m.put(op, 0, 0, m.gathered(m.read(op, 2), m.read(op, 1), offset))
			}
		}
	case !hasOffset || scaled || first == len(op.Operands) || op.Operands[first].Dest ||
		strings.Contains(op.Mnemonic, "addtid") || strings.Contains(op.Mnemonic, "src2") || strings.Contains(op.Mnemonic, "bvh"):
	case site.Space == LDS:
		run = ldsAccess(op, site, first)
	case strings.Contains(op.Mnemonic, "buffer_"):
		run = bufferAccess(op, site)
	default:
		run = globalAccess(op, site, first)
	}
	if run == nil {
		run = func(m *machine, _ *operation) { m.report(site, nil, nil, 0) }
	}
	return p.withSideEffects(run, op, site)
}

// withSideEffects adds what a global access may do to LDS and to scratch memory.
func (p *Program) withSideEffects(run handler, op *operation, site *Site) handler {
	if _, lds := op.Modifier("lds"); lds || strings.Contains(op.Mnemonic, "_load_lds_") {
		// Lanes land side by side, from the address in m0.
		stride := uint32(4)
		if site.Bytes > 4 {
			stride = 16
		}
		fill := p.addSite(site.PC, &Site{Space: Fill, LDSAccess: gpu.LDSAccess{Bytes: int(stride), Write: true}, Offsets: site.Offsets})
		places := &value{lanes: new(Lanes)}
		for lane := range places.lanes {
			places.lanes[lane] = uint32(lane) * stride
		}
		return func(m *machine, op *operation) {
			run(m, op)
			m.report(fill, places, m.and(m.scalar(m0), constant(1<<18-1)), 0)
		}
	}
	if op.writesScratch = site.Write && strings.HasPrefix(op.Mnemonic, "flat_"); op.writesScratch {
		return func(m *machine, op *operation) {
			run(m, op)
			clear(m.spilled)
		}
	}
	return run
}

func ldsAccess(op *operation, site *Site, address int) handler {
	if site.Paired {
		unit := uint32(site.Bytes)
		if strings.Contains(op.Mnemonic, "st64") || strings.Contains(op.Mnemonic, "stride64") {
			unit *= 64
		}
		first, firstOK := op.setting("offset0")
		second, secondOK := op.setting("offset1")
		if site.Offsets = []uint32{first * unit, second * unit}; !firstOK || !secondOK {
			return nil
		}
	}
	return func(m *machine, op *operation) { m.report(site, m.read(op, address), zero, 0) }
}

func globalAccess(op *operation, site *Site, address int) handler {
	if op.Operands[address].Count == 2 {
		return func(m *machine, op *operation) {
			p := m.read64(op, address)
			if m.span(p) >= farApart || p.unknown()&m.exec.maybe != 0 {
				p.low = nil
			}
			m.report(site, p.low, zero, 0)
		}
	}
	return func(m *machine, op *operation) {
		m.report(site, m.read(op, address), m.read(op, len(op.Operands)-1), 0)
	}
}

// bufferAccess serves the linear buffers that compute kernels use.
func bufferAccess(op *operation, site *Site) handler {
	n := len(op.Operands)
	if _, indexed := op.Modifier("idxen"); indexed || n < 3 || op.Operands[n-2].Count != 4 {
		return nil
	}
	// These bits of the descriptor's second and fourth words interleave the lanes, as for scratch memory.
	const swizzles, addsLane = 1 << 31, 1 << 23
	return func(m *machine, op *operation) {
		offset, base := m.read(op, n-3), m.add(m.raw(op, n-2, 0), m.read(op, n-1))
		second, size, fourth := m.raw(op, n-2, 1), m.raw(op, n-2, 2), m.raw(op, n-2, 3)
		if fourth.possible()&addsLane != 0 || second == nil || second.separate() && second.bits&swizzles != 0 {
			offset = nil
		}
		// Kernels turn lanes off by putting them out of range.
		var dropped uint64
		switch {
		case !offset.known():
		case !size.isConstant() && offset.bits>>30 != 0:
			offset = nil
		case size.isConstant() && uint64(offset.bits)+uint64(site.Offsets[0]) >= uint64(size.word):
			for lane := range Each(m.all &^ offset.unknown) {
				dropped |= uint64(truth(offset.at(lane)+site.Offsets[0] >= size.word)) << lane
			}
		}
		m.report(site, offset, base, dropped)
	}
}

// gathered is ds_bpermute_b32.
func (m *machine) gathered(data, from *value, offset uint32) *value {
	// On RDNA each half of a wave of 64 lanes keeps to itself.
	if data == nil || !from.known() || m.width == 64 && !m.facts.PermutesWholeWave {
		return nil
	}
	unknown := from.unknown
	for lane := range m.width {
		source := int(from.at(lane)+offset) / 4 & (m.width - 1)
		m.scratchpad[lane] = data.at(source)
		unknown |= (data.unknown | ^m.exec.ones) >> source & 1 << lane
	}
	return onBaseOf(m.vector(unknown), data)
}

func argumentLoad(op *operation, offset uint32, hasOffset bool) handler {
	if !hasOffset || !op.shaped(3, "offset", "glc", "dlc") || strings.HasSuffix(op.Mnemonic, "16") && !strings.HasSuffix(op.Mnemonic, "x16") ||
		strings.HasSuffix(op.Mnemonic, "i8") || strings.HasSuffix(op.Mnemonic, "u8") {
		return nil
	}
	return func(m *machine, op *operation) {
		if address := m.add(m.read(op, 1), m.read(op, 2)); address.uniform() && address.base == argumentsBase {
			for i := range int(op.Operands[0].Count) {
				m.put(op, 0, i, m.argument((address.word+offset)&^3+uint32(4*i)))
			}
		}
	}
}

// scratchAccess follows spilled registers, which may hold addresses.
func scratchAccess(op *operation, offset uint32, hasOffset bool) handler {
	const mostWords = 1 << 12
	words := strings.Split(op.Mnemonic, "_")
	op.writesScratch = words[1] == "store"
	data, address := 0, 1
	if op.writesScratch {
		data, address = 1, 0
	}
	simple := hasOffset && len(words) == 3 && accessBytes[words[2]] >= 4 && len(op.Operands) == 3 && op.Operands[address].Kind == isa.KindOff
	return func(m *machine, op *operation) {
		var place *value
		if simple {
			place = m.read(op, 2)
		}
		usable := place.uniform() && (place.word+offset)%4 == 0
		if op.writesScratch && (!usable || place.base != m.spillBase || len(m.spilled) > mostWords) {
			clear(m.spilled)
		}
		if !usable || !op.writesScratch && place.base != m.spillBase {
			return
		}
		m.spillBase = place.base
		for i := range int(op.Operands[data].Count) {
			if at := place.word + offset + uint32(4*i); op.writesScratch {
				m.spilled[at] = m.merged(m.spilled[at], m.raw(op, data, i))
			} else {
				m.put(op, data, i, m.visible(m.spilled[at]))
			}
		}
	}
}
