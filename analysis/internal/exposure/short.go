package exposure

import (
	"math/bits"

	"github.com/attkit/attkit/analysis/internal/pipes"
	"github.com/attkit/attkit/internal/wavetime"
)

// Most steps are a few cycles long. These loops take each in one word of a page.

// markShort marks the work of the leading steps that each fit one word of the
// page that begins at a time, and returns how many there were.
func markShort(page *pipes.Page, first int64, steps []wavetime.Step) int {
	if page == nil {
		return 0
	}
	for i := range steps {
		st := &steps[i]
		if st.Pipe == wavetime.NoPipe {
			continue
		}
		from, length := uint64(st.Issued-first), uint64(st.End-st.Issued)
		if from >= pipes.PageCycles || length >= 64-from&63 || st.Pipe == wavetime.PipeMatrix {
			return i
		}
		page[from>>6][st.Pipe&3] |= lowBits[length&63] << (from & 63)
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

// resolveShort takes the leading steps that are under 64 cycles long and within the
// page that begins at a time, and returns how many there were.
func resolveShort(page *pipes.Page, first int64, steps []wavetime.Step, sites []Hidden, start int64) int {
	for done := range steps {
		st := &steps[done]
		from, length := uint64(start-first), uint64(st.End-start)
		if from >= pipes.PageCycles-64 || length >= 64 {
			return done
		}
		// Bit n of these stands for the nth cycle of the step.
		busy := func(pipe wavetime.Pipe) uint64 {
			rotation := -int(from & 63)
			own := ^lowBits[from&63]
			return bits.RotateLeft64(page[from>>6][pipe&3]&own|page[from>>6+1][pipe&3]&^own, rotation)
		}
		gap, waiting := lowBits[(st.Begin-start)&63], lowBits[(issueTime(st)-start)&63]
		hidden := busy(hidesWaiting[st.Pipe&7]) & waiting
		if st.Pipe != wavetime.PipeMatrix {
			hidden |= busy(st.Pipe-1) & lowBits[length] &^ waiting
		}
		at := &sites[st.Site]
		at.Gap += int64(bits.OnesCount64(hidden & gap))
		at.Own += int64(bits.OnesCount64(hidden &^ gap))
		start = st.End
	}
	return len(steps)
}
