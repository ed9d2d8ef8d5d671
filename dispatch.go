package att

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source/viewerdir"
	"github.com/attkit/attkit/isa"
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

	process *process
	// members includes the streams that were not chosen.
	members []*Stream
	// loads are the placements that came with the dispatch's own files.
	loads []placement
	gpu   GPU
	// occupancyOnly is set if the capture was not meant to hold instructions.
	occupancyOnly bool
	// viewer is set if the records come from a viewer directory, not from streams.
	viewer *viewerdir.Dir
	// sourceCopies has a viewer directory's source files, by their recorded paths.
	sourceCopies map[string]*files.File

	bindMu  sync.Mutex
	binding atomic.Pointer[binding]
}

// A Launch is a kernel launch as the profiler saw it. Zero fields are unknown.
type Launch struct {
	// Name is demangled, Symbol is not.
	Name, Symbol string
	// Grid and Workgroup are in threads.
	Grid, Workgroup [3]uint32
	// LDSBytes is for one workgroup, ScratchBytes for one thread.
	LDSBytes, ScratchBytes int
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
}

// GPU returns what the inputs say of the device. The first call reads the start
// of the dispatch's streams.
func (d *Dispatch) GPU() GPU { return d.bind().gpu }

// Object returns the code object with an id found in a [record.Address], or nil
// if it is missing, unreadable, or not the code that ran. Objects are read on
// first use, and dispatches that share a file share its Object.
func (d *Dispatch) Object(id uint64) *addresstable.Object { return d.bind().object(id) }

// KernelName names the code at an address: the demangled symbol that contains
// it, or else the object's id and the address, as in "4 / 0x1800".
func (d *Dispatch) KernelName(address record.Address) string {
	if function, ok := d.function(address); ok && function.Name != "" {
		return function.Name
	}
	return fmt.Sprintf("%d / %#x", address.CodeObject, address.PC)
}

func (d *Dispatch) function(address record.Address) (addresstable.Function, bool) {
	if object := d.Object(address.CodeObject); object != nil {
		return object.Function(address.PC)
	}
	return addresstable.Function{}, false
}

func (d *Dispatch) readInst(address record.Address) (isa.Inst, bool) {
	if object := d.Object(address.CodeObject); object != nil {
		return object.Inst(address.PC)
	}
	return isa.Inst{}, false
}
