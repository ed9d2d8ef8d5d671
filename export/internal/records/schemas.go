package records

import (
	"fmt"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/table"
	"github.com/attkit/attkit/record"
)

// The names and order of the columns are a public contract: add at the end, and
// keep docs/tables.md true.

func column(name string, kind table.Type, unit, doc string) table.Column {
	return table.Column{Name: name, Type: kind, Unit: unit, Doc: doc}
}

func id(name, doc string) table.Column     { return column(name, table.Int32, "id", doc) }
func index(name, doc string) table.Column  { return column(name, table.Int32, "index", doc) }
func cycles(name, doc string) table.Column { return column(name, table.Int64, "cycles", doc) }
func text(name, doc string) table.Column   { return column(name, table.String, "text", doc) }
func flag(name, doc string) table.Column   { return column(name, table.Bool, "boolean", doc) }

func key(name, doc string) table.Column {
	c := id(name, doc)
	c.Key = true
	return c
}

func instant(c table.Column) table.Column {
	c.Instant = true
	return c
}

// nanoseconds is a column of cycles in real time.
func nanoseconds(of string) table.Column {
	return instant(column(of+"_ns", table.Int64, "nanoseconds", "The same as "+of+", from the first wave on this GPU; null if the stream has no clock")).OrNull()
}

func enum[T interface {
	~uint8
	fmt.Stringer
}](name string, last T, doc string) table.Column {
	c := column(name, table.Enum, "name", doc)
	for value := range last + 1 {
		c.Names = append(c.Names, value.String())
	}
	return c
}

var (
	dispatch   = id("dispatch", "Number of the dispatch in the file names; unique only within a process")
	se         = index("se", "Shader engine")
	stream     = key("stream", "Row of streams; tells processes and GPUs apart")
	time       = instant(cycles("time", "Shader-clock time from the stream's own zero"))
	timeNS     = nanoseconds("time")
	sa         = index("sa", "Shader array")
	cu         = index("cu", "Compute unit; on RDNA the workgroup processor")
	simd       = index("simd", "SIMD within the compute unit")
	slot       = index("slot", "Wave slot within the SIMD")
	kernel     = key("kernel", "Row of kernels; null if the address is unknown").OrNull()
	wave       = key("wave", "Row of waves")
	category   = enum("category", record.CategoryBVH, "Kind of instruction, as the hardware reports it")
	process    = text("process", "Path prefix of the traced process's files")
	codeObject = column("code_object", table.Uint64, "id", "Code object within the process; 0 if the address is in no known object")
	pc         = column("pc", table.Uint64, "address", "ELF virtual address in the code object; absolute if code_object is 0")
	workgroup  = id("workgroup", "Small tag shared by a workgroup's waves and reused later; null if not given").OrNull()
)

func schema(name, doc string, columns ...table.Column) *table.Schema {
	return &table.Schema{Name: name, Doc: doc, Columns: columns}
}

func counterValue(n int) table.Column {
	return column(fmt.Sprint("value", n), table.Int32, "events", fmt.Sprintf("Count of counter 4*bank+%d since the previous sample", n))
}

// The tables, as indices into Schemas.
const (
	kernels = iota
	code
	occupancy
	waves
	instructions
	waveStates
	counters
	shaderData
	realtime
	otherSIMD
	diagnostics
	streams
	dispatches
	events
	counterNames
	loopIterations
)

// Schemas returns the description of every table of records.
func Schemas() []*table.Schema {
	return []*table.Schema{
		kernels: schema("kernels", "One row for each address at which waves started",
			key("kernel", "Id of the kernel, from 1"), codeObject, pc,
			text("name", "Demangled symbol that contains the address, else '<code_object> / 0x<pc>'"),
			text("symbol", "Symbol as in the code object").OrNull(), process,
			column("vgprs", table.Int32, "registers", "Vector registers reserved for each lane, accumulation registers included").OrNull(),
			column("agprs", table.Int32, "registers", "Accumulation registers used").OrNull(),
			column("sgprs", table.Int32, "registers", "Scalar registers reserved per wave").OrNull(),
			column("lds_bytes", table.Int32, "bytes", "Static LDS of a workgroup; dispatches has the total").OrNull(),
			column("scratch_bytes", table.Int32, "bytes", "Private memory of each lane").OrNull(),
			column("wave_size", table.Int32, "lanes", "32 or 64").OrNull()),
		code: schema("code", "One row for each static instruction of a function that ran",
			key("code", "Id of the instruction, from 1"), codeObject, pc,
			text("text", "Disassembly in LLVM's syntax"),
			text("mnemonic", "Name of the opcode"),
			column("size", table.Int32, "bytes", "Length of the instruction"),
			text("function", "Demangled symbol that contains the instruction").OrNull(),
			text("file", "Source file of the innermost inline frame").OrNull(),
			column("line", table.Int32, "line", "Source line of the innermost inline frame").OrNull(),
			text("source", "Inline stack as file:line, innermost first, joined by ' -> '").OrNull(), process,
			enum("class", analysis.ClassUnknown, "Class of its time, as in hotspots; for a wait, of what it mostly waited for, or unknown if it never ran"),
			flag("wait", "True for an instruction that waits on a counter of memory operations"),
			key("loop", "Row of code of the header of the innermost loop in which it ran; null if it ran in none").OrNull(),
			column("loop_depth", table.Int32, "count", "Level of that loop, 1 for the outermost").OrNull(),
			cycles("matrix_cycles", "Time of one execution in the matrix unit; null if unknown, and for other instructions").OrNull(),
			column("flops", table.Int64, "flops", "Operations of one execution of a matrix instruction, a multiply-add being two; null if unknown, and for other instructions").OrNull(),
			text("data_type", "Type of a matrix instruction's inputs").OrNull(),
			column("bytes", table.Int64, "bytes", "What one execution of a vector memory or LDS instruction moves with every lane active; null if unknown, and for other instructions").OrNull(),
			column("vector_flops", table.Int64, "flops", "Floating-point additions and multiplications of one execution of a vector ALU instruction with every lane active; null if unknown or none").OrNull()),
		occupancy: schema("occupancy", "One row for each wave start or end, on any compute unit",
			dispatch, se, time, sa, cu, simd, slot, flag("start", "True for a start, false for an end"), kernel,
			flag("inferred", "True for the start of a wave that is older than the trace or the time range; it is put at their beginning"), workgroup, stream, timeNS),
		waves: schema("waves", "One row for each instruction-traced wave",
			key("wave", "Id of the wave, from 0"), dispatch, se, sa, cu, simd, slot,
			cycles("begin", "Time of the wave's start"), cycles("end", "Time of its end, or of its last activity if it is not complete"),
			kernel, flag("complete", "False if the trace or the time range lacks the wave's end, or tokens were lost in its life"), workgroup,
			column("context_saves", table.Int32, "count", "Times the wave was saved to memory or restored"),
			column("mismatches", table.Int64, "count", "Places where the code disagreed with the trace; addresses after one are doubtful"), stream,
			nanoseconds("begin"), nanoseconds("end")),
		instructions: schema("instructions", "One row for each executed instruction; a wave's rows are in order",
			wave, instant(cycles("time", "First attempt to issue, from the stream's own zero")), category,
			cycles("stall", "Time from the first attempt until the instruction issued"),
			cycles("duration", "Stall plus issue time; not the time that memory takes to answer"),
			key("code", "Row of code; null if the address is unknown").OrNull(), timeNS),
		waveStates: schema("wave_states", "One row for each segment of a wave's timeline, laid end to end from its begin",
			wave, enum("state", record.StateStall, "What the wave was doing"), cycles("duration", "Length of the segment")),
		counters: schema("counters", "One row for each sample of four performance counters",
			dispatch, se, time, cu, index("bank", "0 for counters 0 to 3, 1 for counters 4 to 7"),
			counterValue(0), counterValue(1), counterValue(2), counterValue(3), stream, timeNS),
		shaderData: schema("shader_data", "One row for each value sent with s_ttracedata",
			dispatch, se, time, sa, cu, simd, slot,
			column("flags", table.Int32, "bits", "1: sent by s_ttracedata_imm; 2: sent by the trap handler"),
			column("value", table.Int64, "bits", "The 32 bits that the wave sent"), stream, timeNS),
		realtime: schema("realtime", "One row for each pairing of a stream's clock with the GPU's constant-rate clock",
			dispatch, se, time, column("realtime", table.Uint64, "ticks", "Constant-rate clock; streams has its frequency"), stream, timeNS),
		otherSIMD: schema("other_simd", "One row for each memory instruction of the neighbouring SIMD",
			dispatch, se, time, sa, cu, category, cycles("duration", "Time for which it held the shared memory path"), stream, timeNS),
		diagnostics: schema("diagnostics", "One row for each finding about the input",
			dispatch.OrNull(), se.OrNull(), enum("severity", record.Error, "error means that trace data was lost, cut off or damaged"),
			text("kind", "Stable name of the kind of finding"),
			column("count", table.Int64, "count", "How often it occurred"),
			text("message", "Cause and remedy"), text("path", "File or folder concerned"), stream.OrNull()),
		streams: schema("streams", "One row for each shader engine of each dispatch",
			key("stream", "Id of the stream, from 0"), process,
			column("agent", table.Uint64, "id", "Tells the GPUs of a process apart"), dispatch, se,
			text("path", "The stream's file"), column("bytes", table.Int64, "bytes", "Size on disk"),
			index("generation", "9 to 12; null if the stream is unreadable").OrNull(),
			text("chip", "GPU, such as gfx942").OrNull(),
			index("traced_sa", "Shader array of the target CU").OrNull(),
			index("traced_cu", "Target CU").OrNull(),
			column("traced_simds", table.Int32, "bits", "Mask of the instruction-traced SIMDs").OrNull(),
			cycles("end", "The stream's clock at its end").OrNull(),
			column("realtime_hz", table.Int64, "hertz", "Frequency of the constant-rate clock").OrNull(),
			cycles("counter_interval", "Time between counter samples").OrNull(),
			text("format_version", "Version of these tables; it rises only when a column changes its meaning"),
			nanoseconds("end"),
			text("host", "Machine that the process ran on").OrNull(),
			index("rank", "Rank of the process in a parallel job").OrNull()),
		dispatches: schema("dispatches", "One row for each kernel launch that a shader engine saw",
			dispatch, se, time, kernel,
			column("workgroup_x", table.Int64, "threads", "Workgroup size in x"),
			column("workgroup_y", table.Int64, "threads", "Workgroup size in y"),
			column("workgroup_z", table.Int64, "threads", "Workgroup size in z"),
			column("wave_size", table.Int32, "lanes", "32 or 64"),
			column("vgprs", table.Int32, "registers", "Vector registers allocated for each lane"),
			column("sgprs", table.Int32, "registers", "Scalar registers allocated per wave"),
			column("lds_bytes", table.Int32, "bytes", "LDS allocated for each workgroup, static and dynamic"),
			flag("scratch", "True if the kernel uses private memory"), stream, timeNS),
		events: schema("events", "One row for each event of a whole shader engine, such as lost packets",
			dispatch, se, time, enum("kind", record.EventCounterSample, "What happened"), stream, timeNS),
		counterNames: schema("counter_names", "One row for each named counter of each stream",
			dispatch, se, index("counter", "4*bank plus the number of the value column in counters"),
			text("name", "Name of the hardware event"), stream),
		loopIterations: schema("iterations", "One row for each iteration of a loop by a wave, in the order in which they end",
			wave, key("loop", "Row of code of the loop's header, with which every iteration begins"),
			column("loop_depth", table.Int32, "count", "Level of the loop, 1 for the outermost"),
			column("iteration", table.Int64, "count", "Counts the wave's iterations of this loop from 1, as timeline --iteration does"),
			column("trip", table.Int64, "count", "Counts them from 1 each time that the wave comes into the loop; null after a gap in its trace").OrNull(),
			instant(cycles("begin", "End of the instruction before the header, from the stream's own zero")),
			cycles("duration", "Time until the wave repeats or leaves the loop, with inner loops and calls"),
			column("instructions", table.Int64, "count", "Instructions executed in that time"),
			flag("complete", "False if it was ended by a gap, or by the end of the trace or the time range"),
			nanoseconds("begin"),
			column("duration_ns", table.Int64, "nanoseconds", "The same as duration; null if the stream has no clock").OrNull()),
	}
}
