package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/noise"
	"github.com/attkit/attkit/analysis/internal/stats"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/record"
)

// A Verdict says how a kernel's time changed.
type Verdict string

// The verdicts.
const (
	VerdictFaster  Verdict = "faster"
	VerdictSlower  Verdict = "slower"
	VerdictSame    Verdict = "same"    // within the noise
	VerdictUnknown Verdict = "unknown" // the traces cannot be compared
)

// A Warning is something to keep in mind when reading a result.
type Warning struct {
	Kind    string `json:"kind" unit:"name" doc:"Stable name"`
	Message string `json:"message" unit:"text" doc:"What to keep in mind"`
}

const (
	// rerunNoise is the least change that counts as one. Captures of one build differ by
	// about 1%, which no spread within a trace shows.
	rerunNoise = 0.02
	// clockTolerance is by how much two clocks may differ and still count as equal.
	clockTolerance = 0.02

	noClock = "A trace has no clock, so this goes by cycles. A kernel that draws more power can take fewer cycles and yet more time."
)

// dispatchCycles returns the kernel's mean time, with the variance of that mean.
func (k *kernel) dispatchCycles() noise.Estimate {
	var runs stats.Sketch
	for _, r := range k.runs {
		runs.Add(r.longest.cycles)
	}
	return noise.Estimate{Mean: k.Cycles, Variance: runs.StdDev() * runs.StdDev() / float64(runs.Count)}
}

func dispatchChange(before, after *side) Change {
	c := change(before.dispatchCycles(), after.dispatchCycles())
	c.Noise = new(max(*c.Noise, rerunNoise*min(c.Before, c.After)))
	return c
}

func verdictOf(c Change) (Verdict, string) {
	switch share := math.Abs(ratio(c.Delta, c.Before)); {
	case c.Delta == 0:
		return VerdictSame, "no change in the dispatch's cycles"
	case !c.Changed():
		return VerdictSame, fmt.Sprintf("the dispatch's cycles differ by %s, within the noise of %s",
			display.Percent(share, 1), display.Percent(*c.Noise, c.Before))
	case c.Delta < 0:
		return VerdictFaster, fmt.Sprintf("the dispatch takes %s fewer cycles", display.Percent(share, 1))
	default:
		return VerdictSlower, fmt.Sprintf("the dispatch takes %s more cycles", display.Percent(share, 1))
	}
}

// judge gives the verdict, once the figures are there.
func (d *KernelDiff) judge(before, after *side) {
	d.Warnings = []Warning{}
	warn := func(kind, format string, args ...any) {
		d.Warnings = append(d.Warnings, Warning{kind, fmt.Sprintf(format, args...)})
	}
	timed := before.TimeUS != nil && after.TimeUS != nil
	if timed {
		d.TimeUS = new(change(noise.Plain(*before.TimeUS), noise.Plain(*after.TimeUS)))
		d.ClockGHz = new(change(noise.Plain(*before.ClockGHz), noise.Plain(*after.ClockGHz)))
	}
	if d.Verdict, d.Reason = VerdictUnknown, whyIncomparable(before, after); d.Reason != "" {
		return
	}
	d.Verdict, d.Reason = verdictOf(d.DispatchCycles)
	switch {
	case !timed && d.Verdict != VerdictSame:
		warn("no_clock", noClock)
	case timed && math.Abs(*d.ClockGHz.Relative) > clockTolerance:
		warn("clocks_differ", "The clocks differ, %.2f against %.2f GHz, so time changes by %+.1f%% and cycles by %+.1f%%. "+
			"A faster clock also makes memory take more cycles.",
			d.ClockGHz.Before, d.ClockGHz.After, 100**d.TimeUS.Relative, 100**d.DispatchCycles.Relative)
	}
	if before.Name != after.Name {
		warn("renamed", "The kernels have different names, and are taken to be versions of one.")
	}
	if before.GPU != after.GPU {
		warn("gpu_unsure", "The traces may be of different GPUs: one is %s and the other %s.", before.GPU, after.GPU)
	}
	if d.WaveMisleads() && (d.Verdict != VerdictSame || d.DispatchWaves.Delta != 0) {
		warn("wave_misleads", "The figures per wave do not follow the dispatch's time here, as when the grid or the occupancy changes.")
	}
}

// whyIncomparable returns why two kernels' times say nothing about each other, or "".
func whyIncomparable(before, after *side) string {
	for i, s := range []*side{before, after} {
		if why := s.whyUntimed(s.diagnostics); why != "" {
			return fmt.Sprintf("the %s trace %s", []string{"first", "second"}[i], why)
		}
	}
	return whyUnlike(before.kernel, after.kernel)
}

// whyUntimed completes "the trace …" if that does not hold the kernel's whole time.
func (k *kernel) whyUntimed(diagnostics []att.Diagnostic) string {
	for _, r := range k.runs {
		for _, d := range diagnostics {
			if d.Severity == record.Error && (d.Dispatch == nil || d.Dispatch == r.dispatch) {
				return fmt.Sprintf("is not whole (%s in %s); record it again", d.Kind, d.Path)
			}
		}
		if r.cut > 0 {
			return fmt.Sprintf("lacks the start or end of %s; trace the whole dispatch", display.Plural(r.cut, "wave"))
		}
		if r.longest.cycles == 0 {
			return "does not say when the kernel's waves ran; give its raw streams"
		}
	}
	return ""
}

// whyUnlike returns how the GPUs or engines that two kernels were traced on differ, or "".
func whyUnlike(before, after *kernel) string {
	if a, b := before.Dispatch.GPU(), after.Dispatch.GPU(); differ(a.Generation, b.Generation) || differ(a.Target, b.Target) && a.Chip != "" && b.Chip != "" ||
		differ(a.ComputeUnits, b.ComputeUnits) {
		return fmt.Sprintf("the traces are of different GPUs, %s and %s", describeGPU(a), describeGPU(b))
	}
	if a, b := before.tracedEngines(), after.tracedEngines(); !slices.Equal(a, b) {
		return fmt.Sprintf("the traces cover different shader engines, %s and %s; choose the same ones with --se", listOf(a), listOf(b))
	}
	return ""
}

// differ reports whether two facts are known, and not the same.
func differ[T comparable](a, b T) bool {
	var unknown T
	return a != unknown && b != unknown && a != b
}

func describeGPU(g att.GPU) string {
	if g.ComputeUnits > 0 {
		return fmt.Sprintf("%s with %d CUs", gpuName(g), g.ComputeUnits)
	}
	return gpuName(g)
}

// tracedEngines lists the engines that every dispatch of the kernel was traced on.
func (k *kernel) tracedEngines() (engines []int) {
	dispatches := map[int]int{}
	for _, r := range k.runs {
		for _, s := range r.dispatch.Streams {
			if dispatches[s.SE]++; dispatches[s.SE] == len(k.runs) {
				engines = append(engines, s.SE)
			}
		}
	}
	slices.Sort(engines)
	return engines
}

func listOf(numbers []int) string {
	return cmp.Or(strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ","), "none")
}

func (d *Diff) overall() Verdict {
	seen := map[Verdict]bool{VerdictUnknown: len(d.Unmatched) > 0 || len(d.Kernels) == 0}
	for i := range d.Kernels {
		seen[d.Kernels[i].Verdict] = true
	}
	for _, v := range []Verdict{VerdictSlower, VerdictUnknown, VerdictFaster} {
		if seen[v] {
			return v
		}
	}
	return VerdictSame
}
