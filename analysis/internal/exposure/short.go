package exposure

import (
	"math/bits"

	"github.com/attkit/attkit/analysis/internal/pipes"
	"github.com/attkit/attkit/internal/wavetime"
)

// Most steps are a few cycles long. These loops take each in one word of a page.

// markShort marks the work of the leading steps that are short, need no matrix pipe and lie in the
// page that begins at a time. It returns how many there were.
//
//go:noinline
func markShort(page *pipes.Page, first int64, steps []wavetime.Step) int {
	if page == nil {
		return 0
	}
	for i := range steps {
		st := &steps[i]
		pipe := uint(st.Pipe)
		if pipe-1 >= uint(wavetime.NoPipe)-1 {
			if pipe == uint(wavetime.NoPipe) {
				continue
			}
			return i
		}
		from, to := uint64(st.Issued-first), uint64(st.End-first)
		if from|to >= pipes.PageCycles || to-from >= 64 {
			return i
		}
		row, begun, ended := &page[pipe&3], uint64(1)<<(from&63), uint64(1)<<(to&63)
		if ended < begun {
			row.Mark(from, -begun)
			begun = 1
		}
		row.Mark(to, ended-begun)
	}
	return len(steps)
}

// lowBits[n] has the lowest n bits set.
var lowBits = func() (masks [64]uint64) {
	for n := range masks {
		masks[n] = 1<<n - 1
	}
	return masks
}()

// resolveShort takes the leading steps that are short and within the page that begins
// at a time, and returns how many there were. start is in that page.
func resolveShort(page *pipes.Page, first int64, steps []wavetime.Step, sites []Hidden, start int64) int {
	for done := range steps {
		st := &steps[done]
		from, length := uint64(start-first), uint64(st.End-start)
		if uint64(st.End-first) > pipes.PageCycles || length > pipes.FromCycles {
			return done
		}
		// Bit n of these stands for the nth cycle of the step.
		var own uint64
		if st.Pipe != wavetime.PipeMatrix {
			own = page[(st.Pipe-1)&3].From(from) & lowBits[length]
		}
		at := &sites[st.Site]
		if max(st.Begin, st.Issued) > start { // it has a gap or a stall
			gap, waiting := lowBits[(st.Begin-start)&63], lowBits[(issueTime(st)-start)&63]
			hidden := page[hidesWaiting[st.Pipe&7]&3].From(from) & waiting
			at.Gap += int64(bits.OnesCount64(hidden & gap))
			own = own&^waiting | hidden&^gap
		}
		at.Own += int64(bits.OnesCount64(own))
		start = st.End
	}
	return len(steps)
}
