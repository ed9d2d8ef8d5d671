package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/demo"
	"github.com/attkit/attkit/internal/table/arrowfile"
	"github.com/attkit/attkit/internal/testkit/corpus"
)

var analysisCommands = []string{
	"hotspots", "hotspots --by block", "hotspots --by line", "hotspots --by outer-line", "hotspots --by function", "hotspots --by class",
	"annotate", "loops", "waits", "occupancy --units", "waves", "counters", "markers", "memory", "registers",
}

func runAnalysis(t *testing.T, command string, more ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errors strings.Builder
	status = run(t.Context(), append(strings.Fields(command), more...), nil, &out, &errors)
	return status, out.String(), errors.String()
}

func plainAndTuned(t *testing.T) (plain, tuned string) {
	t.Helper()
	plain, tuned = t.TempDir(), t.TempDir()
	require.NoError(t, demo.Save(plain, false))
	require.NoError(t, demo.Save(tuned, true))
	return plain, tuned
}

func TestAnalysisText(t *testing.T) {
	plain, _ := plainAndTuned(t)
	for command, want := range map[string]string{
		"":                          `(?s)Bound +.*Loads are issued too late.*attdecode waits .*Matrix +busy`,
		"hotspots --top 2":          `exposed +share +cycles.*\n.*s_waitcnt vmcnt.*tiled_gemm.cl:\d+\n.*\nand \d+ more instructions`,
		"hotspots --by line":        `(?s)lines cover .*tiled_gemm.cl:\d+ +\S`,
		"hotspots --by class":       `class\n.*vector memory\n`,
		"annotate":                  `(?s)┌ loop to 0x\w+: 32 trips.*│ ; tiled_gemm.cl:\d+.*v_mfma.*s_cbranch_\w+ 0x\w+  taken 96.9%`,
		"loops":                     `(?s)prologue .*Phases between barriers.*per SIMD .*= matrix cycles /`,
		"waits":                     `(?s)← global_load.* cycles, \d+ instr\..*last to arrive`,
		"occupancy --units":         `(?s)limited by VGPRs and LDS.*SE 1 .*SA 0 CU 5 .*█`,
		"waves":                     `(?s)Wave duration in cycles.*█.*slowest instruction-traced waves`,
		"counters":                  `no counter samples`,
		"markers":                   `no markers`,
		"waits --se 0 --kernel emm": `Barriers`,
	} {
		status, stdout, stderr := runAnalysis(t, command, plain)
		assert.Equal(t, exitOK, status, command)
		assert.Regexp(t, want, stdout, command)
		assert.Empty(t, stderr, command)
	}
}

func TestAnalysisJSONAndTablesAgree(t *testing.T) {
	plain, tuned := plainAndTuned(t)
	for _, command := range append([]string{"diff " + tuned}, analysisCommands...) {
		dir, name := t.TempDir(), strings.Fields(command)[0]
		status, stdout, stderr := runAnalysis(t, command, "--json", "-o", dir, plain)
		require.Equal(t, exitOK, status, stderr)
		var result map[string]any
		require.NoError(t, json.Unmarshal([]byte(stdout), &result), command)
		assert.Equal(t, []any{}, result["diagnostics"], command)

		for key, value := range result {
			rows, isList := value.([]any)
			if !isList {
				continue
			}
			file := map[bool]string{false: name + "_" + key, true: name}[key == name]
			if renamed := map[string]string{"waves": "waves_lifetimes", "counters": "counters_totals"}[file]; renamed != "" {
				file = renamed
			}
			table, err := arrowfile.Read(filepath.Join(dir, file+".arrow"))
			require.NoError(t, err, command)
			require.Equal(t, len(rows), table.Rows, file)
			for column, metadata := range table.FieldMetadata {
				assert.NotEmpty(t, metadata["unit"], column)
				for i, row := range rows {
					if number, ok := row.(map[string]any)[column].(float64); ok {
						require.InDelta(t, number, table.Columns[column][i], 1e-6, "%s.%s", file, column)
					}
				}
			}
		}
	}
}

func TestLoopsAndWaitsJSON(t *testing.T) {
	plain, _ := plainAndTuned(t)
	var result struct{ Loops, Waits []map[string]any }
	for _, command := range []string{"loops --json", "waits --json --top 2"} {
		_, stdout, _ := runAnalysis(t, command, plain)
		require.NoError(t, json.Unmarshal([]byte(stdout), &result))
	}
	for _, field := range []string{"start_pc", "end_pc", "iterations", "matrix_instructions", "kernel", "code_object"} {
		assert.NotZero(t, result.Loops[0][field], field)
	}
	require.Len(t, result.Waits, 2)
	for _, field := range []string{"pc", "stall", "code_object"} {
		assert.NotZero(t, result.Waits[0][field], field)
		assert.NotZero(t, result.Waits[0]["causes"].([]any)[0].(map[string]any)[field], field)
	}
}

func TestDiffGate(t *testing.T) {
	plain, tuned := plainAndTuned(t)
	const second = "synthetic_1_shader_engine_1_1.att"
	oneEngine, cut := t.TempDir(), saveDemo(t)
	require.NoError(t, os.Truncate(filepath.Join(cut, second), 20_000))
	for _, pattern := range []string{"*engine_0_1.att", "*.out"} {
		names, _ := filepath.Glob(filepath.Join(plain, pattern))
		content, err := os.ReadFile(names[0])
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(oneEngine, filepath.Base(names[0])), content, 0o600))
	}
	for _, c := range []struct {
		args   []string
		status int
		output string
	}{
		{[]string{plain, tuned, "--fail-above", "5%"}, exitOK, `(?s)faster: the dispatch takes.*vector memory.*Passed`},
		{[]string{tuned, plain, "--fail-above", "5%"}, exitSlower, `(?s)slower.*FAILED.*tiled_gemm`},
		{[]string{tuned, plain, "--fail-above", "5", "--json"}, exitSlower, `"failed": true`},
		{[]string{tuned, plain, "--fail-above", "500%"}, exitOK, `Passed`},
		{[]string{tuned, plain}, exitOK, `slower`},
		{[]string{plain, plain, "--fail-above", "0%"}, exitOK, `(?s): no change.*No change in any class`},
		{[]string{plain, plain, "--kernel", "absent"}, exitNoResult, `the first trace`},
		{[]string{plain, plain, "--fail-above", "0.05"}, exitUsage, `write a percentage`},
		{[]string{plain, plain, "--fail-above", "NaN%"}, exitUsage, `write a percentage`},
		{[]string{tuned, plain, "--fail-above", "5%", "--gate-on", "wave"}, exitSlower, `FAILED: the mean wave`},
		{[]string{plain, oneEngine, "--fail-above", "500%"}, exitUnjudged, `(?s)unknown: .*FAILED: cannot judge.*--se`},
		{[]string{plain, oneEngine, "--fail-above", "5%", "--se", "0"}, exitOK, `Passed`},
		{[]string{plain, cut, "--fail-above", "5%"}, exitDataLost, `FAILED: cannot judge`},
		{[]string{plain, plain, "--fail-above", "5%", "--gate-on", "time"}, exitUsage, `dispatch or wave`},
		{[]string{plain}, exitUsage, `two inputs`},
		{[]string{"-", "-"}, exitUsage, `standard input`},
	} {
		status, stdout, stderr := runAnalysis(t, "diff", c.args...)
		assert.Equal(t, c.status, status, c.args)
		assert.Regexp(t, c.output, stdout+stderr, c.args)
		assert.False(t, status != exitOK && strings.Contains(stdout, "Passed"), c.args)
	}
}

func TestAnalysisUsage(t *testing.T) {
	for _, command := range []string{"hotspots --by colour x", "hotspots --sort size x", "waits --top -1 x", "occupancy --points 999999 x", "loops"} {
		status, _, _ := runAnalysis(t, command)
		assert.Equal(t, exitUsage, status, command)
	}
}

// These lack instructions, detailed waves, code objects or source lines.
func TestAnalysisOfPoorCaptures(t *testing.T) {
	for name, want := range map[string]string{
		"gfx1100-no-detailed-wave": "No wave of this kernel ran on the target CU", "gfx9-rocprofv2-small-waves": "No instruction has an address",
		"gfx950-empty-kernel": "wave-cycles", "gfx1201-gemm": "compile it with -g",
		"gfx1100-long-waves": "2 waves without instructions", "gfx942-viewer-only": "at most 4 of 8 waves/SIMD, a bound",
		"gfx950-counters-32se": "SQ_VALU_MFMA_BUSY_CYCLES",
	} {
		var all string
		for _, command := range analysisCommands {
			status, stdout, stderr := runAnalysis(t, command, corpus.Case(t, name))
			assert.Contains(t, []int{exitOK, exitDataLost}, status, stderr)
			assert.NotRegexp(t, `NaN|%!|\bInf\b`, stdout)
			all += stdout
		}
		assert.True(t, strings.Contains(all, want), "%s: %s", name, want)
	}
}
