package stitch

import (
	"github.com/attkit/attkit/internal/assembly"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// maxMisses is how many instructions the walk passes over, looking for one that
// fits, before it gives up.
const maxMisses = 1000

// Quirks are the ways in which a wire format departs from one token per instruction.
type Quirks struct {
	// DropsMessages is set if message instructions leave only a note ([Track.NoteMessage]).
	DropsMessages bool
	// MayDropBarriers is set if a header can turn on [Walker.SilentBarriers].
	MayDropBarriers bool
	// SwapsPairs is set if two instructions can be reported in the wrong order.
	SwapsPairs bool
	// SkipsAsImmed is set if an instruction that the hardware skips is reported as IMMED.
	SkipsAsImmed bool
	// HidesScaleLoads is set if a scaled matrix instruction takes an issue slot that has no token.
	HidesScaleLoads bool
}

// A Walker stitches the waves of one stream.
type Walker struct {
	// ReadInst reads the code. Without it no instruction gets an address.
	ReadInst func(record.Address) (isa.Inst, bool)
	// Quirks are set by the decoder family.
	Quirks Quirks
	// SilentBarriers is set when a gfx12 barrier wait has no token.
	SilentBarriers bool
	// Code lists the instructions met so far. It outlives the stream.
	Code []record.Code

	// expectedCode is the length that Code had in the latest stream with code.
	expectedCode int
	nodes        []node
	ids          map[record.Address]record.CodeID
	// fitted is indexed by CodeID. See [Walker.Refutes].
	fitted []bool
	searcher
}

// Reset makes k a walker that has met no code, in the storage of the stream before.
func (k *Walker) Reset(readInst func(record.Address) (isa.Inst, bool)) {
	const smallCode = 1 << 11 // what is kept for more would burden every later stream
	if k.ids == nil || len(k.ids) > smallCode {
		*k = Walker{ids: map[record.Address]record.CodeID{}}
	}
	if len(k.Code) > 1 {
		k.expectedCode = len(k.Code)
	}
	clear(k.ids)
	*k = Walker{
		ReadInst: readInst,
		Code:     make([]record.Code, 1), expectedCode: k.expectedCode,
		nodes: append(k.nodes[:0], node{}), ids: k.ids, fitted: k.fitted[:0],
		searcher: searcher{effort: firstEffort},
	}
}

// A Progress says how much of a wave its token decoder has finished with.
type Progress struct {
	// Final counts the leading instructions that the decoder will not change.
	Final int
	// Ended is set when nothing more will come; End is then the wave's end time.
	Ended bool
	End   int64
}

// walk is one call of Walk or Advance.
type walk struct {
	*Walker
	*Track
	Progress
	// patient makes the walk stop at a wave's first mismatch.
	patient bool
}

// Walk stitches a track as far as its first mismatch, and delivers nothing.
func (k *Walker) Walk(t *Track, p Progress) {
	w := walk{k, t, p, true}
	w.all()
}

// Advance stitches as much of a track as can be decided, and returns that part.
// The slices are valid until [Track.Discard], which must come before the track
// is written again.
func (k *Walker) Advance(t *Track, p Progress) ([]record.Instruction, []record.Segment) {
	w := walk{k, t, p, false}
	w.all()
	done := t.done
	k.effort += effortPerInst * done
	if p.Ended {
		t.CloseSegment()
	}
	insts := t.insert(done)
	if done > 0 {
		t.last, t.walked = insts[len(insts)-1], true
	}
	t.sentInsts, t.sentStates = done, len(t.States)
	if !p.Ended {
		t.sentStates = t.settledStates()
	}
	return insts, t.States[:t.sentStates]
}

// ReachedEnd reports whether the latest instruction walked ends the program.
func (k *Walker) ReachedEnd(t *Track) bool {
	return k.Code[t.last.Code].Inst.Traits.Has(isa.EndProgram)
}

// all walks until it needs something that has not arrived.
func (w *walk) all() {
	i, used := w.done, 0
	gap := w.nextGap(i)
	w.puzzled = false
walking:
	for i < w.Final {
		if !w.anchored && w.search.attempts == 0 {
			limit := gap
			if used < len(w.anchors) {
				limit = min(limit, w.anchors[used].index)
			}
			i = w.run(i, limit)
			if i == w.Final {
				break
			}
		}
		for ; used < len(w.anchors) && w.anchors[used].index <= i; used++ {
			a := w.anchors[used]
			if !a.filled && !w.Ended && w.Final-i < maxAnchorWait {
				break walking
			}
			w.cursor, w.anchored = w.at(a.address), true
			if !w.Entered {
				w.entry = w.cursor
			}
			w.jumped, w.search.attempts = w.walked || i > 0, 0
			w.Entered = w.Entered || w.cursor != 0
		}
		if i == gap {
			w.crossGap(i)
			gap = w.nextGap(i + 1)
		} else if !w.step(i) {
			break
		}
		i++
	}
	w.anchors = w.anchors[:copy(w.anchors, w.anchors[used:])]
	w.done = i
}

// run does the instructions from i on that need no decision, and returns the
// index of the first that does.
func (w *walk) run(i, limit int) int {
	if w.cursor == 0 {
		for ; i < limit; i++ {
			w.leaveUnstitched(&w.Insts[i])
		}
	}
	follow := followLinks
	if assembly.Enabled {
		follow = followLinksAssembly
	}
	i, w.cursor = follow(w.Insts[:max(i, limit)], i, w.nodes, w.cursor)
	return i
}

func (w *walk) leaveUnstitched(inst *record.Instruction) {
	inst.Code = 0
	if inst.Category != record.CategoryContext && inst.Category != record.CategoryNone {
		w.Unstitched++
	}
}

// step applies every rule to instruction i. It returns false if that needs
// instructions which are not final yet; it can then be repeated later.
func (w *walk) step(i int) bool {
	inst := &w.Insts[i]
	switch inst.Category {
	case record.CategoryContext:
		inst.Code = 0
		return true
	case record.CategoryNone:
		if w.cursor = 0; w.Broken {
			w.lose()
			w.leaveUnstitched(inst)
			return true
		}
	}
	if i+1 >= w.Final && !w.Ended {
		return false // several rules look at the next instruction
	}
	if w.search.attempts > 0 && !w.seek(i) {
		return false
	}
	for misses := 0; w.cursor != 0; {
		code := w.Code[w.cursor].Inst
		untraced, decided := w.passUntraced(i, &code)
		switch {
		case !decided:
			return false
		case untraced:
			w.cursor = w.follow(w.cursor, false)
		case w.anchored || reportsAs(&code, inst.Category) || w.explainMismatch(i, &code):
			w.match(i, &code)
			return true
		case w.Broken:
			w.lose()
		case w.patient && w.Mismatches == 0:
			w.puzzled = true
			return false
		default:
			w.Mismatches++
			misses++
			if misses >= maxMisses || alwaysTraced(&code) {
				w.cursor = 0
			} else {
				w.cursor = w.follow(w.cursor, false)
			}
		}
	}
	w.anchored = false
	w.leaveUnstitched(inst)
	return true
}

// alwaysTraced tells the instructions that cannot have run without a token, so
// that a mismatch at one means that the walk is lost.
func alwaysTraced(code *isa.Inst) bool {
	return code.Class == isa.ClassBranch || code.Traits.Has(isa.WaitCount) ||
		code.Traits.Has(isa.Load) && !code.Traits.Has(isa.Scratch)
}

// mayBeUntraced tells the instructions that may lack a token, and so get no link.
func (w *walk) mayBeUntraced(code *isa.Inst) bool {
	return w.Quirks.DropsMessages && code.Traits.Has(isa.SendMessage|isa.TraceData|isa.Wakeup) ||
		w.Quirks.MayDropBarriers && code.Traits.Has(isa.Barrier)
}

// passUntraced decides whether the instruction at the cursor ran without an
// entry in Insts and, if so, arranges for one to be inserted before i.
func (w *walk) passUntraced(i int, code *isa.Inst) (untraced, decided bool) {
	if !w.mayBeUntraced(code) {
		return false, true
	}
	if w.Quirks.DropsMessages {
		return w.restoreMessage(i, w.cursor), true
	}
	if !w.SilentBarriers {
		return false, true
	}
	// A barrier wait with nothing to wait for gives an IMMED, and a real one
	// nothing. Too few IMMEDs for the code ahead therefore mean a real one.
	for j, end := i, i+w.immediateRun(w.cursor); j < end; j++ {
		if j >= w.Final && !w.Ended {
			return false, false
		}
		if j >= w.Final || w.Insts[j].Category != record.CategoryImmed {
			w.restoreWait(i, w.cursor)
			return true, true
		}
	}
	return false, true
}

// explainMismatch tries the known reasons for which a category differs from the code's.
func (w *walk) explainMismatch(i int, code *isa.Inst) bool {
	inst := &w.Insts[i]
	switch {
	case code.Class == isa.ClassBranch:
		return false
	case w.Quirks.SwapsPairs:
		next := w.follow(w.cursor, false)
		if i+1 < w.Final && next != 0 && w.Insts[i+1].Category == sameCategory[code.Class] &&
			inst.Category == sameCategory[w.Code[next].Inst.Class] {
			*inst, w.Insts[i+1] = w.Insts[i+1], *inst
			return true
		}
	case w.Quirks.SkipsAsImmed && inst.Category == record.CategoryImmed && code.Class != isa.ClassSALU && code.Class != isa.ClassBVH:
		w.skipped++
		return true
	case w.skipped > 0 && code.Traits.Has(isa.WaitCount):
		w.skipped--
		return true
	}
	return false
}

// match gives instruction i the cursor's address and moves on.
func (w *walk) match(i int, code *isa.Inst) {
	inst, id := &w.Insts[i], w.cursor
	inst.Code = id
	if w.Mismatches == 0 && reportsAs(code, inst.Category) {
		w.noteFit(id)
	}
	jump := inst.Category == record.CategoryJump
	w.cursor = w.follow(id, jump && code.Class == isa.ClassBranch)

	scaled := w.Quirks.HidesScaleLoads && code.Traits.Has(isa.ScaledMatrix)
	if scaled && !w.anchored {
		before, after := w.last.End(), w.End
		if i > 0 {
			before = w.Insts[i-1].End()
		}
		if i+1 < w.Final {
			after = w.Insts[i+1].Time
		}
		retimeScaled(inst, before, after)
	}
	wide := code.Traits.Has(isa.WideMove)
	if wide && !w.anchored {
		inst.Duration = max(inst.Duration, inst.Stall+2)
	}
	w.anchored = false

	switch {
	case wide || w.mayBeUntraced(code) || !reportsAs(code, inst.Category):
	case scaled:
		w.nodes[id][inst.Category] = -link(w.cursor)
	default:
		w.nodes[id][inst.Category] = link(w.cursor)
	}
}
