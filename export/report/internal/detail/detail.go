// Package detail chooses the part of a trace that a report shows instruction by
// instruction, and packs it for the timeline.
//
// What is kept is a set of windows of time in each stream. Within a window every
// instruction of every wave is kept, so that waves which share a SIMD or a
// barrier are seen together and the pipe rows are whole. The analyses' pass finds the
// slowest and the typical waves, and how dense the instructions are over time.
// Windows start as the lives of those waves and widen until the budget is spent.
// A second pass records them.
package detail

import (
	"context"

	att "github.com/attkit/attkit"
)

// A Timeline is what the page needs to draw one dispatch.
type Timeline struct {
	// Kernels and Code are the tables that the packed streams index.
	Kernels []Kernel  `json:"kernels"`
	Code    []Code    `json:"code"`
	Streams []*Stream `json:"streams"`
}

// A Kernel is an address at which waves start.
type Kernel struct {
	Name       string `json:"name"`
	CodeObject uint64 `json:"code_object"`
	PC         uint64 `json:"pc"`
}

// A Stream is the traced unit of one shader engine.
type Stream struct {
	SE int   `json:"se"`
	SA uint8 `json:"sa"`
	CU uint8 `json:"cu"`
	// FirstWave is the least id that its waves can have. Ids are those of --wave.
	FirstWave int `json:"first_wave"`
	// Begin and End enclose its waves.
	Begin int64 `json:"begin"`
	End   int64 `json:"end"`
	// Windows are the kept stretches of time, in order.
	Windows windows `json:"windows"`
	// Anchors are the waves that the windows were opened for.
	Anchors []Anchor `json:"anchors"`
	Kept    Kept     `json:"kept"`
	// Packed is compressed; pack.go describes its content. Part is for the caller
	// to say where in the page it is.
	Packed []byte `json:"-"`
	Part   int    `json:"part"`
}

// An Anchor is a wave that was kept for a reason of its own.
type Anchor struct {
	Wave   int    `json:"wave"`
	Kernel int    `json:"kernel"`
	SIMD   uint8  `json:"simd"`
	Slot   uint8  `json:"slot"`
	Begin  int64  `json:"begin"`
	End    int64  `json:"end"`
	Reason Reason `json:"reason"`
	// Clipped says that only a part of it fits.
	Clipped bool `json:"clipped"`
}

// A Wave identifies a wave without its id.
type Wave struct {
	Dispatch       *att.Dispatch
	SE, SIMD, Slot int
	Begin          int64
}

// A Reason says why a wave was kept.
type Reason string

// The reasons.
const (
	Slowest         Reason = "slowest"
	Slow            Reason = "slow"
	Median          Reason = "median"
	Typical         Reason = "typical"
	SlowestOfEngine Reason = "slowest of its engine"
)

// Kept counts the waves that have all or some of their instructions in the report.
type Kept struct {
	Whole        int64 `json:"whole_waves"`
	Partial      int64 `json:"partial_waves"`
	Instructions int64 `json:"instructions"`
}

// Add adds other to k.
func (k *Kept) Add(other Kept) {
	k.Whole += other.Whole
	k.Partial += other.Partial
	k.Instructions += other.Instructions
}

// leastBytesPerInstruction is about what a very regular loop compresses to. The
// first plan assumes it, and is cut down if the packed streams are larger.
const leastBytesPerInstruction = 1

// Collect returns a timeline for each of the dispatches, which are in order of
// importance. Their instructions, static and executed, compress to at most budget bytes.
// The named waves are anchors too, so that the page can lead to those it mentions.
func Collect(ctx context.Context, trace *att.Trace, call *RollCall, dispatches []*att.Dispatch, named map[Wave]Reason, budget int64) ([]*Timeline, error) {
	censuses, err := takeCensus(ctx, trace, call, dispatches, named)
	if err != nil {
		return nil, err
	}
	anchors := chooseAnchors(dispatches, censuses)
	capacity := float64(budget) / leastBytesPerInstruction
	planned := plan(anchors, capacity)
	recorders, err := recordWindows(ctx, trace, censuses, planned)
	if err != nil {
		return nil, err
	}
	for {
		timelines := make([]*Timeline, len(dispatches))
		var size int64
		for i, d := range dispatches {
			p := newPacker(d)
			for _, s := range d.Streams {
				if c := censuses[s]; c.waves > 0 {
					size += p.add(c, recorders[s], planned.windows[c], anchors)
				}
			}
			timelines[i], size = p.timeline, size+p.codeSize()
		}
		if size <= budget || planned.cost == 0 {
			return timelines, ctx.Err()
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		const margin = 0.95
		capacity = min(capacity, planned.cost) * margin * float64(budget) / float64(size)
		planned = plan(anchors, capacity)
	}
}

// read passes over some streams, if there are any.
func read(ctx context.Context, trace *att.Trace, streams []*att.Stream, begin func(*att.Stream) att.Accumulator) (err error) {
	if len(streams) > 0 {
		_, err = trace.Select(att.Selection{Streams: streams}).Accumulate(ctx, begin)
	}
	return err
}
