// Package access chooses a sample of waves, replays it, and sums what each memory
// instruction cost in it.
package access

import (
	"slices"

	"github.com/attkit/attkit/analysis/internal/replay"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

const (
	// MaxWaves is the most waves of a kernel that are replayed.
	MaxWaves = 32
	// maxPositions is the most waves that a workgroup has.
	maxPositions = 32
)

// A Wave is one of the sample.
type Wave struct {
	replay.Route
	// Position is its likeliest place in its workgroup, from 0.
	Position int
	// Launch is nil if the trace does not hold it.
	Launch *record.Dispatch
}

// A Sampler chooses from the waves of one stream those that run code which no chosen wave
// at the same position in its workgroup has. The zero value is ready for use.
type Sampler struct {
	// kernels is indexed by record.KernelID.
	kernels []kernelSample
	tracer  replay.Tracer
	// live is keyed by the waves' ids.
	live  map[int]*liveWave
	spare []*liveWave
}

type kernelSample struct {
	waves  []Wave
	launch *record.Dispatch
	begun  int
	// sizes counts waves by the size of the workgroup that they seem to be in.
	sizes [maxPositions + 1]int
}

type liveWave struct {
	Wave
	path  replay.Path
	group *wavetime.Workgroup
}

// AddPart notes where in its workgroup a wave starts.
func (s *Sampler) AddPart(w *wavetime.Wave, part *record.Wave, _ *wavetime.StepList) {
	if !part.First {
		return
	}
	live := new(liveWave)
	if n := len(s.spare); n > 0 {
		live, s.spare = s.spare[n-1], s.spare[:n-1]
	}
	if s.live == nil {
		s.live = map[int]*liveWave{}
	}
	live.Position, live.group, s.live[part.ID] = (w.Workgroup.Started-1)%maxPositions, w.Workgroup, live
}

// Add follows the waves of a batch whose parts have been added.
func (s *Sampler) Add(b *record.Batch) {
	s.tracer.Update(b.Code)
	s.kernels = reuse.Grown(s.kernels, len(b.Kernels))
	launches := b.Dispatches
	takeLaunches := func(until int64) {
		for ; len(launches) > 0 && launches[0].Time <= until; launches = launches[1:] {
			s.kernels[launches[0].Kernel].launch = new(launches[0])
		}
	}
	for i := range b.Waves {
		part := &b.Waves[i]
		k, live := &s.kernels[part.Kernel], s.live[part.ID]
		if part.First {
			takeLaunches(part.Begin)
			// Where one SIMD is traced, the order of its waves says nothing, so they take turns.
			if live.Launch = k.launch; !gpu.ArchOf(b.Info.Generation).TracesWholeCU && WavesOf(k.launch) > 0 {
				live.Position = k.begun % WavesOf(k.launch)
			}
			k.begun++
		}
		if len(k.waves) < MaxWaves {
			s.tracer.Extend(&live.path, part.Instructions)
		}
		if part.Last {
			s.finish(k, live, part, b.Code)
		}
	}
	if takeLaunches(1<<63 - 1); b.Last {
		s.tracer, s.live, s.spare = replay.Tracer{}, nil, nil
	}
}

func (s *Sampler) finish(k *kernelSample, live *liveWave, part *record.Wave, code []record.Code) {
	k.sizes[min(live.group.Started, maxPositions)]++
	sound := !part.Broken && part.Mismatches == 0 && part.ContextSaves == 0
	if len(k.waves) < MaxWaves && sound && s.tracer.Finish(&live.path, live.Position) {
		live.Route = s.tracer.Keep(&live.path, live.Position, code)
		k.waves = append(k.waves, live.Wave)
	}
	live.path.Reset()
	delete(s.live, part.ID)
	s.spare = append(s.spare, live)
}

// WavesOf returns the waves of a launch's workgroup, or 0 if that is unknown.
func WavesOf(launch *record.Dispatch) int {
	if launch == nil || launch.WaveSize == 0 {
		return 0
	}
	return (wavetime.Threads(launch) + launch.WaveSize - 1) / launch.WaveSize
}

// Chosen returns a kernel's waves, once the stream has ended.
func (s *Sampler) Chosen(kernel int) []Wave {
	k := &s.kernels[kernel]
	// Two workgroups that start together look like one, so the commonest size counts.
	usual := max(1, slices.Index(k.sizes[:], slices.Max(k.sizes[:])))
	for i := range k.waves {
		if WavesOf(k.waves[i].Launch) == 0 {
			k.waves[i].Position %= usual
		}
	}
	return k.waves
}

// Coverage applies the Sampler's rule across streams. The zero value is ready for use.
type Coverage struct {
	positions map[uint64]uint32
	waves     int
}

// Take reports whether a wave belongs in its kernel's sample.
func (c *Coverage) Take(w *Wave) (novel bool) {
	if c.waves == MaxWaves {
		return false
	}
	if c.positions == nil {
		c.positions = map[uint64]uint32{}
	}
	for _, leg := range w.Legs {
		if before := c.positions[leg.First]; before>>w.Position&1 == 0 {
			c.positions[leg.First], novel = before|1<<w.Position, true
		}
	}
	if novel {
		c.waves++
	}
	return novel
}
