package record

// An Occupancy event is the start or end of a wave on any compute unit of the
// shader engine.
type Occupancy struct {
	Time   int64
	Kernel KernelID
	Place  Place
	Start  bool
	// Inferred marks a start that the stream does not hold. The wave is older
	// than the trace: the event has time 0 and arrives just before its end.
	Inferred bool
	// Broken marks the end of a wave that lived through lost or damaged tokens, so that
	// its lifetime is doubtful. If the end itself was lost, it has the time of the
	// stream's last start or end.
	Broken bool
	// Queue and Workgroup are given for starts. Workgroup is as in [Wave].
	Queue     Queue
	Workgroup int8
	// ContextSwitch marks an end at which the wave is saved, and a start at which one is restored.
	ContextSwitch bool
}

// A Queue is one of the command processor's hardware queues.
type Queue struct {
	Engine, Pipe uint8
}

// A Dispatch is the launch of a kernel, as the hardware registers describe it.
type Dispatch struct {
	Time   int64
	Kernel KernelID
	Queue  Queue
	// WorkgroupSize is in threads.
	WorkgroupSize [3]uint32
	// WaveSize is 32 or 64.
	WaveSize int
	// VGPRs and SGPRs are as allocated for one wave, so rounded up to the
	// hardware's granule. VGPRs includes accumulation registers.
	VGPRs, SGPRs, UserSGPRs int
	// LDSBytes is as allocated for one workgroup, dynamic LDS included.
	LDSBytes int
	Scratch  bool
	// Rsrc1 and Rsrc2 are the registers that the figures above come from.
	Rsrc1, Rsrc2 uint32
	// PacketAddress is the address of the dispatch packet (Radeon only).
	PacketAddress uint64

	InvalidatesScalarCache, InvalidatesVectorCache, RestoresContext bool
}

// A Counter is one sample of four performance counters of one compute unit
// (gfx9 only). Bank 0 holds counters 0 to 3, bank 1 counters 4 to 7. The values
// count events since the previous sample.
type Counter struct {
	Time     int64
	Values   [4]uint16
	CU, Bank uint8
}

// ShaderData is a value that a wave sent with s_ttracedata.
type ShaderData struct {
	Time  int64
	Value uint32
	Place Place
	Flags uint8
}

// The bits of [ShaderData.Flags].
const (
	ShaderDataImmediate = 1 << iota // sent by s_ttracedata_imm
	ShaderDataFromTrap              // sent by the trap handler
)

// A Realtime sample pairs the stream's clock with the GPU's constant-rate
// clock, which all shader engines share. On gfx11 that clock has 36 bits.
type Realtime struct {
	Time  int64
	Ticks uint64
}

// OtherSIMD is a memory instruction of the SIMD that shares the traced one's
// memory path (gfx11 and later).
type OtherSIMD struct {
	Time     int64
	Duration int64
	SA, CU   uint8
	Category Category
}

// An Event is something that happened to the shader engine as a whole.
type Event struct {
	Time int64
	Kind EventKind
}

// An EventKind says what an [Event] was.
type EventKind uint8

// The kinds of event.
const (
	EventPacketsLost EventKind = iota
	EventTraceStallBegin
	EventTraceStallEnd
	EventContextSave
	EventComputeFlush
	EventCacheFlush
	EventBottomOfPipe
	EventTraceFlush
	EventThrottleBegin
	EventThrottleEnd
	EventCacheRinse    // frequent; reported on request
	EventCounterSample // frequent; reported on request
)

var eventNames = []string{
	"packets_lost", "trace_stall_begin", "trace_stall_end", "context_save", "compute_flush", "cache_flush",
	"bottom_of_pipe", "trace_flush", "throttle_begin", "throttle_end", "cache_rinse", "counter_sample",
}

// String returns the lower-case name used in every export.
func (k EventKind) String() string { return nameOf(eventNames, k) }
