// Package viewerdir reads the ui_output_* directories that rocprofv3 writes for
// ROCprof Compute Viewer, and defines what their writer shares with it.
// docs/viewer-format.md describes the layout.
package viewerdir

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// The files that have fixed names.
const (
	IndexFile     = "filenames.json"
	CodeFile      = "code.json"
	OccupancyFile = "occupancy.json"
	RealtimeFile  = "realtime.json"
	SnapshotsFile = "snapshots.json"
)

// CounterFile names the file of an engine's counter samples.
func CounterFile(se int) string { return fmt.Sprintf("se%d_perfcounter.json", se) }

// Prefix begins the name of a directory.
const Prefix = "ui_output_"

var conventionalName = regexp.MustCompile(`^ui_output_agent_(\d{1,19})_dispatch_(\d{1,9})`)

// Name returns the name that rocprofv3 gives a directory.
func Name(agent uint64, dispatch int) string {
	return fmt.Sprintf("%sagent_%d_dispatch_%d", Prefix, agent, dispatch)
}

// ParseName reads the name that rocprofv3 gives a directory, whatever has been
// appended to it.
func ParseName(name string) (agent uint64, dispatch int, ok bool) {
	m := conventionalName.FindStringSubmatch(name)
	if m == nil {
		return 0, 0, false
	}
	agent, _ = strconv.ParseUint(m[1], 10, 64) // the pattern bounds both
	dispatch, _ = strconv.Atoi(m[2])
	return agent, dispatch, true
}

// ArrayBit is where a CU number holds the shader array.
const ArrayBit = 7

// FormatVersion marks our extensions. It rises only when a key changes its
// meaning, not when one is added.
const FormatVersion = 1

// An Extension holds what AMD's layout has no place for. It is the value of the
// key "attkit" in the index, which AMD's viewer ignores.
type Extension struct {
	FormatVersion int      `json:"format_version"`
	Agent         uint64   `json:"agent"`
	Dispatch      int      `json:"dispatch"`
	GPU           GPU      `json:"gpu"`
	Launches      []Launch `json:"launches"`
	// Kernels has the code object and address of each kernel id.
	Kernels     [][2]uint64  `json:"kernels"`
	Engines     []Engine     `json:"engines"`
	Diagnostics []Diagnostic `json:"diagnostics"`
}

// A GPU converts to att.GPU.
type GPU struct {
	Generation    int        `json:"-"`
	Chip          string     `json:"chip"`
	Target        isa.Target `json:"-"`
	Product       string     `json:"product"`
	ComputeUnits  int        `json:"compute_units"`
	ShaderEngines int        `json:"shader_engines"`
	SIMDsPerCU    int        `json:"simds_per_cu"`
	WavesPerSIMD  int        `json:"waves_per_simd"`
	LDSBytes      int        `json:"lds_bytes"`
	XCDs          int        `json:"xcds,omitempty"`
	MaxClockMHz   int        `json:"max_clock_mhz,omitempty"`
}

// A Launch converts to att.Launch.
type Launch struct {
	Name         string    `json:"name"`
	Symbol       string    `json:"symbol"`
	Grid         [3]uint32 `json:"grid"`
	Workgroup    [3]uint32 `json:"workgroup"`
	LDSBytes     int       `json:"lds_bytes"`
	ScratchBytes int       `json:"scratch_bytes"`
	// Arguments can hold addresses and data, so an export leaves them out.
	Arguments string `json:"-"`
}

// An Engine describes one stream.
type Engine struct {
	SE int `json:"se"`
	Info
	End int64 `json:"end"`
}

// Info converts to record.StreamInfo.
type Info struct {
	Generation      int        `json:"generation"`
	Target          isa.Target `json:"-"`
	TracedSA        uint8      `json:"traced_sa"`
	TracedCU        uint8      `json:"traced_cu"`
	TracedSIMDs     uint8      `json:"traced_simds"`
	RealtimeHz      uint64     `json:"realtime_hz"`
	CounterInterval int64      `json:"counter_interval"`
}

// A Diagnostic is one of the run that wrote the directory.
type Diagnostic struct {
	record.DiagnosticRow
	// Dispatch hides the row's, since the directory is of one dispatch.
	Dispatch *int `json:"dispatch,omitempty"`
}

// A WaveExtension is the value of the key "attkit" in a wave.
type WaveExtension struct {
	Kernel       uint32 `json:"kernel"`
	Complete     bool   `json:"complete"`
	Workgroup    int8   `json:"workgroup"`
	ContextSaves uint32 `json:"context_saves"`
	Mismatches   uint32 `json:"mismatches"`
	Broken       bool   `json:"broken,omitempty"`
}

// QuietWavesKey is the key of the index that maps each engine to its quiet waves.
const QuietWavesKey = "attkit_quiet_waves"

// A QuietWave has no instructions and at most two states, so that AMD's layout
// gives it no file.
type QuietWave struct {
	Begin    int64       `json:"begin"`
	End      int64       `json:"end"`
	CU       int64       `json:"cu"`
	SIMD     int64       `json:"simd"`
	Slot     int64       `json:"slot"`
	Timeline [2][2]int64 `json:"timeline"`
	WaveExtension
}

// A CodeExtension is the value of the key "attkit" in the listing.
type CodeExtension struct {
	// Frames has, for each row and each frame of its source string, an index
	// into Functions and a column.
	Frames    [][][2]int `json:"frames"`
	Functions []string   `json:"functions"`
	// Sources has the true source string of the rows that show the one before's,
	// because the compiler gave them line 0.
	Sources map[int]string `json:"sources,omitempty"`
	// Funcmaps has the whole marker section of each code object.
	Funcmaps map[uint64]string `json:"funcmaps,omitempty"`
}

// An Event is an entry of "events" in the occupancy file: a dispatch if Launched
// is set, and else an event of the given Type.
type Event struct {
	Kind   string `json:"kind"`
	Time   int64  `json:"time"`
	Type   int    `json:"type,omitempty"`
	Engine uint8  `json:"me_id"`
	Pipe   uint8  `json:"pipe_id"`
	*Launched
}

// The values of [Event.Kind].
const (
	KindDispatch = "dispatch"
	KindEvent    = "event"
)

// Launched has the fields of a dispatch event. Those from WaveSize on are ours.
type Launched struct {
	Kernel     uint32 `json:"kernel_id"`
	KernelName string `json:"kernel_name"`
	Entry      struct {
		PC         uint64 `json:"address"`
		CodeObject uint64 `json:"code_object_id"`
	} `json:"entry_point"`
	UserSGPRs     uint16 `json:"user_sgprs"`
	VGPRs         uint16 `json:"vgprs"`
	SGPRs         uint16 `json:"sgprs"`
	LDSBytes      uint32 `json:"lds_size"`
	X             uint32 `json:"thread_dim_x"`
	Y             uint32 `json:"thread_dim_y"`
	Z             uint32 `json:"thread_dim_z"`
	PacketAddress uint64 `json:"dispatch_pkt_addr"`
	WaveSize      uint8  `json:"wave_size"`
	Scratch       bool   `json:"scratch"`
	Rsrc1         uint32 `json:"rsrc1"`
	Rsrc2         uint32 `json:"rsrc2"`
}

// EventTypes has AMD's number for each kind of event.
var EventTypes = [...]int{
	record.EventPacketsLost: 6, record.EventTraceStallBegin: 9, record.EventTraceStallEnd: 10, record.EventContextSave: 3,
	record.EventComputeFlush: 1, record.EventCacheFlush: 5, record.EventBottomOfPipe: 2, record.EventTraceFlush: 11,
	record.EventThrottleBegin: 12, record.EventThrottleEnd: 13, record.EventCacheRinse: 16, record.EventCounterSample: 17,
}
