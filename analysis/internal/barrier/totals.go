package barrier

import (
	"math"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

// Totals sums the instances of one barrier instruction.
type Totals struct {
	Instances int64
	// Lateness sums the times by which the last wave trailed the others' mean.
	Lateness float64
	// Last counts how often each wave of the workgroup was the last to arrive.
	Last []int64
	// Classes sums what the last wave spent beyond the others' mean.
	Classes [wavetime.NumClasses]float64
	// sites covers only the range of those that lead to this barrier, since a kernel may have thousands.
	sites wavetime.CodeTable[float64]
}

// Sites yields what the last wave spent at some sites beyond the others' mean.
func (t *Totals) Sites(yield func(wavetime.SiteID, float64) bool) {
	for id, cycles := range t.sites.All() {
		if *cycles != 0 && !yield(wavetime.SiteID(id), *cycles) {
			return
		}
	}
}

func (t *Totals) addAt(id wavetime.SiteID, cycles float64) { *t.sites.At(record.CodeID(id)) += cycles }

// BySite has the totals of one kernel's barriers.
type BySite map[wavetime.SiteID]*Totals

// At returns a barrier's totals, which may be zero.
func (b *BySite) At(id wavetime.SiteID) *Totals {
	if *b == nil {
		*b = BySite{}
	}
	if (*b)[id] == nil {
		(*b)[id] = new(Totals)
	}
	return (*b)[id]
}

// addInstance accounts for entry n of the members' queues.
func (b *BySite) addInstance(g *group, n int) {
	var first, last *arrival
	lastWave, others, release := 0, -1.0, int64(math.MaxInt64)
	for i, m := range g.members {
		if n >= len(m.queue) {
			continue
		}
		a := m.queue[n]
		if first == nil || a.time < first.time {
			first = a
		}
		if last == nil || a.time >= last.time {
			last, lastWave = a, i
		}
		others, release = others+1, min(release, a.release)
	}
	if others < 1 || last.time > release {
		return
	}
	// Waves can meet at different instructions. The first to arrive waits longest.
	totals := b.At(first.site)
	totals.Instances++
	totals.Last = reuse.Grown(totals.Last, lastWave+1)
	totals.Last[lastWave]++
	for _, m := range g.members {
		if n >= len(m.queue) {
			continue
		}
		a, weight := m.queue[n], -1/others
		if a == last {
			weight = 1
		}
		totals.Lateness += float64(last.time-a.time) / others
		for class, cycles := range &a.classes {
			totals.Classes[class] += float64(weight * float64(cycles))
		}
		for _, at := range a.notable {
			totals.addAt(at.site, float64(weight*float64(at.cycles)))
		}
	}
}

// Merge adds the totals of a stream, whose site i is ids[i] here.
func (b *BySite) Merge(other BySite, ids []wavetime.SiteID) {
	for id, from := range other {
		to := b.At(ids[id])
		to.Instances += from.Instances
		to.Lateness += from.Lateness
		to.Last = reuse.Grown(to.Last, len(from.Last))
		for i, n := range from.Last {
			to.Last[i] += n
		}
		for class, cycles := range from.Classes {
			to.Classes[class] += cycles
		}
		for i, cycles := range from.Sites {
			to.addAt(ids[i], cycles)
		}
	}
}
