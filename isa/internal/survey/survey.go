// Package survey finds every opcode that llvm-objdump knows for a target, with
// one instruction of each that it accepts. The table generator learns operands
// by varying those instructions, and the tests check them by varying them more.
package survey

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/attkit/attkit/isa/internal/encoding"
	"github.com/attkit/attkit/isa/internal/objdump"
)

// Target is an instruction set, by LLVM's name for its first GPU.
type Target struct {
	Name       string
	Generation int
}

// Targets lists the instruction sets of package isa.
var Targets = []Target{
	{"gfx908", 9}, {"gfx90a", 9}, {"gfx942", 9}, {"gfx950", 9},
	{"gfx1030", 10}, {"gfx1100", 11}, {"gfx1150", 11}, {"gfx1200", 12}, {"gfx1250", 12},
}

// Family returns the family of the target's layouts.
func (t Target) Family() encoding.Family {
	if t.Name == "gfx1250" {
		return encoding.Gfx1250
	}
	return encoding.Family(t.Generation)
}

// HasWave64 reports whether kernels choose between 32 and 64 lanes.
func (t Target) HasWave64() bool { return t.Generation > 9 && t.Family() != encoding.Gfx1250 }

// Opcode is one variant of one opcode of a target.
type Opcode struct {
	Target  Target
	Layout  *encoding.Layout
	Number  int
	Variant encoding.Variant

	// Seed is an instruction that LLVM accepts, with as many operands as the
	// opcode can have, each in register 0 and a vector register if allowed.
	Seed encoding.Words
	Line objdump.Line // of the seed, in wave32 mode where there is one

	Mnemonic, Suffix string
}

func (op *Opcode) String() string {
	return fmt.Sprintf("%s %v %d (%s)", op.Target.Name, op.Layout.Format, op.Number, op.Line.Text)
}

// Own returns the opcode's half of a dual instruction's text, or else all of it.
func (op *Opcode) Own(text string) string {
	first, second, _ := strings.Cut(text, " :: ")
	if op.Layout.Format.IsSecondHalf() {
		return second
	}
	return first
}

// Opcodes returns a target's opcodes by format and number, and then their variants.
func Opcodes(t Target) ([]*Opcode, error) {
	var candidates []*Opcode
	for _, layout := range encoding.Layouts(t.Family()) {
		for number := range layout.Opcodes() {
			for _, seed := range seeds(t, layout.Format) {
				layout.Stamp(&seed, number)
				if reaches(t, &layout, seed) {
					candidates = append(candidates, &Opcode{Target: t, Layout: &layout, Number: number, Seed: seed})
				}
			}
		}
	}
	plain, err := firstAccepted(t, candidates)
	if err != nil {
		return nil, err
	}
	candidates = nil
	for _, op := range plain {
		candidates = append(candidates, variantsOf(op)...)
	}
	variants, err := firstAccepted(t, candidates)
	return append(plain, variants...), err
}

// reaches reports false for the opcode values that spell out another format.
func reaches(t Target, layout *encoding.Layout, seed encoding.Words) bool {
	f := layout.Format
	return f.IsScaled() || f.IsSecondHalf() || encoding.Identify(t.Family(), seed[0]).Format == f
}

var mnemonicAndSuffix = regexp.MustCompile(`^(\w+?)(_e32|_e64|_sdwa|_dpp|_e64_dpp)?( |$)`)

// A compare-and-swap needs two channels. LLVM accepts one, but then sizes no operand.
// It misprints tensor_stop if that has a modifier.
var poorSeed = regexp.MustCompile(`^image_\w*cmpswap .* dmask:0x1\b|^tensor_stop `)

// firstAccepted keeps, of each run of candidates for one opcode, the first that LLVM accepts.
func firstAccepted(t Target, candidates []*Opcode) ([]*Opcode, error) {
	probes := make([]encoding.Words, len(candidates))
	for i, op := range candidates {
		probes[i] = op.Seed
	}
	lines, err := t.Probe(false, probes)
	if err != nil {
		return nil, err
	}
	var found []*Opcode
	last := &Opcode{}
	for i, op := range candidates {
		words := int(op.Layout.Words) + int(min(op.Variant, 1))
		repeated := op.Layout == last.Layout && op.Number == last.Number && op.Variant == last.Variant
		if repeated || lines[i].Flawed() || len(lines[i].Code) < 4*words || poorSeed.MatchString(lines[i].Text) {
			continue
		}
		op.Line = lines[i]
		parts := mnemonicAndSuffix.FindStringSubmatch(op.Own(op.Line.Text))
		if parts == nil {
			return nil, fmt.Errorf("%v: no mnemonic", op)
		}
		op.Mnemonic, op.Suffix = parts[1], parts[2]
		found, last = append(found, op), op
	}
	return found, nil
}
