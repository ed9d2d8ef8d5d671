package analysis

import (
	"math"
	"math/bits"
	"slices"

	"github.com/attkit/attkit/analysis/internal/pipes"
	"github.com/attkit/attkit/internal/assembly"
)

// What hides a step is known only once every wave of its SIMD has been heard
// from up to the step's end. Until then the step's list is kept.

// maxPending is how many steps a SIMD keeps waiting for a silent wave.
const maxPending = 1 << 18

type simdExposure struct {
	pipes.Timeline
	lists []*stepList
	// quietest and quietestHeard are the earliest times at which a live wave, and
	// one heard from in this batch, may yet turn out to have issued.
	quietest, quietestHeard int64
}

func (s *streamProfiler) addExposure(w *wave, list *stepList) {
	simd := s.simds[w.simd]
	if simd == nil {
		simd = new(simdExposure)
		s.simds[w.simd] = simd
	}
	for steps := list.steps; len(steps) > 0; {
		st := &steps[0]
		if cycles := w.kernel.sites[st.site].pipeCycles; cycles > 0 && st.pipe == pipes.Matrix {
			simd.Queue(st.issued, int64(cycles))
		} else if st.pipe != pipes.None {
			simd.Work(st.pipe, st.issued, st.end)
		}
		steps = steps[1:]
		if first := st.issued &^ (pipes.PageCycles - 1); len(steps) > 0 && steps[0].pipe != pipes.Matrix {
			steps = steps[markShort(simd.Page(first, false), first, steps):]
		}
	}
	simd.lists = append(simd.lists, list)
	if n := len(list.steps); n > 1 {
		w.issued, w.heard = min(list.steps[n-1].issued, w.cursor), true
	}
}

// markShort marks the work of the leading steps that each fit one word of the
// page that begins at a time, and returns how many there were.
func markShort(page *pipes.Page, first int64, steps []step) int {
	if page == nil {
		return 0
	}
	for i := range steps {
		st := &steps[i]
		if st.pipe == pipes.None {
			continue
		}
		from, length := uint64(st.issued-first), uint64(st.end-st.issued)
		if from >= pipes.PageCycles || length >= 64-from&63 || st.pipe == pipes.Matrix {
			return i
		}
		page[from>>6][st.pipe&3] |= lowBits[length&63] << (from & 63)
	}
	return len(steps)
}

func (s *streamProfiler) settleExposure() {
	now := s.batch.Time
	if s.batch.Last {
		now = math.MaxInt64 >> 1
	}
	for _, simd := range s.simds {
		simd.quietest, simd.quietestHeard = now, now
	}
	for _, w := range s.live {
		simd := s.simds[w.simd]
		if simd.quietest = min(simd.quietest, w.issued); w.heard {
			simd.quietestHeard = min(simd.quietestHeard, w.issued)
		}
		w.heard = false
	}
	for _, simd := range s.simds {
		crowded := s.resolve(simd, simd.Seal(simd.quietest))
		if crowded {
			s.approximate, crowded = true, s.resolve(simd, simd.Seal(simd.quietestHeard))
		}
		if crowded || s.batch.Last {
			simd.Seal(now)
			s.resolve(simd, math.MaxInt64)
		}
		needed := simd.quietest
		for _, list := range simd.lists {
			needed = min(needed, list.start)
		}
		simd.Forget(needed)
	}
}

// resolve counts the hidden cycles of the steps that end by a time, and reports
// whether too much is left.
func (s *streamProfiler) resolve(simd *simdExposure, until int64) (crowded bool) {
	pending := 0
	simd.lists = slices.DeleteFunc(simd.lists, func(l *stepList) bool {
		for l.done < len(l.steps) && l.steps[l.done].end <= until {
			st := &l.steps[l.done]
			at, issue := &l.kernel.sites[st.site], st.issueTime()
			at.hiddenGap += simd.Busy(hidesWaiting[st.pipe&7], l.start, st.begin)
			at.hiddenOwn += simd.Busy(hidesWaiting[st.pipe&7], st.begin, issue)
			if st.pipe != pipes.Matrix {
				at.hiddenOwn += simd.Busy(st.pipe-1, issue, st.end)
			}
			l.start, l.done = st.end, l.done+1
			l.resolveAhead(simd)
		}
		if l.done < len(l.steps) {
			pending += cap(l.steps)
			return false
		}
		s.lists.put(l)
		return true
	})
	return pending > maxPending || simd.Crowded()
}

// hidesWaiting gives the lowest pipe whose work hides an instruction's gap and
// stall: its own. Matrix and vector instructions issue through one port, so they
// count as one here. An instruction's issue is hidden only by a higher pipe.
var hidesWaiting = [8]pipes.Pipe{pipes.Vector, pipes.Vector, pipes.Memory, pipes.Scalar, pipes.Scalar}

func (st *step) issueTime() int64 { return min(max(st.issued, st.begin), st.end) }

// lowBits[n] has the lowest n bits set.
var lowBits = func() (masks [64]uint64) {
	for n := range masks {
		masks[n] = 1<<n - 1
	}
	return masks
}()

// resolveAhead does what resolve does, for as many steps as are short.
func (l *stepList) resolveAhead(simd *simdExposure) {
	first, short := l.start&^(pipes.PageCycles-1), resolveShort
	if assembly.Enabled {
		short = resolveShortAssembly
	}
	if page := simd.Page(first, true); page != nil {
		l.done += short(page, first, l.steps[l.done:], l.kernel.sites, l.start)
		l.start = l.steps[l.done-1].end
	}
}

// resolveShort takes the leading steps that are under 64 cycles long and within the
// page that begins at a time, and returns how many there were.
func resolveShort(page *pipes.Page, first int64, steps []step, sites []site, start int64) int {
	for done := range steps {
		st := &steps[done]
		from, length := uint64(start-first), uint64(st.end-start)
		if from >= pipes.PageCycles-64 || length >= 64 {
			return done
		}
		// Bit n of these stands for the nth cycle of the step.
		busy := func(pipe pipes.Pipe) uint64 {
			rotation := -int(from & 63)
			own := ^lowBits[from&63]
			return bits.RotateLeft64(page[from>>6][pipe&3]&own|page[from>>6+1][pipe&3]&^own, rotation)
		}
		gap, waiting := lowBits[(st.begin-start)&63], lowBits[(st.issueTime()-start)&63]
		hidden := busy(hidesWaiting[st.pipe&7]) & waiting
		if st.pipe != pipes.Matrix {
			hidden |= busy(st.pipe-1) & lowBits[length] &^ waiting
		}
		at := &sites[st.site]
		at.hiddenGap += int64(bits.OnesCount64(hidden & gap))
		at.hiddenOwn += int64(bits.OnesCount64(hidden &^ gap))
		start = st.end
	}
	return len(steps)
}
