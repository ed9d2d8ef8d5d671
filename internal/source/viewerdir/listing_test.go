package viewerdir_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/record"
)

const ownName = "ui_output_agent_7_dispatch_3/"

// listed is a synthetic gfx9 directory with no launch. Some waves on one SIMD each run
// the listing's first row many times, as a VALU instruction, and then its second.
func listed(waves int, texts ...string) map[string]string {
	rows := []string{`["; k", 0, 0, "", 4, 256]`}
	for i, text := range texts {
		rows = append(rows, fmt.Sprintf(`[%q, 0, %d, "", 4, %d]`, text, i+1, 256+8*i))
	}
	var index, starts, ends []string
	for slot := range waves {
		index = append(index, fmt.Sprintf(`"%d": {"0": ["w.json", 100, 900]}`, slot))
		starts, ends = append(starts, fmt.Sprintf("[100,0,0,%d,1,1]", slot)), append(ends, fmt.Sprintf("[900,0,0,%d,0,1]", slot))
	}
	var instructions string
	for n := range 50 {
		instructions += fmt.Sprintf("[%d,6,0,4,1],", 104+4*n)
	}
	return map[string]string{
		ownName + "filenames.json": `{"gfxip": 9, "version": "3.0.0", "wave_filenames": {"0": {"0": {` + strings.Join(index, ",") + "}}}}",
		ownName + "occupancy.json": `{"0": [` + strings.Join(slices.Concat(starts, ends), ",") + `], "dispatches": {"1": "k"}}`,
		ownName + "code.json":      `{"code": [` + strings.Join(rows, ",") + "]}",
		ownName + "w.json":         `{"wave": {"cu": 0, "timeline": [[2, 800]], "instructions": [` + instructions + "[880,11,0,4,2]]}}",
	}
}

func with(files, more map[string]string) map[string]string {
	files = maps.Clone(files)
	maps.Copy(files, more)
	return files
}

func TestAListingThatDoesNotFitIsReported(t *testing.T) {
	for name, c := range map[string]struct {
		texts     []string
		kind      record.DiagnosticKind
		addressed int
	}{
		"its own":      {[]string{"v_mov_b32 v0, 0", "s_endpgm"}, "", 51},
		"other code":   {[]string{"ds_read_b32 v0, v1", "s_endpgm"}, record.WrongCode, 0},
		"one row":      {[]string{"v_mov_b32 v0, 0", "v_mov_b32 v0, 0"}, record.CodeMismatch, 50},
		"too few rows": {[]string{"v_mov_b32 v0, 0"}, record.CodeMismatch, 50},
	} {
		trace, s := read(t, exporttest.Save(t, listed(1, c.texts...)))
		var kinds []record.DiagnosticKind
		for _, d := range trace.Diagnostics() {
			if d.Severity > record.Note {
				kinds = append(kinds, d.Kind)
				assert.Contains(t, d.Message, "code.json", name)
			}
		}
		assert.ElementsMatch(t, slices.DeleteFunc([]record.DiagnosticKind{c.kind}, func(k record.DiagnosticKind) bool { return k == "" }), kinds, name)
		assert.Len(t, slices.DeleteFunc(s.Waves[0].Instructions, func(i record.Instruction) bool { return i.Code == 0 }), c.addressed, name)
		assert.Equal(t, "k", s.Source.Dispatch.KernelName(s.Kernels[s.Waves[0].Kernel]), name)
	}
}

func TestAnotherBuildsListingIsRefused(t *testing.T) {
	dirOf := func(name string) string {
		dirs, _ := filepath.Glob(filepath.Join(corpus.Kernel(t, name), "ui_output_*"))
		return dirs[0]
	}
	files := exporttest.Files(t, dirOf("fp4-1-original"))
	other, err := os.ReadFile(filepath.Join(dirOf("fp4-2-hoisted"), "code.json"))
	require.NoError(t, err)
	files["code.json"] = string(other)
	trace, _ := read(t, exporttest.Save(t, files))
	assert.Contains(t, exporttest.Kinds(trace.Diagnostics()), record.WrongCode)
}

func resultsJSON(handle int, chip string, ldsBytes int) string {
	return fmt.Sprintf(`{"rocprofiler-sdk-tool": [{"metadata": {}, "agents": [{"id": {"handle": 1}, "type": 2, "name": "gfx90a"},
		{"id": {"handle": %d}, "type": 2, "name": %q, "cu_count": 256}],
		"kernel_symbols": [{"code_object_id": 4, "kernel_name": "k.kd", "sgpr_count": 32, "group_segment_size": %d}]}]}`, handle, chip, ldsBytes)
}

func TestChip(t *testing.T) {
	const csv = "Agent_Type,Name\nGPU,gfx950\n"
	plain := listed(1, "v_mov_b32 v0, 0", "s_endpgm")
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"nothing":                  {plain, ""},
		"an instruction":           {listed(1, "v_mfma_f32_16x16x32_bf16 v[0:3], v[4:7], v[8:11], 0", "s_endpgm"), "gfx950"},
		"table beside it":          {with(plain, map[string]string{"42_agent_info.csv": csv}), "gfx950"},
		"table beside its streams": {with(plain, map[string]string{"host/42_agent_info.csv": csv, "host/42_7_shader_engine_0_3.att": ""}), "gfx950"},
		"table of another agent":   {with(plain, map[string]string{"42_agent_info.csv": csv, "42_8_shader_engine_0_3.att": ""}), ""},
		"table in another folder":  {with(plain, map[string]string{"other/42_agent_info.csv": csv}), ""},
		"two kinds of GPU":         {with(plain, map[string]string{"42_agent_info.csv": csv + "GPU,gfx942\n"}), ""},
		"name of a code object":    {with(plain, map[string]string{"42_gfx90a_code_object_id_4.out": ""}), "gfx90a"},
		"results":                  {with(plain, map[string]string{"host/42_results.json": resultsJSON(7, "gfx942", 0)}), "gfx942"},
		"results of another agent": {with(plain, map[string]string{"42_results.json": resultsJSON(8, "gfx942", 0)}), ""},
		"results cut short":        {with(plain, map[string]string{"42_results.json": resultsJSON(7, "gfx942", 0)[:60]}), ""},
		"table against the listing": {with(listed(1, "v_mfma_f32_16x16x32_bf16 v[0:3], v[4:7], v[8:11], 0", "s_endpgm"),
			map[string]string{"42_agent_info.csv": "Agent_Type,Name\nGPU,gfx942\n"}), "gfx950"},
	} {
		trace := exporttest.Open(t, att.Options{}, filepath.Join(exporttest.Save(t, c.files), ownName))
		assert.Equal(t, c.want, trace.Dispatches()[0].GPU().Chip, name)
	}
}

func TestUnreadableResultsAreNoted(t *testing.T) {
	files := with(listed(1, "v_mov_b32 v0, 0", "s_endpgm"), map[string]string{"bench_results.json": "[1, 2"})
	trace, _ := read(t, exporttest.Save(t, files))
	assert.NotContains(t, exporttest.Kinds(trace.Diagnostics()), record.Unreadable)

	files["42_results.json"] = resultsJSON(7, "gfx942", 0)[:60]
	trace, _ = read(t, exporttest.Save(t, files))
	assert.Contains(t, exporttest.Kinds(trace.Diagnostics()), record.Unreadable)
}

func summaryOf(t *testing.T, path string) (*analysis.Summary, analysis.KernelSummary) {
	s, err := analysis.Summarize(t.Context(), exporttest.Open(t, att.Options{}, path))
	require.NoError(t, err)
	return s, s.Dispatches[0].Kernels[0]
}

func TestOccupancyBound(t *testing.T) {
	const mfma = "v_mfma_f32_16x16x16_bf16 a[0:%d], v[120:121], v[124:125], 0"
	few := listed(1, "v_add_u32 v1, s[98:99], -|v3| ; v200", "s_endpgm")
	for name, c := range map[string]struct {
		files   map[string]string
		waves   float64
		restsOn string
	}{
		"registers of both kinds": {listed(2, fmt.Sprintf(mfma, 3), "s_endpgm"), 3, "the listing's 126 VGPRs, 4 AGPRs and 0 SGPRs"},
		"scalar registers":        {few, 7, "the listing's 4 VGPRs and 100 SGPRs"},
		"any gfx9 chip":           {listed(1, "v_mov_b32 v0, 0", "s_endpgm"), 10, "1 VGPRs"},
		"static LDS":              {with(few, map[string]string{"r_results.json": resultsJSON(7, "gfx950", 100_000)}), 4, "100000 bytes of static LDS in r_results.json"},
	} {
		_, k := summaryOf(t, exporttest.Save(t, c.files))
		require.NotNil(t, k.Limit, name)
		assert.Equal(t, c.waves, k.Limit.Waves, name)
		assert.True(t, k.Limit.UpperBound, name)
		assert.Contains(t, k.Limit.RestsOn, c.restsOn, name)
	}
	_, k := summaryOf(t, exporttest.Save(t, listed(3, fmt.Sprintf(mfma, 127), "s_endpgm")))
	assert.Nil(t, k.Limit, "the trace has three waves where the listing allows two")
}

func TestACodeObjectTightensTheBound(t *testing.T) {
	dirs := corpus.Glob(t, "gfx950-triton-gemm-a/published/ui_output_*")
	whole := filepath.Join(dirs[0], "..", "..")
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(whole, "published"))))
	const code = "49424_gfx950_code_object_id_4.out"
	require.NoError(t, os.Symlink(filepath.Join(whole, code), filepath.Join(dir, code)))
	_, k := summaryOf(t, dir)
	_, exact := summaryOf(t, whole)
	assert.Contains(t, k.Limit.RestsOn, code)
	assert.Equal(t, exact.Limit.ByVGPRs, k.Limit.ByVGPRs)
	assert.GreaterOrEqual(t, k.Limit.Waves, exact.Limit.Waves)
	assert.False(t, exact.Limit.UpperBound)
}

// The bf16 kernels are from gfx942, but nothing in their files rules out gfx950.
func TestRealKernelsHaveABoundAndNoWarning(t *testing.T) {
	for name, want := range map[string]struct {
		gpu   string
		waves float64
	}{
		"attention": {"gfx950", 2}, "bf16-128x128": {"gfx9", 4}, "bf16-spills": {"gfx9", 2}, "fp4-1-original": {"gfx950", 6},
		"mla-decode": {"gfx950", 2}, "moe-gemm": {"gfx950", 3}, "paged-attention": {"gfx950", 2}, "rope": {"gfx950", 8},
		"splitk-gemm": {"gfx950", 4}, "topk": {"gfx950", 8}, "vector-add": {"gfx950", 8},
	} {
		s, k := summaryOf(t, corpus.Kernel(t, name))
		assert.Equal(t, want.gpu, s.Dispatches[0].GPU, name)
		require.NotNil(t, k.Limit, name)
		assert.Equal(t, want.waves, k.Limit.Waves, name)
		assert.GreaterOrEqual(t, k.Limit.Waves, float64(k.PeakWavesPerSIMD), name)
		for _, d := range s.Diagnostics {
			assert.Equal(t, record.Note, d.Severity, "%s: %s", name, d.Message)
		}
	}
}
