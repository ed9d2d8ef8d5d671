package bind

import (
	"context"
	"slices"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// scoredInstructions is how many instructions of a kernel are enough for a score.
const scoredInstructions = 20_000

// A score says how well a kernel's first waves follow some code.
type score struct {
	// waves have instructions. Of those, flawed ones disagree with the code
	// somewhere, and derailed ones lose their way.
	waves, flawed, derailed int
	// lossy is set if the stream itself may be to blame.
	lossy bool
}

func (t score) isFlawed() bool { return t.flawed > 0 }

// score scores an object for each of some kernels, all of which lie in it. It
// reads a stream once, however many kernels it shows.
func (b *matched) score(ctx context.Context, object *addresstable.Object, starts []streamStart, optionsOf func(*source.Stream) decode.Options) []score {
	scores := make([]score, len(starts))
	byStream := map[*source.Stream]scoring{}
	for i, k := range starts {
		if k.detailed {
			if byStream[k.stream] == nil {
				byStream[k.stream] = scoring{}
			}
			byStream[k.stream][k.address] = &kernelScore{score: &scores[i], waves: map[int]waveProgress{}}
		}
	}
	for stream, open := range byStream {
		options := optionsOf(stream)
		options.ReadInst = func(address record.Address) (isa.Inst, bool) {
			if address.CodeObject != starts[0].address.CodeObject {
				return isa.Inst{}, false
			}
			return object.Inst(address.PC)
		}
		lossy := false
		peek(ctx, stream, b.surveys[stream].limit, options, func(batch *record.Batch) bool {
			lossy = lossy || slices.ContainsFunc(batch.Waves, func(w record.Wave) bool { return w.Broken })
			open.add(batch, lossy)
			return len(open) > 0
		})
		for _, e := range open {
			e.conclude(lossy)
		}
	}
	return scores
}

// A scoring has the kernels of one stream that have not run enough instructions yet.
type scoring map[record.Address]*kernelScore

type kernelScore struct {
	*score
	instructions int
	waves        map[int]waveProgress
}

type waveProgress struct {
	instructions, mismatches int
	lost, unfinished         bool
}

func (open scoring) add(batch *record.Batch, lossy bool) {
	for _, part := range batch.Waves {
		if e, n := open[batch.Kernels[part.Kernel]], len(part.Instructions); e != nil && n > 0 {
			last := part.Instructions[n-1]
			e.instructions += n
			e.waves[part.ID] = waveProgress{
				instructions: e.waves[part.ID].instructions + n, mismatches: part.Mismatches, lost: last.Code == 0,
				unfinished: part.Last && part.Complete && last.Code != 0 && !batch.Code[last.Code].Inst.Traits.Has(isa.EndProgram),
			}
		}
	}
	for _, part := range batch.Waves {
		if kernel := batch.Kernels[part.Kernel]; open[kernel] != nil && open[kernel].instructions >= scoredInstructions {
			open[kernel].conclude(lossy)
			delete(open, kernel)
		}
	}
}

func (e *kernelScore) conclude(lossy bool) {
	*e.score = score{waves: len(e.waves), lossy: lossy}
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
