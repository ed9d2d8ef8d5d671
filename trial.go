package att

import (
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// trialInstructions is how many instructions a trial wants to see.
const trialInstructions = 20_000

// A trial is the outcome of stitching a kernel's first waves with some code.
type trial struct {
	// waves have instructions. Of those, flawed ones disagree with the code
	// somewhere, and derailed ones lose their way.
	waves, flawed, derailed int
	// lossy is set if the stream itself may be to blame.
	lossy bool
}

func (t trial) isFlawed() bool { return t.flawed > 0 }

// try returns the trial of each witness, all of which lie in one code object. It
// reads a stream once, however many kernels it shows.
func (b *binding) try(object *addresstable.Object, witnesses []witness, optionsOf func(*Stream) decode.Options) []trial {
	trials := make([]trial, len(witnesses))
	byStream := map[*Stream]hearing{}
	for i, w := range witnesses {
		if w.detailed {
			if byStream[w.stream] == nil {
				byStream[w.stream] = hearing{}
			}
			byStream[w.stream][w.address] = &evidence{trial: &trials[i], waves: map[int]waveProgress{}}
		}
	}
	for stream, open := range byStream {
		options := optionsOf(stream)
		options.ReadInst = func(address record.Address) (isa.Inst, bool) {
			if address.CodeObject != witnesses[0].address.CodeObject {
				return isa.Inst{}, false
			}
			return object.Inst(address.PC)
		}
		lossy := false
		stream.peek(b.surveys[stream].limit, options, func(batch *record.Batch) bool {
			for _, event := range batch.Events {
				lossy = lossy || event.Kind == record.EventPacketsLost
			}
			open.add(batch, lossy)
			return len(open) > 0
		})
		for _, e := range open {
			e.conclude(lossy)
		}
	}
	return trials
}

// A hearing has the kernels of one stream whose trials are not over.
type hearing map[record.Address]*evidence

type evidence struct {
	*trial
	instructions int
	waves        map[int]waveProgress
}

type waveProgress struct {
	instructions, mismatches int
	lost, unfinished         bool
}

func (h hearing) add(batch *record.Batch, lossy bool) {
	for _, part := range batch.Waves {
		if e, n := h[batch.Kernels[part.Kernel]], len(part.Instructions); e != nil && n > 0 {
			last := part.Instructions[n-1]
			e.instructions += n
			e.waves[part.ID] = waveProgress{
				instructions: e.waves[part.ID].instructions + n, mismatches: part.Mismatches, lost: last.Code == 0,
				unfinished: part.Last && part.Complete && last.Code != 0 && !batch.Code[last.Code].Inst.Traits.Has(isa.EndProgram),
			}
		}
	}
	for _, part := range batch.Waves {
		if kernel := batch.Kernels[part.Kernel]; h[kernel] != nil && h[kernel].instructions >= trialInstructions {
			h[kernel].conclude(lossy)
			delete(h, kernel)
		}
	}
}

func (e *evidence) conclude(lossy bool) {
	*e.trial = trial{waves: len(e.waves), lossy: lossy}
	for _, p := range e.waves {
		if p.mismatches > 0 || p.unfinished {
			e.flawed++
		}
		// Code that ran and code that did not can agree for a while, but not for long.
		const mismatchesPer = 16
		if p.mismatches > 0 && (p.lost || p.unfinished) || p.mismatches*mismatchesPer > p.instructions+mismatchesPer {
			e.derailed++
		}
	}
}
