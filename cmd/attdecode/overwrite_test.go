package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/exporttest"
)

// eventfulDirectory is the viewer directory of exporttest.Eventful.
const eventfulDirectory = "ui_output_agent_7_dispatch_3"

var oneFileCommands = []string{"report", "export --format pprof", "export --format perfetto"}

func mustWrite(t *testing.T, line string, paths ...string) (printed string) {
	t.Helper()
	status, printed := exportLine(t, line, paths...)
	require.Contains(t, []int{exitOK, exitDataLost}, status, printed)
	return printed
}

// assertRefused runs a command that must fail, and leave a folder as it was.
func assertRefused(t *testing.T, dir, line string, paths ...string) {
	t.Helper()
	before := exporttest.Files(t, dir)
	status, printed := exportLine(t, line, paths...)
	assert.Contains(t, []int{exitNoResult, exitUsage}, status, "%s %s", line, paths)
	assert.Regexp(t, `choose another \w+ with -o|name another file`, printed)
	assert.True(t, maps.Equal(before, exporttest.Files(t, dir)), "%s %s changed a file", line, paths)
}

func packedWith[W io.Closer](t *testing.T, open func(io.Writer) W, fill func(W) error) string {
	var out bytes.Buffer
	w := open(&out)
	require.NoError(t, fill(w))
	require.NoError(t, w.Close())
	return out.String()
}

func gzipText(t *testing.T, content string) string {
	return packedWith(t, gzip.NewWriter, func(w *gzip.Writer) error { _, err := io.WriteString(w, content); return err })
}

// foreignViewer returns a folder with a viewer directory whose index, like rocprofv3's, lacks attkit's key.
func foreignViewer(t *testing.T, input string) string {
	dir := t.TempDir()
	mustWrite(t, "export --format viewer -o", dir, input)
	changeFile(t, filepath.Join(dir, eventfulDirectory, "filenames.json"), func(b []byte) []byte {
		return append(b[:bytes.Index(b, []byte(`,"attkit":`))], '}')
	})
	return dir
}

func TestNoFileOfATraceIsReplaced(t *testing.T) {
	input := exporttest.Eventful(t)
	demo := exporttest.Files(t, saveDemo(t))
	stream := demo[demoStreamName][:4096]
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	tarred := packedWith(t, tar.NewWriter, func(w *tar.Writer) error { return w.AddFS(os.DirFS(input)) })
	byContent := []string{
		stream, gzipText(t, stream), string(encoder.EncodeAll([]byte(stream), nil)), demo["synthetic_gfx942_code_object_id_1.out"],
		demo["synthetic_attcapture.json"], "B00P\x01\x00\x00\x00", "AMD_RDF \x03", "SQLite format 3\x00", "__CLANG_OFFLOAD_BUNDLE__",
		tarred, gzipText(t, tarred), packedWith(t, zip.NewWriter, func(w *zip.Writer) error { return w.AddFS(os.DirFS(input)) }),
		"\x1f\x8b damaged", "version https://git-lfs.github.com/spec/v1\n",
	}
	for _, content := range byContent {
		for name, command := range map[string]string{
			"out.html": "report", "trace.pb.gz": "export --format pprof", "trace.pftrace": "export --format perfetto",
			"waves.arrow": "export", "waves.csv": "export --format csv", "waves.jsonl": "export --format json",
			"occupancy.json": "export --format packed-occupancy", "waves_kernels.arrow": "waves",
			"stats_" + eventfulDirectory + ".csv": "export --format viewer",
		} {
			dir := exporttest.Save(t, map[string]string{name: content})
			output := dir
			if command == "report" {
				output = filepath.Join(dir, name)
			}
			assertRefused(t, dir, command+" -o", output, input)
		}
	}
	for _, name := range []string{
		"a.att", "A.ATT", "a.att.gz", "A.ATT.ZST", "a.rgp", "k.hsaco", "1_gfx942_code_object_id_2.out", "1_GFX942_CODE_OBJECT_ID_2 (1).OUT",
		"1_attcapture.json", "1_agent_info.csv", "1_results.db", "1_results.pftrace", "k_v0_kernel.txt", "load-addresses.txt", "cap.tar.gz",
	} {
		dir := exporttest.Save(t, map[string]string{name: "damaged"})
		for _, command := range oneFileCommands {
			assertRefused(t, dir, command+" -o", filepath.Join(dir, name), input)
		}
	}
}

func TestWildcardAfterOutputHarmsNothing(t *testing.T) {
	input := exporttest.Eventful(t)
	for _, dir := range []string{saveDemo(t), foreignViewer(t, input)} {
		for name := range exporttest.Files(t, dir) {
			for _, command := range oneFileCommands {
				assertRefused(t, dir, command+" -o", filepath.Join(dir, name), input)
			}
		}
	}
}

func TestOtherSpellingsOfATraceAreRefused(t *testing.T) {
	input := exporttest.Eventful(t)
	dir, viewer, links := saveDemo(t), foreignViewer(t, input), t.TempDir()
	t.Chdir(links)
	for link, target := range map[string]string{
		"soft.html": filepath.Join(dir, demoStreamName), "folder": dir, "code.html": filepath.Join(viewer, eventfulDirectory, "code.json"),
		"directory": filepath.Join(viewer, eventfulDirectory),
	} {
		if os.Symlink(target, link) != nil {
			t.Skip("this system has no links")
		}
	}
	require.NoError(t, os.Link(filepath.Join(dir, demoStreamName), "hard.html"))
	for _, output := range []string{"soft.html", "hard.html", "folder/" + demoStreamName, "folder/absent/../" + demoStreamName} {
		assertRefused(t, dir, "report -o", output, input)
	}
	for _, output := range []string{"code.html", "directory/../stats_" + eventfulDirectory + ".csv"} {
		assertRefused(t, viewer, "report -o", output, input)
	}
	assertRefused(t, viewer, "export --format packed-occupancy -o directory", input)
}

func TestInputThatNothingElseTellsIsKept(t *testing.T) {
	dir := exporttest.Save(t, map[string]string{"damaged.pb": "no header"})
	damaged := filepath.Join(dir, "damaged.pb")
	assertRefused(t, dir, "export --format pprof -o", damaged, damaged, exporttest.Eventful(t))
}

func TestViewerExportKeepsOtherPeoplesDirectories(t *testing.T) {
	input := exporttest.Eventful(t)
	dir := foreignViewer(t, input)
	assertRefused(t, dir, "export --format viewer -o", dir, input)

	before := exporttest.Files(t, dir)
	assert.Contains(t, mustWrite(t, "export --format viewer -o", dir, saveDemo(t)), "were left as they are")
	assert.Subset(t, exporttest.Files(t, dir), before)

	require.NoError(t, os.Remove(filepath.Join(dir, eventfulDirectory, "filenames.json")))
	assertRefused(t, dir, "export --format viewer -o", dir, input)
	require.NoError(t, os.RemoveAll(filepath.Join(dir, eventfulDirectory)))
	assertRefused(t, dir, "export --format viewer -o", dir, input) // its CSV file is still there
}

func TestViewerExportDoesNotReplaceItsInput(t *testing.T) {
	input := exporttest.Eventful(t)
	t.Chdir(t.TempDir())
	mustWrite(t, "export --format viewer -o v", input)
	absolute, err := filepath.Abs("v")
	require.NoError(t, err)
	for _, spelling := range []string{"v", ".", absolute, "v/" + eventfulDirectory, "v/" + eventfulDirectory + "/filenames.json"} {
		assertRefused(t, "v", "export --format viewer --wave 0 -o v", spelling)
	}

	t.Log("nor an input that the filters leave out")
	before := exporttest.Files(t, "v")
	mustWrite(t, "export --format viewer --dispatch 1 -o v v", saveDemo(t))
	assert.Subset(t, exporttest.Files(t, "v"), before)
}

func TestExportingAgainWorksEvenInsideTheCapture(t *testing.T) {
	input := exporttest.Eventful(t)
	capture := exporttest.Files(t, input)
	t.Chdir(input)
	lines := []string{"report", "report -o page", "export --format pprof -o profile", "export --format perfetto -o timeline", "waits -o .", "export --format viewer -o v"}
	for format := range exportFormats {
		lines = append(lines, "export -o . --format "+format)
	}
	for range 2 {
		for _, line := range lines {
			mustWrite(t, line, ".")
		}
	}
	assert.Subset(t, exporttest.Files(t, input), capture)
}

func TestDemoReplacesOnlyADemo(t *testing.T) {
	for _, dir := range []string{exporttest.Eventful(t), exporttest.Save(t, map[string]string{"README.txt": "mine"}), exporttest.Save(t, map[string]string{demoStreamName: "real"})} {
		assertRefused(t, dir, "demo -o", dir)
	}
	dir, fresh := saveDemo(t), t.TempDir()
	mustWrite(t, "demo --tuned -o", dir)
	mustWrite(t, "demo --tuned -o", fresh)
	assert.True(t, maps.Equal(exporttest.Files(t, fresh), exporttest.Files(t, dir)))
}

// exported returns the files that some exports, one after another, leave in a new folder.
func exported(t *testing.T, lines ...string) map[string]string {
	dir := t.TempDir()
	for _, line := range lines {
		mustWrite(t, "export "+line+" -o", dir)
	}
	return exporttest.Files(t, dir)
}

// twoCaptures enters a folder with the captures "one", of dispatch 3, and "two", of dispatches 4 and 5.
func twoCaptures(t *testing.T) {
	files := map[string]string{}
	for name, content := range exporttest.Files(t, exporttest.Eventful(t)) {
		files["one/"+name] = content
		files["two/"+strings.Replace(name, "_3.att", "_4.att", 1)] = content
		files["two/"+strings.Replace(name, "_3.att", "_5.att", 1)] = content
	}
	t.Chdir(exporttest.Save(t, files))
}

func TestLaterExportLeavesNothingOfAnEarlierOne(t *testing.T) {
	twoCaptures(t)
	for _, pair := range [][2]string{
		{"--format viewer two", "--format viewer --se 1 two"},
		{"--format packed-occupancy two", "--format packed-occupancy one"},
		{"--format arrow two", "--format csv one"},
		{"--format csv one", "--format json --wave 0 one"},
		{"--format json --se 0 one", "--compression zstd one"},
		{"--format csv --time 0-2000 one", "--format arrow --time 0-3000 one"},
	} {
		assert.True(t, maps.Equal(exported(t, pair[1]), exported(t, pair[0], pair[1])), "%s", pair)
	}
}

func TestFormatsOfOneSelectionShareAFolder(t *testing.T) {
	twoCaptures(t)
	for _, compression := range []string{"none", "zstd", "lz4"} {
		lines := []string{"--wave 1 one --compression " + compression, "--wave 1 one --format csv", "--wave 1 one --format json", "--wave 1 one --format csv"}
		want := map[string]string{}
		for _, line := range lines {
			maps.Copy(want, exported(t, line))
		}
		assert.True(t, maps.Equal(want, exported(t, lines...)), compression)
	}
}

func TestExportRemovesOnlyWhatAnExportWrote(t *testing.T) {
	twoCaptures(t)
	mustWrite(t, "export --format viewer -o out two")
	require.NoError(t, os.Rename("out/ui_output_agent_7_dispatch_4", "out/ui_output_agent_7_dispatch_4_before"))
	mine := []string{"waves.csv", "streams.csv", "ui_output_agent_7_dispatch_5/notes.txt", "ui_output_agent_7_dispatch_5/source_9_x.att"}
	for _, name := range mine {
		require.NoError(t, os.WriteFile(filepath.Join("out", name), []byte("mine"), 0o666))
	}
	assert.Contains(t, mustWrite(t, "export --format viewer -o out one"), "(2, such as ui_output_agent_7_dispatch_4_before) were left as they are")
	mustWrite(t, "export -o out one")
	for _, name := range append(mine, "ui_output_agent_7_dispatch_4_before/code.json", "ui_output_agent_7_dispatch_5/code.json") {
		assert.FileExists(t, filepath.Join("out", name))
	}
}

func TestSimultaneousExportsLeaveOneWhole(t *testing.T) {
	twoCaptures(t)
	for _, pair := range [][2]string{{"one", "two"}, {"--format csv one", "--format json two"}, {"--format viewer two", "--format viewer --se 1 two"}} {
		first, second := exported(t, pair[0]), exported(t, pair[1])
		for range 5 {
			dir := filepath.Join(t.TempDir(), "new")
			var running sync.WaitGroup
			for _, line := range append(pair[:], pair[:]...) {
				running.Go(func() {
					status, printed := exportLine(t, "export "+line+" -o", dir)
					assert.Equal(t, exitDataLost, status, printed)
				})
			}
			running.Wait()
			got := exporttest.Files(t, dir)
			assert.True(t, maps.Equal(first, got) || maps.Equal(second, got), "%s", pair)
		}
	}
}
