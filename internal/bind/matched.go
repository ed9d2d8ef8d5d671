package bind

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"sync"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/record"
)

// matched is the binding of raw streams. It is worked out once, from a survey of all
// the dispatch's streams, so it is the same whichever stream is read first.
type matched struct {
	dispatch       *source.Dispatch
	surveys        map[*source.Stream]*survey
	markersEnabled bool
	realtimeHz     uint64
	gpu            source.GPU
	// loads place objects where markers do not. They are in order of address.
	loads []source.Placement
	// diagnostics are about the dispatch's code as a whole.
	diagnostics []record.Diagnostic
	// unplaced is set if the streams lack addresses that their viewer directory has.
	unplaced bool

	mu sync.Mutex
	// choices has the outcome for each object id that has been asked for.
	choices map[uint64]choice
	// used has the files that serve an id.
	used []*source.ObjectFile
}

// A choice is the object that serves an id, or the reason that there is none.
type choice struct {
	object *addresstable.Object
	kind   record.DiagnosticKind
	reason string
}

// A streamStart is a kernel start, and the stream that shows the most of that kernel.
type streamStart struct {
	kernelStart
	stream *source.Stream
}

func match(ctx context.Context, d *source.Dispatch) (Binding, error) {
	b := &matched{dispatch: d, surveys: map[*source.Stream]*survey{}, choices: map[uint64]choice{}}
	b.survey(ctx)
	b.inferAll(ctx)
	b.matchObjects(ctx)
	b.borrowListing(ctx)
	b.identifyGPU()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *matched) GPU() source.GPU { return b.gpu }

func (b *matched) Object(id uint64) *addresstable.Object { return b.choice(id).object }

func (b *matched) Uses(file *source.ObjectFile) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Contains(b.used, file)
}

// survey reads the heads of the streams. It reads them whole if code may have
// to be matched to kernels by its instructions, because any kernel may start late.
func (b *matched) survey(ctx context.Context) {
	d, p := b.dispatch, b.dispatch.Program
	b.markersEnabled = b.surveyAll(ctx, headBytes)
	unplaced := !b.markersEnabled || slices.ContainsFunc(b.starts(), func(k streamStart) bool { return k.address.CodeObject == 0 })
	if unplaced && len(d.Loads)+len(p.Loads) == 0 && len(p.ByID) > 0 || len(p.Loose()) > 0 {
		b.markersEnabled = b.surveyAll(ctx, wholeStream)
	}
	for _, s := range d.Streams {
		b.gpu.Generation = cmp.Or(b.gpu.Generation, b.surveys[s].generation)
		b.gpu.Target = cmp.Or(b.gpu.Target, b.surveys[s].target)
		b.realtimeHz = cmp.Or(b.realtimeHz, b.surveys[s].realtimeHz, d.RealtimeHz)
	}
	b.loads = source.SortByAddress(slices.Concat(d.Loads, p.Loads))
	for i, load := range b.loads {
		if load.ID == 0 {
			b.loads[i].ID = b.spareID(load.File)
		}
	}
}

// spareID gives a file without an id one that no other object of the dispatch has.
func (b *matched) spareID(file *source.ObjectFile) uint64 {
	p, highest := b.dispatch.Program, uint64(0)
	for id := range p.ByID {
		highest = max(highest, id)
	}
	for _, s := range b.dispatch.Streams {
		for _, marker := range b.surveys[s].markers {
			highest = max(highest, marker.CodeObject)
		}
		for _, k := range b.surveys[s].starts {
			highest = max(highest, k.address.CodeObject)
		}
	}
	return highest + 1 + uint64(slices.Index(p.Loose(), file))
}

// options returns how a stream is decoded, apart from its code.
func (b *matched) options(s *source.Stream) decode.Options {
	return decode.Options{
		MarkersEnabled: b.markersEnabled && !b.surveys[s].hasEnable,
		Target:         b.gpu.Target,
		Locate:         func(absolute uint64) (record.Address, bool) { return b.locate(s, absolute) },
	}
}

// locate places an address that no marker read so far covers.
func (b *matched) locate(s *source.Stream, absolute uint64) (record.Address, bool) {
	if address, ok := findMarker(b.surveys[s].markers, absolute); ok {
		return address, true
	}
	// Only the nearest object below the address is opened to learn its size.
	if load, ok := b.loadBelow(absolute); ok {
		if load.Size == 0 {
			if object, err := load.File.Read(); err == nil {
				load.Size = object.LoadSize()
			}
		}
		if offset := absolute - load.Address; offset < load.Size {
			return record.Address{CodeObject: load.ID, PC: offset}, true
		}
	}
	return record.Address{}, false
}

func (b *matched) loadBelow(absolute uint64) (source.Placement, bool) {
	if i := sort.Search(len(b.loads), func(i int) bool { return b.loads[i].Address > absolute }); i > 0 {
		return b.loads[i-1], true
	}
	return source.Placement{}, false
}

// starts returns each kernel of the survey once, placed if it can be.
func (b *matched) starts() (list []streamStart) {
	index := map[record.Address]int{}
	for _, s := range b.dispatch.Streams {
		for _, k := range b.surveys[s].starts {
			if k.address.CodeObject == 0 {
				if placed, ok := b.locate(s, k.address.PC); ok {
					k.address = placed
				}
			}
			if i, seen := index[k.address]; !seen {
				index[k.address] = len(list)
				list = append(list, streamStart{k, s})
			} else if k.detailed && !list[i].detailed {
				list[i] = streamStart{k, s}
			}
		}
	}
	return list
}

// choice takes an object that the survey did not meet, such as a library that a
// kernel calls, on trust.
func (b *matched) choice(id uint64) choice {
	b.mu.Lock()
	defer b.mu.Unlock()
	v, known := b.choices[id]
	if !known && id != 0 {
		v = b.orListed(b.matchObject(context.Background(), id, nil), id) // with no kernel to score, it reads no stream
		b.choices[id] = v
	}
	return v
}

func (b *matched) matchObjects(ctx context.Context) {
	var ids []uint64
	byID := map[uint64][]streamStart{}
	for _, k := range b.starts() {
		if id := k.address.CodeObject; id != 0 {
			if byID[id] == nil {
				ids = append(ids, id)
			}
			byID[id] = append(byID[id], k)
		}
	}
	for _, id := range ids {
		b.choices[id] = b.matchObject(ctx, id, byID[id])
		if object := b.choices[id].object; object != nil && b.gpu.Chip == "" {
			b.gpu.Chip = object.Chip()
		}
	}
}
