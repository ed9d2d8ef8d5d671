package viewerdir

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

const (
	// batchCycles is how far the clock moves in one batch. It is a multiple of the
	// 8 cycles of packed occupancy.
	batchCycles = 1 << 15
	// maxLiveWaves is more than a compute unit holds. Further waves wait their turn.
	maxLiveWaves = 128
)

// A reader turns one engine's files into batches. Like the decoder it moves
// through time, with all resident waves in step, so memory does not depend on
// how long they are.
type reader struct {
	dir   *directory
	code  *Code
	se    int
	size  int64
	batch record.Batch
	// horizon is the time up to which records have been delivered, and end the
	// latest time in them.
	horizon, end int64

	occupancy  *feed[record.Occupancy]
	events     *feed[Event]
	counters   *feed[record.Counter]
	realtime   *feed[record.Realtime]
	shaderData *feed[record.ShaderData]
	otherSIMD  *feed[record.OtherSIMD]

	waiting []waveEntry
	live    []*liveWave
	// spare has waves of earlier batches that have ended, for the room in their lists.
	spare   reuse.Pool[liveWave]
	waves   int
	endings *endings
	started map[start]started
	// resident has the start of the wave in each slot.
	resident map[record.Place]start
	// sampled has the time of each compute unit's latest sample of bank 0.
	sampled [record.MaxCUsPerArray]int64

	faulty                           map[string]bool
	firstFault                       error
	unresolved, misfits, cut, losses int64
}

// newReader starts to read one of [directory.Engines]. The reader must be closed.
func (d *directory) newReader(se int, size int64) *reader {
	e, code := d.engines[se], d.code()
	r := &reader{
		dir: d, code: code, se: se, size: size, waiting: e.waves, batch: record.Batch{Kernels: code.kernels, Code: code.code},
		started: map[start]started{}, resident: map[record.Place]start{}, faulty: map[string]bool{},
	}
	r.describe()
	var counterFiles []string
	if d.folder.File(CounterFile(se)) != nil {
		counterFiles = []string{CounterFile(se)}
	}
	r.occupancy = newFeed(r, r.at(OccupancyFile, e.occupancy), r.readOccupancy)
	r.events = newFeed(r, r.at(OccupancyFile, e.events), readEvent)
	r.counters = newFeed(r, r.under("data", counterFiles, nil), readCounter)
	r.realtime = newFeed(r, r.at(RealtimeFile, e.realtime), readRealtime)
	r.shaderData = newFeed(r, r.under("records", e.shaderData, nil), readShaderData)
	r.otherSIMD = r.newOtherSIMDFeed(e.otherSIMD)
	return r
}

// describe finds the traced unit, which is the same on every engine.
func (r *reader) describe() {
	d := r.dir
	target := gpu.ArchFor(d.generation, d.code().GPU.Target).Target
	if d.Extension != nil {
		if i := slices.IndexFunc(d.Extension.Engines, func(e Engine) bool { return e.SE == r.se }); i >= 0 {
			r.batch.Info, r.end = record.StreamInfo(d.Extension.Engines[i].Info), d.Extension.Engines[i].End
			r.batch.Info.Generation, r.batch.Info.Target = d.generation, target
			return
		}
	}
	info := &r.batch.Info
	info.Generation, info.Target, info.RealtimeHz = d.generation, target, d.realtimeHz
	for _, se := range slices.Insert(d.Engines(), 0, r.se) {
		if waves := d.engines[se].waves; len(waves) > 0 {
			file, _ := d.survey(waves[0]) // a fault shows when the wave is read
			file.close()
			info.TracedSA, info.TracedCU, info.TracedSIMDs = file.unit.SA, file.unit.CU, 1<<waves[0].simd
			if gpu.ArchOf(d.generation).TracesWholeCU {
				info.TracedSIMDs = 0xF
			}
			return
		}
	}
}

func (r *reader) fault(name string, err error) {
	if err != nil {
		r.faulty[name], r.firstFault = true, cmp.Or(r.firstFault, err)
	}
}

func (r *reader) faultIn(s *scanner) { r.fault(s.file.Name, s.explain()) }

func (r *reader) feeds() []anyFeed {
	list := []anyFeed{r.occupancy, r.events, r.counters, r.realtime, r.shaderData, r.otherSIMD}
	for _, w := range r.live {
		list = append(list, w)
	}
	return list
}

// Close releases the files.
func (r *reader) Close() {
	for _, s := range r.feeds() {
		s.close()
	}
}

// Position counts the waves that have begun as read.
func (r *reader) Position() int64 {
	return r.size - r.size*int64(len(r.waiting)+1)/int64(len(r.dir.engines[r.se].waves)+1)
}

// due returns the time of the first record that can be delivered.
func (r *reader) due() int64 {
	due := int64(never)
	if len(r.waiting) > 0 && len(r.live) < maxLiveWaves {
		due = r.waiting[0].begin
	}
	for _, s := range r.feeds() {
		due = min(due, s.due())
	}
	return due
}

// Next returns the next batch, which is valid until the next call. It must not
// be called after the last one.
func (r *reader) Next() *record.Batch {
	b := &r.batch
	b.Reset()
	if due := r.due(); due != never {
		horizon := due&^7 + batchCycles
		if room := maxLiveWaves - len(r.live); len(r.waiting) > room {
			horizon = min(horizon, max(due+8, r.waiting[room].begin)&^7) // so that waves begin in the batch of their starts
		}
		r.horizon = max(r.horizon, horizon)
	}
	r.takeEngineRecords()
	r.takeWaves()
	b.Time = r.horizon
	if len(r.waiting) > 0 {
		b.Time = min(b.Time, r.waiting[0].begin)
	}
	// The last batch's time is the stream's end, so no earlier one may pass it.
	b.Time = min(b.Time, r.end)
	b.Last = r.due() == never
	if b.Last {
		b.Time, b.Diagnostics = r.end, r.diagnostics()
	}
	return b
}

func (r *reader) takeEngineRecords() {
	b := &r.batch
	b.Occupancy = r.occupancy.take(b.Occupancy, r.horizon)
	b.Counters = r.counters.take(b.Counters, r.horizon)
	b.Realtime = r.realtime.take(b.Realtime, r.horizon)
	b.ShaderData = r.shaderData.take(b.ShaderData, r.horizon)
	b.OtherSIMD = r.otherSIMD.take(b.OtherSIMD, r.horizon)
	for _, event := range r.events.take(nil, r.horizon) {
		r.addEvent(event)
	}
	clear(r.started)
	for i, event := range b.Occupancy {
		s := startOf(event.Place, event.Time)
		r.end = max(r.end, event.Time)
		if event.Start {
			r.started[s], r.resident[event.Place] = started{event.Kernel, i}, s
		} else {
			delete(r.resident, event.Place)
		}
	}
	if r.dir.Extension != nil {
		return
	}
	for _, c := range b.Counters {
		if gap := c.Time - r.sampled[c.CU]; c.Bank == 0 && gap > 0 {
			if r.sampled[c.CU] != 0 {
				b.Info.CounterInterval = min(cmp.Or(b.Info.CounterInterval, gap), gap)
			}
			r.sampled[c.CU] = c.Time
		}
	}
}

func (r *reader) takeWaves() {
	older := len(r.live)
	for ; len(r.waiting) > 0 && r.waiting[0].begin < r.horizon && len(r.live) < maxLiveWaves; r.waiting = r.waiting[1:] {
		if w := r.openWave(r.waiting[0]); w != nil {
			r.live = append(r.live, w)
		}
	}
	// Waves that begin together are numbered as in the raw trace.
	order := func(w *liveWave) int { return r.started[startOf(w.part.Place, w.part.Begin)].order }
	slices.SortStableFunc(r.live[older:], func(a, b *liveWave) int {
		return cmp.Or(cmp.Compare(a.part.Begin, b.part.Begin), cmp.Compare(order(a), order(b)))
	})
	for _, w := range r.live[older:] {
		w.part.ID = r.waves
		r.waves++
	}
	for _, w := range r.live {
		w.advance(r)
		p := &w.part
		r.end = max(r.end, min(p.End, r.horizon))
		if s, stays := r.resident[p.Place]; p.Last && !w.described && stays && s == startOf(p.Place, p.Begin) && r.occupancy.due() == never {
			p.Complete = false
			r.cut++
		}
		if p.First || p.Last || len(p.Instructions)+len(p.States) > 0 {
			r.batch.Waves = append(r.batch.Waves, *p)
		}
		p.First = false
	}
	r.live = slices.DeleteFunc(r.live, func(w *liveWave) bool {
		if w.part.Last {
			w.close()
			r.spare.Put(w)
		}
		return w.part.Last
	})
}

func (r *reader) diagnostics() []record.Diagnostic {
	findings := r.dir.carried(&r.se)
	if r.firstFault != nil {
		findings = append(findings, damage(record.Error, r.firstFault, int64(len(r.faulty))))
	}
	if r.misfits > 0 {
		findings = append(findings, record.Diagnostic{Severity: record.Warning, Kind: record.CodeMismatch, Count: r.misfits, Message: fmt.Sprintf(
			"%s does not fit some executed instructions (%d), which have no address; the others' may be wrong too, so copy the viewer directory again, whole, from one run",
			CodeFile, r.misfits)})
	}
	add := func(severity record.Severity, kind record.DiagnosticKind, count int64, format string) {
		if count > 0 && r.dir.Extension == nil {
			findings = append(findings, record.Diagnostic{Severity: severity, Kind: kind, Count: count, Message: fmt.Sprintf(format, count)})
		}
	}
	add(record.Error, record.PacketsLost, r.losses, "the GPU dropped trace packets (%d times), so instructions are missing; capture again with fewer counters or engines")
	add(record.Error, record.CutOff, r.cut, "the trace ends before some instruction-traced waves do (%d); capture again with a larger buffer")
	add(record.Warning, record.Unstitched, r.unresolved,
		"the directory has no address for some executed instructions (%d); give the .att files and code objects that it was made from")
	return findings
}
