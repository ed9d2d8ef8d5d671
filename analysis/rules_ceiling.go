package analysis

import (
	"fmt"

	"github.com/attkit/attkit/analysis/internal/budget"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/isa"
)

// These rules find a unit that is the limit. Queueing for it is no defect, so they claim that time.

func (q *inquiry) atCeiling(f *Finding, bound Bound, reason string) *Finding {
	if q.ceiling == nil {
		q.ceiling, q.ceilingKind = &Diagnosis{bound, true, reason}, f.Kind
	}
	return f
}

func matrixBound(q *inquiry) *Finding {
	busy := q.answer.MatrixUtilization
	if busy == nil || *busy < ceilingShare {
		return nil
	}
	// All else on the path overlaps the matrix work, or is the little that is left.
	worst := q.gather(new(claim), wavetime.Matrix, everything).worst.site
	clear(q.unclaimed)
	f := &Finding{
		Kind: "matrix_bound", Share: *busy, AtMost: 1 - *busy, Command: "loops", Title: "The kernel is at the matrix unit's ceiling",
		Evidence: fmt.Sprintf("the matrix unit is busy %s of the time in which a SIMD holds a wave", percent(*busy)),
		Change:   "Scheduling has little left to give. To go faster, do less matrix work or use a narrower data type.",
	}
	q.place(f, worst)
	return q.atCeiling(f, BoundMatrix, "the matrix unit, at its ceiling: busy "+percent(*busy))
}

// dramShare returns the bytes requested, while the SIMDs hold waves, over what DRAM can give them.
func (q *inquiry) dramShare() float64 {
	// Without a clock, the slowest seen under load gives the lowest share.
	ghz := 1.6
	if q.ClockGHz != nil {
		ghz = *q.ClockGHz
	}
	perUnit := ratio(q.device.DRAMBytesPerSecond, float64(q.device.ComputeUnits))
	return ratio(q.perCUCycle(q.requestedBytes())*ghz*1e9, perUnit)
}

func memoryThroughput(q *inquiry) *Finding {
	// Well beyond DRAM's peak, caches give the bytes, and the peak that counts is theirs.
	const mostOfPath, cached = 0.6, 1.25
	// A matrix kernel's workgroups share their tiles through the caches, so its requests do
	// not show DRAM's load. Nor do those of a few busy compute units.
	if !q.hasCode() || q.ceiling != nil || q.budget.Rows[budget.Matrix] > 0 || q.has("underfilled_grid") {
		return nil
	}
	c := q.gather(new(claim), wavetime.VectorMemory, everything)
	// A wave ends only when its stores have.
	ending := q.gather(new(claim), wavetime.Other, func(_ wavetime.SiteID, site *wavetime.Site) float64 {
		return allIf(site.Inst.Traits.Has(isa.EndProgram))
	})
	c.parts, c.share = append(c.parts, ending.parts...), c.share+ending.share
	share, peak := q.dramShare(), "what DRAM can give"
	if share > cached {
		share, peak = ratio(q.perCUCycle(q.requestedBytes()), float64(q.device.arch.VectorCacheBytes())), "what its vector cache can give"
	}
	if share < ceilingShare || c.share < mostOfPath {
		return nil
	}
	f := q.take(c, Finding{
		Kind: "memory_throughput", Command: "waits", Title: "The kernel is at the ceiling of memory throughput",
		Evidence: fmt.Sprintf("a compute unit requests %.1f bytes a cycle, %s of %s (cache hits count too), and memory takes %s of the critical path",
			q.perCUCycle(q.requestedBytes()), percent(share), peak, percent(c.share)),
		Change: "There is nothing to tune in the schedule. To go faster, move fewer bytes: use narrower types, or fuse it with its neighbours.",
	})
	f.AtMost = max(0, 1-share)
	return q.atCeiling(f, BoundMemory, fmt.Sprintf("memory throughput, at its ceiling: requests are %s of %s", percent(share), peak))
}

func aluBound(q *inquiry) *Finding {
	const muchOfPath, oftenIssuing = 0.4, 0.2
	c, busy := q.gather(new(claim), wavetime.ALU, everything), q.whileOccupied(q.budget.VectorIssue)
	issuing := q.whileOccupied(q.budget.VectorIssue + q.budget.Rows[budget.OtherIssue])
	// A stall with the ALUs idle is something else, and arithmetic in the shadow of a busier matrix unit costs little.
	if !q.hasCode() || c.share < muchOfPath && busy < ceilingShare || issuing < oftenIssuing || 2*q.budget.VectorIssue < q.budget.Rows[budget.Matrix] {
		return nil
	}
	mnemonic, hits := q.commonestArithmetic()
	f := q.take(c, Finding{
		Kind: "alu_bound", Command: "hotspots --by block", Title: "Issuing arithmetic takes much of the time", AtMost: max(c.share, busy),
		Evidence: fmt.Sprintf("arithmetic is %s of the critical path, and the vector ALU is busy %s; the commonest opcode is %s, %s times per wave",
			percent(c.share), percent(busy), mnemonic, display.Round(q.perWave(hits))),
		Change: "Execute fewer instructions: hoist address and mask arithmetic out of loops, use packed operations, and avoid conversions.",
	})
	if f == nil || busy < ceilingShare {
		return f
	}
	f.Title = "The kernel is at the vector ALU's ceiling"
	return q.atCeiling(f, BoundALU, "the vector ALU, at its ceiling: busy "+percent(busy))
}

func (q *inquiry) commonestArithmetic() (commonest string, most int64) {
	hits := map[string]int64{}
	for _, id := range q.order {
		if site := &q.profile.Sites[id]; site.Class == wavetime.ALU {
			mnemonic := site.Inst.Mnemonic()
			if hits[mnemonic] += site.Hits; hits[mnemonic] > most {
				commonest, most = mnemonic, hits[mnemonic]
			}
		}
	}
	return commonest, most
}
