// Package att opens AMD GPU thread traces (ATT, also called SQTT) and streams
// their records.
//
// [Open] finds what some paths hold: the output of rocprofv3, rocprofv2 or
// attcapture, RGP files, directories made for AMD's viewer, or archives of
// those. It pairs each stream with its code objects.
// [Trace.Walk] then delivers the records in a fixed order, and
// [Trace.Accumulate] to several accumulators at once. Either way, memory does
// not grow with the length of the trace, and the result does not depend on the
// number of workers. [Trace.Select] reads only some streams, or a window of time.
//
// The records are defined in package [github.com/attkit/attkit/record].
package att

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/ranges"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/internal/source/formats"
)

// Options select what is read, and supply what the inputs lack. The zero value
// reads everything.
type Options struct {
	// Kernel keeps the waves, occupancy and dispatch records of the kernels whose
	// name or symbol it matches.
	Kernel *regexp.Regexp
	// Dispatches and Engines, unless empty, keep the streams with those numbers.
	Dispatches, Engines []int
	// Keep, if set, keeps only the streams for whose numbers it returns true.
	Keep func(dispatch, se int) bool

	// From and To narrow every pass to a range of cycles, as in a [Selection], unless the
	// pass has a range of its own.
	From, To int64
	// KeepWave, if set, chooses among the instruction-traced waves, which are numbered from
	// 0 through all streams. [Open] then decodes the trace once to count them.
	KeepWave func(id int64) bool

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

// A Trace is a set of streams. It can be read any number of times, and by several
// passes at once.
type Trace struct {
	options    Options
	files      *files.Set
	dispatches []*Dispatch
	streams    []*Stream
	// userCode holds the code objects of Options.Code.
	userCode []*source.ObjectFile
	inputs   inputFiles

	// firstWaves has the id of each stream's wave 0, if Options.KeepWave is set.
	firstWaves map[*Stream]int64
	// waveIDs has, for each *Stream that a pass has read, one more than the highest ID of its waves.
	waveIDs sync.Map

	opening []Diagnostic
	// unaccounted is set if a stream was left out, or if nothing says which there should be.
	unaccounted bool
	// latest has the diagnostics of the latest pass over the whole trace.
	latest atomic.Pointer[[]Diagnostic]
	// progress keeps the calls of Options.Progress apart.
	progress sync.Mutex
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

	input *source.Stream
}

// Open finds the streams under the given files, folders and archives; "-" is
// [Options.Stdin]. It decodes nothing yet. It fails only if there is no stream
// to read: a file that is bad among good ones becomes a diagnostic. The trace
// must be closed.
func Open(ctx context.Context, paths []string, options Options) (*Trace, error) {
	set, err := files.Collect(ctx, paths, options.Stdin)
	if err != nil {
		return nil, err
	}
	if options.Jobs <= 0 {
		options.Jobs = min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	}
	t := &Trace{options: options, files: set}
	if err = t.find(paths); err == nil {
		err = t.narrow(ctx)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Trace) find(paths []string) error {
	options := source.Options{Code: t.options.Code}
	for _, load := range t.options.Loads {
		options.Loads = append(options.Loads, source.Load(load))
	}
	search, err := source.Find(t.files, options, formats.All)
	if err != nil {
		return err
	}
	t.userCode, t.unaccounted = search.UserCode, search.PassedOver
	for _, problem := range search.Problems {
		t.opening = append(t.opening, Diagnostic{Diagnostic: problem.Diagnostic, Path: problem.Path})
	}
	if len(search.Found) == 0 {
		return cmp.Or(failure(t.opening), fmt.Errorf("%s: no thread trace is there; %s", strings.Join(paths, ", "), formats.Advice))
	}
	t.inputs = listInputs(paths, t.options, search.Found)
	return t.choose(search.Found)
}

// choose applies the dispatch and engine filters, and numbers what remains.
func (t *Trace) choose(found []*source.Dispatch) error {
	keeps := func(list []int, n int) bool { return len(list) == 0 || slices.Contains(list, n) }
	var ids, engines []int
	for _, input := range found {
		d := newDispatch(len(t.dispatches), input)
		for _, s := range input.Streams {
			if !s.Chosen {
				continue
			}
			ids, engines = append(ids, d.ID), append(engines, s.SE)
			if keeps(t.options.Dispatches, d.ID) && keeps(t.options.Engines, s.SE) && (t.options.Keep == nil || t.options.Keep(d.ID, s.SE)) {
				stream := &Stream{Index: len(t.streams), Dispatch: d, SE: s.SE, Path: s.Path, Size: s.Size, input: s}
				t.streams, d.Streams = append(t.streams, stream), append(d.Streams, stream)
			}
		}
		t.unaccounted = t.unaccounted || !input.Listed || len(d.Streams) < len(input.Streams)
		if len(d.Streams) > 0 {
			t.dispatches = append(t.dispatches, d)
		}
	}
	if len(t.streams) == 0 {
		return fmt.Errorf("no stream has the chosen dispatch and shader engine; the input has dispatches %s and engines %s",
			ranges.Format(ids), ranges.Format(engines))
	}
	return nil
}

// Close removes the temporary files made for archives and pipes.
func (t *Trace) Close() error { return t.files.Close() }

// Streams returns the streams in order of process, GPU, dispatch and engine.
func (t *Trace) Streams() []*Stream { return slices.Clone(t.streams) }

// Dispatches returns the dispatches in the order of their streams.
func (t *Trace) Dispatches() []*Dispatch { return slices.Clone(t.dispatches) }

// Accounted reports whether every dispatch's streams were checked against a list of them,
// in attcapture's manifest or rocprofv3's viewer directory, and none was left out by choice.
// Otherwise a stream can be absent with no diagnostic.
func (t *Trace) Accounted() bool { return !t.unaccounted }

// Open returns the stream's raw bytes, for package decode.
func (s *Stream) Open() (io.ReadCloser, error) {
	if s.input == nil {
		return nil, errors.New("this stream belongs to no open trace")
	}
	r, err := s.input.OpenRaw()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Path, err)
	}
	return r, nil
}
