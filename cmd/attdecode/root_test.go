package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/demo"
	"github.com/attkit/attkit/internal/testkit/corpus"
)

const demoStreamName = "synthetic_1_shader_engine_0_1.att"

var demoFiles = sync.OnceValues(func() (map[string][]byte, error) { return demo.Files(false) })

func saveDemo(t *testing.T) string {
	files, err := demoFiles()
	require.NoError(t, err)
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o666))
	}
	return dir
}

type outcome struct {
	status         int
	stdout, stderr string
}

func invoke(t *testing.T, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := run(t.Context(), append([]string{}, args...), strings.NewReader(""), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func changeFile(t *testing.T, path string, change func([]byte) []byte) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, change(content), 0o666))
}

func TestDemoIsLabelledAndCanBeSaved(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "saved")
	printed, saved := invoke(t, "demo"), invoke(t, "demo", "-o", dir)
	again := invoke(t, dir)
	for _, o := range []outcome{printed, saved, again} {
		assert.Equal(t, exitOK, o.status)
		assert.Empty(t, o.stderr)
		assert.Regexp(t, `(?s)synthetic_tiled_gemm.*synthetic trace.*320 waves, 56 instruction-traced.*s_waitcnt.*tiled_gemm.cl:\d+`, o.stdout)
	}
}

func TestExitStatuses(t *testing.T) {
	whole, cut, noCode := saveDemo(t), saveDemo(t), saveDemo(t)
	changeFile(t, filepath.Join(cut, demoStreamName), func(b []byte) []byte { return b[:8+32*5000] })
	require.NoError(t, os.Remove(filepath.Join(noCode, "synthetic_gfx942_code_object_id_1.out")))
	out := filepath.Join(t.TempDir(), "out")
	for _, c := range []struct {
		args   []string
		status int
		stderr string
	}{
		{[]string{"--version"}, exitOK, "^$"},
		{[]string{noCode}, exitOK, "warning: .*code object 1 cannot be read"},
		{[]string{cut}, exitDataLost, "error: .*" + demoStreamName + ": the stream lacks the end"},
		{[]string{"--json", cut}, exitDataLost, "lacks the end"},
		{[]string{"export", "--format", "arrow", "-o", out, cut}, exitDataLost, "lacks the end"},
		{[]string{"--se", "1", cut}, exitOK, "^$"},
		{[]string{t.TempDir()}, exitNoResult, "no thread trace is there"},
		{[]string{"--kernel", "absent", whole}, exitNoResult, "synthetic_tiled_gemm"},
		{[]string{"-"}, exitNoResult, "standard input: .*empty"},
		{nil, exitUsage, "no input given"},
		{[]string{"exprot", whole}, exitUsage, `did you mean "export"`},
		{[]string{"--colour", whole}, exitUsage, "unknown flag"},
		{[]string{"--se", "2-1", whole}, exitUsage, "not a number or a range"},
		{[]string{"--kernel", "(", whole}, exitUsage, "backslash"},
		{[]string{"--load", "k.hsaco", whole}, exitUsage, "FILE@ADDRESS"},
		{[]string{"export", whole}, exitUsage, "output"},
		{[]string{"export", "--format", "xml", "-o", out, whole}, exitUsage, "arrow"},
	} {
		o := invoke(t, c.args...)
		assert.Equal(t, c.status, o.status, c.args)
		assert.Regexp(t, c.stderr, o.stderr, c.args)
	}
}

func TestSummaryOfRealDamage(t *testing.T) {
	o := invoke(t, corpus.Streams(t, "gfx9-damaged"))
	assert.Equal(t, exitNoResult, o.status)
	assert.Contains(t, o.stderr, "_se1.att: damaged")
}

func TestKernelNamesCannotDriveTheTerminal(t *testing.T) {
	dir := saveDemo(t)
	changeFile(t, filepath.Join(dir, "synthetic_gfx942_code_object_id_1.out"), func(b []byte) []byte {
		return bytes.ReplaceAll(bytes.ReplaceAll(b, []byte("synthetic_"), []byte("\x1b[2J\a\xffevil")), []byte("tiled_gemm.cl"), []byte("\x1b[31m_gemm.cl"))
	})
	for _, command := range []string{"--jobs=1", "hotspots", "annotate", "loops", "waits", "occupancy", "waves", "--kernel=absent"} {
		o := invoke(t, command, dir)
		assert.Contains(t, o.stdout+o.stderr, "evil", command)
		assert.False(t, strings.ContainsAny(o.stdout+o.stderr, "\x1b\a"), command)
	}
	assert.True(t, json.Valid([]byte(invoke(t, "--json", dir).stdout)))
}

func TestTokens(t *testing.T) {
	dir := saveDemo(t)
	changeFile(t, filepath.Join(dir, demoStreamName), func(b []byte) []byte { return b[:8+32] })
	text := invoke(t, "tokens", "--se", "0", dir)
	assert.Regexp(t, `\n +0 +0  HEADER chip=4 simds=15 cu=1 se=0 double_buffered=0\n +8 +0  MISC kind=1\n +10 +0  STAMP value=0x10000000000\n`, text.stdout)

	lines := strings.Split(invoke(t, "tokens", "--json", "--se", "0", dir).stdout, "\n")
	path, _ := json.Marshal(filepath.Join(dir, demoStreamName))
	assert.JSONEq(t, `{"path":`+string(path)+`,"dispatch":1,"se":0,"bit_offset":64,"bits":16,"time":0,"kind":"MISC","fields":{"kind":1}}`, lines[1])
}

func TestViewerDirectoryHasNoTokens(t *testing.T) {
	dir := t.TempDir()
	require.Equal(t, exitOK, invoke(t, "export", "--format", "viewer", "-o", dir, saveDemo(t)).status)
	o := invoke(t, "tokens", dir)
	assert.Equal(t, exitNoResult, o.status)
	assert.Contains(t, o.stderr, "no raw stream")
}

func TestShellCompletion(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		assert.Contains(t, invoke(t, "completion", shell).stdout, "__complete", shell)
	}
	assert.Regexp(t, `(?m)^export\t`, invoke(t, "__complete", "ex").stdout)
	assert.Regexp(t, `(?m)^packed-occupancy`, invoke(t, "__complete", "export", "--format", "").stdout)
}
