// Package stitch gives traced instructions their addresses.
//
// The hardware records an instruction's category but not where it is. A Walker
// recovers addresses by stepping through the code in time with a wave's
// instructions, from anchors: the kernel's entry, and the targets of indirect
// jumps, which the hardware does report. It only moves forwards, so a wave is
// stitched piece by piece as its instructions become final.
package stitch

import "github.com/attkit/attkit/record"

// Limits on what one wave may hold back. Only damaged streams reach them.
const (
	maxAnchors      = 1 << 16
	maxHeldSegments = 1 << 15
	maxAnchorWait   = 1 << 13
)

// A Track is the undelivered tail of one wave: its instructions, its timeline,
// and the state of the walk through its code.
type Track struct {
	Insts  []record.Instruction
	States []record.Segment
	// The timeline is known up to Mark. Its last stretch, in State from Since on,
	// is not in States yet.
	Since, Mark int64
	State       record.State

	// Mismatches counts disagreements between code and trace, and Unstitched
	// the instructions left without an address.
	Mismatches, Unstitched int
	// Entered is set once the walk has been in readable code.
	Entered bool
	// Broken is set if the trace may lack some of the wave's tokens. A mismatch is then
	// no fault of the code, and starts a search.
	Broken bool

	anchors    []anchor
	hasAnchors bool
	messages   []message
	insertions []insertion

	// gaps has the times, in order, of the gaps that the walk has not reached.
	gaps   []int64
	search search
	// entry is where the wave began. jumped is set once it has used another anchor.
	entry  record.CodeID
	jumped bool
	// done counts the Insts that have been walked. If puzzled, the next is a first mismatch.
	done    int
	puzzled bool

	cursor   record.CodeID
	anchored bool // the cursor came from an anchor and has not been used
	skipped  int  // instructions reported as skipped; each lets one s_waitcnt have another category

	last   record.Instruction // the latest one walked
	walked bool

	sentInsts, sentStates int
	spareInsts            []record.Instruction
	spareStates           []record.Segment
}

// An anchor says that Insts[index] ran at an address.
type anchor struct {
	index   int
	address record.Address
	filled  bool
}

// A message is a gfx9 message instruction that left no entry in Insts.
type message struct {
	index int
	time  int64
}

// Reset prepares the track for a new wave, keeping its storage.
func (t *Track) Reset(begin int64) {
	*t = Track{
		Insts: t.Insts[:0], States: t.States[:0], Since: begin, Mark: begin, State: record.StateIdle,
		anchors: t.anchors[:0], messages: t.messages[:0], insertions: t.insertions[:0],
		spareInsts: t.spareInsts, spareStates: t.spareStates,
	}
}

// Last returns the latest instruction, or nil.
func (t *Track) Last() *record.Instruction {
	if len(t.Insts) == 0 {
		return nil
	}
	return &t.Insts[len(t.Insts)-1]
}

// Add appends an instruction. Setting its fields in place is several times as
// fast as appending a value, which is built in pieces and then copied whole.
func (t *Track) Add(time, stall, duration int64, category record.Category) {
	n := len(t.Insts)
	t.Insts = append(t.Insts, record.Instruction{})
	inst := &t.Insts[n]
	inst.Time, inst.Stall, inst.Duration, inst.Category = time, stall, duration, category
}

// Enter extends the timeline to the given time and changes the state there.
func (t *Track) Enter(state record.State, time int64) {
	mark, old := max(t.Mark, time), t.State
	t.Mark, t.State = mark, state
	if length := mark - t.Since; state != old {
		t.Since = mark
		t.extend(old, length)
	}
}

// AddStall is Enter with StateStall at one time and StateExec at another, for a wave that is executing.
func (t *Track) AddStall(from, to int64) {
	from = max(t.Mark, from)
	to = max(from, to)
	t.extend(record.StateExec, from-t.Since)
	t.extend(record.StateStall, to-from)
	t.Since, t.Mark = to, to
}

// CloseSegment brings States up to the mark.
func (t *Track) CloseSegment() {
	t.extend(t.State, t.Mark-t.Since)
	t.Since = t.Mark
}

func (t *Track) extend(state record.State, duration int64) {
	if last := len(t.States) - 1; last >= 0 && t.States[last].State == state {
		t.States[last].Duration += duration
	} else if duration > 0 {
		t.States = append(t.States, record.Segment{Duration: duration, State: state})
	}
}

// AddSegment appends to the timeline, whatever time it has reached, and then
// puts the mark at the given time.
func (t *Track) AddSegment(state record.State, duration, mark int64) {
	t.extend(t.State, t.Mark-t.Since)
	t.extend(state, max(0, duration))
	t.Since, t.Mark = mark, mark
}

// Shorten takes cycles off the end of the timeline.
func (t *Track) Shorten(cycles int64) {
	t.CloseSegment()
	for cycles > 0 && len(t.States) > 0 {
		last := &t.States[len(t.States)-1]
		if last.Duration > cycles {
			last.Duration -= cycles
			return
		}
		cycles -= last.Duration
		t.States = t.States[:len(t.States)-1]
	}
}

// Rewind takes the mark back to a time, or as far as the timeline is still undelivered.
func (t *Track) Rewind(time int64) {
	t.CloseSegment()
	var cycles int64
	for i := len(t.States) - 1; i >= 0 && cycles < t.Mark-time; i-- {
		cycles = min(t.Mark-time, cycles+t.States[i].Duration)
	}
	t.Shorten(cycles)
	t.Mark -= cycles
	t.Since = t.Mark
}

// OpenAnchor announces that the hardware will report the address of Insts[index].
func (t *Track) OpenAnchor(index int) {
	t.hasAnchors = true
	if len(t.anchors) < maxAnchors {
		t.anchors = append(t.anchors, anchor{index: index})
	}
}

// FillAnchor takes a reported address. It belongs to the oldest open anchor,
// or else to the next instruction to come.
func (t *Track) FillAnchor(address record.Address) {
	if !t.hasAnchors {
		return
	}
	oldest := len(t.anchors)
	for oldest > 0 && !t.anchors[oldest-1].filled {
		oldest--
	}
	if oldest == len(t.anchors) {
		t.OpenAnchor(len(t.Insts))
	}
	if oldest < len(t.anchors) {
		t.anchors[oldest].address, t.anchors[oldest].filled = address, true
	}
}

// AwaitsAddress reports whether an anchor is still open.
func (t *Track) AwaitsAddress() bool {
	return len(t.anchors) > 0 && !t.anchors[len(t.anchors)-1].filled
}

// Delete removes Insts[index].
func (t *Track) Delete(index int) {
	t.Insts = append(t.Insts[:index], t.Insts[index+1:]...)
	for i := len(t.anchors) - 1; i >= 0 && t.anchors[i].index > index; i-- {
		t.anchors[i].index--
	}
}

// NoteMessage remembers a message instruction that was deleted from before
// Insts[index], so that the walk can restore it if the code shows it to be
// something other than a barrier.
func (t *Track) NoteMessage(index int, time int64) {
	if len(t.messages) < maxAnchors {
		t.messages = append(t.messages, message{index, time})
	}
}

// ForgetMessage withdraws the latest note, if it has the given time.
func (t *Track) ForgetMessage(time int64) {
	if last := len(t.messages) - 1; last >= 0 && t.messages[last].time == time {
		t.messages = t.messages[:last]
	}
}

// Discard drops what the latest [Walker.Advance] returned.
func (t *Track) Discard() {
	sent := t.sentInsts
	t.Insts = t.Insts[:copy(t.Insts, t.Insts[sent:])]
	t.States = t.States[:copy(t.States, t.States[t.sentStates:])]
	t.sentInsts, t.sentStates, t.done = 0, 0, 0

	for i := range t.anchors {
		t.anchors[i].index -= sent
	}
	for i := range t.insertions {
		t.insertions[i].index -= sent
	}
	kept := t.messages[:0]
	for _, m := range t.messages {
		if m.index >= sent {
			kept = append(kept, message{m.index - sent, m.time})
		}
	}
	t.messages = kept
}

// settledStates returns how many segments can no longer change: those that end
// before the latest walked instruction, never the last one.
func (t *Track) settledStates() int {
	n := len(t.States)
	floor := max(0, n-maxHeldSegments)
	if !t.walked {
		return floor
	}
	for unsettled := max(1, t.Since-t.last.Time); n > floor && unsettled > 0; n-- {
		unsettled -= t.States[n-1].Duration
	}
	return n
}
