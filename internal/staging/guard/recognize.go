package guard

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/token"
)

// headSize reaches the signature of a tar file.
const headSize = 512

const (
	stream     = "a thread trace"
	codeObject = "a code object or program"
	archive    = "an archive, which may hold a trace"
	sideFile   = "a profiler's description of a trace"
	viewerFile = "part of a viewer directory"
)

// A mark tells a kind of file.
type mark struct {
	kind    string
	pattern *regexp.Regexp
}

// byName is for plain names. It also tells files that are damaged or empty.
var byName = []mark{
	{stream, regexp.MustCompile(`\.(att|rgp)$`)},
	{codeObject, regexp.MustCompile(`\.(hsaco|co)$|code_object_id_\d+\.out$`)},
	{archive, regexp.MustCompile(`\.(tar|tgz|tzst|txz|tbz2?|zip|7z)$`)},
	{sideFile, regexp.MustCompile(`_attcapture\.json$|_v\d+_kernel\.txt$|^load-addresses\.txt$|^stats_ui_output_.*\.csv$|` +
		`_(agent_info|kernel_trace|kernel_stats|counter_collection)\.csv$|_results\.(db|json)$|^\d+_results\.(pftrace|otf2)$`)},
}

// byContent is for the decompressed head of a file, whatever its name.
var byContent = []mark{
	{stream, regexp.MustCompile(`^(B00P|AMD_RDF |RTA_DATA)`)},
	{codeObject, regexp.MustCompile(`^(\x7fELF|__CLANG_OFFLOAD_BUNDLE__|CCOB)`)},
	{archive, regexp.MustCompile(`^PK\x03\x04|ustar(\x0000|  \x00)`)},
	{sideFile, regexp.MustCompile(`^(SQLite format 3|"CodeObj","Vaddr"|"Node_Id",|\s*\{\s*("rocprofiler-sdk-tool"|"version":\s*\d+,\s*"tool"))`)},
}

func match(marks []mark, text string) (kind string) {
	for _, m := range marks {
		if m.pattern.MatchString(text) {
			return m.kind
		}
	}
	return ""
}

var copySuffix = regexp.MustCompile(` \(\d+\)| (- )?copy( \d+)?`)

// plainName undoes what copying and compressing do to a name.
func plainName(name string) string {
	return files.UncompressedName(copySuffix.ReplaceAllString(strings.ToLower(name), ""))
}

// kindOf says what a path is to a trace, or returns "".
func kindOf(path string) string {
	// Even a new file of the layout would change what a directory says.
	if IsViewerFile(plainName(filepath.Base(path))) && isViewerDirectory(folderOf(path)) {
		return viewerFile
	}
	if _, err := os.Lstat(path); err != nil {
		return ""
	}
	if kind := match(byName, plainName(filepath.Base(path))); kind != "" {
		return kind
	}
	return kindOfContent(path)
}

func kindOfContent(path string) string {
	file := files.At(path)
	head := file.Head(headSize)
	if head == nil {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			return ""
		}
		return "a file that cannot be read, so it may be a trace"
	}
	if _, err := token.Identify(head); err == nil || errors.Is(err, token.ErrUnsupported) {
		return stream
	}
	return match(byContent, string(head))
}

var viewerName = regexp.MustCompile(`^(?:(?:filenames|code|occupancy|realtime|snapshots|wstates\d|` +
	`se\d+_(?:sm\d+_sl\d+_wv\d+|perfcounter)|shaderdata_\d+_\d+|other_simd_se\d+_\d+)\.json|source_\d+_.+)$`)

// IsViewerFile reports whether the layout of a viewer directory has a use for a name.
func IsViewerFile(name string) bool {
	return viewerName.MatchString(name) && (!strings.HasPrefix(name, "source_") || match(byName, plainName(name)) == "")
}

// HoldsViewerFiles reports whether any file of a folder is named like one of a viewer directory.
func HoldsViewerFiles(folder string) bool { return anyName(folder, IsViewerFile) }

// isViewerDirectory also holds for one that has lost its index. A lone occupancy.json
// is a packed export, unless the folder is named as rocprofv3 does.
func isViewerDirectory(folder string) bool {
	named := strings.HasPrefix(strings.ToLower(filepath.Base(files.RealPath(folder))), "ui_output_")
	return anyName(folder, func(name string) bool {
		return IsViewerFile(name) && (named || name != "occupancy.json" && !strings.HasPrefix(name, "source_"))
	})
}

// HoldsTrace reports whether a folder is a viewer directory, or itself holds one or a stream.
func HoldsTrace(folder string) bool {
	return anyName(folder, func(name string) bool {
		return match(byName, name) == stream || name == "filenames.json" || strings.HasPrefix(name, "ui_output_")
	})
}

// anyName reports whether the plain name of any entry of a folder matches.
func anyName(folder string, matches func(string) bool) bool {
	return errors.Is(staging.EachName(folder, func(name string) error {
		if matches(plainName(name)) {
			return fs.SkipAll
		}
		return nil
	}), fs.SkipAll)
}
