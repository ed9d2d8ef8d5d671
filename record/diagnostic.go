package record

import "fmt"

// A Diagnostic is a finding about the input: something lost, doubtful or assumed.
type Diagnostic struct {
	Severity Severity
	Kind     DiagnosticKind
	// Count says how often it occurred. Message names what was counted.
	Count int64
	// Message gives the cause, and what the user can change.
	Message string
}

// Diagnosticf returns a diagnostic that occurred once, with a formatted message.
func Diagnosticf(severity Severity, kind DiagnosticKind, format string, args ...any) Diagnostic {
	return Diagnostic{Severity: severity, Kind: kind, Count: 1, Message: fmt.Sprintf(format, args...)}
}

// Severity grades a [Diagnostic].
type Severity uint8

// The severities.
const (
	Note    Severity = iota // the result is whole, but rests on an assumption
	Warning                 // the result lacks something, such as addresses
	Error                   // trace data was lost, cut off or damaged
)

// String returns "note", "warning" or "error".
func (s Severity) String() string { return nameOf([]string{"note", "warning", "error"}, s) }

// A DiagnosticKind is the stable name of a kind of finding. Later versions may
// add kinds.
type DiagnosticKind string

// The kinds of diagnostic.
const (
	Unreadable      DiagnosticKind = "unreadable"       // an input could not be read, or is no trace
	Damaged         DiagnosticKind = "damaged"          // bytes are missing, or the hardware cannot have written them
	PacketsLost     DiagnosticKind = "packets_lost"     // the hardware dropped tokens
	CutOff          DiagnosticKind = "cut_off"          // the stream ends early
	StartedLate     DiagnosticKind = "started_late"     // waves were running before the trace began
	BufferFull      DiagnosticKind = "buffer_full"      // the capture ran out of buffer
	CaptureFault    DiagnosticKind = "capture_fault"    // the capture reported a fault
	EmptyStream     DiagnosticKind = "empty_stream"     // a header and nothing but padding
	ClockRestart    DiagnosticKind = "clock_restart"    // several recordings are joined in one stream
	NoDetailedWave  DiagnosticKind = "no_detailed_wave" // no wave ran on the traced unit
	NoInstructions  DiagnosticKind = "no_instructions"  // detailed waves hold no instructions
	MissingCode     DiagnosticKind = "missing_code"     // a code object or its address is not known
	WrongCode       DiagnosticKind = "wrong_code"       // a code object does not fit the trace and was not used
	CodeMismatch    DiagnosticKind = "code_mismatch"    // the code disagrees with the trace in places
	Unstitched      DiagnosticKind = "unstitched"       // instructions were left without an address
	InferredAddress DiagnosticKind = "inferred_address" // a code object's place was worked out
	UnknownGPU      DiagnosticKind = "unknown_gpu"      // a figure depends on the chip, which is not known
	PrecisionLost   DiagnosticKind = "precision_lost"   // a format cannot hold all that the trace says
	ViewerDirectory DiagnosticKind = "viewer_directory" // an input is a viewer directory, not a raw trace
	LeftOut         DiagnosticKind = "left_out"         // an export holds only a part of the trace
	TimeUnit        DiagnosticKind = "time_unit"        // an export's times rest on an assumption
	EarlierExport   DiagnosticKind = "earlier_export"   // an export removed what was left of an earlier one
	OutsideSource   DiagnosticKind = "outside_source"   // output holds source files from outside the inputs
	WithheldSource  DiagnosticKind = "withheld_source"  // a file that a trace names as its source does not look like source
	Duplicate       DiagnosticKind = "duplicate"        // an input is, or is named as, a copy of another

	GraphicsWaves    DiagnosticKind = "graphics_waves"    // waves of graphics shaders are in the trace
	UnverifiedFormat DiagnosticKind = "unverified_format" // no real capture has checked how the stream is read
)

// A DiagnosticRow is a diagnostic and its subject, as JSON and tables have them.
type DiagnosticRow struct {
	Severity string `json:"severity" unit:"name" doc:"note, warning or error"`
	Kind     string `json:"kind" unit:"name" doc:"Kind"`
	Count    int64  `json:"count" unit:"count" doc:"Times that it occurred"`
	Message  string `json:"message" unit:"text" doc:"Cause and remedy"`
	Path     string `json:"path" unit:"text" doc:"File or folder concerned"`
	// Dispatch and SE are nil if it is about no dispatch, or no stream, in particular.
	Dispatch *int `json:"dispatch" unit:"id" doc:"Number of the dispatch; unique only within a process"`
	SE       *int `json:"se" unit:"index" doc:"Shader engine"`
}

// Diagnostic returns the row without its subject. An unknown severity counts as [Error].
func (r DiagnosticRow) Diagnostic() Diagnostic {
	severity := Note
	for severity < Error && severity.String() != r.Severity {
		severity++
	}
	return Diagnostic{Severity: severity, Kind: DiagnosticKind(r.Kind), Count: r.Count, Message: r.Message}
}
