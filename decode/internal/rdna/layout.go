package rdna

import (
	"sync"

	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// A layout holds the fields whose position depends on the wire format.
type layout struct {
	instSlot, instOp, instWide, instDelta bitField
	start, end, data                      placeFields
	startPipe, startEngine                token.Field
	startCount, startQueue                token.Field
	// lateReady is set where READY is written one cycle after it applies.
	lateReady bool
	// These are indexed by a token's first byte.
	shapes   [256]shape
	openings [256]opening
	// deltas has 0 for the routes that find the delta themselves.
	deltas [256]int64
	// These are masks of a STAMP's flags.
	stampLost, stampRealtime uint32
}

// A bitField is a token.Field that is quicker to read when it is not a constant.
type bitField struct {
	low  uint8
	mask uint64
}

func unpack(f token.Field) bitField { return bitField{uint8(f.Low()), f.Mask()} }

func (f *bitField) Of(word uint64) uint64 { return word & f.mask >> (f.low & 63) }

type placeFields struct {
	sa, cu, simd, slot token.Field
}

func placeFieldsOf(spec *token.Spec) placeFields {
	return placeFields{spec.Field("sa"), spec.Field("cu"), spec.Field("simd"), spec.Field("slot")}
}

func (f *placeFields) of(word uint64) record.Place {
	return record.Place{SA: uint8(f.sa.Of(word)), CU: uint8(f.cu.Of(word)), SIMD: uint8(f.simd.Of(word)), Slot: uint8(f.slot.Of(word))}
}

// layouts caches a *layout for each *token.Format.
var layouts sync.Map

func layoutOf(format *token.Format) *layout {
	cached, ok := layouts.Load(format)
	if !ok {
		cached, _ = layouts.LoadOrStore(format, newLayout(format))
	}
	return cached.(*layout)
}

func newLayout(format *token.Format) *layout {
	inst, start, stamp := format.Spec(token.Inst), format.Spec(token.Start), format.Spec(token.Stamp)
	openings, deltas := openingsOf(format)
	return &layout{
		instSlot: unpack(inst.Field("slot")), instOp: unpack(inst.Field("op")),
		instWide: unpack(inst.Field("wide")), instDelta: unpack(inst.Delta),
		start: placeFieldsOf(start), end: placeFieldsOf(format.Spec(token.End)), data: placeFieldsOf(format.Spec(token.Data)),
		startPipe: start.Field("pipe"), startEngine: start.Field("engine"), startCount: start.Field("count"), startQueue: start.Field("queue"),
		lateReady: format.Generation < 12, shapes: shapesOf(format), openings: openings, deltas: deltas,
		stampLost: uint32(stamp.Field("lost").Mask()), stampRealtime: uint32(stamp.Field("realtime").Mask()),
	}
}

// An opening is what a token's first byte tells the hot loop.
type opening struct {
	route route
	// length is the factor on an instruction's cycles: 2 for a wide one.
	length, bits uint8
	_            uint8
}

// A route is the part of the hot loop that takes a token.
type route uint8

const (
	toGo route = iota
	toVALU
	toInst
	toTrailer
	toReady
	toImmed
	toReg
	toMisc
	toStamp
	toPadding
	toPass
)

// stampValueBit is where a STAMP's value begins, since gfx11.
const stampValueBit = 12

var routes = map[token.Kind]route{
	token.VALU: toVALU, token.Inst: toInst, token.Ready: toReady, token.Immed: toImmed, token.Reg: toReg,
	token.ALUExec: toTrailer, token.MemExec: toTrailer, token.Time: toTrailer,
	token.Misc: toMisc, token.Stamp: toStamp, token.Nop: toPadding,
	token.Alloc: toPass, token.EventSync: toPass, token.Util: toPass, token.Lanes1: toPass, token.Lanes3: toPass,
}

func openingsOf(format *token.Format) (openings [256]opening, deltas [256]int64) {
	for first, spec := range format.ByFirstByte {
		o, word := opening{route: routes[spec.Kind], bits: uint8(spec.Bits)}, uint64(first)
		switch o.route {
		case toVALU, toInst, toReady, toImmed, toReg:
			deltas[first], o.length = int64(spec.Delta.Of(word)), 1+uint8(spec.Field("wide").Of(word))
		case toTrailer:
			delta, _ := trailerDelta(word)
			deltas[first] = int64(delta)
		case toStamp:
			if spec.Field("value").Low() != stampValueBit {
				o.route = toGo
			}
		default:
		}
		openings[first] = o
	}
	return openings, deltas
}

// A trailer is the padding, EXEC and TIME tokens that lie wholly within 12 bits. They
// follow most tokens, in no order that could be predicted.
type trailer struct{ bits, delta uint8 }

var trailers = func() (table [1 << 12]trailer) {
	for i := range table {
		for t := &table[i]; t.bits < 12; t.bits += 4 {
			word := uint64(i) >> t.bits
			if word&15 == 0 {
				continue
			}
			delta, ok := trailerDelta(word)
			if !ok || t.bits == 8 {
				break
			}
			t.bits, t.delta = t.bits+4, t.delta+delta
		}
	}
	return table
}()

// trailerDelta returns the delta of an EXEC or TIME token.
func trailerDelta(word uint64) (delta uint8, ok bool) {
	if word&token.RDNAExecPrefix == token.RDNAExecPrefix {
		return uint8(token.RDNAExecDelta.Of(word)), true
	}
	return uint8(token.RDNATimeDelta.Of(word)) + token.RDNATimeBias, word&15 == token.RDNATimePrefix
}
