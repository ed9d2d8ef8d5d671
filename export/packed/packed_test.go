package packed_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export/packed"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/occupancy"
	"github.com/attkit/attkit/record"
)

func load(t *testing.T, path string) (engines map[string][]uint64, kernels map[string]string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var parts map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(text, &parts))
	require.NoError(t, json.Unmarshal(parts["dispatches"], &kernels))
	delete(parts, "dispatches")
	engines = map[string][]uint64{}
	for se, part := range parts {
		var words []uint64
		require.NoError(t, json.Unmarshal(part, &words))
		engines[se] = words
	}
	return engines, kernels
}

func export(t *testing.T, input string) (dir string, diagnostics []att.Diagnostic, err error) {
	trace, err := att.Open(t.Context(), []string{input}, att.Options{})
	require.NoError(t, err)
	defer trace.Close()
	dir = filepath.Join(t.TempDir(), "out")
	diagnostics, err = packed.Write(t.Context(), trace, dir, packed.Options{})
	return dir, diagnostics, err
}

func saved(t *testing.T, streams ...*encode.Stream) string {
	dir := t.TempDir()
	for i, s := range streams {
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("p_9_shader_engine_2_%d.att", i+1)), s.Bytes(), 0o666))
	}
	return dir
}

func TestEqualsThePublishedFiles(t *testing.T) {
	for _, name := range []string{"gfx950-triton-gemm-a", "gfx950-triton-gemm-b"} {
		dir, diagnostics, err := export(t, corpus.Case(t, name))
		require.NoError(t, err)
		assert.Empty(t, diagnostics)
		want, _ := load(t, corpus.Glob(t, name+"/published/*/occupancy.json")[0])
		got, kernels := load(t, filepath.Join(dir, "occupancy.json"))
		assert.Len(t, want, 4)
		assert.Equal(t, want, got)
		assert.Equal(t, map[string]string{"0": "0 / 0x0", "1": "_gemm_afp4_wfp4_kernel"}, kernels)
	}
}

func withKernels(generation, kernels int, time int64, place record.Place) *encode.Stream {
	s := encode.New(generation)
	for i := range kernels {
		s.Launch(time, encode.Launch{Address: uint64(i+1) << 8})
		s.Start(time, place).End(time)
	}
	return s
}

func TestEachDispatchHasAFolder(t *testing.T) {
	place := record.Place{SA: 1, CU: 3, SIMD: 2, Slot: 9}
	dir, diagnostics, err := export(t, saved(t, withKernels(9, occupancy.MaxPackedKernel, 80, record.Place{CU: 1}), withKernels(11, 1, 87, place)))
	require.NoError(t, err)
	_, kernels := load(t, filepath.Join(dir, "agent_9_dispatch_1", "occupancy.json"))
	assert.Len(t, kernels, 1+occupancy.MaxPackedKernel)
	engines, _ := load(t, filepath.Join(dir, "agent_9_dispatch_2", "occupancy.json"))
	const end = 1 | 2<<12 | 9<<14 | 3<<19 | 10<<23
	assert.Equal(t, map[string][]uint64{"2": {end | 1<<18, end}}, engines)
	assert.Equal(t, record.PrecisionLost, diagnostics[len(diagnostics)-1].Kind)
}

func TestEarlierExportGivesWay(t *testing.T) {
	others := map[string]string{"agent_9_dispatch_2/notes.txt": "kept", "agent_9_dispatch_7/occupancy.json": `{"0":[[1,2]]}`}
	dir, s := exporttest.Save(t, others), withKernels(9, 1, 80, record.Place{})
	last := func(streams ...*encode.Stream) string {
		input, fresh := saved(t, streams...), exporttest.Save(t, others)
		_, err := packed.Write(t.Context(), exporttest.Open(t, att.Options{}, input), fresh, packed.Options{})
		require.NoError(t, err)
		diagnostics, err := packed.Write(t.Context(), exporttest.Open(t, att.Options{}, input), dir, packed.Options{})
		require.NoError(t, err)
		assert.Equal(t, exporttest.Files(t, fresh), exporttest.Files(t, dir))
		return diagnostics[len(diagnostics)-1].Message
	}
	assert.NotContains(t, last(s), "earlier export")
	assert.NotContains(t, last(s), "earlier export")
	assert.Contains(t, last(s, s), "earlier export (1, such as occupancy.json)")
	assert.NotContains(t, last(s, s), "earlier export")
	assert.Contains(t, last(s), "earlier export (2, such as agent_9_dispatch_1)")
	assert.NoDirExists(t, filepath.Join(dir, "agent_9_dispatch_1"))
}

func TestNothingWrapsSilently(t *testing.T) {
	for want, s := range map[string]*encode.Stream{
		"at most 4095 kernels": withKernels(9, occupancy.MaxPackedKernel+1, 80, record.Place{}),
		"41 bits":              withKernels(12, 1, occupancy.MaxPackedTime+1, record.Place{}),
		"slot 17":              withKernels(10, 1, 80, record.Place{Slot: 17}),
	} {
		dir, _, err := export(t, saved(t, s))
		assert.ErrorContains(t, err, want)
		assert.NoDirExists(t, dir)
	}
}
