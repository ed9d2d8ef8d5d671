package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	for _, path := range glob(dir, "*") {
		b, err := os.ReadFile(path)
		require.NoError(t, err)
		files[filepath.Base(path)] = string(b)
	}
	return files
}

var smallCase = map[string]string{
	"7_1_shader_engine_0_5.att": "HEADER__", "7_1_shader_engine_1_5.att": "HEADER__ab",
	"7_gfx942_code_object_id_1.out": "code", "notes.txt": "",
}

func TestEnlargeRepeatsTheLargestStreamAfterOneHeader(t *testing.T) {
	to := t.TempDir()
	require.NoError(t, enlarge(folder(t, smallCase), to, 50, 2))
	stream := "HEADER__" + strings.Repeat("ab", 5)
	assert.Equal(t, map[string]string{
		"7_1_shader_engine_1_1.att": stream, "7_1_shader_engine_1_2.att": stream, "7_gfx942_code_object_id_1.out": "code",
	}, contents(t, to))
}

func TestCrowdedFolderGivesEachProcessItsObject(t *testing.T) {
	to := t.TempDir()
	require.NoError(t, fillCrowded(folder(t, smallCase), to, 3, 4))
	files := contents(t, to)
	assert.Len(t, files, 3*4+3)
	assert.Equal(t, "code", files["1002_gfx942_code_object_id_1.out"])
	assert.Equal(t, "HEADER__ab", files["1002_1_shader_engine_0_4.att"])
}

func TestBestKeepsTheLeastTimeAndTheMostMemory(t *testing.T) {
	samples := []sample{{3, 1, 10, 7, 0}, {2, 4, 30, 7, 0}, {5, 2, 20, 7, 0}}
	best, err := (&bench{runs: 3, work: t.TempDir()}).best(func() (s sample, _ error) {
		s, samples = samples[0], samples[1:]
		return s, nil
	})
	require.NoError(t, err)
	assert.Equal(t, []sample{{2, 1, 30, 7, 3}}, best)
}
