package perfetto

import (
	"fmt"

	"github.com/attkit/attkit/record"
)

// engineTracks makes one stream's tracks as they are first needed.
type engineTracks struct {
	*encoder
	root   uint64
	se     int
	hasWGP bool
	// cus and simds are keyed by places whose finer parts are 0.
	cus, simds map[record.Place]uint64
	slots      map[record.Place]*slotTracks
}

type slotTracks struct {
	waves, instructions, states trackStack
	markers                     uint64
}

func cuOf(p record.Place) record.Place { return record.Place{SA: p.SA, CU: p.CU} }

func (t *engineTracks) cuName(p record.Place) string {
	if t.hasWGP {
		return fmt.Sprintf("SA %d WGP %d", p.SA, p.CU)
	}
	return fmt.Sprint("CU ", p.CU)
}

func (t *engineTracks) cu(p record.Place) uint64 {
	p = cuOf(p)
	if t.cus[p] == 0 {
		const firstRank = 16 // below the engine's own tracks
		t.cus[p] = t.newTrack(t.root, t.cuName(p), firstRank+int(p.SA)<<8+int(p.CU))
	}
	return t.cus[p]
}

func (t *engineTracks) slot(p record.Place) *slotTracks {
	if t.slots[p] == nil {
		const firstRank = 64 // below the CU's counters
		simd := record.Place{SA: p.SA, CU: p.CU, SIMD: p.SIMD}
		if t.simds[simd] == 0 {
			t.simds[simd] = t.newTrack(t.cu(p), fmt.Sprint("SIMD ", p.SIMD), firstRank+int(p.SIMD))
		}
		name := fmt.Sprint("Slot ", p.Slot)
		track := t.newTrack(t.simds[simd], name, int(p.Slot))
		t.slots[p] = &slotTracks{
			waves:        trackStack{parent: t.simds[simd], name: name, rank: int(p.Slot), list: []stackedTrack{{track: track}}},
			instructions: trackStack{parent: track, name: string(Instructions), rank: 1},
			states:       trackStack{parent: track, name: string(States), rank: 2},
		}
	}
	return t.slots[p]
}

func (t *engineTracks) markerTrack(p record.Place) uint64 {
	slot := t.slot(p)
	if slot.markers == 0 {
		slot.markers = t.newTrack(slot.waves.list[0].track, string(Markers), 0)
	}
	return slot.markers
}

// A trackStack is sibling tracks of one name, which Perfetto shows as one. Slices on a
// track must nest, so one that overlaps another goes to a further track.
type trackStack struct {
	parent uint64
	name   string
	rank   int
	list   []stackedTrack
}

type stackedTrack struct {
	track     uint64
	busyUntil int64
}

// place returns the track for a slice, and its times. They move only if every one
// of very many tracks is busy.
func (l *trackStack) place(e *encoder, begin, end int64) (track uint64, from, to int64) {
	const most = 256
	i := 0
	for i < len(l.list) && l.list[i].busyUntil > begin && i < most-1 {
		i++
	}
	if i == len(l.list) {
		l.list = append(l.list, stackedTrack{track: e.newTrack(l.parent, l.name, l.rank)})
	}
	begin = max(begin, l.list[i].busyUntil)
	l.list[i].busyUntil = max(begin, end)
	return l.list[i].track, begin, l.list[i].busyUntil
}
