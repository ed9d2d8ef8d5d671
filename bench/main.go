// Bench measures whole attdecode processes on large inputs that it makes from
// the corpus, beside AMD's decoder and LLVM's disassembler, and prints Markdown tables.
//
//	go run ./bench [flags] [SUITE...]
//
// Run it with -h for the suites and flags.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

type suite struct {
	name, about string
	run         func(*bench) error
}

var suites = []suite{
	{"decode", "the main commands on one core, against AMD's library", (*bench).decode},
	{"peer", "AMD's library alone", (*bench).peerAlone},
	{"workers", "two cores against one, on several streams and on one", (*bench).workers},
	{"portable", "the Go loops of -tags purego against the assembly, on one core", (*bench).portable},
	{"scale", "time and memory of each --command on a large input against a tenth of it", (*bench).scale},
	{"many", "10,000 small streams and 500 code objects, with 256 open files allowed", (*bench).many},
	{"kernels", "ten times the loops, and two long unlike kernels; synthetic, from our own encoder", (*bench).kernels},
	{"viewer", "viewer directories on one core, against an --earlier attdecode", (*bench).viewer},
	{"disasm", "attdecode disasm against llvm-objdump", (*bench).disasm},
}

// bench holds the settings of one run.
type bench struct {
	attdecode, library, objdump string
	corpus, work, object        string
	cases, commands             []string
	megabytes, largeMegabytes   float64
	earlier                     string
	viewers                     []string
	runs                        int
	useCPUTime                  bool
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags() *bench {
	b := &bench{}
	home, _ := os.UserHomeDir()
	pflag.StringVar(&b.attdecode, "attdecode", "", "the program to measure (default: built from this checkout)")
	pflag.StringVar(&b.earlier, "earlier", "", "an earlier attdecode, against which viewer measures")
	pflag.StringArrayVar(&b.viewers, "viewer-dir", nil, "a further viewer directory for viewer; repeatable")
	pflag.StringVar(&b.library, "peer", "", "path of AMD's librocprof-trace-decoder.so; needs a C compiler")
	pflag.StringVar(&b.objdump, "objdump", "llvm-objdump-22", "LLVM's disassembler")
	pflag.StringVar(&b.corpus, "corpus", cmp.Or(os.Getenv("ATT_CORPUS"), filepath.Join(home, ".cache", "att-corpus")),
		"folder of the corpus")
	pflag.StringVar(&b.work, "work", "", "folder that keeps the inputs for later runs (default: a temporary one)")
	pflag.StringVar(&b.object, "object", "", "code object for disasm (default: the largest of the corpus)")
	pflag.StringSliceVar(&b.cases, "cases", []string{"gfx950-triton-gemm-a", "gfx950-four-dispatches", "gfx1200-large-gemm"},
		"corpus cases to enlarge; scale uses the first")
	pflag.StringArrayVar(&b.commands, "command", everyCommand,
		"attdecode arguments for scale, before the input; OUT stands for a scratch path and IN for the input; repeatable")
	pflag.Float64Var(&b.megabytes, "mb", 100, "size of the inputs of decode, peer and workers")
	pflag.Float64Var(&b.largeMegabytes, "large-mb", 1000, "size of the large input of scale")
	pflag.IntVar(&b.runs, "runs", 3, "runs of each measurement; the fastest counts")
	pflag.BoolVar(&b.useCPUTime, "cpu-time", false, "compare user and system time, not elapsed time, for a busy machine")
	pflag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench [flags] [SUITE...]\n\nSuites (default decode; all runs every one but peer):")
		for _, s := range suites {
			fmt.Fprintf(os.Stderr, "  %-8s %s\n", s.name, s.about)
		}
		fmt.Fprintf(os.Stderr, "\nFlags:\n%s", pflag.CommandLine.FlagUsages())
	}
	pflag.Parse()
	return b
}

func chooseSuites(names []string) ([]suite, error) {
	if len(names) == 0 {
		return suites[:1], nil
	}
	var chosen []suite
	for _, name := range names {
		before := len(chosen)
		for _, s := range suites {
			if s.name == name || name == "all" && s.name != "peer" {
				chosen = append(chosen, s)
			}
		}
		if len(chosen) == before {
			return nil, fmt.Errorf("no suite %q: see -h", name)
		}
	}
	return chosen, nil
}

func run() error {
	b := parseFlags()
	chosen, err := chooseSuites(pflag.Args())
	if err != nil {
		return err
	}
	if b.runs < 1 || len(b.cases) == 0 {
		return errors.New("--runs and --cases need at least one")
	}
	if b.work == "" {
		b.work, err = os.MkdirTemp("", "attkit-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(b.work)
	}
	b.work, err = filepath.Abs(b.work)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(b.work, 0o755); err != nil {
		return err
	}
	if b.attdecode == "" && slices.ContainsFunc(chosen, func(s suite) bool { return s.name != "peer" }) {
		if b.attdecode, err = b.build("attdecode"); err != nil {
			return err
		}
	}
	clock := "elapsed"
	if b.useCPUTime {
		clock = "CPU"
	}
	fmt.Printf("%s, %d cores, %s. Best %s time of %d runs; peak resident memory.\n",
		machine(), runtime.NumCPU(), runtime.Version(), clock, b.runs)
	for _, s := range chosen {
		fmt.Printf("\n### %s: %s\n\n", s.name, s.about)
		if err := s.run(b); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// build compiles this checkout's attdecode into the work directory.
func (b *bench) build(name string, flags ...string) (string, error) {
	path := filepath.Join(b.work, name+".exe")
	build := exec.Command("go", slices.Concat([]string{"build", "-o", path}, flags, []string{"github.com/attkit/attkit/cmd/attdecode"})...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building attdecode: %w\n%s", err, out)
	}
	return path, nil
}

// printHeader starts a Markdown table whose columns after the first hold numbers.
func printHeader(columns ...string) {
	printRow(columns...)
	fmt.Println("|---|" + strings.Repeat("--:|", len(columns)-1))
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }
