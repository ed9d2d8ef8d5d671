package gfx9

import (
	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

const (
	// replayReach is how many instructions back a replay finds the one it repeats.
	replayReach = 32
	// maxBacklog bounds the instructions that wait for INST tokens which were lost.
	maxBacklog = 256
	// A WAVE_START with more lanes than this marks a context save or restore.
	maxLanes = 64
	// If the target CU has waves that are older than the trace, one issues by this cycle.
	olderWavesShowBy = 1 << 14
)

// presence says whether a wave's tokens count, and what brings it back if not.
type presence uint8

const (
	running presence = iota
	askedToSave
	saved
	away
)

// A slot is a wave slot of the target CU.
type slot struct {
	wave *core.Wave
	// running is wave if that is running, else nil.
	running *core.Wave
	// backlog counts the instructions from the oldest pending one to the last.
	backlog int
	// refused and refusedBefore are the two latest times, not yet charged to an
	// instruction, at which the wave was ready but not chosen.
	refused, refusedBefore int64
	// message is when the latest barrier entry, s_sendmsg or s_endpgm issued.
	message  int64
	presence presence
	// paired is set while each ISSUE must have its INST token: from a START until
	// a trap or context save.
	paired bool
}

func (s *slot) open(w *core.Wave) {
	*s = slot{wave: w, running: w, refused: never, refusedBefore: never, paired: w.Record.Kernel != 0}
}

func (s *slot) become(p presence) {
	s.presence, s.running, s.paired = p, nil, false
	if p == running {
		s.running = s.wave
	}
}

// add appends an instruction that is not pending.
func (s *slot) add(time, stall, duration int64, category record.Category) {
	s.wave.Add(time, stall, duration, category)
	if s.backlog > 0 {
		s.backlog++
	}
}

// skipSettled shortens the backlog until it begins with a pending instruction.
func (s *slot) skipSettled() {
	insts := s.wave.Insts
	for s.backlog > 0 && insts[len(insts)-s.backlog].Category != record.CategoryNone {
		s.backlog--
	}
}

// abandonPending gives up on the oldest pending instructions, which keep
// CategoryNone, until the backlog is at most keep.
func (s *slot) abandonPending(keep int) {
	for s.backlog > keep {
		s.wave.Insts[len(s.wave.Insts)-s.backlog].Stall = 0
		s.backlog--
		s.skipSettled()
	}
}

// forgetPending keeps the INST tokens after a gap from going to instructions before it.
func (d *Decoder) forgetPending() {
	for i := range d.slots {
		d.slots[i].abandonPending(0)
	}
}

// unpaired takes an ISSUE or INST token whose partner is missing.
func (d *Decoder) unpaired(s *slot, time int64) {
	if s.paired {
		d.Unpaired(s.wave.Record.Begin, time)
	}
}

// holdBack tells the core which instructions later tokens can still change.
func (d *Decoder) holdBack() {
	for i := range d.slots {
		if s := &d.slots[i]; s.wave != nil {
			s.abandonPending(maxBacklog)
			s.wave.Hold = s.backlog + replayReach
		}
	}
}

func placeOf(word uint64) record.Place {
	return record.Place{
		SA: uint8(token.Gfx9SA.Of(word)), CU: uint8(token.Gfx9CU.Of(word)),
		SIMD: uint8(token.Gfx9SIMD.Of(word)), Slot: uint8(token.Gfx9Slot.Of(word)),
	}
}

// tracedSlot returns the slot at a place, or nil if that is on another CU.
func (d *Decoder) tracedSlot(p record.Place) *slot {
	if p.SA != 0 || p.CU != d.Batch.Info.TracedCU {
		return nil
	}
	return &d.slots[(p.SIMD<<4|p.Slot)&63]
}

// engineSlot numbers a token's slot among the engine's. CU, slot and SIMD are adjacent.
func engineSlot(word uint64) uint64 { return word >> token.Gfx9CU.Low() & 1023 }

func (d *Decoder) residentAt(word uint64) *record.KernelID { return &d.resident[engineSlot(word)] }

func (d *Decoder) start(word uint64, time int64) {
	place := placeOf(word)
	s := d.tracedSlot(place)
	launches := token.Gfx9StartCount.Of(word) <= maxLanes
	if !launches {
		d.ExcuseSlot(place)
		d.hasOlderWaves = true
		if s != nil {
			s.switchContext(time)
			return
		}
	}
	queue := record.Queue{Engine: uint8(token.Gfx9StartEngine.Of(word)), Pipe: uint8(token.Gfx9StartPipe.Of(word))}
	kernel, workgroup := d.Kernel(queue), token.Gfx9StartWorkgroup.Of(word)
	resident, saving := d.residentAt(word), &d.saving[engineSlot(word)]
	*saving = !launches && *resident != 0 && !*saving
	if *resident == 0 || launches && (s == nil || s.presence == running) {
		d.Batch.Occupancy = append(d.Batch.Occupancy,
			record.Occupancy{Time: time, Kernel: kernel, Place: place, Start: true, Queue: queue, Workgroup: int8(workgroup), ContextSwitch: !launches})
	}
	*resident = kernel + 1
	if s != nil && s.running != nil {
		s.cut()
	}
	if s != nil && s.wave == nil {
		s.open(d.OpenWave(time, place, kernel, int(workgroup)))
	}
}

func (s *slot) switchContext(time int64) {
	switch s.presence {
	case askedToSave:
		s.become(saved)
		s.wave.Record.ContextSaves++
		s.add(time, 0, 4, record.CategoryContext)
	case saved:
		s.become(away)
	}
}

func (d *Decoder) end(word uint64, time int64) {
	place := placeOf(word)
	if s := d.tracedSlot(place); s != nil && s.wave != nil {
		if s.running == nil {
			return
		}
		if s.backlog > 0 {
			d.unpaired(s, time)
		}
		s.finish(time)
	}
	if resident := d.residentAt(word); *resident != 0 {
		if d.saving[engineSlot(word)] {
			d.EndForSave(time, place, *resident-1)
		} else {
			d.EndResidence(time, place, *resident-1)
		}
		*resident = 0
	} else if d.Faults.Losses == 0 {
		d.EndOlderWave(time, place)
	}
}

// instOfAnyWave takes an INST token whose slot may hold no running wave.
func (d *Decoder) instOfAnyWave(word uint64, time int64) {
	s := &d.slots[word>>token.Gfx9InstSlot.Low()&63]
	switch {
	case s.wave == nil:
		place := record.Place{
			CU: d.Batch.Info.TracedCU, SIMD: uint8(token.Gfx9InstSIMD.Of(word)), Slot: uint8(token.Gfx9InstSlot.Of(word)),
		}
		s.open(d.OpenWave(time, place, 0, -1))
		s.wave.LacksStart = true
		if d.hasOlderWaves = d.hasOlderWaves || time < olderWavesShowBy; !d.hasOlderWaves {
			d.Unpaired(0, time)
		}
	case s.running != nil:
		d.inst(s, word, time)
	case s.presence == away && token.Gfx9InstKind.Of(word) == kindPCWrite:
		s.become(running)
		s.wave.OpenAnchor(len(s.wave.Insts))
		s.wave.StretchContext(time + 4)
	}
}

// finish ends a wave at its WAVE_END. A message with no instruction after it
// was s_endpgm.
func (s *slot) finish(time int64) {
	w := s.wave
	s.abandonPending(0)
	if last := w.Last(); last != nil && s.message >= last.End() {
		start, stall, state := last.End(), int64(0), record.StateWait
		if s.refused >= start && s.refused < s.message {
			start, stall, state = s.refused, s.message-s.refused, record.StateStall
		}
		length := s.message + 4 - start
		s.add(start, stall, length, record.CategoryMessage)
		w.ForgetMessage(s.message)
		w.Shorten(s.message - start)
		w.AddSegment(state, length, s.message+4)
	}
	w.AddSegment(record.StateIdle, time-w.Mark, time)
	w.Close(time, true)
	*s = slot{}
}

// cut ends a wave that the stream leaves open.
func (s *slot) cut() {
	s.abandonPending(0)
	end := s.wave.Record.Begin
	for i := range s.wave.Insts {
		end = max(end, s.wave.Insts[i].End()+4)
	}
	s.wave.Close(end, false)
	*s = slot{}
}
