package capture

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/manifest"
)

// Result is what a session captured.
type Result struct {
	// Traces are in the order of processes, and within each as they ended.
	Traces []Trace
	// Kernels lists those that were launched, the most often launched first.
	Kernels []Kernel
	// Problems is never empty when Traces is, unless only counts were asked for.
	Problems []Problem
	// Notes tell of choices that were made for the user, such as another target CU.
	Notes []string
}

// Trace is one run of a GPU's trace unit.
type Trace struct {
	PID      int
	Rank     *int // nil if the process has none
	GPUIndex int
	Dispatch uint64   // the number of its first dispatch within the process
	Kernels  []string // one, unless consecutive kernels or a region were traced
	Streams  []Stream
	TargetCU int
	Missed   bool // as [Options.Review] found
}

// Stream is the saved data of one shader engine.
type Stream struct {
	Engine int
	Path   string
	Bytes  uint64
	Status string // "ok", "full", "fault" or "empty"
}

// Kernel sums up a kernel over all processes and GPUs.
type Kernel struct {
	Name     string `json:"name"` // demangled
	Symbol   string `json:"symbol"`
	Selected bool   `json:"selected"` // by [Options.Include] and [Options.Exclude]
	Launches uint64 `json:"launches"`
	Traced   uint64 `json:"traced"` // how many launches are in saved traces
}

// Problem is something that went wrong, and what the user can do about it.
// Remedies name the flags of attcapture.
type Problem struct{ Cause, Remedy string }

// Error returns the cause and the remedy.
func (p Problem) Error() string { return p.Cause + ": " + p.Remedy }

func asProblem(err error) Problem {
	problem := Problem{err.Error(), reportRemedy}
	errors.As(err, &problem)
	return problem
}

func plural[N int | uint64](count N, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "ch") {
		noun += "e"
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// shorten fits a kernel's name, which can fill a screen, into a sentence.
func shorten(name string) string {
	if runes := []rune(name); len(runes) > 80 {
		return string(runes[:77]) + "..."
	}
	return name
}

// tally counts launches by how far they got towards being traced.
type tally struct {
	launched, matched, inSelectedRank, onSelectedGPU, picked uint64
	mostOfOneKernel                                          uint64 // among those on a selected GPU
	missed                                                   uint64 // picked, not saved, and not yet explained
}

func (s *Session) result() *Result {
	result := new(Result)
	kernels := map[string]Kernel{}
	var counts tally
	var aimed []string
	for _, p := range s.processes {
		result.Traces, aimed = append(result.Traces, p.traces...), append(aimed, p.aimed...)
		counts.picked += p.picked
		if !p.troubled && p.picked > p.savedPicks {
			counts.missed += p.picked - p.savedPicks
		}
		for _, k := range p.kernels {
			if k.launches > 0 {
				sum := kernels[k.symbol]
				kernels[k.symbol] = Kernel{kernelName(k.symbol), k.symbol, k.selected, sum.Launches + k.launches, sum.Traced + k.traced}
				counts.add(p, k)
			}
		}
	}
	result.Kernels = slices.SortedFunc(maps.Values(kernels), func(a, b Kernel) int {
		return cmp.Or(cmp.Compare(b.Launches, a.Launches), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Symbol, b.Symbol))
	})

	if counts.missed > 0 {
		s.report(Problem{
			plural(counts.missed, "selected launch") + " went untraced: " +
				"the program ended first, a trace of consecutive kernels was cut short, or one batch held too many",
			"make the program wait for its kernels, raise --watchdog, or select fewer with --iterations",
		})
	}
	if len(result.Traces) == 0 {
		s.explainAbsence(counts, result.Kernels)
	}
	s.reportStatuses(result.Traces)
	if len(aimed) > 0 {
		s.mention(fmt.Sprintf("after a kernel missed the target, attcapture aimed %s anew, the last being %s; --target-cu turns that off",
			plural(len(aimed), "trace"), aimed[len(aimed)-1]))
	}
	result.Problems, result.Notes = s.problems, s.notes
	return result
}

func (t *tally) add(p *process, k kernel) {
	t.launched += k.launches
	if !k.selected {
		return
	}
	t.matched += k.launches
	if p.options.selectsRank(p.output.manifest.Rank) {
		t.inSelectedRank += k.launches
	}
	if !k.gpu.selected {
		return
	}
	t.onSelectedGPU += k.launches
	t.mostOfOneKernel = max(t.mostOfOneKernel, k.launches)
}

func (p *process) publicTrace(trace manifest.Trace) Trace {
	out := Trace{
		PID: p.pid, Rank: p.output.manifest.Rank, GPUIndex: p.output.manifest.Agent(trace.Agent).GPUIndex,
		Dispatch: trace.Dispatch, TargetCU: *trace.TargetCU,
	}
	for _, dispatch := range trace.Dispatches {
		out.Kernels = append(out.Kernels, dispatch.Kernel)
	}
	for _, stream := range trace.Streams {
		out.Streams = append(out.Streams, Stream{
			stream.Engine, filepath.Join(p.options.Folder, stream.File), stream.Bytes, string(stream.Status),
		})
	}
	return out
}

// explainAbsence names the first stage that no launch got past.
func (s *Session) explainAbsence(counts tally, kernels []Kernel) {
	switch {
	case len(s.processes) == 0:
		s.report(Problem{
			"the tool library was never loaded: the program did not start HSA, or lost attcapture's environment on the way",
			"check that it uses the GPU, and put sudo, env -i, ssh or a container before attcapture, not after it",
		})
	case counts.launched == 0:
		if !slices.ContainsFunc(s.processes, func(p *process) bool { return p.troubled }) {
			s.report(Problem{"the program started HSA but launched no kernel", "check that it gets as far as its GPU work"})
		}
	case s.options.CountOnly:
	case counts.matched == 0:
		s.report(Problem{
			fmt.Sprintf("no kernel matched: the program launched %s, most often %s",
				plural(len(kernels), "kernel"), shorten(kernels[0].Name)),
			"change --kernel or --exclude; --list-kernels shows all the names",
		})
	case counts.inSelectedRank == 0:
		s.report(s.rankProblem())
	case counts.onSelectedGPU == 0:
		s.report(Problem{"the matching kernels ran on other GPUs than the selected ones", "change or leave out --gpu"})
	case counts.picked > 0: // what became of them has been reported
	case s.options.SelectedRegions:
		s.report(Problem{
			"no kernel was launched between roctxProfilerResume and roctxProfilerPause",
			"call those of librocprofiler-sdk-roctx around the launches, or leave out --selected-regions",
		})
	case s.options.AwaitTrigger && s.triggers == 0:
		s.report(Problem{"the trigger never came", "send it while the program runs, or leave out --trigger"})
	case s.options.AwaitTrigger:
		s.report(Problem{"no launch after a trigger was in the range", "send the trigger sooner, or lower --iterations"})
	default:
		s.report(Problem{"no launch was in the range: no matching kernel had more than " + plural(counts.mostOfOneKernel, "launch"),
			"lower --iterations"})
	}
}

func (s *Session) reportStatuses(traces []Trace) {
	for _, kind := range []struct {
		status        manifest.Status
		cause, remedy string
	}{
		{manifest.Full, "the buffer filled in %s, so the end is missing", "raise --buffer-size, or trace fewer engines with --engine-mask"},
		{manifest.Fault, "the trace unit met a memory fault in %s, so the data may be wrong",
			"try a smaller --buffer-size; or " + reportRemedy},
		{manifest.Empty, "the shader engine wrote nothing in %s",
			"try another engine with --engine-mask; on a Radeon, see `attcapture doctor` too"},
	} {
		count, first := 0, ""
		for _, trace := range traces {
			for _, stream := range trace.Streams {
				if stream.Status == string(kind.status) {
					count++
					first = cmp.Or(first, fmt.Sprintf("engine %d of %s", stream.Engine, shorten(trace.Kernels[0])))
				}
			}
		}
		if count > 1 {
			first = "the first is " + first
		}
		if count > 0 {
			s.report(Problem{fmt.Sprintf(kind.cause, plural(count, "stream")+" ("+first+")"), kind.remedy})
		}
	}
}
