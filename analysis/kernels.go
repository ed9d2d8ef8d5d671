package analysis

import (
	"cmp"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

// A kernel is a kernel over all streams. Its sites are there if an analysis needs steps.
type kernel struct {
	Kernel
	key     att.KernelKey
	profile wavetime.Sum
	// order has the sites with an address, in its order, once all streams are merged.
	order []wavetime.SiteID

	// started counts its waves on every compute unit, and traced is the size of
	// those that are instruction-traced.
	started int64
	traced  size
	// runs has its dispatches, in order.
	runs []kernelRun
}

// A kernelRun is a kernel in one dispatch.
type kernelRun struct {
	dispatch *att.Dispatch
	// longest is its time on the engine that it took longest on.
	longest duration
	// cut counts the waves whose start or end the trace lacks.
	cut int64
}

// latestTiming is that of the dispatch being merged.
func (k *kernel) latestTiming() Timing { return k.runs[len(k.runs)-1].longest.mean(1) }

// total sums the kernel's time over its dispatches.
func (k *kernel) total() (sum duration) {
	for _, r := range k.runs {
		sum = sum.plus(r.longest)
	}
	return sum
}

func (k *kernel) ref() KernelRef { return KernelRef{k.ID, k.Name} }

func (k *kernel) describe(id wavetime.SiteID) Site {
	return describe(k.Dispatch, k.profile.Sites[id].Code)
}

// A size is what kernels are ranked by.
type size struct{ instructions, waveCycles int64 }

// largerFirst puts kernels with instructions first, and each group in order of time.
func largerFirst(a, b size) int {
	return cmp.Or(cmp.Compare(min(b.instructions, 1), min(a.instructions, 1)), cmp.Compare(b.waveCycles, a.waveCycles))
}

// A census counts enough of one stream's kernels to list and rank them, whichever
// analyses run.
type census struct {
	addresses []record.Address
	// kernels is indexed by record.KernelID.
	kernels []kernelCount
	clock   streamClock
}

type kernelCount struct {
	// ran is false for a kernel that was launched, but had no wave on this engine.
	ran                 bool
	started, begin, end int64
	// ended counts wave ends, and doubtful the waves whose start or life the stream does not hold whole.
	ended, doubtful int64
	traced          size
	profile         wavetime.Profile
}

func (c *census) add(b *record.Batch) {
	c.addresses, c.kernels = b.Kernels, reuse.Grown(c.kernels, len(b.Kernels))
	c.clock.add(b)
	for i := range b.Occupancy {
		e := &b.Occupancy[i]
		k := &c.kernels[e.Kernel]
		if e.Start {
			if k.started == 0 || e.Time < k.begin {
				k.begin = e.Time
			}
			k.started++
		} else {
			k.ended++
		}
		if e.Inferred || e.Broken {
			k.doubtful++
		}
		k.ran, k.end = true, max(k.end, e.Time)
	}
	for i := range b.Waves {
		w := &b.Waves[i]
		k := &c.kernels[w.Kernel]
		k.ran, k.traced.instructions = true, k.traced.instructions+int64(len(w.Instructions))
		if w.Last {
			k.traced.waveCycles += w.End - w.Begin
		}
	}
}

func (c *census) keepProfiles(steps *wavetime.Stream) {
	for id, k := range steps.Kernels {
		if k != nil {
			c.kernels[id].profile = k.Profile
		}
	}
}

// A kernelTable has the kernels of the streams merged so far.
type kernelTable struct {
	kernels []*kernel
	byKey   map[att.KernelKey]*kernel
}

// A streamKernel ties a kernel of one stream to the kernel over all streams.
type streamKernel struct {
	// id is the stream's record.KernelID.
	id    int
	whole *kernel
	// sites has the whole kernel's id for each of the stream's sites.
	sites []wavetime.SiteID
}

func (t *kernelTable) merge(s *att.Stream, c *census) (merged []streamKernel) {
	for id := range c.kernels {
		count := &c.kernels[id]
		if !count.ran {
			continue
		}
		k := t.kernel(s.Dispatch, c.addresses[id])
		if len(k.runs) == 0 || k.runs[len(k.runs)-1].dispatch != s.Dispatch {
			k.runs = append(k.runs, kernelRun{dispatch: s.Dispatch})
		}
		run := &k.runs[len(k.runs)-1]
		if span := c.clock.between(count.begin, count.end); span.cycles >= run.longest.cycles {
			run.longest = span
		}
		run.cut += count.doubtful + max(0, count.started-count.ended)
		k.started += count.started
		k.traced = size{k.traced.instructions + count.traced.instructions, k.traced.waveCycles + count.traced.waveCycles}
		merged = append(merged, streamKernel{id, k, k.profile.Merge(&count.profile)})
	}
	return merged
}

func (t *kernelTable) kernel(d *att.Dispatch, address record.Address) *kernel {
	key := d.KernelKey(address)
	if t.byKey[key] == nil {
		k := &kernel{key: key, Kernel: Kernel{
			Name: d.KernelName(address), Process: d.Process, Agent: d.Agent, GPU: gpuName(d.GPU()),
			CodeObject: address.CodeObject, PC: address.PC, Dispatch: d,
		}}
		t.byKey[key], t.kernels = k, append(t.kernels, k)
	}
	return t.byKey[key]
}

// rank finishes the kernels and gives them their IDs.
func (t *kernelTable) rank() ([]*kernel, []Kernel) {
	for _, k := range t.kernels {
		total := k.total()
		k.Dispatches, k.Cycles, k.Timing = len(k.runs), ratio(total.cycles, int64(len(k.runs))), total.mean(len(k.runs))
	}
	slices.SortStableFunc(t.kernels, func(a, b *kernel) int {
		return cmp.Or(largerFirst(a.traced, b.traced), cmp.Compare(b.AllCycles(), a.AllCycles()))
	})
	list := make([]Kernel, len(t.kernels))
	for id, k := range t.kernels {
		p := &k.profile
		k.ID, k.order, k.Instructions = id, p.InOrder(), k.traced.instructions
		k.Waves, k.WaveCycles, k.EmptyWaves, k.EmptyCycles = p.Waves, p.WaveCycles, p.EmptyWaves, p.EmptyCycles
		k.WaveTime = k.WaveCycles - k.EmptyCycles
		for i := range wavetime.FirstRealSite {
			k.Unresolved += p.Sites[i].Hits
		}
		list[id] = k.Kernel
	}
	return t.kernels, list
}

// perKernel holds an analysis's totals for each kernel. The zero value is empty.
type perKernel[T any] map[*kernel]*T

func (p *perKernel[T]) of(k *kernel) *T {
	if *p == nil {
		*p = perKernel[T]{}
	}
	if (*p)[k] == nil {
		(*p)[k] = new(T)
	}
	return (*p)[k]
}
