package core

import (
	"fmt"

	"github.com/attkit/attkit/record"
)

// Faults counts what is wrong with a stream.
type Faults struct {
	// Losses counts the hardware's reports of dropped packets.
	Losses int64
	// Resident counts the waves, on any CU, whose end the stream lacks.
	Resident int64
	// Restarts counts the times the hardware's clock went backwards.
	Restarts int64
	// GraphicsWaves counts the waves, on any CU, of graphics shaders.
	GraphicsWaves int64
	// Abandoned is set once the rest of the stream is known to be no trace.
	Abandoned bool

	abandonedAt, checkedTo int64
	// These are the signs of damage. The first two are placed by byte, the others by cycle.
	badTokens, zeroRuns      sign
	steps, unpaired, misfits sign
	zeroBytes, brokenWaves   int64

	olderWaves, cutWaves, surplusKernels       int64
	mismatches, unfinishedWaves                int64
	stoppedWaves, unstitched, wavesWithoutCode int64
	firstWithoutCode                           record.Address

	// pauses counts the times that the profiler stopped the trace, and pausedWaves is set if waves ran then.
	pauses      int64
	pausedWaves bool
	// cutByProfiler is set for a cut-out, and cutShort if that lacks the end of its own launch.
	cutByProfiler, cutShort bool

	fit    fit
	others []record.Diagnostic
}

// A sign counts one kind of evidence, and keeps the place of the first.
type sign struct{ count, first int64 }

func (s *sign) add(at int64) {
	if s.count++; s.count == 1 {
		s.first = at
	}
}

// A Sample is a look at the tokens ahead of a place in a stream.
type Sample struct {
	// Bytes were examined, and held Bad tokens that hardware does not write,
	// the first of them FirstBad bytes in.
	Bytes, Bad, FirstBad int
}

// isNoise tells bytes that are not a trace from a trace with a few faults.
// bytesPerBad is well above the spacing of bad tokens in random bytes.
func (s Sample) isNoise(bytesPerBad int) bool {
	const fewest = 4
	return s.Bad >= fewest && s.Bad*bytesPerBad >= s.Bytes-s.FirstBad
}

// A NoiseTest is one family's way of recognising bytes that are not tokens.
type NoiseTest struct {
	BytesPerBad int
	// Reach is how far into random bytes the first bad token may lie.
	Reach int
}

// CheckOpening abandons a stream that is noise right from its header, before any
// of it can be taken for waves.
func (f *Faults) CheckOpening(offset int64, test NoiseTest, ahead Sample) {
	if ahead.FirstBad < test.Reach && ahead.isNoise(test.BytesPerBad) {
		f.Abandoned, f.abandonedAt = true, offset
	}
}

func (f *Faults) badToken(offset int64, test NoiseTest, look func() Sample) {
	if offset >= f.checkedTo {
		ahead := look()
		if ahead.isNoise(test.BytesPerBad) {
			f.Abandoned, f.abandonedAt = true, offset
			return
		}
		f.checkedTo = offset + int64(ahead.Bytes/8)
	}
	f.badTokens.add(offset)
}

// damaged reports whether there has been a break that the hardware did not report.
func (f *Faults) damaged() bool {
	count, _ := f.damage()
	return count > 0
}

// damage describes the most direct sign of damage, since the others follow from it.
func (f *Faults) damage() (count int64, what string) {
	const gone = "a piece of the stream is missing or overwritten"
	switch {
	case f.zeroRuns.count > 0:
		return f.zeroRuns.count, fmt.Sprintf("%d bytes amid the data are all zero (runs: %d, the first at byte %d)", f.zeroBytes, f.zeroRuns.count, f.zeroRuns.first)
	case f.badTokens.count > 0:
		return f.badTokens.count, fmt.Sprintf("tokens that the hardware does not write were skipped (%d, the first at byte %d)", f.badTokens.count, f.badTokens.first)
	case f.steps.count > 0:
		return f.steps.count, fmt.Sprintf("%s: impossible steps of the clock were left out (%d, the first at cycle %d)", gone, f.steps.count, f.steps.first)
	case f.Losses > 0: // the hardware's report may come late
	case f.misfits.count > 0:
		return f.misfits.count, fmt.Sprintf("%s: waves stop following code that has fitted (places: %d, the first at cycle %d)", gone, f.misfits.count, f.misfits.first)
	case f.unpaired.count > 0:
		return f.unpaired.count, fmt.Sprintf("%s: waves or instructions lack their start or end (places: %d, the first at cycle %d)", gone, f.unpaired.count, f.unpaired.first)
	}
	return 0, ""
}

// Add records a fault that is not one of the counted ones.
func (f *Faults) Add(severity record.Severity, kind record.DiagnosticKind, format string, args ...any) {
	f.others = append(f.others, record.Diagnostic{Severity: severity, Kind: kind, Count: 1, Message: fmt.Sprintf(format, args...)})
}

// Diagnostics describes the faults.
func (f *Faults) Diagnostics() []record.Diagnostic {
	var list []record.Diagnostic
	add := func(count int64, severity record.Severity, kind record.DiagnosticKind, format string, args ...any) {
		if count > 0 {
			list = append(list, record.Diagnostic{Severity: severity, Kind: kind, Count: count, Message: fmt.Sprintf(format, args...)})
		}
	}
	const recordAgain = "copy the file again, or record the trace again"
	switch {
	case f.Abandoned && f.abandonedAt <= 8:
		add(1, record.Error, record.Damaged,
			"damaged: a valid header is followed by bytes that are not trace data, so nothing was decoded; "+recordAgain)
	case f.Abandoned:
		add(1, record.Error, record.Damaged,
			"damaged: from about byte %d on the stream is not trace data; "+
				"decoding stopped there, and the last records before it may be false; "+recordAgain,
			f.abandonedAt)
	}
	leftOut := fmt.Sprintf("the waves then running (%d instruction-traced) are left out of lifetimes and trip counts", f.brokenWaves)
	if f.brokenWaves == 0 {
		leftOut = "waves may be missing"
	}
	damages, damage := f.damage()
	add(damages, record.Error, record.Damaged, "damaged: %s, so %s; "+recordAgain, damage, leftOut)
	add(f.surplusKernels, record.Error, record.Damaged,
		"damaged: the stream names more than %d kernel addresses, and the rest are left unknown; "+recordAgain, maxKernels)
	list = append(list, f.others...)
	if f.zeroRuns.count > 0 {
		f.Losses = 0 // a token that the zeros cut can read as a report
	}
	add(f.Losses, record.Error, record.PacketsLost,
		"the GPU dropped trace packets (reports: %d), so %s; trace fewer SIMDs or counters",
		f.Losses, leftOut)
	if f.pausedWaves {
		add(f.pauses, record.Error, record.PacketsLost,
			"the profiler fell behind, and stopped the trace for a while (times: %d), so %s; give it more or larger buffers", f.pauses, leftOut)
	} else {
		add(f.pauses, record.Note, record.ClockRestart,
			"the profiler stopped the trace while no wave ran, and started it again (times: %d); waves that began in a pause are missing", f.pauses)
	}
	if damages > 0 {
		// Damage causes all of these, and their advice would mislead.
		f.cutWaves, f.Resident, f.olderWaves, f.mismatches, f.unfinishedWaves, f.unstitched, f.Restarts = 0, 0, 0, 0, 0, 0, 0
	}
	if f.cutByProfiler {
		add(f.olderWaves, record.Note, record.StartedLate,
			"the cut-out begins amid waves of other dispatches (%d); their kernel is unknown and they count from time 0", f.olderWaves)
		if unended := max(f.cutWaves, f.Resident); f.cutShort {
			add(unended, record.Error, record.CutOff, "the cut-out ends before the waves of its own launch do (%d lack their end); "+recordAgain, unended)
		} else {
			add(unended, record.Note, record.CutOff, "the cut-out ends amid waves of other dispatches (%d), whose figures are partial", unended)
		}
		f.olderWaves, f.cutWaves, f.Resident = 0, 0, 0
	}
	add(max(f.cutWaves, f.Resident), record.Error, record.CutOff,
		"the stream lacks the end of some waves (%d, of which %d instruction-traced): "+
			"the buffer filled or the file is cut short; raise the buffer size (--att-buffer-size)",
		max(f.cutWaves, f.Resident), f.cutWaves)
	add(f.olderWaves, record.Warning, record.StartedLate,
		"waves were already running when the trace began (%d); their kernel is unknown and they count from time 0; "+
			"serialise kernels (--att-serialize-all) to avoid this",
		f.olderWaves)
	add(f.wavesWithoutCode, record.Warning, record.MissingCode,
		"waves have no instruction addresses (%d): their code, first at %s, is not available; supply the code object and its load address",
		f.wavesWithoutCode, describe(f.firstWithoutCode))
	add(f.mismatches, record.Warning, record.CodeMismatch,
		"the code disagrees with the trace (places: %d), so addresses after them are doubtful; "+
			"check that the code object is the one that ran", f.mismatches)
	add(f.unfinishedWaves, record.Warning, record.CodeMismatch,
		"complete waves do not end at s_endpgm (%d), so their addresses are doubtful; "+
			"check that the code object is the one that ran", f.unfinishedWaves)
	add(f.unstitched, record.Warning, record.Unstitched,
		"instructions have no address (%d, in %d waves): "+
			"the wave's start is missing, or it went into code that is missing or different; supply every code object of the program",
		f.unstitched, f.stoppedWaves)
	add(f.Restarts, record.Note, record.ClockRestart,
		"the GPU's clock goes backwards (times: %d), as when recordings are joined in one file; they are laid end to end", f.Restarts)
	add(f.GraphicsWaves, record.Note, record.GraphicsWaves,
		"waves of graphics shaders ran too (%d); they count as an unknown kernel, apart from the compute shaders, and have no addresses",
		f.GraphicsWaves)
	return f.fit.appendNote(list)
}

func describe(a record.Address) string {
	if a.CodeObject == 0 {
		return fmt.Sprintf("address %#x", a.PC)
	}
	return fmt.Sprintf("%#x in code object %d", a.PC, a.CodeObject)
}
