package detail

import (
	"cmp"
	"context"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// A recorder keeps the instructions in one stream's windows.
type recorder struct {
	windows windows
	// room is how many more instructions it takes, in case the plan was far too hopeful.
	room int64
	code []record.Code
	// categories has what the trace says of the code that is of no known class, by CodeID.
	categories map[record.CodeID]record.Category
	running    map[int]*liveWave
	spare      reuse.Pool[liveWave]
	// awaited, if known, has the waves in the windows that have not ended.
	awaited map[int]bool
	// waves are in the order they ended.
	waves []*keptWave

	program wavetime.Program
	causes  []cause
	// legs has by wave id when each wave carries a critical path. followPaths adds to it, unless the census knew them.
	legs        map[int][]window
	followPaths func(*record.Batch)
}

type liveWave struct {
	instructions int64
	rows         rows
	counters     wavetime.Counters
}

type keptWave struct {
	// Wave has no instructions or states.
	record.Wave
	// instructions counts all of them, kept or not.
	instructions int64
	rows         rows
}

func recordWindows(ctx context.Context, trace *att.Trace, censuses map[*att.Stream]*census, p *choice) (map[*att.Stream]*recorder, error) {
	recorders := map[*att.Stream]*recorder{}
	var streams []*att.Stream
	for s, c := range censuses {
		if recorders[s] = newRecorder(c, p.windows[c]); len(p.windows[c]) > 0 {
			streams = append(streams, s)
		}
	}
	return recorders, read(ctx, trace, streams, func(s *att.Stream) att.Accumulator { return recorders[s] })
}

func newRecorder(c *census, wanted windows) *recorder {
	const overrun, leastRoom = 4, 1 << 18
	r := &recorder{
		windows: wanted, room: leastRoom, running: map[int]*liveWave{}, legs: map[int][]window{},
		categories: map[record.CodeID]record.Category{},
	}
	for _, w := range wanted {
		r.room += overrun * int64(c.density.cost(w))
	}
	if c.roll == nil {
		r.followPaths = analysis.FollowPaths(r.addLeg)
		return r
	}
	for _, leg := range c.roll.legs {
		r.addLeg(leg)
	}
	r.awaited, c.roll = c.roll.wavesIn(wanted), nil
	return r
}

func (r *recorder) Add(b *record.Batch) error {
	r.noteCode(b)
	r.program.Update(b)
	if r.followPaths != nil {
		r.followPaths(b)
	}
	for i := range b.Waves {
		if w := &b.Waves[i]; r.awaited == nil || r.awaited[w.ID] {
			r.addPart(w)
		}
	}
	if r.room < 0 && len(r.windows) > 0 {
		r.windows = r.windows.within(window{r.windows[0][0], b.Time})
	}
	if b.Last || r.awaited != nil && len(r.awaited) == 0 {
		r.followPaths, r.program, r.spare = nil, wavetime.Program{}, nil
		return att.SkipRest
	}
	return nil
}

func (r *recorder) noteCode(b *record.Batch) {
	for id := max(1, len(r.code)); id < len(b.Code); id++ {
		if b.Code[id].Inst.Class == isa.ClassUnknown {
			r.categories[record.CodeID(id)] = record.CategoryNone
		}
	}
	r.code = b.Code
	for i := 0; len(r.categories) > 0 && i < len(b.Waves); i++ {
		for _, in := range b.Waves[i].Instructions {
			if in.Code != 0 && b.Code[in.Code].Inst.Class == isa.ClassUnknown {
				r.categories[in.Code] = cmp.Or(r.categories[in.Code], in.Category)
			}
		}
	}
}

func (r *recorder) addPart(w *record.Wave) {
	live := r.running[w.ID]
	if live == nil {
		live = r.spare.Get()
		live.rows.reset(w.Begin)
		live.counters.Reset()
		live.instructions, r.running[w.ID] = 0, live
	}
	r.take(live, w.Instructions)
	if !w.Last {
		return
	}
	delete(r.running, w.ID)
	delete(r.awaited, w.ID)
	if live.rows.count > 0 {
		kept := &keptWave{*w, live.instructions, live.rows.clone()}
		kept.Instructions, kept.States = nil, nil
		r.waves, r.room = append(r.waves, kept), r.room-waveCost
	}
	r.spare.Put(live)
}

func (r *recorder) Merge() error { return nil }

func (r *recorder) addLeg(leg analysis.PathLeg) {
	if !r.windows.overlap(window{leg.Begin, leg.End}) {
		return
	}
	if legs := r.legs[leg.Wave]; len(legs) > 0 && legs[len(legs)-1][1] == leg.Begin {
		legs[len(legs)-1][1] = leg.End
	} else {
		r.legs[leg.Wave] = append(legs, window{leg.Begin, leg.End})
	}
}

func (r *recorder) take(w *liveWave, instructions []record.Instruction) {
	n, first := len(instructions), w.instructions
	w.instructions += int64(n)
	if n == 0 || len(r.windows) == 0 || instructions[0].Time > r.windows[len(r.windows)-1][1] {
		return
	}
	before := w.rows.count
	wanted := r.windows.overlap(window{instructions[0].Time, instructions[n-1].End()})
	var inside window // a window that has held an instruction
	from := 0         // the instructions from here on are yet to be added
	for i := range instructions {
		in := &instructions[i]
		switch {
		case in.Time > inside[0] && in.Time < inside[1]:
		case !wanted:
			from = i + 1
		case r.windows.overlap(window{in.Time, in.End()}):
			inside = r.windows.from(in.Time)[0]
		default:
			w.rows.add(instructions[from:i])
			from = i + 1
		}
		// A wait in a window can be for a load before it.
		if !r.program.Matters(in.Code) {
			continue
		}
		if wait := w.counters.Step(&r.program, first+int64(i), in); wait != nil && from <= i {
			r.causes = causesOf(r.causes[:0], wait, first+int64(i), r.code)
			w.rows.addCauses(w.rows.count+int64(i-from), r.causes)
		}
	}
	w.rows.add(instructions[from:])
	r.room -= w.rows.count - before
}
