package addresstable_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/testkit/elftest"
)

func chips(objects []*addresstable.Object) []string {
	var names []string
	for _, o := range objects {
		names = append(names, o.Chip())
	}
	return names
}

func writeTemp(t testing.TB, content []byte) string {
	path := filepath.Join(t.TempDir(), "input")
	require.NoError(t, os.WriteFile(path, content, 0o644))
	return path
}

func tinyObject(mach uint32) []byte {
	return elftest.Object{Mach: mach, Sections: []elftest.Section{elftest.Text(0x100, words(gfx9End))}}.Bytes()
}

// plainBundle has an empty entry for the host, as clang's do, then the images.
func plainBundle(images ...[]byte) []byte {
	const id = "hipv4-amdgcn-amd-amdhsa--"
	images = append([][]byte{nil}, images...)
	b := elftest.Pack([]byte("__CLANG_OFFLOAD_BUNDLE__"), uint64(len(images)))
	offset := len(b) + len(images)*(24+len(id))
	for _, image := range images {
		b = elftest.Pack(b, []uint64{uint64(offset), uint64(len(image)), uint64(len(id))}, []byte(id))
		offset += len(image)
	}
	return append(b, slices.Concat(images...)...)
}

const zlibMethod, zstdMethod = 0, 1

func compressedBundle(t testing.TB, version, method uint16, plain []byte) []byte {
	var body bytes.Buffer
	if method == zlibMethod {
		// Stored blocks leave the inner magic in plain sight, to mislead the search.
		w, err := zlib.NewWriterLevel(&body, zlib.NoCompression)
		require.NoError(t, err)
		_, err = w.Write(plain)
		require.NoError(t, err)
		require.NoError(t, w.Close())
	} else {
		w, err := zstd.NewWriter(nil)
		require.NoError(t, err)
		body.Write(w.EncodeAll(plain, nil))
	}
	sizes := map[uint16]any{
		1: uint32(len(plain)),
		2: []uint32{uint32(24 + body.Len()), uint32(len(plain))},
		3: []uint64{uint64(32 + body.Len()), uint64(len(plain))},
	}[min(version, 3)]
	return elftest.Pack([]byte("CCOB"), version, method, sizes, uint64(0), body.Bytes())
}

func hostBinary(fatbin ...[]byte) []byte {
	return elftest.Object{Sections: []elftest.Section{
		{Name: ".rodata", Data: []byte("__CLANG_OFFLOAD_BUNDLE__ is only a string here")},
		{Name: ".hip_fatbin", Data: slices.Concat(fatbin...)},
	}}.Bytes()
}

func TestExtract(t *testing.T) {
	first := plainBundle(tinyObject(elftest.GFX942), tinyObject(elftest.GFX1010), bytes.Repeat([]byte("bitcode"), 20))
	second := plainBundle(tinyObject(elftest.GFX950))
	inputs := map[string][]byte{
		"plain":   slices.Concat(first, second),
		"archive": slices.Concat([]byte("!<arch>\n__CLANG_OFFLOAD_BUNDLE__ CCOB"), first, make([]byte, 8180), second),
		"host":    hostBinary(first, make([]byte, 20_000), second),
	}
	for version := uint16(1); version <= 3; version++ {
		for method := range uint16(2) {
			inputs[fmt.Sprint("version ", version, " method ", method)] = hostBinary(
				compressedBundle(t, version, method, first), compressedBundle(t, version, method, second), make([]byte, 99))
		}
	}
	for name, input := range inputs {
		for _, keep := range []int{0, 1 << 20} {
			path := writeTemp(t, input)
			objects, err := addresstable.ExtractKeeping(path, keep)
			require.NoError(t, err, name)
			require.Equal(t, []string{"gfx942", "gfx950"}, chips(objects), name)
			assert.Equal(t, path+"#3", objects[1].Name())
			for _, o := range objects {
				assert.Equal(t, "s_endpgm", o.Text(0x100), name)
			}
		}
	}
}

func TestExtractFindsBundlesAtAnyOffset(t *testing.T) {
	for padding := 8150; padding < 8200; padding++ {
		objects, err := addresstable.Extract(writeTemp(t, append(make([]byte, padding), plainBundle(tinyObject(elftest.GFX942))...)))
		require.NoError(t, err, padding)
		require.Len(t, objects, 1)
	}
}

func TestExtractKeepsSoundObjectsOfADamagedFile(t *testing.T) {
	good := plainBundle(tinyObject(elftest.GFX942), tinyObject(elftest.GFX950))
	objects, err := addresstable.Extract(writeTemp(t, good[:len(good)-1]))
	require.ErrorContains(t, err, "cut off")
	assert.Equal(t, []string{"gfx942"}, chips(objects))

	objects, err = addresstable.Extract(writeTemp(t, hostBinary(compressedBundle(t, 9, zstdMethod, nil), good)))
	require.ErrorContains(t, err, "version 9")
	assert.Len(t, objects, 2)
}

func TestExtractErrors(t *testing.T) {
	for want, input := range map[string][]byte{
		"no support for gfx1010":      plainBundle(tinyObject(elftest.GFX1010)),
		"no AMDGPU code object found": hostBinary(),
		"Git LFS":                     []byte(lfsPointer),
		"claims to expand":            elftest.Pack([]byte("CCOB"), []uint16{3, zstdMethod}, []uint64{40, 1 << 40, 0, 0}),
		"header is damaged":           elftest.Pack([]byte("__CLANG_OFFLOAD_BUNDLE__"), uint64(1<<60)),
	} {
		path := writeTemp(t, input)
		_, err := addresstable.Extract(path)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, path)
	}
}

func TestObjectOfAChangedFileIsEmpty(t *testing.T) {
	input := plainBundle(tinyObject(elftest.GFX942))
	path := writeTemp(t, input)
	objects, err := addresstable.ExtractKeeping(path, 0)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, bytes.Replace(input, words(gfx9End), words(gfx9Nop), 1), 0o644))
	assert.Empty(t, objects[0].Text(0x100))
	assert.Empty(t, objects[0].Kernels())
}

func FuzzExtract(f *testing.F) {
	plain := plainBundle(tinyObject(elftest.GFX942), tinyObject(elftest.GFX1100))
	f.Add(plain)
	f.Add(hostBinary(plain, compressedBundle(f, 1, zlibMethod, plain)))
	f.Add(compressedBundle(f, 2, zstdMethod, plain))
	f.Add(compressedBundle(f, 3, zlibMethod, plain))
	path := filepath.Join(f.TempDir(), "input")
	f.Fuzz(func(t *testing.T, input []byte) {
		require.NoError(t, os.WriteFile(path, input, 0o644))
		objects, err := addresstable.ExtractKeeping(path, 0)
		require.True(t, err != nil || len(objects) > 0)
		for _, o := range objects {
			checkInvariants(t, o)
		}
	})
}
