package viewer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/attkit/attkit/internal/source/viewerdir"
	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/table/textfile"
	"github.com/attkit/attkit/record"
)

// A waveWriter writes a directory's wave files.
type waveWriter struct {
	*directory
	live  map[int]*wave
	spare []*wave
	// slots has the index's entries for each SIMD and slot of the current engine.
	slots map[record.Place]*list
	// quiet has its waves that get no file.
	quiet *list
}

// A wave is a wave file in the making. The file grows with the instructions; the
// other two lists follow them at the end.
type wave struct {
	file              *staging.Part
	instructions      int64
	timeline, waitcnt *list
	waits             waitQueues
	// busyUntil is the latest end of an instruction.
	busyUntil int64
	// open is the timeline's last segment, which may yet grow, and clock its end.
	open        record.Segment
	clock       int64
	firstStates [2][2]int64
}

func newWaveWriter(d *directory) *waveWriter {
	return &waveWriter{directory: d, live: map[int]*wave{}, slots: map[record.Place]*list{}, quiet: newList(d.folder)}
}

func (ww *waveWriter) add(se int, part *record.Wave) {
	if part.First {
		ww.live[part.ID] = ww.begin(part)
	}
	w := ww.live[part.ID]
	ww.addInstructions(w, part.Instructions)
	for _, segment := range part.States {
		if segment.State != w.open.State {
			ww.changeState(w, segment.State)
		}
		w.open.Duration += segment.Duration
		w.clock += segment.Duration
	}
	if part.Last {
		ww.changeState(w, record.StateEmpty)
		ww.end(se, w, part)
		delete(ww.live, part.ID)
		ww.spare = append(ww.spare, w)
	}
}

func (ww *waveWriter) begin(part *record.Wave) (w *wave) {
	if last := len(ww.spare) - 1; last >= 0 {
		w, ww.spare = ww.spare[last], ww.spare[:last]
	} else {
		w = &wave{file: ww.folder.Part(), timeline: newList(ww.folder), waitcnt: newList(ww.folder)}
	}
	w.instructions, w.busyUntil, w.clock, w.firstStates = 0, part.Begin, part.Begin, [2][2]int64{}
	w.waits.reset()
	w.file.Printf(`{"wave":{"begin":%d,"cu":%d,"simd":%d,"slot":%d,"instructions":[`,
		part.Begin, cuNumber(part.Place.SA, part.Place.CU), part.Place.SIMD, part.Place.Slot)
	return w
}

// addInstructions writes nearly all of a directory's bytes.
func (ww *waveWriter) addInstructions(w *wave, insts []record.Instruction) {
	b, lines := w.file.Buf, ww.listing.local
	for i := range insts {
		inst := &insts[i]
		l := lines[inst.Code]
		if l == nil {
			l = ww.listing.resolve(inst.Code)
		}
		w.instructions++
		if w.instructions > 1 {
			b = append(b, ',')
		}
		b = textfile.AppendInt(append(b, '['), inst.Time)
		b = textfile.AppendInt(append(b, ','), int64(inst.Category))
		b = textfile.AppendInt(append(b, ','), inst.Stall)
		b = textfile.AppendInt(append(b, ','), inst.Duration)
		b = append(textfile.AppendInt(append(b, ','), l.index), ']')
		if inst.Code == 0 {
			continue // as in AMD's totals, its time counts as idle before the next
		}
		l.hits++
		l.latency += inst.Duration
		l.stall += inst.Stall
		l.idle += max(0, inst.Time-w.busyUntil)
		w.busyUntil = max(w.busyUntil, inst.End())
		if l.rule != nil {
			w.waits.step(l.rule, l.index, w.waitcnt)
		}
	}
	w.file.Buf = b
	w.file.Spill()
}

func (ww *waveWriter) changeState(w *wave, to record.State) {
	if w.open.Duration > 0 {
		row := [2]int64{int64(w.open.State), w.open.Duration}
		if w.timeline.count < int64(len(w.firstStates)) {
			w.firstStates[w.timeline.count] = row
		}
		w.timeline.row(row[:]...)
	}
	ww.states.add(w.clock, w.open.State, to)
	w.open = record.Segment{State: to}
}

func (ww *waveWriter) end(se int, w *wave, part *record.Wave) {
	extension := viewerdir.WaveExtension{
		Kernel: uint32(ww.ids.Kernel(part.Kernel)), Complete: part.Complete, Workgroup: int8(part.Workgroup),
		ContextSaves: uint32(part.ContextSaves), Mismatches: uint32(part.Mismatches), Broken: part.Broken,
	}
	quiet := w.instructions == 0 && w.timeline.count < 3 // rocprofv3's rule, on which the files' numbers depend
	w.timeline.moveTo(w.file, `],"timeline":[`, "]")
	w.waitcnt.moveTo(w.file, `,"waitcnt":[`, "]")
	if quiet {
		w.file.Remove()
		ww.quiet.next().Printf("%s", marshal(viewerdir.QuietWave{
			Begin: part.Begin, End: part.End, CU: cuNumber(part.Place.SA, part.Place.CU),
			SIMD: int64(part.Place.SIMD), Slot: int64(part.Place.Slot),
			Timeline: w.firstStates, WaveExtension: extension,
		}))
		return
	}
	place := record.Place{SIMD: part.Place.SIMD, Slot: part.Place.Slot}
	if ww.slots[place] == nil {
		ww.slots[place] = newList(ww.folder)
	}
	slot := ww.slots[place]
	n := slot.count
	name := fmt.Sprintf("se%d_sm%d_sl%d_wv%d.json", se, place.SIMD, place.Slot, n)
	slot.next().Printf(`"%d":[%q,%d,%d]`, n, name, part.Begin, part.End)
	w.file.Printf(`,"end":%d,"id":%d,"attkit":%s},"name":"SE%d","duration":%d,"num_insts":%d,"num_stitched":%[6]d}`+"\n",
		part.End, n, marshal(extension), se, part.End-part.Begin, w.instructions)
	w.file.Keep(name)
}

// endStream returns the index's entries for the engine's SIMDs.
func (ww *waveWriter) endStream() *list {
	simds, slots := newList(ww.folder), newList(ww.folder)
	places := slices.SortedFunc(maps.Keys(ww.slots), record.Place.Compare)
	for i, place := range places {
		ww.slots[place].moveTo(slots.next().Part, fmt.Sprintf(`"%d":{`, place.Slot), "}")
		if i+1 == len(places) || places[i+1].SIMD != place.SIMD {
			slots.moveTo(simds.next().Part, fmt.Sprintf(`"%d":{`, place.SIMD), "}")
		}
	}
	clear(ww.slots)
	return simds
}
