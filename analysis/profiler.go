package analysis

import (
	"cmp"
	"slices"
	"sync"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/markers"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// A profiler answers the questions that are asked of a kernel over all its
// dispatches. Each stream gets profiles of its own, which are merged by address.
type profiler struct {
	parts Parts
	// noisy asks for the noise of the waves' figures, in place of the slowest waves.
	noisy bool
	maps  markers.Maps

	// mu guards byKey, in which streams look up their kernels while they run.
	mu    sync.Mutex
	byKey map[kernelKey]*kernelProfile
	// kernels is in order of merging, and then of ID.
	kernels []*kernelProfile
	notes   []att.Diagnostic
	// unmatched counts closing markers with no open region.
	unmatched int64
}

type kernelKey struct {
	process string
	agent   uint64
	address record.Address
	// object and launched tell apart kernels that had one address at different times.
	object   *addresstable.Object
	launched string
}

func newProfiler(parts Parts) *profiler {
	return &profiler{parts: parts, byKey: map[kernelKey]*kernelProfile{}}
}

func (p *profiler) wants(parts Parts) bool { return p.parts&parts != 0 }

func (p *profiler) kernel(d *att.Dispatch, address record.Address) *kernelProfile {
	key := kernelKey{process: d.Process, agent: d.Agent, address: address, object: d.Object(address.CodeObject)}
	if key.object == nil && len(d.Launches) == 1 {
		key.launched = d.Launches[0].Name
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byKey[key] == nil {
		k := &kernelProfile{byAddress: map[record.Address]siteID{}}
		k.sites, k.CodeObject, k.PC = slices.Clone(addresslessSites[:]), address.CodeObject, address.PC
		k.lives.kept = new(keptWaves)
		p.byKey[key] = k
	}
	return p.byKey[key]
}

func (p *profiler) begin(s *att.Stream) att.Accumulator {
	return &streamProfiler{profiler: p, stream: s}
}

// A streamKernel is one kernel in one stream.
type streamKernel struct {
	profile
	whole *kernelProfile
	// siteOf has 0 for an instruction until it has run.
	siteOf wavetime.CodeTable[siteID]
	// groupWaves is how many of a workgroup's waves are traced in detail, or 0.
	groupWaves int
	// forming has the workgroups that may still gain waves, by tag.
	forming map[int]*team
	cohort  *cohort
}

// A streamProfiler is the accumulator of one stream.
type streamProfiler struct {
	*profiler
	stream *att.Stream
	// local is indexed by record.KernelID, and is nil for a kernel with no wave.
	local []*streamKernel
	// approximate is set if exposure had to give up waiting for a wave.
	approximate    bool
	unmatchedMarks int64
	*workspace
}

// A workspace is what a stream needs only until its last batch.
type workspace struct {
	batch     *record.Batch
	program   wavetime.Program
	live      map[int]*wave
	spare     pool[wave]
	lists     pool[stepList]
	positions []int32

	simds    map[record.Place]*simdExposure
	teams    []*team
	arrivals pool[arrival]
	cohorts  pool[cohort]
	starts   waveStarts
	tracker  *markers.Tracker
}

func (s *streamProfiler) kernelOf(id record.KernelID) *streamKernel {
	if s.local[id] == nil {
		k := &streamKernel{whole: s.kernel(s.stream.Dispatch, s.batch.Kernels[id])}
		k.sites = slices.Clone(addresslessSites[:])
		s.local[id] = k
	}
	return s.local[id]
}

func (s *streamProfiler) Add(b *record.Batch) error {
	if s.workspace == nil {
		s.workspace = &workspace{live: map[int]*wave{}, simds: map[record.Place]*simdExposure{}}
	}
	s.batch, s.local = b, grown(s.local, len(b.Kernels))
	s.program.Update(b)
	s.addOccupancy(b.Occupancy)
	for _, launch := range b.Dispatches {
		s.kernelOf(launch.Kernel).groupWaves = tracedWaves(&launch, b.Info.Generation)
	}
	for i := range b.Waves {
		s.addPart(&b.Waves[i])
	}
	if s.wants(PartHotspots) {
		s.settleExposure()
	}
	s.settleTeams()
	if s.wants(PartMarkers) {
		s.addMarkers(b)
	}
	if b.Last {
		for _, k := range s.local {
			if k != nil {
				last := k.cohort
				k.siteOf, k.forming, k.cohort = wavetime.CodeTable[siteID]{}, nil, nil
				s.dismiss(k, last)
			}
		}
		s.workspace = nil
	}
	return nil
}

func (s *streamProfiler) addPart(part *record.Wave) {
	w := s.live[part.ID]
	if w == nil {
		w = s.newWave(part)
	}
	list := s.divide(w, part)
	if s.wants(PartLoops) {
		w.followFlow(list, part)
	}
	if s.wants(PartWaits) {
		s.addArrivals(w, list, part)
	}
	if s.wants(PartWaves) {
		s.addLife(w, list, part)
	}
	if s.wants(PartHotspots) {
		s.addExposure(w, list)
	} else {
		s.lists.put(list)
	}
	switch {
	case part.Last:
		delete(s.live, part.ID)
		s.spare.put(w)
	case part.First:
		s.live[part.ID] = w
	}
}

func (s *streamProfiler) Merge() error {
	d := s.stream.Dispatch
	for _, part := range s.local {
		// A kernel can be launched and yet have no wave on this engine.
		if part == nil || part.waves == 0 && part.lives.started == 0 && len(part.markers.nodes) == 0 {
			continue
		}
		k := part.whole
		if k.Dispatch == nil {
			k.Dispatch, k.Process, k.Agent, k.GPU = d, d.Process, d.Agent, gpuName(d.GPU())
			k.Name = d.KernelName(record.Address{CodeObject: k.CodeObject, PC: k.PC})
			s.kernels = append(s.kernels, k)
		}
		part.matrix.close(s.stream.SE)
		part.flow.close()
		k.merge(s.stream, &part.profile)
	}
	s.unmatched += s.unmatchedMarks
	if s.approximate {
		s.notes = append(s.notes, att.Diagnostic{Path: s.stream.Path, Dispatch: d, Stream: s.stream, Diagnostic: record.Diagnostic{
			Severity: record.Note, Kind: record.PrecisionLost, Count: 1,
			Message: "a wave was silent for very long while others ran, so the exposed cycles around its silence are estimates",
		}})
	}
	return nil
}

// rank finishes the kernels and gives them their IDs.
func (p *profiler) rank() []Kernel {
	for _, k := range p.kernels {
		k.finish()
	}
	slices.SortStableFunc(p.kernels, func(a, b *kernelProfile) int {
		return cmp.Or(cmp.Compare(min(b.Instructions, 1), min(a.Instructions, 1)),
			cmp.Compare(b.WaveCycles, a.WaveCycles), cmp.Compare(b.spans, a.spans))
	})
	kernels := make([]Kernel, len(p.kernels))
	for i, k := range p.kernels {
		k.ID = i
		kernels[i] = k.Kernel
	}
	return kernels
}

func (p *profiler) answer(r *Results, diagnostics []att.Diagnostic) {
	kernels := p.rank()
	if p.wants(PartHotspots) {
		r.Hotspots = p.hotspots(kernels, slices.Concat(diagnostics, p.notes))
	}
	if p.wants(PartLoops) {
		r.Loops = p.loops(kernels, diagnostics)
	}
	if p.wants(PartWaits) {
		r.Waits = p.waits(kernels, diagnostics)
	}
	if p.wants(PartWaves) {
		r.Waves = p.waves(kernels, diagnostics)
	}
	if p.wants(PartMarkers) {
		r.Markers = p.markers(kernels, diagnostics)
	}
}
