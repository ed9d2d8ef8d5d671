package addresstable_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/addresstable"
)

func tree(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	}
	return dir
}

func TestSourcesChooseTheBestMatch(t *testing.T) {
	recorded := tree(t, map[string]string{"lib/util.h": "recorded", "ops/gemm.py": "edited since"})
	first := tree(t, map[string]string{
		"util.h": "same name only", "ops/gemm.py": "snapshot",
		"deep/down/kernels/a.hip": "longer tail", "a.hip": "shorter tail",
		"x/twin.h": "one", "y/twin.h": "other", "x/near.h": "near", "x/y/near.h": "far", "z/both.h": "first",
	})
	second := tree(t, map[string]string{"both.h": "second", "only.h": "only"})
	s := addresstable.NewSources(first, filepath.Join(first, "absent"), second)
	for file, want := range map[string]string{
		filepath.Join(recorded, "lib/util.h"):  "recorded",
		filepath.Join(recorded, "ops/gemm.py"): "snapshot",
		"/build/kernels/a.hip":                 "longer tail",
		`C:\build\kernels\.\a.hip`:             "longer tail",
		"/build/near.h":                        "near",
		"/build/both.h":                        "first",
		"only.h":                               "only",
		"/build/y/twin.h":                      "other",
		"/build/twin.h":                        "",
		"":                                     "",
	} {
		got, ok := s.Line(file, 1)
		assert.Equal(t, want, got, file)
		assert.Equal(t, want != "", ok, file)
	}
	path, _ := s.Path("only.h")
	assert.Equal(t, filepath.Join(second, "only.h"), path)
}

func TestSourcesTellWhereTextCameFrom(t *testing.T) {
	root, err := filepath.EvalSymlinks(tree(t, map[string]string{
		"given/in.py": "in", "given-not/near.py": "near", "home/.cache/triton/k.py": "cached", "home/linked.py": "linked", "home/unread.py": "unread",
		"home/.ssh/id_rsa": "made-up key", "home/token": "made-up token", "viewer/source_0_c.py": "copy", "given/.env": "made-up token",
	}))
	require.NoError(t, err)
	at := func(name string) string { return filepath.Join(root, name) }
	for link, target := range map[string]string{"given/link.py": "home/linked.py", "given/key.py": "home/.ssh/id_rsa", "given/sub": "home", "alias": "given"} {
		if os.Symlink(at(target), at(link)) != nil {
			t.Skip("this system has no links")
		}
	}
	s := addresstable.NewSources(at("alias"))
	s.AddCopy("/build/c.py", at("viewer/source_0_c.py"))
	for file, want := range map[string]string{
		at("given/in.py"): "in", "/build/c.py": "copy", at("given-not/near.py"): "near", at("home/.cache/triton/k.py"): "cached", "link.py": "linked",
		"key.py": "", "sub/token": "", ".env": "", at("home/.ssh/id_rsa"): "",
	} {
		got, _ := s.Line(file, 1)
		assert.Equal(t, want, got, file)
		_, found := s.Path(file)
		assert.Equal(t, want != "", found, file)
	}
	_, found := s.Path(at("home/unread.py"))
	assert.True(t, found)
	assert.ElementsMatch(t, []string{at("given-not/near.py"), at("home/.cache/triton/k.py"), at("home/linked.py")}, s.Outside())
	assert.ElementsMatch(t, []string{at("given/.env"), at("home/.ssh/id_rsa"), at("home/token")}, s.Withheld())
}

func TestSourcesReadOnlyText(t *testing.T) {
	dir := tree(t, map[string]string{"windows.h": "\ufeffone\r\n\r\nthr\xffee\r\n", "binary.h": "a\x00b", "huge.h": "a", "folder.h/x": "x"})
	require.NoError(t, os.Truncate(filepath.Join(dir, "huge.h"), 17<<20))
	var s addresstable.Sources
	file := filepath.Join(dir, "windows.h")
	assert.Equal(t, []string{"one", "", "thr\ufffdee"}, s.Lines(file))
	for _, line := range []int{0, 4} {
		_, ok := s.Line(file, line)
		assert.False(t, ok)
	}
	for _, name := range []string{"binary.h", "huge.h", "folder.h"} {
		assert.Nil(t, s.Lines(filepath.Join(dir, name)), name)
	}
	require.NoError(t, os.Remove(file))
	assert.Len(t, s.Lines(file), 3, "cached")
}
