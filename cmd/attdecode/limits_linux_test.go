//go:build !race

package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

// The race detector's own memory would not fit under the cap.

// runCapped runs attdecode with 1 GB of writable memory, and returns all that it says.
func runCapped(t *testing.T, args ...string) (output string, status int) {
	t.Helper()
	cmd, stderr, _ := program(t, append([]string{"--jobs", "2"}, args...)...)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -d 976562 && exec "$0" "$@"`}, cmd.Args...)
	stdout, _ := cmd.Output()
	require.NotContains(t, stderr.String(), "goroutine ", "%v", args)
	return string(stdout) + stderr.String(), cmd.ProcessState.ExitCode()
}

// gzipped compresses the head, and then a block many times over.
func gzipped(head, block []byte, times int) []byte {
	member := func(content []byte) []byte {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, _ = w.Write(content)
		w.Close()
		return out.Bytes()
	}
	return slices.Concat(member(head), bytes.Repeat(member(block), times))
}

func tarHeader(t *testing.T, header tar.Header) []byte {
	var out bytes.Buffer
	header.Format = tar.FormatGNU
	require.NoError(t, tar.NewWriter(&out).WriteHeader(&header))
	return out.Bytes()
}

// zipOf lists one empty file many times, each with a size that it does not have.
func zipOf(t *testing.T, times int, size uint64) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	_, err := w.CreateRaw(&zip.FileHeader{Name: "a", UncompressedSize64: size})
	require.NoError(t, err)
	require.NoError(t, w.Close())
	const endSize, countsAt, directorySizeAt = 22, 8, 12
	one := out.Bytes()
	if times == 1 {
		return one
	}
	files, end := bytes.Index(one, []byte("PK\x01\x02")), slices.Clone(one[len(one)-endSize:])
	directory := bytes.Repeat(one[files:len(one)-endSize], times)
	binary.LittleEndian.PutUint32(end[countsAt:], uint32(uint16(times))*0x10001)
	binary.LittleEndian.PutUint32(end[directorySizeAt:], uint32(len(directory)))
	return slices.Concat(one[:files], directory, end)
}

func TestArchivesPastTheLimitsAreRefused(t *testing.T) {
	folder := tarHeader(t, tar.Header{Name: "d", Typeflag: tar.TypeDir})
	for name, content := range map[string][]byte{
		"large.tar":   tarHeader(t, tar.Header{Name: "a.att", Size: 65 << 30}),
		"many.tar.gz": gzipped(folder, bytes.Repeat(folder, 10_000), 101),
		"large.zip":   zipOf(t, 1, 65<<30),
		"many.zip":    zipOf(t, 4_000_000, 0),
	} {
		output, status := runCapped(t, filepath.Join(exporttest.Save(t, map[string][]byte{name: content}), name))
		assert.Equal(t, exitNoResult, status, name)
		assert.Contains(t, output, name+": it holds more than 64 GiB or 1000000 files; unpack it yourself")
	}
}

func TestFilesPastTheLimitsCostNoGoodStream(t *testing.T) {
	const object = "synthetic_gfx942_code_object_id_1.out"
	files, err := demoFiles()
	require.NoError(t, err)
	manySections := slices.Clone(files[object])
	binary.LittleEndian.PutUint16(manySections[0x3C:], 0) // the first section's size then has their number
	binary.LittleEndian.PutUint64(manySections[binary.LittleEndian.Uint64(manySections[0x28:])+0x20:], 1<<40)
	rgp := append([]byte("B00P"), make([]byte, 52)...)
	rgp[16] = 56
	emptyChunk := []byte{99, 0, 0, 0, 0, 0, 0, 0, 16, 0, 0, 0, 0, 0, 0, 0}

	for _, c := range []struct {
		name    string
		content []byte
		// size, if set, lengthens the file with a hole.
		size int64
		want string
	}{
		{object, files[object], 5 << 30, "larger than the 1024 MiB"},
		{object, gzipped(files[object], make([]byte, 16<<20), 200), 0, "larger than the 1024 MiB"},
		{object, manySections, 0, "sections"},
		{"load-addresses.txt", nil, 5 << 30, "larger than the 16 MiB"},
		{"synthetic_attcapture.json", gzipped([]byte("["), bytes.Repeat([]byte("["), 1<<20), 4000), 0, "larger than 256 MiB"},
		{"synthetic_attcapture.json", bytes.Repeat([]byte(`{"a":`), 2<<20), 0, "depth"},
		{"synthetic_1_shader_engine_5_1.att", []byte{0x28, 0xb5, 0x2f, 0xfd, 0, 21 << 3, 9, 0, 0, 0}, 0, "window"},
		{"frame.rgp", append(rgp, bytes.Repeat(emptyChunk, 1<<20+1)...), 0, "more than 1048576 chunks"},
	} {
		dir := saveDemo(t)
		path := filepath.Join(dir, c.name)
		require.NoError(t, os.WriteFile(path, c.content, 0o666))
		require.NoError(t, os.Truncate(path, max(c.size, int64(len(c.content)))))
		output, status := runCapped(t, "--json", dir)
		assert.Contains(t, []int{exitOK, exitDataLost}, status, c.name)
		assert.Regexp(t, c.name+".*"+c.want, output)
		assert.Regexp(t, `"detailed_waves": [1-9]`, output[:min(200, len(output))], c.name)
	}
}

func TestBundlePastTheLimitsIsRefused(t *testing.T) {
	bundle := binary.LittleEndian.AppendUint64([]byte("__CLANG_OFFLOAD_BUNDLE__"), 1<<40)
	output, status := runCapped(t, "disasm", filepath.Join(exporttest.Save(t, map[string][]byte{"code.co": bundle}), "code.co"))
	assert.Equal(t, exitNoResult, status)
	assert.Regexp(t, "code.co: the offload bundle at byte 0: its header is damaged", output)
}

func TestViewerDirectoriesPastTheLimits(t *testing.T) {
	rows := []byte(`{"code":[`)
	for i := range 1<<20 + 1 {
		rows = fmt.Appendf(rows, `["v_mov_b32_e32 v0, %d",0,%[1]d,"k.hip:%[1]d",1,%d],`, i+1, 4096+4*i)
	}
	const wave = `"0":["se0_sm0_sl0_wv0.json",0,0],`
	for _, c := range []struct {
		name    string
		content []byte
		want    string
	}{
		{"code.json", rows, "more than 1048576 rows"},
		{"code.json", gzipped([]byte(`{"code":[["`), bytes.Repeat([]byte("a"), 16<<20), 200), "longer than 64 MiB"},
		{"occupancy.json", gzipped([]byte(`{"dispatches":`), bytes.Repeat([]byte("["), 16<<20), 200), "longer than 64 MiB"},
		{"filenames.json", gzipped([]byte(`{"gfxip":9,"wave_filenames":{"0":{"0":{"0":{`), bytes.Repeat([]byte(wave), 1<<16), 200), "more than 2097152 waves"},
	} {
		out := t.TempDir()
		exportLine(t, "export --format viewer -o", out, exporttest.Demo(t))
		path := filepath.Join(out, "ui_output_agent_1_dispatch_1", c.name)
		require.FileExists(t, path)
		require.NoError(t, os.WriteFile(path, c.content, 0o666))
		output, _ := runCapped(t, "--json", out)
		assert.Regexp(t, c.name+".*"+c.want, output)
	}
}

const (
	floodBase, floodEntry = 0x7f00_0000_0000, 0x1000
	vMov, sEndpgm         = 0x7e000280, 0xbf810000
)

// manyKernels runs one wave of each of some kernels, which have that many instructions.
func manyKernels(kernels, length int) map[string][]byte {
	body := elftest.Pack(nil, append(slices.Repeat([]uint32{vMov}, length-1), sEndpgm))
	body = append(body, make([]byte, -len(body)&255)...)
	object := elftest.Object{Mach: elftest.GFX942, Sections: []elftest.Section{elftest.Text(floodEntry, bytes.Repeat(body, kernels))}}
	s, time := encode.New(9), int64(100)
	s.EnableMarkers(0)
	s.Load(0, 1, floodBase, 1<<30)
	for k := range kernels {
		entry := uint64(floodEntry + k*len(body))
		object.Symbols = append(object.Symbols, elftest.Symbol{Name: "synthetic", Type: elf.STT_FUNC, Value: entry, Size: uint64(4 * length)})
		s.Launch(time, encode.Launch{Address: floodBase + entry})
		w := s.Start(time, record.Place{})
		for range length - 1 {
			time += 4
			w.Issue(time, record.CategoryVALU)
		}
		w.Issue(time+4, record.CategoryMessage)
		time += 12
		w.End(time)
	}
	return map[string][]byte{"p_1_shader_engine_0_1.att": s.Bytes(), "p_gfx942_code_object_id_1.out": object.Bytes()}
}

func TestKernelsPastTheLimitAreReported(t *testing.T) {
	dir := exporttest.Save(t, manyKernels(70_000, 2))
	output, status := runCapped(t, "hotspots", dir)
	assert.Equal(t, exitDataLost, status)
	assert.Contains(t, output, "more than 8192 kernel addresses, and the rest are left unknown")
}

func TestEachOfManyKernelsIsTriedAndCounted(t *testing.T) {
	const kernels, length = 300, 64
	files := manyKernels(kernels, length)
	output, status := runCapped(t, "--json", exporttest.Save(t, files))
	assert.Equal(t, exitOK, status)
	assert.Equal(t, kernels, strings.Count(output, fmt.Sprintf(`"instructions": %d,`, length)))
	assert.Equal(t, kernels, strings.Count(output, `"unresolved_instructions": 0,`))

	object := files["p_gfx942_code_object_id_1.out"]
	const sBranch = 0xbf820000
	binary.LittleEndian.PutUint32(object[bytes.LastIndex(object, elftest.Pack(nil, []uint32{vMov, vMov, sEndpgm})):], sBranch)
	output, _ = runCapped(t, "--json", exporttest.Save(t, files))
	assert.Contains(t, output, fmt.Sprintf("the waves that start at %#x do not follow it", floodEntry+(kernels-1)*length*4))
}

// flood repeats some tokens for megabytes, after a wave's start in every slot.
func flood(generation int, tokens func(*encode.Stream)) map[string][]byte {
	s, repeated := encode.New(generation), encode.New(generation)
	s.Launch(0, encode.Launch{Address: floodBase})
	for slot := range uint8(token.Gfx9Slots) {
		s.Start(0, record.Place{Slot: slot})
	}
	for range 1000 {
		tokens(repeated)
	}
	block := repeated.Bytes()[token.HeaderSize:]
	return map[string][]byte{"flood.att": append(s.Bytes(), bytes.Repeat(block, 2<<20/len(block))...)}
}

// No hardware writes these streams. Each is the worst of its kind for some table.
func TestExtremeStreamsFitTheCap(t *testing.T) {
	tinyWaves := func(s *encode.Stream) { s.Start(0, record.Place{Slot: 1}).End(0) }
	for name, files := range map[string]map[string][]byte{
		"long kernels":        manyKernels(1000, 120),
		"tiny gfx9 waves":     flood(9, tinyWaves),
		"tiny gfx12 waves":    flood(12, tinyWaves),
		"issues with no kind": flood(9, func(s *encode.Stream) { s.Token(0, token.Issue, encode.Fields{"statuses": 0xAAAAA}) }),
		"waits of every wave": flood(12, func(s *encode.Stream) { s.Token(0, token.ImmedMask, encode.Fields{"mask": 0xFFFF}) }),
	} {
		t.Run(name, func(t *testing.T) {
			dir, out := exporttest.Save(t, files), filepath.Join(t.TempDir(), "out")
			for _, command := range [][]string{
				{"report", "-o", filepath.Join(out, "report.html")}, {"export", "--format", "arrow", "-o", out}, {"export", "--format", "pprof", "-o", out},
			} {
				_, status := runCapped(t, append(command, dir)...)
				assert.Contains(t, []int{exitOK, exitDataLost}, status, command)
			}
		})
	}
}
