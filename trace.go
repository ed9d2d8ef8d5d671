// Package att opens AMD GPU thread traces (ATT, also called SQTT) and streams
// their records.
//
// [Open] finds what some paths hold: the output of rocprofv3, rocprofv2 or
// attcapture, RGP files, directories made for AMD's viewer, or archives of
// those. It pairs each stream with its code objects.
// [Trace.Walk] then delivers the records in a fixed order, and
// [Trace.Accumulate] to several accumulators at once. Either way, memory does
// not grow with the length of the trace, and the result does not depend on the
// number of workers.
//
// The records are defined in package [github.com/attkit/attkit/record].
package att

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/record"
)

// Options select what is read, and supply what the inputs lack. The zero value
// reads everything.
type Options struct {
	// Kernel keeps the waves, occupancy and dispatch records of the kernels whose
	// name or symbol it matches.
	Kernel *regexp.Regexp
	// Dispatches and Engines, unless empty, keep the streams with those numbers.
	Dispatches, Engines []int

	// Loads place code objects for streams that have no markers.
	Loads []Load
	// Code names further files or folders to search for code objects: .hsaco and
	// .co files, host binaries and offload bundles. One is used only where it fits
	// the trace.
	Code []string

	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Jobs is how many streams are decoded at once. 0 means one for each processor.
	Jobs int
	// Progress, if set, is told how many bytes of input a pass has read. Calls do
	// not overlap.
	Progress func(done, total int64)
}

// A Load says at which address the GPU had a code object.
type Load struct {
	Path    string
	Address uint64
}

// A Trace is a set of streams. It can be read any number of times, one pass at
// a time.
type Trace struct {
	options    Options
	files      *files.Set
	dispatches []*Dispatch
	streams    []*Stream
	objects    objectCache
	// extra holds the code objects of Options.Code.
	extra []*objectFile

	opening, latest []Diagnostic
	// interrupt is the context of the pass under way.
	interrupt atomic.Pointer[context.Context]
}

// A Stream is the trace of one shader engine during one dispatch.
type Stream struct {
	// Index is the stream's position in [Trace.Streams].
	Index    int
	Dispatch *Dispatch
	SE       int
	// Path names the stream's file, for messages.
	Path string
	// Size is the number of bytes on disk.
	Size int64

	file *files.File
	// offset is where the stream starts in an RGP file; 0 for a file of its own.
	offset int64
	// known has what the capture itself reported about the stream.
	known []record.Diagnostic
	// chosen is false for a stream that only lends its markers to the others.
	chosen bool
}

// Open finds the streams under the given files, folders and archives; "-" is
// [Options.Stdin]. It decodes nothing yet. It fails only if there is no stream
// to read: a file that is bad among good ones becomes a diagnostic. The trace
// must be closed.
func Open(ctx context.Context, paths []string, options Options) (*Trace, error) {
	files, err := files.Collect(ctx, paths, options.Stdin)
	if err != nil {
		return nil, err
	}
	if options.Jobs <= 0 {
		options.Jobs = min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	}
	t := &Trace{options: options, files: files}
	if err := t.assemble(paths); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// Close removes the temporary files made for archives and pipes.
func (t *Trace) Close() error { return t.files.Close() }

// Streams returns the streams in order of process, GPU, dispatch and engine.
func (t *Trace) Streams() []*Stream { return slices.Clone(t.streams) }

// Dispatches returns the dispatches in the order of their streams.
func (t *Trace) Dispatches() []*Dispatch { return slices.Clone(t.dispatches) }

// Open returns the stream's raw bytes, for package decode.
func (s *Stream) Open() (io.ReadCloser, error) {
	r, err := s.open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Path, err)
	}
	return r, nil
}
