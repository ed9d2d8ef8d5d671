package occupancy

import (
	"math/bits"

	"github.com/attkit/attkit/record"
)

// Residency is the occupancy of one stream.
type Residency struct {
	// Engine covers all the waves.
	Engine Curve
	// Units has the compute units that ran a wave, in order.
	Units []UnitCurve
	// Kernels has the kernels that ran a wave, in order of KernelID.
	Kernels []KernelCurve
}

// A UnitCurve is the curve of one compute unit, or workgroup processor.
type UnitCurve struct {
	SA, CU uint8
	Curve
}

// A KernelCurve is the curve of one kernel's waves.
type KernelCurve struct {
	Kernel record.KernelID
	Curve
	// Units counts the compute units that ran it, and PeakPerSIMD is the most of
	// its waves that one SIMD held at once.
	Units, PeakPerSIMD int
	// Ramp is the time from Begin until three quarters of Peak were first
	// resident, and Tail that from the last such moment until End.
	Ramp, Tail int64
}

const (
	unitsPerEngine = record.MaxArrays * record.MaxCUsPerArray
	simdsPerEngine = unitsPerEngine * simdsPerUnit
	slotsPerSIMD   = record.MaxSlotsPerSIMD
	simdsPerUnit   = record.MaxSIMDsPerCU
)

type kernelTally struct {
	tally
	units       uint32
	onSIMD      [simdsPerEngine]uint8
	peakPerSIMD uint8
	// levels[n-1] has when n waves were first resident, and when last.
	levels []struct{ first, last int64 }
}

// edges returns the ramp and the tail.
func (k *kernelTally) edges() (ramp, tail int64) {
	full := k.levels[min(len(k.levels), (3*k.Peak+3)/4)-1]
	ramp = min(max(0, full.first-k.Begin), max(0, k.End-k.Begin))
	return ramp, max(0, min(k.End-full.last, k.End-k.Begin-ramp))
}

// A Tracker turns the occupancy events of one stream into curves. Its memory
// does not depend on the stream's length.
//
// A wave with no end counts until its slot's next start or the stream's end.
// An end with no start is ignored.
type Tracker struct {
	scale   scale
	latest  int64
	started bool

	engine  tally
	units   [unitsPerEngine]tally
	kernels []*kernelTally
	// slots has the kernel of each resident wave, plus 1.
	slots [record.NumPlaces]record.KernelID
}

// NewTracker returns a tracker whose curves have at most the given number of
// points, and at least half as many if the stream is that long. With 0 they
// have totals only.
func NewTracker(points int) *Tracker { return &Tracker{scale: scale{bins: max(0, points)}} }

// Add takes the stream's next batch.
func (t *Tracker) Add(b *record.Batch) {
	for _, e := range b.Occupancy {
		if !t.started && !e.Inferred {
			t.scale.origin, t.started = e.Time, true
		}
		t.reach(e.Time)
		slot := e.Place.Index()
		t.vacate(slot, e.Time)
		if e.Start {
			t.occupy(slot, e)
		}
	}
	t.latest = max(t.latest, b.Time)
}

// reach halves the resolution until a time has a bin.
func (t *Tracker) reach(time int64) {
	t.latest = max(t.latest, time)
	for s := &t.scale; s.bins > 0 && (time-s.origin)>>s.shift >= int64(s.bins); s.shift++ {
		t.engine.coarsen()
		for i := range t.units {
			t.units[i].coarsen()
		}
		for _, k := range t.kernels {
			if k != nil {
				k.coarsen()
			}
		}
	}
}

func (t *Tracker) occupy(slot int, e record.Occupancy) {
	for len(t.kernels) <= int(e.Kernel) {
		t.kernels = append(t.kernels, nil)
	}
	if t.kernels[e.Kernel] == nil {
		t.kernels[e.Kernel] = new(kernelTally)
	}
	k, simd := t.kernels[e.Kernel], slot/slotsPerSIMD
	t.slots[slot] = e.Kernel + 1
	t.engine.start(&t.scale, e.Time, e.Inferred)
	t.units[simd/simdsPerUnit].start(&t.scale, e.Time, e.Inferred)
	k.start(&t.scale, e.Time, e.Inferred)
	if k.level > len(k.levels) {
		k.levels = append(k.levels, struct{ first, last int64 }{e.Time, e.Time})
	}
	k.units |= 1 << (simd / simdsPerUnit)
	k.onSIMD[simd]++
	k.peakPerSIMD = max(k.peakPerSIMD, k.onSIMD[simd])
}

func (t *Tracker) vacate(slot int, time int64) {
	if t.slots[slot] == 0 {
		return
	}
	k, simd := t.kernels[t.slots[slot]-1], slot/slotsPerSIMD
	t.slots[slot] = 0
	t.engine.end(&t.scale, time)
	t.units[simd/simdsPerUnit].end(&t.scale, time)
	k.levels[k.level-1].last = time
	k.end(&t.scale, time)
	k.onSIMD[simd]--
}

// Finish ends the waves that are still resident and returns the curves.
func (t *Tracker) Finish() Residency {
	if t.engine.level > 0 {
		t.reach(t.latest)
		for slot := range t.slots {
			t.vacate(slot, t.latest)
		}
	}
	points := len(t.engine.bins)
	r := Residency{Engine: t.engine.curve(&t.scale, points)}
	for i := range t.units {
		if unit := &t.units[i]; unit.Waves > 0 {
			place := record.PlaceAt(i * simdsPerUnit * slotsPerSIMD)
			r.Units = append(r.Units, UnitCurve{SA: place.SA, CU: place.CU, Curve: unit.curve(&t.scale, points)})
		}
	}
	for id, k := range t.kernels {
		if k != nil {
			ramp, tail := k.edges()
			r.Kernels = append(r.Kernels, KernelCurve{
				Kernel: record.KernelID(id), Curve: k.curve(&t.scale, points),
				Units: bits.OnesCount32(k.units), PeakPerSIMD: int(k.peakPerSIMD), Ramp: ramp, Tail: tail,
			})
		}
	}
	return r
}
