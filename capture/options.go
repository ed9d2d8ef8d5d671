package capture

import (
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/attkit/attkit/internal/ranges"
)

// AutoSIMD selects every SIMD on gfx9, and SIMD 0 on later GPUs.
const AutoSIMD = -1

const defaultEngineMask, defaultTargetCU = 1, 1

// Options say what to trace and how. Begin with [DefaultOptions].
type Options struct {
	// Folder receives the files. It is created if need be.
	Folder string
	// CountOnly traces nothing and writes nothing, but fills in [Result.Kernels].
	CountOnly bool

	// Include and Exclude are searched for in demangled kernel names. Nil
	// includes all kernels, and excludes none.
	Include, Exclude *regexp.Regexp
	// Iterations picks among the launches of each selected kernel.
	Iterations []Range
	// GPUs holds the values of [Agent.GPUIndex] to trace. Empty means all.
	GPUs []int
	// ConsecutiveKernels, if above 1, makes one trace of so many dispatches on
	// the queue of a selected launch. Another selected launch restarts the count.
	ConsecutiveKernels int
	// SerializeAll keeps the process's other kernels off the GPU during a trace.
	SerializeAll bool
	// SelectedRegions makes one trace on each GPU of all that the program launches
	// between roctxProfilerResume and roctxProfilerPause. Iterations is ignored.
	SelectedRegions bool
	// AwaitTrigger traces nothing until [Session.Trigger] is called.
	AwaitTrigger bool
	// Ranks holds the ranks of a parallel job to trace, counting from 0. Empty
	// means all processes, with or without a rank.
	Ranks []Range
	// RankVariable names the environment variable that holds a process's rank. If
	// empty, those of torchrun, the MPI libraries and Slurm are tried.
	RankVariable string

	// EngineMask has a bit per shader engine to trace.
	EngineMask uint32
	// TargetCU is the compute unit of each engine whose instructions are traced;
	// on gfx10 and later, the WGP.
	TargetCU int
	// KeepEngineMask and KeepTargetCU forbid replacing the default values, as is done
	// if the GPU lacks that unit or a kernel misses it. Other values are always kept.
	KeepEngineMask, KeepTargetCU bool
	// Review, if not nil, is shown each trace of a single launch while the kernel's
	// queue waits. After a miss, up to two more of the kernel's launches are traced
	// where its waves worked. It may be called from several goroutines at a time.
	Review func(Trace) Finding
	// SIMDSelect is a mask of SIMDs on gfx9, one SIMD's number later, or [AutoSIMD].
	SIMDSelect int
	// BufferBytes is the GPU memory for the data of all engines together.
	BufferBytes uint64
	// OccupancyOnly records the starts and ends of waves, and no instructions.
	OccupancyOnly bool
	// OmitArguments leaves the kernels' arguments out of the manifest.
	OmitArguments bool
	// LeaveClock keeps a Radeon's performance level from being held steady.
	LeaveClock bool

	// Counters names up to eight SQ events to sample on gfx9, each as one of
	// [CounterNames] or an event number, perhaps with a colon and a hexadecimal
	// SIMD mask.
	Counters []string
	// Activity samples the eight counters that show how busy each unit is,
	// instead of Counters.
	Activity bool
	// CounterPeriod sets the time between samples, from 1 to 32.
	CounterPeriod int
	// CountersTargetOnly samples the target CU alone, which allows a shorter period.
	CountersTargetOnly bool

	// Watchdog is how long a traced kernel may run or wait before it is reported, and
	// how long a program that is ending waits for one.
	Watchdog time.Duration
	// Aqlprofile is the path of the aqlprofile library. If empty, one is sought.
	Aqlprofile string
	// CompileTool builds the tool library with $CC instead of using the embedded one.
	CompileTool bool

	// OnProblem, if not nil, is told at once of what keeps a program from being
	// traced or from ending. It may be called from several goroutines at a time.
	OnProblem func(Problem)
	// Log, if not nil, receives versions, paths, parameters and every status.
	Log *slog.Logger
}

// DefaultOptions traces the first launch of each kernel, on compute unit 1 of
// shader engine 0 if the GPU has those, into the current folder.
func DefaultOptions() Options {
	return Options{
		Folder:        ".",
		Iterations:    []Range{{1, 1}},
		EngineMask:    defaultEngineMask,
		TargetCU:      defaultTargetCU,
		SIMDSelect:    AutoSIMD,
		BufferBytes:   256 << 20,
		CounterPeriod: 8,
		Watchdog:      10 * time.Second,
	}
}

// Validate reports options that no GPU could accept.
func (o *Options) Validate() error {
	switch {
	case o.Folder == "" && !o.CountOnly:
		return errors.New("the output folder has no name")
	case len(o.Iterations) == 0 || slices.ContainsFunc(o.Iterations, Range.invalid):
		return errors.New("iterations count from 1, and a range needs its smaller number first")
	case slices.ContainsFunc(o.GPUs, func(index int) bool { return index < 0 }):
		return errors.New("GPU indexes count from 0")
	case o.ConsecutiveKernels < 0:
		return errors.New("the number of consecutive kernels cannot be negative")
	case o.SelectedRegions && (o.Include != nil || o.Exclude != nil || o.ConsecutiveKernels > 1 || o.SerializeAll || o.AwaitTrigger):
		return errors.New("a selected region is traced whole, so it cannot go with a choice of kernels, consecutive kernels, serialising or a trigger")
	case slices.ContainsFunc(o.Ranks, func(r Range) bool { return r.Last < r.First }):
		return errors.New("a range of ranks needs its smaller number first")
	case strings.ContainsAny(o.RankVariable, "=\x00"):
		return fmt.Errorf("%q cannot be the name of a variable", o.RankVariable)
	case o.CountersTargetOnly && !o.wantsCounters():
		return errors.New("counters are to be kept to the target CU, but none are named")
	case o.EngineMask == 0:
		return errors.New("the engine mask needs at least one bit set")
	case o.TargetCU < 0 || o.TargetCU > 15:
		return fmt.Errorf("the target CU is %d, and must be from 0 to 15", o.TargetCU)
	case o.SIMDSelect < AutoSIMD || o.SIMDSelect > 15:
		return fmt.Errorf("the SIMD selection is %d, and must be from 0 to 15", o.SIMDSelect)
	case o.BufferBytes < 1<<20:
		return fmt.Errorf("the buffer size is %d bytes, and must be at least 1M", o.BufferBytes)
	case o.Activity && len(o.Counters) > 0:
		return errors.New("activity takes all eight counters, so no others can be named")
	case len(o.Counters) > maxCounters:
		return fmt.Errorf("%d counters are named, and the hardware has %d", len(o.Counters), maxCounters)
	case o.wantsCounters() && (o.CounterPeriod < 1 || o.CounterPeriod > 32):
		return fmt.Errorf("the counter period is %d, and must be from 1 to 32", o.CounterPeriod)
	case o.Watchdog < time.Millisecond:
		return errors.New("the watchdog's time must be at least 1ms")
	}
	for _, counter := range o.Counters {
		if _, err := parseCounter(counter); err != nil {
			return err
		}
	}
	return nil
}

func (o *Options) wantsCounters() bool { return o.Activity || len(o.Counters) > 0 }

func (o *Options) selectsGPU(index int) bool {
	return len(o.GPUs) == 0 || slices.Contains(o.GPUs, index)
}

func (o *Options) selectsKernel(symbol string) bool {
	if o.Include == nil && o.Exclude == nil {
		return true
	}
	name := kernelName(symbol)
	return (o.Include == nil || o.Include.MatchString(name)) && (o.Exclude == nil || !o.Exclude.MatchString(name))
}

// Range is the numbers from First to Last. Launches count from 1, and ranks from 0.
type Range struct{ First, Last uint64 }

func (r Range) invalid() bool { return r.First == 0 || r.Last < r.First }

// ParseRanges reads a list of numbers and ranges such as "1,4-6,100-", or "all".
// Brackets are ignored, so rocprofv3's "[1,[4-6]]" is accepted too.
func ParseRanges(text string) ([]Range, error) {
	var list []Range
	for _, item := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",[] \t\r\n", r) }) {
		if item == "all" {
			item = "1-"
		}
		r, err := ranges.Parse(item, 64)
		if err != nil || Range(r).invalid() {
			return nil, fmt.Errorf("%q is not a launch number from 1, or a range such as 4-6", item)
		}
		list = append(list, Range(r))
	}
	if len(list) == 0 {
		return nil, errors.New("no launch is named: give numbers or ranges, such as 1,4-6")
	}
	return list, nil
}
