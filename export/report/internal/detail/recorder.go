package detail

import (
	"context"
	"encoding/binary"
	"iter"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// A recorder keeps the instructions in one stream's windows.
type recorder struct {
	windows windows
	// room is how many more instructions it takes, in case the plan was far too hopeful.
	room    int64
	code    []record.Code
	running map[int]*keptWave
	// waves are in the order they ended.
	waves []*keptWave

	program wavetime.Program
	causes  []cause
	// followPaths adds to legs, which has by wave id when each wave carries a critical path.
	followPaths func(*record.Batch)
	legs        map[int][]window
}

type keptWave struct {
	// Wave has no instructions or states.
	record.Wave
	// instructions counts all of them, kept or not.
	instructions int64
	// rows has six varints for each kept instruction, and three more for each of its causes.
	rows     varints
	lastTime int64
	// counters is nil once the wave has ended.
	counters *wavetime.Counters
}

func recordWindows(ctx context.Context, trace *att.Trace, censuses map[*att.Stream]*census, p *choice) (map[*att.Stream]*recorder, error) {
	const overrun, leastRoom = 4, 1 << 18
	recorders := map[*att.Stream]*recorder{}
	for s, c := range censuses {
		r := &recorder{windows: p.windows[c], room: leastRoom, running: map[int]*keptWave{}, legs: map[int][]window{}}
		r.followPaths = analysis.FollowPaths(r.addLeg)
		for _, w := range r.windows {
			r.room += overrun * int64(c.density.cost(w))
		}
		recorders[s] = r
	}
	if len(p.windows) == 0 {
		return recorders, nil
	}
	return recorders, trace.Accumulate(ctx, func(s *att.Stream) att.Accumulator {
		if r := recorders[s]; r != nil && len(r.windows) > 0 {
			return r
		}
		return skipped{}
	})
}

func (r *recorder) Add(b *record.Batch) error {
	r.code = b.Code
	r.program.Update(b)
	r.followPaths(b)
	for i := range b.Waves {
		w := &b.Waves[i]
		kept := r.running[w.ID]
		if kept == nil {
			kept = &keptWave{counters: new(wavetime.Counters)}
			r.running[w.ID] = kept
		}
		r.take(kept, w.Instructions)
		if w.Last {
			delete(r.running, w.ID)
			if len(kept.rows) > 0 {
				kept.Wave = *w
				kept.Instructions, kept.States, kept.counters = nil, nil, nil
				r.waves, r.room = append(r.waves, kept), r.room-waveCost
			}
		}
	}
	if r.room < 0 && len(r.windows) > 0 {
		r.windows = r.windows.within(window{r.windows[0][0], b.Time})
	}
	if b.Last {
		r.followPaths, r.program = nil, wavetime.Program{}
	}
	return nil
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

func (r *recorder) take(kept *keptWave, instructions []record.Instruction) {
	n, first := len(instructions), kept.instructions
	kept.instructions += int64(n)
	if n == 0 || len(r.windows) == 0 || instructions[0].Time > r.windows[len(r.windows)-1][1] {
		return
	}
	wanted := r.windows.overlap(window{instructions[0].Time, instructions[n-1].End()})
	for i := range instructions {
		in := &instructions[i]
		// A wait in a window can be for a load before it.
		wait := kept.counters.Step(&r.program, first+int64(i), in)
		if !wanted || !r.windows.overlap(window{in.Time, in.End()}) {
			continue
		}
		if r.causes = r.causes[:0]; wait != nil {
			r.causes = causesOf(r.causes, wait, first+int64(i), r.code)
		}
		kept.rows.add(in.Time-kept.lastTime, in.Stall, in.Duration-in.Stall, int64(in.Code), int64(in.Category), int64(len(r.causes)))
		for _, c := range r.causes {
			kept.rows.add(int64(c.code), c.back, c.alike)
		}
		kept.lastTime = in.Time
		r.room--
	}
}

// recorded yields the instructions that take stored, each with its causes.
func (k *keptWave) recorded() iter.Seq2[record.Instruction, []cause] {
	return func(yield func(record.Instruction, []cause) bool) {
		var causes []cause
		rows := k.rows
		next := func() int64 {
			value, size := binary.Varint(rows)
			rows = rows[size:]
			return value
		}
		for in := (record.Instruction{}); len(rows) > 0; {
			in.Time += next()
			in.Stall = next()
			in.Duration = in.Stall + next()
			in.Code = record.CodeID(next())
			in.Category = record.Category(next())
			causes = causes[:0]
			for range next() {
				causes = append(causes, cause{record.CodeID(next()), next(), next()})
			}
			if !yield(in, causes) {
				return
			}
		}
	}
}
