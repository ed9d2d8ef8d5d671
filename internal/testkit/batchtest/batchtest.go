// Package batchtest joins the batches of a stream, and checks on the way what
// [record.Batch] promises for any input.
package batchtest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/attkit/attkit/record"
)

// A Stream is the records of a stream so far, as one batch with each wave in one part.
type Stream struct {
	record.Batch
	// Batches counts the batches added.
	Batches int
	// Filtered allows gaps in the wave IDs, which a selection of kernels, waves or time leaves.
	Filtered bool

	// index maps a wave's ID to its place in Waves.
	index map[int]int
}

// Add copies the next batch, unless that breaks a promise.
func (s *Stream) Add(b *record.Batch) error {
	if s.Last {
		return errors.New("a batch follows the last")
	}
	for i, part := range b.Waves {
		if i > 0 && part.ID <= b.Waves[i-1].ID {
			return fmt.Errorf("wave %d follows wave %d in a batch", part.ID, b.Waves[i-1].ID)
		}
		if err := errors.Join(s.checkTurn(&part), checkRecords(&part, b)); err != nil {
			return fmt.Errorf("wave %d: %w", part.ID, err)
		}
		s.join(part)
	}
	if b.Last && slices.ContainsFunc(s.Waves, func(w record.Wave) bool { return !w.Last }) {
		return errors.New("a wave has no last part")
	}
	s.Occupancy = append(s.Occupancy, b.Occupancy...)
	s.Dispatches = append(s.Dispatches, b.Dispatches...)
	s.Counters = append(s.Counters, b.Counters...)
	s.ShaderData = append(s.ShaderData, b.ShaderData...)
	s.Realtime = append(s.Realtime, b.Realtime...)
	s.OtherSIMD = append(s.OtherSIMD, b.OtherSIMD...)
	s.Events = append(s.Events, b.Events...)
	s.Kernels, s.Code, s.Info, s.Time, s.Last, s.Diagnostics = b.Kernels, b.Code, b.Info, b.Time, b.Last, b.Diagnostics
	s.Batches++
	return nil
}

// checkTurn checks a part against the batches before it.
func (s *Stream) checkTurn(part *record.Wave) error {
	index, begun := s.index[part.ID]
	switch {
	case part.First && begun:
		return errors.New("it has a second first part")
	case !part.First && !begun:
		return errors.New("it has no first part")
	case begun && s.Waves[index].Last:
		return errors.New("a part follows the last")
	case part.First && !s.Filtered && part.ID != len(s.Waves):
		return fmt.Errorf("the next ID is %d", len(s.Waves))
	case part.First && part.Begin < s.Time:
		return fmt.Errorf("it begins at %d, but an earlier batch ended at %d", part.Begin, s.Time)
	}
	return nil
}

func checkRecords(part *record.Wave, b *record.Batch) error {
	if int(part.Kernel) >= len(b.Kernels) {
		return fmt.Errorf("there is no kernel %d", part.Kernel)
	}
	for _, inst := range part.Instructions {
		if inst.Stall < 0 || inst.Duration < 0 || int(inst.Code) >= len(b.Code) || inst.Category > record.CategoryBVH {
			return fmt.Errorf("impossible instruction %+v", inst)
		}
	}
	for _, segment := range part.States {
		if segment.Duration <= 0 {
			return fmt.Errorf("impossible segment %+v", segment)
		}
	}
	return nil
}

func (s *Stream) join(part record.Wave) {
	if part.First {
		if s.index == nil {
			s.index = map[int]int{}
		}
		s.index[part.ID] = len(s.Waves)
		s.Waves = append(s.Waves, record.Wave{})
	}
	whole := &s.Waves[s.index[part.ID]]
	part.First = true
	part.Instructions = append(whole.Instructions, part.Instructions...)
	part.States = append(whole.States, part.States...)
	*whole = part
}

// MergeStates joins neighbouring segments of one state, in place. Where a
// timeline is divided depends on where batches end.
func MergeStates(states []record.Segment) []record.Segment {
	merged := states[:0]
	for _, segment := range states {
		if n := len(merged); n > 0 && merged[n-1].State == segment.State {
			merged[n-1].Duration += segment.Duration
		} else {
			merged = append(merged, segment)
		}
	}
	return merged
}
