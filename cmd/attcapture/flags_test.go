package main

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/capture"
)

func optionsOf(t *testing.T, args ...string) capture.Options {
	a, cmd := &app{options: capture.DefaultOptions()}, new(cobra.Command)
	finish := a.addTraceFlags(cmd)
	require.NoError(t, cmd.ParseFlags(args))
	require.NoError(t, finish("./bin/app"))
	return a.options
}

func TestRocprofv3Spellings(t *testing.T) {
	ours := optionsOf(t, strings.Fields(`-o out/run -k a -x b -i 1,3-4 --gpu 0,2 --engine-mask 0x11 --target-cu 3 --simd-select 3
		--buffer-size 96M --counters SQ_WAVES,SQ_INSTS:0x1 --counter-period 3 --consecutive-kernels 4 --serialize-all`)...)
	theirs := optionsOf(t, append(strings.Fields(`--advanced-thread-trace -d out --output-file run --kernel-include-regex a
		--kernel-exclude-regex b --kernel-iteration-range [1,[3-4]] --att-gpu-index 0,2 --att-shader-engine-mask 0x11 --att-target-cu 3
		--att-simd-select 0x3 --att-buffer-size 0x6000000 --att-perfcounter-ctrl 3 --att-consecutive-kernels 4 --att-serialize-all
		--att-library-path /opt --att-perfcounters`), "SQ_WAVES SQ_INSTS:0x1")...)
	assert.Equal(t, ours, theirs)
	assert.Equal(t, filepath.Join("out", "run"), ours.Folder)
	assert.Equal(t, optionsOf(t, "-o=x", "--activity", "--counter-period=2"), optionsOf(t, "-o=x", "--att-activity=2"))
	assert.Equal(t, optionsOf(t, strings.Fields("-o x --occupancy-only --activity --counters-target-only --ranks 0-3,8 --rank-variable R")...),
		optionsOf(t, strings.Fields("-o x --att-no-detail --activity --att-perfcounter-target-only --profile-mpi-ranks 0-3,8 --mpi-world-rank-variable R")...))
	assert.Regexp(t, `^att-app-\d{8}-\d{6}$`, optionsOf(t).Folder)
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]uint64{"256M": 256 << 20, "1.5g": 3 << 29, "64 KiB": 64 << 10, "2MB": 2 << 20, "0x1B": 27, "4096": 4096} {
		got, err := parseSize(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func FuzzParseSize(f *testing.F) {
	f.Add("1.5GiB")
	f.Add("0xffffffffffffffffff")
	f.Fuzz(func(t *testing.T, text string) {
		size, _ := parseSize(text)
		assert.LessOrEqual(t, size, uint64(1<<40))
	})
}

func runInProcess(args string) (output string, status int) {
	var text bytes.Buffer
	a := &app{stdout: &text, stderr: &text}
	a.run(strings.Fields(args))
	return text.String(), a.status
}

func TestWrongUsage(t *testing.T) {
	for args, says := range map[string]string{
		"":                                 "no program to run",
		"doctor now":                       "unknown command",
		"--kernel ( app":                   "missing closing )",
		"--iterations 0 app":               "not a launch number",
		"--engine-mask 0 app":              "at least one bit",
		"--engine-mask 0x100000000 app":    "up to 32 bits",
		"--target-cu 16 app":               "from 0 to 15",
		"--simd-select 16 app":             "from 0 to 0xf",
		"--buffer-size 256 app":            "at least 1M",
		"--buffer-size lots app":           "such as 256M",
		"--counters SQ_NOPE app":           "attcapture counters",
		"--counters SQ_WAVES:0 app":        "SIMD mask",
		"--counters 1,2,3,4,5,6,7,8,9 app": "the hardware has 8",
		"--counters 1 --activity app":      "takes all eight",
		"--att-activity 33 app":            "from 1 to 32",
		"--counter-period 4 app":           "needs --counters",
		"--gpu -1 app":                     "count from 0",
		"--ranks 3-1 app":                  "not a number or a range",
		"--rank-variable A=B app":          "name of a variable",
		"--trigger SIGTERM app":            "SIGUSR1, SIGUSR2 or",
		"--counters-target-only app":       "none are named",
		"--selected-regions -k a app":      "traced whole",
		"--selected-regions -i 2 app":      "traced whole",
		"--json app":                       "goes with --list-kernels",
	} {
		output, status := runInProcess(args)
		assert.Equal(t, exitUsage, status, args)
		assert.Contains(t, output, says, args)
	}
}

func TestCommandsThatNeedNoGPU(t *testing.T) {
	for args, says := range map[string]string{
		"--version":                   "attcapture version ",
		"--help":                      "not yet run on a GPU",
		"counters":                    "\nSQ_LDS_BANK_CONFLICT\n",
		"completion bash":             "__start_attcapture",
		"__complete --counters SQ_WA": "SQ_WAVES",
	} {
		output, status := runInProcess(args)
		assert.Zero(t, status, args)
		assert.Contains(t, output, says, args)
	}
}

func TestTheSummaryIsSafeToShowAndPaste(t *testing.T) {
	var text bytes.Buffer
	a := &app{stderr: &text, options: capture.Options{Folder: "-it's here"}}
	a.printSummary(&capture.Result{
		Traces:   []capture.Trace{{Kernels: []string{"a\x1b[2J\nb", "c"}, Streams: []capture.Stream{{Bytes: 1 << 20, Status: "full"}}}},
		Problems: []capture.Problem{{Cause: "\x1b]0;title\a"}},
	})
	assert.NotContains(t, text.String(), "\x1b")
	assert.Contains(t, text.String(), `full   a\x1b[2J\nb and 1 more`)
	assert.Contains(t, text.String(), `attdecode './-it'\''s here'`)
}
