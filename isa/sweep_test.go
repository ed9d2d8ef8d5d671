package isa_test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/isa/internal/encoding"
	"github.com/attkit/attkit/isa/internal/objdump"
	"github.com/attkit/attkit/isa/internal/survey"
)

var (
	rounds = flag.Int("rounds", 4, "rounds of variation in TestSweep")
	seed   = flag.Uint64("seed", 1, "random seed of TestSweep")
	update = flag.Bool("update", false, "have TestSweep rewrite the stored sample")
)

func needLLVM(t *testing.T) {
	t.Helper()
	corpus.SkipIfShort(t)
	if !objdump.Available() {
		t.Skip(objdump.Program + " is not installed")
	}
}

// A tally compares our text with LLVM's, and keeps a few of the differences.
type tally struct {
	compared, different int
	mnemonics           map[string]bool
	examples            []string
	shown               map[string]bool
}

func newTally() *tally { return &tally{mnemonics: map[string]bool{}, shown: map[string]bool{}} }

func agrees(in isa.Inst, line objdump.Line) bool {
	return int(in.Size) == len(line.Code) && in.String() == line.Text
}

// compare decodes code, which starts with the instruction of an accepted line.
func (c *tally) compare(code []byte, line objdump.Line, mode isa.Mode) {
	in, err := isa.Decode(code, mode)
	c.compared++
	c.mnemonics[in.Mnemonic()] = true
	if agrees(in, line) {
		return
	}
	c.different++
	if len(c.examples) < 40 && !c.shown[in.Mnemonic()] {
		c.shown[in.Mnemonic()] = true
		c.examples = append(c.examples, fmt.Sprintf("%v %s\nLLVM: %s\nours: %s (%d bytes, error %v)", mode, hexWords(line.Code), line.Text, in, in.Size, err))
	}
}

func (c *tally) check(t *testing.T, name string) {
	t.Helper()
	t.Logf("%s: %d instructions with %d mnemonics, %d different", name, c.compared, len(c.mnemonics), c.different)
	for _, example := range c.examples {
		t.Log(example)
	}
	assert.Zero(t, c.different, name)
}

func bytesOf(words ...uint32) []byte {
	code, _ := binary.Append(nil, binary.LittleEndian, words)
	return code
}

// TestSweep compares every opcode that LLVM knows. Each starts from an
// instruction that LLVM accepts and takes a random walk from there, so that
// neither the opcodes nor the operands depend on the tables under test.
func TestSweep(t *testing.T) {
	needLLVM(t)
	for _, target := range survey.Targets {
		t.Run(target.Name, func(t *testing.T) {
			t.Parallel()
			sweep(t, target)
		})
	}
}

func sweep(t *testing.T, target survey.Target) {
	const steps = 3 // tried from each instruction in a round
	opcodes, err := survey.Opcodes(target)
	require.NoError(t, err)
	require.Greater(t, len(opcodes), 1400)
	mode := isa.Mode{}
	mode.Target, err = isa.ParseTarget(target.Name)
	require.NoError(t, err)

	all, rng := newTally(), rand.New(rand.NewPCG(*seed, uint64(mode.Target)))
	latest := make([]sample, len(opcodes))
	for i, op := range opcodes {
		all.compare(bytesOf(op.Seed[:]...), op.Line, mode)
		latest[i] = sample{mode, op.Line}
	}
	known := 0
	for round := range *rounds {
		mode.Wave64 = round%4 == 2 && target.HasWave64()
		var probes []encoding.Words
		for _, op := range opcodes {
			for range steps {
				probes = append(probes, vary(rng, op))
			}
		}
		lines, err := target.Probe(mode.Wave64, probes)
		require.NoError(t, err)
		for i, line := range lines {
			op := opcodes[i/steps]
			if line.Flawed() {
				continue
			}
			code := bytesOf(probes[i][:]...)
			if in, _ := isa.Decode(code, mode); !agrees(in, line) && knownDifference(op, probes[i], line, mode) {
				known++
				continue
			}
			all.compare(code, line, mode)
			if op.Layout.Variant(target.Generation, &probes[i]) == op.Variant {
				op.Seed, latest[i/steps] = probes[i], sample{mode, line}
			}
		}
	}
	all.check(t, fmt.Sprintf("%d opcodes and variants", len(opcodes)))
	t.Logf("%d more differ in known ways", known)
	assert.Less(t, known, all.compared/50)
	if *update {
		writeSample(t, target.Name, latest)
	}
}

// Literals at the edges of what inline constants cover, in each number type.
var edgeLiterals = []uint32{
	0, 1, 64, 65, 0xffff, 0xfff0, 0xffffffff, 0xfffffff0, 0xffffffef, 0x80000000, 0x3118, 0x3e22, 0x3c00, 0x3f80, 0xc400,
	0x12340001, 0x12343c00, 0x12343f80, 0x3c003c00, 0x3f800000, 0x3e22f983, 0x3ff00000, 0xc0100000, 0x3fc45f30,
}

// vary changes some operands or modifiers of an opcode's seed.
func vary(rng *rand.Rand, op *survey.Opcode) encoding.Words {
	w := op.Seed
	size := 32 * (int(op.Layout.Words) + int(min(op.Variant, 1)))
	for range 1 + rng.IntN(3) {
		switch rng.IntN(4) {
		case 0:
			w = w.Flip(uint8(rng.IntN(size)))
		case 1, 2:
			low := uint8(rng.IntN(size))
			w.Set(encoding.Bits{Low: low, Width: min(uint8(1+rng.IntN(12)), 32-low%32)}, rng.Uint32())
		case 3: // a special register, constant or literal, where formats have sources
			sources := []encoding.Bits{{Low: 0, Width: 8}, {Low: 0, Width: 9}, {Low: 8, Width: 8}}
			if op.Layout.Words > 1 {
				sources = []encoding.Bits{{Low: 32, Width: 9}, {Low: 41, Width: 9}, {Low: 50, Width: 9}, {Low: 48, Width: 7}, {Low: 57, Width: 7}, {Low: 0, Width: 7}}
			}
			codes := []int{100 + rng.IntN(28), 124 + rng.IntN(4), 128 + rng.IntN(81), 235 + rng.IntN(20), 255, 255}
			if op.Target.Family() == encoding.Gfx1250 && op.Layout.Words == 1 {
				codes = append(codes, encoding.SourceLiteral64)
			}
			w.Set(sources[rng.IntN(len(sources))], uint32(codes[rng.IntN(len(codes))]))
		}
	}
	for i := size / 32; i < len(w); i++ {
		if w[i] = rng.Uint32(); rng.IntN(2) == 0 {
			w[i] = edgeLiterals[rng.IntN(len(edgeLiterals))]
		}
	}
	op.Layout.Stamp(&w, op.Number)
	return w
}
