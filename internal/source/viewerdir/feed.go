package viewerdir

import (
	"math"
	"slices"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/occupancy"
	"github.com/attkit/attkit/record"
)

// maxRowsAtOnce bounds what one feed adds to a batch.
const maxRowsAtOnce = 1 << 14

const never = math.MaxInt64

// A feed reads the rows of one or more arrays in step with a clock.
type feed[T any] struct {
	// open returns a scanner at the next array, or nil if there is none.
	open  func() *scanner
	read  func(*scanner) (row T, time int64)
	fault func(*scanner)
	// readPlain, if set, fills rows with some that are due before a horizon, as read
	// would, and returns how many.
	readPlain func(s *scanner, rows []T, horizon int64) int

	scanner *scanner
	// next is the row that is due at time, which is never once all are taken.
	next T
	time int64
}

// An anyFeed is a feed of any type.
type anyFeed interface {
	due() int64
	close()
}

func newFeed[T any](r *reader, open func() *scanner, read func(*scanner) (T, int64)) *feed[T] {
	f := &feed[T]{open: open, read: read, fault: r.faultIn}
	f.advance()
	return f
}

func (f *feed[T]) due() int64 { return f.time }

func (f *feed[T]) close() {
	if f.scanner != nil {
		f.scanner.close()
		f.scanner = nil
	}
}

func (f *feed[T]) advance() {
	for {
		inside := f.scanner != nil
		if !inside {
			if f.scanner = f.open(); f.scanner == nil {
				f.time = never
				return
			}
			inside = f.scanner.enter('[')
		}
		s := f.scanner
		if inside && s.more() {
			if f.next, f.time = f.read(s); s.time(f.time) == f.time && s.err == nil {
				return
			}
		}
		if inside && s.end != 0 && s.offset() != s.end {
			s.failf("an array is closed too early")
		}
		if s.err != nil {
			f.fault(s)
		}
		f.close()
	}
}

// take appends the rows that are due before horizon.
func (f *feed[T]) take(rows []T, horizon int64) []T {
	for limit := len(rows) + maxRowsAtOnce; f.time < horizon && len(rows) < limit; f.advance() {
		if rows = append(rows, f.next); f.readPlain != nil {
			rows = rows[:len(rows)+f.readPlain(f.scanner, rows[len(rows):min(cap(rows), limit)], horizon)]
		}
	}
	return rows
}

// at opens the one array at an offset of a file. Offset 0 means that there is none.
func (r *reader) at(name string, offset int64) func() *scanner {
	return func() (s *scanner) {
		if offset != 0 {
			s, offset = newScanner(r.dir.folder.File(name), offset), 0
		}
		return s
	}
}

// within opens one array of a wave's file.
func within(file *scanner, array span) func() *scanner {
	return func() (s *scanner) {
		if array.begin != 0 {
			s, array = file.fork(array), span{}
		}
		return s
	}
}

// under opens the array of a key in each of some files. prepare, if set, sees
// each file first.
func (r *reader) under(key string, names []string, prepare func(*scanner)) func() *scanner {
	return func() *scanner {
		for len(names) > 0 {
			name := names[0]
			names = names[1:]
			file, err := r.dir.file(name)
			if err == nil && prepare != nil {
				err = r.dir.scan(name, prepare)
			}
			if r.fault(name, err); file == nil {
				continue
			}
			s := newScanner(file, 0)
			if s.seek(key) || s.err != nil {
				return s
			}
			s.close()
		}
		return nil
	}
}

func (r *reader) readOccupancy(s *scanner) (record.Occupancy, int64) {
	if s.peek() != '[' {
		event := occupancy.Unpack(uint64(s.integer()))
		event.Kernel, event.Workgroup = r.code.byKernelID[int64(event.Kernel)], -1
		return event, event.Time
	}
	var v [8]int64
	s.row(v[:], 6)
	event := record.Occupancy{
		Time: max(v[0], 0), Place: s.place(v[1], v[2], v[3]), Start: v[4] != 0, Kernel: r.code.byKernelID[v[5]], Workgroup: -1,
		Queue: record.Queue{Engine: uint8(v[6]), Pipe: uint8(v[7])},
	}
	event.Inferred = event.Start && event.Time == 0 && event.Kernel == 0
	return event, event.Time
}

func readEvent(s *scanner) (event Event, time int64) {
	s.decode(&event)
	return event, event.Time
}

func (r *reader) addEvent(e Event) {
	b := &r.batch
	if kind := slices.Index(EventTypes[:], e.Type); e.Kind == KindEvent && kind >= 0 {
		b.Events = append(b.Events, record.Event{Time: e.Time, Kind: record.EventKind(kind)})
		if record.EventKind(kind) == record.EventPacketsLost {
			r.losses++
		}
	}
	if e.Kind != KindDispatch || e.Launched == nil {
		return
	}
	if !gpu.ArchOf(r.dir.generation).HasWGP {
		e.WaveSize = 64
	}
	b.Dispatches = append(b.Dispatches, record.Dispatch{
		Time: e.Time, Kernel: r.code.byKernelID[int64(e.Kernel)], Queue: record.Queue{Engine: e.Engine, Pipe: e.Pipe},
		WorkgroupSize: [3]uint32{e.X, e.Y, e.Z}, WaveSize: int(e.WaveSize), VGPRs: int(e.VGPRs), SGPRs: int(e.SGPRs), UserSGPRs: int(e.UserSGPRs),
		LDSBytes: int(e.LDSBytes), Scratch: e.Scratch, Rsrc1: e.Rsrc1, Rsrc2: e.Rsrc2, PacketAddress: e.PacketAddress,
	})
}

func readCounter(s *scanner) (record.Counter, int64) {
	var v [7]int64
	s.row(v[:], len(v))
	return record.Counter{
		Time: v[0], Values: [4]uint16{uint16(v[1]), uint16(v[2]), uint16(v[3]), uint16(v[4])},
		CU: s.small("compute unit", v[5], 16), Bank: s.small("counter bank", v[6], 4),
	}, v[0]
}

func readRealtime(s *scanner) (record.Realtime, int64) {
	var v [2]int64
	s.row(v[:], len(v))
	return record.Realtime{Time: v[0], Ticks: uint64(v[1])}, v[0]
}

func readShaderData(s *scanner) (record.ShaderData, int64) {
	var v [6]int64
	s.row(v[:], len(v))
	return record.ShaderData{Time: v[0], Value: uint32(v[1]), Place: s.place(v[2], v[3], v[4]), Flags: uint8(v[5])}, v[0]
}

func category(number int64) record.Category {
	if number < 0 || number > int64(record.CategoryBVH) {
		return record.CategoryNone
	}
	return record.Category(number)
}

// newOtherSIMDFeed finds the columns by each file's schema, as the viewer does.
func (r *reader) newOtherSIMDFeed(names []string) *feed[record.OtherSIMD] {
	var unit record.Place
	var columns [3]int
	prepare := func(s *scanner) {
		unit, columns = record.Place{SA: r.batch.Info.TracedSA, CU: r.batch.Info.TracedCU}, [3]int{0, 1, 2}
		for key := range s.members() {
			switch key {
			case "wgp":
				unit = s.place(s.integer(), 0, 0)
			case "instructions_schema":
				var schema []string
				s.decode(&schema)
				for i, name := range []string{"time", "duration", "category"} {
					if at := slices.Index(schema[:min(len(schema), 8)], name); at >= 0 {
						columns[i] = at
					}
				}
			}
		}
	}
	return newFeed(r, r.under("instructions", names, prepare), func(s *scanner) (record.OtherSIMD, int64) {
		var v [8]int64
		s.row(v[:], 2)
		time := v[columns[0]]
		return record.OtherSIMD{Time: time, Duration: max(s.time(v[columns[1]]), 0), SA: unit.SA, CU: unit.CU, Category: category(v[columns[2]])}, time
	})
}
