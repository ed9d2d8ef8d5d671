package markers

import (
	"sync"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/record"
)

// MaxDepth is the deepest nesting that is followed. Deeper scopes count as part
// of the one around them.
const MaxDepth = 64

// Maps parses each code object's section once. It is safe for concurrent use,
// and the zero value is ready.
type Maps struct{ parsed sync.Map }

// Of returns the markers of an object, which may be nil.
func (m *Maps) Of(object *addresstable.Object) *Map {
	if object == nil {
		return nil
	}
	found, ok := m.parsed.Load(object)
	if !ok {
		found, _ = m.parsed.LoadOrStore(object, Parse(object.Section(Section)))
	}
	return found.(*Map)
}

// A Region is one wave's stay in a scope, or with Begin equal to End a point.
type Region struct {
	Marker
	Place  record.Place
	Kernel record.KernelID
	// Outer has the scopes around it, outermost first.
	Outer      []Marker
	Begin, End int64
	// Self is End-Begin less the time in scopes nested in it.
	Self int64
	// IsPoint is set for an instant, whatever kind the map gives the marker.
	IsPoint bool
	// Cut is set if the wave or the stream ended before the scope was closed.
	Cut bool
}

type openScope struct{ begin, nested int64 }

// A stack is the state of one wave.
type stack struct {
	names   *Map
	markers []Marker
	scopes  []openScope
	// tooDeep counts open scopes beyond MaxDepth, and payload the data values to come.
	tooDeep, payload uint32
}

// A Tracker follows the markers of one stream. Waves on every compute unit send
// them, not only those traced in detail.
type Tracker struct {
	// Lookup returns the markers of the code object that holds a kernel.
	Lookup func(kernel record.Address) *Map
	// Visit receives each region when it ends. The region is valid during the call.
	Visit func(*Region)
	// Enter, if set, is told of each scope when it opens, without End and Outer.
	Enter func(*Region)
	// SkipUnplaced drops the values of waves whose start is not in the batches,
	// which a filter on kernels needs. Otherwise their Kernel is 0.
	SkipUnplaced bool
	// Unmatched counts the closing markers that found no open scope.
	Unmatched int64

	// kernels has the kernel of each resident wave, plus 1.
	kernels *[record.NumPlaces]record.KernelID
	stacks  *[record.NumPlaces]*stack
	region  Region
}

// Add takes the stream's next batch.
func (t *Tracker) Add(b *record.Batch) {
	if t.kernels == nil {
		t.kernels = new([record.NumPlaces]record.KernelID)
	}
	data := b.ShaderData
	for _, e := range b.Occupancy {
		// A value at the very time of a start or an end is that wave's.
		for len(data) > 0 && (data[0].Time < e.Time || data[0].Time == e.Time && !e.Start) {
			t.take(b, data[0])
			data = data[1:]
		}
		if e.Inferred {
			continue
		}
		slot := e.Place.Index()
		t.vacate(slot, e.Time)
		if e.Start {
			t.kernels[slot] = e.Kernel + 1
		}
	}
	for _, d := range data {
		t.take(b, d)
	}
	if b.Last && t.stacks != nil {
		for slot := range record.NumPlaces {
			t.vacate(slot, b.Time)
		}
	}
}

func (t *Tracker) vacate(slot int, time int64) {
	if t.stacks != nil && t.stacks[slot] != nil {
		for len(t.stacks[slot].scopes) > 0 {
			t.close(slot, time, true)
		}
		t.stacks[slot] = nil
	}
	t.kernels[slot] = 0
}

func (t *Tracker) kernel(slot int) record.KernelID { return max(t.kernels[slot], 1) - 1 }

func (t *Tracker) take(b *record.Batch, d record.ShaderData) {
	slot := d.Place.Index()
	if d.Flags&record.ShaderDataFromTrap != 0 || t.SkipUnplaced && t.kernels[slot] == 0 {
		return
	}
	if t.stacks == nil {
		t.stacks = new([record.NumPlaces]*stack)
	}
	if t.stacks[slot] == nil {
		t.stacks[slot] = &stack{names: t.Lookup(b.Kernels[t.kernel(slot)])}
	}
	s := t.stacks[slot]
	if s.payload > 0 {
		s.payload--
		return
	}
	switch {
	case d.Value&closes == 0:
	case s.tooDeep > 0:
		s.tooDeep--
	case len(s.scopes) == 0:
		t.Unmatched++
	default:
		t.close(slot, d.Time, false)
	}
	id := s.names.id(d.Value)
	s.payload = s.names.payload(id)
	switch {
	case id == 0:
	case d.Value&opens != 0 && len(s.scopes) == MaxDepth:
		s.tooDeep++
	case d.Value&opens != 0:
		s.markers, s.scopes = append(s.markers, s.names.marker(id, Unnamed)), append(s.scopes, openScope{begin: d.Time})
		if t.Enter != nil {
			t.Enter(&Region{Marker: s.markers[len(s.markers)-1], Place: record.PlaceAt(slot), Kernel: t.kernel(slot), Begin: d.Time})
		}
	case d.Value&closes == 0:
		t.emit(slot, Region{Marker: s.names.marker(id, Point), Begin: d.Time, End: d.Time, IsPoint: true})
	}
}

func (t *Tracker) close(slot int, time int64, cut bool) {
	s := t.stacks[slot]
	top := len(s.scopes) - 1
	marker, scope := s.markers[top], s.scopes[top]
	s.markers, s.scopes = s.markers[:top], s.scopes[:top]
	length := max(time-scope.begin, scope.nested)
	if top > 0 {
		s.scopes[top-1].nested += length
	}
	t.emit(slot, Region{Marker: marker, Begin: scope.begin, End: scope.begin + length, Self: length - scope.nested, Cut: cut})
}

func (t *Tracker) emit(slot int, r Region) {
	r.Place, r.Kernel, r.Outer = record.PlaceAt(slot), t.kernel(slot), t.stacks[slot].markers
	t.region = r
	t.Visit(&t.region)
}
