package stitch

import (
	"slices"

	"github.com/attkit/attkit/record"
)

// maxGaps bounds the gaps that a wave's instructions have not reached yet.
const maxGaps = 1 << 12

func issueOf(inst *record.Instruction) int64 { return inst.Time + inst.Stall }

// firstFrom returns the index of the first of Insts[from:to] to issue at or after a time, or to.
func (t *Track) firstFrom(time int64, from, to int) int {
	for from < to && issueOf(&t.Insts[from]) < time {
		from++
	}
	return from
}

// AddGap says that tokens are missing at a time. The instruction that spans the
// gap gets no address, and the walk then seeks its place anew.
func (t *Track) AddGap(time int64) {
	t.Broken = true
	at := t.firstFrom(time, 0, t.done)
	if at == t.done {
		if i, known := slices.BinarySearch(t.gaps, time); !known && len(t.gaps) < maxGaps {
			t.gaps = slices.Insert(t.gaps, i, time)
		}
		return
	}
	// The walk has passed the gap. If it still fits, whole iterations were lost, or nothing.
	end := at + 1
	if t.puzzled {
		end = t.done
	}
	for i := at; i < end; i++ {
		t.Insts[i].Code = 0
	}
}

// nextGap returns the index of the first instruction from i on that lies after a gap, or Final.
func (w *walk) nextGap(i int) int {
	if len(w.gaps) == 0 {
		return w.Final
	}
	return w.firstFrom(w.gaps[0], i, w.Final)
}

// crossGap takes instruction i, which is the first after a gap.
func (w *walk) crossGap(i int) {
	for len(w.gaps) > 0 && w.gaps[0] <= issueOf(&w.Insts[i]) {
		w.gaps = w.gaps[1:]
	}
	w.lose()
	w.leaveUnstitched(&w.Insts[i])
}

// Puzzled reports whether [Walker.Walk] has stopped at the wave's first mismatch.
func (t *Track) Puzzled() bool { return t.puzzled }

// Refutes reports whether the mismatch of a puzzled wave is the trace's fault, and when it
// occurred. Wrong code fails every wave that reaches the place, and here one has fitted.
func (k *Walker) Refutes(t *Track, p Progress) (time int64, refutes bool) {
	if !t.puzzled || int(t.cursor) >= len(k.fitted) || !k.fitted[t.cursor] {
		return 0, false
	}
	// One instruction without a token may be the hardware's doing.
	w := walk{Walker: k, Track: t, Progress: p}
	if code := k.Code[t.cursor].Inst; !alwaysTraced(&code) {
		if fits, _ := w.fitsFrom(k.follow(t.cursor, false), t.done); fits {
			return 0, false
		}
	}
	return issueOf(&t.Insts[t.done]), true
}

// noteFit records that a wave with no mismatch has fitted an instruction.
func (k *Walker) noteFit(id record.CodeID) {
	if missing := len(k.Code) - len(k.fitted); missing > 0 {
		k.fitted = append(k.fitted, make([]bool, missing)...)
	}
	k.fitted[id] = true
}
