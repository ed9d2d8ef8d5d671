// Hotloops disassembles functions of a built attdecode and reports the bounds
// checks and runtime calls that the compiler left in them, by source line.
//
//	go run ./bench/hotloops [--match REGEXP] PROGRAM
//
// PROGRAM is a Linux build for amd64 or arm64, stripped or not.
package main

import (
	"debug/elf"
	"debug/gosym"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/arch/arm64/arm64asm"
	"golang.org/x/arch/x86/x86asm"
)

func main() {
	match := pflag.String("match", `^github\.com/attkit/attkit/decode[./]`, "regular expression for the functions to examine")
	pflag.Parse()
	if pflag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench/hotloops [--match REGEXP] PROGRAM")
		os.Exit(2)
	}
	if err := report(os.Stdout, pflag.Arg(0), *match); err != nil {
		fmt.Fprintln(os.Stderr, "hotloops:", err)
		os.Exit(1)
	}
}

// instruction is what matters here of one machine instruction.
type instruction struct {
	size     int
	callee   uint64 // of a direct call
	indirect bool   // a call through a register: an interface method or a function value
}

type decoder func(code []byte, pc uint64) instruction

func decodeAMD64(code []byte, pc uint64) instruction {
	inst, err := x86asm.Decode(code, 64)
	if err != nil {
		return instruction{size: 1}
	}
	out := instruction{size: inst.Len}
	if inst.Op == x86asm.CALL {
		offset, direct := inst.Args[0].(x86asm.Rel)
		out.indirect = !direct
		if direct {
			out.callee = pc + uint64(inst.Len) + uint64(offset)
		}
	}
	return out
}

func decodeARM64(code []byte, pc uint64) instruction {
	inst, err := arm64asm.Decode(code)
	out := instruction{size: 4, indirect: err == nil && inst.Op == arm64asm.BLR}
	if offset, ok := inst.Args[0].(arm64asm.PCRel); ok && inst.Op == arm64asm.BL {
		out.callee = pc + uint64(offset)
	}
	return out
}

type program struct {
	symbols *gosym.Table
	text    []byte
	address uint64
	decode  decoder
}

func load(file string) (*program, error) {
	f, err := elf.Open(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: build it with GOOS=linux", file, err)
	}
	defer f.Close()
	text, lines := f.Section(".text"), f.Section(".gopclntab")
	decode := map[elf.Machine]decoder{elf.EM_X86_64: decodeAMD64, elf.EM_AARCH64: decodeARM64}[f.Machine]
	if text == nil || lines == nil || decode == nil {
		return nil, fmt.Errorf("%s is not a Go program for amd64 or arm64", file)
	}
	code, codeErr := text.Data()
	table, tableErr := lines.Data()
	if err := errors.Join(codeErr, tableErr); err != nil {
		return nil, err
	}
	symbols, err := gosym.NewTable(nil, gosym.NewLineTable(table, text.Addr))
	return &program{symbols: symbols, text: code, address: text.Addr, decode: decode}, err
}

const boundsCheck = "bounds check"

// finding names what an instruction costs, or returns "" for what is expected in any function.
func (p *program) finding(inst instruction) string {
	if inst.indirect {
		return "indirect call"
	}
	callee := p.symbols.PCToFunc(inst.callee)
	if callee == nil {
		return ""
	}
	switch name := callee.Name; {
	case strings.HasPrefix(name, "runtime.panicBounds"):
		return boundsCheck
	case strings.HasPrefix(name, "runtime.morestack"):
		return ""
	case strings.HasPrefix(name, "runtime."), strings.HasPrefix(name, "internal/runtime/"):
		return name
	case strings.HasPrefix(name, "gcWriteBarrier"):
		return "write barrier"
	}
	return ""
}

// examine returns the source positions of each kind of finding in f.
func (p *program) examine(f *gosym.Func) map[string][]string {
	found := map[string][]string{}
	for pc := f.Entry; pc < f.End && pc-p.address < uint64(len(p.text)); {
		inst := p.decode(p.text[pc-p.address:], pc)
		if what := p.finding(inst); what != "" {
			file, line, _ := p.symbols.PCToLine(pc)
			found[what] = append(found[what], fmt.Sprintf("%s:%d", path.Base(file), line))
		}
		pc += uint64(inst.size)
	}
	return found
}

func report(w io.Writer, file, match string) error {
	pattern, err := regexp.Compile(match)
	if err != nil {
		return err
	}
	p, err := load(file)
	if err != nil {
		return err
	}
	var functions, checks int
	for i := range p.symbols.Funcs {
		f := &p.symbols.Funcs[i]
		if !pattern.MatchString(f.Name) {
			continue
		}
		found := p.examine(f)
		functions, checks = functions+1, checks+len(found[boundsCheck])
		fmt.Fprintf(w, "%s (%d bytes)\n", f.Name, f.End-f.Entry)
		for _, what := range slices.Sorted(maps.Keys(found)) {
			places := slices.Compact(slices.Sorted(slices.Values(found[what])))
			fmt.Fprintf(w, "  %3d × %s: %s\n", len(found[what]), what, strings.Join(places, " "))
		}
	}
	if functions == 0 {
		return fmt.Errorf("no function of %s matches %s; an inlined one is reported within its callers", file, match)
	}
	_, err = fmt.Fprintf(w, "\nfunctions: %d, bounds checks: %d\n", functions, checks)
	return err
}
