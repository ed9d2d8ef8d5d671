package main

import (
	"archive/zip"
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/exporttest"
)

// publish returns a repository with one commit.
func publish(t *testing.T, files map[string]string) (dir, commit string) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir = exporttest.Save(t, files)
	var out []byte
	for _, line := range []string{"init", "add .", "-c user.name=test -c user.email=test -c commit.gpgsign=false commit -m test", "rev-parse HEAD"} {
		var err error
		out, err = clone(dir).git(strings.Fields(line)...)
		require.NoError(t, err)
	}
	return dir, strings.TrimSpace(string(out))
}

func TestAssemble(t *testing.T) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	require.NoError(t, w.AddFS(fstest.MapFS{"a/run1/z.att": {Data: []byte("z")}, "a/run2/y.att": {}}))
	require.NoError(t, w.Close())
	dir, commit := publish(t, map[string]string{"t/a.att": "a", "t/b.csv": "b", "t/deeper/c.att": "c", "all.zip": archive.String()})
	sources := []source{
		{"one", "me/traces", commit, "t", "dir", "*.att", "."},
		{"one", "me/traces", commit, "t/b.csv", "file", "", "published/stats.csv"},
		{"two", "me/traces", commit, "all.zip", "zip", "*run1/*.att", "."},
	}
	out := t.TempDir()
	require.NoError(t, assemble(out, sources, []string{t.TempDir(), dir}))
	assert.Equal(t, map[string]string{"COMPLETE": "", "one/a.att": "a", "one/published/stats.csv": "b", "two/z.att": "z"}, exporttest.Files(t, out))

	assert.ErrorContains(t, assemble(out, sources, nil), "me/traces "+commit)
	assert.NoFileExists(t, filepath.Join(out, "COMPLETE"))

	sources[0].pattern = "*.out"
	assert.ErrorContains(t, assemble(out, sources, []string{dir}), "no file matches")
}

func TestTheListsAreWellFormed(t *testing.T) {
	for _, list := range []string{"sources.tsv", "kernels.tsv"} {
		sources, err := readSources(filepath.Join("../../../../testdata/corpus", list))
		require.NoError(t, err)
		require.NotEmpty(t, sources)
		for _, s := range sources {
			assert.Regexp(t, "^[0-9a-f]{40}$", s.commit, s.name)
			assert.Contains(t, []string{"file", "dir", "zip", "tinygrad"}, s.kind, s.name)
		}
	}
}

func pickledText(text string) string { return "\x8c" + string(byte(len(text))) + text }

func pickledEvent(class string, fields ...string) string {
	return pickledText("tinygrad") + pickledText(class) + "\x93)\x81}(" + strings.Join(fields, "") + "ub"
}

func TestUnpackTinygrad(t *testing.T) {
	bare, err := binary.Append(nil, binary.LittleEndian, elf.Header64{Shoff: 64, Shnum: 1})
	require.NoError(t, err)
	bare, err = binary.Append(bare, binary.LittleEndian, elf.Section64{Type: uint32(elf.SHT_STRTAB), Off: 16, Size: 2})
	require.NoError(t, err)
	stream := func(se, blob string) string {
		return pickledEvent("ProfileSQTTEvent", pickledText("se"), "K"+se, pickledText("blob"), "C\x01"+blob)
	}
	profile := "\x80\x04](" +
		pickledEvent("ProfileDeviceEvent", pickledText("props"), "}"+pickledText("gfx_target_version")+"J\xb0\xad\x01\x00s") +
		pickledEvent("ProfileProgramEvent", pickledText("device"), pickledText("CPU")) +
		pickledEvent("ProfileProgramEvent", pickledText("device"), pickledText("AMD"),
			pickledText("base"), "M\x00\x10", pickledText("lib"), "C\x80"+string(bare)) +
		stream("\x00", "a") + stream("\x01", "b") + stream("\x00", "c") + "e."

	files, err := unpackTinygrad([]byte(profile))
	require.NoError(t, err)
	const objectName = "trace_gfx1100_code_object_id_1.out"
	object, err := elf.NewFile(bytes.NewReader(files[objectName]))
	require.NoError(t, err)
	assert.Equal(t, elf.EM_AMDGPU, object.Machine)
	assert.Len(t, object.Sections, 2)
	delete(files, objectName)
	assert.Equal(t, map[string][]byte{
		"load-addresses.txt":          []byte(objectName + " 0x1000\n"),
		"trace_shader_engine_0_1.att": []byte("a"), "trace_shader_engine_1_1.att": []byte("b"), "trace_shader_engine_0_2.att": []byte("c"),
	}, files)

	for cut := range len(profile) {
		_, err := unpackTinygrad([]byte(profile[:cut]))
		require.Error(t, err, "cut at %d", cut)
	}
}
