package viewerdir

import "github.com/attkit/attkit/record"

// A liveWave is a wave that has begun and is not wholly delivered.
type liveWave struct {
	// part is what the next batch gets.
	part         record.Wave
	file         waveFile
	instructions *feed[record.Instruction]
	states       *feed[record.Segment]
	held         []record.Instruction
	// given is a timeline that comes from no file.
	given []record.Segment
	// described is set if the file says whether the wave is complete.
	described bool
}

// A waveFile is what one look through a wave's file finds. It must be closed.
type waveFile struct {
	unit                   record.Place
	extension              *WaveExtension
	instructions, timeline span
	// scanner is nil if there is no file. It keeps its buffer if that holds all that it has read.
	scanner *scanner
}

func (f *waveFile) close() {
	if f.scanner != nil {
		f.scanner.close()
	}
}

// survey reads a wave's file apart from its long arrays. It keeps what comes
// before any damage.
func (d *directory) survey(entry waveEntry) (file waveFile, err error) {
	if q := entry.quiet; q != nil {
		return waveFile{unit: unitOf(q.CU), extension: &q.WaveExtension}, nil
	}
	found, err := d.file(entry.file)
	if err != nil {
		return file, err
	}
	s := newScanner(found, 0)
	if !s.seek("wave") {
		s.failf("it holds no wave")
	}
	for key := range s.members() {
		switch key {
		case "cu":
			file.unit = s.place(s.integer(), 0, 0)
		case "instructions":
			file.instructions = s.locateRows()
		case "timeline":
			file.timeline = s.locateRows()
		case "attkit":
			s.decode(&file.extension)
		default:
			s.skipRows()
		}
	}
	if file.scanner = s; s.base != 0 {
		s.close()
	}
	s.closeFile()
	return file, s.explain()
}

func (s *scanner) locateRows() span {
	array := span{begin: s.offset()}
	if s.skipRows(); s.err == nil {
		array.end = s.offset()
	}
	return array
}

// openWave returns nil for a wave of which nothing can be read.
func (r *reader) openWave(entry waveEntry) *liveWave {
	file, err := r.dir.survey(entry)
	if r.fault(entry.file, err); err != nil && file.instructions.begin == 0 {
		file.close()
		return nil
	}
	place := file.unit
	place.SIMD, place.Slot = entry.simd, entry.slot
	w := r.spare.Get()
	*w = liveWave{file: file, held: w.held[:0], part: record.Wave{
		Place: place, Begin: entry.begin, End: entry.end, First: true, Complete: err == nil, Workgroup: -1,
		Kernel: r.started[startOf(place, entry.begin)].kernel, Instructions: w.part.Instructions[:0], States: w.part.States[:0],
	}}
	w.feedInstructions(r)
	w.feedStates(r)
	if q := entry.quiet; q != nil {
		w.given = []record.Segment{segmentOf(q.Timeline[0]), segmentOf(q.Timeline[1])}
	}
	if x := file.extension; x != nil {
		w.described = true
		w.part.Kernel, w.part.Workgroup, w.part.Complete = r.code.byKernelID[int64(x.Kernel)], int(max(x.Workgroup, -1)), w.part.Complete && x.Complete
		w.part.ContextSaves, w.part.Mismatches = int(x.ContextSaves), w.part.Mismatches+int(x.Mismatches)
		w.part.Broken = x.Broken
	} else if start, ok := r.code.functionAt(r.code.code[w.instructions.next.Code].Address); ok && w.part.Kernel == 0 {
		w.part.Kernel = r.code.byFunction[start]
	}
	return w
}

// faultFor returns what a feed calls when its array is damaged.
func (w *liveWave) faultFor(r *reader) func(*scanner) {
	return func(s *scanner) {
		w.part.Complete = false
		r.faultIn(s)
	}
}

func (w *liveWave) feedInstructions(r *reader) {
	if r.endings == nil {
		r.endings = new(endings)
	}
	noteUnresolved := func(count int) {
		if !r.code.refused {
			r.unresolved += int64(count)
		}
	}
	w.instructions = &feed[record.Instruction]{
		open: within(w.file.scanner, w.file.instructions), fault: w.faultFor(r),
		read: func(s *scanner) (record.Instruction, int64) {
			var v [5]int64
			s.row(v[:], len(v))
			stall := max(s.time(v[2]), 0)
			inst := record.Instruction{Time: s.time(v[0]), Category: category(v[1]), Stall: stall, Duration: max(s.time(v[3]), stall)}
			var misfit bool
			switch inst.Code, misfit = r.code.resolve(v[4], inst.Category); {
			case s.err != nil:
			case misfit:
				r.misfits++
				w.part.Mismatches++
			case inst.Code == 0:
				noteUnresolved(1)
			}
			return inst, inst.Time
		},
		readPlain: func(s *scanner, rows []record.Instruction, horizon int64) int {
			n, unresolved := s.plainInstructions(rows, horizon, r.endings, r.code)
			noteUnresolved(unresolved)
			return n
		},
	}
	w.instructions.advance()
}

func (w *liveWave) feedStates(r *reader) {
	clock := w.part.Begin
	w.states = &feed[record.Segment]{
		open: within(w.file.scanner, w.file.timeline), fault: w.faultFor(r),
		read: func(s *scanner) (record.Segment, int64) {
			var v [2]int64
			s.row(v[:], len(v))
			segment, start := s.segment(v), clock
			clock += segment.Duration
			return segment, start
		},
		readPlain: func(s *scanner, rows []record.Segment, horizon int64) (n int) {
			n, clock = s.plainSegments(rows, clock, horizon)
			return n
		},
	}
	w.states.advance()
}

// due returns the time of the next thing that the wave does.
func (w *liveWave) due() int64 {
	if due := min(w.instructions.due(), w.states.due()); due != never {
		return due
	}
	return w.part.End
}

func (w *liveWave) close() {
	w.instructions.close()
	w.states.close()
	w.file.close()
}

// advance fills the wave's part up to the reader's horizon.
func (w *liveWave) advance(r *reader) {
	p, horizon := &w.part, r.horizon
	p.Instructions = r.joinBarriers(w.instructions.take(append(p.Instructions[:0], w.held...), horizon))
	p.States, w.given = tidy(w.states.take(append(p.States[:0], w.given...), horizon)), nil
	p.Last = w.instructions.due() == never && w.states.due() == never && p.End < horizon
	// As in the decoder, the latest instruction waits, so that the last one, which
	// can outlast the wave, comes with the wave's end.
	w.held = w.held[:0]
	if last := len(p.Instructions) - 1; last >= 0 && !p.Last {
		w.held, p.Instructions = append(w.held, p.Instructions[last]), p.Instructions[:last]
	}
}

func segmentOf(row [2]int64) record.Segment {
	return record.Segment{State: record.State(row[0]), Duration: max(row[1], 0)}
}

// segment checks a row of a timeline.
func (s *scanner) segment(row [2]int64) record.Segment {
	s.small("state", row[0], int64(record.StateStall)+1)
	s.time(row[1])
	return segmentOf(row)
}

// tidy drops empty segments and joins neighbours of one state.
func tidy(segments []record.Segment) []record.Segment {
	n := 0
	for n < len(segments) && segments[n].Duration > 0 && (n == 0 || segments[n].State != segments[n-1].State) {
		n++
	}
	kept := segments[:n]
	for _, segment := range segments[n:] {
		if n := len(kept); n > 0 && kept[n-1].State == segment.State {
			kept[n-1].Duration += segment.Duration
		} else if segment.Duration > 0 {
			kept = append(kept, segment)
		}
	}
	return kept
}

// A start identifies a wave's start as far as packed occupancy does.
type start struct {
	place  record.Place
	eighth int64
}

// A started wave is one whose start is in the current batch.
type started struct {
	kernel record.KernelID
	// order is the start's position among the batch's events.
	order int
}

func startOf(place record.Place, time int64) start {
	place.SA = 0
	return start{place, time / 8}
}
