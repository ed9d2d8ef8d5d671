package wavetime

import "github.com/attkit/attkit/record"

// Sites are numbered as they first run, so a wave mostly goes through them in order: a run.
// Within one there is nothing to look up, its hits count at its two ends alone, and the places
// of its memory instructions and waits are known beforehand.

// runs has what a kernel's runs need and sum, in columns. Entry 0 is that of FirstRealSite.
type runs struct {
	codes   []record.CodeID
	origins []Origin
	sums    []runSums
	// edges has one more entry, for the end of a run at the last site.
	edges []runEdge
	// replayed lists the entries that the wait replay has to see.
	replayed []int32
}

type runSums struct{ stall, latency, gap, own int64 }

type runEdge struct {
	// opened is the runs that began at the site, less those that ended before it.
	opened int64
	// replayedBefore counts the earlier entries that are in runs.replayed.
	replayedBefore int32
}

func (r *runs) addSite(code record.CodeID, origin Origin) {
	if origin.replayed {
		r.replayed = append(r.replayed, int32(len(r.codes)))
	}
	if len(r.edges) == 0 {
		r.edges = make([]runEdge, 1)
	}
	r.codes, r.origins, r.sums = append(r.codes, code), append(r.origins, origin), append(r.sums, runSums{})
	r.edges = append(r.edges, runEdge{replayedBefore: int32(len(r.replayed))})
}

// moveTo adds the sums to the sites' totals.
func (r *runs) moveTo(sites []Site) {
	var hits int64
	for i, sums := range r.sums {
		at := &sites[int(FirstRealSite)+i]
		hits += r.edges[i].opened
		at.Hits += hits
		at.Stall += sums.stall
		at.Latency += sums.latency
		at.Gap += sums.gap
		at.Own += sums.own
	}
	*r = runs{}
}

// layRun is lay for the run that begins at insts[from]. It returns its length, which is 0 if that
// instruction has no site yet or needs more care.
func (s *Stream) layRun(w *Wave, steps []Step, insts []record.Instruction, from int, limit int64) int {
	k, r := w.Kernel, &w.Kernel.runs
	first := int(k.SiteOf.Get(insts[from].Code) - FirstRealSite)
	if first < 0 || w.lag != 0 {
		return 0
	}
	insts = insts[from:min(len(insts), from+len(r.codes)-first)]
	n, cursor := r.layFast(steps, insts, first, w.Cursor, limit)
	n, w.Cursor = r.layPlain(steps, insts, first, n, cursor, limit)
	if n > 0 && insts[n-1].Category == record.CategoryJump {
		k.Sites[steps[n-1].Site].Taken++
	}
	begin, end := &r.edges[first], &r.edges[first+n]
	begin.opened++
	end.opened--
	replayed, had := r.replayed[begin.replayedBefore:end.replayedBefore], len(s.positions)
	s.positions = s.positions[:had+len(replayed)]
	positions := s.positions[had:][:len(replayed)]
	for i, entry := range replayed {
		positions[i] = entry + int32(from-first)
	}
	return n
}

// layPlain goes on with a run that began at an entry, and has some instructions done. A run ends
// with a jump, and before an instruction that ends after limit. It returns the length of the
// run and its end.
//
//go:noinline
func (r *runs) layPlain(steps []Step, insts []record.Instruction, first, done int, cursor, limit int64) (int, int64) {
	n := len(insts)
	steps = steps[:n]
	codes, origins, sums := r.codes[first:][:n], r.origins[first:][:n], r.sums[first:][:n]
	for i := uint(done); i < uint(n); i++ {
		inst, st, at := &insts[i], &steps[i], &sums[i]
		time, stall, duration := inst.Time, inst.Stall, inst.Duration
		begin := max(cursor, time)
		end := max(begin, time+duration)
		if inst.Code != codes[i] || end > limit {
			return int(i), cursor
		}
		at.stall += stall
		at.latency += duration
		at.gap += begin - cursor
		at.own += end - begin
		st.Begin, st.End, st.Issued, st.Origin = begin, end, time+stall, origins[i]
		if cursor = end; inst.Category == record.CategoryJump {
			return int(i) + 1, cursor
		}
	}
	return n, cursor
}
