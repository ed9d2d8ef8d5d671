package perfetto

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/internal/walk"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/markers"
	"github.com/attkit/attkit/record"
)

// A timeline is the second pass, which writes the events.
type timeline struct {
	*encoder
	plan      *plan
	selection export.Selection
	maps      markers.Maps

	dispatch      *att.Dispatch
	dispatchTrack uint64
	engine        *engine
}

func (t *timeline) add(p *walk.Piece) error {
	s := t.plan.streams[p.Stream.Index]
	if !s.active {
		return nil
	}
	if p.First {
		t.enterDispatch(p.Stream.Dispatch)
		t.engine = newEngine(t, s, p)
	}
	t.engine.add(p)
	return t.err
}

func (t *timeline) enterDispatch(d *att.Dispatch) {
	if d == t.dispatch {
		return
	}
	name := fmt.Sprint("Dispatch ", d.ID)
	if all := t.plan.streams; deviceOf(all[0].stream) != deviceOf(all[len(all)-1].stream) { // they are in order of GPU
		name += fmt.Sprintf(" of %s, agent %d", d.Process, d.Agent)
	}
	if t.plan.inCycles {
		name += " (1 ns = 1 cycle)"
	}
	t.dispatch, t.dispatchTrack = d, t.newTrack(0, name, 1+d.Index)
}

// An engine writes the events of one stream.
type engine struct {
	engineTracks
	kinds
	*streamPlan
	piece *walk.Piece
	// The overview and the detail have the events that begin before these times.
	overviewEnd, detailEnd int64

	resident map[record.Place]record.Occupancy
	// gauges count resident waves: the engine's, and each CU's.
	engineGauge   *gauge
	gauges        map[record.Place]*gauge
	counterTracks map[[2]uint8]uint64
	// sampled has the time of the latest sample of each compute unit's banks.
	sampled     map[[2]uint8]int64
	eventTrack  uint64
	kernelNames []uint64

	detail  detailWriter
	regions regionWriter
}

func newEngine(t *timeline, s *streamPlan, p *walk.Piece) *engine {
	se := p.Stream.SE
	e := &engine{
		engineTracks: engineTracks{
			encoder: t.encoder, root: t.newTrack(t.dispatchTrack, fmt.Sprint("SE ", se), se), se: se,
			hasWGP: gpu.ArchOf(p.Stream.Dispatch.GPU().Generation).HasWGP,
			cus:    map[record.Place]uint64{}, simds: map[record.Place]uint64{}, slots: map[record.Place]*slotTracks{},
		},
		kinds: t.plan.kinds, streamPlan: s, piece: p,
		overviewEnd: s.origin + t.plan.overview.reach, detailEnd: s.origin + t.plan.detail.reach,
		resident: map[record.Place]record.Occupancy{}, gauges: map[record.Place]*gauge{}, counterTracks: map[[2]uint8]uint64{},
		sampled: map[[2]uint8]int64{},
	}
	e.detail = newDetailWriter(e)
	e.regions.start(e, &t.maps, t.selection.Time.From, cmp.Or(t.selection.Time.To, math.MaxInt64))
	return e
}

func (e *engine) add(p *walk.Piece) {
	e.piece = p
	if e.occupancy || e.otherWaves {
		e.addOccupancy(p.Occupancy)
	}
	e.detail.add(p)
	for i := 0; e.counters && i < len(p.Counters); i++ {
		e.addCounters(p.Counters[i])
	}
	if e.markers {
		e.regions.tracker.Add(p.Whole)
	}
	if e.events {
		e.addEvents(p.Batch)
	}
	if p.Last {
		e.finish(p.Time)
	}
}

func (e *engine) kernelName(id record.KernelID) uint64 {
	e.kernelNames = append(e.kernelNames, make([]uint64, len(e.piece.Kernels)-len(e.kernelNames))...)
	if e.kernelNames[id] == 0 {
		name := "unknown kernel"
		if id != 0 {
			name = e.stream.Dispatch.KernelName(e.piece.Kernels[id])
		}
		e.kernelNames[id] = e.name(name)
	}
	return e.kernelNames[id]
}

// wave writes a wave's slice, with the arguments that describe adds.
func (e *engine) wave(category Category, kernel record.KernelID, place record.Place, begin, end int64, describe func(*event)) {
	if begin >= e.overviewEnd {
		return
	}
	track, from, to := e.slot(place).waves.place(e.encoder, e.clock.At(begin), e.clock.At(end))
	v := e.event(sliceBegin, track, from, e.category(category), e.kernelName(kernel)).number("cycle", begin).number("cycles", end-begin)
	describe(v)
	v.done()
	e.end(track, to)
}

func (e *engine) addOccupancy(events []record.Occupancy) {
	for _, start := range e.older {
		e.arrive(start)
	}
	e.older = nil
	for _, event := range events {
		if event.Inferred {
			continue
		}
		e.leave(event.Place, event.Time, !event.Start)
		if event.Start {
			e.arrive(event)
		}
	}
}

func (e *engine) arrive(start record.Occupancy) {
	e.resident[start.Place] = start
	e.gauge(start.Place, start.Time, +1)
}

func (e *engine) leave(place record.Place, time int64, ended bool) {
	start, ok := e.resident[place]
	if !ok {
		return
	}
	delete(e.resident, place)
	e.gauge(place, time, -1)
	if e.otherWaves && !e.traced[place] {
		e.wave(OtherWaves, start.Kernel, place, start.Time, time, func(v *event) { v.incomplete(!ended || start.Inferred) })
	}
}

func (v *event) incomplete(is bool) {
	if is {
		v.number("incomplete", 1)
	}
}

// A gauge is a counter track that gets one value for each time.
type gauge struct {
	track       uint64
	time, value int64
}

func (e *engine) gauge(place record.Place, time, change int64) {
	if !e.occupancy || time >= e.overviewEnd {
		return
	}
	time, place = e.clock.At(time), cuOf(place)
	if e.engineGauge == nil {
		e.engineGauge = &gauge{track: e.newCounter(e.root, fmt.Sprintf("SE %d resident waves", e.se), 0), time: time}
	}
	if e.gauges[place] == nil {
		e.gauges[place] = &gauge{
			track: e.newCounter(e.cu(place), fmt.Sprintf("SE %d %s resident waves", e.se, e.cuName(place)), 0), time: time,
		}
	}
	for _, g := range []*gauge{e.engineGauge, e.gauges[place]} {
		if time > g.time {
			e.count(g.track, g.time, e.category(Occupancy), g.value)
			g.time = time
		}
		g.value += change
	}
}

func (e *engine) addCounters(sample record.Counter) {
	if sample.Time >= e.overviewEnd {
		return
	}
	// A sample counts since the one before, and a track shows a value until the next.
	bank := [2]uint8{sample.CU, sample.Bank}
	since, known := e.sampled[bank]
	if !known {
		since = max(min(e.origin, sample.Time), sample.Time-cmp.Or(e.piece.Info.CounterInterval, sample.Time))
	}
	e.sampled[bank] = sample.Time
	for i, value := range sample.Values {
		n, names := len(sample.Values)*int(sample.Bank)+i, e.stream.Dispatch.CounterNames
		if len(names) > 0 && n >= len(names) {
			return // the bank's unused values
		}
		key := [2]uint8{sample.CU, uint8(n)}
		if e.counterTracks[key] == 0 {
			place, name := record.Place{CU: sample.CU}, fmt.Sprint("counter ", n)
			if len(names) > 0 {
				name = names[n]
			}
			e.counterTracks[key] = e.newCounter(e.cu(place), fmt.Sprintf("SE %d %s %s", e.se, e.cuName(place), name), 1+n)
		}
		e.count(e.counterTracks[key], e.clock.At(since), e.category(Counters), int64(value))
	}
}

func (e *engine) instant(time int64, category Category, name string) *event {
	if e.eventTrack == 0 {
		e.eventTrack = e.newTrack(e.root, string(Events), 1)
	}
	return e.event(instant, e.eventTrack, e.clock.At(time), e.category(category), e.name(name)).number("cycle", time)
}

func (e *engine) addEvents(b *record.Batch) {
	for _, event := range b.Events {
		if event.Time < e.overviewEnd {
			e.instant(event.Time, Events, event.Kind.String()).done()
		}
	}
	for _, d := range b.Dispatches {
		if d.Time < e.overviewEnd {
			e.instant(d.Time, Events, "launch").text("kernel", e.stream.Dispatch.KernelName(b.Kernels[d.Kernel])).
				text("workgroup", fmt.Sprintf("%d x %d x %d", d.WorkgroupSize[0], d.WorkgroupSize[1], d.WorkgroupSize[2])).
				number("vgprs", int64(d.VGPRs)).number("sgprs", int64(d.SGPRs)).number("lds_bytes", int64(d.LDSBytes)).done()
		}
	}
}

// finish ends what the stream left open, and marks where events stop early.
func (e *engine) finish(end int64) {
	for _, place := range slices.SortedFunc(maps.Keys(e.resident), record.Place.Compare) {
		e.leave(place, end, false)
	}
	gauges := []*gauge{e.engineGauge}
	for _, place := range slices.SortedFunc(maps.Keys(e.gauges), record.Place.Compare) {
		gauges = append(gauges, e.gauges[place])
	}
	for _, g := range gauges {
		if g != nil {
			e.count(g.track, g.time, e.category(Occupancy), g.value)
		}
	}
	if e.detailEnd < end {
		e.instant(e.detailEnd, "diagnostics", "instructions and states are left out from here on").done()
	}
	if e.overviewEnd < end {
		e.instant(e.overviewEnd, "diagnostics", "waves, counters and markers are left out from here on").done()
	}
}
