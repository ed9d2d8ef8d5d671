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
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTooLargeAFileIsRefusedWithoutBeingHeld(t *testing.T) {
	var bomb bytes.Buffer
	w := gzip.NewWriter(&bomb)
	_, err := w.Write(make([]byte, 2*maxTextBytes))
	require.NoError(t, errors.Join(err, w.Close()))
	path := filepath.Join(t.TempDir(), "list.txt.gz")
	require.NoError(t, os.WriteFile(path, bomb.Bytes(), 0o666))

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err = At(path).Text()
	runtime.ReadMemStats(&after)
	assert.ErrorContains(t, err, "larger than the 16 MiB")
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(maxTextBytes/4))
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
