package isa_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/isa/internal/objdump"
	"github.com/attkit/attkit/isa/internal/survey"
)

// A sample is a synthetic instruction from TestSweep with LLVM's text for it.
// The stored ones, one for each opcode, have a line each: whether the mode is
// wave64, the words and the text, with tabs between.
type sample struct {
	mode isa.Mode
	objdump.Line
}

func samplePath(target string) string { return filepath.Join("testdata", target+".tsv.gz") }

func hexWords(code []byte) string {
	var words []string
	for ; len(code) >= 4; code = code[4:] {
		words = append(words, fmt.Sprintf("%08X", binary.LittleEndian.Uint32(code)))
	}
	return strings.Join(words, " ")
}

func parseWords(t testing.TB, words string) (code []byte) {
	for word := range strings.FieldsSeq(words) {
		n, err := strconv.ParseUint(word, 16, 32)
		require.NoError(t, err)
		code = append(code, bytesOf(uint32(n))...)
	}
	return code
}

func writeSample(t *testing.T, target string, samples []sample) {
	var file bytes.Buffer
	w, err := gzip.NewWriterLevel(&file, gzip.BestCompression)
	require.NoError(t, err)
	for _, s := range samples {
		fmt.Fprintf(w, "%t\t%s\t%s\n", s.mode.Wave64, hexWords(s.Code), s.Text)
	}
	require.NoError(t, w.Close())
	require.NoError(t, os.WriteFile(samplePath(target), file.Bytes(), 0o644))
}

func readSamples(t testing.TB) (samples []sample) {
	for _, target := range survey.Targets {
		set, err := isa.ParseTarget(target.Name)
		require.NoError(t, err)
		file, err := os.ReadFile(samplePath(target.Name))
		require.NoError(t, err)
		r, err := gzip.NewReader(bytes.NewReader(file))
		require.NoError(t, err)
		lines := bufio.NewScanner(r)
		for lines.Scan() {
			fields := strings.Split(lines.Text(), "\t")
			line := objdump.Line{Code: parseWords(t, fields[1]), Text: fields[2]}
			samples = append(samples, sample{isa.Mode{Target: set, Wave64: fields[0] == "true"}, line})
		}
		require.NoError(t, lines.Err())
	}
	require.Greater(t, len(samples), 15000)
	return samples
}

func (s sample) decode(t testing.TB) isa.Inst {
	in, err := isa.Decode(s.Code, s.mode)
	require.NoError(t, err, s.Text)
	return in
}

func TestStoredSample(t *testing.T) {
	all := newTally()
	for _, s := range readSamples(t) {
		all.compare(s.Code, s.Line, s.mode)
	}
	all.check(t, "stored sample")
}

func TestEveryCutIsTruncated(t *testing.T) {
	for _, s := range readSamples(t) {
		for size := range s.Code {
			if s.decode(t).Traits.Has(isa.ScaledMatrix) && (size >= 8 && size < 12) {
				continue // its first half is an instruction
			}
			_, err := isa.Decode(s.Code[:size], s.mode)
			require.ErrorIs(t, err, isa.ErrTruncated, s.Text)
		}
	}
}

// facts is all that Parse promises.
func facts(in isa.Inst) string {
	target, branches := in.BranchTarget(1 << 20)
	cycles, known := in.MatrixCycles()
	return fmt.Sprint(in.Size, in.Mnemonic(), in.Class, in.Traits, in.Counts(), in.Waits(), target, branches, cycles, known)
}

func TestParseAgreesWithDecode(t *testing.T) {
	for _, s := range readSamples(t) {
		if strings.Contains(s.Text, "TH_ATOMIC_CASCADE") || strings.Contains(s.Text, "TH_ATOMIC_0x") {
			continue // reserved policies, whose text does not say whether the atomic returns
		}
		parsed, err := isa.Parse(s.Text, len(s.Code), s.mode)
		require.NoError(t, err)
		require.Equal(t, facts(s.decode(t)), facts(parsed), "%v %s", s.mode, s.Text)
		assert.Equal(t, parsed.Mnemonic(), parsed.String())
		assert.Nil(t, parsed.Operands())
	}
}

func TestOperandsAreThoseOfTheText(t *testing.T) {
	for _, s := range readSamples(t) {
		rest := s.Text
		for _, o := range s.decode(t).Operands() {
			var found bool
			_, rest, found = strings.Cut(rest, o.String())
			require.True(t, found, "%v in %s", o, s.Text)
		}
	}
}

// The names are an outside check on the rules that classify them.
func TestClassesFollowNames(t *testing.T) {
	prefixes := map[isa.Class]string{
		isa.ClassSMEM: "s_", isa.ClassSALU: "s_", isa.ClassImmed: "s_", isa.ClassBranch: "s_branch s_cbranch_",
		isa.ClassVMEM: "global_ scratch_ buffer_ tbuffer_ image_ tensor_ cluster_", isa.ClassFLAT: "flat_", isa.ClassLDS: "ds_ lds_",
		isa.ClassVALU: "v_", isa.ClassBVH: "image_bvh ds_bvh", isa.ClassSilent: "s_delay_alu s_wait_alu s_set_vgpr_msb exp",
	}
	for _, s := range readSamples(t) {
		in, matches := s.decode(t), false
		for prefix := range strings.FieldsSeq(prefixes[in.Class]) {
			matches = matches || strings.HasPrefix(s.Text, prefix)
		}
		assert.True(t, matches, "%s has class %v", s.Text, in.Class)
		_, known := in.MatrixCycles()
		published := s.mode.Target != isa.GFX1250 || in.Mnemonic() == "v_wmma_scale_f32_32x16x128_f4"
		assert.Equal(t, in.Traits.Has(isa.Matrix) && published, known, "cycles of %s", s.Text)
	}
}

func TestNoAllocation(t *testing.T) {
	samples, buffer := readSamples(t), make([]byte, 0, 512)
	assert.Zero(t, testing.AllocsPerRun(1, func() {
		for _, s := range samples {
			in, _ := isa.Decode(s.Code, s.mode)
			buffer = in.AppendText(buffer[:0])
		}
	}))
}

func BenchmarkDecode(b *testing.B) {
	samples := readSamples(b)
	for i := 0; b.Loop(); i++ {
		s := &samples[i%len(samples)]
		_, _ = isa.Decode(s.Code, s.mode)
	}
}

func BenchmarkDecodeAndPrint(b *testing.B) {
	samples, buffer := readSamples(b), make([]byte, 0, 512)
	for i := 0; b.Loop(); i++ {
		s := &samples[i%len(samples)]
		in, _ := isa.Decode(s.Code, s.mode)
		buffer = in.AppendText(buffer[:0])
	}
}

// Loads and vector arithmetic write their first operand, and stores write none.
func TestDestinations(t *testing.T) {
	writesNothing := regexp.MustCompile(`^v_(cmpx|nop|clrexcp|pipeflush|illegal|mfma_ld|wmma_ld)|\blds\b|_lds_|_to_lds|^image_sample\w* +off`)
	for _, s := range readSamples(t) {
		in := s.decode(t)
		written := slices.IndexFunc(in.Operands(), func(o isa.Operand) bool { return o.Dest })
		switch {
		case in.Traits.Has(isa.Store) || in.Class == isa.ClassBranch || strings.HasPrefix(s.Text, "s_cmp"):
			assert.Equal(t, -1, written, s.Text)
		case (in.Traits.Has(isa.Load) || in.Class == isa.ClassVALU) && !writesNothing.MatchString(s.Text):
			assert.Equal(t, 0, written, s.Text)
		}
	}
}
