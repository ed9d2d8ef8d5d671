package analysis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/attkit/attkit/analysis/internal/work"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime"
)

// A Throughput sets the work of one resource beside its peak.
type Throughput struct {
	// Resource is "matrix", "vector_alu", "lds" or "vector_memory". The matrix unit has an
	// entry for each DataType.
	Resource string `json:"resource" unit:"name" doc:"Part of the compute unit"`
	DataType string `json:"data_type" unit:"name" doc:"Type of the matrix inputs; else empty"`
	// Unit is "flops", "cycles" or "bytes". Bytes are those requested with every lane
	// active, whether a cache or DRAM gave them.
	Unit string `json:"unit" unit:"name" doc:"What is counted"`
	// PerCUCycle is measured on the traced SIMDs, from the dispatch's start to its end.
	PerCUCycle     float64  `json:"per_cu_cycle" unit:"ratio" doc:"Work of a compute unit in a cycle"`
	PeakPerCUCycle *float64 `json:"peak_per_cu_cycle" unit:"ratio" doc:"The most that it can do; for vector memory, from its cache"`
	Share          *float64 `json:"share_of_peak" unit:"fraction" doc:"Work over peak"`
	// The estimates are for one dispatch on the whole GPU, and nil for cycles.
	EstimatedTotal *float64 `json:"estimated_total" unit:"count" doc:"Work of one dispatch on the whole GPU"`
	EstimatedTera  *float64 `json:"estimated_tera_per_second" unit:"ratio" doc:"TFLOPS or TB/s of the whole GPU"`
	PeakTera       *float64 `json:"peak_tera_per_second" unit:"ratio" doc:"Peak TFLOPS at the measured clock, or the DRAM's TB/s"`
}

func (s *subject) throughput() []Throughput {
	all := []Throughput{}
	if s.simdCycles == 0 || !s.hasCode() {
		return all
	}
	all = append(all, s.matrixThroughput()...)
	vector := gpu.SIMDsPerCU * ratio(s.budget.VectorIssue, s.simdCycles)
	all = append(all, Throughput{Resource: "vector_alu", Unit: "cycles", PerCUCycle: vector, PeakPerCUCycle: new(float64(gpu.SIMDsPerCU))})
	if cycles := s.ldsCycles(); cycles > 0 {
		all = append(all, Throughput{Resource: "lds", Unit: "cycles", PerCUCycle: s.perCUCycle(cycles), PeakPerCUCycle: new(1.0)})
	}
	if bytes := s.requestedBytes(); bytes > 0 && s.device.arch.VectorCacheBytes() > 0 {
		memory := s.rate(Throughput{Resource: "vector_memory", Unit: "bytes", PeakPerCUCycle: new(float64(s.device.arch.VectorCacheBytes()))}, bytes)
		memory.PeakTera = ifKnown(s.device.whole && s.device.DRAMBytesPerSecond > 0, s.device.DRAMBytesPerSecond/1e12)
		all = append(all, memory)
	}
	for i := range all {
		if t := &all[i]; t.PeakPerCUCycle != nil {
			t.Share = new(t.PerCUCycle / *t.PeakPerCUCycle)
		}
	}
	return all
}

// hasCode reports whether nearly all of the kernel's instructions have an address.
func (s *subject) hasCode() bool { return s.Instructions > 0 && 20*s.Unresolved <= s.Instructions }

func (s *subject) matrixThroughput() (all []Throughput) {
	type totals struct {
		operations, cycles float64
		unsure             bool
	}
	types := map[string]totals{}
	for _, id := range s.order {
		if site := &s.profile.Sites[id]; site.Class == wavetime.Matrix {
			operations, dataType := work.Matrix(&site.Inst)
			t := types[dataType]
			types[dataType] = totals{
				t.operations + float64(site.Hits*operations), t.cycles + float64(site.Hits*int64(site.PipeCycles)), t.unsure || site.PipeCycles == 0,
			}
		}
	}
	for _, dataType := range slices.Sorted(maps.Keys(types)) {
		t := types[dataType]
		peak := ifKnown(!t.unsure && t.operations > 0, gpu.SIMDsPerCU*ratio(t.operations, t.cycles))
		entry := s.rate(Throughput{Resource: "matrix", DataType: dataType, Unit: "flops", PeakPerCUCycle: peak}, t.operations)
		if peak != nil && s.device.whole && s.ClockGHz != nil {
			entry.PeakTera = new(*peak * float64(s.device.ComputeUnits) * *s.ClockGHz / 1000)
		}
		all = append(all, entry)
	}
	return all
}

// ldsCycles returns the passes of all LDS instructions, or 0 unless nearly all are known.
func (s *subject) ldsCycles() float64 {
	const nearlyAll = 0.95
	var cycles, known, hits int64
	for i := range s.results.Memory.LDS {
		if a := &s.results.Memory.LDS[i]; a.KernelID == s.ID {
			cycles, known, hits = cycles+a.Cycles+(a.Hits-a.Known)*int64(a.IdealPasses), known+a.Known, hits+a.Hits
		}
	}
	return float64(cycles) * allIf(ratio(known, hits) >= nearlyAll)
}

func (s *subject) requestedBytes() (bytes float64) {
	lanes := 64
	if r := s.longestOccupancy().Resources; s.device.arch.HasWGP {
		if lanes = 32; r != nil {
			lanes = cmp.Or(r.WaveSize, lanes)
		}
	}
	for _, id := range s.order {
		if site := &s.profile.Sites[id]; site.Class == wavetime.VectorMemory {
			bytes += float64(site.Hits * int64(lanes*work.LaneBytes(&site.Inst)))
		}
	}
	return bytes
}

// perCUCycle returns the rate of some work of the traced waves.
func (s *subject) perCUCycle(amount float64) float64 {
	// The last workgroups of a sample run on past the end of its budget.
	counted := min(1, ratio(s.budget.WaveCycles, s.WaveTime))
	return gpu.SIMDsPerCU * ratio(amount*counted, float64(s.simdCycles))
}

// rate completes an entry from the work of the traced waves.
func (s *subject) rate(t Throughput, amount float64) Throughput {
	t.PerCUCycle = s.perCUCycle(amount)
	var waves, waveCycles, wholeWaves float64
	for i, g := range s.grids {
		if s.runs[i].cut > 0 {
			return t
		}
		waves, waveCycles = waves+float64(g.waves), waveCycles+float64(g.waveCycles)
		wholeWaves += float64(float64(g.waves) * max(1, ratio(s.device.ShaderEngines, len(s.runs[i].dispatch.Streams))))
	}
	if s.partial || !s.device.whole || s.path == &s.critical.Early || s.effort.waves == 0 || waves == 0 {
		return t
	}
	t.EstimatedTotal = new(amount / float64(s.Instructions) * s.effort.at(waveCycles/waves) * wholeWaves / float64(s.Dispatches))
	if s.TimeUS != nil {
		t.EstimatedTera = new(*t.EstimatedTotal / *s.TimeUS / 1e6)
	}
	return t
}

// longestRun returns the index of the dispatch by which the kernel's grid is judged.
func (s *subject) longestRun() (longest int) {
	for i, r := range s.runs {
		if r.longest.cycles > s.runs[longest].longest.cycles {
			longest = i
		}
	}
	return longest
}

func (s *subject) longestOccupancy() *KernelOccupancy {
	if s.occupancy == nil {
		s.occupancy = new(KernelOccupancy)
		ref, all := refOf(s.runs[s.longestRun()].dispatch), s.results.Occupancy.Kernels
		for i := range all {
			if all[i].DispatchRef == ref && all[i].CodeObject == s.CodeObject && all[i].PC == s.PC {
				s.occupancy = &all[i]
			}
		}
	}
	return s.occupancy
}
