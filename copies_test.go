package att_test

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/testkit/resultstest"
	"github.com/attkit/attkit/record"
)

const capturedStem = "42_7_shader_engine_0_3"

func TestACopyIsReadOnce(t *testing.T) {
	stream := capture()[capturedStem+".att"]
	for name, more := range map[string]fileSet{
		"browser":          {capturedStem + " (1).att": stream},
		"file manager":     {"Copy of " + capturedStem + ".att": stream},
		"compressed":       {capturedStem + ".att (1).gz": gzipped(stream)},
		"any name":         {"backup.att": stream},
		"interrupted copy": {capturedStem + " (1).att": stream[:40]},
		"second attempt":   {capturedStem + ".att": stream[:40], capturedStem + " (1).att": stream},
		"with its code":    {capturedStem + " copy.att": stream, "42_gfx942_code_object_id_1 copy.out": object("_Z4gemmv", "svw")},
	} {
		got := read(t, att.Options{}, capture().with(more).write(t))
		assert.Equal(t, captured.waves, got.waves, name)
		assert.Equal(t, []record.DiagnosticKind{record.Duplicate}, got.kinds, name)
	}
}

func TestACopiedFolderIsReadOnceUnlessItDiffers(t *testing.T) {
	both := capture().under("host/").with(capture().under("Copy of host/"))
	got := read(t, att.Options{}, both.write(t))
	assert.Equal(t, captured.waves, got.waves)
	assert.Equal(t, []record.DiagnosticKind{record.Duplicate}, got.kinds)

	both["Copy of host/42_7_shader_engine_1_3.att"] = marked(1, "svw")
	assert.Len(t, read(t, att.Options{}, both.write(t)).waves, 3)
}

func TestACopyStandsInForAnAbsentOriginal(t *testing.T) {
	mark := func(name string) string { return strings.Replace(name, ".", " (1).", 1) }
	assert.Equal(t, captured, read(t, att.Options{}, capture().renamed(mark, bytes.Clone).write(t)))

	dir := capture().with(capture().renamed(mark, bytes.Clone)).write(t)
	assert.Equal(t, captured, read(t, att.Options{}, filepath.Join(dir, capturedStem+" (1).att")), "named alone")
}

func TestAnotherRunWithACopysNameIsKept(t *testing.T) {
	got := read(t, att.Options{}, capture().with(fileSet{capturedStem + " (1).att": marked(9, "vv")}).write(t))
	assert.ElementsMatch(t, []string{captured.waves[0], "1/0 9 / 0x1100 0/3"}, got.waves)
	assert.Contains(t, got.messages, "differs from it")
}

func TestNamesInUpperCase(t *testing.T) {
	f := capture().with(fileSet{"42_agent_info.csv": []byte("Agent_Type,Name,Product_Name\nGPU,gfx942,a GPU\n")})
	upperExtension := func(name string) string { return name[:len(name)-3] + strings.ToUpper(name[len(name)-3:]) }
	for _, renamed := range []fileSet{
		f.renamed(upperExtension, bytes.Clone), f.renamed(strings.ToUpper, bytes.Clone),
		f.renamed(func(name string) string { return upperExtension(name) + ".GZ" }, gzipped),
	} {
		dir := renamed.write(t)
		assert.Equal(t, captured, read(t, att.Options{}, dir))
		assert.Equal(t, "a GPU", open(t, att.Options{}, dir).Dispatches()[0].GPU().Product)
	}
}

func glob(t *testing.T, pattern ...string) []string {
	paths, err := filepath.Glob(filepath.Join(pattern...))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func TestAShellsListOfFilesIsAsTheFolder(t *testing.T) {
	dir := capture().with(fileSet{
		"42_agent_info.csv": []byte("Agent_Type,Name\nGPU,gfx942\n"), "42_results.db": resultstest.Run{Agent: 7, Chip: "gfx942"}.Database(t),
		"notes.md": []byte("# Notes\n"), "notes.old": []byte("# Notes\n"), "plot.png": []byte("\x89PNG\r\n\x1a\n\x00"), "done": nil,
	}).write(t)
	assert.Equal(t, captured, read(t, att.Options{}, glob(t, dir, "*")...))
	assert.Equal(t, captured, read(t, att.Options{}, glob(t, dir, "42_*")...))

	got := read(t, att.Options{}, filepath.Join(dir, capturedStem+".att"), filepath.Join(dir, "plot.png"))
	assert.Equal(t, []record.DiagnosticKind{record.Unreadable}, got.kinds, "a file picked by hand must be a trace")
}
