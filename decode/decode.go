// Package decode turns the bytes of one shader engine's thread trace into
// records. It reads gfx9 (MI200, MI300, MI350), gfx10.3, gfx11, gfx11.5,
// gfx12 and gfx1250 (MI400) streams in one pass, in memory that does not depend
// on their length.
//
// It knows nothing of files. To decode what a profiler wrote, with its code
// objects, use the package at the module's root.
package decode

import (
	"cmp"
	"io"

	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// The errors, to be tested with [errors.Is], for which a stream is refused.
var (
	// ErrNotATrace means that the bytes do not begin with a trace header.
	ErrNotATrace = token.ErrNotATrace
	// ErrUnsupported means that the trace is of a GPU this package cannot decode.
	ErrUnsupported = token.ErrUnsupported
)

// Options supply what a stream does not say. The zero value decodes everything
// but the addresses of instructions.
type Options struct {
	// ReadInst returns the instruction at an address in a code object. It is
	// called about once for each static instruction that ran. A few timings and
	// barrier waits are known only from the code, so instructions can differ
	// slightly with and without it.
	ReadInst func(record.Address) (isa.Inst, bool)
	// Locate places an absolute address that none of the stream's markers so far
	// covers. Some streams have no markers, and in others they follow the waves;
	// [Decoder.Markers] finds those in an earlier pass.
	Locate func(absolute uint64) (record.Address, bool)
	// Target decides the units of a gfx9 dispatch's registers and LDS. Without it they are
	// those of the chip that the header names, and else of gfx942.
	Target isa.Target
	// MarkersEnabled makes markers count although the stream lacks the word that
	// enables them. Set it if another stream of the same dispatch has that word.
	MarkersEnabled bool
	// RoutineEvents adds the events that occur every few hundred cycles.
	RoutineEvents bool
}

// A Decoder reads one stream.
type Decoder struct {
	in     input
	core   core.Core
	tokens core.Decoder
	done   bool
}

// New reads the stream's header and returns its decoder.
func New(r io.Reader, options Options) (*Decoder, error) {
	d := new(Decoder)
	if err := d.Reset(r, options); err != nil {
		return nil, err
	}
	return d, nil
}

// Reset makes d what [New] would return, but keeps its storage, which saves much of
// the time that a short stream takes. It ends the life of the latest batch, as
// [Decoder.Next] does. After an error, Next returns that error. d may be a zero Decoder.
func (d *Decoder) Reset(r io.Reader, options Options) error {
	if err := d.in.reset(r); err != nil {
		d.done, d.in.err = true, err
		return err
	}
	d.in.findGap()
	format, head := wireFormats[d.in.arch.Wire], d.in.Bytes[:d.in.Len]
	d.core.Reset(d.in.arch, core.Config{
		Target: cmp.Or(options.Target, token.TargetOf(head)), MarkersEnabled: options.MarkersEnabled, RoutineEvents: options.RoutineEvents,
		Locate: options.Locate, ReadInst: options.ReadInst, Framing: token.FramingOf(format.tokens(), head),
	})
	d.tokens, d.done = format.family.NewDecoder(&d.core, format.tokens(), d.in.Word(0)), false
	return nil
}

// Next returns the next batch of records, which is valid until the next call.
// After the batch marked Last it returns [io.EOF].
//
// Faults in the stream are not errors: what is sound is decoded, and the last
// batch has the diagnostics. That holds for a failed read too, whose error then
// takes the place of io.EOF. Batches do not depend on how the reader divides
// the bytes.
func (d *Decoder) Next() (*record.Batch, error) {
	if d.done {
		return nil, d.in.err
	}
	c := &d.core
	c.Recycle()
	used := d.tokens.Decode(&d.in.Window)
	atGap := d.in.Gap != 0 && !c.Faults.Abandoned
	if zeros := &d.in.zeros; atGap {
		c.ZeroRun(zeros.start, zeros.scanned-zeros.start)
	}
	d.done = d.in.Final && !atGap || c.Faults.Abandoned
	if d.done {
		d.finish()
	} else {
		d.in.advance(used)
		d.in.findGap()
	}
	c.Batch.Last = d.done
	c.Flush()
	if d.done {
		c.Batch.Diagnostics = c.Faults.Diagnostics()
	}
	return &c.Batch, nil
}

func (d *Decoder) finish() {
	d.tokens.Finish(d.in.Offset + int64(d.in.Len))
	switch faults := &d.core.Faults; {
	case d.in.err == nil:
		d.in.err = io.EOF
	case d.in.err != io.EOF: //nolint:errorlint // readers return io.EOF itself
		faults.Add(record.Error, record.CutOff,
			"reading failed after %d bytes (%v); copy the file again", d.in.Offset+int64(d.in.Len), d.in.err)
	case !d.in.hasData:
		faults.Add(record.Error, record.EmptyStream,
			"the header is followed by nothing but zero bytes, so this shader engine wrote no trace; "+otherEngine)
	}
}

// A Load says where a code object was in the GPU's memory.
type Load struct {
	CodeObject    uint64
	Address, Size uint64
}

// Markers reports what the profiler has written into the stream so far: whether
// it has the word that enables markers, and the code objects that were loaded
// before the trace began, in order of address.
func (d *Decoder) Markers() (enabled bool, loads []Load) {
	for _, r := range d.core.Markers.Initial() {
		loads = append(loads, Load{r.ID, r.Address, r.Size})
	}
	return d.core.Markers.SawEnable, loads
}
