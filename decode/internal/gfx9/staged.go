package gfx9

import (
	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/assembly"
	"github.com/attkit/attkit/internal/token"
)

// Taken in stream order, most tokens cost a mispredicted branch. So a stretch of
// the stream is taken in three stages, each a loop over one kind of thing:
//
//  1. frameTokens times every two-byte word, and lists the tokens by type.
//  2. queueStatuses appends each status of an ISSUE token to its slot's queue.
//  3. takeInsts goes through the INST tokens. Each takes its instruction's statuses
//     from the queue, and writes the finished record.
//
// A status changes nothing but its own wave, so it can wait in the queue until
// another token touches that wave. For any token but a plain INST, the slot first
// catches up, and Decoder.token then finds it as if it had been given every token.
//
// Each stage exists in Go and in assembly.

// staged takes the tokens up to about a limit, or to a time reset, and returns the offset of the next.
func (d *Decoder) staged(w *core.Window, pos, limit int) int {
	if pos >= limit {
		return pos
	}
	s := stretches.Get().(*stretch)
	defer stretches.Put(s)
	for pos < limit && !isReset(w.Word(uint16(pos))) && !d.Faults.Abandoned {
		words := min(stretchWords, (limit-pos+1)/2)
		if assembly.Enabled {
			words = frameTokensAssembly(s, &w.Bytes[pos], words)
		} else {
			words = s.frameTokens(w, pos, words)
		}
		s.begin = d.clock.Now
		words = d.takeStretch(s, w, pos, words)
		d.clock.Now = s.timeAt(uint16(words - 1))
		pos += 2 * words
	}
	return pos
}

// takeStretch returns how many words it took: all, unless the stream is abandoned.
func (d *Decoder) takeStretch(s *stretch, w *core.Window, pos, words int) int {
	if s.issueCount == 0 {
		return d.takeTokens(s, w, pos, words)
	}
	if assembly.Enabled {
		queueStatusesAssembly(s, &w.Bytes[pos])
	} else {
		s.queueStatuses(w, pos)
	}
	active := make([]uint8, 0, slotCount)
	for _, i := range &everySlot {
		if s.firsts[i&63] != endOfQueue {
			active = append(active, i)
			s.open(i, &d.slots[i])
		}
	}
	words = d.takeTokens(s, w, pos, words)
	for _, i := range active {
		s.catchUp(i, &d.slots[i], uint16(words), false)
		s.firsts[i] = endOfQueue
	}
	return words
}

// takeTokens gives Decoder.token, in order, the other tokens and the INST tokens that
// are not plain. The plain ones run ahead of any token that cannot affect them.
func (d *Decoder) takeTokens(s *stretch, w *core.Window, pos, words int) int {
	end := uint16(words)
	s.others[s.otherCount], s.insts[s.instCount] = end, end
	wordAt := func(position uint16) uint64 { return w.Word(uint16(pos) + 2*position) }
	inst, other := 0, 0
	for _, barrier := range s.others[:s.otherCount+1] {
		if barrier != end && d.isElsewhere(wordAt(barrier)) {
			continue
		}
		for done := false; !done; {
			switch {
			case s.insts[inst] >= barrier:
			case assembly.Enabled:
				inst = takeInstsAssembly(s, &w.Bytes[pos], &d.phase, inst, barrier)
			default:
				inst = d.takeInsts(s, w, pos, uint16(inst), barrier)
			}
			position := min(s.insts[inst], barrier)
			for ; s.others[other] < position; other++ {
				at := s.others[other]
				d.token(w, pos+2*int(at), wordAt(at), s.timeAt(at))
			}
			if position == end {
				return words
			}
			done = position == barrier
			if done {
				other++
			} else {
				inst++
			}
			d.takeInOrder(s, w, pos, position)
			if d.Faults.Abandoned {
				return int(position) + 1
			}
		}
	}
	return words
}

// isElsewhere tells the frequent tokens that touch no traced wave and cannot be bad.
func (d *Decoder) isElsewhere(word uint64) bool {
	const placed = 1<<token.Gfx9Start | 1<<token.Gfx9End
	if placed>>(word&15)&1 == 0 {
		return word&15 == token.Gfx9Perf
	}
	return token.Gfx9CU.Of(word) != uint64(d.Batch.Info.TracedCU) && token.Gfx9Slot.Of(word) < token.Gfx9Slots
}

// takeInOrder gives a token to Decoder.token, after the statuses that it depends on.
func (d *Decoder) takeInOrder(s *stretch, w *core.Window, pos int, position uint16) {
	pos += 2 * int(position)
	word := w.Word(uint16(pos))
	touched := d.slotsTouchedBy(word)
	for _, i := range touched {
		s.catchUp(i, &d.slots[i], position, word&15 == token.Gfx9Inst && instKinds[token.Gfx9InstKind.Of(word)].plain)
	}
	d.token(w, pos, word, s.timeAt(position))
	for _, i := range touched {
		s.open(i, &d.slots[i])
	}
}

// catchUp gives a slot the statuses from before a position.
//
// A busy wave issues again before each INST token, so it would always have an
// instruction pending and never be plain. If a plain INST token is at
// the position, a last status that makes no difference to it is therefore left.
func (s *stretch) catchUp(i uint8, to *slot, position uint16, plainInst bool) {
	s.close(i, to)
	for q := &s.firsts[i&63]; q.position() < position; *q = s.queued[q.next()] {
		if plainInst && to.backlog == 1 && q.status() != token.Gfx9Immediate &&
			s.queued[q.next()].position() > position && !overlaps(to.wave.Insts, to.wave.Last().Time) {
			return
		}
		to.status(q.status(), s.timeAt(q.position()))
	}
}

var everySlot = func() (slots [slotCount]uint8) {
	for q := range slots {
		slots[q] = uint8(q/token.Gfx9Slots<<4 | q%token.Gfx9Slots)
	}
	return slots
}()

// slotsTouchedBy lists the slots whose waves a token reads or changes.
func (d *Decoder) slotsTouchedBy(word uint64) []uint8 {
	var simd, slot uint64
	switch word & 15 {
	case token.Gfx9Misc:
		if kind := token.Gfx9MiscKind.Of(word); kind != token.Gfx9MiscContextSave && kind != token.Gfx9MiscPacketsLost {
			return nil
		}
		return everySlot[:]
	case token.Gfx9Inst, token.Gfx9NewPC:
		simd, slot = token.Gfx9InstSIMD.Of(word), token.Gfx9InstSlot.Of(word)
	case token.Gfx9Start, token.Gfx9End:
		if d.tracedSlot(placeOf(word)) == nil {
			return nil
		}
		simd, slot = token.Gfx9SIMD.Of(word), token.Gfx9Slot.Of(word)
	default:
		return nil
	}
	if slot >= token.Gfx9Slots {
		return nil
	}
	return everySlot[simd*token.Gfx9Slots+slot:][:1]
}
