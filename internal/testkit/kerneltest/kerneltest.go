// Package kerneltest writes synthetic gfx942 captures of kernels of any size, for tests
// and benchmarks of how the analyses scale with the code.
package kerneltest

import (
	"debug/elf"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

// A Kernel describes code and the waves of one workgroup that run it.
type Kernel struct {
	// Loops are in nests of Depth, one nest after another. Each runs twice, and its
	// second trip branches over the loop inside it.
	Loops, Depth int
	// Memory gives the loops loads, waits and matrix instructions, and every eighth a barrier.
	Memory bool
	// Arithmetic is the number of instructions in each loop, and Straight of those after
	// the last, whose opcodes are drawn by Seed.
	Arithmetic, Straight int
	Seed                 uint64
	Waves                int
}

const entry, loadAddress = 0x1000, 0x7f00_0000_0000

type instruction struct {
	words    []uint32
	category record.Category
	stall    int64
}

var (
	globalLoad = instruction{[]uint32{0xdc508000, 0x007f0000}, record.CategoryFLAT, 0}
	ldsRead    = instruction{[]uint32{0xd86c0000, 0x01000000}, record.CategoryLDS, 0}
	waitVM     = instruction{[]uint32{0xbf8c0f70}, record.CategoryImmed, 200}
	waitLGKM   = instruction{[]uint32{0xbf8cc07f}, record.CategoryImmed, 60}
	mfma       = instruction{[]uint32{0xd3cc0000, 0x04020100}, record.CategoryVALU, 0}
	barrier    = instruction{[]uint32{0xbf8a0000}, record.CategoryMessage, 0}
	end        = instruction{[]uint32{0xbf810000}, record.CategoryMessage, 0}
)

// A builder writes the code and, since all waves run alike, one wave's instructions.
type builder struct {
	Kernel
	random *rand.Rand
	code   []uint32
	ran    []instruction
}

func (b *builder) add(insts ...instruction) {
	for _, inst := range insts {
		b.code, b.ran = append(b.code, inst.words...), append(b.ran, inst)
	}
}

// arithmetic adds VOP2 instructions, from v_add_f32 to v_xor_b32.
func (b *builder) arithmetic(n int) {
	for range n {
		b.add(instruction{words: []uint32{(1+b.random.Uint32N(21))<<25 | 0x040504}, category: record.CategoryVALU})
	}
}

// branch is s_cbranch_scc1 over a number of words, counted from the next instruction.
func branch(over int) uint32 {
	if over != int(int16(over)) {
		panic("kerneltest: a nest is too long for a branch")
	}
	return 0xbf850000 | uint32(uint16(over))
}

// nest adds the loops numbered from first up to last, each inside the one before.
func (b *builder) nest(first, last int) {
	taken, notTaken := instruction{category: record.CategoryJump}, instruction{category: record.CategoryNext}
	top, began := len(b.code), len(b.ran)
	if b.Memory {
		b.add(globalLoad, ldsRead, waitLGKM, mfma, waitVM)
		if first%8 == 0 {
			b.add(barrier)
			b.ran = append(b.ran, instruction{category: record.CategoryImmed, stall: 20})
		}
	}
	b.arithmetic(b.Arithmetic)
	own := b.ran[began:len(b.ran):len(b.ran)]
	if first+1 < last {
		guard := len(b.code)
		b.code, b.ran, own = append(b.code, 0), append(b.ran, notTaken), append(own, taken)
		b.nest(first+1, last)
		b.code[guard] = branch(len(b.code) - guard - 1)
	}
	b.code = append(b.code, branch(top-len(b.code)-1))
	b.ran = append(append(append(b.ran, taken), own...), notTaken)
}

// Write puts the code object and the stream in a folder.
func (k Kernel) Write(dir string) error {
	b := &builder{Kernel: k, random: rand.New(rand.NewPCG(k.Seed, 0))}
	for first, depth := 0, max(1, k.Depth); first < k.Loops; first += depth {
		b.arithmetic(1)
		b.nest(first, min(first+depth, k.Loops))
	}
	b.arithmetic(k.Straight)
	b.add(end)

	text := elftest.Pack(nil, b.code)
	object := elftest.Object{
		Mach: elftest.GFX942, Sections: []elftest.Section{elftest.Text(entry, text)},
		Symbols: []elftest.Symbol{{Name: "synthetic", Type: elf.STT_FUNC, Value: entry, Size: uint64(len(text))}},
	}
	waves, stream := max(1, k.Waves), encode.New(9)
	stream.EnableMarkers(0)
	stream.Load(0, 1, loadAddress, entry+uint64(len(text)))
	stream.Launch(100, encode.Launch{Address: loadAddress + entry, Workgroup: [3]uint32{64 * uint32(waves), 1, 1}})
	for i := range waves {
		now := int64(1000)
		wave := stream.Start(now, record.Place{SIMD: uint8(i % 4), Slot: uint8(i / 4)})
		for _, inst := range b.ran {
			wave.Issue(now+inst.stall, inst.category)
			now += inst.stall + 4
		}
		wave.End(now + 4)
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "synthetic_gfx942_code_object_id_1.out"), object.Bytes(), 0o644),
		os.WriteFile(filepath.Join(dir, "synthetic_1_shader_engine_0_1.att"), stream.Bytes(), 0o644),
	)
}
