package isa_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"flag"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/isa/internal/objdump"
)

var (
	objects = flag.String("objects", "", "file or folder of code objects for TestObjects")
	limit   = flag.Int("limit", 0, "have TestObjects move on after this many instructions of a GPU")
)

// gpus names the GPUs by the low byte of an object's e_flags.
var gpus = map[uint32]string{
	0x30: "gfx908", 0x3f: "gfx90a", 0x4c: "gfx942", 0x4f: "gfx950", 0x36: "gfx1030", 0x37: "gfx1031", 0x41: "gfx1100",
	0x46: "gfx1101", 0x47: "gfx1102", 0x43: "gfx1150", 0x4a: "gfx1151", 0x48: "gfx1200", 0x4e: "gfx1201",
	0x49: "gfx1250", 0x5a: "gfx1251",
}

var (
	wrongRegister = regexp.MustCompile(`/\*Invalid register[^*]*\*/`)
	branchToLabel = regexp.MustCompile(`^(s_branch|s_cbranch_\w+|s_call_[bi]64 \S+) [^\d\s]\S*$`)
)

// plainText takes from LLVM's text its remarks on registers of the wrong kind,
// and the labels that it finds in the symbols of hand-written code.
func plainText(line objdump.Line) string {
	if strings.Contains(line.Text, "Lo128") {
		return "" // the upper half of a register on gfx12, which LLVM cannot name
	}
	if !strings.HasPrefix(line.Text, "s_") {
		return wrongRegister.ReplaceAllString(line.Text, "")
	}
	if m := branchToLabel.FindStringSubmatch(line.Text); m != nil && m[1] != "s_cbranch_join" {
		return fmt.Sprint(m[1], " ", binary.LittleEndian.Uint16(line.Code))
	}
	return line.Text
}

func TestCorpus(t *testing.T) {
	needLLVM(t)
	compareFiles(t, append(corpus.Glob(t, "*/*.out"), corpus.Glob(t, "*/*.rgp")...))
}

// TestObjects compares any code with LLVM's text for it.
func TestObjects(t *testing.T) {
	if *objects == "" {
		t.Skip("no code to compare: give -objects")
	}
	needLLVM(t)
	var paths []string
	require.NoError(t, filepath.WalkDir(*objects, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return err
	}))
	compareFiles(t, paths)
}

func compareFiles(t *testing.T, paths []string) {
	scratch := filepath.Join(t.TempDir(), "object")
	tallies, flawed := map[string]*tally{}, map[string]int{}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		for gpu, image := range codeObjects(file) {
			target, err := isa.ParseTarget(gpu)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(scratch, image, 0o600))
			modes := []bool{false}
			if target == isa.GFX1250 {
				decodeToEnd(t, path, image, isa.Mode{Target: target})
			} else if target.Generation() > 9 {
				modes = append(modes, true) // any RDNA code can be read in either wave size
			}
			for _, wave64 := range modes {
				name := gpu + map[bool]string{true: " as wave64"}[wave64]
				if tallies[name] == nil {
					tallies[name] = newTally()
				}
				if *limit > 0 && tallies[name].compared >= *limit {
					continue
				}
				mode, labels := isa.Mode{Target: target, Wave64: wave64}, labelsOf(image)
				require.NoError(t, objdump.List(scratch, wave64, func(line objdump.Line) {
					if labels[line.Address] {
						mode.VGPRBanks = 0
					}
					if line.Text = plainText(line); line.Flawed() {
						flawed[name]++
						mode.VGPRBanks = 0 // LLVM forgets them
					} else {
						tallies[name].compare(line.Code, line, mode)
						if in, err := isa.Decode(line.Code, mode); err == nil {
							mode = in.NextMode()
						}
					}
				}), path)
			}
		}
	}
	require.NotEmpty(t, tallies, "no code objects")
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		tallies[name].check(t, name)
		t.Logf("%s: LLVM rejects %d words", name, flawed[name])
	}
}

// labelsOf returns the addresses of an object's symbols, at which LLVM starts afresh.
func labelsOf(image []byte) map[uint64]bool {
	labels := map[uint64]bool{}
	if object, err := elf.NewFile(bytes.NewReader(image)); err == nil {
		symbols, _ := object.Symbols()
		for _, s := range symbols {
			labels[s.Value] = labels[s.Value] || s.Section != elf.SHN_ABS
		}
	}
	return labels
}

// decodeToEnd checks lengths where LLVM cannot, because it rejects words and then loses
// its place: every opcode must be known, and every branch must land on an instruction.
func decodeToEnd(t *testing.T, path string, image []byte, mode isa.Mode) {
	object, err := elf.NewFile(bytes.NewReader(image))
	require.NoError(t, err, path)
	code, err := object.Section(".text").Data()
	require.NoError(t, err, path)
	starts, targets, ends := map[uint64]bool{}, []uint64{}, 0
	for pc := uint64(0); pc < uint64(len(code)); {
		in, err := isa.Decode(code[pc:], mode)
		require.NoError(t, err, "%s at %#x", path, pc)
		if text := in.String(); strings.Contains(text, "/*") || strings.Contains(text, "invalid") {
			require.Failf(t, "not understood", "%s at %#x: %s", path, pc, text)
		}
		if target, ok := in.BranchTarget(pc); ok {
			targets = append(targets, target)
		}
		if in.Traits.Has(isa.EndProgram) {
			ends++
		}
		starts[pc] = true
		pc += uint64(in.Size)
	}
	require.Positive(t, ends, path)
	for _, target := range targets {
		require.True(t, starts[target], "%s: a branch to %#x", path, target)
	}
}

// codeObjects finds the code objects in a file, which may be one, or else an
// RGP file or a library with uncompressed offload bundles.
func codeObjects(file []byte) iter.Seq2[string, []byte] {
	return func(yield func(gpu string, image []byte) bool) {
		for {
			start := bytes.Index(file, []byte(elf.ELFMAG))
			if start < 0 {
				return
			}
			file = file[start:]
			var header elf.Header64
			_, err := binary.Decode(file, binary.LittleEndian, &header)
			if gpu := gpus[header.Flags&0xff]; err == nil && header.Machine == uint16(elf.EM_AMDGPU) && gpu != "" {
				if !yield(gpu, file[:imageSize(file, &header)]) {
					return
				}
			}
			file = file[1:]
		}
	}
}

func imageSize(file []byte, header *elf.Header64) uint64 {
	size := header.Shoff + uint64(header.Shnum)*uint64(header.Shentsize)
	if object, err := elf.NewFile(bytes.NewReader(file)); err == nil {
		for _, section := range object.Sections {
			size = max(size, section.Offset+section.FileSize)
		}
	}
	return min(size, uint64(len(file)))
}
