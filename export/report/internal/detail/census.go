package detail

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/record"
)

const (
	// allSpans bounds the outlines of all streams together.
	allSpans = 1 << 17
	// sampleSize bounds the waves from which a kernel's typical ones are taken.
	sampleSize = 512
	// waveCost is what a wave takes of the report and of the browser's memory, in instructions.
	waveCost = 32
)

// A census is what the first pass learns of a stream, in bounded memory.
type census struct {
	stream  *att.Stream
	info    record.StreamInfo
	kernels []record.Address
	waves   int64
	// firstWave is what --wave calls its wave 0.
	firstWave int
	life      window
	density   density
	outline   outline
	// byKernel is indexed by record.KernelID.
	byKernel []candidates
	// found has the stream's waves among the named.
	named map[Wave]Reason
	found []anchor
	// running has the waves that have not ended.
	running map[int]extent
	// roll is nil unless the census is of the analyses' pass, and has had room for every wave.
	roll *roll
}

// An extent is how many instructions a wave has, and the time that they lie in.
type extent struct {
	instructions int64
	span         window
}

// newCensuses returns an empty one for each stream of some dispatches.
func newCensuses(dispatches []*att.Dispatch) map[*att.Stream]*census {
	censuses := map[*att.Stream]*census{}
	var bytes int64
	for _, d := range dispatches {
		for _, s := range d.Streams {
			censuses[s] = &census{stream: s, life: window{math.MaxInt64, 0}, running: map[int]extent{}}
			bytes += s.Size
		}
	}
	for s, c := range censuses {
		c.outline.limit = shareOf(allSpans, s.Size, bytes, len(censuses))
	}
	return censuses
}

// shareOf divides a limit among streams: half equally, and half by size.
func shareOf(limit int, size, allSizes int64, streams int) int {
	return limit/2/streams + int(float64(limit/2)*float64(size)/float64(max(allSizes, 1)))
}

// takeCensus reads the streams of some dispatches, but for those whose census the roll call has.
func takeCensus(ctx context.Context, trace *att.Trace, call *RollCall, dispatches []*att.Dispatch, named map[Wave]Reason) (map[*att.Stream]*census, error) {
	firstWaves, err := trace.FirstWaveIDs(ctx)
	if err != nil {
		return nil, err
	}
	censuses := newCensuses(dispatches)
	var unread []*att.Stream
	for s, c := range censuses {
		if early := call.censuses[s]; early != nil && early.roll != nil && len(call.censuses) == len(censuses) {
			c, censuses[s] = early, early
		} else {
			unread = append(unread, s)
		}
		c.firstWave, c.named = int(firstWaves[s]), named
		for i := 0; c.roll != nil && i < len(c.roll.waves); i++ {
			c.findNamed(c.roll.waves[i].candidate)
		}
	}
	return censuses, read(ctx, trace, unread, func(s *att.Stream) att.Accumulator { return censuses[s] })
}

func (c *census) findNamed(w candidate) {
	if reason, ok := c.named[Wave{c.stream.Dispatch, c.stream.SE, int(w.place.SIMD), int(w.place.Slot), w.life[0]}]; ok {
		c.found = append(c.found, anchor{candidate: w, reason: reason})
	}
}

func (c *census) Add(b *record.Batch) error {
	if c.Follow(b); b.Last {
		return att.SkipRest // the analyses' pass has judged the trace
	}
	return nil
}

func (c *census) Follow(b *record.Batch) {
	c.info, c.kernels = b.Info, b.Kernels
	c.byKernel = append(c.byKernel, make([]candidates, len(b.Kernels)-len(c.byKernel))...)
	for i := range b.Waves {
		w := &b.Waves[i]
		ran, begun := c.running[w.ID]
		if !begun {
			ran.span = window{math.MaxInt64, math.MinInt64}
		}
		if n := len(w.Instructions); n > 0 {
			first, last := &w.Instructions[0], &w.Instructions[n-1]
			c.density.add(window{first.Time, last.Time}, float64(n))
			ran = extent{ran.instructions + int64(n), window{min(ran.span[0], first.Time), max(ran.span[1], last.End())}}
		}
		if w.Last {
			delete(c.running, w.ID)
			c.end(w, ran)
		} else {
			c.running[w.ID] = ran
		}
	}
}

func (c *census) end(w *record.Wave, ran extent) {
	life := lifeOf(w)
	c.waves++
	c.life = window{min(c.life[0], life[0]), max(c.life[1], life[1])}
	c.outline.add(w)
	if ran.instructions == 0 {
		return
	}
	c.density.add(life, waveCost)
	wave := candidate{c, w.ID, w.Place, w.Kernel, life, ran.instructions, w.Complete}
	c.byKernel[w.Kernel].add(wave)
	c.findNamed(wave)
	if c.rollHasRoom() {
		c.roll.waves = append(c.roll.waves, listedWave{wave, ran.span})
	}
}

func (c *census) Merge() error { return nil }

func lifeOf(w *record.Wave) window { return window{w.Begin, max(w.Begin, w.End)} }

// A candidate is a wave that may become an anchor.
type candidate struct {
	census       *census
	id           int
	place        record.Place
	kernel       record.KernelID
	life         window
	instructions int64
	complete     bool
}

func (c candidate) cycles() int64 { return c.life[1] - c.life[0] }

// slowerFirst puts waves that the trace cuts off last, since their lifetime is not known.
func slowerFirst(a, b candidate) int {
	if a.complete != b.complete {
		if a.complete {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(b.cycles(), a.cycles()), cmp.Compare(a.census.stream.Index, b.census.stream.Index), cmp.Compare(a.id, b.id))
}

// sampled picks one wave in 2^level. It hashes, because wave numbers repeat with the SIMDs.
func (c candidate) sampled(level int) bool {
	return bits.LeadingZeros64(uint64(c.id)*0x9e3779b97f4a7c15) >= level
}

// candidates are the slowest of some waves, and an even sample of the complete ones.
type candidates struct {
	slowest, sample []candidate
	level           int
}

func (cs *candidates) add(c candidate) {
	cs.offerSlow(c)
	if c.complete {
		cs.offerSample(c)
	}
}

func (cs *candidates) offerSlow(c candidate) {
	if at, _ := slices.BinarySearchFunc(cs.slowest, c, slowerFirst); at < anchorsOfKind {
		cs.slowest = slices.Insert(cs.slowest, at, c)
		cs.slowest = cs.slowest[:min(len(cs.slowest), anchorsOfKind)]
	}
}

func (cs *candidates) offerSample(c candidate) {
	if c.sampled(cs.level) {
		if cs.sample = append(cs.sample, c); len(cs.sample) > sampleSize {
			cs.thin(cs.level + 1)
		}
	}
}

func (cs *candidates) thin(level int) {
	cs.level = max(cs.level, level)
	cs.sample = slices.DeleteFunc(cs.sample, func(c candidate) bool { return !c.sampled(cs.level) })
}

func (cs *candidates) merge(other *candidates) {
	cs.thin(other.level)
	for _, c := range other.slowest {
		cs.offerSlow(c)
	}
	for _, c := range other.sample {
		cs.offerSample(c)
	}
}

// typical returns the sampled waves nearest the median lifetime, the nearest first.
func (cs *candidates) typical() []candidate {
	sorted := slices.SortedFunc(slices.Values(cs.sample), slowerFirst)
	if len(sorted) == 0 {
		return nil
	}
	median := sorted[len(sorted)/2].cycles()
	distance := func(c candidate) int64 { return max(c.cycles()-median, median-c.cycles()) }
	slices.SortStableFunc(sorted, func(a, b candidate) int { return cmp.Compare(distance(a), distance(b)) })
	return sorted[:min(len(sorted), anchorsOfKind)]
}
