package analysis

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/attkit/attkit/analysis/internal/budget"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// lowOccupancy claims no part of the path: more waves hide a wait, whatever its cause.
func lowOccupancy(q *inquiry) *Finding {
	// A larger saving is another kernel.
	const mostlyWaiting, withinReach = 0.5, 0.25
	g, _ := q.wholeGrid()
	busiest := q.whileOccupied(max(q.budget.Rows[budget.Matrix], q.budget.VectorIssue))
	waiting := q.pathShare(wavetime.VectorMemory) + q.pathShare(wavetime.LDS) + q.pathShare(wavetime.ScalarMemory)
	// More room helps only if waves had to queue for it.
	if g == nil || g.waves <= g.peak || q.ceiling != nil || waiting < mostlyWaiting {
		return nil
	}
	next := q.nextWave(q.launch)
	if next == nil || ratio(g.peak, g.units*gpu.SIMDsPerCU) < next.WavesNow {
		return nil
	}
	// Without the launch, LDS or a large workgroup may be what allows no more.
	usesLDS := q.executions(func(site *wavetime.Site) bool { return site.Class == wavetime.LDS }) > 0
	if waves := q.workgroupWaves(); next.RegistersOnly && (usesLDS || waves == 0 || waves > gpu.SIMDsPerCU) {
		return nil
	}
	var savings []string
	launch := cmp.Or(q.launch, new(record.Dispatch))
	for _, s := range []struct {
		free, of int
		what     string
	}{
		{next.FreeVGPRs, next.FreeVGPRs + next.MaxVGPRs, display.Plural(next.FreeVGPRs, "vector register")},
		{next.FreeSGPRs, launch.SGPRs, display.Plural(next.FreeSGPRs, "SGPR")},
		{next.FreeLDSBytes, launch.LDSBytes, display.Bytes(int64(next.FreeLDSBytes)) + " of LDS"},
	} {
		if ratio(s.free, s.of) > withinReach {
			return nil
		}
		if s.free > 0 {
			savings = append(savings, s.what)
		}
	}
	change := fmt.Sprintf("Free %s, without spilling, for %.3g waves/SIMD.", strings.Join(savings, " and "), next.Waves)
	gain := min(1-next.WavesNow/next.Waves, 1-busiest, waiting)
	return &Finding{
		Kind: "low_occupancy", Share: gain, AtMost: gain, Command: "registers", Title: "One more wave on each SIMD is within reach, and would hide waits", Change: change,
		Evidence: fmt.Sprintf("a SIMD is full with %.3g waves; memory is %s of the critical path, and the busiest pipe is in use %s of the time",
			next.WavesNow, percent(waiting), percent(busiest)),
	}
}
