package report_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export/report"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

func write(t *testing.T, input string, jobs int, options report.Options) []byte {
	var out bytes.Buffer
	require.NoError(t, report.Write(t.Context(), &out, report.Input{Trace: openTrace(t, input, att.Options{Jobs: jobs})}, options))
	return out.Bytes()
}

func TestSameBytesForAnyNumberOfJobs(t *testing.T) {
	input := saveDemo(t, false)
	for _, options := range []report.Options{{}, {DetailBytes: 30_000}} {
		assert.True(t, bytes.Equal(write(t, input, 1, options), write(t, input, 5, options)))
	}
}

func TestSizeOfARealReport(t *testing.T) {
	assert.Less(t, len(write(t, corpus.Case(t, "gfx950-triton-gemm-a"), 0, report.Options{})), 5_000_000)
}

func TestErrors(t *testing.T) {
	input := report.Input{Trace: openTrace(t, saveDemo(t, false), att.Options{})}
	assert.ErrorContains(t, report.Write(t.Context(), io.Discard, input, report.Options{DetailBytes: -1}), "DetailBytes")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	var out bytes.Buffer
	assert.ErrorIs(t, report.Write(cancelled, &out, input, report.Options{}), context.Canceled)
	assert.Zero(t, out.Len())

	reader, writer := io.Pipe()
	reader.Close()
	assert.ErrorIs(t, report.Write(t.Context(), writer, input, report.Options{}), io.ErrClosedPipe)
}

// Dispatch 7 is the smallest, but the only one of its kernel.
func TestManyDispatches(t *testing.T) {
	dir := t.TempDir()
	for id := int64(1); id <= 1100; id++ {
		launch, life := encode.Launch{Address: 0x1000, Workgroup: [3]uint32{64, 1, 1}}, 400+4*id
		if id == 7 {
			launch.Address, life = 0x2000, 100
		}
		stream := encode.New(9)
		stream.Launch(0, launch)
		wave := stream.Start(100, record.Place{})
		wave.Issue(120, record.CategoryVALU)
		wave.End(100 + life)
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("1_1_shader_engine_0_%d.att", id)), stream.Bytes(), 0o666))
	}
	b := newTab(t).open(dir)
	assert.Contains(t, b.text("#kernels .caption"), "1,100 waves, 1,100 instruction-traced, 1,100 instructions")
	for _, admission := range []string{"1,000 of 1,100 dispatches are listed", "kept for 48 dispatches", "has 48 of 1,100 instructions"} {
		assert.Contains(t, b.text("#contents"), admission)
	}
	rows := b.table("#kernels tbody tr")
	assert.Equal(t, []string{"1100", "7", "1099"}, []string{rows[0][1], rows[1][1], rows[2][1]})

	b.click("#kernels tbody .link")
	assert.Equal(t, "100", b.text("#kernel-cycles b"))
	b.visit("view=timeline&dispatch=500")
	assert.Contains(t, b.text(".timeline .empty"), "left out")
}

func TestCommand(t *testing.T) {
	input, output := saveDemo(t, false), filepath.Join(t.TempDir(), "new", "page.html")
	written := jsonOf[object](t, "report", "-o", output, input)
	page, err := os.ReadFile(output)
	require.NoError(t, err)
	assert.Equal(t, object{"output": output, "bytes": float64(len(page)), "diagnostics": []any{}}, written)
	assert.True(t, bytes.Equal(page, result(t, "report", "-o", "-", input)))

	for complaint, args := range map[string][]string{
		"two inputs":       {"--diff", input},
		"from 0 to 64":     {"--detail-size", "NaN", input},
		"name a file":      {"-o", input, input},
		"is also an input": {"-o", output, output},
		"standard output":  {"-o", "-", "--json", input},
	} {
		_, stderr, status := attdecode(t, append([]string{"report"}, args...)...)
		assert.Equal(t, 2, status, args)
		assert.Contains(t, stderr, complaint)
	}

	_, _, status := attdecode(t, "report", "-o", output, "--kernel", "no such kernel", input)
	assert.Equal(t, 1, status)
	kept, err := os.ReadFile(output)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(page, kept), "a failure leaves the earlier report")
}

func TestPageNamesSourceFromOutside(t *testing.T) {
	input := saveDemo(t, false)
	assert.NotContains(t, newTab(t).open(input).text("#contents"), "outside")

	elsewhere, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	source := filepath.Join(input, "tiled_gemm.cl")
	for name, said := range map[string]string{"<b>.cl": "from outside the inputs and --source-dir: ", ".netrc": "their text was left out: "} {
		target := filepath.Join(elsewhere, name)
		if os.WriteFile(target, []byte("made up"), 0o600) != nil || os.Remove(source) != nil || os.Symlink(target, source) != nil {
			t.Skip("this system has no links, or no such names")
		}
		assert.Contains(t, newTab(t).open(input).text("#contents"), said+target)
	}
}

// Without a code object, only the launches' names tell the two kernels apart.
func TestTwoKernelsAtOneAddressAreBothListed(t *testing.T) {
	dir := t.TempDir()
	for id, name := range []string{"first", "second"} {
		s := encode.New(9)
		s.Launch(40, encode.Launch{Address: 0x1000, Workgroup: [3]uint32{64, 1, 1}})
		s.Start(100, record.Place{}).End(400 - 100*int64(id))
		prefix := filepath.Join(dir, fmt.Sprint("app_v", id))
		require.NoError(t, os.WriteFile(prefix+"_se0.att", s.Bytes(), 0o600))
		require.NoError(t, os.WriteFile(prefix+"_kernel.txt", []byte("dispatch[1]: "+name+".kd\n"), 0o600))
	}
	index := indexOf(t, write(t, dir, 0, report.Options{})).list("traces")[0]
	assert.Len(t, index.list("kernels"), 2)
	for id, dispatch := range index.list("dispatches") {
		assert.EqualValues(t, id, dispatch.list("runs")[0].number("kernel_id"))
	}
}

// indexOf returns the last part of a page, which lists its kernels and dispatches.
func indexOf(t *testing.T, page []byte) (index object) {
	parts := regexp.MustCompile(`octet-stream">([^<]*)<`).FindAllSubmatch(page, -1)
	text, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(parts[len(parts)-1][1])))
	require.NoError(t, err)
	require.NoError(t, json.NewDecoder(text).Decode(&index))
	return index
}
