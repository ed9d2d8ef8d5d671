// Package manifest reads and writes the file in which attcapture records what
// trace streams cannot say about themselves. A traced process has one manifest,
// in the same folder as its streams and code objects.
package manifest

import "encoding/hex"

// Version is the newest format that this package reads, and the one it writes.
// Adding a field does not raise it; changing the meaning of one does.
const Version = 1

// Manifest describes everything captured from one process.
type Manifest struct {
	Version     int          `json:"version"`
	Tool        string       `json:"tool"` // the writer and its version
	Host        string       `json:"host"`
	PID         int          `json:"pid"`
	Rank        *int         `json:"rank,omitempty"` // in a parallel job; nil if the process had none
	Command     []string     `json:"command"`
	Settings    Settings     `json:"settings"`
	Agents      []Agent      `json:"agents"`
	CodeObjects []CodeObject `json:"code_objects"`
	Traces      []Trace      `json:"traces"`
}

// Settings are the trace options that all GPUs share.
type Settings struct {
	EngineMask         uint32 `json:"engine_mask"`
	TargetCU           int    `json:"target_cu"`
	SIMDSelect         int    `json:"simd_select"`  // a mask on gfx9; later, its low two bits pick one SIMD
	BufferBytes        uint64 `json:"buffer_bytes"` // for all engines together
	OccupancyOnly      bool   `json:"occupancy_only"`
	SerializeAll       bool   `json:"serialize_all"`
	ConsecutiveKernels int    `json:"consecutive_kernels"`
	CounterPeriod      int    `json:"counter_period"` // 1 to 32, or 0 without counters
	CountersTargetOnly bool   `json:"counters_target_only,omitempty"`
	SelectedRegions    bool   `json:"selected_regions,omitempty"`
}

// Agent is one GPU.
type Agent struct {
	Handle       uint64    `json:"handle"` // the agent number in the names of streams
	GPUIndex     int       `json:"gpu_index"`
	Name         string    `json:"name"` // such as gfx942
	Product      string    `json:"product"`
	PCIAddress   string    `json:"pci_address"`
	ComputeUnits int       `json:"compute_units"` // over all XCDs; two make a WGP on gfx10 and later
	SIMDsPerCU   int       `json:"simds_per_cu"`
	Engines      int       `json:"shader_engines"` // over all XCDs
	XCDs         int       `json:"xcds"`
	WavesPerSIMD int       `json:"waves_per_simd"`
	WaveSize     int       `json:"wave_size"`
	LDSBytes     uint64    `json:"lds_bytes"` // of one compute unit
	MaxClockMHz  int       `json:"max_clock_mhz"`
	Counters     []Counter `json:"counters"` // in the order of their values in the stream
}

// Counter is one SQ event sampled into the stream.
type Counter struct {
	Name     string `json:"name"`
	Event    int    `json:"event"`
	SIMDMask int    `json:"simd_mask"`
}

// CodeObject is one ELF image loaded on one GPU.
type CodeObject struct {
	ID    uint64 `json:"id"`    // as in the stream's markers
	Agent uint64 `json:"agent"` // an Agent's Handle
	File  string `json:"file"`  // a name in the manifest's folder
	URI   string `json:"uri"`   // where the runtime says the image came from
	// LoadAddress plus an ELF virtual address is the address on the GPU.
	LoadAddress uint64 `json:"load_address"`
	LoadSize    uint64 `json:"load_size"`
}

// Trace is one run of the trace unit, from start to stop.
type Trace struct {
	Dispatch uint64 `json:"dispatch"` // the dispatch number in the names of its streams
	Agent    uint64 `json:"agent"`    // an Agent's Handle
	// TargetCU and SIMDSelect hold for this trace. If they are nil, the Settings do.
	TargetCU   *int `json:"target_cu,omitempty"`
	SIMDSelect *int `json:"simd_select,omitempty"`
	// Dispatches has one entry, unless consecutive kernels or a region were traced.
	Dispatches []Dispatch `json:"dispatches"`
	// CodeObjects lists the ids of the objects loaded during the trace.
	// Over the life of a process, different objects can have the same address.
	CodeObjects []uint64 `json:"code_objects"`
	Streams     []Stream `json:"streams"`
}

// Dispatch is one kernel launch.
type Dispatch struct {
	ID           uint64    `json:"id"`     // counts the launches of the process from 1
	Kernel       string    `json:"kernel"` // demangled
	Symbol       string    `json:"symbol"` // as in the code object, without ".kd"
	CodeObject   uint64    `json:"code_object"`
	Iteration    uint64    `json:"iteration"`     // counts the launches of this kernel from 1
	Grid         [3]uint32 `json:"grid"`          // in work-items, not workgroups
	Workgroup    [3]uint32 `json:"workgroup"`     // in work-items
	LDSBytes     uint32    `json:"lds_bytes"`     // per workgroup, static and dynamic
	ScratchBytes uint32    `json:"scratch_bytes"` // per work-item
	// Arguments is the kernel's argument segment, or its beginning. It is empty if unknown.
	Arguments Bytes `json:"arguments,omitempty"`
}

// Bytes are raw bytes, which the file has in hexadecimal.
type Bytes string

// MarshalText returns two digits for each byte.
func (b Bytes) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, []byte(b)), nil }

// UnmarshalText reads what MarshalText wrote.
func (b *Bytes) UnmarshalText(text []byte) error {
	raw, err := hex.AppendDecode(nil, text)
	*b = Bytes(raw)
	return err
}

// Stream is the data of one shader engine.
type Stream struct {
	Engine   int    `json:"shader_engine"`
	File     string `json:"file"` // a name in the manifest's folder
	Bytes    uint64 `json:"bytes"`
	Capacity uint64 `json:"capacity"`
	Status   Status `json:"status"`
}

// Status tells how far a stream can be trusted.
type Status string

// The values of Status.
const (
	OK    Status = "ok"
	Full  Status = "full"  // the buffer filled, so the end of the trace is missing
	Fault Status = "fault" // the trace unit met a memory fault, so data may be missing or wrong
	Empty Status = "empty" // the engine wrote nothing
)

// Agent returns the agent with the given handle, or nil.
func (m *Manifest) Agent(handle uint64) *Agent {
	for i := range m.Agents {
		if m.Agents[i].Handle == handle {
			return &m.Agents[i]
		}
	}
	return nil
}

// CodeObject returns the code object with the given id, or nil.
func (m *Manifest) CodeObject(id uint64) *CodeObject {
	for i := range m.CodeObjects {
		if m.CodeObjects[i].ID == id {
			return &m.CodeObjects[i]
		}
	}
	return nil
}

// Stream returns the stream saved under the given base name and the trace it
// belongs to, or two nils.
func (m *Manifest) Stream(file string) (*Trace, *Stream) {
	for i := range m.Traces {
		trace := &m.Traces[i]
		for j := range trace.Streams {
			if trace.Streams[j].File == file {
				return trace, &trace.Streams[j]
			}
		}
	}
	return nil, nil
}
