package addresstable_test

import (
	"debug/elf"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/internal/testkit/rgptest"
	"github.com/attkit/attkit/isa"
)

const (
	gfx9Nop         = 0xbf800000
	gfx9End         = 0xbf810000
	gfx9MoveLiteral = 0xbe8000ff // s_mov_b32 s0, with the next word as its value
	noEncoding      = 0xffffffff
	gfx11CompareEq  = 0x7c940300 // v_cmp_eq_u32_e32, which writes a lane mask

	lfsPointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12345\n"
)

func words(w ...uint32) []byte { return elftest.Pack(nil, w) }

func build(t *testing.T, o elftest.Object) *addresstable.Object {
	object, err := addresstable.New("synthetic", o.Bytes())
	require.NoError(t, err)
	return object
}

func addresses(o *addresstable.Object, start, end uint64) []uint64 {
	return slices.Sorted(maps.Keys(maps.Collect(o.Instructions(start, end))))
}

func TestCompiledObject(t *testing.T) {
	o := open(t, kernelsFile)
	assert.Equal(t, "gfx1100", o.Chip())
	assert.Equal(t, isa.GFX1100, o.Target())
	assert.Equal(t, []addresstable.Function{
		{Symbol: "_ZN4demo6settleEfi", Name: "demo::settle(float, int)", Start: 0x1800, End: 0x1800 + 268},
		{Symbol: "clamp", Name: "clamp", Start: 0x1a00, End: 0x1a00 + 88},
		{Symbol: "_ZN4demo6mirrorIfEEvPT_i", Name: "void demo::mirror<float>(float*, int)", Start: 0x1c00, End: 0x1c00 + 280},
	}, o.Functions())
	assert.EqualValues(t, 0x3d89, o.LoadSize())

	k, ok := o.Kernel(0x1c10)
	require.True(t, ok)
	k.Rsrc1, k.Rsrc2, k.Rsrc3 = 0, 0, 0
	assert.Equal(t, addresstable.Kernel{
		Function: o.Functions()[2], Entry: 0x1c00, VGPRs: 16, UsedVGPRs: 9, SGPRs: 35, UsedSGPRs: 35,
		LDSBytes: 512, WaveSize: 32, MaxWorkgroupSize: 128,
	}, k)
	_, ok = o.Kernel(0x1800)
	assert.False(t, ok, "a called function is no kernel")
	_, ok = o.Function(0x1a00 + 88)
	assert.False(t, ok, "padding is in no function")

	for _, pc := range []uint64{0, 0x780, 0x1a02, o.LoadSize(), math.MaxUint64} {
		_, ok = o.Inst(pc)
		assert.False(t, ok, "%#x", pc)
		assert.Empty(t, o.Text(pc))
	}
	assert.Contains(t, string(o.Section(".comment")), "clang")
	assert.Nil(t, o.Section(".sqtt_funcmap"))
}

func TestObjectWithoutSectionTable(t *testing.T) {
	image := readFile(t, kernelsFile)
	clear(image[0x28:0x30]) // e_shoff
	clear(image[0x3c:0x40]) // e_shnum, e_shstrndx
	o, err := addresstable.New("stripped", image)
	require.NoError(t, err)
	assert.Equal(t, "s_endpgm", o.Text(0x1a54))
}

func TestSymbolsOfAssembly(t *testing.T) {
	label := func(name string, at uint64) elftest.Symbol { return elftest.Symbol{Name: name, Value: at} }
	function := func(name string, at, size uint64) elftest.Symbol {
		return elftest.Symbol{Name: name, Type: elf.STT_FUNC, Value: at, Size: size}
	}
	o := build(t, elftest.Object{
		Mach:     elftest.GFX942,
		Sections: []elftest.Section{elftest.Text(0x100, make([]byte, 0x100))},
		Symbols: []elftest.Symbol{
			label("alias", 0x100), function("unsized", 0x100, 0), label(".Lloop", 0x110),
			function("sized", 0x140, 0x20), label("inside", 0x150),
			label("untyped", 0x180), function("_Znot_mangled", 0x1c0, 0x1000), function("outside", 0x900, 4),
		},
	})
	assert.Equal(t, []addresstable.Function{
		{Symbol: "unsized", Name: "unsized", Start: 0x100, End: 0x140},
		{Symbol: "sized", Name: "sized", Start: 0x140, End: 0x160},
		{Symbol: "untyped", Name: "untyped", Start: 0x180, End: 0x1c0},
		{Symbol: "_Znot_mangled", Name: "_Znot_mangled", Start: 0x1c0, End: 0x200},
	}, o.Functions())
	assert.Empty(t, o.Kernels())
}

func TestRegistersFromTheDescriptorAlone(t *testing.T) {
	const rsrc1, rsrc3 = 19 | 5<<6, 23
	for mach, want := range map[uint32][3]int{0x30: {80, 0, 48}, elftest.GFX950: {160, 64, 48}, elftest.GFX1100: {80, 0, 0}} {
		descriptor := elftest.Pack(nil, [4]uint32{1024, 16}, int64(-0x300), [5]uint32{}, [5]uint32{rsrc3, rsrc1, 0, 4 << 16})
		k := build(t, elftest.Object{Mach: mach, Sections: []elftest.Section{
			elftest.Text(0x100, make([]byte, 0x200)),
			{Name: ".rodata", Flags: elf.SHF_ALLOC, Address: 0x400, Data: descriptor},
		}}).Kernels()
		assert.Equal(t, []addresstable.Kernel{{
			Function: addresstable.Function{Start: 0x100, End: 0x300}, Entry: 0x100, PreloadsArguments: true,
			VGPRs: want[0], AGPRs: want[1], SGPRs: want[2], LDSBytes: 1024, ScratchBytes: 16, WaveSize: 64, Rsrc1: rsrc1, Rsrc3: rsrc3,
		}}, k)
	}
}

func TestShaderDecodesWithItsWaveSize(t *testing.T) {
	for _, waveSize := range []int{32, 64} {
		code := words(gfx11CompareEq)
		o, err := addresstable.New("shader", rgptest.Shader(elftest.GFX1100, [2]uint64{}, waveSize, code))
		require.NoError(t, err)
		want, err := isa.Decode(code, isa.Mode{Target: isa.GFX1100, Wave64: waveSize == 64})
		require.NoError(t, err)
		got, ok := o.Inst(0)
		require.True(t, ok)
		assert.Equal(t, want, got)
		assert.Equal(t, waveSize, o.Kernels()[0].WaveSize)
	}
}

func TestInstructionsStepOverBadWordsAndRestartAtFunctions(t *testing.T) {
	o := build(t, elftest.Object{
		Mach:     elftest.GFX942,
		Sections: []elftest.Section{elftest.Text(0, words(gfx9MoveLiteral, 7, noEncoding, gfx9MoveLiteral, gfx9Nop, gfx9End, gfx9MoveLiteral))},
		Symbols:  []elftest.Symbol{{Name: "second", Type: elf.STT_FUNC, Value: 16}},
	})
	assert.Equal(t, []uint64{0, 12, 16, 20}, addresses(o, 0, math.MaxUint64))
	assert.Equal(t, []uint64{16}, addresses(o, 13, 20))
	assert.Equal(t, ".long 0xffffffff", o.Text(8))
}

func TestOpenErrorsNameFileAndCause(t *testing.T) {
	whole := readFile(t, kernelsFile)
	for want, path := range map[string]string{
		"Git LFS pointer":               writeTemp(t, []byte(lfsPointer)),
		"no support for gfx1010":        writeTemp(t, tinyObject(elftest.GFX1010)),
		"empty":                         writeTemp(t, nil),
		"not an AMDGPU code object":     writeTemp(t, hostBinary()),
		"cut off in its header":         writeTemp(t, whole[:40]),
		"damaged or cut off":            writeTemp(t, whole[:len(whole)/2]),
		"section headers are too small": writeTemp(t, slices.Concat(whole[:0x3a], []byte{0, 0}, whole[0x3c:])),
		"not a regular file":            t.TempDir(),
		"check the path":                filepath.Join(t.TempDir(), "absent"),
	} {
		_, err := addresstable.Open(path)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, path)
	}
}

func TestDeeplyNestedMetadataIsPassedOver(t *testing.T) {
	body := slices.Concat([]byte{0x81, 0xa1, 'k'}, slices.Repeat([]byte{0x91}, 1<<22), []byte{0})
	note := elftest.Pack(nil, []uint32{7, uint32(len(body)), 32}, []byte("AMDGPU\x00\x00"), body)
	o := build(t, elftest.Object{
		Mach:     elftest.GFX942,
		Sections: []elftest.Section{elftest.Text(0, words(gfx9End)), {Name: ".note", Type: elf.SHT_NOTE, Data: note}},
		Symbols:  []elftest.Symbol{{Name: "f", Type: elf.STT_FUNC}},
	})
	assert.Empty(t, o.Kernels())
	assert.Len(t, o.Functions(), 1)
}

func TestConcurrentUse(t *testing.T) {
	o := open(t, kernelsFile)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			assert.Len(t, o.Kernels(), 2)
			assert.Len(t, o.Frames(0x1c34), 3)
		})
	}
	wg.Wait()
}

func TestFromListing(t *testing.T) {
	frames := []addresstable.Frame{{File: "a.hip", Line: 3}}
	rows := []addresstable.ListingRow{
		{PC: 0x200, Text: "s_endpgm"},
		{PC: 0x100, Text: "s_load_dword s0, s[0:1], 0x0", Frames: frames},
		{PC: 0x108, Text: "no_such_thing v0"},
		{PC: 0x10c, Text: "s_branch 65532"},
		{PC: 0x118, Text: "s_nop 0"},
	}
	o, err := addresstable.FromListing("code.json", "gfx942", rows, []addresstable.Function{{Symbol: "b", Start: 0x200}, {Symbol: "_Z1av", Start: 0x100}})
	require.NoError(t, err)
	assert.Equal(t, []addresstable.Function{
		{Symbol: "_Z1av", Name: "a()", Start: 0x100, End: 0x200}, {Symbol: "b", Name: "b", Start: 0x200, End: 0x204},
	}, o.Functions())
	assert.Equal(t, []uint64{0x100, 0x10c, 0x118, 0x200}, addresses(o, 0, o.LoadSize()))
	assert.Equal(t, "no_such_thing v0", o.Text(0x108))
	assert.Empty(t, o.Text(0x104))
	assert.Equal(t, frames, o.Frames(0x100))
	assert.Nil(t, o.Frames(0x108))
	assert.Nil(t, o.Section(".text"))

	load, _ := o.Inst(0x100)
	assert.EqualValues(t, 8, load.Size)
	assert.Equal(t, isa.ClassSMEM, load.Class)
	branch, _ := o.Inst(0x10c)
	target, _ := branch.BranchTarget(0x10c)
	assert.EqualValues(t, 4, branch.Size)
	assert.EqualValues(t, 0x100, target)
	k, _ := o.Kernel(0x118)
	assert.Equal(t, addresstable.Kernel{Function: o.Functions()[0], Entry: 0x100, WaveSize: 64}, k)

	_, err = addresstable.FromListing("code.json", "gfx1010", rows, nil)
	assert.ErrorContains(t, err, "gfx1010")
}

// checkInvariants calls every method of an object, however odd.
func checkInvariants(t *testing.T, o *addresstable.Object) {
	for _, f := range o.Functions() {
		require.True(t, f.Start < f.End && f.End <= o.LoadSize(), "%+v", f)
		found, ok := o.Function(f.Start)
		require.True(t, ok && found == f, "%+v", f)
	}
	for _, k := range o.Kernels() {
		require.True(t, k.Start <= k.Entry && k.Entry < k.End, "%+v", k)
	}
	var next uint64
	for pc, inst := range o.Instructions(0, math.MaxUint64) {
		if pc < next || inst.Size == 0 {
			t.Fatalf("size %d at %#x, expected from %#x", inst.Size, pc, next)
		}
		next = pc + 1
		o.Text(pc)
		if frames := o.Frames(pc); frames != nil && len(frames) == 0 {
			t.Fatalf("empty frames at %#x", pc)
		}
	}
}

func FuzzNew(f *testing.F) {
	f.Add(readFile(f, kernelsFile))
	f.Add(tinyObject(elftest.GFX950))
	f.Add(rgptest.Shader(elftest.GFX1201, [2]uint64{1, 2}, 64, words(gfx11CompareEq)))
	f.Fuzz(func(t *testing.T, image []byte) {
		o, err := addresstable.New("fuzzed", image)
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "fuzzed: "))
			return
		}
		checkInvariants(t, o)
	})
}
