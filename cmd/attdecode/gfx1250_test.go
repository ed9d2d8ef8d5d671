package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/gfx1250test"
)

func TestGfx1250IsNotHeldToRadeonPeaks(t *testing.T) {
	status, stdout, _ := runAnalysis(t, "explain", gfx1250test.Write(t))
	assert.Equal(t, exitOK, status)
	assert.Regexp(t, `matrix f4 .* 65,536`, stdout)
	assert.NotRegexp(t, `vector memory .* bytes|too small to fill`, stdout)
}

func TestGfx1250RegistersAreSaidToBeUnmodelled(t *testing.T) {
	assert.Contains(t, invoke(t, "registers", gfx1250test.Write(t)).stdout, "not modelled for gfx1250")
}

func TestEveryGfx1250ResultCarriesTheNote(t *testing.T) {
	dir := gfx1250test.Write(t)
	for _, command := range append([]string{"summary", "explain", "timeline", "diff"}, analysisCommands...) {
		inputs := []string{dir}
		if command == "diff" {
			inputs = append(inputs, dir)
		}
		status, stdout, stderr := runAnalysis(t, command, inputs...)
		assert.Equal(t, exitOK, status, command)
		assert.Regexp(t, `no real capture has checked .* with 0 mismatches`, stdout+stderr, command)
		_, stdout, _ = runAnalysis(t, command+" --json", inputs...)
		assert.Contains(t, stdout, "unverified_format", command)
	}
	for _, command := range []string{"report", "export --format arrow", "export --format perfetto", "export --format pprof", "export --format viewer"} {
		status, printed := exportLine(t, command, "-o", filepath.Join(t.TempDir(), "out"), dir)
		assert.Equal(t, exitOK, status, printed)
		assert.Contains(t, printed, "no real capture has checked", command)
	}
}

// Without our extension, a directory says only that its GPU is of generation 12.
func TestGfx1250ViewerDirectoryIsToldByItsMnemonics(t *testing.T) {
	raw, out := gfx1250test.Write(t), filepath.Join(t.TempDir(), "out")
	status, printed := exportLine(t, "export --format viewer -o", out, raw)
	require.Equal(t, exitOK, status, printed)
	_, want, _ := runAnalysis(t, "waits", raw)

	indexes, err := filepath.Glob(filepath.Join(out, "*", "filenames.json"))
	require.NoError(t, err)
	require.Len(t, indexes, 1)
	text, err := os.ReadFile(indexes[0])
	require.NoError(t, err)
	var index map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(text, &index))
	require.Contains(t, index, "attkit")
	delete(index, "attkit")
	text, err = json.Marshal(index)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(indexes[0], text, 0o666))

	status, got, stderr := runAnalysis(t, "waits", out)
	assert.Equal(t, exitOK, status)
	assert.Equal(t, want, got)
	assert.NotContains(t, stderr, "warning")
	assert.NotContains(t, stderr, "no real capture", "AMD's decoder wrote such a directory")
}
