package perfetto

import (
	"fmt"
	"math"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export/internal/walk"
	"github.com/attkit/attkit/internal/clock"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/record"
)

// A plan is what the first pass learns.
type plan struct {
	kinds
	trace   *att.Trace
	streams []*streamPlan
	// detail counts instructions and states, and overview the rest.
	detail, overview histogram
	budget           int64

	inCycles bool
	// opening is where the timeline begins.
	opening int64
	clocks  map[device]*deviceClock
	// samplesKept bounds each stream's realtime samples.
	samplesKept int

	// stateClocks and occupied are the current stream's.
	stateClocks map[int]int64
	occupied    map[record.Place]bool
}

type streamPlan struct {
	stream *att.Stream
	clock  clock.Clock
	// active is set if the stream has something to show. origin is the time of its
	// first wave or sample, and earliest that of anything.
	active           bool
	origin, earliest int64
	// traced has the slots whose waves are instruction-traced.
	traced map[record.Place]bool
	// older has the starts of the waves that were there from the beginning, which
	// a stream reveals only as they end.
	older []record.Occupancy
}

func newPlan(trace *att.Trace, kinds kinds, budget int64) *plan {
	return &plan{
		kinds: kinds, trace: trace, budget: budget, clocks: map[device]*deviceClock{},
		samplesKept: min(max(1<<20/len(trace.Streams()), 16), 1<<16),
		detail:      histogram{enough: budget}, overview: histogram{enough: budget},
	}
}

func (p *plan) add(piece *walk.Piece) error {
	if piece.First {
		p.streams = append(p.streams, &streamPlan{stream: piece.Stream, earliest: math.MaxInt64, traced: map[record.Place]bool{}})
		p.stateClocks, p.occupied = map[int]int64{}, map[record.Place]bool{}
	}
	s := p.streams[len(p.streams)-1]
	p.addSamples(s, piece.Batch)
	for i := range piece.Whole.Waves {
		s.traced[piece.Whole.Waves[i].Place] = true
	}
	p.countOverview(s, piece.Batch)
	for i := range piece.Waves {
		p.countDetail(s, &piece.Waves[i])
	}
	return nil
}

func (p *plan) countOverview(s *streamPlan, b *record.Batch) {
	count := func(wanted bool, time, events int64) {
		if !s.active {
			s.active, s.origin = true, time
		}
		s.earliest = min(s.earliest, time)
		if wanted {
			p.overview.add(time-s.origin, events)
		}
	}
	for _, e := range b.Occupancy {
		if e.Inferred && !p.occupied[e.Place] {
			s.older = append(s.older, e)
		}
		p.occupied[e.Place] = true
		count(p.occupancy, e.Time, 2)
		count(p.otherWaves && e.Start && !s.traced[e.Place], e.Time, 1)
	}
	for i := range b.Waves {
		count(p.waves && b.Waves[i].First, b.Waves[i].Begin, 1)
	}
	for _, c := range b.Counters {
		count(p.counters, c.Time, int64(len(c.Values)))
	}
	for _, d := range b.ShaderData {
		count(p.markers, d.Time, 1)
	}
	// These come long before any wave, and a stream with nothing else is not shown.
	early := func(time int64) {
		s.earliest = min(s.earliest, time)
		if s.active {
			count(p.events, time, 1)
		}
	}
	for _, e := range b.Events {
		early(e.Time)
	}
	for _, d := range b.Dispatches {
		early(d.Time)
	}
}

func (p *plan) countDetail(s *streamPlan, w *record.Wave) {
	if w.First {
		p.stateClocks[w.ID] = w.Begin
	}
	for i := 0; p.instructions && i < len(w.Instructions); i++ {
		p.detail.add(w.Instructions[i].Time-s.origin, 1)
	}
	time := p.stateClocks[w.ID]
	for i := 0; p.states && i < len(w.States); i++ {
		p.detail.add(time-s.origin, 1)
		time += w.States[i].Duration
	}
	p.stateClocks[w.ID] = time
	if w.Last {
		delete(p.stateClocks, w.ID)
	}
}

// setDetail shares out the budget. The overview may take half, or all that the
// detail leaves.
func (p *plan) setDetail() (diagnostics []att.Diagnostic) {
	kept := p.overview.limit(max(p.budget/2, p.budget-p.detail.total))
	report := func(h *histogram, kept int64, what string) {
		if left := h.total - kept; left > 0 {
			diagnostics = append(diagnostics, walk.LeftOut(p.trace, record.Warning, left, fmt.Sprintf(
				"so that Perfetto can open the file, %s stop %s cycles after each stream's first wave (%s of %s events are left out); "+
					"choose a part with --dispatch, --se, --wave, --time or --categories, or raise --max-events",
				what, display.Count(h.reach), display.Count(left), display.Count(h.total))))
		}
	}
	report(&p.detail, p.detail.limit(p.budget-kept), "instructions and states")
	report(&p.overview, kept, "waves, counters and markers")
	return diagnostics
}

// A histogram counts events by their time since their stream's origin.
type histogram struct {
	bins [4096]int64
	// shift is the logarithm of a bin's width. It stops growing once the bins hold
	// enough, since later events cannot be kept anyway.
	shift                 uint
	binned, enough, total int64
	// reach is how long after the origin events are kept.
	reach int64
}

func (h *histogram) add(time, events int64) {
	h.total += events
	time = max(time, 0)
	for time>>h.shift >= int64(len(h.bins)) {
		if h.binned > h.enough {
			return
		}
		for i := range len(h.bins) / 2 {
			h.bins[i] = h.bins[2*i] + h.bins[2*i+1]
		}
		clear(h.bins[len(h.bins)/2:])
		h.shift++
	}
	h.bins[time>>h.shift] += events
	h.binned += events
}

// limit sets reach so that at most budget events are kept, and returns their number.
func (h *histogram) limit(budget int64) (kept int64) {
	h.reach = math.MaxInt64 / 2
	for i, events := range h.bins {
		if kept+events > budget {
			h.reach = int64(i) << h.shift
			break
		}
		kept += events
	}
	return kept
}
