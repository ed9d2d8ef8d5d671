package att_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

const (
	streamName = "t_shader_engine_0_1.att"
	objectName = "t_gfx942_code_object_id_1.out"
)

func TestLoadAddressesFile(t *testing.T) {
	utf16 := []byte{0xFF, 0xFE}
	for _, letter := range objectName + " 0x7f0000000000\r\n" {
		utf16 = append(utf16, byte(letter), 0)
	}
	capture := fileSet{streamName: run("sv").Bytes(), objectName: object("k", "sv"), "my kernel.bin": object("k", "sv")}
	for _, text := range []string{
		objectName + " 0x7f0000000000", "\uFEFF\r\n  " + objectName + "\t0X7F0000000000 \r\n\r\n", "# a comment\n" + objectName + " 139637976727552\n",
		"/on/another/machine/" + objectName + " 0x7f0000000000\n", "my kernel.bin 0x7f0000000000\n", string(utf16),
	} {
		dir := capture.with(fileSet{"load-addresses.txt": []byte(text)}).write(t)
		assert.Equal(t, digest{waves: []string{"1/0 k 3/3"}}, read(t, att.Options{}, dir), "%q", text)
	}
	got := read(t, att.Options{}, capture.with(fileSet{"load-addresses.txt": []byte("\nother.out 7f00\n" + objectName + " 0x7f0000000000")}).write(t))
	assert.Equal(t, []string{"1/0 k 3/3"}, got.waves)
	assert.Contains(t, got.messages, `load-addresses.txt: line 2: "7f00" is not an address`)
}

func TestMarkersThatFollowTheWaves(t *testing.T) {
	for _, padding := range []int{0, 1 << 20} { // within the first look, and beyond it
		head := run("sv")
		head.EnableMarkers(0)
		tail := encode.New(9)
		tail.Load(0, 1, base, 1<<16)
		filler := bytes.Repeat([]byte{0x10, 0}, padding/2+5) // so many zeros would be damage
		stream := bytes.Join([][]byte{head.Bytes(), filler, tail.Bytes()[18:]}, nil)
		assert.Equal(t, digest{waves: []string{"1/0 k 3/3"}}, read(t, att.Options{}, fileSet{streamName: stream, objectName: object("k", "sv")}.write(t)))
	}
}

func TestEnableWordOfAnotherEngine(t *testing.T) {
	s := run("sv")
	s.Load(0, 1, base, 1<<16)
	dir := fileSet{streamName: s.Bytes()}.write(t)
	assert.Equal(t, []string{"1/0 0 / 0x7f0000001100 0/3"}, read(t, att.Options{}, dir).waves)

	dir = fileSet{streamName: s.Bytes(), "t_shader_engine_1_1.att": marked(1, "sv")}.write(t)
	assert.Equal(t, []string{"1/0 1 / 0x1100 0/3"}, read(t, att.Options{Engines: []int{0}}, dir).waves)
	assert.Equal(t, []string{"1/0 1 / 0x1100 0/3"}, read(t, att.Options{}, filepath.Join(dir, streamName)).waves)
}

func TestInferredPlacement(t *testing.T) {
	capture := fileSet{streamName: run("svw").Bytes(), objectName: object("wrong", "sww"), "t_gfx942_code_object_id_2.out": object("right", "svw")}
	got := read(t, att.Options{}, capture.write(t))
	assert.Equal(t, []string{"1/0 right 4/4"}, got.waves)
	assert.Regexp(t, "inferred that .*id_2.out was at 0x7f0000000000", got.messages)

	got = read(t, att.Options{}, capture.with(fileSet{objectName: object("twin", "svw")}).write(t))
	assert.Equal(t, []string{"1/0 0 / 0x7f0000001100 0/4"}, got.waves, "two placements fit")
	assert.Equal(t, []record.DiagnosticKind{record.MissingCode}, got.kinds)
}

func TestWrongCodeObjectIsNotUsed(t *testing.T) {
	got := read(t, att.Options{}, fileSet{streamName: marked(1, "svvw"), objectName: object("wrong", "swvv")}.write(t))
	assert.Equal(t, []string{"1/0 1 / 0x1100 0/5"}, got.waves)
	assert.Equal(t, []record.DiagnosticKind{record.WrongCode}, got.kinds)
	assert.Contains(t, got.messages, objectName+" is not the code that ran")

	got = read(t, att.Options{}, fileSet{streamName: marked(1, "sv"), objectName: []byte("version https://git-lfs.github.com/spec/v1\n")}.write(t))
	assert.Regexp(t, objectName+".*LFS", got.messages)
}

func TestCodeOption(t *testing.T) {
	code := fileSet{"right.hsaco": object("right", "svw"), "copy.co": object("right", "svw"), "wrong.hsaco": object("wrong", "sww"), "notes": nil}.write(t)
	for _, stream := range [][]byte{marked(5, "svw"), run("svw").Bytes()} {
		dir := fileSet{streamName: stream}.write(t)
		got := read(t, att.Options{Code: []string{code}}, dir)
		assert.Equal(t, []string{"1/0 right 4/4"}, got.waves)
		assert.Equal(t, []record.DiagnosticKind{record.InferredAddress}, got.kinds)

		got = read(t, att.Options{Code: []string{filepath.Join(code, "wrong.hsaco")}}, dir)
		assert.True(t, strings.HasSuffix(got.waves[0], " 0/4"))
		assert.Contains(t, got.messages, "wrong.hsaco: not used")
	}
}

func TestLDSSizeOfAnUnknownChipIsFlagged(t *testing.T) {
	s := run("sv")
	s.Launch(60, encode.Launch{Address: base + entry, Rsrc2: 4 << 15})
	capture := fileSet{streamName: s.Bytes()}
	assert.Contains(t, read(t, att.Options{}, capture.write(t)).kinds, record.UnknownGPU)
	assert.NotContains(t, read(t, att.Options{}, capture.with(fileSet{objectName: object("k", "sv")}).write(t)).kinds, record.UnknownGPU)
}

// copyCase copies the files of a corpus case, but for those named.
func copyCase(t *testing.T, name string, except ...string) fileSet {
	f := fileSet{}
	for _, path := range corpus.Glob(t, name+"/*.*") {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		f[filepath.Base(path)] = content
	}
	for _, name := range except {
		require.Contains(t, f, name)
		delete(f, name)
	}
	return f
}

func TestRealCapturesWithoutTheirLoadAddresses(t *testing.T) {
	for _, list := range corpus.Glob(t, "*/load-addresses.txt") {
		name := filepath.Base(filepath.Dir(list))
		want, got := read(t, att.Options{}, filepath.Dir(list)), read(t, att.Options{}, copyCase(t, name, "load-addresses.txt").write(t))
		assert.Equal(t, want.waves, got.waves, name)
		assert.Contains(t, got.kinds, record.InferredAddress, name)
	}
}

func TestRealCaptureWithAnotherBuildOfItsKernel(t *testing.T) {
	const own = "49424_gfx950_code_object_id_4.out"
	other := copyCase(t, "gfx950-triton-gemm-b")["50136_gfx950_code_object_id_4.out"]
	bare := copyCase(t, "gfx950-triton-gemm-a", own)
	got := read(t, att.Options{}, bare.with(fileSet{own: other}).write(t))
	assert.Equal(t, []record.DiagnosticKind{record.WrongCode}, got.kinds)
	assert.Equal(t, "20/0 4 / 0x1800 0/8269", got.waves[0])

	builds := []string{filepath.Join(fileSet{"b.hsaco": other}.write(t), "b.hsaco"), filepath.Join(corpus.Case(t, "gfx950-triton-gemm-a"), own)}
	assert.Equal(t, "20/0 _gemm_afp4_wfp4_kernel 8269/8269", read(t, att.Options{Code: builds}, bare.write(t)).waves[0])
}

func TestRealCaptureWhoseStreamsLackTheEnableWord(t *testing.T) {
	got := read(t, att.Options{}, corpus.Case(t, "gfx950-counters-32se"))
	assert.Len(t, got.waves, 16)
	assert.Empty(t, got.kinds)
	for _, wave := range got.waves {
		stitched, all, _ := strings.Cut(wave[strings.LastIndex(wave, " ")+1:], "/")
		assert.Equal(t, all, stitched, wave)
	}
}

func TestKernelThatMissedTheTracedUnit(t *testing.T) {
	s := encode.New(9)
	s.Traced.CU = 1
	for _, cu := range []uint8{2, 3, 4, 7} {
		s.Start(100, record.Place{CU: cu}).End(200)
	}
	assert.Contains(t, read(t, att.Options{}, fileSet{streamName: s.Bytes()}.write(t)).messages,
		"missed the target CU (CU 1), so there are no instructions; its waves ran on SE 0 CU 2-4, 7;")
	assert.Contains(t, read(t, att.Options{}, corpus.Streams(t, "gfx1100-no-detailed-wave")).messages,
		"missed the target CU (SA 0 WGP 0 SIMD 0), so there are no instructions; its waves ran on SE 0 SA 0 WGP 0 SIMD 2;")
}
