// Package source says what an input format provides: dispatches, their streams,
// and the code that may have run. Each format has a package below this one, and
// package formats lists them.
package source

import (
	"io"
	"slices"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/occupancy"
	"github.com/attkit/attkit/record"
)

// A Dispatch is what the inputs hold of one traced kernel launch on one GPU. The
// fields that att.Dispatch also has mean the same.
type Dispatch struct {
	Process, Host string
	PID           int
	Rank          *int // nil if unknown
	Agent         uint64
	ID            int
	Launches      []Launch
	CounterNames  []string
	// GPU is what the profiler wrote down for this very dispatch.
	GPU GPU
	// RealtimeHz is the rate of the constant-rate clock, for streams that do not give it.
	RealtimeHz uint64
	// OccupancyOnly is set if a lack of instructions needs no explanation.
	OccupancyOnly bool

	// Streams includes those that were not chosen.
	Streams []*Stream
	// Folder is the directory on disk that holds the raw streams.
	Folder string

	// Program has the code objects that raw streams may have run, and Loads the
	// placements that hold for this dispatch alone.
	Program *Program
	Loads   []Placement
	// Listing is set, in place of Program, if the streams are already decoded.
	Listing func() Listing
	// Decoded, if set, is a viewer directory that was made from the raw streams.
	Decoded *Decoded
	// Listed is set if a manifest or a viewer directory says which streams there should be.
	Listed bool
	// SourceCopies has saved source files, by the paths that the compiler recorded.
	SourceCopies map[string]*files.File
}

// Chosen reports whether the user asked for any of the dispatch's streams.
func (d *Dispatch) Chosen() bool {
	return slices.ContainsFunc(d.Streams, func(s *Stream) bool { return s.Chosen })
}

// WhollyChosen reports whether the user asked for all of the dispatch's streams.
func (d *Dispatch) WhollyChosen() bool {
	return !slices.ContainsFunc(d.Streams, func(s *Stream) bool { return !s.Chosen })
}

// Decoded is a second source of a raw dispatch's code.
type Decoded struct {
	Path    string
	Listing func() Listing
}

// A WaveSpan is where and when an instruction-traced wave ran.
type WaveSpan struct {
	SIMD, Slot uint8
	Begin, End int64
}

// SameMoment reports whether two decoders may have given these times to one event.
// They differ by an issue slot or two, and packed occupancy rounds to 8 cycles.
func SameMoment(a, b int64) bool { return max(a-b, b-a) <= 16 }

// A Listing is the code that comes with decoded records.
type Listing struct {
	GPU         GPU
	Objects     map[uint64]*addresstable.Object
	Diagnostics []record.Diagnostic
	// HasCode is false if Objects has only the names of kernels.
	HasCode bool
	// LeastNeeds, if set, tells what a kernel needs at least.
	LeastNeeds func(kernel record.Address) (occupancy.LeastNeeds, bool)
}

// A Launch converts to att.Launch.
type Launch struct {
	Name, Symbol           string
	Grid, Workgroup        [3]uint32
	LDSBytes, ScratchBytes int
	Arguments              string
}

// A GPU converts to att.GPU.
type GPU struct {
	Generation                  int
	Chip                        string
	Target                      isa.Target
	Product                     string
	ComputeUnits, ShaderEngines int
	SIMDsPerCU, WavesPerSIMD    int
	LDSBytes                    int
	XCDs, MaxClockMHz           int
}

// CommonFacts describes some GPUs, if they are of one model. Their clock limits may
// differ, and are then unknown.
func CommonFacts(gpus []GPU) (common GPU, alike bool) {
	if len(gpus) == 0 {
		return GPU{}, false
	}
	common = gpus[0]
	for _, other := range gpus[1:] {
		if other.MaxClockMHz != common.MaxClockMHz {
			common.MaxClockMHz, other.MaxClockMHz = 0, 0
		}
		if other != common {
			return GPU{}, false
		}
	}
	return common, true
}

// A Stream is the trace of one shader engine during one dispatch.
type Stream struct {
	SE int
	// Path names it in messages, and Size is its number of bytes on disk.
	Path string
	Size int64
	// Chosen is false for a stream that only lends its markers to the others.
	Chosen bool
	// Known has what the capture itself reported about the stream.
	Known []record.Diagnostic

	// OpenRaw's errors do not repeat Path.
	OpenRaw func() (Raw, error)
	// OpenBatches is set if the stream is already decoded. OpenRaw then fails, Waves has
	// its instruction-traced waves, and Events counts the starts and ends of all waves.
	OpenBatches func() Batches
	Waves       []WaveSpan
	Events      int
	// Spare, if set, is a raw stream as its viewer directory has it.
	Spare *Stream
}

// Header returns as much of the raw stream's header as can be read. Reading the stream says what is wrong.
func (s *Stream) Header() []byte {
	raw, err := s.OpenRaw()
	if err != nil {
		return nil
	}
	defer raw.Close()
	head, _ := io.ReadAll(io.LimitReader(raw, token.HeaderSize))
	return head
}

// Raw reads the bytes that the GPU wrote.
type Raw interface {
	io.ReadCloser
	// Position returns how much of [Stream.Size] has been read.
	Position() int64
}

// Batches reads a stream's records.
type Batches interface {
	// Next's result is valid until the next call. It must not be called after the last batch.
	Next() *record.Batch
	// Position returns about how much of [Stream.Size] has been read.
	Position() int64
	Close()
}

// FileStream returns the raw stream that a whole file holds.
func FileStream(file *files.File, se int) *Stream {
	return &Stream{SE: se, Path: file.Path, Size: file.Size, Chosen: file.Chosen, OpenRaw: func() (Raw, error) { return file.Open() }}
}

// SectionStream returns the raw stream that a part of an uncompressed file holds.
func SectionStream(file *files.File, se int, offset, size int64) *Stream {
	s := FileStream(file, se)
	s.Size, s.OpenRaw = size, func() (Raw, error) { return file.OpenSection(offset, size) }
	return s
}
