package main

import (
	"cmp"
	"errors"
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/attkit/attkit/capture"
	"github.com/attkit/attkit/internal/ranges"
)

// rocprofv3Names maps rocprofv3's spelling of a flag to ours.
var rocprofv3Names = map[string]string{
	"advanced-thread-trace":       "att",
	"att-buffer-size":             "buffer-size",
	"att-consecutive-kernels":     "consecutive-kernels",
	"att-gpu-index":               "gpu",
	"att-no-detail":               "occupancy-only",
	"att-perfcounter-target-only": "counters-target-only",
	"mpi-world-rank-variable":     "rank-variable",
	"profile-mpi-ranks":           "ranks",
	"att-perfcounter-ctrl":        "counter-period",
	"att-perfcounters":            "counters",
	"att-serialize-all":           "serialize-all",
	"att-shader-engine-mask":      "engine-mask",
	"att-simd-select":             "simd-select",
	"att-target-cu":               "target-cu",
	"kernel-exclude-regex":        "exclude",
	"kernel-include-regex":        "kernel",
	"kernel-iteration-range":      "iterations",
	"output-file":                 "output",
}

// addTraceFlags returns the function that completes the options after parsing.
func (a *app) addTraceFlags(cmd *cobra.Command) func(program string) error {
	o, flags := &a.options, cmd.Flags()
	flags.SortFlags = false
	flags.SetInterspersed(false)
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(rocprofv3Names[name], name))
	})

	flags.BoolVar(&o.CountOnly, "list-kernels", false, "trace nothing; run the program and list the kernels that it launches")
	flags.FuncP("kernel", "k", "trace only kernels whose demangled name matches `REGEX`", addPattern(&o.Include))
	flags.FuncP("exclude", "x", "do not trace kernels whose name matches `REGEX`", addPattern(&o.Exclude))
	var iterations []capture.Range
	flags.FuncP("iterations", "i", "trace these `LAUNCHES` of each kernel, such as 1,4-6,100- or all (default 1)", func(text string) error {
		list, err := capture.ParseRanges(text)
		iterations = append(iterations, list...)
		return err
	})
	flags.IntSliceVar(&o.GPUs, "gpu", nil, "trace only the GPUs with these `INDEXES` (default all)")
	flags.Func("ranks", "trace only the processes with these `RANKS`, such as 0-3,8 (default all)", func(text string) error {
		list, err := ranges.ParseList(text, 31)
		for _, r := range list {
			o.Ranks = append(o.Ranks, capture.Range(r))
		}
		return err
	})
	flags.StringVar(&o.RankVariable, "rank-variable", "", "read a process's rank from the variable `NAME` (default those of torchrun, MPI and Slurm)")
	flags.BoolVar(&o.SelectedRegions, "selected-regions", false, "make one trace from each roctxProfilerResume to the next roctxProfilerPause")
	flags.Func("trigger", "trace nothing until `EVENT`: SIGUSR1 or SIGUSR2 to attcapture, or a file that is touched", parseInto(&a.trigger, parseTrigger))
	output := flags.StringP("output", "o", "", "write to `FOLDER` (default att-PROGRAM-DATE-TIME)")
	flags.Func("engine-mask", "trace the shader engines in `MASK`, or all (default 0x1)", parseInto(&o.EngineMask, parseMask))
	flags.IntVar(&o.TargetCU, "target-cu", o.TargetCU, "trace the instructions of CU `N` of each engine; on Radeon, of that WGP; if not given, it may be chosen anew")
	flags.Func("simd-select", "on gfx9 a mask of `SIMDS` (default 0xf); on Radeon one SIMD (default 0)",
		parseInto(&o.SIMDSelect, parseSIMD))
	flags.Func("buffer-size", "use `SIZE` bytes of GPU memory for all engines, with K, M or G (default 256M)",
		parseInto(&o.BufferBytes, parseSize))
	flags.BoolVar(&o.OccupancyOnly, "occupancy-only", false, "record the starts and ends of waves, and no instructions")
	flags.Func("counters", "sample up to eight counters on gfx9: `NAME[:SIMDMASK],...`", func(text string) error {
		o.Counters = append(o.Counters, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
		return nil
	})
	flags.BoolVar(&o.Activity, "activity", false, "sample the counters that show how busy each unit is (gfx9)")
	flags.IntVar(&o.CounterPeriod, "counter-period", o.CounterPeriod, "sample counters with period `N`, from 1 (most often) to 32")
	flags.BoolVar(&o.CountersTargetOnly, "counters-target-only", false, "sample counters on the target CU alone, which allows a shorter period")
	flags.IntVar(&o.ConsecutiveKernels, "consecutive-kernels", 0, "make one trace of `N` kernels in a row, from each selected launch")
	flags.BoolVar(&o.SerializeAll, "serialize-all", false, "run one kernel at a time, so that no other appears in a trace")
	flags.BoolVar(&o.OmitArguments, "no-arguments", false, "leave the kernels' arguments out of the manifest")
	flags.DurationVar(&o.Watchdog, "watchdog", o.Watchdog,
		"report a traced kernel that runs or waits for longer than `TIME`, and stop waiting for it at exit")

	// rocprofv3's flags that are more than another name for one of ours.
	directory := flags.StringP("output-directory", "d", "", "")
	flags.Bool("att", false, "")
	flags.String("att-library-path", "", "")
	flags.Func("att-activity", "", func(text string) (err error) {
		o.Activity = true
		o.CounterPeriod, err = strconv.Atoi(text)
		return err
	})
	for _, name := range []string{"output-directory", "att", "att-library-path", "att-activity"} {
		flags.Lookup(name).Hidden = true
	}
	cobra.CheckErr(cmd.MarkFlagDirname("output"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("counters",
		cobra.FixedCompletions(capture.CounterNames(), cobra.ShellCompDirectiveNoFileComp)))

	return func(program string) error {
		o.KeepEngineMask, o.KeepTargetCU, o.AwaitTrigger = flags.Changed("engine-mask"), flags.Changed("target-cu"), a.trigger != trigger{}
		if iterations != nil && o.SelectedRegions {
			return errors.New("a selected region is traced whole, so --iterations cannot go with it")
		}
		if iterations != nil {
			o.Iterations = iterations
		}
		o.Folder = cmp.Or(filepath.Join(*directory, *output), "att-"+filepath.Base(program)+time.Now().Format("-20060102-150405"))
		if a.json && !o.CountOnly {
			return errors.New("--json goes with --list-kernels; a capture is described by the manifest in its folder")
		}
		if flags.Changed("counter-period") && o.CounterPeriod != 0 && !o.Activity && len(o.Counters) == 0 {
			return errors.New("--counter-period needs --counters or --activity")
		}
		return o.Validate()
	}
}

func parseInto[T any](target *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*target, err = parse(text)
		return err
	}
}

// addPattern lets a repeated flag match any of its values.
func addPattern(target **regexp.Regexp) func(string) error {
	return func(text string) error {
		pattern, err := regexp.Compile(text)
		if err == nil && *target != nil {
			pattern, err = regexp.Compile("(?:" + (*target).String() + ")|(?:" + text + ")")
		}
		*target = pattern
		return err
	}
}

func parseMask(text string) (uint32, error) {
	if text == "all" {
		return math.MaxUint32, nil
	}
	mask, err := strconv.ParseUint(text, 0, 32)
	if err != nil {
		return 0, errors.New("want a number of up to 32 bits, such as 0x11, or all")
	}
	return uint32(mask), nil
}

func parseSIMD(text string) (int, error) {
	value, err := strconv.ParseUint(text, 0, 4)
	if err != nil {
		return 0, errors.New("want a number from 0 to 0xf")
	}
	return int(value), nil
}

var sizePattern = regexp.MustCompile(`^(?:0X([0-9A-F]+)|(\d+(?:\.\d+)?) ?(?:([KMG])I?)?B?)$`)

// parseSize reads bytes in decimal or hexadecimal, or a number of KiB, MiB or GiB.
func parseSize(text string) (uint64, error) {
	match := sizePattern.FindStringSubmatch(strings.ToUpper(text))
	if match == nil {
		return 0, errors.New("want a size such as 256M, 1G or 0x6000000")
	}
	number := match[2]
	if match[1] != "" {
		number = "0x" + match[1] + "p0"
	}
	size, err := strconv.ParseFloat(number, 64)
	size *= map[string]float64{"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}[match[3]]
	if err != nil || size > 1<<40 {
		return 0, errors.New("no GPU has that much memory")
	}
	return uint64(size), nil
}
