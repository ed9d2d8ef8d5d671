package main

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/exporttest"
)

// exportLine runs a command line, and returns its status and all that it printed.
func exportLine(t *testing.T, line string, paths ...string) (status int, printed string) {
	var out strings.Builder
	return run(t.Context(), append(strings.Fields(line), paths...), nil, &out, &out), out.String()
}

func TestExportUsage(t *testing.T) {
	t.Chdir(exporttest.Eventful(t))
	for line, message := range map[string]string{
		"--format svg -o out":                       "is none of arrow, csv",
		"--compression gzip -o out":                 "is none of lz4, none, zstd",
		"--format csv --compression zstd -o out":    "--compression is for --format arrow only",
		"--cycles -o out":                           "--cycles is for --format perfetto only",
		"--format perfetto --categories x -o out":   "is none of waves,",
		"--format perfetto --max-events -1 -o out":  "must not be negative",
		"--format viewer -o -":                      "must name a folder",
		"--format pprof --json -o -":                "binary data",
		"--wave 5-3 -o out":                         "not a number or a range",
		"--wave 99999999999999999999999999 -o out ": "not a number or a range",
		"--time 500 -o out":                         "not a range of cycles",
		"--time -0 -o out":                          "not a range of cycles",
	} {
		status, printed := exportLine(t, "export "+line, ".")
		assert.Equal(t, exitUsage, status, line)
		assert.Contains(t, printed, message)
		assert.NoDirExists(t, "out")
	}
}

func TestExportRanges(t *testing.T) {
	var waves waveRanges
	require.NoError(t, waves.Set("0,4-6, 9-"))
	assert.Equal(t, waveRanges{{From: 0, To: 1}, {From: 4, To: 7}, {From: 9}}, waves)
	for text, want := range map[string]export.Range{"10-20": {From: 10, To: 20}, "10-": {From: 10}, "-20": {To: 20}} {
		var got timeRange
		require.NoError(t, got.Set(text))
		assert.Equal(t, want, export.Range(got))
	}
}

func TestExportOfOneFile(t *testing.T) {
	input := exporttest.Eventful(t)
	t.Chdir(t.TempDir())
	for _, line := range []string{"pprof -o named", "pprof -o .", "perfetto -o new/"} {
		status, printed := exportLine(t, "export --format "+line, input)
		assert.Equal(t, exitDataLost, status, printed)
	}
	files := exporttest.Files(t, ".")
	assert.Equal(t, []string{"named", "new/trace.pftrace", "trace.pb.gz"}, slices.Sorted(maps.Keys(files)))
	_, printed := exportLine(t, "export --format pprof -o -", input)
	assert.True(t, strings.HasPrefix(printed, files["named"]+"attdecode: "))

	status, printed := exportLine(t, "export -o named", input)
	assert.Equal(t, exitNoResult, status)
	assert.Contains(t, printed, "it is a file")
}

// hotspotsOf returns the costs by instruction, without what names the input.
func hotspotsOf(t *testing.T, input string) (costs []map[string]any) {
	var stdout, stderr strings.Builder
	require.Equal(t, exitOK, run(t.Context(), []string{"hotspots", "--json", input}, nil, &stdout, &stderr), stderr.String())
	var result struct{ Instructions []map[string]any }
	require.NoError(t, json.Unmarshal([]byte(stdout.String()), &result))
	require.NotEmpty(t, result.Instructions)
	return result.Instructions
}

func TestViewerExportGivesTheSameHotspots(t *testing.T) {
	check := func(input string) {
		out := t.TempDir()
		status, printed := exportLine(t, "export --format viewer -o", out, input)
		require.Equal(t, exitOK, status, printed)
		assert.Equal(t, hotspotsOf(t, input), hotspotsOf(t, out), input)
	}
	twice := exporttest.Files(t, exporttest.Demo(t))
	twice["synthetic_1_shader_engine_0_2.att"] = twice["synthetic_1_shader_engine_0_1.att"]
	check(exporttest.Save(t, twice)) // two dispatches of one kernel are summed
	for _, name := range []string{"gfx950-triton-gemm-b", "gfx1201-gemm", "gfx1100-odd-encodings", "gfx1100-rgp-branch"} {
		check(corpus.Case(t, name))
	}
}

func TestViewerDirectoryAlone(t *testing.T) {
	input := corpus.Case(t, "gfx942-viewer-only")
	for command, want := range map[string]string{"": "32,392 instructions", "loops": "micro_tk"} {
		status, printed := exportLine(t, command, input)
		assert.Equal(t, exitOK, status)
		assert.Contains(t, printed, want)
	}
	_, printed := exportLine(t, "annotate", filepath.Join(corpus.Case(t, "gfx950-triton-gemm-a"), "published"))
	assert.Contains(t, printed, "tl.dot_scaled", "source text comes from the directory's copies")
}

func TestExportCommandsInTheDocs(t *testing.T) {
	var pages string
	for _, name := range []string{"exports.md", "notebooks.md"} {
		page, err := os.ReadFile(filepath.Join("..", "..", "docs", name))
		require.NoError(t, err)
		pages += string(page)
	}
	t.Chdir(t.TempDir())
	lines := regexp.MustCompile(`(?m)^attdecode (.*?)\r?$`).FindAllStringSubmatch(pages, -1)
	require.NotEmpty(t, lines)
	for _, line := range lines {
		status, printed := exportLine(t, line[1])
		assert.Equal(t, exitOK, status, "%s\n%s", line[0], printed)
	}
}
