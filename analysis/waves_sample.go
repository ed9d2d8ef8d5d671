package analysis

import (
	"cmp"
	"slices"
	"sync"

	"github.com/attkit/attkit/internal/wavetime"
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

func (k *kernel) compareWaves(slow, median *keptWave) SlowWave {
	var classes [wavetime.NumClasses]float64
	for class := range classes {
		classes[class] = float64(slow.classes[class] - median.classes[class])
	}
	sites := make([]float64, len(k.profile.Sites))
	for _, at := range slow.sites {
		sites[k.profile.ByAddress[at.address]] += float64(at.cycles)
	}
	for _, at := range median.sites {
		sites[k.profile.ByAddress[at.address]] -= float64(at.cycles)
	}
	return SlowWave{slow.WaveRef, slow.Lifetime - median.Lifetime, classDeltas(classes, 1), k.siteDeltas(sites, 1)}
}
