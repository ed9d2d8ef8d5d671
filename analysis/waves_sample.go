package analysis

import (
	"cmp"
	"slices"
	"sync"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

const (
	slowestWaves = 5
	// sampledWaves is how many waves the median one is chosen from.
	sampledWaves = 128
)

// A keptWave is a wave that may turn out to be the median or among the slowest.
type keptWave struct {
	WaveRef
	// sampleKey orders the waves at random, and the same way on every run.
	sampleKey uint64
	classes   wavetime.ClassCycles
	sites     []addressCycles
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

func bySampleKey(a, b *keptWave) int { return cmp.Compare(a.sampleKey, b.sampleKey) }

func longestFirst(a, b *keptWave) int {
	return cmp.Or(cmp.Compare(b.Lifetime, a.Lifetime), bySampleKey(a, b))
}

// offer keeps a wave if it is wanted, and only then has fill complete it.
func (k *keptWaves) offer(candidate keptWave, fill func(*keptWave)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	sampled := len(k.sample) < sampledWaves || candidate.sampleKey < k.sample[sampledWaves-1].sampleKey
	if !sampled && candidate.Lifetime < k.slowest[slowestWaves-1].Lifetime {
		return
	}
	w := new(candidate)
	wanted := insertAmong(&k.slowest, slowestWaves, w, longestFirst)
	if insertAmong(&k.sample, sampledWaves, w, bySampleKey) || wanted {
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

// A waveProfile divides a wave's life by class and by site.
type waveProfile struct {
	classes [wavetime.NumClasses]float64
	sites   []float64
}

func (p *waveProfile) add(k *kernel, w *keptWave, weight float64) {
	p.sites = reuse.Grown(p.sites, len(k.profile.Sites))
	for class, cycles := range w.classes {
		p.classes[class] += float64(weight * float64(cycles))
	}
	for _, at := range w.sites {
		p.sites[k.profile.ByAddress[at.address]] += float64(weight * float64(at.cycles))
	}
}

// typicalWave returns the median of some waves, and the profile of a typical wave that
// lives as long. Any one wave has quirks, such as being the last to every barrier.
func (k *kernel) typicalWave(waves []*keptWave) (median *keptWave, typical *waveProfile) {
	waves = slices.SortedFunc(slices.Values(waves), longestFirst)
	median, typical = waves[len(waves)/2], new(waveProfile)
	outer := (len(waves) + 1) / 4
	middle := waves[outer : len(waves)-outer]
	if len(waves) == 2 {
		middle = waves[1:]
	}
	var lifetimes int64
	for _, w := range middle {
		lifetimes += w.Lifetime
	}
	for _, w := range middle {
		typical.add(k, w, ratio(median.Lifetime, lifetimes))
	}
	return median, typical
}

func (k *kernel) compareWaves(slow, median *keptWave, typical *waveProfile) SlowWave {
	excess := waveProfile{sites: make([]float64, len(typical.sites))}
	for class, cycles := range typical.classes {
		excess.classes[class] = -cycles
	}
	for id, cycles := range typical.sites {
		excess.sites[id] = -cycles
	}
	excess.add(k, slow, 1)
	return SlowWave{slow.WaveRef, slow.Lifetime - median.Lifetime, classDeltas(excess.classes, 1), k.siteDeltas(bySite(excess.sites), 1)}
}
