package encode

import (
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// A Wave adds the tokens of one wave slot. Only a wave on the target CU may
// have instructions.
type Wave struct {
	stream *Stream
	place  record.Place
}

// Wave returns the slot at a place without starting a wave there.
func (s *Stream) Wave(place record.Place) Wave { return Wave{s, place} }

// Start starts a wave of the latest launch.
func (s *Stream) Start(time int64, place record.Place) Wave { return s.StartIn(time, place, 0) }

// StartIn is Start with a workgroup tag, which only gfx9 records.
func (s *Stream) StartIn(time int64, place record.Place, workgroup int) Wave {
	w, fields := s.Wave(place), Fields{"count": 64}
	if s.gfx9() {
		fields["workgroup"] = uint64(workgroup) & token.Gfx9StartWorkgroup.Max()
	}
	w.Token(time, token.Start, fields)
	return w
}

// Token adds a token with those parts of the wave's place that it has room for.
func (w Wave) Token(time int64, kind token.Kind, fields Fields) {
	all := Fields{}
	for name, value := range map[string]uint8{"sa": w.place.SA, "cu": w.place.CU, "simd": w.place.SIMD, "slot": w.place.Slot} {
		if w.stream.format.Spec(kind).Field(name) != 0 {
			all[name] = uint64(value)
		}
	}
	if w.stream.format.Wire == gpu.WireGfx11 && (kind == token.Start || kind == token.StartLong) {
		all["queue"] = token.Gfx11ComputeStage
	}
	for name, value := range fields {
		all[name] = value
	}
	w.stream.Token(time, kind, all)
}

// Status adds a gfx9 ISSUE token with one of the token.Gfx9 statuses.
func (w Wave) Status(time int64, status uint64) {
	w.stream.Token(time, token.Issue, Fields{"simd": uint64(w.place.SIMD), "statuses": status << (2 * w.place.Slot)})
}

// Ready marks the wave as ready but refused. Its next instruction is stalled
// from this time on.
func (w Wave) Ready(time int64) {
	switch w.stream.format.Generation {
	case 9:
		w.Status(time, token.Gfx9Refused)
	case 12:
		w.stream.Token(time, token.Ready, Fields{"mask": 1 << w.place.Slot})
	default:
		w.stream.Token(time+1, token.Ready, Fields{"mask": 1 << w.place.Slot})
	}
}

var (
	gfx9Kinds = map[record.Category]uint64{
		record.CategorySMEM: 0, record.CategorySALU: 1, record.CategoryVMEM: 2, record.CategoryFLAT: 14, record.CategoryLDS: 6,
		record.CategoryVALU: 5, record.CategoryJump: 12, record.CategoryNext: 13, record.CategoryMessage: 15,
	}
	rdnaOps = map[record.Category]uint64{
		record.CategorySMEM: 1, record.CategorySALU: 0, record.CategoryVMEM: 47, record.CategoryFLAT: 30, record.CategoryLDS: 41,
		record.CategoryJump: 3, record.CategoryNext: 4, record.CategoryMessage: 9, record.CategoryBVH: 103,
	}
)

// Issue adds an instruction that issues at the given time and takes 4 cycles on
// gfx9, and on RDNA 1 (FLAT and BVH take longer).
//
// CategoryImmed is the end of a wait, s_nop or barrier; it lasts from the end of
// the instruction before. On gfx9 a barrier is a CategoryMessage at its entry and
// a CategoryImmed at its release, and s_endpgm is a CategoryMessage. On RDNA
// s_endpgm needs nothing but a later End.
func (w Wave) Issue(time int64, category record.Category) {
	ops := rdnaOps
	if w.stream.gfx9() {
		ops = gfx9Kinds
	}
	switch op, known := ops[category]; {
	case known:
		w.Op(time, op)
	case category == record.CategoryVALU && w.stream.gfx1250():
		w.Op(time, gfx1250VALUOp)
	case category == record.CategoryVALU:
		w.Token(time, token.VALU, nil)
	case category != record.CategoryImmed:
		panic("encode: no token for category " + category.String())
	case w.stream.gfx9():
		w.Status(time, token.Gfx9Immediate)
	default:
		w.Token(time, token.Immed, nil)
	}
}

// Op adds an instruction by its gfx9 kind or RDNA op.
func (w Wave) Op(time int64, op uint64) {
	if !w.stream.gfx9() {
		w.Token(time, token.Inst, Fields{"op": op})
		return
	}
	w.Status(time, token.Gfx9Issued)
	w.stream.Token(time, token.Inst, Fields{"simd": uint64(w.place.SIMD), "slot": uint64(w.place.Slot), "kind": op})
}

// JumpTo adds an indirect jump or call to an absolute address.
func (w Wave) JumpTo(time int64, address uint64) {
	if w.stream.gfx9() {
		w.Op(time, 7)
	} else {
		w.Op(time, 5)
	}
	w.NewPC(time, address)
}

// NewPC reports an absolute address.
func (w Wave) NewPC(time int64, address uint64) {
	w.Token(time, token.NewPC, Fields{"words": address / 4})
}

// Data adds the value of an s_ttracedata. The instruction itself is a
// CategoryMessage on gfx9 and a CategoryImmed on RDNA.
func (w Wave) Data(time int64, value uint32) {
	w.Token(time, token.Data, Fields{"value": uint64(value)})
}

// End ends the wave.
func (w Wave) End(time int64) { w.Token(time, token.End, nil) }
