package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

// TimelineOptions choose a stretch of one wave. The zero value is the median iteration of
// the hottest loop of a typical wave of the kernel that took longest.
type TimelineOptions struct {
	// Wave is an id as the exports have it.
	Wave *int64
	// Loop is an address in the loop, which is the innermost one that holds it.
	Loop *uint64
	// Iteration counts the wave's iterations of the loop from 1.
	Iteration int
	// From and To, unless both are 0, choose cycles in place of an iteration. A To of 0 means no end.
	From, To int64
	// Rows is the most instructions. 0 means [MaxTimelineRows].
	Rows int
}

// MaxTimelineRows is the most instructions that a [Timeline] can have.
const MaxTimelineRows = 100_000

// A Timeline is a stretch of one wave, instruction by instruction.
type Timeline struct {
	KernelRef
	WaveID int64   `json:"wave_id"`
	Wave   WaveRef `json:"wave" doc:"The wave"`
	// LoopStartPC and LoopEndPC are nil unless the stretch is an iteration: the wave's
	// Iteration-th of Iterations.
	LoopStartPC *uint64 `json:"loop_start_pc"`
	LoopEndPC   *uint64 `json:"loop_end_pc"`
	Iteration   int     `json:"iteration"`
	Iterations  int     `json:"iterations"`
	// From and To are in the stream's cycles, and ClockGHz is the kernel's.
	From     int64    `json:"from"`
	To       int64    `json:"to"`
	ClockGHz *float64 `json:"clock_ghz"`
	// RowsLeftOut counts the instructions of the stretch that follow the last of Rows.
	Rows        []TimelineRow    `json:"rows"`
	RowsLeftOut int64            `json:"rows_left_out"`
	Diagnostics []att.Diagnostic `json:"diagnostics"`
}

// A TimelineRow is one execution of an instruction. Gap and Cycles together reach from the
// row before to the next.
type TimelineRow struct {
	Site
	Time   int64 `json:"time" unit:"cycles" doc:"Start, from the stream's own zero"`
	Gap    int64 `json:"gap" unit:"cycles" doc:"Idle time before it"`
	Stall  int64 `json:"stall" unit:"cycles" doc:"Its time before it issued, or at a wait or barrier"`
	Cycles int64 `json:"cycles" unit:"cycles" doc:"Stall and issue, without overlap"`
	Class  Class `json:"class" unit:"name" doc:"Way in which waves spend time"`
	// WaitedFor has the operations that a wait may have been for, the likeliest first.
	WaitedFor []Awaited `json:"waited_for"`
	// Others has what each other wave of the SIMD did for most of that time, in order of slot.
	Others []OtherWave `json:"others"`
}

// Awaited is a memory instruction that a wait was for.
type Awaited struct {
	Site
	Distance int64 `json:"distance_cycles" unit:"cycles" doc:"Time from its issue to the start of the wait"`
}

// An OtherWave is what another wave of a SIMD did.
type OtherWave struct {
	Slot    int   `json:"slot" unit:"index" doc:"Wave slot within the SIMD"`
	Class   Class `json:"class" unit:"name" doc:"Way in which waves spend time"`
	Issuing bool  `json:"issuing" unit:"boolean" doc:"Whether it issued, and did not wait or stall"`
}

// TimelineOf decodes a trace twice to choose a wave, and that wave's stream once more.
func TimelineOf(ctx context.Context, trace *att.Trace, options TimelineOptions) (*Timeline, error) {
	if options.Rows > MaxTimelineRows {
		return nil, fmt.Errorf("a timeline has at most %d instructions; choose a shorter range of cycles", MaxTimelineRows)
	}
	results, o, err := run(ctx, trace, new(loopsAnalyzer), &wavesAnalyzer{totalsOnly: true})
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(o.kernels, func(k *kernel) bool { return k.Instructions > 0 }) {
		return nil, errors.New("the trace has no wave with instructions; trace a compute unit that runs the kernel")
	}
	chosen, err := chooseWave(ctx, trace, options, results, o.kernels)
	if err != nil {
		return nil, err
	}
	t := &Timeline{
		KernelRef: chosen.kernel.ref(), WaveID: chosen.id, Wave: chosen.WaveRef, ClockGHz: chosen.kernel.ClockGHz,
		Rows: []TimelineRow{}, Diagnostics: o.diagnostics,
	}
	if err := t.chooseStretch(chosen, options); err != nil {
		return nil, err
	}
	recorder := timelineRecorder{Timeline: t, wave: chosen, most: cmp.Or(max(0, options.Rows), MaxTimelineRows)}
	if _, err := trace.Select(att.Selection{Streams: []*att.Stream{chosen.stream}}).Walk(ctx, recorder.add); err != nil {
		return nil, err
	}
	recorder.finish()
	return t, nil
}

func (t *Timeline) chooseStretch(w *candidate, options TimelineOptions) error {
	begin, end := w.Begin, w.Begin+w.Lifetime
	t.From, t.To, t.Iterations = max(begin, options.From), min(end, cmp.Or(options.To, end)), len(w.iterations)
	switch {
	case t.To <= t.From:
		return fmt.Errorf("wave %d lives in the cycles %d-%d; choose among those, or another wave", w.id, begin, end)
	case options.From != 0 || options.To != 0:
		return nil
	case options.Iteration > t.Iterations || options.Loop != nil && t.Iterations == 0:
		return fmt.Errorf("wave %d has %d iterations of the loop; choose among those, or another wave", w.id, t.Iterations)
	case t.Iterations == 0:
		return nil
	}
	if t.Iteration = options.Iteration; t.Iteration <= 0 {
		byLength := slices.SortedStableFunc(slices.Values(w.iterations), func(a, b span) int { return cmp.Compare(a.to-a.from, b.to-b.from) })
		t.Iteration = 1 + slices.Index(w.iterations, byLength[len(byLength)/2])
	}
	at := w.iterations[t.Iteration-1]
	t.From, t.To, t.LoopStartPC, t.LoopEndPC = at.from, at.to, &w.loop.StartPC, &w.loop.EndPC
	return nil
}

// A timelineRecorder fills a timeline's rows from the wave's stream.
type timelineRecorder struct {
	*Timeline
	wave *candidate
	most int

	steps    wavetime.Stream
	program  wavetime.Program
	counters wavetime.Counters
	executed int64
	// others has, by slot, what the SIMD's other waves did in the stretch.
	others [][]activity
}

type activity struct {
	span
	class   wavetime.Class
	issuing bool
}

func (r *timelineRecorder) add(_ *att.Stream, b *record.Batch) error {
	r.program.Update(b)
	r.steps.Add(b, func(_ *wavetime.Wave, part *record.Wave, list *wavetime.StepList) {
		if part.ID == r.wave.local {
			r.addOwn(b, part, list)
		} else if int(part.Place.SIMD) == r.Wave.SIMD {
			r.addOther(part.Place.Slot, list)
		}
	})
	return nil
}

func (r *timelineRecorder) addOwn(b *record.Batch, part *record.Wave, list *wavetime.StepList) {
	d, i := r.wave.stream.Dispatch, 0
	for start, st := range list.All() {
		if st.Extra {
			if n := len(r.Rows); n > 0 && st.Class == wavetime.Barrier && r.Rows[n-1].Time+r.Rows[n-1].Cycles == start {
				r.Rows[n-1].Cycles, r.Rows[n-1].Stall = st.End-r.Rows[n-1].Time, r.Rows[n-1].Stall+st.End-start
			}
			continue
		}
		inst := &part.Instructions[i]
		wait := r.counters.Step(&r.program, r.executed, inst)
		i, r.executed = i+1, r.executed+1
		if inst.Time >= r.To || inst.Time < r.From && st.End <= r.From {
			continue
		}
		if len(r.Rows) == r.most {
			r.RowsLeftOut++
			continue
		}
		row := TimelineRow{Time: st.Begin, Gap: st.Begin - start, Stall: st.WaitsUntil() - st.Begin, Cycles: st.End - st.Begin, Class: Class(st.Class), WaitedFor: []Awaited{}}
		if row.Site = (Site{Text: "(" + inst.Category.String() + ")"}); inst.Code != 0 {
			row.Site = describe(d, b.Code[inst.Code])
		}
		for n := 0; wait != nil && n < len(wait.Causes); n++ {
			op, at := wait.Causes[n], len(row.WaitedFor)
			if wavetime.KindOf(&b.Code[op.Code].Inst).Class() == st.Class {
				at = 0
			}
			row.WaitedFor = slices.Insert(row.WaitedFor, at, Awaited{describe(d, b.Code[op.Code]), max(0, inst.Time-op.Issued)})
		}
		r.Rows = append(r.Rows, row)
	}
}

func (r *timelineRecorder) addOther(slot uint8, list *wavetime.StepList) {
	r.others = reuse.Grown(r.others, int(slot)+1)
	for start, st := range list.All() {
		if st.End <= r.From || start >= r.To || len(r.others[slot]) >= 8*MaxTimelineRows {
			continue
		}
		issue := st.WaitsUntil()
		for _, a := range []activity{{span{start, st.Begin}, wavetime.Idle, false}, {span{st.Begin, issue}, st.Class, false}, {span{issue, st.End}, st.Class, true}} {
			if a.to > a.from {
				r.others[slot] = append(r.others[slot], a)
			}
		}
	}
}

func (r *timelineRecorder) finish() {
	for i := range r.Rows {
		row := &r.Rows[i]
		row.Others = []OtherWave{}
		from, to := row.Time-row.Gap, row.Time+max(1, row.Cycles)
		for slot := range r.others {
			for len(r.others[slot]) > 0 && r.others[slot][0].to <= from {
				r.others[slot] = r.others[slot][1:]
			}
			var cycles [wavetime.NumClasses][2]int64
			most, doing := int64(0), OtherWave{Slot: slot}
			for _, a := range r.others[slot] {
				if a.from >= to {
					break
				}
				sum := &cycles[a.class][int(allIf(a.issuing))]
				if *sum += min(a.to, to) - max(a.from, from); *sum > most {
					most, doing.Class, doing.Issuing = *sum, Class(a.class), a.issuing
				}
			}
			if most > 0 {
				row.Others = append(row.Others, doing)
			}
		}
	}
}
