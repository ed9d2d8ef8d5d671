package analysis

import (
	"cmp"
	"slices"
	"sync"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/stats"
	"github.com/attkit/attkit/record"
)

const (
	slowestWaves = 5
	// sampledWaves is how many waves the median one is chosen from.
	sampledWaves  = 128
	histogramBins = 16
)

// waveStarts has the start time, plus 1, of the wave in each slot.
type waveStarts [2 * 16]*[4 * 32]int64

// A life is what one live wave has spent so far.
type life struct {
	classes classCycles
	bySite  []int64
	// touched lists the sites with cycles, so that a short wave of a long kernel is cheap.
	touched []siteID
}

func (l *life) spend(id siteID, cycles int64) {
	if l.bySite[id] == 0 && cycles > 0 {
		l.touched = append(l.touched, id)
	}
	l.bySite[id] += cycles
}

func (l *life) reset() {
	for _, id := range l.touched {
		l.bySite[id] = 0
	}
	l.touched, l.classes = l.touched[:0], classCycles{}
}

type lifeTotals struct {
	// started, begin and end cover every compute unit.
	started, begin, end int64
	all, detailed       stats.Sketch
	cut                 int64
	kept                *keptWaves
}

// A keptWave is a wave that may turn out to be the median or among the slowest.
type keptWave struct {
	WaveRef
	// lot orders the waves at random, and the same way on every run.
	lot     uint64
	classes classCycles
	sites   []addressCycles
}

type addressCycles struct {
	address record.Address
	cycles  int64
}

// keptWaves is shared by a kernel's streams. What it ends up with does not
// depend on the order in which they offer their waves.
type keptWaves struct {
	mu              sync.Mutex
	slowest, sample []*keptWave
}

func byLot(a, b *keptWave) int { return cmp.Compare(a.lot, b.lot) }

func longestFirst(a, b *keptWave) int {
	return cmp.Or(cmp.Compare(b.Lifetime, a.Lifetime), byLot(a, b))
}

// offer keeps a wave if it is wanted, and only then has fill complete it.
func (k *keptWaves) offer(candidate keptWave, fill func(*keptWave)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	sampled := len(k.sample) < sampledWaves || candidate.lot < k.sample[sampledWaves-1].lot
	if !sampled && candidate.Lifetime < k.slowest[slowestWaves-1].Lifetime {
		return
	}
	w := new(candidate)
	wanted := insertAmong(&k.slowest, slowestWaves, w, longestFirst)
	if insertAmong(&k.sample, sampledWaves, w, byLot) || wanted {
		fill(w)
	}
}

// insertAmong puts a wave in a sorted list if it is among the first n.
func insertAmong(list *[]*keptWave, n int, w *keptWave, compare func(a, b *keptWave) int) bool {
	at, _ := slices.BinarySearchFunc(*list, w, compare)
	if at < n {
		*list = slices.Insert((*list)[:min(len(*list), n-1)], at, w)
	}
	return at < n
}

// scramble is a one-to-one mixing of bits.
func scramble(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	x = (x ^ x>>32) * odd
	x = (x ^ x>>29) * odd
	return x ^ x>>32
}

func (s *streamProfiler) addOccupancy(events []record.Occupancy) {
	for i := range events {
		e := &events[i]
		t := &s.kernelOf(e.Kernel).lives
		if e.Start {
			if t.started++; t.started == 1 || e.Time < t.begin {
				t.begin = e.Time
			}
		}
		t.end = max(t.end, e.Time)
		if !s.wants(PartWaves) || e.Inferred {
			continue
		}
		unit := &s.starts[e.Place.SA&1*16+e.Place.CU&15]
		if *unit == nil {
			*unit = new([4 * 32]int64)
		}
		switch start := &(*unit)[e.Place.SIMD&3*32+e.Place.Slot&31]; {
		case e.Start:
			*start = e.Time + 1
		case *start != 0:
			t.all.Add(e.Time - (*start - 1))
			*start = 0
		}
	}
}

func (s *streamProfiler) addLife(w *wave, list *stepList, part *record.Wave) {
	k, l := w.kernel, &w.life
	l.bySite = grown(l.bySite, len(k.sites))
	start, splits, gaps := list.start, list.splits, int64(0)
	for i := range list.steps {
		st := &list.steps[i]
		splits = st.addOwn(&l.classes, splits)
		l.spend(st.site, st.end-start)
		gaps, start = gaps+st.begin-start, st.end
	}
	l.classes[ClassIdle] += gaps
	if s.noisy && part.First {
		s.enlist(w, part)
	}
	if !part.Last {
		return
	}
	if part.Complete {
		s.endLife(w, part)
	} else {
		k.lives.cut++
	}
	if s.noisy {
		s.discharge(w, part.Complete)
	}
	l.reset()
}

func (s *streamProfiler) endLife(w *wave, part *record.Wave) {
	k, l := w.kernel, &w.life
	if k.lives.detailed.Add(w.cursor - w.begin); w.executed == 0 || s.noisy {
		return
	}
	p := part.Place
	k.whole.lives.kept.offer(keptWave{lot: scramble(uint64(s.stream.Index)<<40 + uint64(part.ID)), WaveRef: WaveRef{
		Dispatch: s.stream.Dispatch.ID, SE: s.stream.SE, SA: int(p.SA), CU: int(p.CU), SIMD: int(p.SIMD), Slot: int(p.Slot),
		Begin: w.begin, Lifetime: w.cursor - w.begin, Instructions: w.executed,
	}}, func(kept *keptWave) {
		kept.classes, kept.sites = l.classes, make([]addressCycles, 0, len(l.touched))
		for _, id := range l.touched {
			if id >= firstRealSite {
				kept.sites = append(kept.sites, addressCycles{k.sites[id].Address, l.bySite[id]})
			}
		}
	})
}

func (t *lifeTotals) merge(other *lifeTotals) {
	t.started += other.started
	t.cut += other.cut
	t.all.Merge(&other.all)
	t.detailed.Merge(&other.detailed)
}

func (p *profiler) waves(kernels []Kernel, diagnostics []att.Diagnostic) *Waves {
	result := &Waves{Kernels: kernels, Waves: []Lifetimes{}, Diagnostics: diagnostics}
	for _, k := range p.kernels {
		t := &k.lives
		l := Lifetimes{
			KernelRef: k.ref(), All: distributionOf(&t.all), Detailed: distributionOf(&t.detailed), Cut: t.cut,
			Histogram: histogram(&t.all, &t.detailed), Slowest: []SlowWave{},
		}
		if sample := slices.SortedFunc(slices.Values(t.kept.sample), longestFirst); len(sample) > 0 {
			median := sample[len(sample)/2]
			l.Median = &median.WaveRef
			for _, w := range t.kept.slowest {
				if w.Lifetime > median.Lifetime {
					l.Slowest = append(l.Slowest, k.compareWaves(w, median))
				}
			}
		}
		result.Waves = append(result.Waves, l)
	}
	return result
}

func (k *kernelProfile) compareWaves(slow, median *keptWave) SlowWave {
	var classes [numClasses]float64
	for class := range classes {
		classes[class] = float64(slow.classes[class] - median.classes[class])
	}
	sites := make([]float64, len(k.sites))
	for _, at := range slow.sites {
		sites[k.byAddress[at.address]] += float64(at.cycles)
	}
	for _, at := range median.sites {
		sites[k.byAddress[at.address]] -= float64(at.cycles)
	}
	return SlowWave{slow.WaveRef, slow.Lifetime - median.Lifetime, classDeltas(classes, 1), k.siteDeltas(sites, 1)}
}

func histogram(all, detailed *stats.Sketch) []Bin {
	var both stats.Sketch
	both.Merge(all)
	both.Merge(detailed)
	if both.Count == 0 {
		return []Bin{}
	}
	width := (both.Max-both.Min)/histogramBins + 1
	bins := make([]Bin, (both.Max-both.Min)/width+1)
	for i := range bins {
		bins[i].From, bins[i].To = both.Min+int64(i)*width, both.Min+int64(i+1)*width
	}
	for value, n := range all.All() {
		bins[(value-both.Min)/width].All += n
	}
	for value, n := range detailed.All() {
		bins[(value-both.Min)/width].Detailed += n
	}
	return bins
}
