package perfetto

import (
	"github.com/attkit/attkit/export/internal/walk"
	"github.com/attkit/attkit/internal/markers"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// A detailWriter writes the waves of the target CU, with their instructions,
// states and flows.
type detailWriter struct {
	*engine
	program wavetime.Program
	live    map[int]*liveWave
	// code is indexed by CodeID, and filled on first use.
	code []staticInst
	// These are interned once, since instructions are nearly all of a timeline.
	instructionCategory, pcKey, stallKey, cyclesKey uint64
}

type liveWave struct {
	id     int64
	replay wavetime.Counters
	// executed counts its instructions.
	executed int64
	// open is the timeline's last segment, which may yet grow, and openedAt its start.
	open     record.Segment
	openedAt int64
}

type staticInst struct {
	name, source uint64
	isLoad       bool
}

func newDetailWriter(e *engine) detailWriter {
	return detailWriter{
		engine: e, live: map[int]*liveWave{},
		instructionCategory: e.category(Instructions), pcKey: e.key("pc"), stallKey: e.key("stall"), cyclesKey: e.key("cycles"),
	}
}

func (d *detailWriter) add(p *walk.Piece) {
	d.program.Update(p.Batch)
	d.code = append(d.code, make([]staticInst, len(p.Code)-len(d.code))...)
	for i := range p.Waves {
		part := &p.Waves[i]
		if part.First {
			d.live[part.ID] = &liveWave{id: p.WaveID(part), replay: wavetime.Counters{ListReleased: true}, openedAt: part.Begin}
		}
		w := d.live[part.ID]
		for i := 0; d.instructions && i < len(part.Instructions) && part.Instructions[i].Time < d.detailEnd; i++ {
			d.addInstruction(w, d.slot(part.Place), &part.Instructions[i])
		}
		for i := 0; d.states && i < len(part.States) && w.openedAt < d.detailEnd; i++ {
			if part.States[i].State != w.open.State {
				d.closeState(w, part.Place)
			}
			w.open = record.Segment{State: part.States[i].State, Duration: w.open.Duration + part.States[i].Duration}
		}
		if !part.Last {
			continue
		}
		d.closeState(w, part.Place)
		delete(d.live, part.ID)
		if d.waves {
			d.wave(Waves, part.Kernel, part.Place, part.Begin, part.End,
				func(v *event) { v.number("wave", w.id).incomplete(!part.Complete) })
		}
	}
}

func (d *detailWriter) closeState(w *liveWave, place record.Place) {
	if w.open.Duration > 0 && w.openedAt < d.detailEnd {
		track, from, to := d.slot(place).states.place(d.encoder, d.clock.At(w.openedAt), d.clock.At(w.openedAt+w.open.Duration))
		d.event(sliceBegin, track, from, d.category(States), d.name(w.open.State.String())).
			add(d.cyclesKey, argumentInteger, uint64(w.open.Duration)).done()
		d.end(track, to)
	}
	w.openedAt, w.open = w.openedAt+w.open.Duration, record.Segment{}
}

func (d *detailWriter) static(inst *record.Instruction) staticInst {
	if inst.Code == 0 {
		return staticInst{name: d.name(inst.Category.String())}
	}
	s := &d.code[inst.Code]
	if s.name == 0 {
		code := d.piece.Code[inst.Code]
		object := d.stream.Dispatch.Object(code.Address.CodeObject)
		s.name = d.name(object.Text(code.Address.PC))
		if frames := object.Frames(code.Address.PC); len(frames) > 0 {
			s.source = d.source(frames[0])
		}
		s.isLoad = code.Inst.Counts() != isa.Counts{} && !code.Inst.Traits.Has(isa.Store|isa.SendMessage)
	}
	return *s
}

func (d *detailWriter) addInstruction(w *liveWave, slot *slotTracks, inst *record.Instruction) {
	static := d.static(inst)
	track, from, to := slot.instructions.place(d.encoder, d.clock.At(inst.Time), d.clock.At(inst.End()))
	v := d.event(sliceBegin, track, from, d.instructionCategory, static.name).
		add(d.stallKey, argumentInteger, uint64(inst.Stall)).add(d.cyclesKey, argumentInteger, uint64(inst.Duration))
	if inst.Code != 0 {
		v.add(d.pcKey, argumentAddress, d.piece.Code[inst.Code].Address.PC)
	}
	if static.source != 0 {
		v.fields = v.fields.varint(eventSource, static.source)
	}
	if d.flows && d.program.Matters(inst.Code) {
		d.addFlows(v, w, inst, static.isLoad)
	}
	w.executed++
	v.done()
	d.end(track, to)
}

// addFlows starts a flow at every load, since its wait is not yet known.
func (d *detailWriter) addFlows(v *event, w *liveWave, inst *record.Instruction, isLoad bool) {
	flowID := func(index int64) uint64 { return uint64(w.id+1)<<32 + uint64(index) }
	if isLoad {
		v.flow(eventStartsFlow, flowID(w.executed))
	}
	if wait := w.replay.Step(&d.program, w.executed, inst); wait != nil {
		for _, op := range wait.Released {
			if d.code[op.Code].isLoad {
				v.flow(eventEndsFlow, flowID(op.Index))
			}
		}
	}
}

// A regionWriter writes marker regions as nested slices. It sees the whole stream,
// since a region in the time range may begin before it.
type regionWriter struct {
	*engine
	tracker  markers.Tracker
	from, to int64
	// open has each slot's open regions, outermost first.
	open map[record.Place][]openRegion
}

type openRegion struct {
	markers.Marker
	begin int64
	// written is set once its beginning is, which waits until it is sure to be shown.
	written bool
}

func (r *regionWriter) start(e *engine, maps *markers.Maps, from, to int64) {
	*r = regionWriter{engine: e, from: from, to: to, open: map[record.Place][]openRegion{}}
	r.tracker = markers.Tracker{
		Lookup: func(kernel record.Address) *markers.Map { return maps.Of(e.stream.Dispatch.Object(kernel.CodeObject)) },
		Enter: func(region *markers.Region) {
			r.open[region.Place] = append(r.open[region.Place], openRegion{Marker: region.Marker, begin: region.Begin})
		},
		Visit: r.visit, SkipUnplaced: true,
	}
}

func (r *regionWriter) visit(region *markers.Region) {
	open := r.open[region.Place]
	written := !region.IsPoint && open[len(open)-1].written
	if !region.IsPoint {
		r.open[region.Place] = open[:len(open)-1]
	}
	if !written && (region.End < r.from || region.Begin >= min(r.to, r.overviewEnd)) {
		return
	}
	track := r.markerTrack(region.Place)
	write := func(kind uint64, m markers.Marker, time int64) {
		r.event(kind, track, r.clock.At(max(time, r.from)), r.category(Markers), r.name(m.Name)).
			text("kind", string(m.Kind)).text("location", m.Location).done()
	}
	for i := range open {
		if !open[i].written {
			open[i].written = true
			write(sliceBegin, open[i].Marker, open[i].begin)
		}
	}
	if region.IsPoint {
		write(instant, region.Marker, region.Begin)
		return
	}
	v := r.event(sliceEnd, track, r.clock.At(min(region.End, r.to)), 0, 0)
	v.incomplete(region.Cut || region.Begin < r.from || region.End > r.to)
	v.done()
}
