package addresstable_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/source/rgp"
	"github.com/attkit/attkit/internal/testkit/corpus"
)

func open(t testing.TB, path string) *addresstable.Object {
	t.Helper()
	o, err := addresstable.Open(path)
	require.NoError(t, err)
	return o
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	b, err := os.ReadFile(path)
	require.NoError(t, err)
	return b
}

// caseObjects returns the code objects of a corpus case by id.
func caseObjects(t *testing.T, dir string) map[string]*addresstable.Object {
	objects := map[string]*addresstable.Object{}
	paths, err := filepath.Glob(filepath.Join(dir, "*.out"))
	require.NoError(t, err)
	for _, path := range paths {
		objects[strings.TrimSuffix(path[strings.LastIndex(path, "_")+1:], ".out")] = open(t, path)
	}
	if b, err := os.ReadFile(filepath.Join(dir, "capture.rgp")); err == nil {
		f, err := rgp.Read(bytes.NewReader(b), int64(len(b)))
		require.NoError(t, err)
		for _, o := range f.Objects {
			objects[strconv.FormatUint(o.ID, 10)], err = addresstable.New(dir, o.Image)
			require.NoError(t, err)
		}
	}
	return objects
}

func TestEveryTracedAddressIsAnInstructionOfAKernel(t *testing.T) {
	checked := 0
	for _, table := range corpus.Glob(t, "*/expected/instructions.tsv.gz") {
		objects := caseObjects(t, filepath.Dir(filepath.Dir(table)))
		if len(objects) == 0 {
			continue
		}
		z, err := gzip.NewReader(bytes.NewReader(readFile(t, table)))
		require.NoError(t, err)
		r := csv.NewReader(z)
		r.Comma = '\t'
		header, err := r.Read()
		require.NoError(t, err)
		idColumn, pcColumn := slices.Index(header, "code_object"), slices.Index(header, "pc")
		seen := map[[2]string]bool{}
		listed := map[*addresstable.Object]map[uint64]bool{}
		for row, err := r.Read(); err == nil; row, err = r.Read() {
			key := [2]string{row[idColumn], row[pcColumn]}
			if key[0] == "0" || seen[key] {
				continue
			}
			seen[key] = true
			o := objects[key[0]]
			pc, err := strconv.ParseUint(key[1], 10, 64)
			require.NoError(t, err)
			_, ok := o.Inst(pc)
			require.True(t, ok, "%s %#x", o.Name(), pc)
			k, ok := o.Kernel(pc)
			require.True(t, ok, "%s %#x", o.Name(), pc)
			require.Positive(t, k.VGPRs)
			require.Less(t, pc, o.LoadSize())
			if listed[o] == nil {
				listed[o] = map[uint64]bool{}
			}
			if !listed[o][k.Start] {
				for at := range o.Instructions(k.Start, k.End) {
					listed[o][at] = true
				}
			}
			require.True(t, listed[o][pc], "%s: the listing misses %#x", o.Name(), pc)
			checked++
		}
	}
	assert.Greater(t, checked, 5_000)
}

func TestRealKernels(t *testing.T) {
	triton := caseObjects(t, corpus.Case(t, "gfx950-triton-gemm-a"))["4"]
	k, ok := triton.Kernel(0x1800)
	require.True(t, ok)
	assert.Equal(t, "_gemm_afp4_wfp4_kernel", k.Name)
	assert.True(t, k.PreloadsArguments)
	assert.EqualValues(t, 0x1800, k.Entry+256)

	shader := caseObjects(t, corpus.Case(t, "gfx1100-rgp-branch"))["1"]
	assert.Equal(t, []addresstable.Kernel{{
		Function: addresstable.Function{Symbol: "_amdgpu_cs_main", Name: "_amdgpu_cs_main", End: 100},
		VGPRs:    12, UsedVGPRs: 12, SGPRs: 108, UsedSGPRs: 108, WaveSize: 64,
	}}, shader.Kernels())

	bare := caseObjects(t, corpus.Case(t, "gfx1201-handwritten-a"))["1"]
	assert.Empty(t, bare.Functions())
	assert.Equal(t, []addresstable.Kernel{{
		Function: addresstable.Function{Start: 0x100, End: 0x4a4}, Entry: 0x100,
		VGPRs: 24, LDSBytes: 512, WaveSize: 32, Rsrc1: 0x400c0002, Rsrc2: 0x84,
	}}, bare.Kernels())
}

// The descriptor and the metadata are written separately, so each checks our reading of the other.
func TestReservedRegistersCoverUsedOnes(t *testing.T) {
	checked := 0
	for _, path := range corpus.Glob(t, "*/*.out") {
		for _, k := range open(t, path).Kernels() {
			if k.UsedVGPRs > 0 {
				require.GreaterOrEqual(t, k.VGPRs, k.UsedVGPRs, "%s %s", path, k.Name)
				require.GreaterOrEqual(t, k.SGPRs, k.UsedSGPRs, "%s %s", path, k.Name)
				checked++
			}
		}
	}
	assert.Greater(t, checked, 100)
}

func BenchmarkOpenAndResolveOneKernel(b *testing.B) {
	path := corpus.Glob(b, "gfx950-four-dispatches/*_id_4.out")[0]
	kernels := open(b, path).Kernels()
	for b.Loop() {
		_, ok := open(b, path).Kernel(kernels[len(kernels)-1].Entry)
		require.True(b, ok)
	}
}
