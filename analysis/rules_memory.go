package analysis

import (
	"fmt"
	"math"
	"strings"

	"github.com/attkit/attkit/analysis/internal/work"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/isa"
)

// These rules are about how a wave asks for memory, and when it waits for it.

// accesses gathers the time of some memory instructions and, if asked, of the waits for them.
func (q *inquiry) accesses(class wavetime.Class, chosen func(*wavetime.Site) bool, withWaits bool) *claim {
	return q.weighAccesses(class, func(site *wavetime.Site) float64 { return allIf(chosen(site)) }, withWaits)
}

// weighAccesses is accesses for a fraction of each instruction's time.
func (q *inquiry) weighAccesses(class wavetime.Class, weight func(*wavetime.Site) float64, withWaits bool) *claim {
	return q.gather(new(claim), class, func(_ wavetime.SiteID, site *wavetime.Site) float64 {
		if site.Wait == nil {
			return weight(site)
		}
		return allIf(withWaits) * q.weighCauses(site, class, func(_ *wavetime.CauseTotals, op *wavetime.Site) float64 { return weight(op) })
	})
}

// executions counts those of some instructions.
func (q *inquiry) executions(chosen func(*wavetime.Site) bool) (hits int64) {
	for _, id := range q.order {
		if site := &q.profile.Sites[id]; chosen(site) {
			hits += site.Hits
		}
	}
	return hits
}

func scratch(q *inquiry) *Finding {
	spills := func(site *wavetime.Site) bool { return site.Inst.Traits.Has(isa.Scratch) }
	c := q.accesses(wavetime.VectorMemory, spills, true)
	return q.take(c, Finding{
		Kind: "scratch", Command: "registers", Title: "Registers are spilled to scratch memory",
		Evidence: fmt.Sprintf("a wave runs %s scratch instructions; with the waits for them they are %s", display.Round(q.perWave(q.executions(spills))), q.worstOf(c)),
		Change:   "Keep fewer values live: use a smaller tile or less unrolling, or allow more registers by asking for fewer waves/SIMD.",
	})
}

func narrowAccess(q *inquiry) *Finding {
	// Eight two-byte accesses would fit one of the widest.
	const narrowest, many = 2, 8
	narrow := func(site *wavetime.Site) bool {
		bytes := work.LaneBytes(&site.Inst)
		return site.Class == wavetime.VectorMemory && bytes > 0 && bytes <= narrowest
	}
	hits, all := q.executions(narrow), q.executions(func(site *wavetime.Site) bool { return site.Class == wavetime.VectorMemory })
	if q.perWave(hits) < many {
		return nil
	}
	// A narrow load takes no longer than a wide one, unless their number is what fills the queues.
	c := q.accesses(wavetime.VectorMemory, narrow, 2*hits > all)
	return q.take(c, Finding{
		Kind: "narrow_access", Command: "memory", Title: "Many memory accesses move only 1 or 2 bytes a lane",
		Evidence: fmt.Sprintf("%s of a wave's %s vector memory instructions are that narrow, and take %s",
			display.Round(q.perWave(hits)), display.Round(q.perWave(all)), q.worstOf(c)),
		Change: "Give each lane consecutive, aligned elements, and load and store 16 bytes at a time.",
	})
}

func serialScalarLoads(q *inquiry) *Finding {
	// A wait this long has missed the scalar cache.
	const miss = 100
	var rounds float64
	shortest, longest := math.Inf(1), 0.0
	c := q.gather(new(claim), wavetime.ScalarMemory, func(id wavetime.SiteID, site *wavetime.Site) float64 {
		each := q.each(id, wavetime.ScalarMemory)
		if id < wavetime.FirstRealSite || each < miss {
			return 0
		}
		rounds, shortest, longest = rounds+max(1, math.Round(q.perWave(site.Hits))*allIf(q.loopAround(id) != nil)), min(shortest, each), max(longest, each)
		return 1
	})
	if rounds < 2 {
		return nil
	}
	return q.take(c, Finding{
		Kind: "serial_scalar_loads", Command: "waits", Title: "Scalar loads come in rounds, each waiting for the one before",
		AtMost:   c.share * (1 - shortest/max(rounds*shortest, longest+shortest, c.share*ratio(q.path.Cycles, q.path.Workgroups))), // one round remains
		Evidence: fmt.Sprintf("%s rounds of %s to %s cycles take %s", display.Round(rounds), display.Round(shortest), display.Round(longest), q.worstOf(c)),
		Change:   "Load all arguments and descriptors together at the start, pack or preload the arguments, and pass values instead of pointers to them.",
	})
}

// destination returns the registers that a load writes, as its text has them.
func (q *inquiry) destination(load wavetime.SiteID) string {
	_, operands, _ := strings.Cut(q.describe(load).Text, " ")
	first, _, _ := strings.Cut(operands, ",")
	return strings.TrimSpace(first)
}

func serialLDSReads(q *inquiry) *Finding {
	// A read is waited for at once if the wave then stalls for longer than it did other work.
	atOnce := func(c *wavetime.CauseTotals, op *wavetime.Site) bool {
		return op.Inst.Traits.Has(isa.Load) && c.Cycles < c.Stall
	}
	reads := map[string]map[wavetime.SiteID]bool{}
	var reused string
	c := q.gather(new(claim), wavetime.LDS, func(_ wavetime.SiteID, site *wavetime.Site) float64 {
		return q.waitedFor(site, wavetime.LDS, func(c *wavetime.CauseTotals, op *wavetime.Site) bool {
			if !atOnce(c, op) {
				return false
			}
			registers := q.destination(c.Site)
			if reads[registers] == nil {
				reads[registers] = map[wavetime.SiteID]bool{}
			}
			if reads[registers][c.Site] = true; len(reads[registers]) > len(reads[reused]) {
				reused = registers
			}
			return true
		})
	})
	if len(reads[reused]) < 2 {
		return nil
	}
	return q.take(c, Finding{
		Kind: "serial_lds_reads", Command: "waits", Title: "LDS reads are waited for one at a time",
		Evidence: fmt.Sprintf("%d reads in turn go through %s, each waited for at once; such waits are %s", len(reads[reused]), reused, q.worstOf(c)),
		Change:   "Read the next operands into other registers before using these, so that several LDS reads are in flight.",
	})
}

// loopAround returns the innermost loop that holds a site, or nil.
func (q *inquiry) loopAround(id wavetime.SiteID) *Loop {
	if q.innermost == nil {
		q.innermost = make([]*Loop, len(q.profile.Sites))
		for i := range q.results.Loops.Loops {
			if l := &q.results.Loops.Loops[i]; l.KernelID == q.ID {
				for _, site := range q.body(l) {
					q.innermost[site] = l
				}
			}
		}
	}
	return q.innermost[id]
}

func latePrefetch(q *inquiry) *Finding {
	// In a loop, a load can lead its wait by all of an iteration but that wait's own stall.
	// Elsewhere only a second wait shows that loads could have gone out together.
	const earlyEnough = 0.75
	var straight int
	c := q.gather(new(claim), wavetime.VectorMemory, func(id wavetime.SiteID, site *wavetime.Site) float64 {
		if site.Wait == nil {
			return 0
		}
		loop := q.loopAround(id)
		late := q.waitedFor(site, wavetime.VectorMemory, func(c *wavetime.CauseTotals, op *wavetime.Site) bool {
			if loop != nil {
				return op.Inst.Traits.Has(isa.Load) && ratio(c.Cycles, c.Hits) < earlyEnough*(loop.CyclesEach()-ratio(site.Own, site.Hits))
			}
			return op.Inst.Traits.Has(isa.Load) && c.Cycles < c.Stall
		})
		if loop == nil && late*q.unclaimed[id][wavetime.VectorMemory] >= minShare/2 {
			straight++
		}
		return late
	})
	if c.share == 0 || q.loopAround(c.worst.site) == nil && straight < 2 {
		return nil
	}
	load, change := q.mainCause(c.worst.site, wavetime.VectorMemory), "Issue these loads together and earlier, before the first of the waits."
	if q.loopAround(c.worst.site) != nil {
		change = "Issue that load an iteration ahead into a second buffer, and wait only for the loads that are needed next."
	}
	if share := q.dramShare(); share >= ceilingShare && !q.has("underfilled_grid") {
		change += " Requests are already " + percent(share) + " of DRAM's peak, so this helps only as far as caches serve them."
	}
	return q.take(c, Finding{
		Kind: "late_prefetch", Command: "waits", Title: "Loads are issued too late for the waits that need them", Change: change,
		Evidence: fmt.Sprintf("%s stalls %s cycles each time, %s cycles after %s; %s of the critical path is in %s like it",
			q.name(c.worst.site), display.Round(q.each(c.worst.site, wavetime.VectorMemory)), display.Round(ratio(load.Cycles, load.Hits)),
			q.name(load.Site), percent(c.share), display.Plural(len(c.parts), "wait")),
	})
}
