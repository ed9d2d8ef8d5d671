package simgpu

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"maps"
)

const page = 4096

// Registers that all generations share.
const (
	selectRegister   = 0xc200
	userdataRegister = 0xc342
)

// layout is where a generation has its trace registers. Without a register of
// their own, the high bits of the base share one with the size.
type layout struct {
	baseLow, baseHigh, size, control, onMask, writePointer, status uint32
	faultBit, fullBit, fullRegister, target                        uint32
}

var layouts = map[int]layout{
	9:  {0xc330, 0xc337, 0xc331, 0xc336, 3 << 21, 0xc339, 0xc33a, 1 << 28, 1 << 31, 0xc33a, 0xc332},
	10: {0x2340, 0, 0x2341, 0x2347, 3, 0x2344, 0x2348, 1 << 24, 0, 0, 0x2345},
	11: {0xd9e8, 0, 0xd9e9, 0xd9ec, 3, 0xd9ef, 0xd9f4, 1 << 24, 0, 0, 0xd9ed},
	12: {0xd9e7, 0xd9e8, 0xd9e6, 0xd9ec, 3, 0xd9ef, 0xd9f4, 1 << 24, 1, 0xd9f5, 0xd9ed},
}

type engine struct {
	index     int
	registers map[uint32]uint32
	base      uint64
	recording *Recording // nil while off
	unread    bool       // on, or off with its write pointer not yet read
}

// traceUnit is the part of one GPU that PM4 commands can reach.
type traceUnit struct {
	machine *Machine
	chip    chip
	layout  layout
	engines []*engine
	// enabled holds COMPUTE_THREAD_TRACE_ENABLE, which belongs to a queue. From
	// gfx10 on, the model traces only the waves of queues that have it set.
	enabled map[Queue]bool

	// Of the commands being run.
	queue  Queue
	kind   string
	writes []write
}

func newTraceUnit(m *Machine) *traceUnit {
	c := chips[m.config.Target]
	unit := &traceUnit{machine: m, chip: c, layout: layouts[c.generation], enabled: map[Queue]bool{}}
	for index := range c.engines {
		unit.engines = append(unit.engines, &engine{index: index, registers: map[uint32]uint32{}})
	}
	return unit
}

func (u *traceUnit) violation(format string, arguments ...any) {
	u.machine.log.Violations = append(u.machine.log.Violations, fmt.Sprintf(format, arguments...))
}

func (u *traceUnit) observe(dispatch Dispatch) {
	for _, e := range u.engines {
		if e.recording != nil && (u.chip.generation == 9 || u.enabled[dispatch.Queue]) {
			e.recording.Dispatches = append(e.recording.Dispatches, dispatch)
		}
	}
}

// runCommands runs a PM4 buffer on every XCD, and says what kind it was.
func (u *traceUnit) runCommands(queue Queue, buffer []byte) (kind string, writes []write) {
	words := make([]uint32, len(buffer)/4)
	_, _ = binary.Decode(buffer, binary.LittleEndian, words)
	u.queue, u.kind, u.writes = queue, "commands", nil
	perXCD := len(u.engines) / u.chip.xcds
	for xcd := range u.chip.xcds {
		u.runOnXCD(xcd, u.engines[xcd*perXCD:][:perXCD], words)
	}
	return u.kind, u.writes
}

func (u *traceUnit) runOnXCD(xcd int, engines []*engine, words []uint32) {
	const setUconfig, copyData, predicate, setQueueRegister = 0x79, 0x40, 0x23, 0x76
	const traceEnable = 0x21e
	selected := engines
	set := func(register, value uint32) {
		switch {
		case register != selectRegister:
			for _, e := range selected {
				u.set(e, register, value)
			}
		case value>>31 != 0:
			selected = engines
		default:
			selected = engines[value>>16&0xff:][:1]
		}
	}
	for len(words) > 0 {
		header, size := words[0], int(words[0]>>16&0x3fff)+1
		if header>>30 != 3 || size >= len(words) {
			u.violation("malformed command %#x", header)
			return
		}
		body := words[1:][:size]
		words = words[1+size:]
		switch header >> 8 & 0xff {
		case setUconfig:
			set(0xc000+body[0]&0xffff, body[1])
		case setQueueRegister:
			if body[0]&0xffff == traceEnable {
				u.enabled[u.queue] = body[1] != 0
			}
		case predicate:
			if body[0]>>(24+xcd)&1 == 0 {
				words = words[body[0]&0x3fff:]
			}
		case copyData:
			const immediate = 5
			isRegister := func(kind uint32) bool { return kind == 0 || kind == 4 }
			from, to := body[0]&0xf, body[0]>>8&0xf
			if from == immediate && isRegister(to) {
				set(body[3], body[1])
			} else if isRegister(from) && !isRegister(to) {
				u.store(selected[0], body[1], uint64(body[4])<<32|uint64(body[3]))
			}
		}
	}
}

func (u *traceUnit) set(e *engine, register, value uint32) {
	e.registers[register] = value
	on := value&u.layout.onMask != 0
	switch {
	case register == userdataRegister && e.recording != nil:
		e.recording.Markers = append(e.recording.Markers, value)
		if u.kind == "commands" {
			u.kind = "marker"
		}
	case register == u.layout.control && on:
		u.start(e)
	case register == u.layout.control && e.recording != nil:
		u.stop(e)
	}
}

func (u *traceUnit) store(e *engine, register uint32, address uint64) {
	if register == u.layout.writePointer {
		e.unread, u.kind = false, "stop"
	}
	u.writes = append(u.writes, write{address, binary.LittleEndian.AppendUint32(nil, e.registers[register])})
}

func (u *traceUnit) start(e *engine) {
	if e.unread {
		u.violation("%+v started engine %d during another trace", u.queue, e.index)
	}
	high, pages := e.registers[u.layout.baseHigh], e.registers[u.layout.size]
	if u.layout.baseHigh == 0 {
		high, pages = pages&0xf, pages>>8
	}
	e.base = (uint64(high)<<32 | uint64(e.registers[u.layout.baseLow])) * page
	e.recording = &Recording{Queue: u.queue, Engine: e.index, Capacity: uint64(pages) * page, Registers: maps.Clone(e.registers)}
	target := e.registers[u.layout.target]
	e.recording.TargetCU, e.recording.SIMD = uint8(target>>4&0xf), uint8(target&3)
	if u.chip.generation == 9 {
		e.recording.TargetCU, e.recording.SIMD = uint8(target&0x1f), 0
	}
	e.unread, u.kind = true, "start"
}

func (u *traceUnit) stop(e *engine) {
	r := e.recording
	e.recording = nil
	if r.Queue != u.queue {
		u.violation("%+v started engine %d, and %+v stopped it", r.Queue, e.index, u.queue)
	}
	e.registers[u.layout.status], e.registers[u.layout.fullRegister] = 0, 0
	if r.Capacity > page { // from gfx10 on, the other engines run too, with one page and no tokens
		u.fill(r)
		if uint64(len(r.Data)) >= r.Capacity {
			r.Data, r.Full = r.Data[:r.Capacity], true
		}
		if r.Full {
			e.registers[u.layout.fullRegister] |= u.layout.fullBit
		}
		if r.Fault {
			e.registers[u.layout.status] |= u.layout.faultBit
		}
		u.writes = append(u.writes, write{e.base, r.Data})
		u.machine.log.Recordings = append(u.machine.log.Recordings, *r)
	}
	end := uint64(len(r.Data))
	if u.chip.version/100 == 1100 { // gfx115x counts from zero, like the other generations
		end += e.base
	}
	e.registers[u.layout.writePointer] = uint32(end/32) & 0x1fffffff
}

func (u *traceUnit) fill(r *Recording) {
	if fill := u.machine.config.Fill; fill != nil {
		fill(r)
	} else {
		r.Data = make([]byte, 4000+32*r.Engine)
		_, _ = rand.Read(r.Data)
	}
	r.Data = append(r.Data, make([]byte, -len(r.Data)&31)...)
}
