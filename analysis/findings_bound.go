package analysis

import (
	"fmt"
	"strings"

	"github.com/attkit/attkit/analysis/internal/budget"
	"github.com/attkit/attkit/internal/wavetime"
)

// A Bound is what limits a kernel.
type Bound string

// The bounds.
const (
	BoundMatrix  Bound = "matrix"  // the matrix unit
	BoundALU     Bound = "alu"     // the issue of other arithmetic
	BoundMemory  Bound = "memory"  // the throughput of vector memory
	BoundLDS     Bound = "lds"     // the throughput of LDS
	BoundLatency Bound = "latency" // waiting, with no unit near its peak
	BoundGrid    Bound = "grid"    // too little work, or too uneven, to keep the GPU full
	BoundUnknown Bound = "unknown"
)

// A Diagnosis says what limits a kernel.
type Diagnosis struct {
	Bound Bound `json:"bound" unit:"name" doc:"What limits the kernel"`
	// AtCeiling is set if that unit is so near its peak that only less work would help.
	AtCeiling   bool   `json:"at_ceiling" unit:"boolean" doc:"Whether that unit is near its peak"`
	BoundReason string `json:"bound_reason" unit:"text" doc:"The bound in words"`
}

// ceilingShare is the share of a unit's peak from which a kernel is at its ceiling.
const ceilingShare = 0.8

var classWords = strings.NewReplacer("_", " ", "lds", "LDS", "alu", "arithmetic", "idle", "idle time", "other", "sleeping or ending", "barrier", "barrier time", "matrix", "matrix work")

func (q *inquiry) diagnosis() Diagnosis {
	bound := func(b Bound, format string, args ...any) Diagnosis {
		return Diagnosis{b, false, fmt.Sprintf(format, args...)}
	}
	matrix, vector := q.whileOccupied(q.budget.Rows[budget.Matrix]), q.whileOccupied(q.budget.VectorIssue)
	var first string
	if len(q.found) > 0 {
		first = q.found[0].Kind
	}
	switch {
	case q.ceiling != nil:
		return *q.ceiling
	case q.partial:
		return bound(BoundUnknown, "unknown, as only some waves or cycles were chosen")
	case first == "underfilled_grid" || first == "uneven_work":
		return bound(BoundGrid, "the grid, which leaves %s of the GPU idle", percent(q.found[0].Share))
	case first == "early_exit" && !q.showsNoWork():
		return bound(BoundGrid, "the grid: %s of the traced waves have no work", percent(q.found[0].AtMost))
	case q.Instructions == 0:
		return bound(BoundUnknown, "unknown: the trace has no instruction of this kernel; trace a compute unit that runs it")
	case q.showsNoWork():
		return bound(BoundUnknown, "unknown: no traced wave reached the kernel's main code")
	case !q.hasCode():
		return bound(BoundUnknown, "unknown without the kernel's code object; name it with --code")
	case matrix >= 0.5 && matrix >= vector && q.answer.MatrixUtilization != nil:
		return bound(BoundMatrix, "the matrix unit, busy %s of the time; stalls take the rest", percent(matrix))
	case first == "alu_bound" || vector >= 0.5 && q.has("alu_bound"):
		return bound(BoundALU, "ALU issue: arithmetic is %s of the critical path, and the vector ALU is busy %s", percent(q.pathShare(wavetime.ALU)), percent(vector))
	case first == "bank_conflict":
		return bound(BoundLDS, "LDS, which takes %s of the critical path", percent(q.pathShare(wavetime.LDS)))
	case q.has("memory_throughput") || first == "narrow_access" || first == "uncoalesced":
		return bound(BoundMemory, "vector memory requests, which take %s of the critical path", percent(q.pathShare(wavetime.VectorMemory)))
	case len(q.answer.CriticalPath.Classes) == 0:
		return bound(BoundUnknown, "unknown: the trace holds no whole workgroup")
	}
	largest := q.answer.CriticalPath.Classes[0]
	return bound(BoundLatency, "latency: the arithmetic units are far from busy, and %s is %s of the critical path",
		classWords.Replace(largest.Class.String()), percent(ratio(largest.Cycles, q.path.Cycles)))
}
