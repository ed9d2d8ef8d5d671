package analysis

import (
	"slices"

	"github.com/attkit/attkit/analysis/internal/budget"
	"github.com/attkit/attkit/analysis/internal/flow"
	"github.com/attkit/attkit/internal/wavetime"
)

// A BudgetRow is one use of the traced SIMDs' cycles.
type BudgetRow struct {
	// Use is "matrix", "vector_alu", "other_issue", "no_wave", or a reason for which nothing
	// issued, such as "wait_lds".
	Use    string  `json:"use" unit:"name" doc:"What the SIMD did"`
	Cycles int64   `json:"cycles" unit:"cycles" doc:"Time, summed over the traced SIMDs"`
	Share  float64 `json:"share" unit:"fraction" doc:"Share of the SIMDs' time"`
}

var budgetUses = [budget.NumRows]string{
	budget.Matrix: "matrix", budget.Vector: "vector_alu", budget.OtherIssue: "other_issue",
	budget.WaitVectorMemory: "wait_vector_memory", budget.WaitLDS: "wait_lds", budget.WaitScalarMemory: "wait_scalar_memory",
	budget.WaitArithmetic: "wait_arithmetic", budget.WaitOther: "wait_other", budget.WaitUnknown: "wait_unknown",
	budget.WaitBarrier: "wait_barrier", budget.Resident: "idle",
}

func (s *subject) budgetRows() []BudgetRow {
	rows := []BudgetRow{}
	if s.simdCycles == 0 {
		return rows
	}
	add := func(use string, cycles int64) {
		rows = append(rows, BudgetRow{use, cycles, ratio(cycles, s.simdCycles)})
	}
	for row, cycles := range s.budget.Rows {
		add(budgetUses[row], cycles)
	}
	add("no_wave", s.simdCycles-s.budget.Occupied())
	return rows
}

// whileOccupied returns some SIMD cycles as a share of those in which a SIMD holds a wave.
func (s *subject) whileOccupied(cycles int64) float64 { return ratio(cycles, s.budget.Occupied()) }

// A LoopFloor sets a loop's iteration beside the least that its busiest pipe allows.
type LoopFloor struct {
	CodeObject uint64 `json:"code_object" unit:"id" doc:"Code object within the process"`
	StartPC    uint64 `json:"start_pc" unit:"address" doc:"First instruction"`
	EndPC      uint64 `json:"end_pc" unit:"address" doc:"Backward branch"`
	Depth      int    `json:"depth" unit:"count" doc:"Level of nesting, 1 for the outermost"`
	Source     string `json:"source" unit:"text" doc:"Source lines, innermost first; empty if unknown"`
	// Share is its part of the wave time.
	Share float64 `json:"share" unit:"fraction" doc:"Share of the wave time"`
	// Pipe is "matrix", "vector_alu", "memory" or "scalar", and FloorCycles its work in one wave's iteration.
	Pipe        string  `json:"pipe" unit:"name" doc:"The busiest pipe"`
	FloorCycles float64 `json:"floor_cycles" unit:"cycles" doc:"That pipe's time in one iteration of one wave"`
	// IterationCycles counts until the iteration's matrix work can have been done.
	IterationCycles float64 `json:"iteration_cycles" unit:"cycles" doc:"Mean length of one iteration"`
	// WavesPerSIMD is how many waves share the pipe, each needing FloorCycles of it.
	WavesPerSIMD float64 `json:"waves_per_simd" unit:"waves" doc:"Mean number of waves in the loop on a SIMD that has any"`
}

var pipeNames = [wavetime.NoPipe]string{"matrix", "vector_alu", "memory", "scalar"}

func (g *kernelFlow) floorOf(s *flow.Shape, loop *Loop) LoopFloor {
	t := s.Totals
	var pipes [wavetime.NoPipe]float64
	for _, id := range s.Sites {
		if site := &g.Sites[id]; site.Pipe != wavetime.NoPipe {
			// Issue that overlaps the wave's earlier instructions costs it nothing.
			pipes[site.Pipe] += ratio(min(site.Latency-site.Stall, site.Own), loop.Iterations)
		}
	}
	pipes[wavetime.PipeMatrix] = max(pipes[wavetime.PipeMatrix], ratio(t.Work, t.Iterations.Count))
	busiest := slices.Index(pipes[:], slices.Max(pipes[:]))
	return LoopFloor{
		CodeObject: loop.CodeObject, StartPC: loop.StartPC, EndPC: loop.EndPC, Depth: loop.Depth, Source: loop.Source,
		Share: ratio(loop.Cycles, g.kernel.WaveTime), Pipe: pipeNames[busiest], FloorCycles: pipes[busiest],
		IterationCycles: max(loop.CyclesEach(), ratio(t.SIMDCycles, t.Iterations.Count)),
		WavesPerSIMD:    max(1, ratio(t.WaveCycles, t.SIMDCycles)),
	}
}
