package att_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// imports returns, for each package's folder, those of ours that its source imports.
// The root is ".".
func imports(t *testing.T) map[string][]string {
	found := map[string][]string{}
	require.NoError(t, filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "node_modules" || entry.Name() == ".git" && entry.IsDir():
			return filepath.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		require.NoError(t, err)
		dir := filepath.ToSlash(filepath.Dir(name))
		for _, spec := range file.Imports {
			if rest, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/attkit/attkit"); ours {
				found[dir] = append(found[dir], path.Join(".", rest))
			}
		}
		return nil
	}))
	return found
}

func architecture(t *testing.T) string {
	page, err := os.ReadFile("docs/architecture.md")
	require.NoError(t, err)
	return string(page)
}

var quoted = regexp.MustCompile("`([^`]+)`")

// covers reports whether a cell of the table names a folder, or one above it.
func covers(cell, dir string) bool {
	return slices.ContainsFunc(quoted.FindAllStringSubmatch(cell, -1), func(name []string) bool {
		return dir == name[1] || strings.HasPrefix(dir, name[1]+"/")
	})
}

// The rules are the table in the manual, so the two cannot disagree.
func TestImportRules(t *testing.T) {
	_, section, _ := strings.Cut(architecture(t), "## Import rules")
	section, _, _ = strings.Cut(section, "\n## ")
	rules := regexp.MustCompile("(?m)^\\| (`.*) \\| (.*) \\|$").FindAllStringSubmatch(section, -1)
	require.NotEmpty(t, rules)
	all := imports(t)
	for _, rule := range rules {
		applied := false
		for dir, imported := range all {
			if !covers(rule[1], dir) {
				continue
			}
			applied = true
			for _, other := range imported {
				assert.False(t, covers(rule[2], other), "%s imports %s", dir, other)
			}
		}
		assert.True(t, applied, "no package is under %s", rule[1])
	}
}

func TestEveryInternalFolderIsInTheManual(t *testing.T) {
	folders, err := os.ReadDir("internal")
	require.NoError(t, err)
	for _, folder := range folders {
		assert.Contains(t, architecture(t), "\n| `"+folder.Name()+"` |")
	}
}
