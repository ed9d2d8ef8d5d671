package att

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/bind"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/occupancy"
	"github.com/attkit/attkit/record"
)

// A Dispatch is one traced kernel launch on one GPU: a stream for each traced
// shader engine, and the code that was loaded. Other kernels that ran at the
// same time are in its streams too. Its methods are safe for concurrent use.
type Dispatch struct {
	// Index is the dispatch's position in [Trace.Dispatches].
	Index int
	// Process names the traced process by the path prefix of its files.
	Process string
	// Agent tells the GPUs of a process apart. The number means nothing else.
	Agent uint64
	// ID is the number in the files' names. It is unique only within a process.
	ID      int
	Streams []*Stream

	// Launches and CounterNames are known only where the profiler wrote them down.
	// CounterNames[4*bank+i] names value i of a [record.Counter].
	Launches     []Launch
	CounterNames []string

	// Host and PID are those of the traced process, if the profiler wrote them down.
	Host string
	PID  int
	// Rank is the process's rank in a parallel job, or nil if it is unknown.
	Rank *int

	input *source.Dispatch
	// binding is set once. bindMu lets one goroutine work it out.
	binding atomic.Pointer[bind.Binding]
	bindMu  sync.Mutex
}

func newDispatch(index int, input *source.Dispatch) *Dispatch {
	d := &Dispatch{
		Index: index, Process: input.Process, Agent: input.Agent, ID: input.ID,
		CounterNames: input.CounterNames, Host: input.Host, PID: input.PID, Rank: input.Rank, input: input,
	}
	for _, launch := range input.Launches {
		d.Launches = append(d.Launches, Launch(launch))
	}
	return d
}

// A Launch is a kernel launch as the profiler saw it. Zero fields are unknown.
type Launch struct {
	// Name is demangled, Symbol is not.
	Name, Symbol string
	// Grid and Workgroup are in threads.
	Grid, Workgroup [3]uint32
	// LDSBytes is for one workgroup, ScratchBytes for one thread.
	LDSBytes, ScratchBytes int
	// Arguments holds the bytes of the kernel's argument segment, if the capture saved them.
	Arguments string
}

// A GPU describes the device that a dispatch ran on. Zero fields are unknown.
type GPU struct {
	// Generation is 9, 10, 11 or 12.
	Generation int
	// Chip is a name such as "gfx942", and Target its instruction set.
	Chip   string
	Target isa.Target
	// Product is a name such as "AMD Instinct MI300X".
	Product string
	// ComputeUnits and ShaderEngines count the whole device, traced or not.
	ComputeUnits, ShaderEngines int
	SIMDsPerCU, WavesPerSIMD    int
	// LDSBytes is that of one compute unit.
	LDSBytes int
	// XCDs is the number of dies, and MaxClockMHz the limit of the shader clock.
	XCDs, MaxClockMHz int
}

// Bind matches the dispatch's code objects to its streams, which can mean reading
// them whole. It fails only if ctx ends. A pass binds each dispatch that it reads;
// before that, the other methods do so when first called, and cannot be interrupted.
func (d *Dispatch) Bind(ctx context.Context) error {
	_, err := d.bind(ctx)
	return err
}

func (d *Dispatch) bind(ctx context.Context) (bind.Binding, error) {
	d.bindMu.Lock()
	defer d.bindMu.Unlock()
	if b := d.binding.Load(); b != nil {
		return *b, nil
	}
	b, err := bind.New(ctx, d.input)
	if err == nil {
		d.binding.Store(&b)
	}
	return b, err
}

func (d *Dispatch) bound() bind.Binding {
	if b := d.binding.Load(); b != nil {
		return *b
	}
	b, _ := d.bind(context.Background()) // which never ends
	return b
}

// GPU returns what the inputs say of the device.
func (d *Dispatch) GPU() GPU { return GPU(d.bound().GPU()) }

// Object returns the code object with an id found in a [record.Address], or nil
// if it is missing, unreadable, or not the code that ran. Objects are read on
// first use, and dispatches that share a file share its Object.
func (d *Dispatch) Object(id uint64) *addresstable.Object { return d.bound().Object(id) }

// LeastNeeds returns what a viewer directory's listing and side files tell of the resources
// of a kernel, for [occupancy.BoundOf]. It returns false for a kernel that is not in a listing.
func (d *Dispatch) LeastNeeds(kernel record.Address) (occupancy.LeastNeeds, bool) {
	var listing source.Listing
	if d.input.Listing != nil {
		listing = d.input.Listing()
	} else if d.input.Decoded != nil {
		listing = d.input.Decoded.Listing()
	}
	if listing.LeastNeeds == nil {
		return occupancy.LeastNeeds{}, false
	}
	return listing.LeastNeeds(kernel)
}
