package markers

import (
	"math"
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
	// Cut is set if the wave or the stream ended, or packets were lost, before the scope was closed.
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

// maxSaved bounds the waves of one slot that await their restore.
const maxSaved = 8

// A wave is the latest to have started in a slot. A value can arrive after its wave's
// end, so the wave stays until another starts there.
type wave struct {
	// stack is nil until the wave sends a value.
	*stack
	// end is the time of its end, or of a value that came later.
	end    int64
	kernel record.KernelID
	// placed is set if its start is known. lost is set once packets were lost in its
	// time, after which a payload could be taken for a marker.
	placed, ended, lost bool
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

	waves *[record.NumPlaces]wave
	// saved has each slot's waves that a context save has set aside, the latest last.
	saved  map[int][]wave
	region Region
}

// Add takes the stream's next batch.
func (t *Tracker) Add(b *record.Batch) {
	if t.waves == nil {
		t.waves, t.saved = new([record.NumPlaces]wave), map[int][]wave{}
	}
	data, events := b.ShaderData, b.Events
	// follow takes the values and losses before a time.
	follow := func(until int64) {
		for len(events) > 0 && events[0].Time < until || len(data) > 0 && data[0].Time < until {
			if len(events) == 0 || len(data) > 0 && data[0].Time < events[0].Time {
				t.take(b, data[0])
				data = data[1:]
				continue
			}
			if events[0].Kind == record.EventPacketsLost {
				t.cutAll(events[0].Time)
			}
			events = events[1:]
		}
	}
	for _, e := range b.Occupancy {
		// A value at the very time of a start or an end is that wave's.
		switch {
		case e.Inferred:
		case e.Start:
			follow(e.Time)
			t.start(e)
		default:
			follow(e.Time + 1)
			t.end(e)
		}
	}
	follow(math.MaxInt64)
	if b.Last {
		t.cutAll(b.Time)
	}
}

func (t *Tracker) start(e record.Occupancy) {
	slot := e.Place.Index()
	t.cut(slot, e.Time)
	t.waves[slot] = wave{kernel: e.Kernel, placed: true}
	if e.ContextSwitch {
		t.restore(slot)
	}
}

func (t *Tracker) end(e record.Occupancy) {
	slot := e.Place.Index()
	switch w := &t.waves[slot]; {
	case w.ended:
		// Another wave has been in the slot, though its start is not known.
		t.cut(slot, e.Time)
		*w = wave{}
	case e.ContextSwitch && len(t.saved[slot]) < maxSaved:
		t.saved[slot], *w = append(t.saved[slot], *w), wave{}
	default:
		w.ended, w.end = true, e.Time
	}
}

// restore brings back the slot's latest saved wave. Without one, the wave was saved from
// another slot or before the trace, and what it expects is not known.
func (t *Tracker) restore(slot int) {
	if last := len(t.saved[slot]) - 1; last >= 0 {
		t.waves[slot], t.saved[slot] = t.saved[slot][last], t.saved[slot][:last]
	} else {
		t.waves[slot].lost = true
	}
}

// cut closes the scopes of a slot's wave, at its end if it has one.
func (t *Tracker) cut(slot int, time int64) {
	w := &t.waves[slot]
	if w.ended {
		time = w.end
	}
	for w.stack != nil && len(w.scopes) > 0 {
		t.close(slot, time, true)
	}
}

// cutAll stops following every wave that has started.
func (t *Tracker) cutAll(time int64) {
	for slot := range t.waves {
		t.cut(slot, time)
		for len(t.saved) > 0 && len(t.saved[slot]) > 0 {
			t.restore(slot)
			t.cut(slot, time)
		}
		t.waves[slot].lost = true
	}
	clear(t.saved)
}

func (t *Tracker) take(b *record.Batch, d record.ShaderData) {
	slot := d.Place.Index()
	s := &t.waves[slot]
	if d.Flags&record.ShaderDataFromTrap != 0 || t.SkipUnplaced && !s.placed || s.lost {
		return
	}
	if s.stack == nil {
		s.stack = &stack{names: t.Lookup(b.Kernels[s.kernel])}
	}
	s.end = max(s.end, d.Time)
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
			t.Enter(&Region{Marker: s.markers[len(s.markers)-1], Place: record.PlaceAt(slot), Kernel: s.kernel, Begin: d.Time})
		}
	case d.Value&closes == 0:
		t.emit(slot, Region{Marker: s.names.marker(id, Point), Begin: d.Time, End: d.Time, IsPoint: true})
	}
}

func (t *Tracker) close(slot int, time int64, cut bool) {
	s := &t.waves[slot]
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
	r.Place, r.Kernel, r.Outer = record.PlaceAt(slot), t.waves[slot].kernel, t.waves[slot].markers
	t.region = r
	t.Visit(&t.region)
}
