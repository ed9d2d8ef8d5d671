// Package core holds the decoding state that the decoder families share: the
// batch being filled, the open waves, the registers and the profiler's markers.
package core

import (
	"encoding/binary"

	"github.com/attkit/attkit/decode/internal/stitch"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// WindowSize is how much of a stream is decoded into one batch. It is small
// enough for the batch to stay in the processor's cache.
const WindowSize = 1 << 16

// Lookahead is how much of a window is left for the next one, so that a decoder
// can always see this far past a token.
const Lookahead = 1 << 12

// Overrun is how far a hot loop may go past its limit. It is given a limit that
// much earlier, so that it neither reads past the data nor decides where a batch ends.
const Overrun = 72

// TokenByToken turns the hot loops off. What is left defines the result, and tests set
// it to compare the two.
var TokenByToken bool

// A Window is a piece of a stream. Zero bytes follow the data, so a load at any
// offset is in range.
type Window struct {
	Bytes [WindowSize + 16]byte
	Len   int
	// Offset is the position of Bytes[0] in the stream.
	Offset int64
	// Final is set when the stream ends at Len.
	Final bool
	// Gap, unless it is 0, is where data resumes after a long run of zero bytes. Decoding
	// stops there, and the next window is AfterGap.
	Gap      int
	AfterGap bool
}

// Word loads 8 bytes. The offset's type spares the bounds check.
func (w *Window) Word(offset uint16) uint64 {
	return binary.LittleEndian.Uint64(w.Bytes[offset : int(offset)+8])
}

// Limit returns the offset before which tokens are decoded from this window.
func (w *Window) Limit() int {
	switch {
	case w.Gap != 0:
		return w.Gap
	case w.Final:
		return w.Len
	}
	return w.Len - Lookahead
}

// Config is what the tokens do not say. See decode.Options.
type Config struct {
	Target         isa.Target
	MarkersEnabled bool
	RoutineEvents  bool
	Locate         func(uint64) (record.Address, bool)
	ReadInst       func(record.Address) (isa.Inst, bool)
	Framing        token.Framing
}

// A Core is the state of one stream.
type Core struct {
	Config
	Batch   record.Batch
	Walker  stitch.Walker
	Markers Markers
	Faults  Faults

	// decoder is the latest of [DecoderStorage].
	decoder any

	chip      *gpu.Chip
	queues    [8]queue
	kernelIDs map[record.Address]record.KernelID

	waves, spare []*Wave
	nextWave     int

	cutOut cutOut
	breaks breaks
	slots  slots
	// begins has, for each end in the batch's occupancy, the time of its start.
	begins     []int64
	lastSample record.Realtime
}

// Reset begins a stream of the given kind of GPU, in the storage of the one before.
func (c *Core) Reset(arch *gpu.Arch, config Config) {
	*c = Core{
		Config:    config,
		Batch:     c.Batch,
		Walker:    c.Walker,
		decoder:   c.decoder,
		chip:      arch.Chip(config.Target),
		kernelIDs: map[record.Address]record.KernelID{{}: 0},
		waves:     c.waves[:0],
		begins:    c.begins,
		spare:     append(c.spare, c.waves...),
	}
	c.Walker.Reset(config.ReadInst)
	b := &c.Batch
	b.Reset()
	b.Kernels, b.Code, b.Info, b.Time = make([]record.Address, 1), nil, record.StreamInfo{Generation: arch.Generation, Target: arch.Target}, 0
	c.Faults.fit.unverified = arch.Unverified
	c.Markers.active = config.MarkersEnabled
}

// DecoderStorage returns a place for a family's decoder: that of the stream before, if it is a D.
func DecoderStorage[D any](c *Core) *D {
	d, ok := c.decoder.(*D)
	if !ok {
		d = new(D)
		c.decoder = d
	}
	return d
}

// Event adds an event record.
func (c *Core) Event(time int64, kind record.EventKind) {
	if kind == record.EventPacketsLost {
		c.Faults.Losses++
		c.Break(time)
	}
	c.Batch.Events = append(c.Batch.Events, record.Event{Time: time, Kind: kind})
}

// BadToken takes a token that hardware does not write, and abandons the stream if
// what lies ahead is noise.
func (c *Core) BadToken(offset, time int64, test NoiseTest, look func() Sample) {
	if c.Faults.badToken(offset, test, look); !c.Faults.Abandoned {
		c.Break(time)
	}
}

// EndOlderWave records the end of a wave whose start the trace does not hold.
func (c *Core) EndOlderWave(time int64, place record.Place) {
	c.Faults.olderWaves++
	c.Batch.Occupancy = append(c.Batch.Occupancy,
		record.Occupancy{Place: place, Start: true, Inferred: true, Workgroup: -1},
		record.Occupancy{Time: time, Place: place, Workgroup: -1})
}

// EndForSave records that a wave leaves its slot to be restored later.
func (c *Core) EndForSave(time int64, place record.Place, kernel record.KernelID) {
	c.EndResidence(time, place, kernel)
	c.Batch.Occupancy[len(c.Batch.Occupancy)-1].ContextSwitch = true
}

// EndResidence records the end of a wave on any compute unit.
func (c *Core) EndResidence(time int64, place record.Place, kernel record.KernelID) {
	c.Batch.Occupancy = append(c.Batch.Occupancy, record.Occupancy{Time: time, Kernel: kernel, Place: place, Workgroup: -1})
}
