package viewer

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/export/internal/walk"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/source/viewerdir"
	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/record"
)

// layoutVersion is that of the six-value occupancy that every viewer reads.
const layoutVersion = "3.0.0"

// A directory writes the files of one dispatch.
type directory struct {
	folder    *staging.Folder
	dispatch  *att.Dispatch
	index     *index
	listing   *listing
	states    *stateCounts
	waves     *waveWriter
	waveCount int

	ids walk.Catalog
	// kernels and kernelNames are indexed by kernel id.
	kernels     []record.Address
	kernelNames []string

	// These have a member for each engine so far.
	allOccupancy, allEvents, allRealtime *list
	realtimeHz                           uint64
	// These are the current engine's.
	occupancy, events, realtime, counters *list
	shaderData, otherSIMD                 *series
}

func newDirectory(folder *staging.Folder, dispatch *att.Dispatch) *directory {
	d := &directory{
		folder: folder, dispatch: dispatch, index: newIndex(folder, dispatch),
		listing: newListing(dispatch), states: newStateCounts(folder),
		kernels: make([]record.Address, 1), kernelNames: []string{"0 / 0x0"},
		allOccupancy: newList(folder), allEvents: newList(folder), allRealtime: newList(folder),
		occupancy: newList(folder), events: newList(folder), realtime: newList(folder), counters: newList(folder),
	}
	d.waves = newWaveWriter(d)
	d.ids.NewKernel = func(_ int32, _ *att.Dispatch, at walk.Location) {
		d.kernels, d.kernelNames = append(d.kernels, at.Address), append(d.kernelNames, walk.Symbol(dispatch, at))
	}
	return d
}

func cuNumber(sa, cu uint8) int64 { return int64(sa)<<viewerdir.ArrayBit | int64(cu) }

func (d *directory) add(p *walk.Piece) {
	se := p.Stream.SE
	d.ids.Enter(p.Stream, p.Batch)
	d.listing.enter(p)
	if p.First {
		d.shaderData = newSeries(d.folder, fmt.Sprint("shaderdata_", se), "shaderdata",
			"records", `"time","value","cu","simd","wave_id","flags"`)
		d.otherSIMD = newSeries(d.folder, fmt.Sprint("other_simd_se", se), "OTHER_SIMD_INSTRUCTIONS",
			"instructions", `"time","duration","category"`)
	}
	for _, e := range p.Occupancy {
		var start int64
		if e.Start {
			start = 1
		}
		d.occupancy.row(e.Time, cuNumber(e.Place.SA, e.Place.CU), int64(e.Place.SIMD),
			int64(e.Place.Slot), start, int64(d.ids.Kernel(e.Kernel)))
	}
	d.addEvents(p.Dispatches, p.Events)
	for _, c := range p.Counters {
		d.counters.row(c.Time, int64(c.Values[0]), int64(c.Values[1]), int64(c.Values[2]), int64(c.Values[3]), int64(c.CU), int64(c.Bank))
	}
	for _, r := range p.Realtime {
		d.realtime.next().Printf("[%d,%d]", r.Time, r.Ticks)
	}
	for _, v := range p.ShaderData {
		d.shaderData.add(v.Time, v.Time, int64(v.Value), cuNumber(v.Place.SA, v.Place.CU),
			int64(v.Place.SIMD), int64(v.Place.Slot), int64(v.Flags))
	}
	for _, o := range p.OtherSIMD {
		d.otherSIMD.setWGP(cuNumber(o.SA, o.CU))
		d.otherSIMD.add(o.Time+o.Duration, o.Time, o.Duration, int64(o.Category))
	}
	for i := range p.Waves {
		d.waves.add(se, &p.Waves[i])
		if p.Waves[i].First {
			d.waveCount++
		}
	}
	if p.Last {
		d.endStream(se, p.Batch)
	}
}

// The most that can be read back. Tests lower them.
var maxWaves, maxLines = viewerdir.MaxWaves, viewerdir.MaxCodeRows

// err returns what keeps the directory from being written, or read again.
func (d *directory) err() error {
	if d.waveCount > maxWaves || len(d.listing.lines) > maxLines {
		return fmt.Errorf("%s: "+
			"dispatch %d has more than the %d instruction-traced waves or %d lines of code that a viewer directory may have; "+
			"narrow the export with --se, --kernel or --wave",
			d.dispatch.Process, d.dispatch.ID, maxWaves, maxLines)
	}
	return d.folder.Err()
}

// addEvents merges the two kinds in order of time.
func (d *directory) addEvents(launches []record.Dispatch, events []record.Event) {
	for len(launches)+len(events) > 0 {
		var e viewerdir.Event
		if len(events) == 0 || len(launches) > 0 && launches[0].Time <= events[0].Time {
			e, launches = d.launchEvent(launches[0]), launches[1:]
		} else {
			e = viewerdir.Event{Kind: viewerdir.KindEvent, Time: events[0].Time, Type: viewerdir.EventTypes[events[0].Kind]}
			events = events[1:]
		}
		d.events.next().Printf("%s", marshal(e))
	}
}

func (d *directory) launchEvent(l record.Dispatch) viewerdir.Event {
	id := d.ids.Kernel(l.Kernel)
	launched := &viewerdir.Launched{
		Kernel: uint32(id), KernelName: d.kernelNames[id],
		UserSGPRs: uint16(l.UserSGPRs), VGPRs: uint16(l.VGPRs), SGPRs: uint16(l.SGPRs), LDSBytes: uint32(l.LDSBytes),
		X: l.WorkgroupSize[0], Y: l.WorkgroupSize[1], Z: l.WorkgroupSize[2], PacketAddress: l.PacketAddress,
		WaveSize: uint8(l.WaveSize), Scratch: l.Scratch, Rsrc1: l.Rsrc1, Rsrc2: l.Rsrc2,
	}
	launched.Entry.CodeObject, launched.Entry.PC = d.kernels[id].CodeObject, d.kernels[id].PC
	return viewerdir.Event{Kind: viewerdir.KindDispatch, Time: l.Time, Engine: l.Queue.Engine, Pipe: l.Queue.Pipe, Launched: launched}
}

func (d *directory) endStream(se int, last *record.Batch) {
	key := fmt.Sprintf(`"%d":`, se)
	move := func(from, to *list, before, after string) {
		if from.count > 0 {
			from.moveTo(to.next().Part, before, after)
		}
	}
	move(d.occupancy, d.allOccupancy, key+"[", "]")
	move(d.events, d.allEvents, key+"[", "]")
	move(d.realtime, d.allRealtime, fmt.Sprintf(`"SE%d":[`, se), "]")
	move(d.waves.endStream(), d.index.waves, key+"{", "}")
	move(d.waves.quiet, d.index.quietWaves, key+"[", "]")
	move(d.shaderData.finish(), d.index.shaderData, key+"[", "]")
	move(d.otherSIMD.finish(), d.index.otherSIMD, key+"[", "]")
	// The viewer opens the counter file of every engine that has waves.
	if d.counters.count > 0 || len(d.dispatch.CounterNames) > 0 {
		file := d.folder.Part()
		d.counters.moveTo(file, `{"data":[`, "]}\n")
		file.Keep(viewerdir.CounterFile(se))
	}
	d.realtimeHz = cmp.Or(d.realtimeHz, last.Info.RealtimeHz)
	d.index.extension.Engines = append(d.index.extension.Engines, viewerdir.Engine{SE: se, Info: viewerdir.Info(last.Info), End: last.Time})
}

// finish writes all but the index, which waits for the diagnostics.
func (d *directory) finish(ctx context.Context, stats *staging.File, sources *addresstable.Sources) error {
	names := map[string]string{}
	for id, name := range d.kernelNames {
		names[strconv.Itoa(id)] = name
	}
	d.allOccupancy.next().Printf(`"dispatches":%s,"version":%q`, marshal(names), layoutVersion)
	if d.allEvents.count > 0 {
		d.allEvents.moveTo(d.allOccupancy.next().Part, `"events":{`, "}")
	}
	file := d.folder.Part()
	d.allOccupancy.moveTo(file, "{", "}\n")
	file.Keep(viewerdir.OccupancyFile)

	if d.allRealtime.count > 0 {
		d.allRealtime.next().Printf(`"metadata":{"descriptor":"[gfx_clock, realtime_clock]","frequency":%d}`, d.realtimeHz)
		d.allRealtime.moveTo(file, "{", "}\n")
		file.Keep(viewerdir.RealtimeFile)
	}
	d.listing.writeCode(d.folder, d.kernels)
	d.listing.writeSnapshots(d.folder, sources)
	d.index.suspend(d.kernels)
	return cmp.Or(d.states.write(ctx), d.listing.writeStats(stats), stats.Close(), d.err())
}

// A series writes one engine's shader data or other-SIMD records, in files of
// bounded size.
type series struct {
	folder                    *staging.Folder
	prefix, kind, key, schema string
	rows, files               *list
	begin, end                int64
	// wgp is the workgroup processor of the current file, or -1.
	wgp int64
}

func newSeries(folder *staging.Folder, prefix, kind, key, schema string) *series {
	return &series{
		folder: folder, prefix: prefix, kind: kind, key: key, schema: schema, rows: newList(folder), files: newList(folder), wgp: -1,
	}
}

func (s *series) setWGP(wgp int64) {
	if wgp != s.wgp {
		s.closeFile()
		s.wgp = wgp
	}
}

// add takes a row that begins with its time, and the time at which it ends.
func (s *series) add(end int64, row ...int64) {
	const rowsInFile = 1 << 16
	if s.rows.count == 0 {
		s.begin = row[0]
	}
	s.end = end
	s.rows.row(row...)
	if s.rows.count == rowsInFile {
		s.closeFile()
	}
}

func (s *series) closeFile() {
	if s.rows.count == 0 {
		return
	}
	file, name := s.folder.Part(), fmt.Sprintf("%s_%d.json", s.prefix, s.files.count)
	file.Printf(`{"type":%q,"begin_time":%d,"end_time":%d,"%[4]s_schema":[%[5]s],"%[4]s_count":%[6]d,`,
		s.kind, s.begin, s.end, s.key, s.schema, s.rows.count)
	if s.wgp >= 0 {
		file.Printf(`"wgp":%d,`, s.wgp)
	}
	s.rows.moveTo(file, `"`+s.key+`":[`, "]}\n")
	file.Keep(name)
	s.files.next().Printf("[%q,%d,%d]", name, s.begin, s.end)
}

// finish returns the index's entries for the files.
func (s *series) finish() *list {
	s.closeFile()
	return s.files
}

// An index writes filenames.json.
type index struct {
	file                                     *staging.Part
	dispatch                                 *att.Dispatch
	waves, quietWaves, shaderData, otherSIMD *list
	extension                                viewerdir.Extension
}

func newIndex(folder *staging.Folder, d *att.Dispatch) *index {
	return &index{file: folder.Part(), dispatch: d, waves: newList(folder), quietWaves: newList(folder),
		shaderData: newList(folder), otherSIMD: newList(folder)}
}

// suspend writes what is known when the dispatch ends, and lets go of its memory.
func (x *index) suspend(kernels []record.Address) {
	const anyGeneration = 9 // the viewer needs one, even if no stream could be read
	generation, family := cmp.Or(x.dispatch.GPU().Generation, anyGeneration), "vega"
	if gpu.ArchOf(generation).HasWGP {
		family = "navi"
	}
	x.file.Printf(`{"counter_names":%s,"gfxip":%d,"gfxv":%q,"global_begin_time":0,"version":%q`,
		marshal(append([]string{}, x.dispatch.CounterNames...)), generation, family, layoutVersion)
	x.waves.moveTo(x.file, `,"wave_filenames":{`, "}")
	if x.shaderData.count > 0 {
		x.shaderData.moveTo(x.file, `,"shaderdata_filenames":{`, "}")
	}
	if x.otherSIMD.count > 0 {
		x.otherSIMD.moveTo(x.file, `,"other_simd_filenames":{`, "}")
	}
	if x.quietWaves.count > 0 {
		x.quietWaves.moveTo(x.file, `,"`+viewerdir.QuietWavesKey+`":{`, "}")
	}
	x.file.Flush()
	x.file.Buf, x.waves, x.quietWaves, x.shaderData, x.otherSIMD = nil, nil, nil, nil, nil
	for _, k := range kernels {
		x.extension.Kernels = append(x.extension.Kernels, [2]uint64{k.CodeObject, k.PC})
	}
}

func (x *index) finish(diagnostics []att.Diagnostic) {
	e, d := &x.extension, x.dispatch
	e.FormatVersion, e.Agent, e.Dispatch, e.GPU = viewerdir.FormatVersion, d.Agent, d.ID, viewerdir.GPU(d.GPU())
	e.Launches, e.Diagnostics = []viewerdir.Launch{}, []viewerdir.Diagnostic{}
	for _, launch := range d.Launches {
		e.Launches = append(e.Launches, viewerdir.Launch(launch))
	}
	for _, f := range diagnostics {
		e.Diagnostics = append(e.Diagnostics, viewerdir.Diagnostic{DiagnosticRow: f.Row()})
	}
	x.file.Printf(`,"attkit":%s}`+"\n", marshal(e))
	x.file.Keep(viewerdir.IndexFile)
}
