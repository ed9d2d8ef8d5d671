package budget

import (
	"math/bits"

	"github.com/attkit/attkit/internal/wavetime"
)

// markSteps marks steps that each have one class.
func (t *timeline) markSteps(steps []wavetime.Step, sites []wavetime.Site) {
	for len(steps) > 0 {
		st := &steps[0]
		t.markStep(st, sites)
		if steps = steps[1:]; len(steps) > 0 {
			if p := t.page(st.End); p != nil {
				steps = steps[p.markShort(st.End&^(pageCycles-1), steps, sites):]
			}
		}
	}
}

func (t *timeline) markStep(st *wavetime.Step, sites []wavetime.Site) {
	issue := st.WaitsUntil()
	if st.Pipe == wavetime.PipeMatrix {
		t.queue(Matrix, st.Issued, max(int64(sites[st.Site].PipeCycles), 1))
	}
	t.mark(issueRows[st.Pipe], issue, st.End)
	t.mark(waitRows[st.Class], st.Begin, issue)
}

// markShort is markStep for the leading steps that are short and lie in the page,
// which begins at a time. It returns how many there were.
//
//go:noinline
func (p *page) markShort(first int64, steps []wavetime.Step, sites []wavetime.Site) int {
	for i := range steps {
		st := &steps[i]
		begin, end := uint64(st.Begin-first), uint64(st.End-first)
		if begin|end >= pageCycles || end-begin >= 64 {
			return i
		}
		if st.Pipe == wavetime.PipeMatrix && !p.queueShort(uint64(st.Issued-first), uint64(max(sites[st.Site].PipeCycles, 1))) {
			return i
		}
		if st.Issued > st.Begin || st.Pipe == wavetime.NoPipe {
			issue := uint64(st.WaitsUntil() - first)
			markBits(&p.rows[waitRows[st.Class&15]], begin, issue)
			begin = issue
		}
		markBits(&p.rows[issueRows[st.Pipe&7]], begin, end)
	}
	return len(steps)
}

// markBits marks less than 64 cycles.
func markBits(row *[pageWords]uint64, begin, end uint64) {
	begun, ended := uint64(1)<<(begin&63), uint64(1)<<(end&63)
	if ended < begun {
		row[begin/64%pageWords] |= -begun
		begun = 1
	}
	row[end/64%pageWords] |= ended - begun
}

// queueShort is timeline.queue for the matrix row, if the cycles can follow its backlog in one
// piece, within a word's length of begin. It reports whether they could.
func (p *page) queueShort(begin, cycles uint64) bool {
	if begin >= pageCycles-64 {
		return false
	}
	row := &p.rows[Matrix]
	taken := row[begin/64]>>(begin&63) | row[begin/64+1]<<1<<(^begin&63)
	backlog := uint64(bits.TrailingZeros64(^taken))
	if backlog+cycles >= 64 || taken>>backlog&(1<<cycles-1) != 0 {
		return false
	}
	markBits(row, begin+backlog, begin+backlog+cycles)
	return true
}
