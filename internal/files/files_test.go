package files

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNames(t *testing.T) {
	for name, want := range map[string]StreamName{
		"49424_1026_shader_engine_3_20.att": {Prefix: "49424", Agent: 1026, SE: 3, Dispatch: 20},
		"my_run_2_77_shader_engine_0_1.att": {Prefix: "my_run_2", Agent: 77, Dispatch: 1},
		"trace_shader_engine_31_2.att":      {Prefix: "trace", SE: 31, Dispatch: 2},
		"shader_engine_1_2.att":             {SE: 1, Dispatch: 2},
		"gemm_v2_kernel_v13_se4.att":        {Prefix: "gemm_v2_kernel", SE: 4, Dispatch: 13, Rocprofv2: true},
	} {
		got, ok := ParseStreamName(name)
		assert.True(t, ok, name)
		assert.Equal(t, want, got, name)
	}
	for name, want := range map[string]ObjectName{
		"382_gfx950_code_object_id_4.out":    {"382", "gfx950", 4},
		"a_b_gfx90a_code_object_id_1234.out": {"a_b", "gfx90a", 1234},
		"gfx1100_code_object_id_1.out":       {"", "gfx1100", 1},
	} {
		got, ok := ParseObjectName(name)
		assert.True(t, ok, name)
		assert.Equal(t, want, got, name)
	}
}

func TestAgentInfo(t *testing.T) {
	const gpu = `"GPU",304,"gfx942","MI300X"` + "\r\n"
	const text = `"Agent_Type","Cu_Count","Name","Product_Name"` + "\r\n\r\n" + `"CPU",64,"a CPU",""` + "\r\n" + gpu + gpu
	for _, change := range [][2]string{{",", ","}, {",", ";"}, {",", "\t"}, {"\r\n", "\r"}, {`"`, ""}, {`"Agent_Type`, " \n\"Agent_Type"}} {
		assert.Equal(t, []Agent{{Chip: "gfx942", Product: "MI300X", ComputeUnits: 304}}, ParseAgentInfo(strings.ReplaceAll(text, change[0], change[1])), "%q", change)
	}
}

func TestTooLargeAFileIsRefusedWithoutBeingHeld(t *testing.T) {
	var bomb bytes.Buffer
	w := gzip.NewWriter(&bomb)
	_, err := w.Write(make([]byte, 2*maxTextBytes))
	require.NoError(t, errors.Join(err, w.Close()))
	path := filepath.Join(t.TempDir(), LoadAddressesName+".gz")
	require.NoError(t, os.WriteFile(path, bomb.Bytes(), 0o666))

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err = At(path).Text()
	runtime.ReadMemStats(&after)
	assert.ErrorContains(t, err, "larger than the 16 MiB")
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(maxTextBytes/4))
}

func FuzzText(f *testing.F) {
	f.Add("k dispatch[1] GPU[2]: _Z1kv.kd\n0x1000 0x20 3 a.out\nb.out 0x2000\n")
	f.Add("Agent_Type,Name\nGPU,gfx942\n")
	f.Fuzz(func(t *testing.T, text string) {
		loads, _ := ParseLoadAddresses(text)
		_, more := ParseKernelFile(text)
		for _, load := range append(loads, more...) {
			require.NotEmpty(t, load.File)
		}
		ParseAgentInfo(text)
	})
}

func FuzzArchive(f *testing.F) {
	var tarred, zipped bytes.Buffer
	tw, zw := tar.NewWriter(&tarred), zip.NewWriter(&zipped)
	require.NoError(f, tw.WriteHeader(&tar.Header{Name: "a/b.att"}))
	require.NoError(f, tw.WriteHeader(&tar.Header{Name: "a/c.att", Typeflag: tar.TypeSymlink, Linkname: "b.att"}))
	_, err := zw.Create("../b.att")
	require.NoError(f, err)
	require.NoError(f, zw.Close())
	f.Add(tarred.Bytes())
	f.Add(zipped.Bytes())
	f.Fuzz(func(t *testing.T, archive []byte) {
		set, err := Collect(t.Context(), []string{Stdin}, bytes.NewReader(archive))
		if err != nil {
			return
		}
		defer set.Close()
		for _, folder := range set.Folders {
			for _, file := range folder.Files {
				require.Contains(t, file.Local, set.temp)
			}
		}
	})
}
