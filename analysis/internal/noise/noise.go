// Package noise estimates per-wave means, and how much they vary by chance.
//
// The waves of a workgroup are no independent observations: they end together, and
// one's time at a barrier is another's at a load. So the noise comes from how the
// workgroups differ.
package noise

import (
	"math"
	"slices"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

// A Tracker follows one stream, whose waves must have workgroups. The zero value is ready.
type Tracker struct {
	// Kernels is indexed by record.KernelID.
	Kernels reuse.Table[Totals]

	waves reuse.Table[wavetime.Spending]
	// samples has the workgroups that are not yet counted, in the order that a wave of each ended.
	samples []*sample
	byGroup map[*wavetime.Workgroup]*sample
	spare   reuse.Pool[sample]
}

// A sample sums the whole waves of one workgroup.
type sample struct {
	wavetime.Spending
	workgroup *wavetime.Workgroup
	kernel    record.KernelID
	waves     int
}

// AddPart takes a part of a wave.
func (t *Tracker) AddPart(w *wavetime.Wave, part *record.Wave, list *wavetime.StepList) {
	spent := t.waves.At(w.Slot)
	spent.AddSteps(w.Kernel, list)
	if !part.Last {
		return
	}
	if part.Complete && w.Executed > 0 {
		s := t.sampleOf(w)
		s.waves++
		s.Add(spent)
	}
	spent.Reset()
}

func (t *Tracker) sampleOf(w *wavetime.Wave) *sample {
	if t.byGroup == nil {
		t.byGroup = map[*wavetime.Workgroup]*sample{}
	}
	s := t.byGroup[w.Workgroup]
	if s == nil {
		s = t.spare.Get()
		s.workgroup, s.kernel, s.waves = w.Workgroup, w.Kernel.ID, 0
		t.byGroup[w.Workgroup], t.samples = s, append(t.samples, s)
	}
	return s
}

// Settle counts the workgroups that are over, once a batch's parts have been added.
func (t *Tracker) Settle(b *record.Batch) {
	t.samples = slices.DeleteFunc(t.samples, func(s *sample) bool {
		if !b.Last && (s.workgroup.Running > 0 || !s.workgroup.Formed(b.Time)) {
			return false
		}
		t.Kernels.At(int(s.kernel)).add(s)
		delete(t.byGroup, s.workgroup)
		s.Reset()
		t.spare.Put(s)
		return true
	})
	if b.Last {
		*t = Tracker{Kernels: t.Kernels}
	}
}

// moments sum one figure over workgroups: its value, its square, and its value times
// the workgroup's waves.
type moments struct{ sum, squares, weighted float64 }

func (m *moments) add(value int64, waves int) {
	v := float64(value)
	m.merge(moments{v, float64(v * v), float64(v * float64(waves))})
}

func (m *moments) merge(other moments) {
	*m = moments{m.sum + other.sum, m.squares + other.squares, m.weighted + other.weighted}
}

// Totals sums the workgroups of one kernel.
type Totals struct {
	workgroups      int64
	waves, lifetime moments
	classes         [wavetime.NumClasses]moments
	sites           []moments
}

func (t *Totals) add(s *sample) {
	t.workgroups++
	t.waves.add(int64(s.waves), s.waves)
	var lifetimes int64
	for class, cycles := range &s.Classes {
		t.classes[class].add(cycles, s.waves)
		lifetimes += cycles
	}
	t.lifetime.add(lifetimes, s.waves)
	for _, id := range s.Touched {
		t.sites = reuse.Grown(t.sites, int(id)+1)
		t.sites[id].add(s.BySite[id], s.waves)
	}
}

// Merge adds the totals of a stream, whose site i is ids[i] here.
func (t *Totals) Merge(other *Totals, ids []wavetime.SiteID) {
	t.workgroups += other.workgroups
	t.waves.merge(other.waves)
	t.lifetime.merge(other.lifetime)
	for class, m := range other.classes {
		t.classes[class].merge(m)
	}
	for i, m := range other.sites {
		t.sites = reuse.Grown(t.sites, int(ids[i])+1)
		t.sites[ids[i]].merge(m)
	}
}

// An Estimate is a mean and its variance, which is NaN if unknown.
type Estimate struct{ Mean, Variance float64 }

// Plain returns a value whose variance is unknown.
func Plain(value float64) Estimate { return Estimate{value, math.NaN()} }

// Lifetime returns the mean wave duration.
func (t *Totals) Lifetime() Estimate { return t.perWave(t.lifetime) }

// Class returns the cycles per wave in a class.
func (t *Totals) Class(class wavetime.Class) Estimate { return t.perWave(t.classes[class]) }

// Site returns the cycles per wave at a site, which are none for one without an address.
func (t *Totals) Site(id wavetime.SiteID) Estimate {
	if id < wavetime.FirstRealSite || int(id) >= len(t.sites) {
		return t.perWave(moments{})
	}
	return t.perWave(t.sites[id])
}

// perWave returns a figure's mean, with the variance of a clustered sample.
func (t *Totals) perWave(m moments) Estimate {
	waves, workgroups := t.waves.sum, float64(t.workgroups)
	mean := m.sum / max(1, waves)
	if t.workgroups < 2 {
		return Plain(mean)
	}
	residuals := max(0, m.squares-float64(2*mean*m.weighted)+float64(mean*mean*t.waves.squares))
	return Estimate{mean, workgroups / (workgroups - 1) * residuals / (waves * waves)}
}
