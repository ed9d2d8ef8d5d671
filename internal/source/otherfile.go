package source

import (
	"errors"
	"regexp"
	"slices"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/record"
)

const giveStreams = "give the folder with the .att files or the ui_output directory that `rocprofv3 --att` writes"

// otherFiles are what people give in place of a trace, known by how their content begins.
var otherFiles = []struct {
	head *regexp.Regexp
	what string
}{
	{regexp.MustCompile(`^` + files.DatabaseMagic), "it is a database, such as rocprofv3's results.db, which describes a run but holds no waves; " + giveStreams},
	{regexp.MustCompile(`^\s*\{\s*"rocprofiler-sdk-tool"`), "it is rocprofv3's results.json, which describes a run but holds no waves; " + giveStreams},
	{regexp.MustCompile(`^\s*"?CodeObj"?[,;\t]`), "it is rocprofv3's table of totals for each instruction, which holds no waves; " + giveStreams},
	{regexp.MustCompile(`^\s*"?(Name"?[,;\t]"?Calls|Kind"?[,;\t]"?Agent_Id|Correlation_Id"?[,;\t]"?Dispatch_Id)`),
		"it is one of rocprofv3's tables of kernel times or counters, which hold no waves; " + giveStreams},
	{regexp.MustCompile(`^\s*"?Node_Id"?[,;\t]`), "it is rocprofv3's table of GPUs, which holds no waves; " + giveStreams},
	{regexp.MustCompile(`^(\x7fELF|__CLANG_OFFLOAD_BUNDLE__|CCOB)`), "it is a code object or program; give the trace, and pass this file with --code"},
	{regexp.MustCompile(`^(7z..\x27\x1c|Rar!\x1a\x07)`), "it is a 7z or RAR archive, which is not opened; unpack it and give the folder"},
}

var (
	errInnerArchive = errors.New("it is an archive inside a folder or another archive, and those are not opened; give this archive itself, or unpack it")
	errPackedTwice  = errors.New("it is compressed twice; decompress it once and give the result")
)

// OtherFile says what a file is, and what to give instead, if it is of a known kind
// that is no trace. Otherwise it returns nil.
func OtherFile(file *files.File) error {
	head := file.Head(files.ArchiveHeadSize)
	switch {
	case files.IsArchive(head):
		return errInnerArchive
	case files.IsCompressed(head):
		return errPackedTwice
	}
	text := files.DecodeText(head)
	for _, other := range otherFiles {
		if other.head.Match(text) {
			return errors.New(other.what)
		}
	}
	return nil
}

// nameOtherFiles says what the inputs hold, if that is no trace and nothing else explains
// it. Each kind of file is named once.
func (s *Search) nameOtherFiles() {
	if len(s.Found) > 0 || slices.ContainsFunc(s.Problems, func(p Problem) bool { return p.Severity == record.Error }) {
		return
	}
	named := map[string]bool{}
	for _, folder := range s.Files.Folders {
		for _, file := range folder.Files {
			if !file.Chosen {
				continue
			}
			if err := OtherFile(file); err != nil && !named[err.Error()] {
				named[err.Error()] = true
				s.Report(file.Path, record.Error, record.Unreadable, err)
			}
		}
	}
}
