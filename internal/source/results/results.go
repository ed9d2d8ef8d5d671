// Package results reads what rocprofv3's <prefix>_results.db and <prefix>_results.json
// say of GPUs, code objects, kernels and launches. Neither holds a thread trace.
//
// Both also record the traced program's command line or environment, which may hold
// secrets. Those are never kept, and errors never quote a file's text.
package results

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/attkit/attkit/internal/codeobject"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source"
)

// Limits on one file.
const (
	maxRuns = 64
	// maxRecords bounds its agents, code objects and kernels together, and maxKeptBytes their names.
	maxRecords   = 1 << 20
	maxKeptBytes = 256 << 20
	// maxValueBytes bounds what is held whole, such as the record of an agent.
	maxValueBytes = 16 << 20
)

var errTooMany = fmt.Errorf("it lists more than %d runs, %d agents, code objects and kernels, or %d MiB of names", maxRuns, maxRecords, maxKeptBytes>>20)

// A Run is what a file says of one traced process.
type Run struct {
	// File is the name of the file.
	File string
	// GPUs is keyed by the agent's handle, which is in the names of streams and viewer
	// directories. Handles are random, so they tell one run from another.
	GPUs map[uint64]source.GPU

	prefix   string
	loads    []load
	kernels  map[uint64]Kernel
	launches map[uint64]launch
}

// A Kernel leaves out the file's VGPR counts, which are half the truth on gfx950.
type Kernel struct {
	CodeObject uint64
	Symbol     string
	// Entry is its address in the GPU's memory, or 0 if that is not given.
	Entry           uint64
	SGPRs, LDSBytes int
}

// A Launch is a dispatch as kernel tracing saw it.
type Launch struct {
	source.Launch
	Kernel Kernel
}

// Endings are those of the files' names, the quicker to read first.
var Endings = []string{"_results.db", "_results.json"}

// ParseName returns the prefix of a file that is named as one of the two.
func ParseName(name string) (prefix string, ok bool) {
	for _, ending := range Endings {
		if end := len(name) - len(ending); end >= 0 && strings.EqualFold(name[end:], ending) {
			return name[:end], true
		}
	}
	return "", false
}

// Read returns the runs of a file, with the launches of the given dispatches. Along with
// an error, which does not name the file, it returns what comes before the damage. Another
// program's file has no runs, and is no error.
func Read(file *files.File, dispatches map[int]bool) ([]*Run, error) {
	r := &reader{file: file, dispatches: dispatches}
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	switch head := file.Head(512); {
	case bytes.HasPrefix(head, []byte(files.DatabaseMagic)):
		err = r.readDatabase(content)
	case bytes.Contains(files.DecodeText(head), []byte(toolKey)):
		err = r.readJSON(content)
	}
	return r.runs, err
}

// Loads places the code objects that were on a GPU. Objects that had the same memory at
// different times are left out, since the file does not say when. The placements name no file.
func (r *Run) Loads(agent uint64) (placements []source.Placement) {
	var all []source.Placement
	for _, l := range r.loads {
		if p := l.placement(); l.Agent.Handle == agent && p.ID != 0 && p.Address != 0 && p.Address < p.Address+p.Size {
			all = append(all, p)
		}
	}
	var reached uint64
	for i, p := range source.SortByAddress(all) {
		end := p.Address + p.Size
		if p.Address >= reached && (i+1 == len(all) || end <= all[i+1].Address) {
			placements = append(placements, p)
		}
		reached = max(reached, end)
	}
	return placements
}

// Kernel finds a kernel by its symbol.
func (r *Run) Kernel(object uint64, symbol string) (Kernel, bool) {
	for _, k := range r.kernels {
		if k.CodeObject == object && k.Symbol == symbol {
			return k, true
		}
	}
	return Kernel{}, false
}

// Launch returns the launch with a dispatch id. In some of rocprofv3's modes the number in
// a trace's name is no dispatch id, so the caller must check that the trace shows this kernel.
func (r *Run) Launch(agent uint64, dispatch int) (Launch, bool) {
	l, launched := r.launches[uint64(dispatch)]
	kernel, named := r.kernels[l.Kernel]
	if !launched || !named || l.Agent.Handle != agent {
		return Launch{}, false
	}
	return Launch{Kernel: kernel, Launch: source.Launch{
		Name: codeobject.Demangle(kernel.Symbol), Symbol: kernel.Symbol, Grid: l.Grid.array(), Workgroup: l.Workgroup.array(),
		LDSBytes: int(l.LDSBytes), ScratchBytes: int(l.ScratchBytes),
	}}, true
}

// The records below are as the JSON file has them. The database has the same in columns or in JSON.

type handle struct {
	Handle uint64 `json:"handle"`
}

type agent struct {
	ID           handle `json:"id"`
	Type         int    `json:"type"`
	Name         string `json:"name"`
	Product      string `json:"product_name"`
	ComputeUnits uint16 `json:"cu_count"`
	Engines      uint16 `json:"num_shader_banks"`
	SIMDs        uint16 `json:"simd_per_cu"`
	Waves        uint16 `json:"max_waves_per_simd"`
	LDSKiB       uint16 `json:"lds_size_in_kb"`
	XCDs         uint16 `json:"num_xcc"`
	MHz          uint16 `json:"max_engine_clk_fcompute"`
}

type load struct {
	ID    uint64 `json:"code_object_id"`
	Agent handle `json:"agent_id"`
	Base  uint64 `json:"load_base"`
	Size  uint64 `json:"load_size"`
	// Delta is where the object's address 0 lies.
	Delta int64 `json:"load_delta"`
}

func (l load) placement() source.Placement {
	origin := cmp.Or(uint64(l.Delta), l.Base)
	if origin > l.Base {
		return source.Placement{}
	}
	return source.Placement{ID: l.ID, Address: origin, Size: l.Base - origin + l.Size}
}

type symbol struct {
	ID       uint64 `json:"kernel_id"`
	Object   uint64 `json:"code_object_id"`
	Name     string `json:"kernel_name"`
	Entry    handle `json:"kernel_address"`
	SGPRs    uint16 `json:"sgpr_count"`
	LDSBytes uint32 `json:"group_segment_size"`
}

type dimensions struct {
	X uint32 `json:"x"`
	Y uint32 `json:"y"`
	Z uint32 `json:"z"`
}

func (d dimensions) array() [3]uint32 { return [3]uint32{d.X, d.Y, d.Z} }

type launch struct {
	Dispatch     uint64     `json:"dispatch_id"`
	Agent        handle     `json:"agent_id"`
	Kernel       uint64     `json:"kernel_id"`
	Grid         dimensions `json:"grid_size"`
	Workgroup    dimensions `json:"workgroup_size"`
	LDSBytes     uint32     `json:"group_segment_size"`
	ScratchBytes uint32     `json:"private_segment_size"`
}

// A reader gathers the records of either kind of file into its latest run.
type reader struct {
	file       *files.File
	dispatches map[int]bool
	runs       []*Run
	run        *Run

	records, keptBytes int
}

func (r *reader) beginRun() error {
	if len(r.runs) == maxRuns {
		return errTooMany
	}
	r.run = &Run{File: r.file.Name, GPUs: map[uint64]source.GPU{}, kernels: map[uint64]Kernel{}, launches: map[uint64]launch{}}
	r.run.prefix, _ = ParseName(r.file.Original)
	r.runs = append(r.runs, r.run)
	return nil
}

func (r *reader) count(nameBytes int) error {
	r.records, r.keptBytes = r.records+1, r.keptBytes+nameBytes
	if r.records > maxRecords || r.keptBytes > maxKeptBytes {
		return errTooMany
	}
	return nil
}

func (r *reader) addAgent(a agent) error {
	const typeGPU = 2
	if a.Type == typeGPU {
		r.run.GPUs[a.ID.Handle] = source.GPU{
			Chip: a.Name, Product: a.Product, ComputeUnits: int(a.ComputeUnits), ShaderEngines: int(a.Engines), SIMDsPerCU: int(a.SIMDs),
			WavesPerSIMD: int(a.Waves), LDSBytes: int(a.LDSKiB) << 10, XCDs: int(a.XCDs), MaxClockMHz: int(a.MHz),
		}
	}
	return r.count(len(a.Name) + len(a.Product))
}

func (r *reader) addLoad(l load) error {
	r.run.loads = append(r.run.loads, l)
	return r.count(0)
}

func (r *reader) addSymbol(s symbol) error {
	r.run.kernels[s.ID] = Kernel{s.Object, strings.TrimSuffix(s.Name, ".kd"), s.Entry.Handle, int(s.SGPRs), int(s.LDSBytes)}
	return r.count(len(s.Name))
}

func (r *reader) addLaunch(l launch) error {
	if r.dispatches[int(l.Dispatch)] {
		r.run.launches[l.Dispatch] = l
	}
	return nil
}

// WithAgent returns the run that has an agent. If several do, it returns the last, provided that
// they are files of one process, as when its database is damaged and its JSON is not.
func WithAgent(runs []*Run, agent uint64) (found *Run) {
	for _, run := range runs {
		if _, has := run.GPUs[agent]; !has {
			continue
		}
		if found != nil && (found.prefix != run.prefix || found.File == run.File) {
			return nil
		}
		found = run
	}
	return found
}
